//! Upper bounds and trailing zeros of integers, which show that a flag such as `nuw` always holds.

use wavelens_core::{BuiltIn, Function as _, GroupShape};
use wavelens_llvm::{Instruction, Opcode, Operand, Shape, Subject, Type};

use crate::llvm::{calls, instructions};

/// No AMDGPU launches larger groups.
const MAX_THREADS: u32 = 1024;

/// The flags that make a result poison for some operands.
const FLAGS: [&str; 11] = [
    "disjoint", "exact", "fast", "inbounds", "ninf", "nnan", "nneg", "nsw", "nusw", "nuw",
    "samesign",
];

/// The most threads that a workgroup has along each axis.
#[derive(Clone, Copy)]
pub(in crate::llvm) struct IdBounds([u32; 3]);

impl IdBounds {
    /// Every launch that runs `function` has one of the `shapes`, unless there are none.
    pub fn new(function: &Subject<'_>, shapes: &[GroupShape]) -> Self {
        let geometry = function.meanings().map(|it| it.geometry());
        let geometry = geometry.unwrap_or_default();
        let most = geometry.max_threads.unwrap_or(MAX_THREADS);
        Self([0, 1, 2].map(|axis| {
            let stated = shapes.iter().map(|it| it.0[axis].unwrap_or(most)).max();
            geometry.required.0[axis].or(stated).unwrap_or(most)
        }))
    }
}

/// An integer of at most 64 bits, read without a sign. The fields are wide enough for any product.
#[derive(Clone, Copy)]
struct Integer {
    max: u128,
    trailing_zeros: u32,
}

impl Integer {
    fn up_to(max: u128) -> Self {
        Self {
            max,
            trailing_zeros: 0,
        }
    }

    fn shares_no_bit_with(self, other: Self) -> bool {
        self.max >> other.trailing_zeros == 0 || other.max >> self.trailing_zeros == 0
    }
}

/// The number with all the bits of `ty` set, if that is an integer of at most 64.
fn all_ones(ty: Type<'_>) -> Option<u128> {
    match ty.shape() {
        Shape::Integer(bits @ 1..=64) => Some((1 << bits) - 1),
        _ => None,
    }
}

/// The amount of a shift, if it is a constant below the width.
fn shift_amount(shift: Instruction<'_>) -> Option<u32> {
    let amount = shift.operand(1)?;
    let width = all_ones(amount.ty())?.count_ones();
    u32::try_from(amount.integer()?)
        .ok()
        .filter(|&it| it < width)
}

pub(super) struct Bounds {
    /// For each value.
    known: Vec<Option<Integer>>,
    /// For each instruction.
    is_id: Vec<bool>,
}

impl Bounds {
    /// One sweep in the order of the text, in which a value that comes later can be anything.
    pub fn new(function: &Subject<'_>, ids: IdBounds) -> Self {
        let body = function.body();
        let mut bounds = Self {
            known: vec![None; body.num_values()],
            is_id: vec![false; body.num_insts()],
        };
        for inst in instructions(body).filter(|it| it.has_result()) {
            let built_in = built_in(function, inst);
            bounds.is_id[inst.id().index()] = built_in.is_some_and(BuiltIn::is_thread_id);
            bounds.known[inst.value().index()] = match built_in {
                Some(BuiltIn::LocalId(axis)) => {
                    (ids.0.get(axis)).map(|it| Integer::up_to(it.saturating_sub(1).into()))
                }
                Some(BuiltIn::Lane) => Some(Integer::up_to(63)),
                _ => bounds.of_result(inst),
            };
        }
        bounds
    }

    /// Whether `inst` reads a thread id.
    pub fn is_id(&self, inst: Instruction<'_>) -> bool {
        self.is_id[inst.id().index()]
    }

    fn of(&self, operand: Option<Operand<'_>>) -> Option<Integer> {
        let operand = operand?;
        let ones = all_ones(operand.ty())?;
        let constant = operand.integer().map(|max| Integer {
            max,
            trailing_zeros: max.trailing_zeros().min(64),
        });
        let known = operand.value().and_then(|it| self.known[it.index()]);
        Some(constant.or(known).unwrap_or(Integer::up_to(ones)))
    }

