//! Which memory a flat pointer leads to, and which integers are constants, also after they have
//! been through stack slots. `docs/values.md` gives the rules with their reasons.
//!
//! This takes no notice of control flow: a load may give whatever any store puts there.

mod contents;

use std::ops::Range;

use wavelens_core::{Access, Inst, Operator, Source, Value};

use self::contents::Slot;
use super::memory::{address_space, is_on_stack};
use super::regions::{Regions, of_constant};
use super::{Reader, arithmetic, bits, declared_callee, is_thread_memory};
use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::rules::has_attribute;
use crate::types::{Shape, Type};

/// A function that has not settled by then has nothing known of it. A usual one takes four.
const MAX_SWEEPS: usize = 32;
const WHOLE: Range<i64> = i64::MIN..i64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// Undefined, or not yet seen.
    Nothing,
    /// Any flat pointer in it leads to one of these, or is null.
    Outside(Regions),
    /// So many bits into a slot, if that is fixed.
    Slot(u32, Option<i64>),
    Integer(u64),
    /// Anything but an address in a slot that is not lost.
    Unknown,
}

#[derive(Default)]
pub(super) struct Provenance {
    values: Vec<Origin>,
    slots: Vec<Slot>,
    has_changed: bool,
}

impl Provenance {
    pub fn new(reader: Reader<'_>) -> Self {
        let (body, setting) = (reader.body, reader.setting);
        let mut this = Self {
            values: vec![Origin::Nothing; body.num_values()],
            ..Self::default()
        };
        for (index, parameter) in body.function().parameters().enumerate() {
            let is_copy = has_attribute(parameter.attributes, "byval");
            let passed = setting.arguments.get(index).copied().flatten();
            this.values[index] = match passed {
                Some(_) if is_copy && may_hold_flat(parameter.ty) => this.add_slot(true),
                Some(regions) if may_hold_flat(parameter.ty) => Origin::Outside(regions),
                _ => Origin::Unknown,
            };
        }
        let insts = || (0..body.num_insts()).map(|index| body.instruction(Inst::new(index)));
        for inst in insts().filter(|inst| inst.opcode() == Opcode::Alloca) {
            this.values[inst.value().index()] = match reader.access(inst) {
                Some(_) => this.add_slot(false),
                None if is_on_stack(inst) == Some(true) => Origin::Unknown,
                // Then other memories can be a thread's own too.
                None => return Self::default(),
            };
        }
        for _ in 0..MAX_SWEEPS {
            this.has_changed = false;
            for inst in insts().filter(|inst| inst.opcode() != Opcode::Alloca) {
                let found = this.run(reader, inst).unwrap_or_else(|| {
                    (inst.operands()).for_each(|it| this.lose(this.of(reader, it)));
                    Origin::Unknown
                });
                let old = this.values[inst.value().index()];
                let new = this.join(old, found);
                this.values[inst.value().index()] = new;
                this.has_changed |= new != old;
            }
            if !this.has_changed {
                return this;
            }
        }
        Self::default()
    }

    /// Where `pointer` can lead, unless that may be a stack.
    pub fn regions(&self, reader: Reader<'_>, pointer: Operand<'_>) -> Option<Regions> {
        match self.of(reader, pointer) {
            Origin::Outside(regions) => Some(regions),
            // Every thread's copy holds what the host passed for as long as nothing writes to it.
            Origin::Slot(slot, _) => {
                let slot = &self.slots[slot as usize];
                let is_pristine = slot.is_argument && !slot.is_lost && slot.writes.is_empty();
                is_pristine.then_some(Regions::ARGUMENTS)
            }
            _ => None,
        }
    }

    pub fn integer(&self, value: Value) -> Option<u64> {
        match self.values.get(value.index())? {
            &Origin::Integer(bits) => Some(bits),
            _ => None,
        }
    }

    fn add_slot(&mut self, is_argument: bool) -> Origin {
        self.slots.push(Slot {
            is_argument,
            ..Slot::default()
        });
        Origin::Slot(self.slots.len() as u32 - 1, Some(0))
    }

    fn of(&self, reader: Reader<'_>, operand: Operand<'_>) -> Origin {
        match operand.kind() {
            OperandKind::Local(value) => {
                *self.values.get(value.index()).unwrap_or(&Origin::Unknown)
            }
            OperandKind::Undefined => Origin::Nothing,
            OperandKind::Constant if may_hold_flat(operand.ty()) => {
                of_constant(operand.text(), reader.setting.subtarget)
                    .map_or(Origin::Unknown, Origin::Outside)
            }
            OperandKind::Constant => bits(operand).map_or(Origin::Unknown, Origin::Integer),
            _ => Origin::Unknown,
        }
    }

