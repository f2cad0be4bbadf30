//! A reader of SPIR-V for [`wavelens_core`].
//!
//! [`Module::parse`] reads a binary of version 1.0 to 1.6, in either byte order. A
//! [`ModuleProgram`] offers its functions to the analysis, with the rules of Vulkan, OpenGL and
//! OpenCL. `docs/reference/spirv.md` lists those rules.
//!
//! ```
//! use wavelens_core::{Block, Scope, ThisThread, analyze_program_scopes};
//! use wavelens_spirv::{Module, ModuleProgram};
//!
//! let words: &[u32] = &[
//!     0x0723_0203, 0x1_0000, 0, 5, 0, // The header
//!     0x2_0011, 1,                    // OpCapability Shader
//!     0x3_000e, 0, 1,                 // OpMemoryModel Logical GLSL450
//!     0x4_000f, 5, 1, 0x66,           // OpEntryPoint GLCompute %1 "f"
//!     0x2_0013, 2,                    // %2 = OpTypeVoid
//!     0x3_0021, 3, 2,                 // %3 = OpTypeFunction %2
//!     0x5_0036, 2, 1, 0, 3,           // %1 = OpFunction %2 None %3
//!     0x2_00f8, 4,                    // %4 = OpLabel
//!     0x1_00fd, 0x1_0038,             // OpReturn, OpFunctionEnd
//! ];
//! let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
//! let module = Module::parse(&bytes)?;
//! let program = ModuleProgram::new(&module);
//! let entered_by = analyze_program_scopes(&program, &ThisThread, |_, _, scopes| {
//!     scopes.block(Block::new(0))
//! })?;
//! assert_eq!(entered_by, [Some(Scope::Dispatch)]);
//! # Ok::<(), wavelens_core::SyntaxError>(())
//! ```

mod body;
mod grammar;
mod lower;
mod module;
mod program;
mod rules;
mod words;

pub use body::Body;
pub use module::Module;
pub use program::ModuleProgram;
pub use words::is_spirv;

/// Stands for a missing index or offset.
const NONE: u32 = u32::MAX;

type Result<T> = std::result::Result<T, wavelens_core::SyntaxError>;

wavelens_core::opaque_debug!(Module, Body<'_>, ModuleProgram<'_>);
