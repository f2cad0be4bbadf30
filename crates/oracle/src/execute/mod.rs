//! Runs threads in maximal convergence, and records where converged threads differ.
//!
//! Threads of all subgroups and workgroups run in step, so the converged executions of every scope
//! meet. Sets of threads are bit masks over the [`Roster`].

mod access;
pub(crate) mod arithmetic;
mod frame;
mod instruction;
mod lanes;
mod launch;
pub(crate) mod memory;
mod observe;
mod roster;

use self::frame::Frame;
pub(crate) use self::launch::Crew;
pub use self::launch::Launch;
use self::memory::Memory;
pub(crate) use self::observe::{Difference, Seen};
pub(crate) use self::roster::Roster;
use crate::hierarchy::Hierarchy;
use crate::program::{Edge, Exit, Program};
use crate::{Subject, bits};

/// Calls nest no deeper, which also bounds the executor's own recursion.
const MAX_CALL_DEPTH: usize = 24;

/// How a thread's run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It returned, with this value if there is one and it is known.
    Returned(Option<u64>),
    /// It was killed, or demoted to a helper.
    Killed,
    /// It reached `unreachable`.
    Unreachable,
    /// It met a branch on an unknown value, or a terminator that the executor lacks.
    Stuck,
    /// It ran out of steps.
    GivenUp,
}

/// A write to memory that other threads can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Store {
    /// The thread that wrote.
    pub thread: usize,
    /// Where it wrote, if known.
    pub address: Option<u64>,
    /// What it wrote, if known.
    pub value: Option<u64>,
}

/// One execution of a block by converged threads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub routine: usize,
    pub block: usize,
    pub group: u64,
}

/// What happened in one run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// How each thread ended.
    pub fates: Vec<Fate>,
    /// The stores, in the order in which they happened.
    pub stores: Vec<Store>,
    /// The differences that were news.
    pub(crate) differences: Vec<Difference>,
    pub(crate) trace: Vec<Step>,
    pub(crate) roster: Roster,
}

impl Program {
    /// Runs the threads of `launch`, which converge as LLVM's cycle hierarchy says.
    pub fn run(&self, launch: &Launch) -> Run {
        self.run_under(&[], launch, &mut Seen::new(self))
    }

    /// `hierarchies` has one for each routine, or ends early to leave the rest with LLVM's.
    pub(crate) fn run_under(
        &self,
        hierarchies: &[&Hierarchy],
        launch: &Launch,
        seen: &mut Seen,
    ) -> Run {
        let roster = Roster::new(launch, &self.device);
        let (threads, entering) = (roster.len(), roster.entering);
        let mut frame = Frame::new(self, 0, threads, 0);
        for (index, argument) in self.main().arguments.iter().enumerate() {
            let value = |_: &Frame, thread| launch.argument(self, &roster, index, thread);
            frame.set_each(argument.register, entering, value);
        }
        let mut machine = Machine {
            program: self,
            hierarchies,
            launch: *launch,
            memory: Memory::new(launch.seed),
            steps_left: launch.max_steps,
            ticks: 0,
            helpers: 0,
            alive: entering,
            lost: 0,
            seen,
            run: Run {
                fates: vec![Fate::GivenUp; threads],
                stores: Vec::new(),
                differences: Vec::new(),
                trace: Vec::with_capacity(64),
                roster,
            },
        };
        for thread in bits(machine.call(&mut frame, entering)) {
            let value = (frame.num_results == 1).then(|| frame.get(frame.results, thread));
            machine.run.fates[thread] = Fate::Returned(value.flatten());
        }
        machine.end(machine.helpers, Fate::Killed);
        machine.run
    }
}

struct Machine<'p> {
    program: &'p Program,
    hierarchies: &'p [&'p Hierarchy],
    launch: Launch,
    memory: Memory,
    steps_left: usize,
    /// Counts volatile loads, each of which gives something new.
    ticks: u64,
    /// The demoted threads.
    helpers: u64,
    /// The threads that entered and have not met a bad end. Those that returned still count.
    alive: u64,
    /// The threads that the executor could not follow. They may be anywhere by now.
    lost: u64,
    seen: &'p mut Seen,
    run: Run,
}

impl<'p> Machine<'p> {
    /// Runs `callers` through the frame's routine. Gives those that returned.
    fn call(&mut self, frame: &mut Frame<'p>, callers: u64) -> u64 {
        let routine = frame.number;
        let chosen = self.hierarchies.get(routine).copied();
        let hierarchy = chosen.unwrap_or(&frame.routine.hierarchy);
        let mut waiting = vec![0_u64; hierarchy.order.len()];
        waiting[0] = callers;
        let (mut rank, mut returned) = (0, 0);
        while let Some(threads) = waiting.get_mut(rank) {
            let mut group = std::mem::take(threads);
            if group == 0 {
                rank += 1;
                continue;
            }
            if self.steps_left == 0 {
                // Those that wait beyond an endless loop still get to run.
                self.steps_left = self.launch.max_steps / 8;
                self.end(group, Fate::GivenUp);
                continue;
            }
            self.steps_left -= 1;

            let block = hierarchy.order[rank];
            let code = &frame.routine.blocks[block];
            self.run.trace.push(Step {
                routine,
                block,
                group,
            });
            self.observe_arrival(routine, block, group, callers);
            for &register in &code.arrivals {
                self.observe_register(frame, register, group);
            }
            for inst in &code.insts {
                group = self.execute(frame, inst, group);
                self.observe_register(frame, inst.result, group);
            }

            let mut send = |frame: &mut Frame, edge: &Edge, group| {
                frame.cross(edge, group);
                waiting[hierarchy.rank[edge.target]] |= group;
                rank = rank.min(hierarchy.rank[edge.target]);
            };
            match &code.exit {
                Exit::Return(values) => {
                    for (result, &value) in (frame.results..).zip(values) {
                        frame.copy(result, value, group);
                    }
                    returned |= group;
                }
                Exit::Unreachable => self.end(group, Fate::Unreachable),
                Exit::Unsupported => self.end(group, Fate::Stuck),
                Exit::Jump => send(frame, &code.edges[0], group),
                Exit::Choose(condition, cases) => {
                    self.end(group & !frame.known[*condition], Fate::Stuck);
                    group &= frame.known[*condition];
                    let mut choices = [0; 64];
                    for thread in bits(group) {
                        choices[thread] = choose(cases, frame.get(*condition, thread));
                    }
                    let target = |thread: usize| code.edges[choices[thread]].target as u64;
                    self.observe(routine, Subject::Branch(block), group, target);
                    while let Some(first) = bits(group).next() {
                        let along = those(group, |t| choices[t] == choices[first]);
                        send(frame, &code.edges[choices[first]], along);
                        group &= !along;
                    }
                }
            }
        }
        returned
    }

    fn end(&mut self, group: u64, fate: Fate) {
        bits(group).for_each(|thread| self.run.fates[thread] = fate);
        self.alive &= !group;
        if fate != Fate::Killed {
            self.lost |= group;
        }
    }
}

/// The members of `set` that pass `test`.
fn those(set: u64, mut test: impl FnMut(usize) -> bool) -> u64 {
    bits(set).fold(0, |passed, member| {
        passed | u64::from(test(member)) << member
    })
}

fn choose(cases: &[(u64, usize)], value: Option<u64>) -> usize {
    let case = cases.iter().find(|(case, _)| Some(*case) == value);
    case.map_or(0, |&(_, edge)| edge)
}
