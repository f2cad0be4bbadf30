//! Register banks, classes and physical registers.

/// Where a virtual register lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterFile {
    /// Not decided yet.
    Unassigned,
    /// One value for the whole wave.
    Scalar,
    /// A value for each lane.
    Vector,
    /// A bit for each lane.
    LaneMask,
}

const SCALAR_CLASSES: [&str; 9] = [
    "sreg_",
    "sgpr_",
    "ccr_sgpr_",
    "gfx_ccr_sgpr_",
    "ttmp_",
    "pseudo_sreg_",
    "m0_class",
    "scc_class",
    "sregorlds_",
];
const VECTOR_CLASSES: [&str; 7] = ["vgpr", "agpr", "vreg", "areg_", "av_", "vs_", "lds_direct"];

impl RegisterFile {
    /// That of a register with this bank or class, if AMDGPU has one of that name. `is_one_bit`
    /// says whether the register has the type `s1`.
    pub fn of_class(name: &[u8], is_one_bit: bool) -> Option<Self> {
        Some(match name {
            b"_" => Self::Unassigned,
            b"sgpr" => Self::Scalar,
            b"vcc" | b"vreg_1" => Self::LaneMask,
            _ if starts_with_any(name, &VECTOR_CLASSES) => Self::Vector,
            _ if !starts_with_any(name, &SCALAR_CLASSES) => return None,
            _ if is_one_bit => Self::LaneMask,
            _ => Self::Scalar,
        })
    }
}

/// What kind of register a physical one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PhysicalRegister {
    /// The mask of active lanes, or its low half.
    Exec,
    /// The high half of that mask.
    ExecHigh,
    /// The scalar unit's condition: one bit for the whole wave.
    Scc,
    /// Any other that holds one value for the whole wave.
    Scalar,
    /// One that holds a value for each lane, or one that we do not know.
    Vector,
}

const SCALAR_REGISTERS: [&str; 15] = [
    "sgpr",
    "mode",
    "vcc",
    "m0",
    "noreg",
    "flat_scr",
    "ttmp",
    "src_",
    "tba",
    "tma",
    "xnack_mask",
    "sp_reg",
    "fp_reg",
    "pc_reg",
    "private_rsrc_reg",
];

impl PhysicalRegister {
    /// The register called `name`, which has no `$`.
    #[inline]
    pub fn named(name: &[u8]) -> Self {
        match name {
            [b'v', b'g', ..] => Self::Vector,
            b"exec" | b"exec_lo" => Self::Exec,
            b"exec_hi" => Self::ExecHigh,
            b"scc" => Self::Scc,
            _ if starts_with_any(name, &SCALAR_REGISTERS) => Self::Scalar,
            _ => Self::Vector,
        }
    }
}

#[inline]
fn starts_with_any(name: &[u8], prefixes: &[&str]) -> bool {
    prefixes
        .iter()
        .any(|prefix| name.starts_with(prefix.as_bytes()))
}
