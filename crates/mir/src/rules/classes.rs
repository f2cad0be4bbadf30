//! Whether a scalar register class can be trusted.

use wavelens_core::SyntaxError;
use wavelens_targets::machine::RegisterFile;

use crate::body::{Body, InstData};

/// SelectionDAG moves per-lane values into scalar classes, and `si-fix-sgpr-copies` later changes
/// the class of all that follows from them. Until then a scalar class says nothing.
pub(super) fn require_final_classes(body: &Body<'_>) -> Result<(), SyntaxError> {
    use RegisterFile::{Scalar, Vector};
    let has_class_of = |file, operand| {
        let is_bank = |class: &[u8]| matches!(class, b"sgpr" | b"vgpr" | b"agpr");
        let register = body.register(operand);
        register.is_some_and(|it| it.file == file && !is_bank(it.class.of(body.text)))
    };
    let is_provisional = |inst: &&InstData| {
        let name = inst.name.of(body.text);
        matches!(name, b"COPY" | b"PHI" | b"REG_SEQUENCE" | b"INSERT_SUBREG")
            && body.defs(inst).any(|it| has_class_of(Scalar, it))
            && body.uses(inst).any(|it| has_class_of(Vector, it))
    };
    match body.insts.iter().find(is_provisional) {
        None => Ok(()),
        Some(inst) => Err(inst.name.error(
            "this moves a vector register into a scalar class, so the classes are not final. \
             Stop llc later, as with `-stop-after=finalize-isel`",
        )),
    }
}
