//! Uses of a cycle's values by threads that left it in different iterations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::flow::Flow;
use super::frontiers::Frontiers;
use super::index::Index;
use crate::graph::{Hierarchy, ROOT};
use crate::table::{Lists, NONE, Table};
use crate::{Block, Function, Inst, InstKind, Value};

/// A use outside the innermost cycle of its definition.
#[derive(Clone, Copy)]
pub(super) struct Escape {
    pub value: Value,
    pub user: Inst,
    /// The innermost cycle around both the definition and the use.
    common: u32,
    /// The node that a thread reaches if and only if it can get to the use.
    node: u32,
}

pub(super) struct Escapes {
    escapes: Table<Escape>,
    /// By the cycle of the definition, so that those from inside one cycle are one run.
    by_cycle: Lists,
}

impl Escapes {
    pub fn new<F: Function>(index: &Index<'_, F>, hierarchy: &Hierarchy, flow: &Flow) -> Self {
        let function = index.function;
        let mut escapes = Table::default();
        let mut homes = Vec::new();
        for block in 0..index.cfg.num_blocks() {
            let cycle = hierarchy.cycle_of(block);
            for user in function.insts(Block(block)) {
                let mut sources =
                    (function.kind(user) == InstKind::Phi).then(|| function.incoming_blocks(user));
                for value in function.operands(user) {
                    let source = sources.as_mut().and_then(Iterator::next);
                    let home = index
                        .definition(value)
                        .map_or(ROOT, |inst| hierarchy.cycle_of(index.block_of(inst)));
                    if hierarchy.encloses(home, cycle) {
                        continue;
                    }
                    // Whoever gets into a cycle can get to all of it, and so to its next node.
                    let node = match (hierarchy.outermost_without(cycle, home), source) {
                        (_, Some(source)) if !index.cfg.is_reachable(source.0) => NONE,
                        (Some(entered), _) => flow.next[entered],
                        (None, Some(source)) => flow.arrival(hierarchy, source.0, block),
                        (None, None) => flow.body(block),
                    };
                    homes.push(home);
                    escapes.push(Escape {
                        value,
                        user,
                        common: hierarchy.common(home, cycle),
                        node,
                    });
                }
            }
        }
        Self {
            escapes,
            by_cycle: Lists::group(hierarchy.count(), homes.iter().copied().zip(0..)),
        }
    }

    /// The uses outside `cycle` of values defined inside it.
    pub fn from(&self, hierarchy: &Hierarchy, cycle: u32) -> impl Iterator<Item = Escape> {
        let last = hierarchy.cycles[cycle].end - 1;
        let run = self.by_cycle.range(cycle).start..self.by_cycle.range(last).end;
        let defined_inside = self
            .by_cycle
            .pool()
            .slice(run)
            .iter()
            .map(|&escape| self.escapes[escape]);
        defined_inside.filter(move |escape| escape.common < cycle)
    }
}

/// Keeps the `escapes` that a thread can get to from one of the `exits`.
pub(super) fn retain_reachable(
    escapes: &mut Vec<Escape>,
    exits: &[u32],
    flow: &Flow,
    frontiers: &Frontiers,
) {
    escapes.sort_unstable_by_key(|escape| escape.node);
    let mut waiting: BinaryHeap<_> = exits.iter().copied().map(Reverse).collect();
    // All nodes from the last one taken up to here are reachable.
    let mut reached_end = 0;
    escapes.retain(|escape| {
        while escape.node != NONE && reached_end <= escape.node {
            let Some(Reverse(node)) = waiting
                .peek()
                .copied()
                .filter(|&Reverse(node)| node <= escape.node)
            else {
                break;
            };
            waiting.pop();
            if node < reached_end {
                continue;
            }
            if let Some(frontier) = frontiers.of(flow, node) {
                reached_end = flow.nodes[node].end;
                waiting.extend(frontier.iter().map(|edges| Reverse(edges.target)));
            } else {
                reached_end = node + 1;
                waiting.extend(
                    flow.outgoing[node]
                        .iter()
                        .map(|&edge| Reverse(flow.edges[edge].target)),
                );
            }
        }
        escape.node < reached_end
    });
}
