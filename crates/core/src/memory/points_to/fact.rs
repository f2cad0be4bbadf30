//! The lattice of the points-to analysis, and the objects that hold its facts.

use std::ops::Range;

use super::PointsTo;
use crate::{Func, Regions};

/// An address that may lead to more slots than this lets them escape.
const MAX_TARGETS: usize = 8;
/// An object that is written in more places escapes.
const MAX_FIELDS: usize = 256;
/// An offset beyond this could wrap around in a 32-bit address.
const MAX_OFFSET: u64 = 1 << 32;

/// Stands for bits whose place is not known.
pub(super) const ANYWHERE: Range<i64> = i64::MIN..i64::MAX;

/// `offset + n * stride` bits into one of some slots, for some `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    /// A set of slots. The one that has a single slot has that slot's number.
    pub slots: u32,
    pub offset: i64,
    pub stride: u32,
    /// No access goes through null, so this bears only on comparisons.
    pub may_be_null: bool,
}

impl Address {
    pub(super) fn of_slot(slot: u32) -> Self {
        Self {
            slots: slot,
            offset: 0,
            stride: 0,
            may_be_null: false,
        }
    }

    pub(super) fn moved(self, offset: i64, stride: u32) -> Option<Self> {
        let offset = self.offset.checked_add(offset)?;
        let stride = gcd::binary_u32(self.stride, stride);
        (offset.unsigned_abs() <= MAX_OFFSET).then_some(Self {
            offset,
            stride,
            ..self
        })
    }
}

/// What is known of a value, or of some bits of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    /// Undefined, or not yet seen.
    Nothing,
    /// 0 is also the null pointer.
    Integer(u64),
    Function(Func),
    /// The product of the workgroup's sizes along these axes.
    GroupSize([bool; 3]),
    /// Any pointer in it leads to one of these, or is null.
    Outside(Regions),
    Address(Address),
    /// A structure, an array or a vector, whose fields this object has.
    Aggregate(u32),
    /// Anything but an address in a slot that has not escaped.
    Unknown,
}

/// Some bits of an object, and what they hold.
pub(super) type Field = (Range<i64>, Fact);

/// The contents of a slot or of an aggregate value.
#[derive(Debug, Default)]
pub(super) struct Object {
    pub fields: Vec<Field>,
    /// Code that is not followed may read and write it.
    pub has_escaped: bool,
}

