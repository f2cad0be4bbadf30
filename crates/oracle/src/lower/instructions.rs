//! Lowers the instructions that are neither phis, calls nor terminators.

use wavelens_core::Block;
use wavelens_llvm::{Instruction, Opcode, OperandKind, Shape};

use super::composites::is_composite;
use super::{Lowering, region, width};
use crate::program::{Binary, Comparison, Flags, Op, Register};

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, block: Block, inst: Instruction) {
        use Opcode::*;
        let lowered = match inst.opcode() {
            Call => self.call(inst),
            Load => self.load(inst),
            Store => self.store(inst),
            AtomicRmw | CmpXchg => self.atomic(inst),
            FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FPTrunc | FPExt | FPToUI | FPToSI
            | UIToFP | SIToFP => self.float_instruction(inst),
            _ if is_composite(inst) => self.composite(inst),
            _ => (self.operation(inst)).map(|(width, op)| self.emit(inst, width, op)),
        };
        if lowered.is_none() {
            self.has_gaps |= inst.has_result();
            self.lacking.push((block.index(), name_of(inst)));
            self.forget_what_is_written(inst);
        }
    }

    fn operation(&mut self, inst: Instruction) -> Option<(u32, Op)> {
        let stated = width(inst.stated_type());
        let op = match inst.opcode() {
            Opcode::Fence => return Some((64, Op::Fence(self.access(inst)))),
            Opcode::Freeze => Op::Freeze(self.operand(inst, 0)?),
            Opcode::Alloca => {
                let count = self.operand(inst, 0).unwrap_or_else(|| self.constant(1));
                let size = self.layout(inst.stated_type())?.size;
                return Some((64, Op::Allocate(size, count)));
            }
            Opcode::IntToPtr
                if matches!(inst.stated_type().shape(), Shape::Pointer(Some(3 | 5))) =>
            {
                let space = self.scalars(inst.stated_type())?.first()?.space?;
                Op::Aperture(self.operand(inst, 0)?, region(space)?)
            }
            Opcode::GetElementPtr => return Some((64, self.address(inst)?)),
            Opcode::Select => Op::Select(self.operands(inst, 0)?),
            Opcode::ICmp => {
                let how = comparison(inst.keywords().last()?)?;
                Op::Compare(how, flags(inst), self.operands(inst, 0)?)
            }
            opcode @ (Opcode::Trunc
            | Opcode::ZExt
            | Opcode::SExt
            | Opcode::PtrToInt
            | Opcode::PtrToAddr
            | Opcode::IntToPtr
            | Opcode::BitCast
            | Opcode::AddrSpaceCast) => Op::Resize {
                from: width(inst.operand(0)?.ty())?,
                operand: self.operand(inst, 0)?,
                signed: opcode == Opcode::SExt,
                flags: flags(inst),
            },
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
}

/// What to call `inst` if the executor lacks it.
fn name_of(inst: Instruction) -> String {
    let callee = inst.operand(0).filter(|_| inst.opcode() == Opcode::Call);
    match callee.map(|callee| (callee, callee.kind())) {
        Some((_, OperandKind::InlineAsm(_))) => "inline asm".to_owned(),
        Some((callee, _)) => callee.text().to_string(),
        None => {
            let opcode = inst.keywords().next().unwrap_or_default();
            format!("`{opcode}` of {}", inst.stated_type().text())
        }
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

pub(super) fn comparison(predicate: &[u8]) -> Option<Comparison> {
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

pub(super) fn flags(inst: Instruction) -> Flags {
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
