//! Lowers the instructions that are neither phis, calls nor terminators.

use wavelens_llvm::{Instruction, Opcode, Shape};

use super::layout::Layout;
use super::{Lowering, width};
use crate::program::{Binary, Comparison, Flags, Inst, Op, Register};

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, inst: Instruction) {
        match self.operation(inst) {
            Some((width, op)) if inst.has_result() => {
                let result = inst.value().index();
                self.insts.push(Inst { result, width, op });
            }
            Some((width, op)) => drop(self.temporary(width, op)),
            None => {
                self.has_gaps |= inst.has_result();
                self.forget_what_is_written(inst);
            }
        }
    }

    fn operation(&mut self, inst: Instruction) -> Option<(u32, Op)> {
        let stated = width(inst.stated_type());
        let op = match inst.opcode() {
            Opcode::Call => return self.call(inst),
            Opcode::Alloca => return Some((64, Op::Allocate)),
            Opcode::GetElementPtr => return Some((64, self.address(inst)?)),
            Opcode::Select => Op::Select(self.operands(inst, 0)?),
            Opcode::ICmp => {
                let how = comparison(inst.keywords().last()?)?;
                Op::Compare(how, flags(inst), self.operands(inst, 0)?)
            }
            // A frozen `undef` stays unknown, since a difference in it would rest on the `undef`.
            opcode @ (Opcode::Trunc
            | Opcode::ZExt
            | Opcode::SExt
            | Opcode::PtrToInt
            | Opcode::PtrToAddr
            | Opcode::IntToPtr
            | Opcode::BitCast
            | Opcode::AddrSpaceCast
            | Opcode::Freeze) => Op::Resize {
                from: width(inst.operand(0)?.ty())?,
                operand: self.operand(inst, 0)?,
                signed: opcode == Opcode::SExt,
                flags: flags(inst),
            },
            Opcode::Load => Op::Load {
                address: self.operand(inst, 0)?,
                volatile: inst.has_keyword("volatile"),
            },
            Opcode::Store => {
                let [value, address] = self.operands(inst, 0)?;
                Op::Store { address, value }
            }
            Opcode::AtomicRmw => {
                let op = match &**inst.keywords().last()? {
                    b"xchg" => None,
                    name => Some(binary(name)?),
                };
                let width = width(inst.operand(1)?.ty())?;
                return Some((width, Op::Atomic(op, self.operands(inst, 0)?)));
            }
            _ => {
                let op = binary(inst.keywords().next()?)?;
                Op::Binary(op, flags(inst), self.operands(inst, 0)?)
            }
        };
        Some((stated?, op))
    }

    pub(super) fn operands<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
    ) -> Option<[Register; N]> {
        let mut registers = [0; N];
        for (position, register) in (first..).zip(&mut registers) {
            *register = self.operand(inst, position)?;
        }
        Some(registers)
    }

    fn address(&mut self, inst: Instruction) -> Option<Op> {
        let module = self.body.function().module();
        let plain = Flags::default();
        width(inst.operand(0)?.ty())?;
        let mut address = self.operand(inst, 0)?;
        let mut shape = Shape::Array(0, inst.stated_type());
        let mut offset = 0_u64;
        for index in inst.operands().skip(1) {
            let inner = match shape {
                Shape::Array(_, element) | Shape::Vector(_, element) => {
                    let widen = Op::Resize {
                        from: width(index.ty())?,
                        operand: self.register(index),
                        signed: true,
                        flags: plain,
                    };
                    let stride = self.constant(Layout::of(module, element)?.size);
                    let index = self.temporary(64, widen);
                    let step = self.temporary(64, Op::Binary(Binary::Mul, plain, [index, stride]));
                    address = self.temporary(64, Op::Binary(Binary::Add, plain, [address, step]));
                    element
                }
                Shape::Struct { packed, fields } => {
                    let field = usize::try_from(index.integer()?).ok()?;
                    let start = Layout::offset(module, fields.get(..=field)?, packed)?;
                    offset = offset.wrapping_add(start);
                    fields[field]
                }
                _ => return None,
            };
            shape = module.named_type(inner).unwrap_or(inner).shape();
        }
        let offset = self.constant(offset);
        Some(Op::Binary(Binary::Add, plain, [address, offset]))
    }

    /// Makes unknown the memory that an instruction beyond the executor may write.
    fn forget_what_is_written(&mut self, inst: Instruction) {
        let (address, value) = match inst.opcode() {
            Opcode::Store => (1, 0),
            Opcode::AtomicRmw | Opcode::CmpXchg => (0, 1),
            Opcode::VaArg => {
                self.temporary(64, Op::Clobber);
                return;
            }
            _ => return,
        };
        let module = self.body.function().module();
        let layout = inst.operand(value).and_then(|v| Layout::of(module, v.ty()));
        match (self.operand(inst, address), layout) {
            (
                Some(address),
                Some(Layout {
                    size: size @ ..=1024,
                    ..
                }),
            ) => {
                let value = self.unknown;
                self.temporary(size as u32 * 8, Op::Store { address, value })
            }
            _ => self.temporary(64, Op::Clobber),
        };
    }
}

/// The operation that an opcode, an `atomicrmw` or an intrinsic calls `name`.
pub(super) fn binary(name: &[u8]) -> Option<Binary> {
    Some(match name {
        b"add" => Binary::Add,
        b"sub" => Binary::Sub,
        b"mul" => Binary::Mul,
        b"udiv" => Binary::UDiv,
        b"sdiv" => Binary::SDiv,
        b"urem" => Binary::URem,
        b"srem" => Binary::SRem,
        b"shl" => Binary::Shl,
        b"lshr" => Binary::LShr,
        b"ashr" => Binary::AShr,
        b"and" => Binary::And,
        b"or" => Binary::Or,
        b"xor" => Binary::Xor,
        b"umin" => Binary::UMin,
        b"umax" => Binary::UMax,
        b"smin" | b"min" => Binary::SMin,
        b"smax" | b"max" => Binary::SMax,
        _ => return None,
    })
}

fn comparison(predicate: &[u8]) -> Option<Comparison> {
    let (less, equal, greater) = match predicate {
        b"eq" => (false, true, false),
        b"ne" => (true, false, true),
        [_, b'l', bound] => (true, *bound == b'e', false),
        [_, b'g', bound] => (false, *bound == b'e', true),
        _ => return None,
    };
    Some(Comparison {
        signed: predicate[0] == b's',
        less,
        equal,
        greater,
    })
}

fn flags(inst: Instruction) -> Flags {
    let mut flags = Flags::default();
    for keyword in inst.keywords() {
        match &**keyword {
            b"nuw" => flags.no_unsigned_wrap = true,
            b"nsw" => flags.no_signed_wrap = true,
            b"exact" | b"disjoint" | b"nneg" | b"samesign" => flags.strict = true,
            _ => {}
        }
    }
    flags
}
