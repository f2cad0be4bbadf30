//! What a comparison found, and its table.

use std::collections::BTreeSet;

use super::additions::Kind;
use super::gains::Gains;

#[derive(Default)]
pub struct Tally {
    pub files: usize,
    pub functions: usize,
    /// Instructions that either side lists, and divergent arguments.
    pub verdicts: usize,
    pub divergent_for_llvm: usize,
    /// What only we call divergent, with its explanation and its place.
    pub additions: Vec<(Kind, String)>,
    pub gains: Gains,
    pub respelt: Vec<String>,
    pub notes: Vec<String>,
    pub failures: Vec<String>,
}

impl FromIterator<Tally> for Tally {
    fn from_iter<I: IntoIterator<Item = Tally>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.files += part.files;
            sum.functions += part.functions;
            sum.verdicts += part.verdicts;
            sum.divergent_for_llvm += part.divergent_for_llvm;
            sum.additions.extend(part.additions);
            sum.gains.add(&part.gains);
            sum.respelt.extend(part.respelt);
            sum.notes.extend(part.notes);
            sum.failures.extend(part.failures);
        }
        sum
    }
}

/// A Markdown table with one column for each tally.
pub fn table(tallies: &[(&str, Tally)]) -> String {
    let row = |label: &str, count: &dyn Fn(&Tally) -> usize| {
        let cells: Vec<_> = tallies.iter().map(|(_, t)| count(t).to_string()).collect();
        format!("| {label} | {} |\n", cells.join(" | "))
    };
    let names: Vec<_> = tallies.iter().map(|&(name, _)| name).collect();
    let mut table = format!("| | {} |\n", names.join(" | "));
    table += &format!("|---|{}\n", "--:|".repeat(names.len()));
    table += &row("Files", &|t| t.files);
    table += &row("Functions", &|t| t.functions);
    table += &row("Verdicts compared", &|t| t.verdicts);
    table += &row("Divergent for LLVM", &|t| t.divergent_for_llvm);
    table += &row("Added by wavelens", &|t| t.additions.len());
    let kinds: BTreeSet<Kind> = tallies
        .iter()
        .flat_map(|(_, tally)| tally.additions.iter().map(|&(kind, _)| kind))
        .collect();
    for kind in kinds {
        let count = |t: &Tally| t.additions.iter().filter(|(k, _)| *k == kind).count();
        table += &row(&format!("– {kind}"), &count);
    }
    table += &row("Instructions spelt differently", &|t| t.respelt.len());
    table += &row("Failures", &|t| t.failures.len());
    table
}
