//! Statements about polynomials over the integers.

use std::fmt;

use crate::domains::polynomial::{Atom, Bounded, Term};

/// Room for the difference of two addresses.
pub(super) type Polynomial = Bounded<40>;

/// Each is a true statement, so one that grows too large can be left out. The code bounds its depth.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    AtLeastZero(Polynomial),
    Zero(Polynomial),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// `a - b + constant`.
pub(super) fn difference(a: &Polynomial, b: &Polynomial, constant: i64) -> Option<Polynomial> {
    a.plus(-1, b)?.plus(constant, &Polynomial::constant(1))
}

/// `polynomial` with other atoms.
pub(super) fn renamed(
    polynomial: &Polynomial,
    rename: &impl Fn(Atom) -> Atom,
) -> Option<Polynomial> {
    Polynomial::sum(
        polynomial
            .with_constant()
            .map(|it| Term::new(it.coefficient, it.atoms().map(rename))),
    )
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    /// `a >= b + margin`.
    pub fn at_least(a: &Polynomial, b: &Polynomial, margin: i64) -> Self {
        match margin.checked_neg().and_then(|it| difference(a, b, it)) {
            Some(it) if !it.terms.is_empty() => Self::AtLeastZero(it),
            Some(it) if it.constant < 0 => Self::FALSE,
            _ => Self::TRUE,
        }
    }

    pub fn is_at_least(a: &Polynomial, bound: i64) -> Self {
        Self::at_least(a, &Polynomial::default(), bound)
    }

    pub fn is_at_most(a: &Polynomial, bound: i64) -> Self {
        Self::at_least(&Polynomial::constant(bound), a, 0)
    }

    pub fn equal(a: &Polynomial, b: &Polynomial) -> Self {
        match difference(a, b, 0) {
            Some(it) if !it.terms.is_empty() => Self::Zero(it),
            Some(it) if it.constant != 0 => Self::FALSE,
            _ => Self::TRUE,
        }
    }

    pub fn unequal(a: &Polynomial, b: &Polynomial) -> Self {
        Self::any([Self::at_least(a, b, 1), Self::at_least(b, a, 1)])
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for part in parts {
            match part {
                Self::All(inner) => all.extend(inner),
                _ if part == Self::FALSE => return part,
                _ => all.push(part),
            }
        }
        if all.len() == 1 {
            all.remove(0)
        } else {
            Self::All(all)
        }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut any = Vec::new();
        for part in parts {
            match part {
                Self::Any(inner) => any.extend(inner),
                _ if part == Self::TRUE => return part,
                _ => any.push(part),
            }
        }
        if any.len() == 1 {
            any.remove(0)
        } else {
            Self::Any(any)
        }
    }

    pub fn renamed(&self, rename: &impl Fn(Atom) -> Atom) -> Self {
        match self {
            Self::AtLeastZero(it) => renamed(it, rename).map_or(Self::TRUE, Self::AtLeastZero),
            Self::Zero(it) => renamed(it, rename).map_or(Self::TRUE, Self::Zero),
            Self::All(parts) => Self::all(parts.iter().map(|it| it.renamed(rename))),
            Self::Any(parts) => Self::any(parts.iter().map(|it| it.renamed(rename))),
        }
    }

    pub fn for_each_term(&self, visit: &mut impl FnMut(Term)) {
        match self {
            Self::AtLeastZero(it) | Self::Zero(it) => it.terms.iter().copied().for_each(visit),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|it| it.for_each_term(visit))
            }
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeastZero(it) | Self::Zero(it) => {
                for term in it.with_constant() {
                    write!(out, "{:+}", term.coefficient)?;
                    term.atoms().try_for_each(|it| write!(out, "x{it}"))?;
                }
                out.write_str(if matches!(self, Self::Zero(_)) {
                    " = 0"
                } else {
                    " >= 0"
                })
            }
            Self::All(parts) | Self::Any(parts) => {
                let word = if matches!(self, Self::All(_)) {
                    " and "
                } else {
                    " or "
                };
                write!(
                    out,
                    "({})",
                    Vec::from_iter(parts.iter().map(Self::to_string)).join(word)
                )
            }
        }
    }
}
