//! Lowers vectors, arrays and structures to their scalars, each of which is known or not by itself.

use std::ops::Range;
use std::rc::Rc;

use wavelens_llvm::{Instruction, Opcode, Operand, OperandKind, Shape, Type};

use super::constants::Literal;
use super::instructions::{binary, comparison, flags};
use super::layout::{Layout, Scalar};
use super::{Lowering, width};
use crate::execute::arithmetic::truncate;
use crate::program::{Binary, Op, Register};

/// Whether an instruction other than a phi, a call, a load or a store works on a composite.
pub(super) fn is_composite(inst: Instruction) -> bool {
    let is_composite = |ty: Type| matches!(ty.text().last(), Some(b'>' | b'}' | b']'));
    let is_named = |ty: Type| ty.text().starts_with(b"%") && ty.shape() == Shape::Named;
    let second = usize::from(inst.opcode() == Opcode::Select);
    let mut types = (inst.operand(second).map(Operand::ty).into_iter()).chain([inst.stated_type()]);
    !matches!(inst.opcode(), Opcode::Alloca | Opcode::GetElementPtr)
        && (inst.opcode().is_pure() || inst.opcode() == Opcode::Freeze)
        && types.any(|ty| is_composite(ty) || is_named(ty))
}

impl Lowering<'_> {
    pub(super) fn layout(&mut self, ty: Type) -> Option<Rc<Layout>> {
        self.links.layouts.of(self.module, ty)
    }

    pub(super) fn scalars(&mut self, ty: Type) -> Option<Vec<Scalar>> {
        self.layout(ty)?.scalars.clone()
    }

    /// The registers of the reader's value `value`, of type `ty`. One that is beyond the executor
    /// has a single register, which stays unknown.
    pub(super) fn registers_of(&mut self, value: usize, ty: Type) -> Range<Register> {
        if width(ty).is_some() {
            return value..value + 1;
        }
        match self.scalars(ty) {
            Some(scalars) => self.parts_of(value, scalars.len()),
            None => value..value + 1,
        }
    }

    pub(super) fn parts_of(&mut self, value: usize, count: usize) -> Range<Register> {
        self.has_gaps = true;
        let fresh = self.num_registers..self.num_registers + count;
        let parts = self.parts.entry(value).or_insert(fresh.clone()).clone();
        // In ill-typed code the counts can disagree. Then this mention gets registers of its own.
        if parts == fresh || parts.len() != count {
            self.num_registers = fresh.end;
            return fresh;
        }
        parts
    }

    /// A register for each scalar of `operand`.
    pub(super) fn parts(&mut self, operand: Operand) -> Vec<Register> {
        let is_scalar = width(operand.ty()).is_some();
        let Some(scalars) = (!is_scalar).then(|| self.scalars(operand.ty())).flatten() else {
            return vec![self.register(operand)];
        };
        if let OperandKind::Local(value) = operand.kind() {
            return self.parts_of(value.index(), scalars.len()).collect();
        }
        self.has_gaps = true;
        let literals = self.literals(operand).unwrap_or_default();
        let register = |(literal, scalar): (_, &Scalar)| self.literal(literal, scalar.width);
        (literals.into_iter().zip(&scalars)).map(register).collect()
    }

    /// Each scalar of a composite constant, where it is known.
    fn literals(&mut self, constant: Operand) -> Option<Vec<Option<Literal>>> {
        let pieces = self.links.pieces(self.module, constant.into());
        let literal = |scalar: Scalar| {
            let mut before = pieces.iter().filter(|it| it.offset <= scalar.offset);
            Some(
                before
                    .find(|it| scalar.offset - it.offset < it.length)?
                    .literal,
            )
        };
        Some(
            self.scalars(constant.ty())?
                .into_iter()
                .map(literal)
                .collect(),
        )
    }

    pub(super) fn composite(&mut self, inst: Instruction) -> Option<()> {
        self.has_gaps = true;
        let first = inst.operand(0)?;
        let (mut parts, scalars) = (self.parts(first), self.scalars(first.ty())?);
        let mut operand = |position| Some(self.parts(inst.operand(position)?));
        let (second, third) = (operand(1), operand(2));
        let mut is_scalar = false;
        let place = |position| usize::try_from(inst.operand(position)?.integer()?).ok();
        match inst.opcode() {
            Opcode::ExtractValue => {
                let (range, ty) = self.field(inst, 1)?;
                (parts, is_scalar) = (parts.get(range)?.to_vec(), width(ty).is_some());
            }
            Opcode::InsertValue => {
                let (field, new) = (parts.get_mut(self.field(inst, 2)?.0)?, second?);
                (field.len() == new.len()).then(|| field.copy_from_slice(&new))?;
            }
            Opcode::ExtractElement if place(1).is_some() => {
                (parts, is_scalar) = (vec![*parts.get(place(1)?)?], true);
            }
            Opcode::InsertElement if place(2).is_some() => {
                *parts.get_mut(place(2)?)? = *second?.first()?;
            }
            Opcode::ExtractElement => {
                let index = *second?.first()?;
                let chosen = (0..).zip(parts).fold(self.unknown, |rest, (place, part)| {
                    let is_chosen = self.equals(index, place);
                    self.temporary(64, Op::Select([is_chosen, part, rest]))
                });
                (parts, is_scalar) = (vec![chosen], true);
            }
            Opcode::InsertElement => {
                // An index beyond the end makes the whole vector poison.
                let (new, index) = (*second?.first()?, *third?.first()?);
                let last = (parts.len() as u64).checked_sub(1)?;
                let clamped = self.with_constant(Binary::UMin, index, last);
                let excess = self.arithmetic(Binary::Sub, index, clamped);
                let fits = self.equals(excess, 0);
                for (place, part) in (0..).zip(&mut parts) {
                    let is_chosen = self.equals(index, place);
                    let chosen = self.temporary(64, Op::Select([is_chosen, new, *part]));
                    *part = self.temporary(64, Op::Select([fits, chosen, self.unknown]));
                }
            }
            Opcode::ShuffleVector => {
                parts.extend(second?);
                let (mask, width) = (self.literals(inst.operand(2)?)?, scalars.first()?.width);
                let pick = |index| match index {
                    Some(Literal::Bits(index)) => parts.get(usize::try_from(index).ok()?).copied(),
                    undefined => Some(self.literal(undefined, width)),
                };
                parts = mask.into_iter().map(pick).collect::<Option<_>>()?;
            }
            Opcode::Select => {
                let choices = parts.iter().cycle().zip(second?).zip(third?);
                let choose = |((&c, yes), no)| self.temporary(64, Op::Select([c, yes, no]));
                parts = choices.map(choose).collect();
            }
            Opcode::Freeze => {
                (parts.iter_mut()).for_each(|part| *part = self.temporary(64, Op::Freeze(*part)));
            }
            Opcode::BitCast => {
                let targets = self.scalars(inst.stated_type())?;
                let repack = |target| self.repack(&parts, &scalars, target);
                parts = targets.into_iter().map(repack).collect();
                is_scalar = width(inst.stated_type()).is_some();
            }
            opcode @ (Opcode::Trunc | Opcode::ZExt | Opcode::SExt) => {
                let to = self.scalars(inst.stated_type())?.first()?.width;
                for (part, scalar) in parts.iter_mut().zip(scalars) {
                    let resize = Op::Resize {
                        operand: *part,
                        from: scalar.width,
                        signed: opcode == Opcode::SExt,
                        flags: flags(inst),
                    };
                    *part = self.temporary(to, resize);
                }
            }
            opcode => {
                for ((part, other), scalar) in parts.iter_mut().zip(second?).zip(scalars) {
                    let (flags, operands) = (flags(inst), [*part, other]);
                    let op = match opcode {
                        Opcode::ICmp => {
                            Op::Compare(comparison(inst.keywords().last()?)?, flags, operands)
                        }
                        _ => Op::Binary(binary(inst.keywords().next()?)?, flags, operands),
                    };
                    *part = self.temporary(scalar.space.map_or(scalar.width, |_| 64), op);
                }
            }
        }
        self.define(inst, is_scalar, &parts);
        Some(())
    }

    /// The scalars and the type of the field that the operands from `first` on name.
    fn field<'i>(&mut self, inst: Instruction<'i>, first: usize) -> Option<(Range<usize>, Type<'i>)>
    where
        Self: 'i,
    {
        let module = self.body.function().module();
        let (mut start, mut ty) = (0, inst.operand(0)?.ty());
        for index in inst.operands().skip(first) {
            let OperandKind::FieldIndex(index @ ..=4096) = index.kind() else {
                return None;
            };
            let index = index as usize;
            ty = match module.named_type(ty).unwrap_or(ty).shape() {
                Shape::Array(_, element) => {
                    start += index * self.scalars(element)?.len();
                    element
                }
                Shape::Struct { fields, .. } => {
                    for &field in fields.get(..index)? {
                        start += self.scalars(field)?.len();
                    }
                    *fields.get(index)?
                }
                _ => return None,
            };
        }
        Some((start..start + self.scalars(ty)?.len(), ty))
    }

    /// The bits of `target`, gathered from the parts that overlap it.
    fn repack(&mut self, parts: &[Register], scalars: &[Scalar], target: Scalar) -> Register {
        let end = |scalar: &Scalar| scalar.offset + u64::from(scalar.width);
        let mut bits = self.constant(0);
        for (&part, source) in parts.iter().zip(scalars) {
            if source.offset < end(&target) && target.offset < end(source) {
                let shift = match source.offset < target.offset {
                    true => Binary::LShr,
                    false => Binary::Shl,
                };
                let moved = self.with_constant(shift, part, source.offset.abs_diff(target.offset));
                bits = self.arithmetic(Binary::Or, bits, moved);
            }
        }
        let width = target.space.map_or(target.width, |_| 64);
        self.with_constant(Binary::And, bits, truncate(u64::MAX, width))
    }
}
