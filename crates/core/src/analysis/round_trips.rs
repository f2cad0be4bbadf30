//! The joins that LLVM 22 sees around irreducible cycles.
//!
//! There LLVM lets a label pass the header and go round again, where it can meet the labels of
//! the trip before. That finds joins which no two threads have, and `Precision::Llvm` keeps them.

use std::collections::BTreeSet;

use super::flow::Flow;
use crate::graph::{Cfg, Hierarchy, ROOT};
use crate::table::{NONE, Table};

/// The blocks that LLVM takes for a branch's joins, and for its divergent exits.
#[derive(Default)]
pub(super) struct Findings {
    pub joins: Vec<u32>,
    pub exits: Vec<u32>,
}

pub(super) struct RoundTrips {
    labels: Table<u32>,
    labelled: Vec<u32>,
    /// The blocks whose label has changed, each by its last node in the flow graph.
    waiting: BTreeSet<u32>,
}

impl RoundTrips {
    pub fn new(cfg: &Cfg) -> Self {
        Self {
            labels: Table::filled(cfg.num_blocks(), NONE),
            labelled: Vec::new(),
            waiting: BTreeSet::new(),
        }
    }

    pub fn run(&mut self, cfg: &Cfg, hierarchy: &Hierarchy, flow: &Flow, branch: u32) -> Findings {
        self.labelled
            .drain(..)
            .for_each(|block| self.labels[block] = NONE);
        self.waiting.clear();
        let around = |cycle| Some(cycle).filter(|&cycle| cycle != ROOT);
        let enclosing = || {
            std::iter::successors(around(hierarchy.cycle_of(branch)), |&cycle| {
                around(hierarchy.tree.parent(cycle))
            })
        };
        let exits_of = |cycle| {
            flow.outgoing[flow.next[cycle]]
                .iter()
                .map(|&edge| flow.nodes[flow.edges[edge].target].block)
        };
        // A lone label goes on only through the irreducible cycles directly around the branch.
        let region = enclosing()
            .take_while(|&cycle| hierarchy.is_irreducible(cycle))
            .last();

        let mut findings = Findings::default();
        for &successor in &cfg.successors[branch] {
            self.offer(flow, successor, successor);
        }
        while let Some(node) = self.waiting.pop_first() {
            let (block, cycle) = (flow.nodes[node].block, flow.nodes[node].cycle);
            if self.waiting.is_empty()
                && !region.is_some_and(|region| hierarchy.contains(region, block))
            {
                break;
            }
            let label = self.labels[block];
            if block == branch {
                continue;
            }
            if flow.is_next(node) && !hierarchy.is_irreducible(cycle) {
                let list = if hierarchy.contains(cycle, branch) {
                    &mut findings.exits
                } else {
                    &mut findings.joins
                };
                list.extend(exits_of(cycle).filter(|&exit| self.offer(flow, exit, label)));
            } else {
                findings.joins.extend(
                    cfg.successors[block]
                        .iter()
                        .filter(|&&successor| self.offer(flow, successor, label)),
                );
            }
        }
        for cycle in enclosing().filter(|&cycle| hierarchy.is_irreducible(cycle)) {
            let stays = self.labels[hierarchy.cycles[cycle].header];
            findings
                .exits
                .extend(exits_of(cycle).filter(|&exit| self.labels[exit] != stays));
        }
        findings
    }

    /// Returns whether `block` already had another label.
    fn offer(&mut self, flow: &Flow, block: u32, label: u32) -> bool {
        let old = self.labels[block];
        let conflicts = old != NONE && old != label;
        let new = if conflicts { block } else { label };
        if old == NONE {
            self.labelled.push(block);
        }
        if new != old {
            self.labels[block] = new;
            self.waiting.insert(if flow.meeting(block) == NONE {
                flow.body(block)
            } else {
                flow.meeting(block)
            });
        }
        conflicts
    }
}
