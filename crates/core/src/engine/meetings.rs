//! The joins of a finished analysis, for drawings. The analysis itself looks for joins only where
//! a phi is at stake, and keeps none.

use super::exits::Exits;
use super::flow::Flow;
use super::frontiers::Frontiers;
use super::joins::JoinSearch;
use crate::graph::ControlFlow;
use crate::support::NONE;
use crate::{Block, Cycle, Graph, Uniformity};

/// A block at which threads that parted can meet again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Join {
    /// Where they meet.
    pub block: Block,
    /// Where they parted.
    pub parting: Parting,
}

/// Where converged threads part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parting {
    /// They take different edges out of this block.
    Branch(Block),
    /// Some leave this cycle while others go round again.
    Exit(Cycle),
}

impl Uniformity<'_> {
    /// The joins of the divergent branches and exits of `graph`, the function that these verdicts
    /// are about. They are those of the hierarchy in [`Self::cycles`]: under another, the threads
    /// in an irreducible cycle may meet elsewhere.
    pub fn joins(&self, graph: &impl Graph) -> Vec<Join> {
        self.joins_in(&ControlFlow::new(graph))
    }

    pub(crate) fn joins_in(&self, control_flow: &ControlFlow) -> Vec<Join> {
        let mut joins = Vec::new();
        if !self.marks.branches.contains(&true) {
            return joins;
        }
        let (cfg, hierarchy) = (&control_flow.cfg, control_flow.hierarchy());
        let flow = Flow::new(cfg, hierarchy);
        let frontiers = Frontiers::new(&flow);
        let (mut search, mut exits) = (JoinSearch::new(&flow), Exits::new(&flow));
        let mut branches = (0..cfg.num_blocks())
            .filter(|&block| self.marks.branches[block] && cfg.can_split(block));
        loop {
            let (parting, start, around, mut nodes) = if let Some(block) = branches.next() {
                let origin = flow.body(block);
                search.start(&flow, origin, |_| true);
                let (parting, around) = (Parting::Branch(Block(block)), hierarchy.cycle_of(block));
                (parting, origin..origin + 1, around, Vec::new())
            } else if let Some((number, targets)) = exits.take_new()
                && let Some(cycle) = Cycle::from_number(number)
            {
                search.start(&flow, flow.next[number], |edge| exits.is_divergent[edge]);
                let around = hierarchy.tree.parent(number);
                (Parting::Exit(cycle), flow.interval(number), around, targets)
            } else {
                return joins;
            };
            search.run(&flow, &frontiers, u64::MAX);
            exits.mark_leaving(&flow, start, around);
            for stretch in search.stretches.iter() {
                exits.mark_leaving(&flow, stretch.nodes.clone(), around);
            }
            nodes.extend(search.joins.iter());
            let blocks = nodes.iter().map(|&node| flow.nodes[node].block);
            let mut blocks: Vec<_> = blocks.filter(|&block| block != NONE).map(Block).collect();
            blocks.sort_unstable();
            blocks.dedup();
            joins.extend(blocks.into_iter().map(|block| Join { block, parting }));
        }
    }
}