    fn of_result(&self, inst: Instruction<'_>) -> Option<Integer> {
        let ones = (inst.opcode().is_pure()).then(|| all_ones(inst.stated_type()))??;
        let (a, b) = (self.of(inst.operand(0))?, || self.of(inst.operand(1)));
        let zeros = a.trailing_zeros;
        let (max, trailing_zeros) = match inst.opcode() {
            Opcode::Add | Opcode::Or | Opcode::Xor => {
                (a.max + b()?.max, zeros.min(b()?.trailing_zeros))
            }
            Opcode::And => (a.max.min(b()?.max), zeros.max(b()?.trailing_zeros)),
            Opcode::Mul => (a.max * b()?.max, zeros + b()?.trailing_zeros),
            Opcode::Shl => (a.max << shift_amount(inst)?, zeros + shift_amount(inst)?),
            Opcode::LShr => (a.max >> shift_amount(inst)?, 0),
            Opcode::UDiv => (a.max.checked_div(inst.operand(1)?.integer()?)?, 0),
            Opcode::URem => (a.max.min(b()?.max.saturating_sub(1)), 0),
            Opcode::ZExt | Opcode::Trunc => (a.max, zeros),
            Opcode::SExt if a.max <= all_ones(inst.operand(0)?.ty())? >> 1 => (a.max, zeros),
            Opcode::SExt => (ones, zeros),
            _ => return None,
        };
        Some(Integer {
            max: max.min(ones),
            trailing_zeros: trailing_zeros.min(64),
        })
    }

    /// Whether `inst`, which computes its result from its operands alone, can give poison though
    /// they are defined.
    pub fn may_make_poison(&self, inst: Instruction<'_>) -> bool {
        let has_flag = inst
            .keywords()
            .any(|word| FLAGS.iter().any(|it| word == it));
        match inst.opcode() {
            Opcode::FPToSI | Opcode::FPToUI | Opcode::ExtractElement | Opcode::InsertElement => {
                true
            }
            Opcode::Shl | Opcode::LShr | Opcode::AShr if shift_amount(inst).is_none() => true,
            _ => has_flag && self.flags_hold(inst) != Some(true),
        }
    }

    fn flags_hold(&self, inst: Instruction<'_>) -> Option<bool> {
        let (a, b) = (self.of(inst.operand(0))?, || self.of(inst.operand(1)));
        let positive = all_ones(inst.operand(0)?.ty())? >> 1;
        let limit = all_ones(inst.stated_type()).map(|it| it >> u32::from(inst.has_keyword("nsw")));
        let is_only_signed = !inst.has_keyword("nuw");
        Some(match inst.opcode() {
            Opcode::Add => {
                let is_negative = inst.operand(1)?.integer().is_some_and(|it| it > positive);
                a.shares_no_bit_with(b()?)
                    || a.max + b()?.max <= limit?
                    || (is_only_signed && a.max <= positive && is_negative)
            }
            Opcode::Sub => is_only_signed && a.max.max(b()?.max) <= positive,
            Opcode::Or => a.shares_no_bit_with(b()?),
            Opcode::Mul => a.max * b()?.max <= limit?,
            Opcode::Shl => a.max << shift_amount(inst)? <= limit?,
            Opcode::LShr | Opcode::AShr => a.trailing_zeros >= shift_amount(inst)?,
            Opcode::Trunc => a.max <= limit?,
            Opcode::ZExt | Opcode::UIToFP => a.max <= positive,
            Opcode::ICmp => a.max.max(b()?.max) <= positive,
            _ => false,
        })
    }
}

/// The front end describes built-ins only at full precision, so the intrinsics go by their names.
fn built_in(function: &Subject<'_>, inst: Instruction<'_>) -> Option<BuiltIn> {
    (inst.opcode() == Opcode::Call).then_some(())?;
    let is_id = |axis: &u8| {
        calls(inst, |name| {
            name.strip_prefix(b"llvm.amdgcn.workitem.id.") == Some(&[*axis])
        })
    };
    let named = b"xyz".iter().position(is_id).map(BuiltIn::LocalId);
    named.or_else(|| function.meanings()?.built_in(inst.value()))
}
