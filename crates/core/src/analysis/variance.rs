//! In which cycles a value can change from one iteration to the next.

use super::copies::Copies;
use super::index::Index;
use crate::graph::{Hierarchy, ROOT};
use crate::table::Table;
use crate::{Block, Function, InstKind, Rule, Value};

/// For each value, the innermost cycle in which it can change. It counts as changing in all the
/// cycles around that one too.
///
/// A pure instruction changes only where an operand does, and a copy where its original does.
/// A header's phi that every back edge gives its own value again does not change in that loop.
/// Anything else may change in every cycle around it.
pub(super) struct Variance(Table<u32>);

impl Variance {
    pub fn new(index: &Index<'_, impl Function>, hierarchy: &Hierarchy, copies: &Copies) -> Self {
        let function = index.function;
        let mut varies = Table::filled(function.num_values() as u32, ROOT);
        // A definition dominates its uses, so the search met it first.
        for &block in index.cfg.search.preorder.iter() {
            let cycle = hierarchy.cycle_of(block);
            if cycle == ROOT {
                continue;
            }
            let keeps_its_value = |phi, output| {
                let mut from_inside = index
                    .live_entries(phi)
                    .filter(|&(source, _)| hierarchy.contains(cycle, source));
                !hierarchy.is_irreducible(cycle)
                    && from_inside.all(|(_, value)| copies.original(value) == output)
            };
            for inst in function.insts(Block(block)) {
                for output in function.outputs(inst) {
                    // Among the ancestors of one cycle, the innermost has the highest number.
                    let here = |value: Value| hierarchy.common(cycle, varies[value.0]);
                    let original = copies.original(output);
                    varies[output.0] = match function.kind(inst) {
                        InstKind::Pure if function.rule(output) != Rule::NeverUniform => {
                            function.operands(inst).map(here).max().unwrap_or(ROOT)
                        }
                        InstKind::Phi if original != output => here(original),
                        InstKind::Phi if keeps_its_value(inst, output) => {
                            hierarchy.tree.parent(cycle)
                        }
                        _ => cycle,
                    };
                }
            }
        }
        Self(varies)
    }

    /// The innermost cycle in which `value` can change.
    #[inline]
    pub fn of(&self, value: Value) -> u32 {
        self.0[value.0]
    }
}
