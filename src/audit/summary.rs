//! How many claims `audit` put to the test, and why it left the others.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use wavelens_oracle::Reason;

/// How many of the operations that the executor lacks are named.
const MAX_NAMED: usize = 5;

#[derive(Default)]
pub struct Summary {
    pub refuted: usize,
    pub agreed: usize,
    /// Those that came after the budget was gone.
    pub entries_left_out: usize,
    pub untested: BTreeMap<Reason, usize>,
    /// The operations that threads met and that the executor lacks, each with its number of places.
    pub lacking: BTreeMap<String, usize>,
}

impl Summary {
    fn not_executed(&self) -> usize {
        self.untested.values().sum()
    }

    /// Rounded down. `None` if nothing was claimed.
    pub fn percent_tested(&self) -> Option<usize> {
        let tested = self.refuted + self.agreed;
        (100 * tested).checked_div(tested + self.not_executed())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (refuted, agreed, not_executed) = (self.refuted, self.agreed, self.not_executed());
        writeln!(
            f,
            "Claims of uniformity: {refuted} refuted, {agreed} agreed, {not_executed} not executed."
        )?;
        let Some(percent) = self.percent_tested().filter(|_| not_executed > 0) else {
            return Ok(());
        };
        writeln!(f, "{percent}% of them were tested. Not executed:")?;
        let width = not_executed.to_string().len();
        for (reason, count) in &self.untested {
            writeln!(f, "  {count:width$} {}", reason.description())?;
        }
        if self.entries_left_out > 0 {
            writeln!(
                f,
                "The last {} functions were not started, since the others have run the same code many times. `--exhaustive` runs them.",
                self.entries_left_out
            )?;
        }
        let mut lacking: Vec<_> = self.lacking.iter().collect();
        lacking.sort_by_key(|&(_, &places)| Reverse(places));
        let named = lacking.iter().take(MAX_NAMED);
        let named = Vec::from_iter(named.map(|(name, _)| name.as_str())).join(", ");
        match lacking.len() {
            0 => Ok(()),
            1..=MAX_NAMED => writeln!(f, "The executor lacks {named}."),
            all => writeln!(
                f,
                "The executor lacks {named} and {} more.",
                all - MAX_NAMED
            ),
        }
    }
}
