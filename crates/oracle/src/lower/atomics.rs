//! Lowers atomic operations and fences, with the order that they give memory.

use wavelens_llvm::{Body, Instruction, Opcode, Operand};

use super::instructions::binary;
use super::{Lowering, format, maths, width};
use crate::program::{Access, Binary, Maths, Op, Update};

/// For each value, whether a branch's condition is computed from it.
fn deciding_values(body: &Body) -> Vec<bool> {
    let terminators = body.blocks().map(|block| body.terminator(block));
    let branches = terminators.filter(|it| matches!(it.opcode(), Opcode::Br | Opcode::Switch));
    let mut open: Vec<_> = branches.filter_map(|it| it.operand(0)?.value()).collect();
    let mut decides = vec![false; body.num_values()];
    while let Some(value) = open.pop() {
        if !std::mem::replace(&mut decides[value.index()], true)
            && let Some(inst) = body.defining_inst(value).map(|it| body.instruction(it))
            && (inst.opcode().is_pure() || inst.opcode() == Opcode::Phi)
        {
            open.extend(inst.operands().filter_map(Operand::value));
        }
    }
    decides
}

impl Lowering<'_> {
    pub(super) fn relaxed_update(&mut self, inst: Instruction) -> Access {
        let deciding = (self.deciding).get_or_insert_with(|| deciding_values(self.body));
        Access {
            is_atomic: true,
            is_update: true,
            decides: deciding[inst.value().index()],
            ..Access::PLAIN
        }
    }

    /// The access that a load, a store, an atomic operation or a fence makes.
    pub(super) fn access(&mut self, inst: Instruction) -> Access {
        let is_update = !matches!(inst.opcode(), Opcode::Load | Opcode::Store);
        if !is_update && !inst.has_keyword("atomic") && !inst.has_keyword("volatile") {
            return Access::PLAIN;
        }
        let mut words = inst.text().split(|&c| c == b',' || c.is_ascii_whitespace());
        let ordering = words.find_map(|word| match word {
            b"monotonic" => Some((false, false)),
            b"acquire" => Some((true, false)),
            b"release" => Some((false, true)),
            b"acq_rel" | b"seq_cst" => Some((true, true)),
            _ => None,
        });
        let (acquires, releases) = ordering.unwrap_or_default();
        Access {
            is_update,
            acquires,
            releases,
            ..self.relaxed_update(inst)
        }
    }

    /// An `atomicrmw` or a `cmpxchg`.
    pub(super) fn atomic(&mut self, inst: Instruction) -> Option<()> {
        let (ty, access) = (inst.operand(1)?.ty(), self.access(inst));
        let bits = self.scalars(ty).filter(|_| width(ty).is_some())?[0].width;
        // A short pointer would lose its region.
        (Some(bits) == width(ty)).then_some(())?;
        if inst.opcode() == Opcode::CmpXchg {
            let [address, expected, new] = self.operands(inst, 0)?;
            let op = Op::Atomic(Update::IfEqual(expected), [address, new], access);
            let old = self.temporary(bits, op);
            let difference = self.arithmetic(Binary::Xor, old, expected);
            let is_swapped = self.equals(difference, 0);
            self.define(inst, false, &[old, is_swapped]);
            return Some(());
        }
        let name = str::from_utf8(inst.keywords().last()?).ok()?;
        let update = match (name, format(ty), binary(name.as_bytes())) {
            ("xchg", ..) => Update::Exchange,
            (_, Some(format), _) => Update::Maths(Maths::Real(format, maths::real(name)?)),
            (_, _, Some(op)) => Update::Binary(op),
            _ => Update::Maths(Maths::Integer(maths::integer(name)?)),
        };
        let operands = self.operands(inst, 0)?;
        let old = self.temporary(bits, Op::Atomic(update, operands, access));
        self.define(inst, true, &[old]);
        Some(())
    }
}
