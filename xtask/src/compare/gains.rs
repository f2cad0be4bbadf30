//! How much less `--precision full` calls divergent than LLVM does.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::printout::{self, Instruction};
use super::tally::Tally;
use crate::product::Wavelens;
use crate::tools;

#[derive(Clone, Copy, Default)]
struct Counts {
    values: u64,
    branches: u64,
}

/// All the values and branches, then the divergent ones for LLVM, for `full`, and for `full` on a
/// whole program.
#[derive(Default)]
pub struct Gains([Counts; 4]);

impl Gains {
    pub fn add(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.values += other.values;
            own.branches += other.branches;
        }
    }
}

/// `llvm` is what `opt-22` printed for `module`.
pub fn measure(module: &Path, llvm: &str, wavelens: &Wavelens) -> Result<Gains> {
    let [all, full] = summary(module, &[], wavelens)?;
    let [_, whole] = summary(module, &["--whole-program"], wavelens)?;
    Ok(Gains([all, count_divergent(llvm)?, full, whole]))
}

/// All the values and branches, and the divergent ones.
fn summary(module: &Path, flags: &[&str], wavelens: &Wavelens) -> Result<[Counts; 2]> {
    let mut analyze = wavelens.command("analyze");
    analyze.args(["--precision=full", "--summary", "--format=json"]);
    let report: Value =
        serde_json::from_slice(&tools::run(analyze.args(flags).arg(module))?.stdout)?;
    let count = |key: &str| {
        let count = report["files"][0]["counts"][key].as_u64();
        count.with_context(|| format!("the summary of {} lacks {key}", module.display()))
    };
    Ok([
        Counts {
            values: count("values")?,
            branches: count("branches")?,
        },
        Counts {
            values: count("divergent_values")?,
            branches: count("divergent_branches")?,
        },
    ])
}

/// Counts as `--summary` does: arguments, results, and terminators with several edges.
fn count_divergent(printout: &str) -> Result<Counts> {
    let is_branch = |it: &Instruction| it.terminator && it.text.matches("label %").count() > 1;
    let mut counts = Counts::default();
    for function in printout::parse(printout)? {
        counts.values += function.divergent_arguments.len() as u64;
        for instruction in function.instructions.iter().filter(|it| it.divergent) {
            counts.values += u64::from(instruction.text.starts_with('%'));
            counts.branches += u64::from(is_branch(instruction));
        }
    }
    Ok(counts)
}

/// A Markdown table with one column for each corpus. Empty if there is none.
pub fn table(tallies: &[(&str, Tally)]) -> String {
    let corpora = tallies.iter().filter(|(_, it)| it.gains.0[0].values > 0);
    let (names, gains): (Vec<_>, Vec<_>) = corpora.map(|(name, it)| (*name, &it.gains)).unzip();
    if names.is_empty() {
        return String::new();
    }
    let mut table = format!(
        "| | {} |\n|---|{}\n",
        names.join(" | "),
        "--:|".repeat(names.len())
    );
    let mut rows = |heading, count: fn(Counts) -> u64| {
        let labels = [
            heading,
            "– divergent for LLVM",
            "– for wavelens",
            "– with `--whole-program`",
        ];
        for (index, label) in labels.into_iter().enumerate() {
            let cells: Vec<_> = gains
                .iter()
                .map(|it| count(it.0[index]).to_string())
                .collect();
            table += &format!("| {label} | {} |\n", cells.join(" | "));
        }
    };
    rows("Values", |counts| counts.values);
    rows("Branches", |counts| counts.branches);
    table + "\n"
}
