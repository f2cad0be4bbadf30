//! Library functions and intrinsics that are plain arithmetic, and those that do not return.

use std::sync::LazyLock;

use wavelens_core::Operator::{self, CountOnes, LeadingZeros, Maximum, Minimum, TrailingZeros};
use wavelens_core::text::split_name;

use super::without_types;
use crate::effects::{Names, look_up_builtin};

/// What a function computes. The caller must see to it that the types fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Maths {
    /// This, of so many of its first arguments, which are integers like its result.
    Integer(Operator, usize),
    /// Something of two arguments of its own type, which can change places.
    Commutative,
    /// The bits of its argument.
    Identity,
}

use Maths::{Commutative, Identity, Integer};

const fn least(signed: bool) -> Maths {
    Integer(Minimum { signed }, 2)
}

const fn most(signed: bool) -> Maths {
    Integer(Maximum { signed }, 2)
}

/// From LLVM's LangRef and `IntrinsicsNVVM.td`, the libdevice User's Guide, and ROCm's `OCML.md` and
/// `OCKL.md`.
const SYMBOLS: &[(Maths, &str)] = &[
    (least(true), "llvm.smin __nv_min __nv_llmin"),
    (least(false), "llvm.umin __nv_umin __nv_ullmin"),
    (most(true), "llvm.smax __nv_max __nv_llmax"),
    (most(false), "llvm.umax __nv_umax __nv_ullmax"),
    (
        Integer(CountOnes, 1),
        "llvm.ctpop __nv_popc __ockl_popcount_u32 __ockl_popcount_u64",
    ),
    (
        Integer(TrailingZeros, 1),
        "llvm.cttz __ockl_ctz_u32 __ockl_ctz_u64",
    ),
    (
        Integer(LeadingZeros, 1),
        "llvm.ctlz __nv_clz __ockl_clz_u32 __ockl_clz_u64",
    ),
    (
        Commutative,
        "llvm.maximum llvm.maximumnum llvm.maxnum llvm.minimum llvm.minimumnum llvm.minnum
         llvm.nvvm.fmax.d llvm.nvvm.fmax.f llvm.nvvm.fmax.ftz.f
         llvm.nvvm.fmin.d llvm.nvvm.fmin.f llvm.nvvm.fmin.ftz.f
         __nv_fmax __nv_fmaxf __nv_fmin __nv_fminf
         __ocml_fmax_f16 __ocml_fmax_f32 __ocml_fmax_f64
         __ocml_fmin_f16 __ocml_fmin_f32 __ocml_fmin_f64",
    ),
    (
        Identity,
        "__nv_double_as_longlong __nv_float_as_int __nv_float_as_uint __nv_int_as_float
         __nv_longlong_as_double __nv_uint_as_float",
    ),
];

impl Maths {
    /// What the function called `symbol` computes.
    pub fn of(symbol: &str) -> Option<Self> {
        static NAMES: LazyLock<Names<Maths>> = LazyLock::new(|| Names::new(&[SYMBOLS]));
        match symbol.strip_prefix("_Z") {
            Some(mangled) => Self::in_opencl(mangled).filter(|_| look_up_builtin(symbol).is_some()),
            None if symbol.starts_with("llvm.") => NAMES.find(without_types(symbol)),
            None => NAMES.find(symbol),
        }
    }

    /// From OpenCL C, "Integer Functions" and "Math Functions". Its `char` is signed.
    fn in_opencl(mangled: &str) -> Option<Self> {
        let (name, parameters) = split_name(mangled)?;
        let is_signed = || match parameters {
            "aa" | "cc" | "ss" | "ii" | "ll" => Some(true),
            "hh" | "tt" | "jj" | "mm" => Some(false),
            _ => None,
        };
        Some(match name {
            "min" => least(is_signed()?),
            "max" => most(is_signed()?),
            "popcount" => Integer(CountOnes, 1),
            "ctz" => Integer(TrailingZeros, 1),
            "clz" => Integer(LeadingZeros, 1),
            "fmin" | "fmax" => Commutative,
            _ => return None,
        })
    }
}

/// Whether no call of `symbol` returns, since it traps or reports a failed assertion. C reserves these
/// names, so this holds of a definition too.
pub fn is_failed_assertion(symbol: &str) -> bool {
    let mangled = (symbol.strip_prefix("_ZL")).or_else(|| symbol.strip_prefix("_Z"));
    // LLVM's traps, CUDA's system call, and what `assert` calls with glibc, on macOS and on Windows.
    matches!(
        mangled.and_then(split_name).map_or(symbol, |it| it.0),
        "llvm.trap"
            | "llvm.ubsantrap"
            | "__assertfail"
            | "__assert_fail"
            | "__assert_rtn"
            | "_wassert"
    )
}
