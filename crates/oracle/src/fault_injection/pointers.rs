//! False descriptions of where pointers lead, and of what callees do with them.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_core::{
    Access, Cycles, Func, Function, Inst, InstKind, Meanings, Operator, Procedure, Program, Role,
    Rule, Scope, Scopes, Source, Value,
};

use super::function::Faults;
use super::memory::addresses;
use super::{Mutant, insts};

pub(super) fn inject(
    mutant: Mutant,
    program: &impl Program,
    function: &impl Procedure,
    meanings: &dyn Meanings,
    faults: &mut Faults,
) {
    if !Mutant::POINTERS.contains(&mutant) {
        return;
    }
    let addresses: FxHashSet<_> = addresses(function, meanings).into_keys().collect();
    match mutant {
        Mutant::FirstTargets | Mutant::StillPointers => {
            let believed = fix_pointers(mutant, function, meanings, &addresses, faults);
            redirect_uses(function, meanings, &believed, faults);
        }
        Mutant::StoredAddresses => hide_stored_addresses(function, meanings, &addresses, faults),
        _ => hide_calls(mutant, program, function, &addresses, faults),
    }
}

/// Describes some of the calls that get one of the `addresses` as unknown calls that do not get it.
fn hide_calls(
    mutant: Mutant,
    program: &impl Program,
    function: &impl Procedure,
    addresses: &FxHashSet<Value>,
    faults: &mut Faults,
) {
    let passes_slot = |&(call, _): &_| function.operands(call).any(|it| addresses.contains(&it));
    let callees: FxHashMap<_, _> = function.calls().filter(passes_slot).collect();
    let (scopes, cycles) = (Scopes::new(function), Cycles::new(function));
    let verdicts = scopes.within(Scope::Dispatch);
    for (block, call) in insts(function).filter(|it| callees.contains_key(&it.1)) {
        let is_hidden = mutant == Mutant::ReadOnlyReferences
            || (scopes.block_within_call(block) < Some(Scope::Dispatch)
                && cycles.innermost(block).is_some() == (mutant == Mutant::CallsInCycles)
                && (function.operands(call))
                    .all(|it| addresses.contains(&it) || !verdicts.is_divergent_use(call, it))
                && reads_no_id(program, callees[&call]));
        if is_hidden {
            faults.hidden_calls.insert(call);
            let others = function.operands(call).filter(|it| !addresses.contains(it));
            faults.operands.insert(call, others.collect());
        }
    }
}

fn reads_no_id(program: &impl Program, callee: Func) -> bool {
    program.declaration(callee).has_body
        && program.load(callee).is_ok_and(|body| {
            let is_id = |inst| body.meanings().map(|it| it.role(inst)) == Some(Role::ThreadId);
            body.calls().next().is_none() && !insts(&body).any(|it| is_id(it.1))
        })
}

/// Picks the one address that each phi or selection of pointers is believed to be. The pointer
/// itself is described as divergent, so that only a claim about memory can be refuted.
fn fix_pointers(
    mutant: Mutant,
    function: &impl Function,
    meanings: &dyn Meanings,
    addresses: &FxHashSet<Value>,
    faults: &mut Faults,
) -> FxHashMap<Value, Value> {
    // Only these are sure to be available wherever the pointer is used.
    let at_entry = function.insts(function.entry());
    let at_entry: FxHashSet<_> = at_entry.flat_map(|inst| function.outputs(inst)).collect();
    let step = |(_, inst)| match meanings.access(inst)? {
        Access::Offset { base, .. } => Some((base, function.outputs(inst).next()?)),
        _ => None,
    };
    let steps: FxHashSet<_> = insts(function).filter_map(step).collect();
    let is_choice = |inst: Inst| {
        let operator = meanings.arithmetic(inst).map(|it| it.operator);
        function.kind(inst) == InstKind::Phi || operator == Some(Operator::Select)
    };
    let mut believed = FxHashMap::default();
    for (_, inst) in insts(function).filter(|it| is_choice(it.1)) {
        let operands = || function.operands(inst);
        let first = operands().find(|it| addresses.contains(it) && at_entry.contains(it));
        let (Some(pointer), Some(first)) = (function.outputs(inst).next(), first) else {
            continue;
        };
        if operands().any(|it| steps.contains(&(pointer, it))) == (mutant == Mutant::StillPointers)
        {
            believed.insert(pointer, first);
            let is_phi = function.kind(inst) == InstKind::Phi;
            let kept = operands().filter(|_| is_phi).map(|_| pointer);
            faults.operands.insert(inst, kept.collect());
            (faults.rules).extend(
                Scope::ALL
                    .iter()
                    .map(|&it| ((pointer, it), Rule::NeverUniform)),
            );
        }
    }
    believed
}

/// Lets each load, store and offset use the address that its own is `believed` to be.
fn redirect_uses(
    function: &impl Function,
    meanings: &dyn Meanings,
    believed: &FxHashMap<Value, Value>,
    faults: &mut Faults,
) {
    for (_, inst) in insts(function) {
        let mut access = meanings.access(inst);
        if let Some(
            Access::Load { address, .. }
            | Access::Store { address, .. }
            | Access::Offset { base: address, .. },
        ) = &mut access
            && let Some((&old, &new)) = believed.get_key_value(address)
        {
            *address = new;
            let operands = function.operands(inst);
            let operands = operands.map(|it| if it == old { new } else { it });
            faults.operands.insert(inst, operands.collect());
            faults.accesses.extend(access.map(|it| (inst, it)));
        }
    }
}

/// Describes each store of one of the `addresses` into a slot as a store of a constant.
fn hide_stored_addresses(
    function: &impl Function,
    meanings: &dyn Meanings,
    addresses: &FxHashSet<Value>,
    faults: &mut Faults,
) {
    for (_, inst) in insts(function) {
        let mut access = meanings.access(inst);
        if let Some(Access::Store { address, value, .. }) = &mut access
            && addresses.contains(address)
            && matches!(value, Source::Value(it) if addresses.contains(it))
        {
            *value = Source::Constant;
            faults.operands.insert(inst, vec![*address]);
            faults.accesses.extend(access.map(|it| (inst, it)));
        }
    }
}
