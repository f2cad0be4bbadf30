//! How a pass preserves uniformity though it changes values or blocks.

use std::cell::OnceCell;

use super::cache::Journal;
use super::{Context, Fault, Ir, Unit};
use crate::engine::Details;
use crate::{Edit, Inst, Verdicts};

/// What the manager keeps of uniformity besides the result in its cache.
#[derive(Default)]
pub(super) struct Followed {
    /// Of that result, until the function changes.
    pub details: OnceCell<Details>,
    /// Present once a pass has had the verdicts follow its edits.
    pub verdicts: Option<Box<Verdicts>>,
    /// Whether the last pass did, until the manager has concluded that.
    is_open: bool,
    /// The origins of the instructions, if it has rewritten the function.
    origins: Option<Vec<Option<Inst>>>,
}

impl Followed {
    pub fn is_empty(&self) -> bool {
        self.verdicts.is_none() && self.details.get().is_none()
    }

    /// Whether the verdicts follow what the last pass has done to `function`.
    pub fn follows_pass(&self, function: &impl Unit) -> bool {
        self.is_open && (self.origins.is_some() || !function.has_pending_edit())
    }

    /// Once `function` shows the last pass's edits. Verdicts that are not exact are dropped, so that
    /// what a pass sees does not depend on how the function came about.
    pub fn conclude(
        &mut self,
        function: &impl Unit,
        verifies: bool,
        journal: &Journal,
    ) -> Result<(), Fault> {
        let is_open = std::mem::take(&mut self.is_open);
        let Some(verdicts) = self.verdicts.as_mut().filter(|_| is_open) else {
            return Ok(());
        };
        let subject = function.subject();
        if let Some(origins) = self.origins.take() {
            verdicts.update_rewritten(&subject, &origins);
        }
        if verifies && verdicts.check(&subject).is_err() {
            return Err(Fault::NotPreserved(UNIFORMITY));
        }
        match verdicts.is_exact() {
            true => journal.note("Updating analysis", UNIFORMITY),
            false => self.invalidate(journal),
        }
        Ok(())
    }

    /// Drops the verdicts. Only those that have followed an edit are worth a line of the log.
    pub fn invalidate(&mut self, journal: &Journal) {
        if std::mem::take(self).verdicts.is_some() {
            journal.note("Invalidating analysis", UNIFORMITY);
        }
    }
}

pub(super) const UNIFORMITY: &str = "uniformity";

/// A function that is edited in place, with verdicts that follow the edits. The passes that come
/// later get them without another analysis, if they are exact at its end.
pub struct Editor<'a, 'f, I: Ir> {
    function: &'a mut I::Function<'f>,
    verdicts: &'a mut Verdicts,
    edits: Vec<Edit>,
}

impl<'f, I: Ir> Editor<'_, 'f, I> {
    /// The function, to read.
    pub fn function(&self) -> &I::Function<'f> {
        self.function
    }

    /// The verdicts on it as it is now.
    pub fn verdicts(&self) -> &Verdicts {
        self.verdicts
    }

    /// Makes the verdicts [exact](Verdicts::is_exact), by analysing the function again unless they are.
    pub fn refresh(&mut self) {
        self.verdicts.refresh(&self.function.subject());
    }

    /// Runs `change`, which edits the function and adds to the list what it has done. Then updates
    /// the verdicts. With [`verifies_each`](super::Settings::verifies_each), an edit that is left
    /// out and changes a verdict fails the pass.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut I::Function<'f>, &mut Vec<Edit>) -> T) -> T {
        self.edits.clear();
        let result = change(self.function, &mut self.edits);
        self.verdicts.update(&self.function.subject(), &self.edits);
        result
    }
}

impl<'a, 'f, I: Ir> Context<'a, 'f, I> {
    /// Like [`Self::edit`], and preserves uniformity. The pass need not declare that.
    pub fn editor(mut self) -> Editor<'a, 'f, I> {
        let verdicts = self.take_verdicts();
        (*self.was_lent, self.followed.is_open) = (true, true);
        Editor {
            function: self.function,
            verdicts: self.followed.verdicts.insert(verdicts),
            edits: Vec::new(),
        }
    }

    /// Like [`Self::edit`], for a change that numbers the instructions and values afresh, and may
    /// stay [pending](Unit::has_pending_edit). If uniformity is at hand, it is preserved by
    /// [`Verdicts::update_rewritten`] with these `origins`.
    pub fn rewrite(mut self, origins: Vec<Option<Inst>>) -> &'a mut I::Function<'f> {
        if !self.followed.is_empty() && self.has_successor {
            self.followed.verdicts = Some(self.take_verdicts());
            (self.followed.is_open, self.followed.origins) = (true, Some(origins));
        }
        self.edit()
    }

    fn take_verdicts(&mut self) -> Box<Verdicts> {
        if let Some(verdicts) = self.followed.verdicts.take() {
            self.journal.note("Reusing analysis", UNIFORMITY);
            return verdicts;
        }
        let subject = self.function.subject();
        Box::new(
            match self.followed.details.get().zip(self.cache.uniformity()) {
                Some((details, verdicts)) => {
                    Verdicts::of(&subject, self.options, verdicts, details)
                }
                None => {
                    self.journal.note("Running analysis", UNIFORMITY);
                    Verdicts::new(&subject, self.options)
                }
            },
        )
    }
}
