//! Which values are worth taking apart: those that are put together, and then picked from.

use super::Context;
use super::meanings::{Access, Role, Source};
use super::slots::Slots;
use crate::table::Table;
use crate::{Block, Function, Inst, InstKind, Value};

#[derive(Clone, Copy, Default)]
struct State {
    definition: Option<Inst>,
    may_have_parts: bool,
    /// The outermost components that are surely constant. All from 63 on count as one.
    constant_components: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    Parts,
    /// It may leave out some of its operands' parts, and so be more uniform than they are.
    PartsAndVerdict,
}

/// What is needed of each instruction, unless that is nothing of any.
pub(super) fn needs<F: Function>(context: &Context<'_, F>, slots: &Slots) -> Option<Table<Need>> {
    let function = context.function;
    let mut states = Table::filled(function.num_values() as u32, State::default());
    let mut needs = Table::filled(function.num_insts() as u32, Need::Nothing);
    let mut wanted: Vec<Value> = Vec::new();
    let mut has_any = false;
    for it in &slots.uses {
        match (it.access, slots.places(it.access)) {
            (Access::Load { .. }, [Some(_), _]) => {
                has_any = true;
                (function.outputs(it.inst)).for_each(|it| states[it.0].may_have_parts = true);
            }
            (
                Access::Store {
                    value: Source::Value(value),
                    ..
                },
                [_, Some(_)],
            ) => wanted.push(value),
            _ => {}
        }
    }
    for inst in (context.order.iter()).flat_map(|&block| function.insts(Block(block))) {
        let role = context.roles[inst.0];
        if matches!(role, Role::Other | Role::Slot | Role::ThreadId) {
            continue;
        }
        let Some(output) = function.outputs(inst).next() else {
            continue;
        };
        let inherits = || (function.operands(inst)).any(|it| states[it.0].may_have_parts);
        let mut constant_components = 0;
        let (may_have_parts, narrows) = match role {
            Role::Insert { into, component } => {
                let before = into.map_or(u64::MAX, |into| states[into.0].constant_components);
                constant_components = before & !(1 << component.min(63));
                (true, constant_components == before)
            }
            Role::Shuffle => (true, true),
            Role::Extract => (inherits(), inherits()),
            // A phi's operands may come later.
            _ => (function.kind(inst) == InstKind::Phi || inherits(), false),
        };
        states[output.0] = State {
            definition: Some(inst),
            may_have_parts,
            constant_components,
        };
        if narrows {
            has_any = true;
            needs[inst.0] = Need::PartsAndVerdict;
            wanted.extend(function.operands(inst));
        }
    }
    while let Some(value) = wanted.pop() {
        let state = states[value.0];
        if let Some(inst) = state.definition.filter(|_| state.may_have_parts)
            && needs[inst.0] == Need::Nothing
        {
            needs[inst.0] = Need::Parts;
            wanted.extend(function.operands(inst));
        }
    }
    has_any.then_some(needs)
}