    /// What `inst` gives. `None` if it is not followed, and so loses the slots that it is given.
    fn run(&mut self, reader: Reader<'_>, inst: Instruction<'_>) -> Option<Origin> {
        let operand = |position| Some(self.of(reader, inst.operand(position)?));
        let size = || Some(i64::from(reader.layout(inst.stated_type())?.stored_size()));
        Some(match inst.opcode() {
            Opcode::GetElementPtr => match operand(0)? {
                Origin::Slot(slot, at) => match reader.access(inst)? {
                    Access::Offset { offset, stride, .. } => {
                        let at = at.filter(|_| stride == 0);
                        Origin::Slot(slot, at.and_then(|at| at.checked_add(offset)))
                    }
                    _ => return None,
                },
                Origin::Integer(_) => return None,
                other => other,
            },
            Opcode::BitCast | Opcode::AddrSpaceCast => {
                let from = address_space(inst.operand(0)?.ty())?;
                match (from, address_space(inst.stated_type())?, operand(0)?) {
                    (0, 0, any) => any,
                    (0 | 5, to, own @ (Origin::Slot(..) | Origin::Nothing)) => {
                        is_thread_memory(to).then_some(own)?
                    }
                    (from, 0, _) => Origin::Outside(Regions::of(from, reader.setting.subtarget)?),
                    _ => return None,
                }
            }
            Opcode::Phi | Opcode::Select | Opcode::Freeze => {
                let choices = inst.operands();
                let choices = choices.skip(usize::from(inst.opcode() == Opcode::Select));
                let chosen = choices.fold(Origin::Nothing, |all, it| {
                    self.join(all, self.of(reader, it))
                });
                // A frozen undefined integer is one value, which need not be the constant.
                match (inst.opcode(), chosen) {
                    (Opcode::Freeze, Origin::Integer(_) | Origin::Nothing) => Origin::Unknown,
                    _ => chosen,
                }
            }
            Opcode::ExtractValue => match self.field_in_slot(reader, inst) {
                Some((slot, bits)) => spread(self.read(slot, bits))?,
                None => spread(operand(0)?)?,
            },
            Opcode::InsertValue => {
                let [whole, part] = [spread(operand(0)?)?, spread(operand(1)?)?];
                self.join(whole, part)
            }
            Opcode::Load => {
                let ty = inst.stated_type();
                let loaded = match operand(0)? {
                    Origin::Slot(slot, at) => self.read(slot, place(at, size())),
                    Origin::Nothing => Origin::Nothing,
                    _ => self.foreign_contents(reader, inst.operand(0)?),
                };
                self.as_type(loaded, ty)
            }
            Opcode::Store => {
                let (stored, address) = (operand(0)?, operand(1)?);
                let whole = self.loaded_aggregate(reader, inst.operand(0)?);
                match (address, whole) {
                    (_, Some((slot, at))) => {
                        let parts = self.copied(slot, place(Some(at), size()));
                        self.copy(parts, address, size());
                    }
                    (Origin::Slot(slot, at), _) => {
                        // A global address has the same bits as its flat one. HIP's kernels store
                        // their arguments as the one, and load them as the other.
                        let stored = match address_space(inst.stated_type()) {
                            Some(1) => Origin::Outside(Regions::GLOBAL),
                            _ => self.as_type(stored, inst.stated_type()),
                        };
                        self.write(slot, place(at, size()), stored);
                    }
                    (Origin::Nothing, _) => {}
                    _ => self.lose(stored),
                }
                Origin::Unknown
            }
            // A comparison tells where a slot lies, but gives no right to reach it.
            Opcode::ICmp => Origin::Unknown,
            Opcode::Call => self.memory_intrinsic(reader, inst)?,
            _ => self.fold(inst)?,
        })
    }

    fn memory_intrinsic(&mut self, reader: Reader<'_>, call: Instruction<'_>) -> Option<Origin> {
        let name = declared_callee(call)?;
        let family = name
            .strip_prefix(b"llvm.")?
            .split(|&it| it == b'.')
            .next()?;
        if family == b"lifetime" {
            return Some(Origin::Unknown);
        }
        let argument = |position| call.arguments().nth(position);
        let size = bits(argument(2)?).and_then(|it| i64::try_from(it).ok()?.checked_mul(8));
        let (to, from) = (self.of(reader, argument(0)?), self.of(reader, argument(1)?));
        let written = match (family, from) {
            (b"memset", Origin::Integer(0)) => vec![(WHOLE, Origin::Outside(Regions::NONE))],
            (b"memset", _) => vec![(WHOLE, Origin::Unknown)],
            (b"memcpy" | b"memmove", Origin::Nothing) => Vec::new(),
            (b"memcpy" | b"memmove", Origin::Slot(slot, at)) => self.copied(slot, place(at, size)),
            (b"memcpy" | b"memmove", _) => {
                vec![(WHOLE, self.foreign_contents(reader, argument(1)?))]
            }
            _ => return None,
        };
        self.copy(written, to, size);
        Some(Origin::Unknown)
    }

