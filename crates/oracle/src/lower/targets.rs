//! The intrinsics of AMDGPU and NVPTX, as their instruction sets define them.

use wavelens_llvm::Instruction;

use super::instructions::binary;
use super::{Lowering, copy};
use crate::execute::runtime;
use crate::program::Binary::{self, And, LShr, Mul, Or, Shl, Xor};
use crate::program::{Collective, Direction, Op, Query, Register, Shuffle};

fn axis(word: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|&axis| axis == word)
}

pub(super) fn pull(data: Register, selector: Register, fallback: Register) -> Op {
    Op::Shuffle {
        how: Shuffle::Pull,
        data,
        selector,
        fallback,
    }
}

impl Lowering<'_> {
    fn along(&mut self, query: Query, word: &str) -> Option<Op> {
        Some(Op::Query(query, self.constant(axis(word)? as u64)))
    }

    fn runtime(&mut self, address: u64) -> Op {
        self.links.asks_runtime = true;
        copy(self.constant(address))
    }

    /// `op` on the call's first argument, in all active lanes.
    pub(super) fn whole_wave(&mut self, op: Collective, inst: Instruction) -> Option<Op> {
        let operands = [self.operand(inst, 1)?, self.constant(u64::MAX)];
        Some(Op::Collective(op, operands))
    }

    /// `words` are those of the name after `llvm.amdgcn.`.
    pub(super) fn amdgpu(&mut self, inst: Instruction, words: [&str; 4]) -> Option<Op> {
        let last_lane = self.links.device.wave as u64 - 1;
        let immediate = |position| inst.operand(position)?.integer().map(|bits| bits as u64);
        Some(match words {
            ["workitem", "id", word, _] => Op::ThreadId(axis(word)?),
            ["workgroup", "id", word, _] => self.along(Query::WorkgroupId, word)?,
            ["dispatch", "ptr", ..] => self.runtime(runtime::DISPATCH_PACKET),
            ["implicitarg", "ptr", ..] => self.runtime(runtime::IMPLICIT_ARGUMENTS),
            ["kernarg", "segment", "ptr", _] => self.runtime(runtime::KERNEL_ARGUMENTS),
            ["queue", "ptr", ..] => self.runtime(runtime::QUEUE),
            ["wavefrontsize", ..] => copy(self.constant(last_lane + 1)),
            ["mbcnt", half @ ("lo" | "hi"), ..] => Op::CountBelow {
                operands: self.operands(inst, 1)?,
                first: if half == "lo" { 0 } else { 32 },
            },
            ["readfirstlane", ..] => self.whole_wave(Collective::FirstLane, inst)?,
            ["readlane", ..] => Op::Collective(Collective::ReadLane, self.operands(inst, 1)?),
            ["ballot", ..] => self.whole_wave(Collective::Ballot, inst)?,
            ["wave", "reduce", op, _] if op != "sub" => {
                self.whole_wave(Collective::Reduce(binary(op.as_bytes())?), inst)?
            }
            ["writelane", ..] => {
                let [value, target, old] = self.operands(inst, 1)?;
                let (value, target) = (self.scalar(value), self.scalar(target));
                let (lane, target) = (self.lane(), self.with_constant(And, target, last_lane));
                let difference = self.arithmetic(Xor, lane, target);
                Op::Select([self.equals(difference, 0), value, old])
            }
            ["inverse", "ballot", ..] => {
                let (mask, lane) = (self.operand(inst, 1)?, self.lane());
                let mask = self.scalar(mask);
                copy(self.field_of(mask, lane, 1))
            }
            ["wave", "shuffle", ..] => {
                let [data, index] = self.operands(inst, 1)?;
                pull(
                    data,
                    self.with_constant(And, index, last_lane),
                    self.unknown,
                )
            }
            ["ds", kind @ ("bpermute" | "permute"), "", _] => {
                let [address, data] = self.operands(inst, 1)?;
                let reach = match self.links.device.permutes_halves {
                    true => 31,
                    false => last_lane,
                };
                let index = self.with_constant(LShr, address, 2);
                Op::Shuffle {
                    how: match kind {
                        "permute" => Shuffle::Push,
                        _ => Shuffle::Pull,
                    },
                    data,
                    selector: self.lane_within(reach, index),
                    fallback: self.constant(0),
                }
            }
            ["ds", "swizzle", ..] => {
                let source = match immediate(2)? {
                    pattern @ 0x8000..=0x80ff => self.lane_in_quad(pattern),
                    pattern @ ..0x8000 => {
                        let lane = self.lane();
                        let steps = [(And, pattern), (Or, pattern >> 5), (Xor, pattern >> 10)];
                        let apply = |lane, (op, bits)| self.with_constant(op, lane, bits);
                        let index = steps.into_iter().fold(lane, apply);
                        self.lane_within(31, index)
                    }
                    _ => return None,
                };
                pull(self.operand(inst, 1)?, source, self.constant(0))
            }
            ["update", "dpp", ..] if [immediate(4), immediate(5)] == [Some(15); 2] => {
                let [old, data] = self.operands(inst, 1)?;
                let source = self.lane_in_quad(immediate(3).filter(|&pattern| pattern < 256)?);
                pull(
                    data,
                    source,
                    [old, self.constant(0)][immediate(6)? as usize % 2],
                )
            }
            [kind @ ("permlane16" | "permlanex16"), ..] => {
                let [old, data, low, high] = self.operands(inst, 1)?;
                let high = self.with_constant(Shl, high, 32);
                let (table, lane) = (self.arithmetic(Or, low, high), self.lane());
                let (table, place) = (self.scalar(table), self.with_constant(And, lane, 15));
                let index = self.field_of(table, place, 4);
                let source = self.lane_within(15, index);
                let row = if kind == "permlanex16" { 16 } else { 0 };
                let fallback = match (immediate(5)?, immediate(6)?) {
                    (0, 0) => old,
                    (0, _) => self.constant(0),
                    _ => self.unknown,
                };
                pull(data, self.with_constant(Xor, source, row), fallback)
            }
            ["permlane64", ..] => {
                let lane = self.lane();
                let source = self.with_constant(Xor, lane, 32 & last_lane);
                pull(self.operand(inst, 1)?, source, self.unknown)
            }
            ["wqm", "vote", ..] => {
                let (quad, lane) = (self.constant(0b1111), self.lane());
                let start = self.with_constant(And, lane, !3);
                let operands = [self.operand(inst, 1)?, self.arithmetic(Shl, quad, start)];
                Op::Collective(Collective::Reduce(Or), operands)
            }
            ["endpgm", ..] => Op::Kill(self.constant(0)),
            ["kill", ..] => Op::Kill(self.operand(inst, 1)?),
            ["wqm", "demote", ..] => Op::Demote(self.operand(inst, 1)?),
            _ => return None,
        })
    }

    pub(super) fn special_register(&mut self, register: &str, word: &str) -> Option<Op> {
        Some(match register {
            "tid" => Op::ThreadId(axis(word)?),
            "ctaid" => self.along(Query::WorkgroupId, word)?,
            "ntid" => self.along(Query::LocalSize, word)?,
            "nctaid" => self.along(Query::NumWorkgroups, word)?,
            "laneid" => Op::LaneId,
            "warpsize" => copy(self.constant(32)),
            _ => return None,
        })
    }

    /// `words` are those of the name after `llvm.nvvm.`.
    pub(super) fn nvptx(&mut self, arguments: &[Register], words: [&str; 4]) -> Option<Op> {
        let (op, data, members) = match words {
            ["activemask", ..] => {
                let operands = [self.constant(1), self.constant(u64::MAX)];
                return Some(Op::Collective(Collective::Ballot, operands));
            }
            ["exit", ..] => return Some(Op::Kill(self.constant(0))),
            ["vote", "ballot", "sync", _] => (Collective::Ballot, 1, 0),
            ["vote", "all", "sync", _] => (Collective::Reduce(And), 1, 0),
            ["vote", "any", "sync", _] => (Collective::Reduce(Or), 1, 0),
            ["match", "any", "sync", "i32"] => (Collective::Match, 1, 0),
            ["redux", "sync", op, ""] => (Collective::Reduce(binary(op.as_bytes())?), 0, 1),
            ["shfl", "sync", kind, _] => {
                let direction = match kind {
                    "idx" => Direction::Index,
                    "up" => Direction::Up,
                    "down" => Direction::Down,
                    "bfly" => Direction::Butterfly,
                    _ => return None,
                };
                let [members, data, selector, control] = *arguments.first_chunk()?;
                return Some(Op::Shuffle {
                    how: Shuffle::Segmented(direction, [control, members]),
                    data,
                    selector,
                    fallback: self.unknown,
                });
            }
            _ => return None,
        };
        let operands = [*arguments.get(data)?, *arguments.get(members)?];
        Some(Op::Collective(op, operands))
    }

    pub(super) fn lane(&mut self) -> Register {
        self.temporary(64, Op::LaneId)
    }

    /// An operand that the instruction takes from a scalar register. The compiler gets it there by
    /// reading the first active lane.
    pub(super) fn scalar(&mut self, operand: Register) -> Register {
        let operands = [operand, self.constant(u64::MAX)];
        self.temporary(64, Op::Collective(Collective::FirstLane, operands))
    }

    /// The own lane, with the bits of `reach` taken from `index`.
    fn lane_within(&mut self, reach: u64, index: Register) -> Register {
        let lane = self.lane();
        let start = self.with_constant(And, lane, !reach);
        let offset = self.with_constant(And, index, reach);
        self.arithmetic(Binary::Or, start, offset)
    }

    /// `pattern` has two bits for each lane of a quad.
    fn lane_in_quad(&mut self, pattern: u64) -> Register {
        let (table, lane) = (self.constant(pattern), self.lane());
        let place = self.with_constant(And, lane, 3);
        let index = self.field_of(table, place, 2);
        self.lane_within(3, index)
    }

    /// Entry `place` of a table with entries of `width` bits.
    fn field_of(&mut self, table: Register, place: Register, width: u64) -> Register {
        let shift = self.with_constant(Mul, place, width);
        let shifted = self.arithmetic(LShr, table, shift);
        self.with_constant(And, shifted, (1 << width) - 1)
    }
}
