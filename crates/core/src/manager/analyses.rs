//! What an analysis is, and how one is asked for.

use std::any::{Any, TypeId};
use std::fmt;

use super::cache::{Cache, Journal, Stored};
use super::editor::Followed;
use super::{Fault, Ir};
use crate::Options;

/// The result of an analysis. It is compared with a fresh one to check that a pass preserved it.
pub trait Analysis<I: Ir>: PartialEq + Send + Sized + 'static {
    /// Its name in messages.
    const NAME: &'static str;

    /// The analyses without which it is no longer valid. [`Self::compute`] may ask only for these
    /// and for theirs. They must not lead back to this one.
    fn dependencies() -> Vec<AnalysisId<I>>;

    /// Analyses [`Analyses::function`].
    fn compute(analyses: Analyses<'_, '_, I>) -> Self;
}

/// Stands for an analysis in a list of dependencies or of what a pass preserves.
pub struct AnalysisId<I: Ir> {
    key: TypeId,
    name: &'static str,
    dependencies: fn() -> Vec<Self>,
    compute: fn(Analyses<'_, '_, I>) -> Stored,
    pub(super) are_equal: fn(&dyn Any, &dyn Any) -> bool,
}

impl<I: Ir> AnalysisId<I> {
    /// The id of an analysis of your own.
    pub fn of<A: Analysis<I>>() -> Self {
        Self {
            key: TypeId::of::<A>(),
            name: A::NAME,
            dependencies: A::dependencies,
            compute: |analyses| Box::new(A::compute(analyses)),
            are_equal: |a, b| a.downcast_ref::<A>() == b.downcast_ref::<A>(),
        }
    }

    /// Its name in messages.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// A shortest chain of dependencies from this analysis to one that is `wanted`, both included.
    pub(super) fn chain_to(self, wanted: impl Fn(Self) -> bool) -> Option<Vec<Self>> {
        let mut chains = vec![vec![self]];
        let mut next = 0;
        while let Some(chain) = chains.get(next).cloned() {
            let last = *chain.last()?;
            if wanted(last) {
                return Some(chain);
            }
            for dependency in (last.dependencies)() {
                if !chains.iter().any(|known| known.last() == Some(&dependency)) {
                    chains.push([&chain[..], &[dependency]].concat());
                }
            }
            next += 1;
        }
        None
    }

    /// Whether this is `other` or depends on it, however indirectly.
    pub(super) fn rests_on(self, other: Self) -> bool {
        self.chain_to(|found| found == other).is_some()
    }
}

impl<I: Ir> Clone for AnalysisId<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Ir> Copy for AnalysisId<I> {}

impl<I: Ir> PartialEq for AnalysisId<I> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<I: Ir> Eq for AnalysisId<I> {}

impl<I: Ir> fmt::Debug for AnalysisId<I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// The analyses of one function, which cannot change while this or any answer lives.
pub struct Analyses<'a, 'f, I: Ir> {
    pub(super) function: &'a I::Function<'f>,
    pub(super) options: Options,
    pub(super) cache: &'a Cache<I>,
    pub(super) followed: &'a Followed,
    pub(super) journal: &'a Journal,
    /// The analysis that is being computed, if it is not a pass that asks.
    pub(super) asker: Option<AnalysisId<I>>,
}

impl<I: Ir> Clone for Analyses<'_, '_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Ir> Copy for Analyses<'_, '_, I> {}

impl<'a, 'f, I: Ir> Analyses<'a, 'f, I> {
    /// The function.
    pub fn function(self) -> &'a I::Function<'f> {
        self.function
    }

    /// The settings of the uniformity analysis.
    pub fn options(self) -> Options {
        self.options
    }

    /// The result of `A`, which is computed unless a valid one is at hand.
    pub fn get<A: Analysis<I>>(self) -> &'a A {
        let result = self.result(AnalysisId::of::<A>()).downcast_ref();
        result.expect("results are filed under their type")
    }

    pub(super) fn result(self, id: AnalysisId<I>) -> &'a dyn Any {
        if let Some(asker) = self.asker.filter(|asker| !asker.rests_on(id)) {
            self.journal.fail(Fault::UndeclaredDependency {
                analysis: asker.name,
                dependency: id.name,
            });
        }
        if let Some(result) = self.cache.find(id) {
            self.journal.note("Reusing analysis", id.name);
            return result;
        }
        if let Some(result) = self.followed_result(id) {
            self.journal.note("Reusing analysis", id.name);
            return self.cache.add(id, result);
        }
        self.journal.note("Running analysis", id.name);
        let asker = Some(id);
        self.cache.add(id, (id.compute)(Self { asker, ..self }))
    }
}