    /// The slot and the offset that `operand` was loaded from, if it is a structure or an array.
    /// Control flow plays no part here, so its fields are whatever may lie there.
    fn loaded_aggregate(&self, reader: Reader<'_>, operand: Operand<'_>) -> Option<(u32, i64)> {
        let load = reader
            .body
            .instruction(reader.body.defining_inst(operand.value()?)?);
        if load.opcode() != Opcode::Load || !is_aggregate(load.stated_type()) {
            return None;
        }
        match self.of(reader, load.operand(0)?) {
            Origin::Slot(slot, at) => Some((slot, at?)),
            _ => None,
        }
    }

    fn field_in_slot(
        &self,
        reader: Reader<'_>,
        inst: Instruction<'_>,
    ) -> Option<(u32, Range<i64>)> {
        let (slot, mut at) = self.loaded_aggregate(reader, inst.operand(0)?)?;
        let whole = reader.layout(inst.stated_type())?;
        let mut layout = &whole;
        for index in inst.operands().skip(1) {
            let OperandKind::FieldIndex(index) = index.kind() else {
                return None;
            };
            let (offset, field) = layout.field(index)?;
            (at, layout) = (at.checked_add(offset.into())?, field);
        }
        Some((slot, place(Some(at), Some(layout.stored_size().into()))))
    }

    /// Writes `parts`, as [`Self::copied`] gives them, to the `size` bits at `to`.
    fn copy(&mut self, parts: Vec<(Range<i64>, Origin)>, to: Origin, size: Option<i64>) {
        for (within, origin) in parts {
            match to {
                Origin::Slot(slot, Some(at)) if within != WHOLE => {
                    let start = at.checked_add(within.start);
                    self.write(slot, place(start, Some(within.end - within.start)), origin);
                }
                Origin::Slot(slot, at) => {
                    let origin = self.blur(origin);
                    self.write(slot, place(at, size), origin);
                }
                Origin::Nothing => {}
                _ => self.lose(origin),
            }
        }
    }

    /// No thread writes constant memory. The host knows no address but global ones, and an
    /// initialiser may also name a variable in shared memory.
    fn foreign_contents(&self, reader: Reader<'_>, pointer: Operand<'_>) -> Origin {
        let regions = match address_space(pointer.ty()) {
            Some(0) => self.regions(reader, pointer),
            space => space.and_then(|it| Regions::of(it, reader.setting.subtarget)),
        };
        match regions {
            Some(Regions::ARGUMENTS) => Origin::Outside(Regions::GLOBAL),
            Some(it)
                if it.union(Regions::ARGUMENTS) == Regions::CONSTANT.union(Regions::ARGUMENTS) =>
            {
                Origin::Outside(Regions::GLOBAL.union(Regions::SHARED))
            }
            _ => Origin::Unknown,
        }
    }

    /// The few operations by which headers build a mask or a shuffle's width.
    fn fold(&self, inst: Instruction<'_>) -> Option<Origin> {
        let arithmetic = arithmetic::describe(inst)?;
        let [a, b, _] = arithmetic.operands.map(|source| match source {
            Source::Bits(bits) => Origin::Integer(bits),
            Source::Value(value) => self.values[value.index()],
            _ => Origin::Unknown,
        });
        let (Origin::Integer(a), Origin::Integer(b)) = (a, b) else {
            return None;
        };
        let (bits, width) = match arithmetic.operator {
            Operator::And => (a & b, arithmetic.width),
            Operator::Or => (a | b, arithmetic.width),
            Operator::Xor => (a ^ b, arithmetic.width),
            Operator::Subtract => (a.wrapping_sub(b), arithmetic.width),
            Operator::ShiftLeft if b < arithmetic.width.into() => (a << b, arithmetic.width),
            Operator::Resize { to, signed } if !signed || to < arithmetic.width => (a, to),
            _ => return None,
        };
        Some(Origin::Integer(bits & u64::MAX >> (64 - width)))
    }

    /// What is left of `origin` when it is loaded or stored as `ty`.
    fn as_type(&mut self, origin: Origin, ty: Type<'_>) -> Origin {
        let is_kept = match (origin, ty.shape()) {
            (Origin::Integer(_), Shape::Integer(width)) => width % 8 == 0,
            (Origin::Slot(..), Shape::Pointer(Some(space))) => is_thread_memory(space),
            (Origin::Outside(_), _) => may_hold_flat(ty),
            _ => origin == Origin::Nothing,
        };
        match is_kept {
            true => origin,
            false => self.join(origin, Origin::Unknown),
        }
    }
}

/// `origin`, if it holds for every part of a value as it does for the whole.
fn spread(origin: Origin) -> Option<Origin> {
    (!matches!(origin, Origin::Slot(..) | Origin::Integer(_))).then_some(origin)
}

fn place(start: Option<i64>, size: Option<i64>) -> Range<i64> {
    let known = || Some(start?..start?.checked_add(size?)?);
    known().unwrap_or(WHOLE)
}

pub(crate) fn may_hold_flat(ty: Type<'_>) -> bool {
    ty.shape() == Shape::Pointer(Some(0)) || is_aggregate(ty)
}

fn is_aggregate(ty: Type<'_>) -> bool {
    matches!(
        ty.shape(),
        Shape::Named | Shape::Array(..) | Shape::Struct { .. }
    )
}
