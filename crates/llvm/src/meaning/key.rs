//! Tells whether two instructions do the same with their operands.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::Opcode;

/// See [`Meanings::operation_key`](wavelens_core::Meanings::operation_key). Only instructions whose
/// keywords, types and operands say all about them have one.
pub(super) fn operation_key(inst: Instruction<'_>) -> Option<u64> {
    let is_spelt_out = match inst.opcode() {
        Opcode::Call => inst.operands().len() == 1 + inst.arguments().len(),
        Opcode::Load => !inst.has_keyword("atomic"),
        opcode => opcode.is_pure(),
    };
    // Each use of an undefined constant may see other bits.
    if !is_spelt_out || inst.operands().any(Operand::has_undefined_part) {
        return None;
    }
    // Equal keys are taken at their word, so the hash must be a strong one.
    let mut hasher = DefaultHasher::new();
    let keywords = inst.keywords().filter(|it| !it.ends_with(b"tail"));
    keywords.for_each(|it| it.hash(&mut hasher));
    (inst.stated_type(), inst.attributes().text()).hash(&mut hasher);
    for operand in inst.operands() {
        let is_constant = !matches!(operand.kind(), OperandKind::Local(_));
        (operand.ty(), is_constant.then(|| operand.text())).hash(&mut hasher);
    }
    Some(hasher.finish())
}
