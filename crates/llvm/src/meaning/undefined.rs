//! The values that may be undefined though the values that they are computed from are not.

use bstr::ByteSlice;
use wavelens_core::{Inst, InstKind, Rule, Scope, UndefinedValues, Value, describe};
use wavelens_targets::Reach;

use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::{Opcode, POISON_FLAGS};
use crate::rules::has_attribute;
use crate::subject::Subject;

impl Operand<'_> {
    /// Whether it is a constant that is `undef` or `poison`, or that holds one.
    pub fn has_undefined_part(self) -> bool {
        match self.kind() {
            OperandKind::Constant => {
                let text = self.text();
                text.contains_str(" poison") || text.contains_str(" undef")
            }
            kind => matches!(kind, OperandKind::Undefined),
        }
    }
}

/// The results that a flag can make poison in some threads only, though they may count as uniform.
///
/// Of uniform operands a flag makes poison in all threads or in none. And only the known bits of an
/// id make a uniform value of divergent operands, so only what is computed from an id matters.
fn partly_poison(subject: &Subject<'_>) -> Vec<Value> {
    let body = &subject.body;
    let insts = || (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)));
    let is_source = |inst: &Instruction<'_>| {
        inst.opcode().is_call() && subject.classes.rules[inst.value().index()] == Rule::NeverUniform
    };
    let ids = insts().filter(is_source).map(|it| it.value()).collect();
    // An id can pass through a stack slot. One more value stands for all of them.
    let slots = Value::new(body.num_values());
    let has_slots = insts().any(|it| it.opcode() == Opcode::Alloca);
    let mut edges = Vec::new();
    for inst in insts() {
        let target = match inst.opcode() {
            Opcode::Store if has_slots => slots,
            _ => inst.value(),
        };
        edges.extend(inst.operands().filter_map(|it| Some((it.value()?, target))));
        edges.extend((inst.opcode() == Opcode::Load).then_some((slots, target)));
    }
    let is_from_id = describe::used_values(slots.index() + 1, ids, &edges);
    let from_id = insts().filter(|it| is_from_id[it.value().index()]);
    let flagged = from_id.filter(|inst| POISON_FLAGS.iter().any(|it| inst.has_keyword(it)));
    flagged.map(|it| it.value()).collect()
}

pub(super) fn sources(subject: &Subject<'_>) -> Vec<Value> {
    let body = &subject.body;
    // Only its callers can make such a parameter uniform, and they may pass anything.
    let parameters = body.function().parameters().zip((0..).map(Value::new));
    let parameters = parameters.filter(|(parameter, value)| {
        subject.classes.rules[value.index()] == Rule::NeverUniform
            && !has_attribute(parameter.attributes, "noundef")
    });
    let calls = subject.classes.extras.calls.iter();
    let calls = calls.map(|it| body.instruction(it.0)).filter(|call| {
        let before_callee = call.text().split_str("@").next().unwrap_or_default();
        !before_callee.contains_str(" noundef ")
    });
    let insts = (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)));
    let insts = insts.filter(|inst| inst.operands().any(Operand::has_undefined_part));
    let constants = (0..body.phi_constants.len()).map(|it| Value::new(body.num_values() - 1 - it));
    let constants = constants.filter(|&it| {
        body.phi_constant(it)
            .is_some_and(Operand::has_undefined_part)
    });
    let results = calls.chain(insts).map(|inst| inst.value());
    parameters
        .map(|it| it.1)
        .chain(results)
        .chain(constants)
        .chain(partly_poison(subject))
        .chain(subject.shuffles_of_missing_lanes())
        .collect()
}

impl Subject<'_> {
    /// Makes a source of each `freeze` whose operand may be undefined, unless one thread runs alone.
    pub(crate) fn mark_divergent_freezes(&mut self) {
        let is_alone = self
            .setting
            .as_ref()
            .is_some_and(|it| it.subtarget.is_single_lane());
        if self.classes.extras.freezes.is_empty() {
            return;
        }
        for &inst in UndefinedValues::new(self).divergent_freezes() {
            let (classes, value) = (&mut self.classes, self.body.instruction(inst).value());
            classes.kinds[inst.index()] = InstKind::Opaque;
            classes.extras.reaches[value.index()] = match is_alone {
                true => Reach::NONE.and_always(Scope::Workgroup),
                false => Reach::NONE,
            };
            classes.rules[value.index()] =
                classes.extras.reaches[value.index()].rule(Scope::Subgroup);
        }
    }
}
