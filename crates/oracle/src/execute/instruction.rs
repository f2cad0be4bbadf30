//! What each instruction does to a group of converged threads.

use super::arithmetic::{binary, compare, resize, truncate};
use super::float::apply;
use super::memory::Bytes;
use super::{Fate, Frame, Machine, those};
use crate::program::{Content, Inst, Op, Query};
use crate::{bits, mix};

impl<'p> Machine<'p> {
    /// Gives the threads that go on.
    pub(super) fn execute(&mut self, frame: &mut Frame<'p>, inst: &Inst, group: u64) -> u64 {
        let Inst { result, width, .. } = *inst;
        let roster = &self.run.roster;
        match inst.op {
            Op::Binary(op, flags, [a, b]) => frame.compute(result, group, |f, t| {
                binary(op, flags, width, f.get(a, t)?, f.get(b, t)?)
            }),
            Op::Compare(how, flags, [a, b]) => frame.compute(result, group, |f, t| {
                compare(how, flags, width, f.get(a, t)?, f.get(b, t)?)
            }),
            Op::Resize {
                operand,
                from,
                signed,
                flags,
            } => frame.compute(result, group, |f, t| {
                resize(f.get(operand, t)?, from, width, signed, flags)
            }),
            Op::Select([condition, yes, no]) => frame.compute(result, group, |f, t| {
                f.get(if f.get(condition, t)? == 1 { yes } else { no }, t)
            }),
            Op::Aperture(pointer, region) => frame.compute(result, group, |f, t| {
                let offset = truncate(f.get(pointer, t)?, 32);
                Some(if offset == 0 { 0 } else { region + offset })
            }),
            Op::Apply(maths, [a, b, c]) => frame.compute(result, group, |f, t| {
                apply(maths, width, [f.get(a, t)?, f.get(b, t)?, f.get(c, t)?])
            }),
            Op::Freeze(operand) => {
                frame.set_each(result, group, |f, t| f.bytes(operand, t).drawn_value(8))
            }
            Op::Texel(content, key) => frame.set_each(result, group, |f, t| {
                let noise = mix(self.launch.seed, f.get(key, t)?);
                Some(match content {
                    Content::Float(format) => format.draw(noise),
                    _ => truncate(noise % 4096, width),
                })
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
                frame.slots.extend(slot);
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
            Op::Load {
                address,
                access,
                content,
            } => {
                self.ticks += u64::from(access.is_atomic);
                for t in bits(group) {
                    let load = |at| self.load(t, at, width.div_ceil(8).into(), access, content);
                    let bytes = frame.get(address, t).map_or_else(Bytes::default, load);
                    frame.set_bytes(result, t, width, bytes);
                }
            }
            Op::Store {
                address,
                value,
                access,
            } => {
                for t in bits(group) {
                    let (at, bytes) = (frame.get(address, t), frame.bytes(value, t));
                    self.write(t, at, width.div_ceil(8).into(), bytes, access);
                }
            }
            Op::Atomic(update, operands, access) => {
                for t in bits(group) {
                    let old = self.update(frame, t, width, (update, operands, access));
                    frame.set_bytes(result, t, width, old);
                }
            }
            // These concern only the order in which threads run.
            Op::Call { .. } | Op::Fence(_) | Op::Barrier(_) | Op::MayWait => {}
            Op::When(predicate, ref inner) => {
                let known = group & frame.known[predicate];
                self.end(group & !known, Fate::Stuck);
                let chosen = those(known, |t| frame.get(predicate, t) == Some(1));
                return self.execute(frame, inner, chosen) | known & !chosen;
            }
            Op::Assume(condition) => {
                let holds = those(group, |t| frame.get(condition, t) == Some(1));
                self.end(group & !holds, Fate::Unreachable);
                return holds;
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
}
