//! Narrows the loads that may be made under a lock. `docs/scopes.md` has the argument.
//!
//! Calls are followed both ways. A call stands for what the paths through its callee do, and a
//! function starts with the narrowest limit that any of its calls has.

use wavelens_core::{Access, Block, MemoryEvent, Scope, Value};

use super::{Flow, Lowering, lower_with_events};
use crate::module::{Flags, Module};

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// It may order this thread after one of another subgroup.
    Acquire,
    /// Of the whole workgroup.
    Barrier,
    /// From memory that other threads may write.
    Load(Value),
    /// The same, for one of the body's accesses.
    Copy(u32),
    /// Of the function with this number.
    Call(u32),
    Return,
}

/// How locks cross the calls of a function.
#[derive(Clone, Copy, Default)]
pub(crate) struct Locks {
    /// What may have happened when it starts.
    before: Option<MemoryEvent>,
    /// Whether every way to a return has a barrier.
    has_barrier: bool,
    /// What may have happened by its return, if nothing had before.
    after: Option<MemoryEvent>,
}

/// The event that narrows the widest limit to this one.
fn leading_to(limit: Scope) -> Option<MemoryEvent> {
    match limit {
        Scope::Dispatch => None,
        Scope::Workgroup => Some(MemoryEvent::AcquireThenBarrier),
        _ => Some(MemoryEvent::Acquire),
    }
}

/// Each of the `events` that `is_asked`, with how far a load just before it could agree.
fn limits(
    module: &Module,
    flow: &Flow,
    before: Option<MemoryEvent>,
    events: &[(Block, Event)],
    is_asked: fn(Event) -> bool,
) -> Vec<(Event, Scope)> {
    let mut in_general = Vec::from_iter(before.map(|it| (Block::new(0), it)));
    for &(block, event) in events {
        let effects = match event {
            Event::Acquire => [None, Some(MemoryEvent::Acquire)],
            Event::Barrier => [Some(MemoryEvent::Barrier), None],
            Event::Call(callee) => {
                let locks = module.functions[callee as usize].locks;
                [
                    locks.has_barrier.then_some(MemoryEvent::Barrier),
                    locks.after,
                ]
            }
            Event::Load(_) | Event::Copy(_) | Event::Return => [None, None],
        };
        in_general.extend(is_asked(event).then_some((block, MemoryEvent::Load)));
        in_general.extend(effects.into_iter().flatten().map(|it| (block, it)));
    }
    let narrows = |it| matches!(it, MemoryEvent::Acquire | MemoryEvent::AcquireThenBarrier);
    let asked = events.iter().map(|it| it.1).filter(|&it| is_asked(it));
    match in_general.iter().any(|it| narrows(it.1)) {
        true => asked
            .zip(MemoryEvent::scopes_of_loads(flow, &in_general))
            .collect(),
        false => asked.map(|it| (it, Scope::Dispatch)).collect(),
    }
}

impl Module {
    /// `order` has the functions that lead to no recursion, callees first.
    pub(crate) fn follow_locks(&mut self, order: &[u32]) {
        let count = self.functions.len();
        // Whatever takes a function's address may call it at any time.
        let mut starts = vec![Scope::Dispatch; count];
        for (function, start) in self.functions.iter_mut().zip(&mut starts) {
            let flags = self.defs[function.defs.start as usize].decorations.flags;
            if flags.has(Flags::ESCAPES) {
                *start = Scope::Subgroup;
            }
            function.locks.before = leading_to(*start);
        }
        let may_lock = order.len() < count
            || starts.contains(&Scope::Subgroup)
            || (self.functions.iter()).any(|it| it.acquires || it.is_unsure);
        if !may_lock || self.functions.iter().all(|it| it.calls.is_empty()) {
            return;
        }
        // A body that is damaged gets its error when it is analysed.
        let outline = |it| lower_with_events(self, it).map(|(body, events)| (body.flow, events));
        let outlines: Vec<_> = self.functions.iter().map(|it| outline(it).ok()).collect();

        // A call counts as an acquire until its callee is known to do less.
        (self.functions.iter_mut()).for_each(|it| it.locks.after = Some(MemoryEvent::Acquire));
        let mut is_ordered = vec![false; count];
        for number in order.iter().map(|&it| it as usize) {
            is_ordered[number] = true;
            let outline = outlines[number].as_ref();
            let Some((flow, events)) = outline.filter(|_| !self.functions[number].is_unsure) else {
                continue;
            };
            let [if_held, if_free] = [Some(MemoryEvent::Acquire), None].map(|before| {
                let returns = limits(self, flow, before, events, |it| matches!(it, Event::Return));
                returns
                    .iter()
                    .map(|it| it.1)
                    .min()
                    .unwrap_or(Scope::Dispatch)
            });
            let locks = &mut self.functions[number].locks;
            (locks.has_barrier, locks.after) = (if_held > Scope::Subgroup, leading_to(if_free));
        }

        let calls = self.functions.iter().flat_map(|it| &it.calls);
        for &(_, callee) in calls.filter(|it| !is_ordered[it.1 as usize]) {
            starts[callee as usize] = Scope::Subgroup;
        }
        let unordered = (0..count).filter(|&it| !is_ordered[it]);
        for number in unordered.chain(order.iter().rev().map(|&it| it as usize)) {
            let before = leading_to(starts[number]);
            self.functions[number].locks.before = before;
            let Some((flow, events)) = &outlines[number] else {
                let calls = self.functions[number].calls.iter();
                calls.for_each(|it| starts[it.1 as usize] = Scope::Subgroup);
                continue;
            };
            let is_call = |it| matches!(it, Event::Call(_));
            for (event, limit) in limits(self, flow, before, events, is_call) {
                if let Event::Call(callee) = event {
                    starts[callee as usize] = starts[callee as usize].min(limit);
                }
            }
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn note(&mut self, event: Event) {
        self.events.push((self.block, event));
    }

    pub(super) fn apply_locks(&mut self) {
        let is_load = |it| matches!(it, Event::Load(_) | Event::Copy(_));
        let before = self.function.locks.before;
        for (event, limit) in limits(self.module, self.flow, before, &self.events, is_load) {
            let scope = match event {
                Event::Load(value) => &mut self.body.values[value.index()].reach.follows,
                Event::Copy(index) => match &mut self.body.accesses[index as usize] {
                    Access::Copy { shared_in, .. } => shared_in,
                    _ => continue,
                },
                _ => continue,
            };
            let is_kept = !self.may_repack || limit == Scope::Dispatch;
            *scope = (*scope).min(Some(limit)).filter(|_| is_kept);
        }
    }
}
