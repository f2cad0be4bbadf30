//! Which memory a flat pointer leads to, and which integers are constants, also after they have
//! been through stack slots. `docs/internals/values.md` gives the rules with their reasons.
//!
//! This takes no notice of control flow: a load may give whatever any store puts there.

mod contents;
mod facts;

use std::ops::Range;

use self::contents::Slot;
pub use self::facts::{Holds, Input, Memory, Operation, Regions, Transfer};
use crate::refine::MAX_OFFSET;
use crate::{Arithmetic, Operator, Source, Value};

/// A function that has not settled by then has nothing known of it. A usual one takes four.
const MAX_SWEEPS: usize = 32;
const WHOLE: Range<i64> = i64::MIN..i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A function, as far as it carries pointers and constants. Each parameter and each instruction
/// must be added.
pub struct Pointers {
    start: Provenance,
    steps: Vec<(Value, Operation, Range<usize>)>,
    operands: Vec<Input>,
}

impl Pointers {
    /// A function with so many values, and nothing added.
    pub fn new(num_values: usize) -> Self {
        Self {
            start: Provenance {
                values: vec![Origin::Nothing; num_values],
                ..Provenance::default()
            },
            steps: Vec::with_capacity(num_values),
            operands: Vec::with_capacity(2 * num_values),
        }
    }

    /// Adds a value that comes from elsewhere, with where its flat pointers lead if that is known.
    pub fn add_given(&mut self, value: Value, regions: Option<Regions>) {
        self.start.values[value.index()] = regions.map_or(Origin::Unknown, Origin::Outside);
    }

    /// Adds the address of a slot, which may start out as the copy of a kernel's argument.
    pub fn add_slot(&mut self, address: Value, is_argument: bool) {
        self.start.values[address.index()] = Origin::Slot(self.start.slots.len() as u32, Some(0));
        self.start.slots.push(Slot {
            is_argument,
            ..Slot::default()
        });
    }

    /// Adds any other instruction.
    pub fn add(
        &mut self,
        output: Value,
        operation: Operation,
        operands: impl Iterator<Item = Input>,
    ) {
        let first = self.operands.len();
        self.operands.extend(operands);
        (self.steps).push((output, operation, first..self.operands.len()));
    }

    /// Finds what follows.
    pub fn trace(self) -> Provenance {
        let mut found = self.start;
        for _ in 0..MAX_SWEEPS {
            found.has_changed = false;
            for (output, operation, operands) in &self.steps {
                let operands = &self.operands[operands.clone()];
                let given = found.run(operation, operands).unwrap_or_else(|| {
                    operands.iter().for_each(|&it| found.lose(found.of(it)));
                    Origin::Unknown
                });
                let old = found.values[output.index()];
                let new = found.join(old, given);
                found.values[output.index()] = new;
                found.has_changed |= new != old;
            }
            if !found.has_changed {
                return found;
            }
        }
        Provenance::default()
    }
}

/// Where a function's values come from. The default knows nothing.
#[derive(Debug, Default)]
pub struct Provenance {
    values: Vec<Origin>,
    slots: Vec<Slot>,
    has_changed: bool,
}

