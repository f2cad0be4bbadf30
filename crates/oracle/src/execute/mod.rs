//! Runs a subgroup of threads in maximal convergence, and records where converged threads differ.
//!
//! Sets of threads are bit masks. A thread's number is its lane.

pub(crate) mod arithmetic;
mod instruction;
pub(crate) mod memory;

use self::memory::Memory;
use crate::hierarchy::Hierarchy;
use crate::program::{ArgumentKind, Code, Edge, Exit, Program, Register, Routine};
use crate::{Subject, Subjects, bits, mix};

/// Calls nest no deeper, which also bounds the executor's own recursion.
const MAX_CALL_DEPTH: usize = 24;

/// The inputs of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Decides the arguments and what memory holds.
    pub seed: u64,
    /// How many threads run, from 1 to 64. They are the first of their workgroup.
    pub threads: usize,
    /// The workgroup's size along each axis.
    pub shape: [usize; 3],
    /// After this many blocks, the threads that are running are given up.
    pub max_steps: usize,
}

impl Launch {
    /// A row of `threads` threads.
    pub fn new(seed: u64, threads: usize, max_steps: usize) -> Self {
        let threads = threads.clamp(1, 64);
        Self {
            seed,
            threads,
            shape: [threads, 1, 1],
            max_steps,
        }
    }

    /// What `thread` gets for argument number `index` of `routine`.
    pub(crate) fn argument(&self, routine: &Routine, index: usize, thread: usize) -> Option<u64> {
        let argument = &routine.arguments[index];
        let noise = mix(self.seed, index as u64);
        let own = match argument.is_shared {
            true => noise,
            false => mix(noise, thread as u64),
        };
        let object = (index as u64 + 1) * memory::SPACING;
        let offset = if argument.is_shared { 0 } else { own % 64 * 16 };
        match argument.kind {
            ArgumentKind::Bits(width) => {
                let bits = if noise >> 63 == 0 { own % 8 } else { own };
                Some(arithmetic::truncate(bits, width))
            }
            ArgumentKind::Pointer => Some(memory::BUFFERS + object + offset),
            ArgumentKind::PrivatePointer => Some(memory::PRIVATE + object + offset),
            ArgumentKind::Unsupported => None,
        }
    }
}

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

/// Two converged executions that disagreed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub subject: Subject,
    pub threads: [usize; 2],
    /// For a branch, the two targets.
    pub values: [u64; 2],
    /// How much of the trace leads up to it.
    pub steps: usize,
}

/// What happened in one run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// How each thread ended.
    pub fates: Vec<Fate>,
    /// The stores, in the order in which they happened.
    pub stores: Vec<Store>,
    /// What two converged threads both had a known result for.
    pub(crate) compared: Subjects,
    /// The first difference on each subject.
    pub(crate) differences: Vec<Difference>,
    /// Each block of the main function that ran, with its threads.
    pub(crate) trace: Vec<(usize, u64)>,
}

impl Program {
    /// Runs the threads of `launch`, which converge as LLVM's cycle hierarchy says.
    pub fn run(&self, launch: &Launch) -> Run {
        self.run_under(&self.main().hierarchy, launch)
    }

    pub(crate) fn run_under(&self, hierarchy: &Hierarchy, launch: &Launch) -> Run {
        let launch = Launch {
            threads: launch.threads.clamp(1, 64),
            shape: launch.shape.map(|size| size.max(1)),
            ..*launch
        };
        let main = self.main();
        let everyone = u64::MAX >> (64 - launch.threads);
        let mut frame = Frame::new(main, launch.threads, 0);
        for (index, argument) in main.arguments.iter().enumerate() {
            let value = |_: &Frame, thread| launch.argument(main, index, thread);
            frame.set_each(argument.register, everyone, value);
        }
        let mut machine = Machine {
            program: self,
            launch,
            memory: Memory::new(launch.seed),
            steps_left: launch.max_steps,
            ticks: 0,
            helpers: 0,
            differed: Subjects::default(),
            run: Run {
                fates: vec![Fate::GivenUp; launch.threads],
                stores: Vec::new(),
                compared: Subjects::default(),
                differences: Vec::new(),
                trace: Vec::with_capacity(64),
            },
        };
        for thread in bits(machine.call(&mut frame, hierarchy, everyone)) {
            machine.run.fates[thread] = Fate::Returned(frame.get(frame.returned, thread));
        }
        machine.end(machine.helpers, Fate::Killed);
        machine.run
    }
}

