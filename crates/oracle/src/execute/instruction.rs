//! What each instruction does to a group of converged threads.

use super::arithmetic::{binary, compare, resize, truncate};
use super::memory::{Memory, PRIVATE, SPACING};
use super::{Fate, Frame, MAX_CALL_DEPTH, Machine, Store};
use crate::program::{Collective, Flags, Inst, Op, Register, Shuffle};
use crate::{bits, mix};

/// Stack slots lie beyond whatever the arguments point to.
const STACK: u64 = PRIVATE + (1 << 56);

impl<'p> Machine<'p> {
    /// Gives the threads that go on.
    pub(super) fn execute(&mut self, frame: &mut Frame<'p>, inst: &Inst, group: u64) -> u64 {
        let Inst { result, width, .. } = *inst;
        match inst.op {
            Op::Binary(op, flags, [a, b]) => frame.set_each(result, group, |f, t| {
                binary(op, flags, width, f.get(a, t)?, f.get(b, t)?)
            }),
            Op::Compare(how, flags, [a, b]) => frame.set_each(result, group, |f, t| {
                compare(how, flags, width, f.get(a, t)?, f.get(b, t)?)
            }),
            Op::Resize {
                operand,
                from,
                signed,
                flags,
            } => frame.set_each(result, group, |f, t| {
                resize(f.get(operand, t)?, from, width, signed, flags)
            }),
            Op::Select([condition, yes, no]) => frame.set_each(result, group, |f, t| {
                f.get(if f.get(condition, t)? == 1 { yes } else { no }, t)
            }),
            Op::Launch(fact) => {
                frame.set_each(result, group, |_, _| Some(mix(self.launch.seed, fact) % 4));
            }
            Op::ThreadId(axis) => {
                let stride: usize = self.launch.shape[..axis].iter().product();
                let size = self.launch.shape[axis];
                frame.set_each(result, group, |_, t| Some((t / stride % size) as u64));
            }
            Op::LaneId => frame.set_each(result, group, |_, t| Some(t as u64)),
            Op::CountBelow {
                operands: [mask, base],
                first,
            } => frame.set_each(result, group, |f, t| {
                let count = (f.get(mask, t)? & ((1 << t) - 1) >> first).count_ones();
                Some(truncate(f.get(base, t)? + u64::from(count), width))
            }),
            Op::Collective(op, operands) => {
                let value = collective(frame, op, operands, width, group);
                frame.set_each(result, group, |_, _| value);
            }
            Op::Shuffle(how, [data, selector]) => frame.set_each(result, group, |f, t| {
                let source = source_lane(how, t, f.get(selector, t)?);
                (group >> source & 1 == 1).then(|| f.get(data, source))?
            }),
            Op::Allocate => {
                self.ticks += 1;
                frame.set_each(result, group, |_, _| Some(STACK + self.ticks * SPACING));
            }
            Op::Load { address, volatile } => {
                self.ticks += u64::from(volatile);
                let moment = mix(self.launch.seed, self.ticks);
                frame.set_each(result, group, |f, t| {
                    // The world outside rewrites volatile memory between any two loads.
                    let bits = match f.get(address, t)? {
                        at if volatile && !Memory::is_private(at) => mix(moment, at),
                        at => self.memory.load(t, at, width)?,
                    };
                    Some(truncate(bits, width))
                });
            }
            Op::Store { address, value } => {
                for t in bits(group) {
                    self.store(t, frame.get(address, t), width, frame.get(value, t));
                }
            }
            Op::Atomic(op, [address, operand]) => frame.set_each(result, group, |f, t| {
                let (address, operand) = (f.get(address, t), f.get(operand, t));
                let old = address.and_then(|address| self.memory.load(t, address, width));
                let new = match op {
                    Some(op) => (old.zip(operand))
                        .and_then(|(a, b)| binary(op, Flags::default(), width, a, b)),
                    None => operand,
                };
                self.store(t, address, width, new);
                old
            }),
            Op::Call(callee, ref arguments) => {
                return self.call_routine(frame, callee, arguments, result, group);
            }
            Op::Clobber => self.memory.clobber(),
            Op::Kill(lives) | Op::Demote(lives) => {
                let known = group & frame.known[lives];
                self.end(group & !known, Fate::Stuck);
                let dying = bits(known).filter(|&t| frame.get(lives, t) == Some(0));
                let dying = dying.fold(0, |dying, thread| dying | 1 << thread);
                if matches!(inst.op, Op::Demote(_)) {
                    self.helpers |= dying;
                    return known;
                }
                self.end(dying, Fate::Killed);
                return known & !dying;
            }
        }
        group
    }

    fn store(&mut self, thread: usize, address: Option<u64>, width: u32, value: Option<u64>) {
        if !address.is_some_and(Memory::is_private) {
            if self.helpers >> thread & 1 == 1 {
                return;
            }
            self.run.stores.push(Store {
                thread,
                address,
                value,
            });
        }
        match address {
            Some(address) => self.memory.store(thread, address, width, value),
            None => self.memory.clobber(),
        }
    }

    fn call_routine(
        &mut self,
        caller: &mut Frame<'p>,
        callee: usize,
        arguments: &[Register],
        result: Register,
        group: u64,
    ) -> u64 {
        if caller.depth == MAX_CALL_DEPTH || group == 0 {
            return 0;
        }
        let routine = &self.program.routines[callee];
        let mut frame = Frame::new(routine, caller.threads, caller.depth + 1);
        for (parameter, &argument) in routine.arguments.iter().zip(arguments) {
            frame.set_each(parameter.register, group, |_, t| caller.get(argument, t));
        }
        let returned = self.call(&mut frame, &routine.hierarchy, group);
        caller.set_each(result, returned, |_, t| frame.get(frame.returned, t));
        returned
    }
}

fn collective(
    frame: &Frame,
    op: Collective,
    [data, selector]: [Register; 2],
    width: u32,
    group: u64,
) -> Option<u64> {
    let first = bits(group).next()?;
    match op {
        Collective::FirstLane => frame.get(data, first),
        Collective::ReadLane => {
            let lane = frame.get(selector, first)?;
            frame.get(data, bits(group).find(|&thread| thread as u64 == lane)?)
        }
        Collective::Ballot => bits(group).try_fold(0, |ballot, thread| {
            Some(truncate(ballot | frame.get(data, thread)? << thread, width))
        }),
        Collective::Reduce(op) => (bits(group).skip(1))
            .try_fold(frame.get(data, first)?, |a, t| {
                binary(op, Flags::default(), width, a, frame.get(data, t)?)
            }),
    }
}

/// Shuffles work within 32 lanes, and a lane that would read beyond them reads itself.
fn source_lane(how: Shuffle, thread: usize, selector: u64) -> usize {
    let (lane, step) = (thread % 32, (selector % 32) as usize);
    let source = match how {
        Shuffle::ByteAddress => return (selector / 4 % 64) as usize,
        Shuffle::Index => step,
        Shuffle::Up => lane.wrapping_sub(step),
        Shuffle::Down => lane + step,
        Shuffle::Butterfly => lane ^ step,
    };
    thread - lane + if source < 32 { source } else { lane }
}
