//! The phis that a join could still make divergent, and their marking.

use super::control::{Control, Shared};
use super::index::{Index, only_item};
use super::phis::{PhiComparison, Scene};
use super::record::Marker;
use crate::support::{NONE, Table};
use crate::{Function, Inst, Rule, Value};

pub(super) struct OpenPhis {
    comparison: PhiComparison,
    /// For each block, where its list starts and ends in the pool. It is made on first use, and
    /// then only shrinks.
    starts: Table<u32>,
    ends: Table<u32>,
    pool: Table<(Inst, Value)>,
}

impl OpenPhis {
    pub fn new(index: &Index<'_, impl Function>) -> Self {
        Self {
            comparison: PhiComparison::new(index),
            starts: Table::filled(index.cfg.num_blocks(), NONE),
            ends: Table::filled(index.cfg.num_blocks(), NONE),
            pool: Table::default(),
        }
    }
}

impl<F: Function> Control<'_, F> {
    /// Marks the phis at the join `node` to which the search's threads can bring different values.
    pub fn mark_phis(&mut self, node: u32, each_alone: bool) {
        self.blame(Marker::Join(node));
        let Shared { index, copies, .. } = self.shared;
        let block = self.flow.nodes[node].block;
        let mut place = self.list_open_phis(block);
        let scene = Scene {
            index,
            hierarchy: self.hierarchy,
            flow: &self.flow,
            copies,
            search: &self.search,
        };
        let open = &mut self.open_phis;
        let (comparison, ends, pool) = (&mut open.comparison, &mut open.ends, &mut open.pool);
        // One step more than allowed, so that none are left only if some were missing.
        comparison.steps_left = self.budget.allowance() + 1;
        while place < ends[block] {
            let (phi, output) = pool[place];
            if self.marks.values[output.0] || comparison.can_differ(&scene, phi, node, each_alone) {
                self.marks.mark(output);
                ends[block] -= 1;
                pool[place] = pool[ends[block]];
            } else {
                place += 1;
            }
        }
        self.budget
            .spend(self.budget.allowance() + 1 - comparison.steps_left);
    }

    /// Marks whatever a join at `node` could.
    pub fn give_up_on_join(&mut self, node: u32) {
        let block = self.flow.nodes[node].block;
        if block == NONE {
            return self.entangle(self.flow.nodes[node].cycle);
        }
        self.blame(Marker::Join(node));
        self.mark_open_phis(block);
        if self.is_llvm() {
            self.mark_phis_as_llvm_does(block);
        }
    }

    pub fn mark_open_phis(&mut self, block: u32) {
        let start = self.list_open_phis(block);
        let end = std::mem::replace(&mut self.open_phis.ends[block], start);
        let phis = self.open_phis.pool.slice(start..end).iter();
        phis.for_each(|&(_, output)| self.marks.mark(output));
    }

    /// Whether a join at `node` could mark nothing new.
    pub fn is_settled(&mut self, node: u32) -> bool {
        let block = self.flow.nodes[node].block;
        if block == NONE {
            return self.is_given_up[self.flow.nodes[node].cycle];
        }
        let start = self.list_open_phis(block);
        let OpenPhis { ends, pool, .. } = &mut self.open_phis;
        while ends[block] > start && self.marks.values[pool[ends[block] - 1].1.0] {
            ends[block] -= 1;
        }
        ends[block] == start && !(self.is_llvm() && self.would_llvm_mark_any(block))
    }

    pub fn can_mark(&self, value: Value) -> bool {
        !self.marks.values[value.0] && self.shared.index.function.rule(value) != Rule::AlwaysUniform
    }

    /// Returns where the list of `block` starts.
    fn list_open_phis(&mut self, block: u32) -> u32 {
        if self.open_phis.starts[block] == NONE {
            self.open_phis.starts[block] = self.open_phis.pool.count();
            for (phi, output) in self.shared.index.phis(block) {
                if self.can_mark(output) && !self.holds_one_value(phi, output) {
                    self.open_phis.pool.push((phi, output));
                }
            }
            self.open_phis.ends[block] = self.open_phis.pool.count();
        }
        self.open_phis.starts[block]
    }

    /// Whether `phi` can be taken to be one other value, whichever edge a thread comes by.
    ///
    /// An undefined entry can be taken to be that value. An entry that is the phi itself keeps the
    /// instance of an earlier iteration, which is the same only if the value never changes there.
    fn holds_one_value(&self, phi: Inst, output: Value) -> bool {
        let Shared { index, copies, .. } = self.shared;
        let values = || {
            let entries = index.live_entries(phi);
            entries.map(|(_, value)| copies.original(value))
        };
        let others = values().filter(|&value| value != output && !index.is_undefined(value));
        let mut others = others.peekable();
        others.peek().is_none()
            || only_item(others).is_some_and(|only| {
                let cycle = self.hierarchy.cycle_of(index.block_of(phi));
                values().all(|value| value != output) || !self.changes_in(cycle, only)
            })
    }
}
