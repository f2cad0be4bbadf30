//! The result of the analysis.

use crate::analysis::{AffectedCycles, Marks};
use crate::{Block, Cycle, Cycles, Inst, Value};

/// The verdicts on one function. They borrow it, so it cannot change while they can be asked.
#[derive(Clone, Debug)]
pub struct Uniformity<'f> {
    pub(crate) marks: Marks,
    pub(crate) cycles: Cycles<'f>,
    pub(crate) affected: AffectedCycles,
}

/// A use at which converged threads can hold a value from different iterations of a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TemporalUse {
    /// The value. It may well be uniform where it is defined.
    pub value: Value,
    /// The instruction that uses it.
    pub user: Inst,
    /// The cycle.
    pub cycle: Cycle,
}

impl<'f> Uniformity<'f> {
    #[inline]
    pub(crate) fn new(marks: Marks, cycles: Cycles<'f>, affected: AffectedCycles) -> Self {
        Self {
            marks,
            cycles,
            affected,
        }
    }

    /// The same verdicts, tied to the function that an adapter stood for.
    pub(crate) fn of_same_structure<'g>(self, _: &'g impl crate::Graph) -> Uniformity<'g> {
        self.detach()
    }

    /// Cuts the borrow, for the pass manager to keep the result.
    #[inline]
    pub(crate) fn detach(self) -> Uniformity<'static> {
        Uniformity {
            marks: self.marks,
            cycles: self.cycles.detach(),
            affected: self.affected,
        }
    }

    /// Whether converged threads can disagree on `value` where it is defined.
    ///
    /// A uniform value can still be divergent at a use: see [`Self::is_divergent_use`].
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.marks.values[value.0]
    }

    /// Whether converged threads can disagree on `value` where `user` reads it.
    pub fn is_divergent_use(&self, user: Inst, value: Value) -> bool {
        self.is_divergent(value) || self.marks.temporal_uses.contains_key(&(user, value))
    }

    /// Whether the terminator of `block` is divergent, so that converged threads can take
    /// different edges out of it.
    #[inline]
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.marks.branches[block.0]
    }

    /// Whether any value or branch is divergent.
    pub fn has_divergence(&self) -> bool {
        self.marks.values.contains(&true) || self.marks.branches.contains(&true)
    }

    /// The function's cycles.
    pub fn cycles(&self) -> &Cycles<'f> {
        &self.cycles
    }

    /// The cycles that threads can leave in different iterations. Where one edge leaves several
    /// cycles, only the outermost is listed for it.
    pub fn cycles_with_divergent_exit(&self) -> impl Iterator<Item = Cycle> {
        self.headed_by(&self.affected.divergent_exit)
    }

    /// The irreducible cycles in which it depends on the choice of headers which threads are
    /// converged. LLVM calls them "assumed divergent".
    pub fn entangled_cycles(&self) -> impl Iterator<Item = Cycle> {
        self.headed_by(&self.affected.entangled)
    }

    /// The uses that are divergent in time, ordered by user.
    pub fn temporal_uses(&self) -> impl Iterator<Item = TemporalUse> {
        self.marks
            .temporal_uses
            .iter()
            .filter_map(|(&(user, value), &header)| {
                Some(TemporalUse {
                    value,
                    user,
                    cycle: self.cycles.innermost(Block(header))?,
                })
            })
    }

    fn headed_by(&self, headers: &[u32]) -> impl Iterator<Item = Cycle> {
        headers
            .iter()
            .filter_map(|&header| self.cycles.innermost(Block(header)))
    }
}
