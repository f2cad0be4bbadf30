//! What each instruction does to a group of converged threads.

use super::arithmetic::{binary, compare, resize, truncate};
use super::memory::Memory;
use super::{Crew, Fate, Frame, MAX_CALL_DEPTH, Machine, those};
use crate::program::{Flags, Inst, Op, Query, Register};
use crate::{bits, mix};

impl<'p> Machine<'p> {
    /// Gives the threads that go on.
    pub(super) fn execute(&mut self, frame: &mut Frame<'p>, inst: &Inst, group: u64) -> u64 {
        let Inst { result, width, .. } = *inst;
        let roster = &self.run.roster;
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
            Op::Aperture(pointer, region) => frame.set_each(result, group, |f, t| {
                let offset = truncate(f.get(pointer, t)?, 32);
                Some(if offset == 0 { 0 } else { region + offset })
            }),
            Op::Query(query, axis) => frame.set_each(result, group, |f, t| {
                Some(truncate(roster.answer(query, f.get(axis, t)?, t), width))
            }),
            Op::ThreadId(axis) => frame.set_each(result, group, |_, t| {
                Some(roster.answer(Query::LocalId, axis as u64, t))
            }),
            Op::LaneId => frame.set_each(result, group, |_, t| Some(roster.lane(t) as u64)),
            Op::CountBelow {
                operands: [mask, base],
                first,
            } => frame.set_each(result, group, |f, t| {
                let count = (f.get(mask, t)? & ((1 << roster.lane(t)) - 1) >> first).count_ones();
                Some(truncate(f.get(base, t)?.wrapping_add(count.into()), width))
            }),
            Op::Collective(..) | Op::Shuffle { .. } => self.across_lanes(frame, inst, group),
            Op::WorkgroupReduce(op, data) => self.across_workgroups(frame, inst, op, data, group),
            Op::Allocate(size, count) => {
                // Threads keep one stack pointer, so the slot has room for the greediest.
                let most = bits(group).try_fold(0, |most, t| Some(frame.get(count, t)?.max(most)));
                let slot = most.and_then(|count| self.memory.allocate(size.checked_mul(count)?));
                frame.set_each(result, group, |_, _| slot);
            }
            Op::Forget(slot) => {
                for t in bits(group) {
                    match frame.get(slot, t) {
                        Some(slot) => self.memory.forget(roster.viewer(t), slot),
                        None => self.memory.clobber(),
                    }
                }
            }
            Op::Copy(operands) => {
                bits(group).for_each(|t| self.copy(t, operands.map(|r| frame.get(r, t))));
            }
            Op::Fill(operands) => {
                bits(group).for_each(|t| self.fill(t, operands.map(|r| frame.get(r, t))));
            }
            Op::Load { address, volatile } => {
                self.ticks += u64::from(volatile);
                frame.set_each(result, group, |f, t| {
                    self.load(t, f.get(address, t)?, width, volatile)
                });
            }
            Op::Store { address, value } => {
                for t in bits(group) {
                    self.store(t, frame.get(address, t), width, frame.get(value, t));
                }
            }
            Op::Atomic(op, [address, operand]) => frame.set_each(result, group, |f, t| {
                let (address, operand) = (f.get(address, t), f.get(operand, t));
                let old = address.and_then(|address| self.load(t, address, width, false));
                let new = match op {
                    Some(op) => (old.zip(operand))
                        .and_then(|(a, b)| binary(op, Flags::default(), width, a, b)),
                    None => operand,
                };
                self.store(t, address, width, new);
                old
            }),
            Op::Call {
                callee,
                ref arguments,
                ref results,
            } => {
                let (mut open, mut returned) = (group, 0);
                while let Some(first) = bits(open).next() {
                    let address = frame.get(callee, first);
                    let callers = those(open, |t| frame.get(callee, t) == address);
                    returned |= self.call_at(frame, address, arguments, results, callers);
                    open &= !callers;
                }
                for &result in results {
                    self.observe_register(frame, result, returned);
                }
                return returned;
            }
            Op::Clobber => self.memory.clobber(),
            Op::Kill(lives) | Op::Demote(lives) => {
                let known = group & frame.known[lives];
                self.end(group & !known, Fate::Stuck);
                let dying = those(known, |t| frame.get(lives, t) == Some(0));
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

    /// Gives the threads that come back.
    fn call_at(
        &mut self,
        caller: &mut Frame<'p>,
        address: Option<u64>,
        arguments: &[Register],
        results: &[Register],
        group: u64,
    ) -> u64 {
        let callee = address.and_then(Memory::routine_at).filter(|&number| {
            let routine = self.program.routines.get(number);
            routine.is_some_and(|routine| routine.arguments.len() <= arguments.len())
        });
        let Some(callee) = callee else {
            self.memory.clobber();
            results.iter().for_each(|&r| caller.known[r] &= !group);
            return group;
        };
        let is_replaced = self.launch.crew != Crew::First && self.launch.seed & 2 == 0;
        if is_replaced && self.program.routines[callee].is_replaceable {
            // The stand-in does nothing but give each thread a bit of its own.
            let bit = |_: &Frame, t| Some(mix(self.launch.seed, t as u64) & 1);
            results.iter().for_each(|&r| caller.set_each(r, group, bit));
            return group;
        }
        if caller.depth == MAX_CALL_DEPTH {
            self.end(group, Fate::GivenUp);
            return 0;
        }
        let mut frame = Frame::new(self.program, callee, caller.threads, caller.depth + 1);
        for (parameter, &argument) in frame.routine.arguments.iter().zip(arguments) {
            // A scalar register cannot hold what differs within a subgroup.
            let fits = |t| {
                let mut peers = bits(self.run.roster.subgroup(t).threads & group);
                peers.all(|peer| caller.get(argument, peer) == caller.get(argument, t))
            };
            frame.set_each(parameter.register, group, |_, t| {
                (caller.get(argument, t)).filter(|_| !parameter.is_shared || fits(t))
            });
        }
        let returned = self.call(&mut frame, group);
        for (part, &result) in results.iter().enumerate() {
            caller.set_each(result, returned, |_, t| {
                (part < frame.num_results).then(|| frame.get(frame.results + part, t))?
            });
        }
        returned
    }
}
