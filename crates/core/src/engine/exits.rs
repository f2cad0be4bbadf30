//! Which exits some threads take while others go round again.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::flow::Flow;
use super::min_tree::MinTree;
use crate::support::Table;

pub(super) struct Exits {
    /// The exits not known to be divergent, each keyed by the outermost cycle that it leaves. Among
    /// the cycles around one node, an outer one has a lower number.
    unmarked: MinTree,
    /// For each virtual edge, whether an exit that it stands for is divergent.
    pub is_divergent: Table<bool>,
    /// For each cycle, the targets of such edges whose consequences are not yet drawn.
    new_targets: Table<Vec<u32>>,
    /// The cycles that have some. An inner one comes first, as it can add to those around it.
    /// Each comes with the culprit of its first.
    waiting: BinaryHeap<(u32, u32)>,
    /// The block whose divergent branch is to blame for what is being marked.
    pub culprit: u32,
    /// The cycles that have a divergent exit, in the order of their discovery.
    pub cycles: Vec<u32>,
    is_listed: Table<bool>,
}

/// All the exits, keyed like [`Exits::unmarked`].
pub(super) fn index_exits(flow: &Flow) -> MinTree {
    MinTree::new((0..flow.exits.pool().count()).map(|place| flow.exit(place).leaves))
}

impl Exits {
    pub fn new(flow: &Flow) -> Self {
        Self {
            unmarked: index_exits(flow),
            is_divergent: Table::filled(flow.edges.count(), false),
            new_targets: Table::filled(flow.next.count(), Vec::new()),
            waiting: BinaryHeap::new(),
            culprit: 0,
            cycles: Vec::new(),
            is_listed: Table::filled(flow.next.count(), false),
        }
    }

    /// Marks the exits from `nodes` that leave `cycle`, which holds those nodes.
    pub fn mark_leaving(&mut self, flow: &Flow, nodes: Range<u32>, cycle: u32) {
        while let Some(place) = self.unmarked.take(flow.exits_from(nodes.clone()), cycle) {
            self.mark(flow, place);
        }
    }

    /// Whether [`Self::mark_leaving`] would mark any.
    pub fn has_unmarked(&self, flow: &Flow, nodes: Range<u32>, cycle: u32) -> bool {
        self.unmarked.first(flow.exits_from(nodes), cycle).is_some()
    }

    /// Marks the exit at `place` in the flow graph's pool.
    ///
    /// Only the outermost cycle that it leaves needs to know. A thread that stays in an inner one
    /// can go on to stay in that one too, and what changes in the inner one changes in it.
    pub fn mark(&mut self, flow: &Flow, place: u32) {
        let exit = flow.exit(place);
        if !std::mem::replace(&mut self.is_divergent[exit.link], true) {
            if !std::mem::replace(&mut self.is_listed[exit.leaves], true) {
                self.cycles.push(exit.leaves);
            }
            self.add_target(exit.leaves, exit.target);
        }
    }

    /// Has the consequences of every divergent exit drawn again.
    pub fn revisit_all(&mut self, flow: &Flow) {
        let divergent = (0..flow.edges.count()).filter(|&edge| self.is_divergent[edge]);
        for edge in divergent.collect::<Vec<_>>() {
            let edge = flow.edges[edge];
            self.add_target(flow.nodes[edge.source].cycle, edge.target);
        }
    }

    fn add_target(&mut self, cycle: u32, target: u32) {
        if self.new_targets[cycle].is_empty() {
            self.waiting.push((cycle, self.culprit));
        }
        self.new_targets[cycle].push(target);
    }

    /// A cycle with new divergent exits, and their targets.
    pub fn take_new(&mut self) -> Option<(u32, Vec<u32>)> {
        let cycle;
        (cycle, self.culprit) = self.waiting.pop()?;
        Some((cycle, std::mem::take(&mut self.new_targets[cycle])))
    }
}
