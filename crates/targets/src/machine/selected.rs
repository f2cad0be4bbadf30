//! The opcodes that instruction selection gives, and the pseudo-instructions of every stage.

use std::sync::LazyLock;

use super::Effect::{AlwaysUniform, Copy, Load, Operands, Pure, Source, Undefined};
use super::{Effect, ExecChange, Index, MachineOpcode, MaskInput, MaskOutput, Role, Table};

const fn plain(effect: Effect) -> MachineOpcode {
    MachineOpcode::new(Role::Plain, effect, false)
}

const fn with_role(role: Role, effect: Effect) -> MachineOpcode {
    MachineOpcode::new(role, effect, false)
}

const fn bitwise(mut opcode: MachineOpcode) -> MachineOpcode {
    opcode.mask_output = MaskOutput::Bitwise;
    opcode
}

const fn trusting(mut opcode: MachineOpcode) -> MachineOpcode {
    opcode.distrusts_vectors = false;
    opcode
}

const fn changing_exec(mut opcode: MachineOpcode, change: ExecChange) -> MachineOpcode {
    opcode.exec_change = change;
    opcode
}

/// Vector arithmetic: each lane computes its results from its own operands.
const fn lanewise(mask_input: Option<MaskInput>) -> MachineOpcode {
    let mut opcode = plain(Operands);
    opcode.mask_input = mask_input;
    opcode.mask_output = MaskOutput::Lanewise;
    opcode
}

/// A name with one of these in it is a source, whatever its family: it is atomic, moves data
/// between lanes, or adds the lane's number to an address.
const SOURCE_MARKS: [&str; 9] = [
    "ATOMIC",
    "_RTN",
    "ADDTID",
    "_dpp",
    "_DPP",
    "_indirect",
    "LOAD_TR",
    "_TR_B",
    "CVT_SCALE_",
];

/// These forms have no operand for their mask.
const VCC_FORMS: [&str; 2] = ["_e32", "_sdwa"];

