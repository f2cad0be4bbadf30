//! The analysis with one rule left out, to show that a test oracle notices. Its answers are wrong.
#![cfg_attr(not(feature = "sabotage"), allow(dead_code))]

mod excess;

pub(crate) use excess::allows;
#[cfg_attr(not(feature = "sabotage"), allow(unused_imports))]
pub use excess::{Excess, analyze_program_scopes_with};

use crate::analysis::{Settings, analyze_with};
use crate::{Function, Options, Uniformity};

/// A rule by which divergence spreads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// From operands to outputs.
    Operands,
    /// To the phis where the paths from a divergent branch meet.
    Joins,
    /// To the phis of a header that they come back to by different edges.
    HeaderJoins,
    /// To the phis after a cycle that threads leave in different iterations.
    ExitJoins,
    /// To the uses of that cycle's values.
    TemporalUses,
    /// By the hierarchies that other search orders give an irreducible graph.
    OtherHierarchies,
    /// No rule, but the budget of the searches. Without it the answers are coarse yet right.
    Budget,
}

impl Step {
    /// Every rule.
    pub const ALL: &[Self] = &[
        Self::Operands,
        Self::Joins,
        Self::HeaderJoins,
        Self::ExitJoins,
        Self::TemporalUses,
        Self::OtherHierarchies,
    ];
}

/// Like [`analyze`](crate::analyze), but without `step`.
pub fn analyze_without<F: Function>(
    function: &F,
    options: impl Into<Options>,
    step: Step,
) -> Uniformity<'_> {
    analyze_with(
        function,
        Settings {
            precision: options.into().precision,
            left_out: Some(step),
        },
    )
}
