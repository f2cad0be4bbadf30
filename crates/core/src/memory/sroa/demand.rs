//! Which values are worth taking apart: those that are put together, and then picked from.

use super::Input;
use super::slots::Slots;
use crate::body::Op;
use crate::support::Table;
use crate::{Access, Inst, InstKind, Role, Source, Value};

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
pub(super) fn needs(input: &Input<'_>, slots: &Slots<'_>) -> Option<Table<Need>> {
    let body = input.body.body;
    let mut states = Table::filled(body.num_values(), State::default());
    let mut needs = Table::filled(body.num_insts(), Need::Nothing);
    let mut wanted: Vec<Value> = Vec::new();
    let mut has_any = false;
    for it in &slots.uses {
        match it.access {
            Access::Load { .. } => {
                has_any = true;
                (body.outputs(it.inst).iter()).for_each(|it| states[it.0].may_have_parts = true);
            }
            Access::Store {
                value: Source::Value(value),
                ..
            } => wanted.push(value),
            _ => {}
        }
    }
    for inst in (input.order.iter()).flat_map(|&block| body.insts(block)) {
        let role = body.role(inst);
        let keeps_parts = !matches!(role, Role::Other | Role::Slot | Role::ThreadId)
            || matches!(body.op(inst), Op::Move);
        let Some(output) = body.output(inst).filter(|_| keeps_parts) else {
            continue;
        };
        let inherits = || (body.operands(inst).iter()).any(|it| states[it.0].may_have_parts);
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
            _ => (body.kind(inst) == InstKind::Phi || inherits(), false),
        };
        states[output.0] = State {
            definition: Some(inst),
            may_have_parts,
            constant_components,
        };
        if narrows {
            has_any = true;
            needs[inst.0] = Need::PartsAndVerdict;
            wanted.extend(body.operands(inst));
        }
    }
    while let Some(value) = wanted.pop() {
        let state = states[value.0];
        if let Some(inst) = state.definition.filter(|_| state.may_have_parts)
            && needs[inst.0] == Need::Nothing
        {
            needs[inst.0] = Need::Parts;
            wanted.extend(body.operands(inst));
        }
    }
    has_any.then_some(needs)
}
