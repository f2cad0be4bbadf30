//! The unknowns of the polynomials, with their ranges and what they are multiples of.

use rustc_hash::FxHashMap;

use crate::body::{Axes, ThreadLayout};
use crate::domains::polynomial::{Atom, Interval, Polynomial};
use crate::support::{NONE, Table};
use crate::{BuiltIn, Scope, Value};

/// How a polynomial stands for the bits of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    /// It equals them modulo 2 to their width.
    Modular,
    /// It equals their signed number, unless they are undefined.
    Signed,
    Unsigned,
}

impl Reading {
    pub const ALL: [Self; 3] = [Self::Modular, Self::Signed, Self::Unsigned];

    pub fn exact(is_signed: bool) -> Self {
        if is_signed {
            Self::Signed
        } else {
            Self::Unsigned
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A global id stands for its difference to the local one.
    BuiltIn(BuiltIn),
    /// The signed or unsigned number of a value that is not seen through.
    Opaque(Value, bool),
    /// What the phi with this output adds to the part that all its entries have in common.
    Counter(Value, Reading),
    /// The extension of an integer of this width, less its terms in ids, where it cannot wrap around within a subgroup.
    Extended(Value, u32),
    /// The constant part of the address that is this value.
    Constant(Value),
}

/// `constant` times the workgroup's sizes along `sizes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Divisor {
    /// 0 if the number is 0.
    pub constant: u64,
    pub sizes: Axes,
}

impl Divisor {
    pub const ONE: Self = Self::of(1);

    pub const fn of(constant: u64) -> Self {
        let sizes = [false; 3];
        Self { constant, sizes }
    }

    pub fn of_size(layout: &ThreadLayout, axis: usize) -> Self {
        let sizes = [0, 1, 2].map(|it| it == axis);
        (layout.size(axis)).map_or(Self { constant: 1, sizes }, |it| Self::of(it.into()))
    }

    /// One that divides the product.
    pub fn times(self, other: Self) -> Self {
        Self {
            constant: (self.constant.checked_mul(other.constant)).unwrap_or(self.constant),
            sizes: [0, 1, 2].map(|it| self.sizes[it] || other.sizes[it]),
        }
    }

    /// One that divides both.
    pub fn common(self, other: Self, layout: &ThreadLayout) -> Self {
        let sizes = [0, 1, 2].map(|it| self.sizes[it] && other.sizes[it]);
        let rest = |it: Self| it.without(sizes).as_constant(layout);
        match (self.constant, other.constant) {
            (0, _) => other,
            (_, 0) => self,
            _ => Self {
                constant: gcd::binary_u64(rest(self), rest(other)),
                sizes,
            },
        }
    }

    /// The more telling of two that divide one number.
    pub fn or(self, other: Self) -> Self {
        match (self.sizes == [false; 3], other.sizes == [false; 3]) {
            (true, true) => {
                Self::of(self.constant / gcd::binary_u64(self.constant, other.constant))
                    .times(other)
            }
            (true, false) => other,
            (false, _) => self,
        }
    }

    fn without(self, sizes: Axes) -> Self {
        let sizes = [0, 1, 2].map(|it| self.sizes[it] && !sizes[it]);
        Self { sizes, ..self }
    }

    /// A number that divides it in every group.
    pub fn as_constant(self, layout: &ThreadLayout) -> u64 {
        let sizes = (0..3)
            .filter(|&it| self.sizes[it])
            .map(|it| Self::of(layout.size_divisor(it).into()));
        sizes.fold(self, Self::times).constant
    }

    pub fn is_multiple_of(self, other: Self, layout: &ThreadLayout) -> bool {
        other.without(self.sizes).sizes == [false; 3]
            && self
                .without(other.sizes)
                .as_constant(layout)
                .is_multiple_of(other.constant)
    }

    /// The greatest power of two in its constant, which divides the number under any reading.
    pub fn power_of_two(self) -> Self {
        Self::of(self.constant & self.constant.wrapping_neg())
    }
}

pub(super) struct Unknown {
    pub kind: Kind,
    pub range: Interval,
    pub divisor: Divisor,
    /// Whether it may come from a thread's id. Nothing rests on this but what is worth trying.
    pub is_from_id: bool,
    /// For a counter, the common part of its phi. For an extension, what it is computed from.
    pub base: Polynomial,
    /// Whether it is a loop's counter, or what a phi at a join takes from one.
    pub has_counter: bool,
    /// Whether it may be a term of a [thread's index](Atoms::is_thread_index).
    pub is_count: bool,
}

impl Unknown {
    pub fn new(kind: Kind, range: Interval, is_from_id: bool) -> Self {
        let (divisor, base) = (Divisor::ONE, Polynomial::default());
        Self {
            has_counter: matches!(kind, Kind::Counter(..)),
            is_count: matches!(kind, Kind::BuiltIn(_) | Kind::Counter(..)),
            kind,
            range,
            divisor,
            is_from_id,
            base,
        }
    }
}

pub(super) struct Atoms<'a> {
    pub layout: &'a ThreadLayout,
    pub list: Table<Unknown>,
    /// Most atoms are opaque values. For each value, its unsigned and its signed one, or `NONE`.
    of_value: Vec<[Atom; 2]>,
    numbers: FxHashMap<Kind, Atom>,
}

impl<'a> Atoms<'a> {
    pub fn new(layout: &'a ThreadLayout) -> Self {
        let (list, of_value, numbers) = Default::default();
        Self {
            layout,
            list,
            of_value,
            numbers,
        }
    }

