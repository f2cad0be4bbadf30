//! Loads that subgroups may run in turns, as under a lock. `docs/reference/scopes.md` has the
//! argument.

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
    /// A barrier of all the threads of the launch.
    DispatchBarrier,
    /// A barrier of the whole subgroup.
    SubgroupBarrier,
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
/// an acquire, and a workgroup after the next barrier. `None` means that not even a quad agrees.
///
/// With the default, no function starts under a lock and a [`MemoryEvent::Call`] does nothing.
#[derive(Clone, Debug, Default)]
pub struct Locks {
    crossings: Vec<Crossing>,
    lanes_take_turns: bool,
}

/// How far loads can agree.
type Limit = Option<Scope>;

const FREE: Limit = Some(Scope::Dispatch);

/// How locks cross the calls of one function.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    /// The narrowest limit that any of its calls has.
    at_start: Limit,
    /// What the barriers on every way to a return lift the limit to.
    lifts_to: Limit,
    /// The limit by its return, if there was none before.
    at_return: Limit,
}

impl Locks {
    /// The same for a target that schedules the lanes of a subgroup independently, so that they too
    /// take a lock one after another.
    #[must_use]
    pub fn with_lanes_in_turns(mut self, lanes_take_turns: bool) -> Self {
        self.lanes_take_turns = lanes_take_turns;
        self
    }

    /// The limit under a lock.
    fn held(&self) -> Limit {
        (!self.lanes_take_turns).then_some(Scope::Subgroup)
    }

    /// Follows locks through calls, both ways.
    ///
    /// `bodies` has the graph and the events of each function, ordered as for
    /// [`Self::scopes_of_loads`]. A function without them may acquire.
    pub fn across_calls<G: Graph, E: AsRef<Events>>(
        self,
        bodies: &[Option<(G, E)>],
        calls: &CallGraph,
    ) -> Self {
        let (held, mut locks) = (self.held(), self);
        let unknown = Crossing {
            at_start: FREE,
            lifts_to: held,
            at_return: held,
        };
        locks.crossings = vec![unknown; bodies.len()];
        let body = |function: Func| {
            bodies[function.index()]
                .as_ref()
                .map(|it| (&it.0, it.1.as_ref()))
        };
        for function in (calls.callees_first()).filter(|&it| !calls.leads_to_recursion(it)) {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let [if_held, if_free] = [held, FREE].map(|start| {
                let returns = locks
                    .limits(graph, start, events)
                    .filter(|it| it.0 == MemoryEvent::Return);
                returns.map(|it| it.1).min().unwrap_or(FREE)
            });
            let own = &mut locks.crossings[function.index()];
            (own.lifts_to, own.at_return) = (if_held, if_free);
        }

        for &(_, event) in calls.callees_first().filter_map(body).flat_map(|it| it.1) {
            if let MemoryEvent::Call(callee) = event
                && calls.leads_to_recursion(callee)
            {
                locks.crossings[callee.index()].at_start = held;
            }
        }
        for function in calls.callees_first().rev() {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let start = locks.crossings[function.index()].at_start;
            for (event, limit) in locks.limits(graph, start, events).collect::<Vec<_>>() {
                if let MemoryEvent::Call(callee) = event {
                    let start = &mut locks.crossings[callee.index()].at_start;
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
    ) -> Vec<Option<Scope>> {
        let start = self
            .crossings
            .get(function.index())
            .map_or(FREE, |it| it.at_start);
        let loads = self
            .limits(graph, start, events)
            .filter(|it| it.0 == MemoryEvent::Load);
        loads.map(|it| it.1).collect()
    }

    /// Each event, with how far a load just before it could agree.
    fn limits(
        &self,
        graph: &impl Graph,
        start: Limit,
        events: &Events,
    ) -> impl Iterator<Item = (MemoryEvent, Limit)> {
        let mut limits = vec![FREE; graph.num_blocks()];
        limits[graph.entry().index()] = start;
        let narrowing = events.iter().filter(|it| self.after(it.1, FREE) < FREE);
        let mut pending: Vec<_> = narrowing.map(|it| it.0).chain([graph.entry()]).collect();
        pending.dedup();
        // A block comes up again only when its start narrows, which it can do three times.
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
    fn after(&self, event: MemoryEvent, before: Limit) -> Limit {
        match event {
            MemoryEvent::Acquire => self.held(),
            MemoryEvent::DispatchBarrier => FREE,
            MemoryEvent::Barrier => before.max(Some(Scope::Workgroup)),
            MemoryEvent::SubgroupBarrier => before.max(Some(Scope::Subgroup)),
            MemoryEvent::Call(callee) => (self.crossings.get(callee.index()))
                .map_or(before, |it| before.max(it.lifts_to).min(it.at_return)),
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