impl PointsTo {
    /// The least fact that holds of either. Whatever it forgets escapes.
    pub(super) fn join(&mut self, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            (Fact::Nothing, only) | (only, Fact::Nothing) => only,
            _ if a == b => a,
            (Fact::Aggregate(_), _) | (_, Fact::Aggregate(_)) => {
                let (a, b) = (self.blur(a), self.blur(b));
                self.join(a, b)
            }
            (Fact::Outside(a), Fact::Outside(b)) => Fact::Outside(a.union(b)),
            (it @ Fact::Outside(_), Fact::Integer(0))
            | (Fact::Integer(0), it @ Fact::Outside(_)) => it,
            (Fact::Address(it), Fact::Integer(0)) | (Fact::Integer(0), Fact::Address(it)) => {
                let may_be_null = true;
                Fact::Address(Address { may_be_null, ..it })
            }
            (Fact::Address(first), Fact::Address(second)) => match self.merge(first, second) {
                Some(address) => Fact::Address(address),
                None => self.forget([a, b]),
            },
            _ => self.forget([a, b]),
        }
    }

    fn merge(&mut self, a: Address, b: Address) -> Option<Address> {
        // A pointer that steps on in a loop can wrap around, which only a power of two survives.
        let distance = a.offset.abs_diff(b.offset);
        let stride = match gcd::binary_u32(a.stride, b.stride) {
            stride if distance == 0 => stride,
            stride => gcd::binary_u32(stride, 1 << distance.trailing_zeros().min(31)),
        };
        Some(Address {
            slots: self.unite(a.slots, b.slots)?,
            offset: a.offset,
            stride,
            may_be_null: a.may_be_null || b.may_be_null,
        })
    }

    fn unite(&mut self, a: u32, b: u32) -> Option<u32> {
        if a == b {
            return Some(a);
        }
        let mut slots = [&self.sets[a], &self.sets[b]].concat();
        slots.sort_unstable();
        slots.dedup();
        (slots.len() <= MAX_TARGETS).then(|| {
            *self.set_numbers.entry(slots).or_insert_with_key(|slots| {
                self.sets.push(slots.iter().copied());
                self.sets.num_keys() - 1
            })
        })
    }

    pub(super) fn forget(&mut self, facts: impl IntoIterator<Item = Fact>) -> Fact {
        facts.into_iter().for_each(|it| self.let_escape(it));
        Fact::Unknown
    }

    /// What is left of `fact` when its bits may be cut or moved. It is no aggregate.
    pub(super) fn blur(&mut self, fact: Fact) -> Fact {
        match fact {
            Fact::Nothing | Fact::Integer(0) | Fact::Outside(_) | Fact::Unknown => fact,
            Fact::Aggregate(object) => self.read(object, ANYWHERE),
            _ => self.forget([fact]),
        }
    }

    /// Gives up the slots that `fact` leads to, and those whose addresses they hold.
    pub(super) fn let_escape(&mut self, fact: Fact) {
        let (mut next, mut pending) = (Some(fact), Vec::new());
        while let Some(fact) = next {
            match fact {
                Fact::Address(address) => {
                    for &slot in &self.sets[address.slots] {
                        let object = &mut self.objects[slot];
                        self.has_changed |= !std::mem::replace(&mut object.has_escaped, true);
                        pending.extend(object.fields.drain(..).map(|it| it.1));
                    }
                }
                Fact::Aggregate(it) => {
                    pending.extend(self.objects[it].fields.iter().map(|it| it.1))
                }
                Fact::Function(function) => drop(self.escaped_functions.insert(function)),
                _ => {}
            }
            next = pending.pop();
        }
    }

    /// What a scalar is that is made of these `bits` of `object`.
    pub(super) fn read(&mut self, object: u32, bits: Range<i64>) -> Fact {
        let mut all = Fact::Nothing;
        for (within, fact) in self.fields_in(object, &bits) {
            let is_exact = bits != ANYWHERE && within == (0..bits.end - bits.start);
            let fact = if is_exact { fact } else { self.blur(fact) };
            all = self.join(all, fact);
        }
        all
    }

    /// What may lie in `bits`, each with its place among them, or else with [`ANYWHERE`].
    pub(super) fn fields_in(&self, object: u32, bits: &Range<i64>) -> Vec<Field> {
        let object = &self.objects[object];
        if object.has_escaped {
            return vec![(ANYWHERE, Fact::Unknown)];
        }
        let overlaps = |at: &Range<i64>| at.start < bits.end && bits.start < at.end;
        let within = |at: &Range<i64>| match bits.start <= at.start && at.end <= bits.end {
            true if *bits != ANYWHERE => at.start - bits.start..at.end - bits.start,
            _ => ANYWHERE,
        };
        let fields = object.fields.iter().filter(|(at, _)| overlaps(at));
        fields.map(|(at, fact)| (within(at), *fact)).collect()
    }

    /// The same for a value that has `extent` bits in all.
    pub(super) fn fields_of(&self, fact: Fact, extent: u32, bits: &Range<i64>) -> Vec<Field> {
        match fact {
            Fact::Aggregate(object) => self.fields_in(object, bits),
            _ if *bits == (0..extent.into()) => vec![(bits.clone(), fact)],
            _ => vec![(ANYWHERE, fact)],
        }
    }

    /// Adds `fields`, as [`Self::fields_in`] gives them, to the `bits` of `object`.
    pub(super) fn write(&mut self, object: u32, bits: &Range<i64>, fields: &[Field]) {
        for &(ref within, fact) in fields {
            if *within == ANYWHERE || *bits == ANYWHERE {
                let fact = self.blur(fact);
                self.add_field(object, bits.clone(), fact);
            } else {
                let field = bits.start + within.start..bits.start + within.end;
                self.add_field(object, field, fact);
            }
        }
    }

    fn add_field(&mut self, id: u32, bits: Range<i64>, fact: Fact) {
        let object = &mut self.objects[id];
        let known = object.fields.iter().position(|(at, _)| *at == bits);
        if object.has_escaped || (known.is_none() && object.fields.len() == MAX_FIELDS) {
            self.has_changed |= !std::mem::replace(&mut object.has_escaped, true);
            let held: Vec<_> = object.fields.drain(..).map(|it| it.1).collect();
            self.forget(held.into_iter().chain([fact]));
            return;
        }
        let index = known.unwrap_or_else(|| {
            object.fields.push((bits, Fact::Nothing));
            object.fields.len() - 1
        });
        let old = object.fields[index].1;
        let new = self.join(old, fact);
        // The join may have let this very object escape, and so taken its fields.
        match self.objects[id].fields.get_mut(index) {
            Some(field) => field.1 = new,
            None => self.let_escape(new),
        }
        self.has_changed |= new != old || known.is_none();
    }
}
