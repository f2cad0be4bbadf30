//! Loads that threads may run in turns, as under a lock. `docs/reference/scopes.md` has the argument.
//!
//! A forward data-flow analysis finds how far a load can agree at each event: within a subgroup after
//! an acquire, and within a workgroup after the next barrier.

use rustc_hash::FxHashMap;

use super::Prepared;
use super::events::Event;
use super::loose_barriers::OutOfStep;
use crate::{BarrierFamily, Inst, MemoryEvent, Rule, Scope, Uniformity};

/// What holds at a point of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LockState {
    /// The widest scope whose threads read one value from one address. `None` if not even a quad does.
    pub limit: Option<Scope>,
    /// A bit for each [`BarrierFamily`] in which the threads may be out of step.
    out_of_step: u8,
}

/// The bits of [`BarrierFamily::SYNCHRONIZING`].
const SYNCHRONIZING: u8 = bit(BarrierFamily::Lanes) | bit(BarrierFamily::Subgroups);

pub(super) const fn bit(family: BarrierFamily) -> u8 {
    1 << family as u8
}

impl LockState {
    pub const FREE: Self = Self {
        limit: Some(Scope::Dispatch),
        out_of_step: 0,
    };

    const UNKNOWN: Self = Self {
        limit: None,
        out_of_step: u8::MAX,
    };

    /// At the start of a function whose callers are not seen. They may hold a lock, but are taken to
    /// leave no vote or shuffle half paired, which `check` reports where it sees them.
    pub fn of_unseen_caller(prepared: &Prepared) -> Self {
        let worst = Self::worst(prepared);
        Self {
            out_of_step: worst.out_of_step & SYNCHRONIZING,
            ..worst
        }
    }

    /// Whether the outputs of an instruction with this `event` may come from different pairings.
    pub(super) fn unpairs(self, event: Event) -> bool {
        match event {
            Event::Stated(MemoryEvent::PairedResult(family)) => self.out_of_step & bit(family) != 0,
            _ => false,
        }
    }

    fn worst(prepared: &Prepared) -> Self {
        match prepared.events.has_independent_lanes {
            true => Self::UNKNOWN,
            false => Self {
                limit: Some(Scope::Subgroup),
                out_of_step: 0,
            },
        }
    }

    pub fn meet(self, other: Self) -> Self {
        Self {
            limit: self.limit.min(other.limit),
            out_of_step: self.out_of_step | other.out_of_step,
        }
    }

    /// After all the threads of `scope` have met. Nobody is left waiting at another barrier among
    /// them, or it would not have got here.
    fn lined_up(self, scope: Scope) -> Self {
        Self {
            limit: self.limit.max(Some(scope)),
            out_of_step: match scope {
                Scope::Quad => self.out_of_step,
                Scope::Subgroup => self.out_of_step & !bit(BarrierFamily::Lanes),
                _ => 0,
            },
        }
    }
}

/// What a call of a function does to the state, within one scope.
#[derive(Clone, Copy)]
pub(crate) struct LockSummary {
    /// The state at its returns if it starts free, and if it starts in the worst one.
    from_free: LockState,
    from_worst: LockState,
    /// A bit for each family of which it may pass a loose barrier.
    pub(super) passes: u8,
    /// Whether the state at its start can make one of its loads or paired results divergent.
    pub(super) loads: bool,
}

/// The data-flow problem for one body within one scope.
pub(crate) struct Locks<'a> {
    pub(super) prepared: &'a Prepared,
    pub(super) scope: Scope,
    pub start: LockState,
    /// For the calls that are followed, in their order.
    callees: Vec<(Inst, LockSummary)>,
    pub(super) out_of_step: OutOfStep,
}

impl<'a> Locks<'a> {
    pub fn new(
        prepared: &'a Prepared,
        scope: Scope,
        callees: impl Iterator<Item = (Inst, LockSummary)>,
    ) -> Self {
        let has_events = !prepared.events.list.is_empty();
        Self {
            prepared,
            scope,
            start: LockState::FREE,
            callees: callees.take_while(|_| has_events).collect(),
            out_of_step: OutOfStep::default(),
        }
    }

    /// The summary of the function that `inst` calls, if that is followed.
    #[inline]
    pub(super) fn callee(&self, inst: Inst) -> Option<&LockSummary> {
        let position = self.callees.binary_search_by_key(&inst, |it| it.0);
        Some(&self.callees[position.ok()?].1)
    }

    /// No verdicts hold for all the calls, so every branch counts as divergent.
    pub fn summary(mut self) -> LockSummary {
        self.learn(None);
        let at_return = |this: &Self| {
            let returns = this.states().filter(|it| matches!(it.1, Event::Return));
            let state = returns.map(|it| it.2).reduce(LockState::meet);
            state.unwrap_or(LockState::worst(this.prepared))
        };
        self.start = LockState::FREE;
        let from_free = at_return(&self);
        self.start = LockState::worst(self.prepared);
        let is_narrowed = |(inst, event, state): (Inst, Event, LockState)| {
            state.unpairs(event)
                || self.is_unpaired_call(inst, event, state)
                || state.limit < Some(self.scope)
                    && match event {
                        Event::Load(value) => {
                            self.prepared.body.rules[value.0].within(self.scope) == Rule::Operands
                        }
                        _ => self.is_loading_call(inst, event),
                    }
        };
        LockSummary {
            from_free,
            from_worst: match self.prepared.events.list.is_empty() {
                true => LockState::UNKNOWN,
                false => at_return(&self),
            },
            passes: self.steps().fold(0, |all, it| all | it.families),
            loads: self.can_narrow() && self.states().any(is_narrowed),
        }
    }

