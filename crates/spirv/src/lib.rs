//! A reader of SPIR-V for [`wavelens_core`].
//!
//! [`Module::parse`] reads a binary of version 1.0 to 1.6, in either byte order. A
//! [`ModuleProgram`] offers its functions to the analysis, with the rules of Vulkan, OpenGL and
//! OpenCL. `docs/spirv.md` lists those rules.
//!
//! ```
//! use wavelens_core::{Listing, Scope, SyntaxError, ThisThread, analyze_program_scopes};
//! use wavelens_spirv::{Module, ModuleProgram};
//!
//! /// The names of the functions, each with the widest scope that enters it together.
//! fn entered_by(bytes: &[u8]) -> Result<Vec<(Vec<u8>, Option<Scope>)>, SyntaxError> {
//!     let module = Module::parse(bytes)?;
//!     analyze_program_scopes(&ModuleProgram::new(&module), &ThisThread, |_, body, scopes| {
//!         (body.name().into_owned(), scopes.block(wavelens_core::Block::new(0)))
//!     })
//! }
//! assert!(entered_by(b"not SPIR-V").is_err());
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
