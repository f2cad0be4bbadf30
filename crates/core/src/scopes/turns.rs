//! Loads that subgroups may run in turns, as under a lock. `docs/scopes.md` has the argument.

use crate::{Block, Graph, Scope};

/// What an instruction does that bears on whether loads agree beyond a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryEvent {
    /// It may order this thread after one of another subgroup, as an atomic read can.
    Acquire,
    /// A barrier of the whole workgroup.
    Barrier,
    /// It may acquire, but if it does, a barrier follows. A call can be one.
    AcquireThenBarrier,
    /// It reads memory that other threads may write.
    Load,
}

impl MemoryEvent {
    /// For each [`Self::Load`] among `events`, the widest scope whose threads read one value from
    /// one address. That is a subgroup after an acquire, and a workgroup after the next barrier.
    ///
    /// `events` are ordered by block, and within a block as they run.
    pub fn scopes_of_loads(graph: &impl Graph, events: &[(Block, Self)]) -> Vec<Scope> {
        let mut limits = vec![Scope::Dispatch; graph.num_blocks()];
        let narrows = |event| matches!(event, Self::Acquire | Self::AcquireThenBarrier);
        let acquires = events.iter().filter(|it| narrows(it.1));
        let mut pending: Vec<_> = acquires.map(|it| it.0).collect();
        pending.dedup();
        // A block comes up again only when its start narrows, which it can do twice.
        while let Some(block) = pending.pop() {
            let from = events[events.partition_point(|it| it.0 < block)..].iter();
            let own = from.take_while(|it| it.0 == block);
            let limit = own.fold(limits[block.index()], |limit, it| it.1.limit(limit));
            for next in graph.successors(block) {
                if limit < limits[next.index()] {
                    limits[next.index()] = limit;
                    pending.push(next);
                }
            }
        }
        let scopes = events.iter().filter_map(|&(block, event)| {
            let limit = &mut limits[block.index()];
            *limit = event.limit(*limit);
            (event == Self::Load).then_some(*limit)
        });
        scopes.collect()
    }

    /// How far loads can agree after it.
    fn limit(self, before: Scope) -> Scope {
        match self {
            Self::Acquire => Scope::Subgroup,
            Self::Barrier => before.max(Scope::Workgroup),
            Self::AcquireThenBarrier => before.min(Scope::Workgroup),
            Self::Load => before,
        }
    }
}