    /// Whether the state bears on any of the body's values.
    pub(super) fn can_narrow(&self) -> bool {
        let mut events = self.prepared.events.list.iter();
        events.any(|&(_, inst, event)| {
            matches!(
                event,
                Event::Load(_) | Event::Stated(MemoryEvent::PairedResult(_))
            ) || self.is_loading_call(inst, event)
        })
    }

    pub(super) fn is_loading_call(&self, inst: Inst, event: Event) -> bool {
        matches!(event, Event::Call) && self.callee(inst).is_some_and(|it| it.loads)
    }

    /// Whether it is a call whose result may come from a vote or a shuffle that is out of step.
    pub(super) fn is_unpaired_call(&self, inst: Inst, event: Event, state: LockState) -> bool {
        self.is_loading_call(inst, event)
            && (self.callee(inst)).is_some_and(|it| state.out_of_step & it.passes != 0)
    }

    /// Takes in where `verdicts` put threads out of step, and says whether that is anywhere new.
    /// Without them, every branch may be divergent.
    pub(super) fn learn(&mut self, verdicts: Option<&Uniformity<'_>>) -> bool {
        if !self.prepared.events.has_loose_barrier && self.callees.iter().all(|it| it.1.passes == 0)
        {
            return false;
        }
        let found = OutOfStep::new(self, verdicts);
        self.out_of_step.add(found)
    }

    /// The state at each call that is not inlined.
    pub fn at_calls(&self) -> FxHashMap<Inst, LockState> {
        let calls = self.states().filter(|it| matches!(it.1, Event::Call));
        calls.map(|it| (it.0, it.2)).collect()
    }

    /// Each event, with the state just before it.
    pub(super) fn states(&self) -> impl Iterator<Item = (Inst, Event, LockState)> {
        let (events, cfg) = (&self.prepared.events.list, &self.prepared.body.flow.cfg);
        let (mut states, mut pending) = (Vec::new(), Vec::new());
        if !events.is_empty() {
            states.resize(cfg.num_blocks() as usize, LockState::FREE);
            let blocks = self.out_of_step.blocks.iter();
            let entries = blocks.map(|(&block, &families)| (block, self.apart(families)));
            for (block, state) in entries.chain([(cfg.entry(), self.start)]) {
                states[block as usize] = state.meet(states[block as usize]);
                pending.push(block);
            }
        }
        let narrows =
            |it: &&(u32, Inst, Event)| self.after(it.1, it.2, LockState::FREE) != LockState::FREE;
        pending.extend(events.iter().filter(narrows).map(|it| it.0));
        pending.dedup();
        // A block comes up again only when its start gets worse, which it can do a dozen times.
        while let Some(block) = pending.pop() {
            let from = events[events.partition_point(|it| it.0 < block)..].iter();
            let own = from.take_while(|it| it.0 == block);
            let end = own.fold(states[block as usize], |state, it| {
                self.after(it.1, it.2, state)
            });
            for &next in &cfg.successors[block] {
                let is_live = self.prepared.live.contains(block, next);
                let state = &mut states[next as usize];
                if is_live && end.meet(*state) != *state {
                    *state = end.meet(*state);
                    pending.push(next);
                }
            }
        }
        events.iter().map(move |&(block, inst, event)| {
            let state = &mut states[block as usize];
            let before = std::mem::replace(state, self.after(inst, event, *state));
            (inst, event, self.out_of_step_at(inst, before))
        })
    }

    /// When the threads of the scope may have passed different barriers of these `families`.
    fn apart(&self, families: u8) -> LockState {
        LockState {
            limit: match families & SYNCHRONIZING {
                0 => LockState::FREE.limit,
                _ => (self.scope > Scope::Subgroup).then_some(Scope::Subgroup),
            },
            out_of_step: families,
        }
    }

    fn out_of_step_at(&self, inst: Inst, state: LockState) -> LockState {
        (self.out_of_step.insts.get(&inst)).map_or(state, |&it| state.meet(self.apart(it)))
    }

    fn after(&self, inst: Inst, event: Event, before: LockState) -> LockState {
        let before = self.out_of_step_at(inst, before);
        match (event, self.callee(inst)) {
            (Event::Call, Some(callee)) if before == LockState::FREE => callee.from_free,
            (Event::Call, Some(callee)) => LockState {
                limit: match before.out_of_step & SYNCHRONIZING {
                    0 => (before.limit.max(callee.from_worst.limit)).min(callee.from_free.limit),
                    _ => callee.from_worst.limit,
                },
                out_of_step: callee.from_worst.out_of_step
                    & (before.out_of_step | callee.from_free.out_of_step),
            },
            (Event::Stated(MemoryEvent::Acquire), None) => LockState {
                limit: before.limit.min(LockState::worst(self.prepared).limit),
                ..before
            },
            (Event::Stated(MemoryEvent::Barrier(scope)), None) => before.lined_up(scope),
            // A thread that is behind meets the others at one of their earlier barriers.
            (Event::Stated(MemoryEvent::LooseBarrier(barrier)), None) => (barrier.waits_for)
                .filter(|_| before.out_of_step & bit(barrier.family) == 0)
                .map_or(before, |scope| before.lined_up(scope)),
            (Event::Stated(MemoryEvent::OutOfStep(family)), None) => before.meet(LockState {
                limit: (bit(family) & SYNCHRONIZING == 0).then_some(Scope::Dispatch),
                out_of_step: bit(family),
            }),
            _ => before,
        }
    }
}
