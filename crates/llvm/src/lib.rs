//! Reads LLVM IR text, as LLVM 14 to 22 write it and as people do, and presents its functions to
//! the wavelens analysis.
//!
//! [`Module::parse`] reads what lies outside function bodies and borrows the text. Each body is
//! read on demand by [`Function::body`], so threads can share the work.

mod attribute;
mod body;
mod constant;
mod debug;
mod demands;
pub mod edit;
mod listing;
mod meaning;
mod module;
mod name;
mod opcode;
mod passed;
mod program;
mod read;
mod rules;
mod span;
mod spelling;
mod subject;
mod types;
mod write;

pub use attribute::{Attribute, Attributes};
pub use body::{Body, Instruction, Operand, OperandKind};
pub use module::{Function, Module, Parameter};
pub use opcode::Opcode;
pub use program::ModuleProgram;
pub use rules::Rules;
pub use subject::Subject;
pub use types::{Shape, Type};
pub use wavelens_core::SyntaxError;
pub use wavelens_targets::Target;
pub use write::without_comments;
