//! What a run has checked, and what it has not.

use std::collections::BTreeMap;
use std::fmt;

use wavelens_core::check::Answer;

use super::advice::doubt_words;
use super::races::RaceAnswer;
use super::text::printable;
use super::{Level, Report};

/// The most lines that are named as not checked.
const MAX_LISTED: usize = 10;

pub(super) struct Summary<'a> {
    report: &'a Report,
    pub files: usize,
    bad_files: usize,
    pub entry_points: usize,
    /// The operations with each answer.
    pub proved: usize,
    pub faulty: usize,
    pub not_checked: usize,
    pub errors: usize,
    pub warnings: usize,
    pub allowed: usize,
    pub baseline: Option<BaselineCounts>,
}

#[derive(Clone, Copy)]
pub(super) struct BaselineCounts {
    pub hidden: usize,
    pub unmatched: usize,
}

impl<'a> Summary<'a> {
    pub fn new(report: &'a Report) -> Self {
        let files = || report.files.iter();
        let operations = |answer| {
            report
                .operations
                .values()
                .filter(|&&it| it == answer)
                .count()
        };
        Self {
            report,
            files: files()
                .filter(|it| it.is_added && it.failures.is_empty())
                .count(),
            bad_files: files().filter(|it| !it.failures.is_empty()).count(),
            entry_points: files().map(|it| it.entry_points.len()).sum(),
            proved: operations(Answer::Proved),
            faulty: operations(Answer::Faulty) + operations(Answer::ShapeDependent),
            not_checked: operations(Answer::NotChecked),
            errors: report.count(Level::Deny),
            warnings: report.count(Level::Warn),
            allowed: report.count(Level::Allow),
            baseline: report.unmatched.map(|unmatched| BaselineCounts {
                hidden: report.grouped(|it| it.is_in_baseline).len(),
                unmatched,
            }),
        }
    }
}

impl Summary<'_> {
    fn write_operations(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.proved + self.faulty + self.not_checked;
        if self.report.uses_conventions && total > 0 {
            writeln!(
                out,
                "Assumed of unknown shapes: an axis that is never read has size 1, and a group is whole subgroups."
            )?;
        }
        write!(out, "{}", counted(total, "synchronising operation"))?;
        if total > 0 {
            write!(
                out,
                ": {} proved right, {} with a finding",
                self.proved, self.faulty
            )?;
            write!(out, ", {} not checked", self.not_checked)?;
        }
        writeln!(out, ".")?;
        let lines = self.report.lines_not_checked();
        if !lines.is_empty() {
            let (listed, rest) = lines.split_at(lines.len().min(MAX_LISTED));
            let listed = listed
                .iter()
                .map(|it| format!("{}:{}", printable(it.0), it.1));
            write!(out, "Not checked: {}", Vec::from_iter(listed).join(", "))?;
            match rest.len() {
                0 => writeln!(out, ".")?,
                count => writeln!(out, " and {}.", counted(count, "more line"))?,
            }
        }
        Ok(())
    }

    fn write_races(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (pair, kernel) in self.report.undecided_races() {
            let first = pair.first.to_string();
            let subject = match &pair.second {
                Some(second) => format!(
                    "the write at {first} and the access at {second}, in {} memory",
                    if pair.is_shared { "shared" } else { "global" }
                ),
                None => format!("the code at {first}, which may access anything"),
            };
            writeln!(
                out,
                "{}",
                printable(&format!("Undecided in `{kernel}`: {subject}."))
            )?;
        }
        let counts = RaceAnswer::ALL.map(|it| (self.report.count_kernels(it), it.words().1));
        let counts = Vec::from_iter(counts.iter().filter(|it| it.0 > 0));
        let total = counts.iter().map(|it| it.0).sum();
        if total > 0 {
            let counts = Vec::from_iter(
                counts
                    .iter()
                    .map(|(count, words)| format!("{count} {words}")),
            );
            writeln!(
                out,
                "Data races in {}: {}.",
                counted(total, "kernel"),
                counts.join(", ")
            )?;
        }
        if let count @ 1.. = self.report.count_stride_proofs() {
            writeln!(
                out,
                "Assumed in the proof of {}: a product with an unsigned stride does not reach the top bit.",
                counted(count, "kernel")
            )?;
        }
        Ok(())
    }

    fn write_costs(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (true, "Global and shared accesses"),
            (false, "Divergent branches and tests in loops"),
        ];
        for (is_access, title) in kinds {
            let all = self.report.estimates.iter().flat_map(|it| it.values());
            let mut counts = BTreeMap::from([(None, 0)]);
            for estimate in all.filter(|it| it.is_access() == is_access) {
                *counts.entry(estimate.doubt).or_default() += 1;
            }
            write!(out, "{title}: ")?;
            for (doubt, count) in counts {
                match doubt {
                    None => write!(out, "{count} of known cost")?,
                    Some(doubt) => {
                        write!(out, ", {count} unknown because of {}", doubt_words(doubt).1)?
                    }
                }
            }
            writeln!(out, ".")?;
        }
        Ok(())
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whole lines, of which the last has the verdict.
impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reasons = BTreeMap::new();
        for reason in self.report.skipped.values() {
            *reasons.entry(reason).or_insert(0) += 1;
        }
        for (reason, count) in reasons {
            writeln!(
                out,
                "Skipped {}: {}.",
                counted(count, "file"),
                printable(reason)
            )?;
        }
        let processors = Vec::from_iter(self.report.processors.iter().map(|it| printable(it)));
        match &processors[..] {
            [] => {}
            [only] => writeln!(out, "Processor: {only}.")?,
            _ => writeln!(out, "Processors: {}.", processors.join(", "))?,
        }
        match self.report.estimates {
            Some(_) => self.write_costs(out)?,
            None => self
                .write_operations(out)
                .and_then(|()| self.write_races(out))?,
        }
        if let Some(BaselineCounts { hidden, unmatched }) = self.baseline {
            write!(out, "The baseline hid {}", counted(hidden, "finding"))?;
            match unmatched {
                0 => writeln!(out, ".")?,
                1 => writeln!(out, ", and 1 of its entries no longer matches.")?,
                _ => writeln!(out, ", and {unmatched} of its entries no longer match.")?,
            }
        }
        write!(
            out,
            "Checked {} in {}: {}, {}",
            counted(self.entry_points, "entry point"),
            counted(self.files, "file"),
            counted(self.errors, "error"),
            counted(self.warnings, "warning")
        )?;
        if self.allowed > 0 {
            write!(out, ", {} allowed", self.allowed)?;
        }
        if self.bad_files > 0 {
            write!(out, ", {}", counted(self.bad_files, "bad file"))?;
        }
        writeln!(out, ".")
    }
}
