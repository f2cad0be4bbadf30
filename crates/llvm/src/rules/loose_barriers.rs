//! Loads after barriers that pair up across different instructions, as PTX's do from sm_70 on.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavelens_core::describe::{BarrierFamily, Locks, LooseBarrier, MemoryEvent};
use wavelens_core::{Block, Func, Inst, Options, Precision, Scope, analyze};
use wavelens_targets::asm::{Content, Summary};
use wavelens_targets::is_known;

use super::calls::Callee;
use super::{Classifier, TargetRules};
use crate::body::{Body, Instruction};
use crate::subject::Subject;

/// A divergent load can make a branch divergent, and that put the threads out of step elsewhere.
/// After so many rounds of that, every branch counts as divergent.
const MAX_ROUNDS: usize = 4;

/// A function in which it depends on the branches' verdicts how far some loads agree.
pub(super) struct Steps {
    events: Vec<(Block, MemoryEvent)>,
    loads: Vec<Inst>,
    /// For each load, if every branch is uniform, and if every one is divergent.
    best: Vec<Option<Scope>>,
    worst: Vec<Option<Scope>>,
}

impl Steps {
    pub fn new(
        locks: &Locks,
        body: &Body<'_>,
        events: Vec<(Block, MemoryEvent)>,
        loads: Vec<Inst>,
        best: Vec<Option<Scope>>,
    ) -> Option<Self> {
        let all = locks.with_out_of_step(body, &events, &[]);
        (all.len() > events.len()).then_some(())?;
        let worst = locks.scopes_of_loads(Func::new(body.function().index()), body, &all);
        (worst != best).then_some(Self {
            events,
            loads,
            best,
            worst,
        })
    }
}

impl TargetRules {
    /// Narrows the loads before which converged threads may have passed different barriers.
    pub(super) fn narrow_loads_out_of_step(&self, subject: &mut Subject<'_>) {
        let Some(steps) = subject.classes.extras.steps.take() else {
            return;
        };
        let locks = self.locks_for(self.subtarget(subject.body.function()));
        let function = Func::new(subject.body.function().index());
        let mut limits = steps.best;
        for _ in 0..MAX_ROUNDS {
            let verdicts = [Scope::Subgroup, Scope::Workgroup].map(|scope| {
                let mut options = Options::from(Precision::Full);
                options.scope = scope;
                (scope, analyze(&*subject, options))
            });
            let events = locks.with_out_of_step(&subject.body, &steps.events, &verdicts);
            let found = locks.scopes_of_loads(function, &subject.body, &events);
            if found == limits {
                return;
            }
            limits = found;
            (subject.classes).narrow_loads(&subject.body, &steps.loads, &limits);
        }
        (subject.classes).narrow_loads(&subject.body, &steps.loads, &steps.worst);
    }
}

impl Classifier<'_> {
    /// Whether `inst` calls a pointer, or a function that is no part of a vendor's library.
    pub(super) fn may_hide_a_barrier(&self, inst: Instruction<'_>) -> bool {
        let is_vendors = |name: &[u8]| str::from_utf8(name).is_ok_and(is_known);
        inst.opcode().is_call()
            && matches!(self.callee(inst), Callee::Other)
            && !inst.declared_callee().is_some_and(|it| is_vendors(&it))
    }

    /// The events for code that is not seen, in which threads may pass different loose barriers.
    pub(super) fn unseen_barriers(&self) -> impl Iterator<Item = MemoryEvent> {
        let families = BarrierFamily::ALL.into_iter();
        let families = families.filter(|_| self.subtarget.may_have_independent_lanes());
        families.map(|family| MemoryEvent::OutOfStep(family, None))
    }

    /// The events for the loose barriers of `call`, after which the threads of `waits_for` have all
    /// met. `asm` is what its template does.
    #[inline]
    pub(super) fn loose_barriers(
        &self,
        call: Instruction<'_>,
        asm: Option<&Summary>,
        waits_for: Option<Scope>,
    ) -> Vec<MemoryEvent> {
        let mut events = Vec::new();
        if !self.subtarget.may_have_independent_lanes() {
            return events;
        }
        let mut families = Vec::new();
        let mut add = |name: &str, selector: Option<Content>, is_conditional: bool| {
            let Some(family) = self.subtarget.loose_barrier(name) else {
                return;
            };
            if is_conditional || matches!(selector, Some(Content::Computed(_))) {
                events.push(MemoryEvent::OutOfStep(family, None));
            }
            let barrier = self.loose_barrier(call, name, family, selector);
            events.push(MemoryEvent::LooseBarrier(barrier));
            families.push(family);
        };
        for it in asm.iter().flat_map(|it| &it.calls) {
            add(
                &it.name,
                it.arguments.first().copied(),
                it.condition.is_some(),
            );
        }
        if let Some(Ok(name)) = call.declared_callee().as_deref().map(str::from_utf8) {
            add(
                name,
                call.arguments().next().map(|_| Content::Argument(0)),
                false,
            );
        }
        // In a template with both families, it is not known which of them `waits_for` is due to.
        if let Some(MemoryEvent::LooseBarrier(last)) = events.last_mut() {
            last.waits_for = waits_for.filter(|_| families.iter().all(|&it| it == last.family));
        }
        events
    }

    fn loose_barrier(
        &self,
        call: Instruction<'_>,
        name: &str,
        family: BarrierFamily,
        selector: Option<Content>,
    ) -> LooseBarrier {
        let (constant, value) = match selector {
            Some(Content::Argument(position)) => {
                let operand = call.arguments().nth(position);
                let constant = operand.and_then(|it| self.integer(it));
                let value = operand.and_then(|it| it.value());
                (
                    constant.map(|it| it as u32),
                    value.filter(|_| constant.is_none()),
                )
            }
            Some(Content::Integer(constant)) => (Some(constant as u32), None),
            _ => (None, None),
        };
        LooseBarrier {
            family,
            key: FxBuildHasher.hash_one((name, constant, value.map(|_| call.id()))),
            waits_for: None,
            selector: value.map(|it| (call.id(), it)),
        }
    }
}
