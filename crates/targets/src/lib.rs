//! What AMDGPU and NVPTX say about uniformity. This crate knows no IR's syntax: the front ends
//! for LLVM IR and Machine IR ask it the same questions.
//!
//! A [`Target`] holds what is true of a whole module, and a [`Subtarget`] what is true of one
//! function. The answers are LLVM 22's, except for the [`Addition`]s.
//!
//! ```
//! use wavelens_core::Rule;
//! use wavelens_targets::{FunctionAttributes, Target};
//!
//! let target = Target::from_triple("amdgcn-amd-amdhsa").unwrap().with_cpu("gfx1030");
//! let function = target.for_function(&FunctionAttributes::default());
//! assert_eq!(function.wave_size(), 32);
//! assert_eq!(function.load_rule(5), Rule::NeverUniform);
//!
//! let broadcast = target.intrinsic("llvm.amdgcn.readfirstlane.i32").unwrap();
//! assert_eq!(function.intrinsic_rule(broadcast), Rule::AlwaysUniform);
//! ```

mod addition;
mod arguments;
mod asm;
mod effects;
mod group_shape;
mod intrinsics;
pub mod machine;
mod processors;
mod subtarget;
mod target;

pub use addition::Addition;
pub use arguments::{ArgumentAttributes, CallingConvention};
pub use asm::AsmType;
pub use effects::{CallSite, Effect, Lanes, Need, Reach};
pub use group_shape::GroupShape;
pub use intrinsics::{Behavior, Intrinsic};
pub use subtarget::{Dimension, FunctionAttributes, Subtarget};
pub use target::{Arch, Target};
