//! A pass manager for any IR. `wavelens-passes` re-exports it, with an example.
//!
//! It lives here because it keeps results beyond their borrow of the function, which only this
//! crate can do. A kept result is lent out only under a fresh borrow.

mod analyses;
mod built_in;
mod cache;
mod error;
mod pass;
mod pipeline;

pub use analyses::{Analyses, Analysis, AnalysisId};
pub use error::{Fault, PassError, Refusal};
pub use pass::{Context, Outcome, Pass};
pub use pipeline::{Pipeline, Run, Settings};

use crate::Function;

/// Names an IR, so that one pipeline can serve functions that borrow from different modules.
pub trait Ir: 'static {
    /// A function of this IR.
    type Function<'f>: Unit;
}

/// A function that passes can change.
pub trait Unit {
    /// The function as the analyses see it.
    fn subject(&self) -> &impl Function;

    /// Its name, for messages.
    fn name(&self) -> String;

    /// Checks the rules of the IR.
    fn verify(&self) -> Result<(), String>;

    /// A hash of all that a pass can change.
    fn fingerprint(&self) -> u64;

    /// Whether it holds an edit that [`Self::subject`] does not show yet. An IR that is edited in
    /// place never does. Others go through [`Pipeline::advance`].
    fn has_pending_edit(&self) -> bool {
        false
    }
}
