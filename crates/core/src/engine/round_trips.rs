//! The joins and divergent exits that LLVM 22 sees where a branch's paths leave their iteration.
//!
//! In an irreducible cycle, LLVM lets a label pass the header and go round again, where it can meet
//! the labels of the trip before. That finds joins which no two threads have. At exits it tells
//! joins from divergent exits by the order in which labels arrive. `Precision::Llvm` keeps both.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::budget::Budget;
use super::exits::index_exits;
use super::flow::Flow;
use super::frontiers::Frontiers;
use super::min_tree::MinTree;
use crate::graph::{Cfg, Hierarchy, ROOT};
use crate::support::{NONE, Table};

/// The blocks that LLVM takes for a branch's joins, and for its divergent exits.
#[derive(Default)]
pub(super) struct Findings {
    pub joins: Vec<u32>,
    pub exits: Vec<u32>,
}

pub(super) struct RoundTrips {
    exits: MinTree,
    /// For each exit, the place of the next one that has another target.
    next_target: Table<u32>,
    targets: ExitTargets,
    is_reducible: bool,
    labels: Labels,
    pub findings: Findings,
}

/// For each cycle that has been asked about, the blocks that its exits lead to. Thousands of exits
/// may share a few targets, and offering one label to a block again changes nothing.
struct ExitTargets {
    /// For each cycle, its part of `blocks`.
    ranges: Table<Option<Range<u32>>>,
    blocks: Table<u32>,
    /// For each block, the start of the last part that has it.
    last_part: Table<u32>,
}

struct Labels {
    of_block: Table<u32>,
    labelled: Vec<u32>,
    /// The blocks whose label has changed, each by its last node in the flow graph.
    waiting: BinaryHeap<Reverse<u32>>,
    is_waiting: Table<bool>,
    steps_left: u64,
}

impl RoundTrips {
    pub fn new(cfg: &Cfg, hierarchy: &Hierarchy, flow: &Flow) -> Self {
        let labels = Labels {
            of_block: Table::filled(cfg.num_blocks(), NONE),
            labelled: Vec::new(),
            waiting: BinaryHeap::new(),
            is_waiting: Table::filled(cfg.num_blocks(), false),
            steps_left: 0,
        };
        let count = flow.exits.pool().count();
        let mut next_target: Table<_> = (1..=count).collect();
        for place in (1..count).rev() {
            if flow.exit(place - 1).target == flow.exit(place).target {
                next_target[place - 1] = next_target[place];
            }
        }
        Self {
            exits: index_exits(flow),
            next_target,
            targets: ExitTargets {
                ranges: Table::filled(hierarchy.count(), None),
                blocks: Table::default(),
                last_part: Table::filled(cfg.num_blocks(), NONE),
            },
            is_reducible: !hierarchy.has_irreducible_cycle(),
            labels,
            findings: Findings::default(),
        }
    }

    /// Whether an exit from `nodes` leaves `cycle`.
    pub fn has_exit(&self, flow: &Flow, nodes: Range<u32>, cycle: u32) -> bool {
        self.exits.first(flow.exits_from(nodes), cycle).is_some()
    }

    /// Fills [`Self::findings`], and says whether the budget allowed that.
    pub fn run(
        &mut self,
        cfg: &Cfg,
        hierarchy: &Hierarchy,
        flow: (&Flow, &Frontiers),
        branch: u32,
        budget: &mut Budget,
    ) -> bool {
        self.labels.clear(budget.allowance());
        self.findings.joins.clear();
        self.findings.exits.clear();
        let has_ended = self.spread(cfg, hierarchy, flow, branch).is_some();
        budget.spend(budget.allowance() - self.labels.steps_left);
        has_ended
    }

