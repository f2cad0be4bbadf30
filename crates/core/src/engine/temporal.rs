//! Uses of a cycle's values by threads that left it in different iterations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::control::Control;
use super::min_tree::MinTree;
use super::record::Marker;
use crate::graph::{Hierarchy, ROOT};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Function, Inst, InstKind, Value};

/// A use of a value outside a cycle that the value belongs to.
#[derive(Clone, Copy)]
pub(super) struct Escape {
    pub value: Value,
    pub user: Inst,
    /// The node that a thread reaches if and only if it can get to the use.
    node: u32,
}

/// The escapes that are not marked yet.
pub(super) struct Escapes {
    /// Ordered by the cycle that the value belongs to, so those from inside one cycle are one run.
    pub escapes: Table<Escape>,
    by_cycle: Lists,
    /// Keyed by the innermost cycle around both the value and its use.
    pub unmarked: MinTree,
}

impl Escapes {
    /// Where the unmarked uses outside `cycle` of the values inside it are.
    pub fn from(&self, hierarchy: &Hierarchy, cycle: u32) -> Vec<u32> {
        let run = self.by_cycle.range(cycle).start
            ..self.by_cycle.range(hierarchy.cycles[cycle].end - 1).end;
        self.unmarked.all(run, cycle - 1).collect()
    }
}

impl<F: Function> Control<'_, F> {
    /// `homes` says which cycle each value belongs to.
    pub fn find_escapes(&self, homes: &Table<u32>) -> Escapes {
        let (hierarchy, flow) = (&self.hierarchy, &self.flow);
        let (function, cfg) = (self.shared.index.function, self.shared.index.cfg);
        let mut found = Table::default();
        for block in 0..cfg.num_blocks() {
            let cycle = hierarchy.cycle_of(block);
            let is_inside = |home| home == ROOT || home == cycle || hierarchy.encloses(home, cycle);
            for user in function.insts(Block(block)) {
                if function.operands(user).all(|it| is_inside(homes[it.0])) {
                    continue;
                }
                let mut sources =
                    (function.kind(user) == InstKind::Phi).then(|| function.incoming_blocks(user));
                for value in function.operands(user) {
                    let source = sources.as_mut().and_then(Iterator::next);
                    let home = homes[value.0];
                    if is_inside(home) {
                        continue;
                    }
                    // Whoever gets into a cycle can get to all of it, and so to its next node.
                    let node = match (hierarchy.outermost_without(cycle, home), source) {
                        _ if !cfg.is_reachable(source.map_or(block, |source| source.0)) => NONE,
                        (Some(entered), _) => flow.next[entered],
                        (None, Some(source)) => flow.arrival(hierarchy, source.0, block),
                        (None, None) => flow.body(block),
                    };
                    let escape = Escape { value, user, node };
                    found.push((home, hierarchy.common(home, cycle), escape));
                }
            }
        }
        let homes = found.iter().map(|&(home, ..)| home);
        let by_cycle = Lists::group(hierarchy.count(), homes.zip(0..));
        let in_order = by_cycle.pool().iter();
        Escapes {
            escapes: in_order.map(|&index| found[index].2).collect(),
            unmarked: MinTree::new(by_cycle.pool().iter().map(|&index| found[index].1)),
            by_cycle,
        }
    }

    /// Two threads see different instances of a value only if it changes in a cycle that one of
    /// them left before the other. That one took a divergent exit, and went from there to the use.
    pub fn mark_temporal_uses(&mut self, cycle: u32, exit_targets: &[u32]) {
        if self.has_marked_all_uses(cycle) {
            return;
        }
        self.blame(Marker::Uses(cycle));
        let kept = self.escapes.take();
        let mut escapes = kept.unwrap_or_else(|| self.find_escapes(&self.variance().0));
        let mut places = escapes.from(self.hierarchy, cycle);
        places.sort_unstable_by_key(|&place| escapes.escapes[place].node);

        let mut waiting: BinaryHeap<_> = exit_targets.iter().copied().map(Reverse).collect();
        // The nodes from the last one that was taken up to here are reachable.
        let mut reached_end = 0;
        let mut steps = places.len() as u64;
        for place in places {
            let Escape { value, user, node } = escapes.escapes[place];
            if node == NONE {
                escapes.unmarked.remove(place);
                continue;
            }
            while reached_end <= node && steps <= self.budget.allowance() {
                let Some(&Reverse(first)) = waiting.peek().filter(|first| first.0 <= node) else {
                    break;
                };
                waiting.pop();
                if first >= reached_end {
                    reached_end = self.frontiers.advance(&self.flow, first, |bundle| {
                        steps += 1;
                        waiting.push(Reverse(bundle.target));
                    });
                }
            }
            if node < reached_end || steps > self.budget.allowance() {
                escapes.unmarked.remove(place);
                self.mark_use(user, value, cycle);
            }
        }
        self.budget.spend(steps);
        self.escapes = Some(escapes);
    }
}
