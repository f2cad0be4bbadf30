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
pub mod asm;
mod effects;
mod group_shape;
mod intrinsics;
pub mod machine;
mod meanings;
mod needs;
mod processors;
mod subtarget;
mod target;

pub use addition::Addition;
pub use arguments::{ArgumentAttributes, CallingConvention};
pub use asm::AsmType;
pub use effects::{CallSite, Effect, Lanes, Reach};
pub use intrinsics::{Behavior, Intrinsic};
pub use meanings::{
    CallAccess, CallExtent, Input, LoneInstruction, Maths, Size, is_costly, is_failed_assertion,
    tested_regions,
};
pub use needs::{Call, Need, Operation, is_cluster_uniform, is_known};
pub use subtarget::{Dimension, FunctionAttributes, Subtarget};
pub use target::{Arch, Target};
