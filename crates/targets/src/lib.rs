//! What AMDGPU and NVPTX say about uniformity. This crate knows no IR's syntax: the front ends
//! for LLVM IR and Machine IR ask it the same questions.
//!
//! Its users name a [`Target`], and hand that to a front end. `docs/reference/targets.md` has the
//! rules.
//!
//! ```
//! use wavelens_targets::{Arch, Target};
//!
//! let target = Target::from_triple("amdgcn-amd-amdhsa").unwrap().with_cpu("gfx1030");
//! assert_eq!((target.arch(), target.cpu()), (Arch::Amdgcn, "gfx1030"));
//! assert_eq!(Target::from_triple("x86_64"), None);
//! ```

mod addition;
mod arguments;
#[doc(hidden)]
pub mod asm;
mod effects;
mod group_shape;
mod intrinsics;
#[doc(hidden)]
pub mod machine;
mod needs;
mod processors;
mod subtarget;
mod target;

pub(crate) use internal::*;
pub use target::{Arch, Target};

/// What the other crates of wavelens need. It can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::addition::Addition;
    pub use crate::arguments::{ArgumentAttributes, CallingConvention};
    pub use crate::asm::AsmType;
    pub use crate::effects::{CallSite, Effect, Lanes, Reach};
    pub use crate::group_shape::GroupShape;
    pub use crate::intrinsics::{Behavior, Intrinsic};
    pub use crate::needs::{Call, Need, Operation, is_cluster_uniform, is_known};
    pub use crate::subtarget::{Dimension, FunctionAttributes, Subtarget};
}