/// What is not here is a source: inline asm, `SCRATCH_*`, `V_MBCNT_*`, `V_WRITELANE_B32`,
/// permutes, interpolation, matrix operations.
const SELECTED: Table<MachineOpcode> = &[
    (bitwise(with_role(Role::Phi, Operands)), "PHI"),
    (with_role(Role::Note, Operands), "BUNDLE DBG_*"),
    (
        changing_exec(with_role(Role::Branch, Source), ExecChange::Branches),
        "SI_IF SI_ELSE SI_LOOP",
    ),
    (
        changing_exec(plain(Operands), ExecChange::Rejoins),
        "SI_END_CF",
    ),
    // The wave jumps as one, but the lanes that were switched off beforehand go the other way.
    (
        with_role(Role::Branch, Source),
        "SI_WATERFALL_LOOP SI_NON_UNIFORM_BRCOND_PSEUDO S_CBRANCH_EXEC* S_SUBVECTOR_LOOP_*",
    ),
    // Its text can do the same.
    (with_role(Role::Branch, Source), "INLINEASM_BR"),
    (
        with_role(Role::Branch, Operands),
        "S_CBRANCH_SCC* S_CBRANCH_VCC* S_CBRANCH_CDBG* SI_BR_UNDEF SI_KILL_I1_TERMINATOR
         SI_KILL_F32_COND_IMM_TERMINATOR FAULTING_OP",
    ),
    (
        with_role(Role::Barrier, Operands),
        "S_BRANCH* S_ENDPGM* S_SETPC_B64* S_ADD_PC_I64 S_CODE_END SI_RETURN* SI_TCRETURN*
         SI_CS_CHAIN_TC_* SI_WHOLE_WAVE_FUNC_RETURN PATCHABLE_RET",
    ),
    (plain(Undefined), "IMPLICIT_DEF"),
    (trusting(bitwise(plain(Copy))), "COPY WWM_COPY"),
    (
        trusting(plain(AlwaysUniform)),
        "V_READLANE_B32 V_READFIRSTLANE_B32 SI_RESTORE_S32_FROM_VGPR",
    ),
    (
        plain(Pure),
        "REG_SEQUENCE INSERT_SUBREG EXTRACT_SUBREG SUBREG_TO_REG",
    ),
    (
        bitwise(plain(Pure)),
        "S_MOV_B32 S_MOV_B64 S_MOV_B64_IMM_PSEUDO S_NOT_B32 S_NOT_B64 S_AND_B32 S_AND_B64 S_OR_B32
         S_OR_B64 S_XOR_B32 S_XOR_B64 S_ANDN2_B32 S_ANDN2_B64 S_ORN2_B32 S_ORN2_B64 S_NAND_B32
         S_NAND_B64 S_NOR_B32 S_NOR_B64 S_XNOR_B32 S_XNOR_B64",
    ),
    (bitwise(plain(Operands)), "S_CSELECT_B32 S_CSELECT_B64"),
    (
        trusting(plain(Load)),
        "FLAT_LOAD_* GLOBAL_LOAD_* CLUSTER_LOAD_*",
    ),
    (plain(Load), "BUFFER_LOAD_* TBUFFER_LOAD_*"),
    // The scalar unit, memory that the wave shares, and markers.
    (
        plain(Operands),
        "S_* DS_READ* DS_LOAD_* DS_APPEND DS_CONSUME IMAGE_LOAD* IMAGE_MSAA_LOAD* IMAGE_SAMPLE*
         IMAGE_GATHER4* IMAGE_GET_* AV_MOV_* WQM SOFT_WQM STRICT_WQM STRICT_WWM KILL
         CONVERGENCECTRL_*",
    ),
    (
        lanewise(Some(MaskInput::Operand(2))),
        "V_CNDMASK_B64_PSEUDO V_ADDC_* V_SUBB_* V_SUBBREV_* V_ADD_CO_CI_* V_SUB_CO_CI_*
         V_SUBREV_CO_CI_*",
    ),
    (lanewise(Some(MaskInput::Operand(4))), "V_CNDMASK_*"),
    (lanewise(Some(MaskInput::Vcc)), "V_DIV_FMAS_*"),
    (
        lanewise(None),
        "V_ACCVGPR_* V_ADD* V_ALIGNB* V_AND_* V_ASHR* V_BCNT_* V_BF* V_BITOP3_* V_CEIL_* V_CMP_*
         V_COS_* V_CUBE* V_CVT_* V_DIV_* V_DOT* V_EXP_* V_FFB* V_FLOOR_* V_FMA* V_FRACT_*
         V_FREXP_* V_LDEXP_* V_LERP_* V_LOG_* V_LSH* V_MAC_* V_MAD* V_MAX* V_MED3_* V_MIN* V_MOV_*
         V_MQSAD_* V_MSAD_* V_MUL* V_NOT_* V_OR* V_PACK_* V_PERM_* V_PK_* V_QSAD_* V_RCP_*
         V_RNDNE_* V_RSQ_* V_SAD_* V_SAT_* V_SIN_* V_SQRT_* V_SUB* V_TANH_* V_TRIG_* V_TRUNC_*
         V_XAD_* V_XNOR_* V_XOR*",
    ),
];

pub(super) fn look_up(name: &str) -> MachineOpcode {
    static INDEX: LazyLock<Index<MachineOpcode>> = LazyLock::new(|| Index::new(SELECTED));
    if name.ends_with("_term") {
        return with_role(Role::Branch, Operands);
    }
    let is_marked = || SOURCE_MARKS.iter().any(|mark| name.contains(mark));
    let Some(mut opcode) = INDEX.find(name).filter(|_| !is_marked()) else {
        return plain(Source);
    };
    if opcode.mask_input.is_some() && VCC_FORMS.iter().any(|form| name.contains(form)) {
        opcode.mask_input = Some(MaskInput::Vcc);
    }
    opcode
}
