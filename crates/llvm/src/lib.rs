//! Reads LLVM IR text, as LLVM 14 to 22 write it and as people do, and presents its functions to
//! the wavelens analysis.
//!
//! [`Module::parse`] reads what lies outside function bodies and borrows the text. Each body is
//! read on demand by [`Function::body`], so threads can share the work. A [`ModuleProgram`] serves
//! the analysis across calls.
//!
//! ```
//! use wavelens_core::{Listing, Precision, Value, analyze};
//! use wavelens_llvm::{Module, Rules, Target};
//!
//! let module = Module::parse(
//!     "define amdgpu_kernel void @kernel(i32 %n) {
//!        %id = call i32 @llvm.amdgcn.workitem.id.x()
//!        %sum = add i32 %id, %n
//!        ret void
//!      }",
//! )?;
//! let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
//! let function = rules.apply(module.function("kernel").unwrap().body()?);
//!
//! let verdicts = analyze(&function, Precision::Full);
//! let [n, sum] = [0, 2].map(Value::new);
//! assert_eq!(function.value_name(sum).as_deref(), Some(&b"%sum"[..]));
//! assert!(verdicts.is_divergent(sum) && !verdicts.is_divergent(n));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attribute;
mod body;
mod constant;
mod copy_events;
mod debug;
mod demands;
#[doc(hidden)]
pub mod edit;

mod group_size;
mod initialiser;
mod language;
mod listing;
mod meaning;
mod module;
mod name;
mod opcode;
mod openmp;
mod program;
mod read;
mod rules;
mod spelling;
mod subject;
mod types;
mod write;

pub use attribute::{Attribute, Attributes};
pub use body::{Body, Instruction, Operand, OperandKind};
pub use initialiser::{Constant, ConstantKind, Variable};
pub use module::{Function, Module, Parameter};
pub use opcode::Opcode;
pub use program::ModuleProgram;
pub use rules::Rules;
pub use subject::Subject;
pub use types::{Shape, Type};
pub use wavelens_core::SyntaxError;
pub use wavelens_targets::{Arch, Target};
pub use write::without_comments;

wavelens_core::opaque_debug!(
    Module<'_>,
    Function<'_>,
    Body<'_>,
    Rules,
    Subject<'_>,
    ModuleProgram<'_>
);
