//! Small polynomials with integer coefficients.

use crate::domains::fold::number;
use crate::support::NONE;

const MAX_DEGREE: usize = 4;

/// An unknown of a polynomial, by its place in a table of its user's.
pub(crate) type Atom = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    /// In ascending order, filled up with `NONE`.
    factors: [Atom; MAX_DEGREE],
    pub coefficient: i64,
}

impl Term {
    pub fn new(coefficient: i64, atoms: impl IntoIterator<Item = Atom>) -> Option<Self> {
        let mut factors = [NONE; MAX_DEGREE];
        for (position, atom) in atoms.into_iter().enumerate() {
            *factors.get_mut(position)? = atom;
        }
        factors.sort_unstable();
        Some(Self {
            factors,
            coefficient,
        })
    }

    pub fn atoms(self) -> impl Iterator<Item = Atom> + Clone {
        self.factors.into_iter().take_while(|&it| it != NONE)
    }

    /// Its atom, if it has exactly one.
    pub fn only_atom(self) -> Option<Atom> {
        self.atoms().next().filter(|_| self.factors[1] == NONE)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        let coefficient = self.coefficient.checked_mul(other.coefficient)?;
        Self::new(coefficient, self.atoms().chain(other.atoms()))
    }
}

/// A larger one is given up, and its value becomes an atom.
pub(crate) type Polynomial = Bounded<12>;

/// A polynomial. Its terms are in order, have different factors, and are not 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bounded<const MAX_TERMS: usize> {
    /// Each has an atom.
    pub terms: Vec<Term>,
    pub constant: i64,
}

impl<const MAX_TERMS: usize> Bounded<MAX_TERMS> {
    pub fn constant(constant: i64) -> Self {
        let terms = Vec::new();
        Self { terms, constant }
    }

    pub fn atom(atom: Atom) -> Self {
        let terms = vec![Term {
            factors: std::array::from_fn(|it| if it == 0 { atom } else { NONE }),
            coefficient: 1,
        }];
        Self { terms, constant: 0 }
    }

    /// Nothing if it grows too large, as for all these operations.
    pub fn sum(terms: impl IntoIterator<Item = Option<Term>>) -> Option<Self> {
        let mut all = terms.into_iter().collect::<Option<Vec<_>>>()?;
        all.sort_unstable_by_key(|it| it.factors);
        let mut sum = Self::default();
        for same in all.chunk_by(|a, b| a.factors == b.factors) {
            let coefficient =
                (same.iter()).try_fold(0, |sum: i64, it| sum.checked_add(it.coefficient))?;
            match same[0].factors[0] {
                NONE => sum.constant = coefficient,
                _ if coefficient == 0 => {}
                _ => sum.terms.push(Term {
                    coefficient,
                    ..same[0]
                }),
            }
        }
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    pub fn with_constant(&self) -> impl Iterator<Item = Term> + Clone {
        let constant = Term::new(self.constant, []).filter(|_| self.constant != 0);
        self.terms.iter().copied().chain(constant)
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let constant = (self.constant).checked_add(other.constant.checked_mul(factor)?)?;
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let mut own = self.terms.iter().copied().peekable();
        for mut term in other.terms.iter().copied() {
            terms.extend(std::iter::from_fn(|| {
                own.next_if(|it| it.factors < term.factors)
            }));
            let same = own.next_if(|it| it.factors == term.factors);
            let scaled = term.coefficient.checked_mul(factor)?;
            term.coefficient = scaled.checked_add(same.map_or(0, |it| it.coefficient))?;
            terms.extend((term.coefficient != 0).then_some(term));
        }
        terms.extend(own);
        (terms.len() <= MAX_TERMS).then_some(Self { terms, constant })
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        Self::sum(
            self.with_constant()
                .flat_map(|a| other.with_constant().map(move |b| a.times(b))),
        )
    }

    /// The same modulo 2 to the `width`, with the coefficients nearest to 0.
    pub fn wrapped(mut self, width: u32) -> Self {
        let wrap = |it: &mut i64| *it = number(*it as u64, width, true) as i64;
        wrap(&mut self.constant);
        self.terms
            .iter_mut()
            .for_each(|it| wrap(&mut it.coefficient));
        self.terms.retain(|it| it.coefficient != 0);
        self
    }

    /// Only the terms that `is_kept`, and no constant.
    pub fn part(&self, is_kept: impl Fn(&Term) -> bool) -> Self {
        let terms = self.terms.iter().copied().filter(is_kept).collect();
        Self { terms, constant: 0 }
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + Clone {
        self.terms.iter().flat_map(|it| it.atoms())
    }
}

/// The integers from `low` to `high`. A bound beyond those of 64 bits stands for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    const FAR: i128 = 1 << 100;
    pub const ALL: Self = Self::new(-Self::FAR, Self::FAR);
    pub const NATURAL: Self = Self::new(0, Self::FAR);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn of(value: impl Into<i128> + Copy) -> Self {
        Self::new(value.into(), value.into())
    }

    /// The numbers that `width` bits can stand for.
    pub fn of_type(width: u32, is_signed: bool) -> Self {
        let low = if is_signed { -(1 << (width - 1)) } else { 0 };
        Self::new(low, low + (1 << width) - 1)
    }

    pub fn is_bounded(self) -> bool {
        self.is_within(Self::of_type(64, true))
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high).widened()
    }

    pub fn times(self, other: Self) -> Self {
        let [a, b] = [self.low, self.high];
        let corners =
            [other.low, other.high].map(|it| [a.saturating_mul(it), b.saturating_mul(it)]);
        let corners = corners.as_flattened().iter().copied();
        Self::new(
            corners.clone().fold(i128::MAX, i128::min),
            corners.fold(i128::MIN, i128::max),
        )
        .widened()
    }

    /// Gives up the bounds that are far out, so that no later sum brings one back.
    fn widened(self) -> Self {
        let is_near = |bound: &i128| bound.unsigned_abs() <= 1 << 66;
        let low = Some(self.low).filter(is_near).unwrap_or(-Self::FAR);
        Self::new(low, Some(self.high).filter(is_near).unwrap_or(Self::FAR))
    }
}
