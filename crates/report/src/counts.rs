//! How much of a function is divergent.

use std::ops::AddAssign;

use serde::Serialize;
use wavelens_core::{Block, Graph, Inst, Listing, Scope, Uniformity, Value};

/// The counts of one function, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Arguments and the results of instructions.
    pub values: usize,
    /// The divergent ones among them.
    pub divergent_values: usize,
    /// Blocks with more than one edge out.
    pub branches: usize,
    /// The divergent ones among them.
    pub divergent_branches: usize,
}

impl Counts {
    /// Counts the verdicts on `function`.
    pub fn new(function: &impl Listing, verdicts: &Uniformity<'_>) -> Self {
        let mut counts = Self::default();
        for value in (0..function.num_values())
            .map(Value::new)
            .filter(|&value| function.is_named(value))
        {
            counts.values += 1;
            counts.divergent_values += usize::from(verdicts.is_divergent(value));
        }
        for block in blocks(function).filter(|&block| is_branch(function, block)) {
            counts.branches += 1;
            counts.divergent_branches += usize::from(verdicts.is_divergent_branch(block));
        }
        counts
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.values += other.values;
        self.divergent_values += other.divergent_values;
        self.branches += other.branches;
        self.divergent_branches += other.divergent_branches;
    }
}

pub(crate) fn blocks(graph: &impl Graph) -> impl DoubleEndedIterator<Item = Block> {
    (0..graph.num_blocks()).map(Block::new)
}

pub(crate) fn listed_insts(function: &impl Listing, block: Block) -> impl Iterator<Item = Inst> {
    function
        .insts(block)
        .filter(|&inst| function.is_listed(inst))
}

pub(crate) fn scope_name(widest: Option<Scope>) -> &'static str {
    widest.map_or("none", Scope::name)
}

pub(crate) fn is_branch(graph: &impl Graph, block: Block) -> bool {
    graph.successors(block).nth(1).is_some()
}
