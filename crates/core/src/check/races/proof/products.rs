//! What a linear solver must be told about products.
//!
//! `row * n + column` gives each pair a cell of its own if `column` is less than `n`. That shows once the
//! difference of the rows is split into three cases, as in delinearisation: the product with `n` is then 0,
//! at least `n`, or at most `-n`. Here an atom of the first thread, or of both, has twice its number.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::atoms::Atoms;
use super::formula::{Formula, Polynomial, renamed};
use crate::domains::polynomial::{Atom, Term};

const MAX_SPLITS: usize = 6;
const MAX_DIGITS: usize = 2;
/// How many atoms of a distance are replaced by what they are equal to.
const MAX_EXPANSIONS: usize = 12;

pub(super) struct Splits<'a> {
    pub atoms: &'a Atoms,
    /// Whether both threads have the same number for an atom, by its number in `atoms`.
    pub is_shared: &'a dyn Fn(Atom) -> bool,
    /// The atoms of each thread, by those numbers.
    pub used: [&'a [Atom]; 2],
}

impl Splits<'_> {
    fn in_thread(&self, polynomial: &Polynomial, thread: u32) -> Option<Polynomial> {
        renamed(polynomial, &|it| {
            2 * it + thread * u32::from(!(self.is_shared)(it))
        })
    }

    /// The same number, without the atoms that hide a product.
    fn expanded(&self, mut sum: Polynomial) -> Polynomial {
        for _ in 0..MAX_EXPANSIONS {
            let expand = |term: &Term| {
                let atom = term.only_atom()?;
                let equal = self.in_thread(
                    self.atoms.list[atom as usize / 2].equals.as_ref()?,
                    atom % 2,
                )?;
                sum.plus(term.coefficient.checked_neg()?, &Polynomial::atom(atom))?
                    .plus(term.coefficient, &equal)
            };
            match sum.terms.iter().find_map(expand) {
                Some(next) => sum = next,
                None => break,
            }
        }
        sum
    }

    /// Disjunctions that always hold, and that help to show that `distances` are not near 0.
    pub fn of(&self, distances: impl Iterator<Item = Polynomial>) -> Vec<Formula> {
        let (mut pending, mut products) = (Vec::from_iter(distances), Vec::new());
        while let Some(sum) = pending.pop().filter(|_| products.len() < MAX_SPLITS) {
            let (sum, mut counts) = (self.expanded(sum), BTreeMap::<_, usize>::new());
            let is_common = |atom: &Atom| (self.is_shared)(atom / 2);
            for term in sum
                .terms
                .iter()
                .filter(|it| !it.atoms().all(|it| is_common(&it)))
            {
                term.atoms()
                    .filter(is_common)
                    .for_each(|it| *counts.entry(it).or_default() += 1);
            }
            let Some((factor, _)) = counts.into_iter().max_by_key(|it| it.1) else {
                continue;
            };
            let cofactor = sum.terms.iter().filter_map(|term| {
                let place = term.atoms().position(|it| it == factor)?;
                Some(Term::new(
                    term.coefficient,
                    term.atoms()
                        .enumerate()
                        .filter(|it| it.0 != place)
                        .map(|it| it.1),
                ))
            });
            let Some(cofactor) = Polynomial::sum(cofactor) else {
                continue;
            };
            pending.extend([
                sum.part(|it| it.atoms().all(|it| it != factor)),
                cofactor.clone(),
            ]);
            products.push((Polynomial::atom(factor), cofactor));
        }
        let quotients = |thread: usize| {
            let own = self.used[thread]
                .iter()
                .filter(|&&it| !(self.is_shared)(it));
            own.filter_map(move |&it| {
                Some((
                    Polynomial::atom(2 * it + thread as u32),
                    self.in_thread(
                        self.atoms.list[it as usize].divisor.as_ref()?,
                        thread as u32,
                    )?,
                ))
            })
        };
        for (first, divisor) in quotients(0) {
            let same = quotients(1).filter(|it| it.1 == divisor);
            products.extend(same.filter_map(|it| Some((divisor.clone(), first.plus(-1, &it.0)?))));
        }
        let mut seen = FxHashSet::default();
        let splits = products
            .iter()
            .filter_map(|(factor, cofactor)| split(factor, cofactor));
        splits
            .filter(|it| seen.insert(it.clone()))
            .take(MAX_SPLITS)
            .collect()
    }
}

