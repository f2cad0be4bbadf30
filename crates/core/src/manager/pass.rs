//! What a pass is, and what it may do.

use super::cache::{Cache, Journal};
use super::editor::Followed;
use super::{Analyses, AnalysisId, Ir};
use crate::Options;

/// A pass over one function. Threads share it.
pub trait Pass<I: Ir>: Send + Sync {
    /// Its name in messages.
    fn name(&self) -> &str;

    /// The analyses whose results stay exactly as they are when it changes a function, with all
    /// that they depend on. [`Context::editor`] preserves uniformity though that changes.
    fn preserves(&self) -> Vec<AnalysisId<I>> {
        Vec::new()
    }

    /// Asks `context` for analyses, and then perhaps for the function to change.
    fn run(&self, context: Context<'_, '_, I>) -> Result<Outcome, String>;
}

/// What a pass says that it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The function is as it was.
    Unchanged,
    /// The function may differ.
    Changed,
}

/// A pass's access to a function. No result can be held across [`Self::edit`]:
///
/// ```compile_fail,E0505
/// use wavelens_core::manager::{Context, Ir};
///
/// fn stale<I: Ir>(context: Context<'_, '_, I>) {
///     let verdicts = context.analyses().uniformity().clone();
///     context.edit();
///     verdicts.has_divergence();
/// }
/// ```
pub struct Context<'a, 'f, I: Ir> {
    pub(super) function: &'a mut I::Function<'f>,
    pub(super) options: Options,
    pub(super) cache: &'a Cache<I>,
    pub(super) followed: &'a mut Followed,
    pub(super) journal: &'a Journal,
    /// Whether a later step or a check will look at the function.
    pub(super) has_successor: bool,
    pub(super) was_lent: &'a mut bool,
}

impl<'a, 'f, I: Ir> Context<'a, 'f, I> {
    /// The function, to read.
    pub fn function(&self) -> &I::Function<'f> {
        self.function
    }

    /// Its analyses.
    pub fn analyses(&self) -> Analyses<'_, 'f, I> {
        Analyses {
            function: self.function,
            options: self.options,
            cache: self.cache,
            followed: self.followed,
            journal: self.journal,
            asker: None,
        }
    }

    /// Adds to [`Run::into_printed`](super::Run::into_printed).
    pub fn print(&self, mut text: Vec<u8>) {
        let mut printed = self.journal.printed.borrow_mut();
        match printed.is_empty() {
            true => *printed = text,
            false => printed.append(&mut text),
        }
    }

    /// The function, to change. What the pass does not preserve is dropped, whatever it reports.
    pub fn edit(self) -> &'a mut I::Function<'f> {
        *self.was_lent = true;
        self.function
    }
}
