//! Loads that subgroups may run in turns, as under a lock. `docs/scopes.md` has the argument.

use super::CallGraph;
use crate::table::Lists;
use crate::{Block, Func, Graph, Scope, Value};

/// What an instruction does that bears on whether loads agree beyond a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryEvent {
    /// It may order this thread after one of another subgroup, as an atomic read can.
    Acquire,
    /// A barrier of the whole workgroup.
    Barrier,
    /// It reads memory that other threads may write.
    Load,
    /// It stands for what the ways through that function do.
    Call(Func),
    /// It goes back to the caller.
    Return,
}

/// A function's events, ordered by block, and within a block as they run.
type Events = [(Block, MemoryEvent)];

/// Finds the widest scope whose threads read one value from one address. That is a subgroup after
/// an acquire, and a workgroup after the next barrier.
///
/// With the default, no function starts under a lock and a [`MemoryEvent::Call`] does nothing.
#[derive(Clone, Debug, Default)]
pub struct Locks(Vec<Crossing>);

/// How locks cross the calls of one function.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    /// The narrowest limit that any of its calls has.
    at_start: Scope,
    /// Whether every way to a return has a barrier.
    has_barrier: bool,
    /// The limit by its return, if there was none before.
    at_return: Scope,
}

impl Locks {
    /// Follows locks through calls, both ways.
    ///
    /// `bodies` has the graph and the events of each function, ordered as for
    /// [`Self::scopes_of_loads`]. A function without them may acquire.
    pub fn across_calls<G: Graph, E: AsRef<Events>>(
        bodies: &[Option<(G, E)>],
        calls: &CallGraph,
    ) -> Self {
        let unknown = Crossing {
            at_start: Scope::Dispatch,
            has_barrier: false,
            at_return: Scope::Subgroup,
        };
        let mut locks = Self(vec![unknown; bodies.len()]);
        let body = |function: Func| {
            bodies[function.index()]
                .as_ref()
                .map(|it| (&it.0, it.1.as_ref()))
        };
        for function in (calls.callees_first()).filter(|&it| !calls.leads_to_recursion(it)) {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let [if_held, if_free] = [Scope::Subgroup, Scope::Dispatch].map(|start| {
                let returns = locks
                    .limits(graph, start, events)
                    .filter(|it| it.0 == MemoryEvent::Return);
                returns.map(|it| it.1).min().unwrap_or(Scope::Dispatch)
            });
            let own = &mut locks.0[function.index()];
            (own.has_barrier, own.at_return) = (if_held > Scope::Subgroup, if_free);
        }

        for &(_, event) in calls.callees_first().filter_map(body).flat_map(|it| it.1) {
            if let MemoryEvent::Call(callee) = event
                && calls.leads_to_recursion(callee)
            {
                locks.0[callee.index()].at_start = Scope::Subgroup;
            }
        }
        for function in calls.callees_first().rev() {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let start = locks.0[function.index()].at_start;
            for (event, limit) in locks.limits(graph, start, events).collect::<Vec<_>>() {
                if let MemoryEvent::Call(callee) = event {
                    let start = &mut locks.0[callee.index()].at_start;
                    *start = limit.min(*start);
                }
            }
        }
        locks
    }

    /// The scope of each [`MemoryEvent::Load`] among the `events` of `function`, which are ordered
    /// by block, and within a block as they run.
    pub fn scopes_of_loads(
        &self,
        function: Func,
        graph: &impl Graph,
        events: &Events,
    ) -> Vec<Scope> {
        let start = self
            .0
            .get(function.index())
            .map_or(Scope::Dispatch, |it| it.at_start);
        let loads = self
            .limits(graph, start, events)
            .filter(|it| it.0 == MemoryEvent::Load);
        loads.map(|it| it.1).collect()
    }

    /// Each event, with how far a load just before it could agree.
    fn limits(
        &self,
        graph: &impl Graph,
        start: Scope,
        events: &Events,
    ) -> impl Iterator<Item = (MemoryEvent, Scope)> {
        let mut limits = vec![Scope::Dispatch; graph.num_blocks()];
        limits[graph.entry().index()] = start;
        let narrowing = events
            .iter()
            .filter(|it| self.after(it.1, Scope::Dispatch) < Scope::Dispatch);
        let mut pending: Vec<_> = narrowing.map(|it| it.0).chain([graph.entry()]).collect();
        pending.dedup();
        // A block comes up again only when its start narrows, which it can do twice.
        while let Some(block) = pending.pop() {
            let from = events[events.partition_point(|it| it.0 < block)..].iter();
            let own = from.take_while(|it| it.0 == block);
            let limit = own.fold(limits[block.index()], |limit, it| self.after(it.1, limit));
            for next in graph.successors(block) {
                if limit < limits[next.index()] {
                    limits[next.index()] = limit;
                    pending.push(next);
                }
            }
        }
        events.iter().map(move |&(block, event)| {
            let limit = &mut limits[block.index()];
            (event, std::mem::replace(limit, self.after(event, *limit)))
        })
    }

    /// How far loads can agree after `event`.
    fn after(&self, event: MemoryEvent, before: Scope) -> Scope {
        match event {
            MemoryEvent::Acquire => Scope::Subgroup,
            MemoryEvent::Barrier => before.max(Scope::Workgroup),
            MemoryEvent::Call(callee) => self.0.get(callee.index()).map_or(before, |it| {
                let lifted = if it.has_barrier {
                    Scope::Workgroup
                } else {
                    before
                };
                before.max(lifted).min(it.at_return)
            }),
            MemoryEvent::Load | MemoryEvent::Return => before,
        }
    }
}

/// For each of so many values, whether the thread looks at it: it is among those that are `used`, or
/// is carried into one of them. `carriers` has pairs of a value and one that it merely carries.
pub fn used_values(count: usize, mut used: Vec<Value>, carriers: &[(Value, Value)]) -> Vec<bool> {
    let carried = Lists::group(count as u32, carriers.iter().map(|it| (it.0.0, it.1.0)));
    let mut is_used = vec![false; count];
    while let Some(value) = used.pop() {
        if !std::mem::replace(&mut is_used[value.index()], true) {
            used.extend(carried[value.0].iter().copied().map(Value));
        }
    }
    is_used
}