fn split(factor: &Polynomial, cofactor: &Polynomial) -> Option<Formula> {
    let divisor = cofactor.with_constant().fold(0, |all, it| {
        gcd::binary_u64(all, it.coefficient.unsigned_abs())
    });
    let divisor = i64::try_from(divisor).ok()? * cofactor.terms.first()?.coefficient.signum();
    let cofactor = Polynomial::sum(
        cofactor
            .with_constant()
            .map(|it| Term::new(it.coefficient / divisor, it.atoms())),
    )?;
    let (product, zero) = (factor.times(&cofactor)?, Polynomial::default());
    let beyond = |sign: i64| {
        let (cofactor, product) = (zero.plus(sign, &cofactor)?, zero.plus(sign, &product)?);
        // The factor and the cofactor are then both at least 1, or the product is at most the factor.
        let is_far = Formula::all([
            Formula::is_at_least(factor, 1),
            Formula::at_least(&product, &factor.plus(1, &cofactor)?, -1),
        ]);
        let is_turned = Formula::all([
            Formula::is_at_most(factor, 0),
            Formula::at_least(factor, &product, 0),
        ]);
        Some([is_far, is_turned].map(|it| Formula::all([Formula::is_at_least(&cofactor, 1), it])))
    };
    let is_zero = Formula::all([
        Formula::equal(&cofactor, &zero),
        Formula::equal(&product, &zero),
    ]);
    Some(Formula::any(
        [is_zero].into_iter().chain(beyond(1)?).chain(beyond(-1)?),
    ))
}

/// Disjunctions that always hold, and that compare two addresses digit by digit. The terms of their `distance` with
/// the greatest coefficients add up to 0, or to a whole step either way.
pub(super) fn digits(distance: &Polynomial) -> Vec<Formula> {
    let steps = BTreeSet::from_iter(
        distance
            .terms
            .iter()
            .map(|it| it.coefficient.unsigned_abs()),
    );
    let zero = Polynomial::default();
    let split = |&step: &u64| {
        let upper = distance.part(|it| it.coefficient.unsigned_abs() >= step);
        Formula::any([
            Formula::equal(&upper, &zero),
            Formula::unequal(&upper, &zero),
        ])
    };
    steps
        .iter()
        .skip(1)
        .rev()
        .take(MAX_DIGITS)
        .map(split)
        .collect()
}

/// `formula`, with the sign of some of its products. If one factor may be negative and the others together are
/// at least `k`, which is not, then the product lies at least as far from 0 as `k` times that factor, on the same side.
pub(super) fn with_signs(formula: Formula, atoms: &Atoms) -> Formula {
    let (mut signs, mut seen) = (Vec::new(), FxHashSet::default());
    let low = |atom: Atom| atoms.list[atom as usize / 2].range.low;
    let sign = |term: Term| {
        let [factor] = Vec::from_iter(term.atoms().filter(|&it| low(it) < 0))[..] else {
            return None;
        };
        let mut others = term.atoms().filter(|&it| it != factor).map(low);
        let least = others.try_fold(1, i128::checked_mul)?.try_into().ok()?;
        let (factor, product) = (Polynomial::atom(factor), Polynomial::sum([Some(term)])?);
        let gain = product.plus(least, &Polynomial::default().plus(-1, &factor)?)?;
        Some(Formula::any([
            Formula::all([&factor, &gain].map(|it| Formula::is_at_least(it, 0))),
            Formula::all([
                Formula::is_at_most(&factor, -1),
                Formula::is_at_most(&gain, 0),
            ]),
        ]))
    };
    formula.for_each_term(&mut |mut term| {
        term.coefficient = 1;
        if term.only_atom().is_none() && signs.len() < MAX_SPLITS && seen.insert(term) {
            signs.extend(sign(term));
        }
    });
    Formula::all([formula].into_iter().chain(signs))
}

/// `formula`, with the bounds of each of its atoms and products.
pub(super) fn with_ranges(formula: Formula, atoms: &Atoms) -> Formula {
    let (mut bounds, mut seen) = (Vec::new(), FxHashSet::default());
    formula.for_each_term(&mut |mut term| {
        term.coefficient = 1;
        let original = Term::new(1, term.atoms().map(|it| it / 2)).filter(|_| seen.insert(term));
        if let Some((original, product)) = original.zip(Polynomial::sum([Some(term)])) {
            let range = atoms.range_of_term(original);
            bounds.extend(
                range
                    .low
                    .try_into()
                    .map(|it| Formula::is_at_least(&product, it)),
            );
            bounds.extend(
                range
                    .high
                    .try_into()
                    .map(|it| Formula::is_at_most(&product, it)),
            );
        }
    });
    Formula::all(bounds.into_iter().chain([formula]))
}
