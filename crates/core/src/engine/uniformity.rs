//! The result of the analysis.

use super::{AffectedCycles, FinalMarks};
use crate::body::{Body, Frame};
use crate::{Block, Cycle, Cycles, Inst, Value};

/// The verdicts on one function. They borrow it, so it cannot change while they can be asked.
#[derive(Clone, Debug)]
pub struct Uniformity<'f> {
    pub(crate) marks: FinalMarks,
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
    pub(crate) fn new(marks: FinalMarks, cycles: Cycles<'f>, affected: AffectedCycles) -> Self {
        Self {
            marks,
            cycles,
            affected,
        }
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

    /// Drops what the core has added to `body`, in which nothing is inlined.
    pub(crate) fn of_own_function(mut self, body: &Body) -> Self {
        let own = body.frames.own();
        self.marks.values.truncate(own.values.len());
        (self.marks.temporal_uses).retain(|&(user, _), _| own.insts.contains(&user.0));
        self
    }

    /// Nothing is divergent in `body`, a function as it was lowered.
    pub(crate) fn blank(body: &Body) -> Self {
        let own = body.frames.own();
        let marks = FinalMarks::blank(own.values.end, own.blocks.end);
        Self::new(marks, body.flow.cycles().clone(), AffectedCycles::default())
    }

    /// Adds what `verdicts` on `body` say of one of its frames, which has this function.
    pub(crate) fn absorb(&mut self, verdicts: &Uniformity<'_>, body: &Body, frame: &Frame) {
        let (own, marks) = (&mut self.marks, &verdicts.marks);
        let values = own.values.iter_mut();
        let values = values.zip(marks.values.slice(frame.values.clone()));
        values.for_each(|(own, other)| *own |= other);
        for (own, block) in own.branches.iter_mut().zip(0..) {
            *own |= marks.branches[body.frames.tail(frame, Block(block)).0];
        }
        let header = |it: &u32| frame.blocks.contains(it).then(|| it - frame.blocks.start);
        let first = |inst| (Inst(inst), Value(0));
        let in_frame = first(frame.insts.start)..first(frame.insts.end);
        for (&(user, value), cycle) in marks.temporal_uses.range(in_frame) {
            // Threads that call from different iterations are not converged in the callee.
            if let Some((value, header)) = frame.client_value(value).zip(header(cycle)) {
                own.temporal_uses
                    .insert((frame.client_inst(user), value), header);
            }
        }
        if self.cycles.iter().len() == 0 {
            return;
        }
        let (own, others) = (&mut self.affected, &verdicts.affected);
        let exits = (&mut own.divergent_exit, &others.divergent_exit);
        for (own, others) in [exits, (&mut own.entangled, &others.entangled)] {
            let had_some = !own.is_empty();
            own.extend(others.iter().filter_map(header));
            if had_some {
                own.sort_unstable();
                own.dedup();
            }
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
        let uses = self.marks.temporal_uses.iter();
        uses.filter_map(|(&(user, value), &header)| {
            Some(TemporalUse {
                value,
                user,
                cycle: self.cycles.innermost(Block(header))?,
            })
        })
    }

    fn headed_by(&self, headers: &[u32]) -> impl Iterator<Item = Cycle> {
        let headers = headers.iter();
        headers.filter_map(|&header| self.cycles.innermost(Block(header)))
    }
}
