//! The values that may be undefined though the values that they are computed from are not.

use bstr::ByteSlice;
use wavelens_core::{Inst, Rule, Value};

use crate::body::{Operand, OperandKind};
use crate::opcode::{Opcode, POISON_FLAGS};
use crate::rules::has_attribute;
use crate::subject::Subject;

impl Operand<'_> {
    /// Whether it is a constant that is `undef` or `poison`, or that holds one.
    pub fn has_undefined_part(self) -> bool {
        match self.kind() {
            OperandKind::Constant => {
                let text = self.text();
                // Most constants are one word.
                text.contains(&b' ')
                    && (text.contains_str(" poison") || text.contains_str(" undef"))
            }
            kind => matches!(kind, OperandKind::Undefined),
        }
    }
}

pub(super) fn sources(subject: &Subject<'_>) -> Vec<Value> {
    let body = &subject.body;
    // Only its callers can make such a parameter uniform, and they may pass anything.
    let parameters = body.function().parameters().zip((0..).map(Value::new));
    let parameters = parameters.filter(|(parameter, value)| {
        subject.classes.rules[value.index()] == Rule::NeverUniform
            && !has_attribute(parameter.attributes, "noundef")
    });
    let extras = &subject.classes.extras;
    let refinable = extras.refinable.iter().map(|&it| body.instruction(it));
    let indirect = refinable
        .filter(|it| it.opcode().is_call() && it.operand(0).and_then(Operand::value).is_some());
    let direct = extras.calls.iter().map(|it| body.instruction(it.0));
    let calls = direct.chain(indirect).filter(|call| {
        let before_callee = call.text().split_str("(").next().unwrap_or_default();
        !before_callee.contains_str(" noundef ")
    });
    let insts = (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)));
    let insts = insts.filter(|inst| inst.operands().any(Operand::has_undefined_part));
    let constants = (0..body.phi_constants.len()).map(|it| Value::new(body.num_values() - 1 - it));
    let is_undefined = |it| body.phi_constant(it).map(Operand::has_undefined_part);
    let constants = constants.filter(|&it| is_undefined(it) == Some(true));
    let results = calls.chain(insts).map(|inst| inst.value());
    let values = parameters.map(|it| it.1).chain(results).chain(constants);
    values.chain(subject.shuffles_of_missing_lanes()).collect()
}

/// See [`Meanings::may_make_poison`](wavelens_core::Meanings::may_make_poison).
pub(super) fn may_make_poison(inst: crate::Instruction<'_>) -> bool {
    let last = inst.operands().last();
    let is_partial = match inst.opcode() {
        // A float may not fit, and an amount or an index may be too large.
        Opcode::FPToSI | Opcode::FPToUI => true,
        Opcode::Shl
        | Opcode::LShr
        | Opcode::AShr
        | Opcode::ExtractElement
        | Opcode::InsertElement => last.and_then(Operand::value).is_some(),
        // Their last argument says whether 0, or the least number, gives poison.
        Opcode::Call => inst.declared_callee().is_some_and(|name| {
            let families = ["llvm.ctlz.", "llvm.cttz.", "llvm.abs."];
            families.iter().any(|it| name.starts_with_str(it))
                && last.and_then(Operand::integer) != Some(0)
        }),
        _ => false,
    };
    is_partial || POISON_FLAGS.iter().any(|it| inst.has_keyword(it))
}
