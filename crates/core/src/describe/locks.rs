//! Loads that subgroups may run in turns, as under a lock. `docs/reference/scopes.md` has the
//! argument.

use super::CallGraph;
use super::loose_barriers::{BarrierFamily, LooseBarrier, Verdicts, with_out_of_step};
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
    /// A barrier that lines threads up only if they are in step. The others do in any case.
    LooseBarrier(LooseBarrier),
    /// From here on, converged threads may have passed different barriers of that family. Those of
    /// the scope have not.
    OutOfStep(BarrierFamily, Option<Scope>),
    /// It reads memory that other threads may write.
    Load,
    /// It stands for what the ways through that function do.
    Call(Func),
    /// It goes back to the caller.
    Return,
}

/// A function's events, ordered by block, and within a block as they run.
pub(super) type Events = [(Block, MemoryEvent)];

/// Finds the widest scope whose threads read one value from one address. That is a subgroup after
/// an acquire, and a workgroup after the next barrier. `None` means that not even a quad agrees.
///
/// With the default, no function starts under a lock and a [`MemoryEvent::Call`] does nothing.
#[derive(Clone, Debug, Default)]
pub struct Locks {
    crossings: Vec<Crossing>,
    /// For each family, whether each function may pass one of its barriers. Empty if none does.
    passes: [Vec<bool>; 2],
    lanes_take_turns: bool,
}

/// How far loads can agree.
type Limit = Option<Scope>;

const FREE: Limit = Some(Scope::Dispatch);

/// What holds at a point of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct State {
    limit: Limit,
    /// A bit for each [`BarrierFamily`] in which the threads may be out of step.
    out_of_step: u8,
}

impl State {
    const FREE: Self = Self::in_step(FREE);

    const fn in_step(limit: Limit) -> Self {
        Self {
            limit,
            out_of_step: 0,
        }
    }

    fn meet(self, other: Self) -> Self {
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
                Scope::Quad | Scope::Subgroup => self.out_of_step & !bit(BarrierFamily::Lanes),
                _ => 0,
            },
        }
    }
}

fn bit(family: BarrierFamily) -> u8 {
    1 << family as u8
}