/// The registers of one call.
struct Frame<'p> {
    routine: &'p Routine,
    threads: usize,
    depth: usize,
    bits: Vec<u64>,
    /// For each register, the threads in which it is known.
    known: Vec<u64>,
    /// An extra register for the return value. Those after it hold phis' operands in transit.
    returned: Register,
}

impl<'p> Frame<'p> {
    fn new(routine: &'p Routine, threads: usize, depth: usize) -> Self {
        let in_transit = routine.blocks.iter().map(|code| code.arrivals.len()).max();
        let registers = routine.num_registers + 1 + in_transit.unwrap_or(0);
        let mut frame = Self {
            routine,
            threads,
            depth,
            bits: vec![0; registers * threads],
            known: vec![0; registers],
            returned: routine.num_registers,
        };
        for &(register, constant) in &routine.constants {
            frame.bits[register * threads..][..threads].fill(constant);
            frame.known[register] = u64::MAX;
        }
        frame
    }

    fn get(&self, register: Register, thread: usize) -> Option<u64> {
        let is_known = self.known[register] >> thread & 1 == 1;
        is_known.then(|| self.bits[register * self.threads + thread])
    }

    fn set_each(
        &mut self,
        register: Register,
        group: u64,
        mut value: impl FnMut(&Self, usize) -> Option<u64>,
    ) {
        let mut known = self.known[register] & !group;
        for thread in bits(group) {
            if let Some(bits) = value(self, thread) {
                self.bits[register * self.threads + thread] = bits;
                known |= 1 << thread;
            }
        }
        self.known[register] = known;
    }

    fn copy(&mut self, to: Register, from: Register, group: u64) {
        self.set_each(to, group, |frame, thread| frame.get(from, thread));
    }

    fn cross(&mut self, edge: &Edge, group: u64) {
        let in_transit = self.returned + 1..;
        for (spare, &(_, operand)) in in_transit.clone().zip(&edge.moves) {
            self.copy(spare, operand, group);
        }
        for (spare, &(phi, _)) in in_transit.zip(&edge.moves) {
            self.copy(phi, spare, group);
        }
    }
}

struct Machine<'p> {
    program: &'p Program,
    launch: Launch,
    memory: Memory,
    steps_left: usize,
    /// Counts volatile loads and allocations, each of which gives something new.
    ticks: u64,
    /// The demoted threads.
    helpers: u64,
    differed: Subjects,
    run: Run,
}

impl<'p> Machine<'p> {
    /// Runs `callers` through the frame's routine. Gives those that returned.
    fn call(&mut self, frame: &mut Frame<'p>, hierarchy: &Hierarchy, callers: u64) -> u64 {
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
                continue;
            }
            self.steps_left -= 1;

            let block = hierarchy.order[rank];
            let code = &frame.routine.blocks[block];
            if frame.depth == 0 {
                self.run.trace.push((block, group));
            }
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
                Exit::Return(value) => {
                    if let Some(value) = *value {
                        frame.copy(frame.returned, value, group);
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
                    if frame.depth == 0 {
                        self.observe_branch(block, code, &choices, group);
                    }
                    while let Some(first) = bits(group).next() {
                        let along = bits(group).filter(|&t| choices[t] == choices[first]);
                        let along = along.fold(0, |along, thread| along | 1 << thread);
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
    }

    fn observe_register(&mut self, frame: &Frame, register: Register, group: u64) {
        if frame.depth == 0
            && let Some(subject) = frame.routine.subject(register)
        {
            let values = &frame.bits[register * frame.threads..];
            self.observe(subject, group & frame.known[register], |t| values[t]);
        }
    }

    fn observe_branch(&mut self, block: usize, code: &Code, choices: &[usize], group: u64) {
        let target = |thread: usize| code.edges[choices[thread]].target as u64;
        self.observe(Subject::Branch(block), group, target);
    }

    fn observe(&mut self, subject: Subject, group: u64, value: impl Fn(usize) -> u64) {
        if group & group.wrapping_sub(1) == 0 || self.differed.contains(subject) {
            return;
        }
        self.run.compared.insert(subject);
        let first = group.trailing_zeros() as usize;
        if let Some(other) = bits(group).find(|&thread| value(thread) != value(first)) {
            self.differed.insert(subject);
            self.run.differences.push(Difference {
                subject,
                threads: [first, other],
                values: [value(first), value(other)],
                steps: self.run.trace.len(),
            });
        }
    }
}

fn choose(cases: &[(u64, usize)], value: Option<u64>) -> usize {
    let case = cases.iter().find(|(case, _)| Some(*case) == value);
    case.map_or(0, |&(_, edge)| edge)
}
