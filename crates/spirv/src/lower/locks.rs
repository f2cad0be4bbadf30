//! Narrows the loads that may be made under a lock. `docs/scopes.md` has the argument.

use wavelens_core::{Access, Block, MemoryEvent, Scope, Value};

use super::Lowering;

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
}

impl Lowering<'_, '_> {
    pub(super) fn note(&mut self, event: Event) {
        self.events.push((self.block, event));
    }

    pub(super) fn apply_locks(&mut self) {
        let events = &self.events;
        if !events.iter().any(|it| matches!(it.1, Event::Acquire)) {
            return;
        }
        let in_general = events.iter().map(|&(block, event)| match event {
            Event::Acquire => (block, MemoryEvent::Acquire),
            Event::Barrier => (block, MemoryEvent::Barrier),
            Event::Load(_) | Event::Copy(_) => (block, MemoryEvent::Load),
        });
        let limits = MemoryEvent::scopes_of_loads(self.flow, &in_general.collect::<Vec<_>>());
        let is_load = |it: &&(Block, Event)| matches!(it.1, Event::Load(_) | Event::Copy(_));
        for (&(_, event), limit) in events.iter().filter(is_load).zip(limits) {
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