/// How locks cross the calls of one function.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    /// The worst state that any of its calls has.
    at_start: State,
    /// By the families that are out of step at its start, the state by its return: if a lock was
    /// held, and if there was no limit.
    at_return: [[State; 2]; 4],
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
        let (held, mut locks) = (State::in_step(self.held()), self);
        let events_of =
            |function: Func| bodies[function.index()].iter().flat_map(|it| it.1.as_ref());
        locks.passes = BarrierFamily::ALL.map(|family| {
            let is_member = |it: &(Block, MemoryEvent)| match it.1 {
                MemoryEvent::LooseBarrier(barrier) => barrier.family == family,
                MemoryEvent::OutOfStep(other, _) => other == family,
                _ => false,
            };
            let has_own = |function| events_of(function).any(is_member);
            match calls.callees_first().any(has_own) {
                true => calls.inherit_from_callees(has_own),
                false => Vec::new(),
            }
        });
        let families = BarrierFamily::ALL.into_iter();
        let families = families.filter(|&it| !locks.passes[it as usize].is_empty());
        let worst = State {
            out_of_step: families.map(bit).sum(),
            ..held
        };
        let unknown = Crossing {
            at_start: State::FREE,
            at_return: [[worst; 2]; 4],
        };
        locks.crossings = vec![unknown; bodies.len()];
        // No verdicts exist yet, so every branch counts as divergent.
        let bodies: Vec<_> = (bodies.iter().map(Option::as_ref))
            .map(|body| body.map(|it| (&it.0, locks.with_out_of_step(&it.0, it.1.as_ref(), &[]))))
            .collect();
        let body = |function: Func| {
            bodies[function.index()]
                .as_ref()
                .map(|it| (it.0, &it.1[..]))
        };
        for function in (calls.callees_first()).filter(|&it| !calls.leads_to_recursion(it)) {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let mut at_return = unknown.at_return;
            for out_of_step in 0..at_return.len() as u8 {
                let by_return = |limit| {
                    let returns = (locks.states(graph, State { limit, out_of_step }, events))
                        .filter(|it| it.0 == MemoryEvent::Return);
                    returns.map(|it| it.1).fold(State::FREE, State::meet)
                };
                // A family of which the program has no barrier makes no difference.
                at_return[usize::from(out_of_step)] = match out_of_step & worst.out_of_step {
                    fewer if fewer < out_of_step => at_return[usize::from(fewer)],
                    _ => [held.limit, FREE].map(by_return),
                };
            }
            locks.crossings[function.index()].at_return = at_return;
        }

        for &(_, event) in calls.callees_first().filter_map(body).flat_map(|it| it.1) {
            if let MemoryEvent::Call(callee) = event
                && calls.leads_to_recursion(callee)
            {
                locks.crossings[callee.index()].at_start = worst;
            }
        }
        for function in calls.callees_first().rev() {
            let Some((graph, events)) = body(function) else {
                continue;
            };
            let start = locks.crossings[function.index()].at_start;
            for (event, state) in locks.states(graph, start, events).collect::<Vec<_>>() {
                if let MemoryEvent::Call(callee) = event {
                    let start = &mut locks.crossings[callee.index()].at_start;
                    *start = start.meet(state);
                }
            }
        }
        locks
    }

    /// Whether a call of `function` may pass a loose barrier of `family`.
    pub fn passes(&self, function: Func, family: BarrierFamily) -> bool {
        self.passes[family as usize].get(function.index()) == Some(&true)
    }

    /// The scope of each [`MemoryEvent::Load`] among the `events` of `function`, which are ordered
    /// by block, and within a block as they run. It takes the function's own loose barriers to leave
    /// its threads in step, unless the events are from [`Self::with_out_of_step`].
    pub fn scopes_of_loads(
        &self,
        function: Func,
        graph: &impl Graph,
        events: &Events,
    ) -> Vec<Option<Scope>> {
        let start = (self.crossings.get(function.index())).map_or(State::FREE, |it| it.at_start);
        let loads = (self.states(graph, start, events)).filter(|it| it.0 == MemoryEvent::Load);
        loads.map(|it| it.1.limit).collect()
    }

    /// `events`, and those that say where threads get out of step, by these `verdicts`.
    pub fn with_out_of_step(
        &self,
        graph: &impl Graph,
        events: &Events,
        verdicts: &Verdicts<'_>,
    ) -> Vec<(Block, MemoryEvent)> {
        with_out_of_step(graph, events, verdicts, |it, family| {
            self.passes(it, family)
        })
    }

    /// Each event, with the state just before it.
    fn states(
        &self,
        graph: &impl Graph,
        start: State,
        events: &Events,
    ) -> impl Iterator<Item = (MemoryEvent, State)> {
        let mut states = vec![State::FREE; graph.num_blocks()];
        states[graph.entry().index()] = start;
        let narrowing = (events.iter()).filter(|it| self.after(it.1, State::FREE) != State::FREE);
        let mut pending: Vec<_> = narrowing.map(|it| it.0).chain([graph.entry()]).collect();
        pending.dedup();
        // A block comes up again only when its start gets worse, which it can do six times.
        while let Some(block) = pending.pop() {
            let from = events[events.partition_point(|it| it.0 < block)..].iter();
            let own = from.take_while(|it| it.0 == block);
            let end = own.fold(states[block.index()], |state, it| self.after(it.1, state));
            for next in graph.successors(block) {
                let met = end.meet(states[next.index()]);
                if std::mem::replace(&mut states[next.index()], met) != met {
                    pending.push(next);
                }
            }
        }
        events.iter().map(move |&(block, event)| {
            let state = &mut states[block.index()];
            (event, std::mem::replace(state, self.after(event, *state)))
        })
    }

    fn after(&self, event: MemoryEvent, before: State) -> State {
        match event {
            MemoryEvent::Acquire => State {
                limit: before.limit.min(self.held()),
                ..before
            },
            MemoryEvent::DispatchBarrier => before.lined_up(Scope::Dispatch),
            MemoryEvent::Barrier => before.lined_up(Scope::Workgroup),
            MemoryEvent::SubgroupBarrier => before.lined_up(Scope::Subgroup),
            // A thread that is behind meets the others at one of their earlier barriers.
            MemoryEvent::LooseBarrier(barrier) => (barrier.waits_for)
                .filter(|_| before.out_of_step & bit(barrier.family) == 0)
                .map_or(before, |scope| before.lined_up(scope)),
            MemoryEvent::OutOfStep(family, limit) => before.meet(State {
                limit,
                out_of_step: bit(family),
            }),
            MemoryEvent::Call(callee) => self.crossings.get(callee.index()).map_or(before, |it| {
                let [if_held, if_free] = it.at_return[usize::from(before.out_of_step)];
                State {
                    limit: before.limit.max(if_held.limit).min(if_free.limit),
                    out_of_step: if_held.out_of_step,
                }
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
