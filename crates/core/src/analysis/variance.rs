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
/// Anything else may change in every cycle around it.
pub(super) struct Variance(Table<u32>);

impl Variance {
    pub fn new(index: &Index<'_, impl Function>, hierarchy: &Hierarchy, copies: &Copies) -> Self {
        let function = index.function;
        let mut varies = Table(vec![ROOT; function.num_values()]);
        // A definition dominates its uses, so the search met it first.
        for &block in index.cfg.search.preorder.iter() {
            let cycle = hierarchy.cycle_of(block);
            if cycle == ROOT {
                continue;
            }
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
                        _ => cycle,
                    };
                }
            }
        }
        Self(varies)
    }

    #[inline]
    pub fn changes_in(&self, hierarchy: &Hierarchy, cycle: u32, value: Value) -> bool {
        hierarchy.encloses(cycle, self.0[value.0])
    }
}
