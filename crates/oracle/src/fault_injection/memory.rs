//! False descriptions of what instructions do with private memory.

use rustc_hash::FxHashMap;
use wavelens_core::{Access, Function, Inst, InstKind, Meanings, Scope, Scopes, Source, Value};

use super::function::Faults;
use super::{Mutant, insts};

/// Where an address points.
#[derive(Clone)]
pub(super) struct Address {
    /// The address of the slot's start.
    slot: Value,
    /// How many bits the slot has.
    size: u32,
    /// The values that decide the distance from there.
    indices: Vec<Value>,
}

pub(super) fn inject(
    mutant: Mutant,
    function: &impl Function,
    meanings: &dyn Meanings,
    faults: &mut Faults,
) {
    if !Mutant::MEMORY.contains(&mutant) {
        return;
    }
    let addresses = addresses(function, meanings);
    let scopes = std::cell::LazyCell::new(|| Scopes::new(function));
    let is_uniform = |value| scopes.value(value) == Some(Scope::Dispatch);
    for (block, inst) in insts(function) {
        if !(function.operands(inst)).any(|value| addresses.contains_key(&value)) {
            continue;
        }
        let access = match (mutant, meanings.access(inst)) {
            (Mutant::NoEscapes, None) if function.kind(inst) == InstKind::Opaque => {
                // Inlining would show what a callee does with the address.
                faults.hidden_calls.insert(inst);
                Access::Marker
            }
            (Mutant::NoSlotJoins, Some(Access::Store { value, .. }))
                if scopes.block_within_call(block) < Some(Scope::Dispatch)
                    && as_value(value).is_none_or(is_uniform) =>
            {
                // Without an address a marker does nothing.
                faults.operands.insert(inst, Vec::new());
                Access::Marker
            }
            (Mutant::TotalWrites, Some(Access::Store { address, value, .. })) => {
                let Some(to) = addresses.get(&address).filter(|it| !it.indices.is_empty()) else {
                    continue;
                };
                let operands = [to.slot].into_iter().chain(as_value(value));
                let operands = operands.chain(to.indices.iter().copied());
                faults.operands.insert(inst, operands.collect());
                Access::Fill {
                    address: to.slot,
                    pattern: value,
                    size: Some(to.size),
                }
            }
            (Mutant::UniformIndices, Some(Access::Offset { base, offset, .. }))
                if !indices(function, inst, base).all(is_uniform) =>
            {
                Access::Offset {
                    base,
                    offset,
                    stride: 0,
                }
            }
            (Mutant::UniformCopies, Some(Access::Fill { address, size, .. })) => {
                zeros(address, size)
            }
            (Mutant::UniformCopies, Some(Access::Copy { to, from, size, .. })) => {
                let is_from_slot = from.is_some_and(|it| addresses.contains_key(&it));
                match to {
                    Some(address) if !is_from_slot => zeros(address, size),
                    _ => continue,
                }
            }
            _ => continue,
        };
        faults.accesses.insert(inst, access);
    }
}

fn zeros(address: Value, size: Option<u32>) -> Access {
    Access::Fill {
        address,
        pattern: Source::Bits(0),
        size,
    }
}

fn as_value(source: Source) -> Option<Value> {
    match source {
        Source::Value(value) => Some(value),
        _ => None,
    }
}

/// The operands of an [`Access::Offset`] besides its `base`.
fn indices(function: &impl Function, inst: Inst, base: Value) -> impl Iterator<Item = Value> {
    function.operands(inst).filter(move |&value| value != base)
}

/// The slots, and the offsets from them. It misses one that comes before its base in the order of
/// the blocks, which only makes a mutant wrong less often.
pub(super) fn addresses(
    function: &impl Function,
    meanings: &dyn Meanings,
) -> FxHashMap<Value, Address> {
    let mut addresses = FxHashMap::<_, Address>::default();
    for (_, inst) in insts(function) {
        let Some(output) = function.outputs(inst).next() else {
            continue;
        };
        let address = match meanings.access(inst) {
            Some(Access::Reserve { size }) => Some(Address {
                slot: output,
                size,
                indices: Vec::new(),
            }),
            Some(Access::Offset { base, stride, .. }) => {
                addresses.get(&base).cloned().map(|mut address| {
                    let dynamic = indices(function, inst, base).filter(|_| stride != 0);
                    address.indices.extend(dynamic);
                    address
                })
            }
            _ => None,
        };
        addresses.extend(address.map(|address| (output, address)));
    }
    addresses
}
