//! What the manager keeps for one function. Both parts grow through a shared reference, so that a
//! pass can hold one result while it asks for the next.

use std::any::Any;
use std::cell::{OnceCell, RefCell};

use super::{AnalysisId, Fault, Ir};

pub(super) type Stored = Box<dyn Any + Send>;

/// A list with one entry for each analysis that has a valid result.
pub(super) struct Cache<I: Ir>(OnceCell<Box<Entry<I>>>);

struct Entry<I: Ir> {
    id: AnalysisId<I>,
    result: Stored,
    rest: Cache<I>,
}

impl<I: Ir> Cache<I> {
    pub fn new() -> Self {
        Self(OnceCell::new())
    }

    fn entries(&self) -> impl Iterator<Item = &Entry<I>> {
        std::iter::successors(self.0.get(), |entry| entry.rest.0.get()).map(Box::as_ref)
    }

    pub fn find(&self, id: AnalysisId<I>) -> Option<&dyn Any> {
        let entry = self.entries().find(|entry| entry.id == id)?;
        Some(&*entry.result)
    }

    pub fn add(&self, id: AnalysisId<I>, result: Stored) -> &dyn Any {
        let end = self.entries().last().map_or(self, |last| &last.rest);
        let rest = Self::new();
        let entry = end.0.get_or_init(|| Box::new(Entry { id, result, rest }));
        &*entry.result
    }

    /// Drops `id` without a line in the log.
    pub fn remove(&mut self, id: AnalysisId<I>) {
        self.drop_where(&Journal::default(), |it| it == id);
    }

    pub fn drop_where(&mut self, journal: &Journal, is_stale: impl Fn(AnalysisId<I>) -> bool) {
        let mut next = self.0.take();
        while let Some(mut entry) = next {
            next = entry.rest.0.take();
            if is_stale(entry.id) {
                journal.note("Invalidating analysis", entry.id.name());
            } else {
                self.add(entry.id, entry.result);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Journal {
    /// The function's name, if the manager's steps are logged.
    pub logged_name: Option<String>,
    pub printed: RefCell<Vec<u8>>,
    pub fault: OnceCell<Fault>,
}

impl Journal {
    #[inline]
    pub fn note(&self, event: &str, subject: &str) {
        if let Some(function) = &self.logged_name {
            self.print(event, subject, function);
        }
    }

    #[cold]
    fn print(&self, event: &str, subject: &str, function: &str) {
        let line = format!("{event}: {subject} on {function}\n");
        self.printed.borrow_mut().extend(line.bytes());
    }

    /// The first fault counts.
    pub fn fail(&self, fault: Fault) {
        self.fault.get_or_init(|| fault);
    }
}
