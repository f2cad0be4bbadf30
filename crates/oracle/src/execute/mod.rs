//! Runs threads in maximal convergence, and records where converged threads differ.
//!
//! Threads of all subgroups and workgroups run in step, so the converged executions of every scope
//! meet. Sets of threads are bit masks over the [`Roster`].

mod access;
pub(crate) mod arithmetic;
mod control;
mod expected;
mod float;
mod frame;
mod instruction;
mod lanes;
mod launch;
pub(crate) mod memory;
mod observe;
mod overtaking;
mod races;
mod roster;
pub(crate) mod runtime;

pub(crate) use self::control::MAX_CALL_DEPTH;
use self::frame::Frame;
pub(crate) use self::launch::Crew;
pub use self::launch::Launch;
use self::memory::Memory;
pub(crate) use self::observe::{Difference, Seen, Visit};
use self::overtaking::Timing;
pub(crate) use self::roster::Roster;
use crate::bits;
use crate::hierarchy::Hierarchy;
use crate::program::Program;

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

/// A read or a write by one thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// Its place in the trace.
    pub step: usize,
    pub thread: usize,
    pub address: u64,
    pub bytes: u64,
    pub is_write: bool,
}

impl Touch {
    pub fn addresses(&self) -> std::ops::Range<u64> {
        self.address..self.address + self.bytes
    }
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
    /// Empty unless the launch asks for them.
    pub(crate) touches: Vec<Touch>,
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
        let mut machine = Machine::new(self, hierarchies, launch, seen);
        if launch.overtakes {
            let unheeded = &mut Seen::new(self);
            match Machine::new(self, hierarchies, launch, unheeded).record() {
                Some(replay) => machine.timing = Timing::Replaying(replay),
                None => return machine.run,
            }
        }
        let entry = machine.enter(machine.alive);
        machine.advance(&mut vec![entry]);
        machine.end(machine.helpers, Fate::Killed);
        machine.run
    }
}

struct Machine<'p> {
    program: &'p Program,
    hierarchies: &'p [&'p Hierarchy],
    launch: Launch,
    memory: Memory<'p>,
    timing: Timing,
    /// The routine and the block that are being run.
    place: (usize, usize),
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
    fn new(
        program: &'p Program,
        hierarchies: &'p [&'p Hierarchy],
        launch: &Launch,
        seen: &'p mut Seen,
    ) -> Self {
        let roster = Roster::new(launch, &program.device);
        let mut memory = Memory::new(*launch, &program.globals);
        if program.asks_runtime {
            runtime::describe_launch(&mut memory, &roster, program.device.code_object_version);
        }
        Self {
            program,
            hierarchies,
            launch: *launch,
            memory,
            timing: Timing::InStep,
            place: (0, 0),
            steps_left: launch.max_steps,
            ticks: 0,
            helpers: 0,
            alive: roster.entering,
            lost: 0,
            seen,
            run: Run {
                fates: vec![Fate::GivenUp; roster.len()],
                stores: Vec::new(),
                differences: Vec::new(),
                trace: Vec::with_capacity(64),
                touches: Vec::new(),
                roster,
            },
        }
    }

    fn end(&mut self, group: u64, fate: Fate) {
        bits(group).for_each(|thread| self.run.fates[thread] = fate);
        self.alive &= !group;
        if fate != Fate::Killed && group != 0 {
            self.lost |= group;
            self.seen.note(self.place, Visit::ended_by(fate));
        }
    }
}

/// The members of `set` that pass `test`.
fn those(set: u64, mut test: impl FnMut(usize) -> bool) -> u64 {
    bits(set).fold(0, |passed, member| {
        passed | u64::from(test(member)) << member
    })
}
