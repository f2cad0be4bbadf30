//! Calls of intrinsics and built-ins that compute something which the core has a name for.

use std::borrow::Cow;

use bstr::ByteSlice;
use wavelens_core::{Algebra, Arithmetic, Assertion, Inst, LaneAction, LaneOperation, Source};
use wavelens_targets::{Input, LoneInstruction, Maths, is_failed_assertion};

use super::Reader;
use super::arithmetic::width;
use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

/// A function that the target's tables may list, or inline asm that stands for one.
pub(super) enum Callee<'b> {
    Declared(Cow<'b, [u8]>),
    Asm(LoneInstruction),
}

impl Callee<'_> {
    pub fn symbol(&self) -> Option<&str> {
        match self {
            Self::Declared(name) => name.to_str().ok(),
            Self::Asm(lone) => Some(&lone.symbol),
        }
    }
}

fn maths(call: Instruction<'_>) -> Option<Maths> {
    (call.opcode() == Opcode::Call && matches!(call.arguments().len(), 1 | 2)).then_some(())?;
    Maths::of(call.library_callee()?.to_str().ok()?)
}

/// Whether `call` has `count` arguments or more, and so many have the type of its result.
fn keeps_type(call: Instruction<'_>, count: usize) -> bool {
    let is_alike = |it: &Operand<'_>| it.ty() == call.stated_type();
    call.arguments().take(count).filter(is_alike).count() == count
}

fn scalar_bits(ty: Type<'_>) -> Option<u32> {
    match ty.shape() {
        Shape::Integer(bits) | Shape::Float(bits) => Some(bits),
        _ => None,
    }
}

pub(super) fn algebra(inst: Instruction<'_>) -> Algebra {
    let keeps_bits = |operand: Option<Operand<'_>>| {
        let bits = operand.and_then(|it| scalar_bits(it.ty()));
        bits.is_some() && bits == scalar_bits(inst.stated_type())
    };
    let count = inst.arguments().len();
    match (inst.opcode(), maths(inst)) {
        (Opcode::FAdd, _) if inst.has_keyword("contract") || inst.has_keyword("fast") => {
            Algebra::FusableSum
        }
        (Opcode::FAdd, _) => Algebra::Commutative,
        (Opcode::FMul, _) => Algebra::Product,
        (Opcode::BitCast, _) if keeps_bits(inst.operand(0)) => Algebra::Identity,
        (_, Some(Maths::Commutative)) if keeps_type(inst, 2) => Algebra::Commutative,
        (_, Some(Maths::Identity)) if count == 1 && keeps_bits(inst.operand(1)) => {
            Algebra::Identity
        }
        (Opcode::Call, _) => {
            let tested = inst
                .library_callee()
                .and_then(|it| wavelens_targets::tested_regions(std::str::from_utf8(&it).ok()?));
            tested.map_or(Algebra::Other, Algebra::LeadsTo)
        }
        _ => Algebra::Other,
    }
}

impl Reader<'_> {
    pub(super) fn known_callee<'b>(self, call: Instruction<'b>) -> Option<Callee<'b>> {
        let callee = call.operand(0).filter(|_| call.opcode() == Opcode::Call)?;
        let OperandKind::InlineAsm(constraints) = callee.kind() else {
            return call.library_callee().map(Callee::Declared);
        };
        let (code, subtarget) = (callee.asm_template()?, self.setting.subtarget);
        let lone = subtarget.lone_instruction(code.to_str().ok()?, constraints.to_str().ok()?);
        lone.map(Callee::Asm)
    }

    pub(super) fn called_arithmetic(self, call: Instruction<'_>) -> Option<Arithmetic> {
        let width = width(call.stated_type())?;
        let Maths::Integer(operator, count) = maths(call)? else {
            return None;
        };
        let arguments = call.arguments().take(count);
        let operands: Vec<_> = arguments.map(|it| self.source(it)).collect();
        keeps_type(call, count).then(|| Arithmetic::new(operator, width, &operands))
    }

    pub(super) fn lane_operations(self) -> Vec<(Inst, LaneOperation)> {
        let insts = (0..self.body.num_insts()).map(|it| self.body.instruction(Inst::new(it)));
        insts
            .filter(|it| it.opcode() == Opcode::Call && it.has_result())
            .filter_map(|call| Some((call.id(), self.lane_operation(call)?)))
            .collect()
    }

    fn lane_operation(self, call: Instruction<'_>) -> Option<LaneOperation> {
        let (callee, subtarget) = (self.known_callee(call)?, self.setting.subtarget);
        let own = |position| Some(self.source(call.arguments().nth(position)?));
        let operation = subtarget.lane_operation(callee.symbol()?, |position| match &callee {
            Callee::Declared(_) => own(position),
            Callee::Asm(lone) => match *lone.inputs.get(position)? {
                Input::Argument(position) => own(position),
                Input::Bits(bits) => Some(Source::Bits(bits.into())),
            },
        })?;
        // A large vector is passed in memory, and the call then gets its address.
        let is_in_memory = |it: Operand<'_>| matches!(it.ty().shape(), Shape::Pointer(_));
        let fits = match operation.action {
            LaneAction::Ballot if call.stated_type().text() == "<4 x i32>" => true,
            LaneAction::Ballot => width(call.stated_type())? >= subtarget.wave_size(),
            _ => !call.arguments().any(is_in_memory),
        };
        fits.then_some(operation)
    }

    pub(super) fn assertion(self, call: Instruction<'_>) -> Option<Assertion> {
        (call.opcode() == Opcode::Call && !call.has_result()).then_some(())?;
        let callee = match call.operand(0)?.kind() {
            OperandKind::Function(function) => Callee::Declared(function.name()),
            _ => self.known_callee(call)?,
        };
        match callee.symbol()? {
            "llvm.assume" => call.arguments().next()?.value().map(Assertion::Holds),
            symbol => is_failed_assertion(symbol).then_some(Assertion::Fails),
        }
    }
}
