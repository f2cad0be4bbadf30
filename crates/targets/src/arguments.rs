//! Calling conventions, and which of their arguments all threads share.

use wavelens_core::Rule;

use crate::subtarget::source_if;
use crate::{Arch, Subtarget};

/// A calling convention, as far as uniformity goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallingConvention {
    /// `amdgpu_kernel` or `spir_kernel`.
    AmdKernel,
    /// A graphics or compute shader of AMDGPU.
    AmdShader,
    /// A function that such a shader calls or jumps to.
    AmdShaderCallee,
    /// `ptx_kernel`, or a function that `!nvvm.annotations` marks as a kernel.
    PtxKernel,
    /// Any other: a function that each thread calls with its own arguments.
    #[default]
    Ordinary,
}

impl CallingConvention {
    /// The convention that LLVM calls `name`.
    pub fn from_name(name: &str) -> Self {
        match name {
            "amdgpu_kernel" | "spir_kernel" => Self::AmdKernel,
            "amdgpu_vs" | "amdgpu_ls" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_gs" | "amdgpu_ps"
            | "amdgpu_cs" => Self::AmdShader,
            "amdgpu_gfx" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve" => Self::AmdShaderCallee,
            "ptx_kernel" => Self::PtxKernel,
            _ => Self::Ordinary,
        }
    }

    /// The convention that LLVM numbers `number`, as in `cc 91`.
    pub fn from_number(number: u32) -> Self {
        match number {
            76 | 91 => Self::AmdKernel,
            87..=90 | 93 | 95 | 96 => Self::AmdShader,
            100 | 104 | 105 => Self::AmdShaderCallee,
            71 => Self::PtxKernel,
            _ => Self::Ordinary,
        }
    }
}

/// The attributes of an argument that decide where it is passed.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ArgumentAttributes {
    /// It has `inreg`.
    pub inreg: bool,
    /// It has `byval`.
    pub byval: bool,
}

impl Subtarget {
    /// The rule for an argument of this function.
    pub fn argument_rule(
        self,
        convention: CallingConvention,
        argument: ArgumentAttributes,
    ) -> Rule {
        // The host gives a kernel one set of arguments. Elsewhere AMDGPU passes some arguments
        // in scalar registers, which a wave shares.
        let is_shared = match (self.arch(), convention) {
            (Arch::Nvptx, _) => convention == CallingConvention::PtxKernel,
            (_, CallingConvention::AmdKernel) => true,
            (_, CallingConvention::AmdShader | CallingConvention::AmdShaderCallee) => {
                argument.inreg || argument.byval
            }
            _ => argument.inreg,
        };
        source_if(!is_shared)
    }
}