impl Provenance {
    /// Where `pointer` can lead, unless that may be a stack.
    pub fn regions(&self, pointer: Input) -> Option<Regions> {
        match self.of(pointer) {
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

    /// The bits of `value`, if it is a constant.
    pub fn integer(&self, value: Value) -> Option<u64> {
        match self.of(Input::Value(value)) {
            Origin::Integer(bits) => Some(bits),
            _ => None,
        }
    }

    fn of(&self, input: Input) -> Origin {
        match input {
            Input::Value(value) => *self.values.get(value.index()).unwrap_or(&Origin::Unknown),
            Input::Undefined => Origin::Nothing,
            Input::Pointers(regions) => Origin::Outside(regions),
            Input::Integer(bits) => Origin::Integer(bits),
            Input::Unknown => Origin::Unknown,
        }
    }

    /// What `operation` gives. `None` if it is not followed, and so loses the slots that it is given.
    fn run(&mut self, operation: &Operation, operands: &[Input]) -> Option<Origin> {
        let [first, second] = [0, 1].map(|it| operands.get(it).map(|&it| self.of(it)));
        Some(match (operation, first) {
            (Operation::Offset(step), Some(Origin::Slot(slot, at))) => {
                let at = at.and_then(|at| at.checked_add((*step)?));
                Origin::Slot(slot, at.filter(|at| at.unsigned_abs() <= MAX_OFFSET))
            }
            (Operation::Offset(_) | Operation::Stray, base) => spread(base?)?,
            (
                &Operation::Cast {
                    from_stack: true,
                    to_stack,
                    ..
                },
                Some(own @ (Origin::Slot(..) | Origin::Nothing)),
            ) => to_stack.then_some(own)?,
            (&Operation::Cast { regions, .. }, _) => Origin::Outside(regions?),
            (&Operation::Choice { skipped }, _) => (operands.iter().skip(skipped))
                .fold(Origin::Nothing, |all, &it| self.join(all, self.of(it))),
            // A frozen undefined integer is one value, which need not be the constant.
            (Operation::Freeze, Some(Origin::Integer(_) | Origin::Nothing)) => Origin::Unknown,
            (Operation::Freeze, only) => only?,
            (Operation::Field(loaded), whole) => match self.field_in_slot(loaded) {
                Some((slot, bits)) => spread(self.read(slot, bits))?,
                None => spread(whole?)?,
            },
            (Operation::Insert, whole) => self.join(spread(whole?)?, spread(second?)?),
            (&Operation::Load(Transfer { size, holds }, memory), address) => {
                let loaded = match address? {
                    Origin::Slot(slot, at) => self.read(slot, place(at, size)),
                    Origin::Nothing => Origin::Nothing,
                    _ => self.foreign_contents(operands[0], memory),
                };
                self.as_type(loaded, holds)
            }
            (
                &Operation::Store {
                    transfer,
                    loaded_from,
                    as_flat,
                },
                stored,
            ) => {
                self.store(stored?, second?, transfer, loaded_from, as_flat);
                Origin::Unknown
            }
            (&Operation::Fill(size), to) => {
                let contents = match second? {
                    Origin::Integer(0) => Origin::Outside(Regions::NONE),
                    _ => Origin::Unknown,
                };
                self.copy(vec![(WHOLE, contents)], to?, size);
                Origin::Unknown
            }
            (&Operation::Copy(size, memory), to) => {
                let written = match second? {
                    Origin::Nothing => Vec::new(),
                    Origin::Slot(slot, at) => self.copied(slot, place(at, size)),
                    _ => vec![(WHOLE, self.foreign_contents(operands[1], memory))],
                };
                self.copy(written, to?, size);
                Origin::Unknown
            }
            (Operation::Arithmetic(arithmetic), _) => self.fold(arithmetic)?,
            (Operation::Look, _) => Origin::Unknown,
            (Operation::Other, _) => return None,
        })
    }

    fn store(
        &mut self,
        stored: Origin,
        address: Origin,
        Transfer { size, holds }: Transfer,
        loaded_from: Option<Input>,
        as_flat: Option<Regions>,
    ) {
        match (address, loaded_from.and_then(|it| self.fixed_place(it))) {
            (_, Some((slot, at))) => {
                let parts = self.copied(slot, place(Some(at), size));
                self.copy(parts, address, size);
            }
            (Origin::Slot(slot, at), _) => {
                let stored = as_flat.map_or_else(|| self.as_type(stored, holds), Origin::Outside);
                self.write(slot, place(at, size), stored);
            }
            (Origin::Nothing, _) => {}
            _ => self.lose(stored),
        }
    }

    /// The slot and the offset that `address` leads to. Control flow plays no part here, so an
    /// aggregate that was loaded from there has whatever fields may lie there.
    fn fixed_place(&self, address: Input) -> Option<(u32, i64)> {
        match self.of(address) {
            Origin::Slot(slot, at) => Some((slot, at?)),
            _ => None,
        }
    }

    fn field_in_slot(&self, loaded: &Option<(Input, Range<i64>)>) -> Option<(u32, Range<i64>)> {
        let (address, field) = loaded.as_ref()?;
        let (slot, at) = self.fixed_place(*address)?;
        let start = at.checked_add(field.start)?;
        Some((slot, place(Some(start), Some(field.end - field.start))))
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
    fn foreign_contents(&self, address: Input, memory: Memory) -> Origin {
        let regions = match memory {
            Memory::Flat => self.regions(address),
            Memory::Stated(regions) => regions,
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
    fn fold(&self, arithmetic: &Arithmetic) -> Option<Origin> {
        let [a, b, _] = arithmetic.operands.map(|source| match source {
            Source::Bits(bits) => Some(bits),
            Source::Value(value) => self.integer(value),
            _ => None,
        });
        let (a, b) = (a?, b?);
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

    /// What is left of `origin` when it is loaded or stored as a type that `holds` so much.
    fn as_type(&mut self, origin: Origin, holds: Holds) -> Origin {
        let is_kept = match origin {
            Origin::Integer(_) => holds.integer,
            Origin::Slot(..) => holds.stack_address,
            Origin::Outside(_) => holds.flat_pointers,
            Origin::Nothing | Origin::Unknown => true,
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
