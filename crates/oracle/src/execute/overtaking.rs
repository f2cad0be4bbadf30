//! Runs in which subgroups overtake each other, and lanes too where the hardware lets them.
//!
//! Converged executions then happen at different times, so such a run has two passes. The first
//! runs the threads under a random schedule, and records what each reads from shared memory. The
//! second runs them in step, gives each what it read in the first, and compares them as usual.

use std::collections::VecDeque;

use fastrand::Rng;
use wavelens_core::Scope;

use super::control::Activation;
use super::memory::Bytes;
use super::races::Races;
use super::{Machine, those};
use crate::bits;
use crate::program::Op;

pub(super) enum Timing {
    InStep,
    Recording(Recording),
    Replaying(Replay),
}

pub(super) struct Recording {
    pub races: Races,
    reads: Replay,
}

impl Recording {
    pub fn log(&mut self, thread: usize, at: u64, bytes: Bytes) -> Bytes {
        self.reads.0[thread].push_back((at, bytes));
        bytes
    }
}

/// For each thread, where it read and what it got. Beyond the end, all that it reads is unknown.
pub(super) struct Replay(Vec<VecDeque<(u64, Bytes)>>);

impl Replay {
    pub fn next(&mut self, thread: usize, at: u64) -> Bytes {
        match self.0[thread].pop_front() {
            Some((recorded, bytes)) if recorded == at => bytes,
            _ => {
                self.0[thread].clear();
                Bytes::default()
            }
        }
    }
}

/// Why some threads hand control back to the scheduler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    /// They made an atomic access. Without races, the order of nothing else matters.
    Yielded,
    /// These threads wait for the rest of a scope.
    AtBarrier(Scope, u64),
    /// They have ended, or the executor cannot follow them. They are not scheduled again.
    Stopped,
}

/// Threads that run in step: a subgroup, or a single lane.
struct Unit<'p> {
    threads: u64,
    stack: Vec<Activation<'p>>,
    pause: Pause,
}

impl<'p> Machine<'p> {
    /// The first pass. Gives nothing if there was a data race.
    pub(super) fn record(mut self) -> Option<Replay> {
        let roster = &self.run.roster;
        let units: Vec<u64> = match self.program.device.has_independent_lanes {
            true => (0..roster.len()).map(|thread| 1 << thread).collect(),
            false => roster.subgroups.iter().map(|it| it.threads).collect(),
        };
        self.timing = Timing::Recording(Recording {
            races: Races::new(roster.len()),
            reads: Replay(vec![VecDeque::new(); roster.len()]),
        });
        let all_entering = roster.entering;
        let start = |threads: u64| Unit {
            threads,
            stack: vec![self.enter(threads)],
            pause: Pause::Yielded,
        };
        let entering = units.into_iter().map(|threads| threads & all_entering);
        let mut units: Vec<_> = entering.filter(|&it| it != 0).map(start).collect();

        let mut rng = Rng::with_seed(self.launch.seed);
        let mut chosen = rng.usize(..units.len());
        while self.steps_left > 0 && !self.memory.is_clobbered {
            let ready = those(u64::MAX >> (64 - units.len()), |unit| {
                units[unit].pause == Pause::Yielded
            });
            if ready == 0 {
                break;
            }
            if ready >> chosen & 1 == 0 || rng.bool() {
                chosen = bits(ready).nth(rng.usize(..ready.count_ones() as usize))?;
            }
            let unit = &mut units[chosen];
            unit.pause = self.advance(&mut unit.stack);
            if let Pause::AtBarrier(scope, group) = unit.pause {
                self.try_to_pass(&mut units, self.peers(scope, group), scope);
            }
        }
        match self.timing {
            Timing::Recording(done) if !done.races.is_found => Some(done.reads),
            _ => None,
        }
    }

    /// The threads that run in the same `scope` as the first of `group`.
    fn peers(&self, scope: Scope, group: u64) -> u64 {
        let (roster, first) = (&self.run.roster, group.trailing_zeros() as usize);
        let workgroup = |thread: usize| roster.places[thread].workgroup;
        match scope {
            Scope::Workgroup => those(roster.entering, |t| workgroup(t) == workgroup(first)),
            _ => roster.subgroup(first).threads & roster.entering,
        }
    }

    fn try_to_pass(&mut self, units: &mut [Unit], peers: u64, scope: Scope) {
        let mut concerned = units.iter().filter(|unit| unit.threads & peers != 0);
        if concerned.all(|unit| unit.pause == Pause::AtBarrier(scope, unit.threads))
            && let Timing::Recording(recording) = &mut self.timing
        {
            recording.races.barrier(peers);
            let concerned = units.iter_mut().filter(|unit| unit.threads & peers != 0);
            concerned.for_each(|unit| unit.pause = Pause::Yielded);
        }
    }

    /// What `op`, which `group` has just run, means for the schedule.
    pub(super) fn schedule(&mut self, op: &Op, group: u64) -> Option<Pause> {
        match (&mut self.timing, op) {
            (Timing::InStep, _) => None,
            (Timing::Replaying(_), &Op::Barrier(scope)) => {
                // Nothing is promised after a barrier that threads do not pass together.
                let misses = |t: usize| self.peers(scope, 1 << t) & self.alive & !group != 0;
                if bits(group).any(misses) {
                    self.timing = Timing::Replaying(Replay(vec![VecDeque::new(); 64]));
                }
                None
            }
            (Timing::Replaying(_), _) => None,
            (Timing::Recording(_), _) if group == 0 => None,
            (Timing::Recording(recording), op) => match *op {
                Op::Fence(access) => {
                    bits(group).for_each(|thread| recording.races.fence(thread, access));
                    None
                }
                Op::Barrier(scope) => Some(Pause::AtBarrier(scope, group)),
                Op::Load { access, .. } | Op::Store { access, .. } | Op::Atomic(_, _, access) => {
                    access.is_atomic.then_some(Pause::Yielded)
                }
                Op::Clobber | Op::MayWait | Op::WorkgroupReduce(..) => Some(Pause::Stopped),
                Op::Collective(..) | Op::Shuffle { .. } => {
                    (self.program.device.has_independent_lanes).then_some(Pause::Stopped)
                }
                _ => None,
            },
        }
    }
}
