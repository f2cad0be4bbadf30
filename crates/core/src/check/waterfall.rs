//! Values that differ only between the iterations of a loop, on the way to its `break`.
//!
//! A waterfall loop broadcasts one thread's index, and the threads that have the same use it and
//! break. That use lies outside the cycle, where the analysis lets all iterations meet. Structured
//! control flow keeps them apart until the loop's end.

use rustc_hash::FxHashSet;

use super::copies::{Copies, Store};
use crate::{
    Block, Cycle, Dominators, Inst, InstKind, Procedure, Rule, Scope, Source, Uniformity, Value,
};

/// The most uses that one question looks at.
const MAX_USES: usize = 256;

pub(super) struct Waterfalls<'a, F> {
    function: &'a F,
    /// Those of the subgroup.
    verdicts: &'a Uniformity<'a>,
    /// Blocks in ascending order, each with a header.
    left_loops: Vec<(Block, Block)>,
    copies: Copies<'a, F>,
    dominators: Dominators<'a>,
}

impl<'a, F: Procedure> Waterfalls<'a, F> {
    pub fn new(function: &'a F, verdicts: &'a Uniformity<'a>) -> Self {
        Self {
            function,
            verdicts,
            left_loops: verdicts.cycles().left_loops(function),
            copies: Copies::new(function),
            dominators: Dominators::new(function),
        }
    }

    fn left_loop(&self, block: Block) -> Option<Cycle> {
        let position = self.left_loops.binary_search_by_key(&block, |it| it.0);
        let header = self.left_loops[position.ok()?].1;
        let cycles = self.verdicts.cycles();
        cycles
            .innermost(header)
            .filter(|&it| cycles.is_reducible(it))
    }

    /// Whether the threads of one iteration of `cycle` run `block` once at most, after it.
    fn is_on_the_way(&self, cycle: Cycle, block: Block) -> bool {
        let cycles = self.verdicts.cycles();
        let encloses = |other| cycles.contains(other, cycles.header(cycle));
        self.left_loop(block) == Some(cycle) && cycles.innermost(block).is_none_or(encloses)
    }

    /// Whether the threads that come to `user` in `block` from one iteration agree on `value`.
    pub fn is_uniform(&self, block: Block, user: Inst, value: Value) -> bool {
        let (function, cycles) = (self.function, self.verdicts.cycles());
        let Some(cycle) = self.left_loop(block) else {
            return false;
        };
        let (mut pending, mut seen) = (vec![(user, value)], FxHashSet::default());
        while let Some((user, value)) = pending.pop() {
            if !seen.insert((user, value)) || !self.verdicts.is_divergent_use(user, value) {
                continue;
            }
            let definition = self.copies.definition(value);
            let Some((block, inst)) = definition.filter(|_| seen.len() < MAX_USES) else {
                return false;
            };
            // These threads ran the definition converged, in the iteration that they are still in.
            if cycles.innermost(block) == Some(cycle) && !self.verdicts.is_divergent(value) {
                continue;
            }
            if !self.is_on_the_way(cycle, block) || function.kind(inst) == InstKind::Phi {
                return false;
            }
            match self
                .store_in_iteration(cycle, block, inst)
                .map(|it| (it.inst, it.value))
            {
                Some((store, Source::Value(stored))) => pending.push((store, stored)),
                None if function.rule_within(value, Scope::Subgroup) == Rule::Operands => {
                    pending.extend(function.operands(inst).map(|operand| (inst, operand)));
                }
                _ => return false,
            }
        }
        true
    }

    /// The store that `load` reads, if its slot has just one in the loop and each way there has it.
    fn store_in_iteration(&self, cycle: Cycle, block: Block, load: Inst) -> Option<Store> {
        let cycles = self.verdicts.cycles();
        let stores = self.copies.stores_read_by(load)?.iter();
        // What the header dominates holds all the loop, with any ways out of inner ones.
        let header = cycles.header(cycle);
        let mut stores = stores.filter(|it| self.dominators.dominates(header, it.block));
        let store = *stores.next().filter(|_| stores.next().is_none())?;
        let comes_first = match store.block == block {
            true => {
                let mut insts = self.function.insts(block);
                insts.find(|&it| it == load || it == store.inst) == Some(store.inst)
            }
            false => self.dominators.dominates(store.block, block),
        };
        let runs_once =
            cycles.innermost(store.block) == Some(cycle) || self.is_on_the_way(cycle, store.block);
        (comes_first && runs_once).then_some(store)
    }
}