    pub fn add(&mut self, kind: Kind, describe: impl FnOnce() -> Unknown) -> Atom {
        let atom = match kind {
            Kind::Opaque(value, is_signed) => {
                if self.of_value.len() <= value.index() {
                    self.of_value.resize(value.index() + 1, [NONE; 2]);
                }
                &mut self.of_value[value.index()][usize::from(is_signed)]
            }
            _ => self.numbers.entry(kind).or_insert(NONE),
        };
        if *atom == NONE {
            *atom = self.list.add(describe());
        }
        *atom
    }

    pub fn find(&self, built_in: BuiltIn) -> Option<Atom> {
        self.numbers.get(&Kind::BuiltIn(built_in)).copied()
    }

    pub fn built_in(&mut self, built_in: BuiltIn) -> Atom {
        let (layout, kind) = (self.layout, Kind::BuiltIn(built_in));
        let below = |count: u32| Interval::new(0, i128::from(count) - 1);
        self.add(kind, || {
            let range = match built_in {
                BuiltIn::LocalId(axis) => below(layout.bound(Some(axis))),
                BuiltIn::LocalIndex | BuiltIn::SubgroupId => below(layout.bound(None)),
                BuiltIn::Lane => below(layout.geometry.lanes.unwrap_or(layout.max_threads())),
                BuiltIn::GroupSize(axis) => Interval::new(1, layout.bound(Some(axis)).into()),
                _ => Interval::NATURAL,
            };
            let mut unknown = Unknown::new(kind, range, is_id(built_in));
            unknown.divisor = match built_in {
                BuiltIn::GroupSize(axis) => Divisor::of_size(layout, axis),
                BuiltIn::GlobalId(axis) if layout.has_no_offsets && layout.has_whole_groups() => {
                    Divisor::of_size(layout, axis)
                }
                _ => Divisor::ONE,
            };
            unknown
        })
    }

    /// The id that `atom` is.
    pub fn id(&self, atom: Atom) -> Option<BuiltIn> {
        match self.list[atom].kind {
            Kind::BuiltIn(built_in) => is_id(built_in).then_some(built_in),
            _ => None,
        }
    }

    /// Whether all the threads of `scope` have one value for `built_in`, as an atom.
    pub fn is_uniform(&self, built_in: BuiltIn, scope: Scope) -> bool {
        match built_in {
            BuiltIn::NumGroups(_) | BuiltIn::SubgroupSize => true,
            BuiltIn::GroupId(_) | BuiltIn::GroupSize(_) | BuiltIn::GlobalId(_) => {
                scope <= Scope::Workgroup
            }
            BuiltIn::SubgroupId => scope <= Scope::Subgroup,
            _ => self
                .layout
                .bits(built_in, scope)
                .is_some_and(|it| it.varying == 0),
        }
    }

    /// Whether it has a loop's counter, and is no hash.
    pub fn has_counter(&self, polynomial: &Polynomial) -> bool {
        has_small_factors(polynomial) && polynomial.atoms().any(|it| self.list[it].has_counter)
    }

    /// Whether it counts threads, as `blockIdx.x * blockDim.x + threadIdx.x` does, and perhaps the
    /// rounds of a loop.
    pub fn is_thread_index(&self, polynomial: &Polynomial) -> bool {
        let is_count = |atom| self.list[atom].is_count;
        let mut terms = polynomial.terms.iter();
        has_small_factors(polynomial)
            && polynomial.constant >= 0
            && terms.all(|it| it.coefficient > 0 && it.atoms().all(is_count))
    }

    /// `polynomial`, with the terms that number a thread along x, y and z folded into its local index.
    pub fn with_local_index(&mut self, polynomial: Polynomial) -> Polynomial {
        self.fold_local_index(&polynomial).unwrap_or(polynomial)
    }

    fn fold_local_index(&mut self, polynomial: &Polynomial) -> Option<Polynomial> {
        let x = self.find(BuiltIn::LocalId(0))?;
        let factor = polynomial
            .terms
            .iter()
            .find(|it| it.only_atom() == Some(x))?
            .coefficient;
        let (mut sum, mut stride) = (Polynomial::atom(x), Polynomial::constant(1));
        for axis in 1..3 {
            let size = match self.layout.size(axis - 1) {
                Some(size) => Polynomial::constant(size.into()),
                None => Polynomial::atom(self.built_in(BuiltIn::GroupSize(axis - 1))),
            };
            stride = stride.times(&size)?;
            if self.layout.size(axis) != Some(1) {
                let id = Polynomial::atom(self.find(BuiltIn::LocalId(axis))?);
                sum = sum.plus(1, &stride.times(&id)?)?;
            }
        }
        let rest = polynomial.plus(factor.checked_neg()?, &sum)?;
        let is_whole = rest.terms.len() + sum.terms.len() == polynomial.terms.len();
        (sum.terms.len() > 1 && is_whole).then_some(())?;
        rest.plus(
            factor,
            &Polynomial::atom(self.built_in(BuiltIn::LocalIndex)),
        )
    }
}

fn is_id(built_in: BuiltIn) -> bool {
    matches!(
        built_in,
        BuiltIn::LocalId(_) | BuiltIn::LocalIndex | BuiltIn::Lane | BuiltIn::SubgroupId
    )
}

/// A larger factor is that of a hash, which is meant to wrap around.
fn has_small_factors(polynomial: &Polynomial) -> bool {
    (polynomial.terms.iter()).all(|it| it.coefficient.unsigned_abs() <= 1 << 16)
}
