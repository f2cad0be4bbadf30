//! In which cycles a value can change from one iteration to the next.

use super::index::Index;
use crate::graph::{Copies, Hierarchy, ROOT};
use crate::support::{NONE, Table};
use crate::{Block, Function, Inst, InstKind, Rule, Value};

/// For each value, the innermost cycle in which it can change. It counts as changing in all the
/// cycles around that one too.
///
/// A pure instruction changes only where an operand does, and a copy where its original does.
/// A header's phi that every back edge gives its own value again does not change in that loop.
/// Anything else may change in every cycle around it.
pub(super) struct Variance(pub Table<u32>);

impl Variance {
    pub fn new(index: &Index<'_, impl Function>, hierarchy: &Hierarchy, copies: &Copies) -> Self {
        let function = index.function;
        let in_cycles = || {
            let blocks = (0..index.cfg.num_blocks()).filter(|&it| hierarchy.cycle_of(it) != ROOT);
            blocks.flat_map(|block| function.insts(Block(block)))
        };
        let outputs = |inst| function.outputs(inst).map(move |output| (inst, output));
        let mut this = Self(Table::filled(function.num_values() as u32, ROOT));
        (in_cycles().flat_map(outputs)).for_each(|(_, output)| this.0[output.0] = NONE);

        // The function's own order is the fastest to read, and mostly has definitions first.
        let mut late = Vec::new();
        for (inst, output) in in_cycles().flat_map(outputs) {
            match this.find(index, hierarchy, copies, inst, output) {
                Some(cycle) => this.0[output.0] = cycle,
                None => late.push((inst, output)),
            }
        }
        // A definition dominates its uses, so the search met it first.
        late.sort_by_key(|&(inst, _)| index.cfg.search.number[index.block_of(inst)]);
        for (inst, output) in late {
            let found = this.find(index, hierarchy, copies, inst, output);
            this.0[output.0] = found.unwrap_or_else(|| hierarchy.cycle_of(index.block_of(inst)));
        }
        this
    }

    /// Where `output` of `inst` can change. `None` if that rests on a value not yet seen.
    fn find(
        &self,
        index: &Index<'_, impl Function>,
        hierarchy: &Hierarchy,
        copies: &Copies,
        inst: Inst,
        output: Value,
    ) -> Option<u32> {
        let (function, cycle) = (index.function, hierarchy.cycle_of(index.block_of(inst)));
        let here = |value: Value| {
            let own = self.0[value.0];
            (own != NONE).then(|| hierarchy.common(cycle, own))
        };
        let keeps_its_value = || {
            let mut from_inside =
                (index.live_entries(inst)).filter(|&(source, _)| hierarchy.contains(cycle, source));
            !hierarchy.is_irreducible(cycle)
                && from_inside.all(|(_, value)| copies.original(value) == output)
        };
        match function.kind(inst) {
            // Among the ancestors of one cycle, the innermost has the highest number.
            InstKind::Pure if function.rule(output) != Rule::NeverUniform => (function
                .operands(inst))
            .try_fold(ROOT, |innermost, it| Some(here(it)?.max(innermost))),
            InstKind::Phi if copies.original(output) != output => here(copies.original(output)),
            InstKind::Phi if keeps_its_value() => Some(hierarchy.tree.parent(cycle)),
            _ => Some(cycle),
        }
    }

    /// The innermost cycle in which `value` can change.
    #[inline]
    pub fn of(&self, value: Value) -> u32 {
        self.0[value.0]
    }
}
