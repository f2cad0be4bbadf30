//! Phis that only copy another value.

use super::index::Index;
use crate::table::Table;
use crate::{Function, Value};

/// Each round resolves any chain of phis that runs one way. More rounds gain next to nothing.
const ROUNDS: usize = 4;

/// A phi whose entries are all one value, or the phi itself, holds that value on every path.
/// An undefined entry counts as a value here: only a join may assume something about it.
pub(super) struct Copies(Table<u32>);

impl Copies {
    pub fn new(index: &Index<'_, impl Function>) -> Self {
        let mut copies = Self((0..index.function.num_values() as u32).collect());
        let blocks = index.cfg.search.preorder.iter();
        let mut phis: Vec<_> = blocks.flat_map(|&block| index.phis(block)).collect();
        phis.retain(|&(_, output)| index.defining_phi(output).is_some());
        for _ in 0..ROUNDS {
            let before = phis.len();
            phis.reverse();
            phis.retain(|&(phi, output)| {
                let originals = index
                    .live_entries(phi)
                    .map(|(_, value)| copies.compress(value));
                let Some(only) = only_item(originals.filter(|&value| value != output)) else {
                    return true;
                };
                copies.0[output.0] = only.0;
                false
            });
            if phis.len() == before {
                break;
            }
        }
        for value in 0..copies.0.count() {
            copies.0[value] = copies.compress(Value(value)).0;
        }
        copies
    }

    fn compress(&mut self, Value(mut value): Value) -> Value {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        Value(value)
    }

    /// The value that `value` copies, or itself.
    #[inline]
    pub fn original(&self, value: Value) -> Value {
        Value(self.0[value.0])
    }
}

/// The one item that all of `items` equal, if there are any.
pub(super) fn only_item<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
