//! False descriptions of components, of arithmetic and of thread ids.

use rustc_hash::FxHashSet;
use wavelens_core::{
    Arithmetic, Function, IdBits, Inst, InstKind, Meanings, Operator, Piece, Role, Scope, Source,
    Value,
};

use super::function::Faults;
use super::{Mutant, insts};

/// The low bits in which the ids of the widest subgroup differ.
const LANE_BITS: u64 = 63;

pub(super) fn inject(
    mutant: Mutant,
    function: &impl Function,
    meanings: &dyn Meanings,
    faults: &mut Faults,
) {
    if !Mutant::VALUES.contains(&mutant) {
        return;
    }
    // Both sets miss a value that comes before its operands in the order of the blocks, which only
    // makes a mutant wrong less often.
    let (mut from_ids, mut composed) = (FxHashSet::default(), FxHashSet::default());
    for (_, inst) in insts(function) {
        let (role, is_phi) = (meanings.role(inst), function.kind(inst) == InstKind::Phi);
        let operation = meanings.arithmetic(inst);
        let uses_id = function.operands(inst).any(|it| from_ids.contains(&it));
        if role == Role::ThreadId || (uses_id && (is_phi || operation.is_some())) {
            from_ids.extend(function.outputs(inst));
        }
        if !matches!(role, Role::Other | Role::Slot | Role::ThreadId) {
            composed.extend(function.outputs(inst));
            let pieces = (!is_phi).then(|| pieces(mutant, meanings, inst, &composed));
            faults.pieces.extend(pieces.flatten().map(|it| (inst, it)));
        }
        if let Some(operation) = operation.filter(|_| mutant != Mutant::OnlyIds || uses_id) {
            let operation = arithmetic(mutant, meanings, operation, &from_ids);
            faults.arithmetic.insert(inst, operation);
        }
        if mutant == Mutant::SubgroupIds && role == Role::ThreadId {
            let bits = Some(IdBits::new(LANE_BITS, u32::MAX.into()));
            let wider = [Scope::Workgroup, Scope::Dispatch];
            (faults.id_bits).extend(wider.map(|scope| ((inst, scope), bits)));
        }
    }
}

/// The pieces of `inst`, if it has some. The `composed` values are those that have pieces too.
fn pieces(
    mutant: Mutant,
    meanings: &dyn Meanings,
    inst: Inst,
    composed: &FxHashSet<Value>,
) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    meanings.pieces(inst, &mut pieces).then_some(())?;
    match (mutant, meanings.role(inst) == Role::Lanewise) {
        (Mutant::EqualHalves, false) => {
            for piece in &mut pieces {
                if matches!(piece.source, Source::Value(it) if !composed.contains(&it)) {
                    (piece.start, piece.extent) = (0, piece.size);
                }
            }
        }
        (Mutant::FirstComponents, false) => pieces.iter_mut().for_each(|it| it.start = 0),
        (Mutant::FirstOperands, true) => pieces.dedup_by_key(|piece| piece.at),
        _ => {}
    }
    Some(pieces)
}

fn arithmetic(
    mutant: Mutant,
    meanings: &dyn Meanings,
    mut operation: Arithmetic,
    from_ids: &FxHashSet<Value>,
) -> Arithmetic {
    let constant = |source| match source {
        Source::Bits(bits) => Some(bits),
        Source::Value(value) => meanings.integer(value),
        _ => None,
    };
    let change = |source: &mut Source, new_bits: fn(u64) -> u64| {
        *source = constant(*source).map_or(*source, |bits| Source::Bits(new_bits(bits)));
    };
    let [left, right, _] = &mut operation.operands;
    match (mutant, &mut operation.operator) {
        (Mutant::NoCarries, operator @ (Operator::Add | Operator::Subtract)) => {
            *operator = Operator::Xor;
        }
        (
            Mutant::NoSigns,
            Operator::Divide { signed }
            | Operator::Remainder { signed }
            | Operator::ShiftRight { signed }
            | Operator::Resize { signed, .. }
            | Operator::Order { signed }
            | Operator::Less { signed, .. },
        ) => *signed = false,
        (Mutant::AlignedBounds, Operator::Order { .. } | Operator::Less { .. }) => {
            change(left, |bits| bits | LANE_BITS);
            change(right, |bits| bits & !LANE_BITS);
        }
        (Mutant::AlignedBounds, Operator::Divide { .. }) => {
            change(right, |bits| 1 << (bits | 1).ilog2());
        }
        (Mutant::OnlyIds, _) => {
            for source in &mut operation.operands {
                let is_other = matches!(source, Source::Value(it) if !from_ids.contains(it));
                if is_other && constant(*source).is_none() {
                    *source = Source::Constant;
                }
            }
        }
        _ => {}
    }
    operation
}
