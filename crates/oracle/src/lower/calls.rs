//! Lowers calls: to the module's own functions, and to the intrinsics that the executor knows.

use wavelens_llvm::{Instruction, OperandKind, Shape};

use super::instructions::binary;
use super::{Lowering, width};
use crate::mix;
use crate::program::{Binary, Collective, Flags, Op, Shuffle};

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: Instruction) -> Option<(u32, Op)> {
        let result_width = match inst.stated_type().shape() {
            Shape::Function(result) => width(result),
            _ => width(inst.stated_type()),
        };
        let name = match inst.operand(0)?.kind() {
            OperandKind::Function(callee) if callee.is_definition() => {
                // A `byval` argument is a copy, which the executor does not make.
                let copies = callee.parameters().any(|p| p.attributes.has("byval"));
                if !copies {
                    let arguments = inst.arguments().map(|a| self.register(a)).collect();
                    return Some((64, Op::Call(self.links.routine(callee), arguments)));
                }
                None
            }
            OperandKind::Function(callee) => Some(callee.name()),
            OperandKind::UndeclaredIntrinsic(name) => Some(name),
            _ => None,
        };
        let intrinsic = name.as_deref().and_then(|name| name.strip_prefix(b"llvm."));
        let intrinsic = intrinsic.and_then(|name| str::from_utf8(name).ok());
        if let Some(name) = intrinsic
            && let Some(op) = self.intrinsic(inst, name)
            && let Some(width) = result_width.or((!inst.has_result()).then_some(64))
        {
            return Some((width, op));
        }

        let takes_pointer = (inst.arguments()).any(|a| matches!(a.ty().shape(), Shape::Pointer(_)));
        let may_write = match intrinsic {
            Some(name) => takes_pointer && !name.starts_with("lifetime."),
            None => true,
        };
        if may_write {
            self.temporary(64, Op::Clobber);
        }
        None
    }

    /// `name` lacks its `llvm.`.
    fn intrinsic(&mut self, inst: Instruction, name: &str) -> Option<Op> {
        let mut words = [""; 6];
        let name = name.strip_prefix("nvvm.read.ptx.").unwrap_or(name);
        (words.iter_mut().zip(name.split('.'))).for_each(|(word, text)| *word = text);
        let axis = |word| ["x", "y", "z"].iter().position(|&axis| axis == word);
        let first = |lowering: &mut Self| Some([lowering.operand(inst, 1)?, lowering.unknown]);

        Some(match words {
            ["amdgcn", "workitem", "id", word, ..] | ["sreg", "tid", word, ..] => {
                Op::ThreadId(axis(word)?)
            }
            ["amdgcn", "workgroup", "id", word, ..] | ["sreg", "ctaid", word, ..] => {
                Op::Launch(mix(1, axis(word)? as u64))
            }
            ["sreg", "laneid", ..] => Op::LaneId,
            ["amdgcn", "mbcnt", half @ ("lo" | "hi"), ..] => Op::CountBelow {
                operands: self.operands(inst, 1)?,
                first: if half == "lo" { 0 } else { 32 },
            },
            ["amdgcn", "readfirstlane", ..] => Op::Collective(Collective::FirstLane, first(self)?),
            ["amdgcn", "readlane", ..] => {
                Op::Collective(Collective::ReadLane, self.operands(inst, 1)?)
            }
            ["amdgcn", "ballot", ..] => Op::Collective(Collective::Ballot, first(self)?),
            ["amdgcn", "wave", "reduce", op, ..] if op != "sub" => {
                Op::Collective(Collective::Reduce(binary(op.as_bytes())?), first(self)?)
            }
            ["amdgcn", "ds", "bpermute", "", ..] => {
                let [selector, data] = self.operands(inst, 1)?;
                Op::Shuffle(Shuffle::ByteAddress, [data, selector])
            }
            ["amdgcn", "kill", ..] => Op::Kill(self.operand(inst, 1)?),
            ["amdgcn", "wqm", "demote", ..] => Op::Demote(self.operand(inst, 1)?),
            ["nvvm", "activemask", ..] => {
                Op::Collective(Collective::Ballot, [self.constant(1), self.unknown])
            }
            ["nvvm", "vote", kind, "sync", ..] if is_full_warp(inst) => {
                let op = match kind {
                    "ballot" => Collective::Ballot,
                    "all" => Collective::Reduce(Binary::And),
                    "any" => Collective::Reduce(Binary::Or),
                    _ => return None,
                };
                Op::Collective(op, [self.operand(inst, 2)?, self.unknown])
            }
            ["nvvm", "shfl", "sync", kind, ..] if is_full_warp(inst) => {
                // The last operand says how the warp is cut up. These values leave it whole.
                let how = match (kind, inst.operand(4)?.integer()?) {
                    ("idx", 31) => Shuffle::Index,
                    ("up", 0) => Shuffle::Up,
                    ("down", 31) => Shuffle::Down,
                    ("bfly", 31) => Shuffle::Butterfly,
                    _ => return None,
                };
                Op::Shuffle(how, self.operands(inst, 2)?)
            }
            [op @ ("umin" | "umax" | "smin" | "smax"), ..] => {
                let operands = self.operands(inst, 1)?;
                Op::Binary(binary(op.as_bytes())?, Flags::default(), operands)
            }
            _ => return None,
        })
    }
}

/// Whether the member mask of an NVPTX `.sync` operation names every lane.
fn is_full_warp(inst: Instruction) -> bool {
    inst.operand(1).and_then(|mask| mask.integer()) == Some(u32::MAX.into())
}