    fn spread(
        &mut self,
        cfg: &Cfg,
        hierarchy: &Hierarchy,
        (flow, frontiers): (&Flow, &Frontiers),
        branch: u32,
    ) -> Option<()> {
        let (exits, labels, findings) = (&self.exits, &mut self.labels, &mut self.findings);
        let mut irreducible_around = Vec::new();
        // A lone label goes on only through the irreducible cycles directly around the branch.
        let (mut region, mut is_unbroken) = (ROOT, true);
        let mut cycle = hierarchy.cycle_of(branch);
        while hierarchy.cycles[cycle].within_irreducible {
            labels.step()?;
            is_unbroken &= hierarchy.is_irreducible(cycle);
            region = if is_unbroken { cycle } else { region };
            irreducible_around.extend(hierarchy.is_irreducible(cycle).then_some(cycle));
            cycle = hierarchy.tree.parent(cycle);
        }

        for &successor in &cfg.successors[branch] {
            labels.offer(flow, successor, successor)?;
        }
        while let Some(Reverse(node)) = labels.waiting.pop() {
            let (block, cycle) = (flow.nodes[node].block, flow.nodes[node].cycle);
            labels.is_waiting[block] = false;
            if labels.waiting.is_empty() && (region == ROOT || !hierarchy.contains(region, block)) {
                break;
            }
            let label = labels.of_block[block];
            if block == branch {
                continue;
            } else if flow.is_next(node) && !hierarchy.is_irreducible(cycle) {
                let list = if hierarchy.contains(cycle, branch) {
                    &mut findings.exits
                } else {
                    &mut findings.joins
                };
                for &exit in self.targets.of(cycle, (flow, exits), labels)? {
                    list.extend(labels.offer(flow, exit, label)?.then_some(exit));
                }
            } else if self.is_reducible
                && flow.nodes[node].end <= flow.next[cycle]
                && let Some(frontier) = frontiers.of(flow, node)
            {
                // All that the block dominates in this iteration gets its label and no other. So
                // only the edges out of that region matter, and each of their targets only once.
                let mut places = flow.exits_from(node..flow.nodes[node].end);
                let leaving = std::iter::from_fn(|| {
                    let place = exits.first(places.clone(), cycle)?;
                    places.start = self.next_target[place];
                    Some(flow.exit(place).target)
                });
                for target in frontier.iter().map(|it| it.target).chain(leaving) {
                    let block = flow.nodes[target].block;
                    let is_join = labels.offer(flow, block, label)?;
                    findings.joins.extend(is_join.then_some(block));
                }
            } else {
                for &successor in &cfg.successors[block] {
                    let is_join = labels.offer(flow, successor, label)?;
                    findings.joins.extend(is_join.then_some(successor));
                }
            }
        }
        for cycle in irreducible_around {
            let stays = labels.of_block[hierarchy.cycles[cycle].header];
            for &exit in self.targets.of(cycle, (flow, exits), labels)? {
                labels.step()?;
                let is_divergent = labels.of_block[exit] != stays;
                findings.exits.extend(is_divergent.then_some(exit));
            }
        }
        Some(())
    }
}

impl ExitTargets {
    /// In the order of their first exits. Listing them takes a step of `labels` for each exit.
    fn of(
        &mut self,
        cycle: u32,
        (flow, exits): (&Flow, &MinTree),
        labels: &mut Labels,
    ) -> Option<&[u32]> {
        if self.ranges[cycle].is_none() {
            let start = self.blocks.count();
            for place in exits.all(flow.exits_from(flow.interval(cycle)), cycle) {
                labels.step()?;
                let block = flow.nodes[flow.exit(place).target].block;
                if std::mem::replace(&mut self.last_part[block], start) != start {
                    self.blocks.push(block);
                }
            }
            self.ranges[cycle] = Some(start..self.blocks.count());
        }
        Some(self.blocks.slice(self.ranges[cycle].clone()?))
    }
}

impl Labels {
    fn clear(&mut self, allowance: u64) {
        for block in self.labelled.drain(..) {
            (self.of_block[block], self.is_waiting[block]) = (NONE, false);
        }
        self.waiting.clear();
        self.steps_left = allowance;
    }

    fn step(&mut self) -> Option<()> {
        let left = self.steps_left.checked_sub(1);
        left.map(|left| self.steps_left = left)
    }

    /// Returns whether `block` already had another label.
    #[inline]
    fn offer(&mut self, flow: &Flow, block: u32, label: u32) -> Option<bool> {
        self.step()?;
        let old = self.of_block[block];
        let conflicts = old != NONE && old != label;
        self.of_block[block] = if conflicts { block } else { label };
        if old == NONE {
            self.labelled.push(block);
        }
        if self.of_block[block] != old && !std::mem::replace(&mut self.is_waiting[block], true) {
            self.waiting.push(Reverse(if flow.meeting(block) == NONE {
                flow.body(block)
            } else {
                flow.meeting(block)
            }));
        }
        Some(conflicts)
    }
}
