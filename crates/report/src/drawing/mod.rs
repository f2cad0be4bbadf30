//! Control-flow graphs as pictures: what DOT and the page both show, and where the page puts it.

mod columns;
mod layers;
mod layout;
#[cfg(test)]
mod tests;

pub(crate) use layout::{BLOCK_SIZE, Layout};
use serde::Serialize;
use wavelens_core::{Block, Cycle, Cycles, Graph, Parting, Uniformity};

use crate::counts::{blocks, is_branch};

/// What the verdicts within one scope add to a control-flow graph.
#[derive(Serialize)]
pub(crate) struct Drawing {
    pub blocks: Vec<BlockMarks>,
    /// Each before those inside it.
    pub cycles: Vec<CycleMarks>,
}

#[derive(Serialize)]
pub(crate) struct BlockMarks {
    /// It ends in a divergent branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub divergent: bool,
    /// Where the threads meet again that part at its branch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joins: Vec<usize>,
    /// The innermost cycle around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycle: Option<usize>,
}

#[derive(Serialize)]
pub(crate) struct CycleMarks {
    pub header: usize,
    pub parent: Option<usize>,
    pub reducible: bool,
    /// Threads can leave it in different iterations, or go round it out of step.
    pub divergent: bool,
    /// Where the threads meet again that leave it in different iterations.
    pub joins: Vec<usize>,
}

impl Drawing {
    pub fn new(graph: &impl Graph, verdicts: &Uniformity<'_>) -> Self {
        let cycles = verdicts.cycles();
        let block_marks = |block: Block| BlockMarks {
            divergent: is_branch(graph, block) && verdicts.is_divergent_branch(block),
            joins: Vec::new(),
            cycle: cycles.innermost(block).map(Cycle::index),
        };
        let cycle_marks = |cycle| CycleMarks {
            header: cycles.header(cycle).index(),
            parent: cycles.parent(cycle).map(Cycle::index),
            reducible: cycles.is_reducible(cycle),
            divergent: false,
            joins: Vec::new(),
        };
        let mut drawing = Self {
            blocks: blocks(graph).map(block_marks).collect(),
            cycles: cycles.iter().map(cycle_marks).collect(),
        };
        let left_apart = verdicts.cycles_with_divergent_exit();
        for cycle in left_apart.chain(verdicts.entangled_cycles()) {
            drawing.cycles[cycle.index()].divergent = true;
        }
        for join in verdicts.joins(graph) {
            let joins = match join.parting {
                Parting::Branch(block) => &mut drawing.blocks[block.index()].joins,
                Parting::Exit(cycle) => &mut drawing.cycles[cycle.index()].joins,
                _ => continue,
            };
            joins.push(join.block.index());
        }
        drawing
    }

    /// For each block, whether threads that parted can meet there.
    pub fn joins(&self) -> Vec<bool> {
        let mut is_join = vec![false; self.blocks.len()];
        let of_branches = self.blocks.iter().flat_map(|block| &block.joins);
        let of_cycles = self.cycles.iter().flat_map(|cycle| &cycle.joins);
        of_branches
            .chain(of_cycles)
            .for_each(|&it| is_join[it] = true);
        is_join
    }
}

/// The successors of `block`, each once.
pub(crate) fn targets(graph: &impl Graph, block: Block) -> Vec<Block> {
    let mut targets: Vec<_> = graph.successors(block).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// The cycle whose next iteration an edge starts, if it is a back edge.
pub(crate) fn gone_round(cycles: &Cycles<'_>, source: Block, target: Block) -> Option<Cycle> {
    let is_back = |&cycle: &Cycle| cycles.header(cycle) == target && cycles.contains(cycle, source);
    cycles.innermost(target).filter(is_back)
}
