//! Reads LLVM's Machine IR for AMDGPU, as `llc` writes it and as people do, and presents its
//! functions to the wavelens analysis.
//!
//! [`Module::parse`] finds the functions and borrows the text. Each is read on demand by
//! [`Function::body`], so threads can share the work.
//!
//! ```
//! use wavelens_core::{Precision, Value, analyze};
//! use wavelens_mir::{Module, Rules, Spelling, Target};
//!
//! let module = Module::parse("---
//! name: f
//! body: |
//!   bb.0:
//!     %0:_(s32) = COPY $vgpr0
//!     %1:_(s32) = COPY $sgpr0
//! ")?;
//! let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
//! let body = module.functions().next().unwrap().body()?;
//! let function = rules.apply(body, Spelling::AsWritten);
//! let verdicts = analyze(&function, Precision::Full);
//! assert!(verdicts.is_divergent(Value::new(0)) && !verdicts.is_divergent(Value::new(1)));
//! # Ok::<(), wavelens_core::SyntaxError>(())
//! ```

mod body;
mod listing;
mod module;
mod program;
mod read;
mod rules;
mod subject;

pub use body::Body;
pub use listing::Spelling;
pub use module::{Function, Module, is_machine_ir};
pub use program::ModuleProgram;
pub use rules::Rules;
pub use subject::Subject;
pub use wavelens_targets::{Arch, Target};

wavelens_core::opaque_debug!(
    Module<'_>,
    Function<'_>,
    Body<'_>,
    Rules,
    Subject<'_>,
    ModuleProgram<'_>
);
