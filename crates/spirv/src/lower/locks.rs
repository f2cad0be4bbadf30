//! Narrows the loads that may be made under a lock. `docs/scopes.md` has the argument.

use wavelens_core::{Access, Block, Graph, Scope, Value};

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

impl Event {
    /// How far loads can agree after it.
    fn limit(self, before: Scope) -> Scope {
        match self {
            Self::Acquire => Scope::Subgroup,
            Self::Barrier => before.max(Scope::Workgroup),
            Self::Load(_) | Self::Copy(_) => before,
        }
    }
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
        let events_of = |block: Block| {
            let from = events[events.partition_point(|it| it.0 < block)..].iter();
            from.take_while(move |it| it.0 == block).map(|it| it.1)
        };
        let mut limits = vec![Scope::Dispatch; self.flow.num_blocks()];
        let mut pending: Vec<_> = (0..limits.len()).rev().map(Block::new).collect();
        while let Some(block) = pending.pop() {
            let limit = events_of(block).fold(limits[block.index()], |limit, it| it.limit(limit));
            for next in self.flow.successors(block) {
                if limit < limits[next.index()] {
                    limits[next.index()] = limit;
                    pending.push(next);
                }
            }
        }
        for &(block, event) in events {
            let limit = &mut limits[block.index()];
            *limit = event.limit(*limit);
            let scope = match event {
                Event::Load(value) => &mut self.body.values[value.index()].reach.follows,
                Event::Copy(index) => match &mut self.body.accesses[index as usize] {
                    Access::Copy { shared_in, .. } => shared_in,
                    _ => continue,
                },
                _ => continue,
            };
            let is_kept = !self.may_repack || *limit == Scope::Dispatch;
            *scope = (*scope).min(Some(*limit)).filter(|_| is_kept);
        }
    }
}
