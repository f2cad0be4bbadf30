//! What sort of source of divergence an instruction is. No verdict depends on this.

use wavelens_core::Origin;
use wavelens_targets::{Effect, Target};

use crate::body::{Instruction, OperandKind};
use crate::opcode::Opcode;

/// The ids that the rules need to know no more of than that they are divergent.
const OTHER_IDS: &[&str] = &[
    "llvm.amdgcn.mbcnt.",
    "llvm.nvvm.read.ptx.sreg.laneid",
    "llvm.nvvm.read.ptx.sreg.tid.",
    "llvm.r600.read.tidig.",
];

pub(crate) fn origin(inst: Instruction<'_>) -> Option<Origin> {
    match inst.opcode() {
        Opcode::Load => Some(Origin::Load),
        Opcode::AtomicRmw | Opcode::CmpXchg => Some(Origin::Atomic),
        Opcode::Freeze => Some(Origin::Freeze),
        opcode if opcode.is_call() => match (inst.declared_callee(), inst.operand(0)?.kind()) {
            (Some(_), _) if inst.library_callee().is_none() => Some(Origin::UndefinedCallee),
            (Some(name), _) => of_declared(&String::from_utf8_lossy(&name)),
            (None, OperandKind::Local(_) | OperandKind::Function(_)) => {
                Some(Origin::UnfollowedCallee)
            }
            _ => None,
        },
        _ => None,
    }
}

fn of_declared(name: &str) -> Option<Origin> {
    let arch = match name.starts_with("llvm.nvvm.") {
        true => "nvptx64",
        false => "amdgcn",
    };
    Some(match Target::from_triple(arch)?.effect(name) {
        _ if OTHER_IDS.iter().any(|id| name.starts_with(id)) => Origin::ThreadId,
        Some(Effect::Id(_)) => Origin::ThreadId,
        Some(Effect::Atomic) => Origin::Atomic,
        Some(Effect::Load) => Origin::Load,
        None if !name.starts_with("llvm.") => Origin::UndefinedCallee,
        _ => Origin::Target,
    })
}
