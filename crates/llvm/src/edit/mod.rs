//! Changes to a module, for our own passes. This interface can change in any release.
//!
//! A [`Draft`] of a body takes the edits and becomes a [`Revision`]. [`Module::revised`] puts
//! revisions into a copy of the module's text, in which all else stays as it was written.
//!
//! ```
//! use wavelens_core::Block;
//! use wavelens_llvm::{Module, edit::Draft};
//!
//! let module = Module::parse("define void @f() {\n  %1 = add i8 1, 1\n  %2 = add i8 2, 2\n  ret void\n}")?;
//! let body = module.function("f").unwrap().body()?;
//! let mut draft = Draft::new(&body);
//! let first = draft.instructions(Block::new(0)).next().unwrap();
//! draft.remove(first);
//! let text = module.revised(&[draft.finish()]);
//! assert_eq!(text, b"define void @f() {\n  %1 = add i8 2, 2\n  ret void\n}");
//! # Ok::<(), wavelens_llvm::SyntaxError>(())
//! ```
//!
//! [`Module::revised`]: crate::Module::revised

mod blocks;
mod draft;
mod instructions;
mod mentions;
mod names;
mod render;
mod render_inst;
mod retarget;
mod revision;
mod undefined;
mod uses;

pub use draft::{Draft, Source};
pub use retarget::Retargeting;
pub use revision::Revision;
