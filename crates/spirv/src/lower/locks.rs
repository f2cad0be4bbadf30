//! Tells the core's [`Locks`] what the instructions do, and narrows the loads as it says.

use wavelens_core::describe::{CallGraph, Locks, MemoryEvent};
use wavelens_core::{Access, Func, Scope, Value};

use super::{Lowering, lower_with_events};
use crate::module::{Flags, Function, Module};

/// A read of memory that other threads may write.
#[derive(Clone, Copy)]
pub(super) enum SharedRead {
    Load(Value),
    /// One of the body's accesses.
    Copy(u32),
}

impl Module {
    /// Whatever takes a function's address may call it at any time.
    pub(super) fn may_start_under_lock(&self, function: &Function) -> bool {
        let decorations = &self.defs[function.defs.start as usize].decorations;
        decorations.flags.has(Flags::ESCAPES)
    }

    pub(crate) fn follow_locks(&mut self, calls: &CallGraph) {
        let is_exported = |it: &Function| {
            let decorations = &self.defs[it.defs.start as usize].decorations;
            decorations.flags.has(Flags::LINKED) && it.entry_point.is_none()
        };
        self.is_reached_from_outside = self.functions.iter().map(is_exported).collect();
        calls.inherit_from_callers(&mut self.is_reached_from_outside, |own, it| *own |= it);

        let locks = |it: &Function| it.acquires || it.is_unsure || self.may_start_under_lock(it);
        let may_lock = calls.has_recursion() || self.functions.iter().any(locks);
        if !may_lock || self.functions.iter().all(|it| it.calls.is_empty()) {
            return;
        }
        // A body that is damaged gets its error when it is analysed.
        let outline =
            |it| lower_with_events(self, it, false).map(|(body, events)| (body.flow, events));
        let bodies: Vec<_> = self.functions.iter().map(|it| outline(it).ok()).collect();
        self.locks = Locks::default().across_calls(&bodies, calls);
    }
}

impl Lowering<'_, '_> {
    pub(super) fn note(&mut self, event: MemoryEvent) {
        self.events.push((self.block, event));
    }

    pub(super) fn note_read(&mut self, read: SharedRead) {
        self.note(MemoryEvent::Load);
        self.reads.push(read);
    }

    pub(super) fn apply_locks(&mut self) {
        let own = self.module.defs[self.function.defs.start as usize].number;
        let locks = &self.module.locks;
        let limits = locks.scopes_of_loads(Func::new(own as usize), self.flow, &self.events);
        for (&read, limit) in self.reads.iter().zip(limits) {
            let scope = match read {
                SharedRead::Load(value) => &mut self.body.values[value.index()].reach.follows,
                SharedRead::Copy(index) => match &mut self.body.accesses[index as usize] {
                    Access::Copy { shared_in, .. } => shared_in,
                    _ => continue,
                },
            };
            let is_kept = !self.may_repack || limit == Some(Scope::Dispatch);
            *scope = (*scope).min(limit).filter(|_| is_kept);
        }
    }
}
