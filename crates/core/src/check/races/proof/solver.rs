//! Shows that a formula has no solution in the integers: by cases, and in each by Fourier-Motzkin elimination
//! with the rounding of Pugh's Omega test. Each product of atoms counts as an unknown of its own.
//!
//! Each row knows the cases that it rests on. A contradiction that does not rest on a case holds for the other
//! cases of that disjunction too, so those are skipped (backjumping).

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::formula::{Formula, Polynomial};
use crate::domains::polynomial::Term;

/// How many disjunctions deep the search goes.
const MAX_DEPTH: u32 = 24;
/// An elimination that would make more rows only drops those that it has.
const MAX_PRODUCTS: usize = 64;
/// A row with a larger number is dropped, so that no product overflows.
const MAX_NUMBER: i128 = 1 << 62;

/// A sum of unknowns in ascending order, each with a coefficient that is not 0.
type Terms = Vec<(u32, i128)>;

/// A bit for each depth of the search, which stands for the case that is chosen there.
type Cases = u32;

#[derive(Clone)]
struct Row {
    terms: Terms,
    constant: i128,
    cases: Cases,
}

impl Row {
    fn coefficient(&self, unknown: u32) -> i128 {
        self.terms
            .iter()
            .find(|it| it.0 == unknown)
            .map_or(0, |it| it.1)
    }

    /// `a * self + b * other`.
    fn combined(&self, a: i128, other: &Self, b: i128) -> Option<Self> {
        let mut terms: Terms = self.terms.iter().map(|it| (it.0, it.1 * a)).collect();
        for &(unknown, coefficient) in &other.terms {
            match terms.binary_search_by_key(&unknown, |it| it.0) {
                Ok(place) => terms[place].1 += coefficient * b,
                Err(place) => terms.insert(place, (unknown, coefficient * b)),
            }
        }
        terms.retain(|it| it.1 != 0);
        let constant = self.constant * a + other.constant * b;
        let is_small = terms
            .iter()
            .map(|it| it.1)
            .chain([constant])
            .all(|it| it.abs() <= MAX_NUMBER);
        let cases = self.cases | other.cases;
        is_small.then_some(Self {
            terms,
            constant,
            cases,
        })
    }

    /// Divides by the coefficients' common divisor, and rounds down. Says whether that was exact.
    fn reduce(&mut self) -> bool {
        let divisor = self.terms.iter().fold(0, |all, it| {
            gcd::binary_u64(all, it.1.unsigned_abs() as u64)
        });
        if divisor <= 1 {
            return divisor == 1 || self.constant == 0;
        }
        let (divisor, constant) = (i128::from(divisor), self.constant);
        self.terms.iter_mut().for_each(|it| it.1 /= divisor);
        self.constant = constant.div_euclid(divisor);
        constant % divisor == 0
    }
}

/// The rows that rest on these cases have no solution.
struct Contradiction(Cases);

type Bound = Option<(i128, Cases)>;

#[derive(Clone, Default)]
struct System {
    equations: Vec<Row>,
    /// For each sum whose first coefficient is positive, the least and the most that it can be.
    bounds: BTreeMap<Terms, (Bound, Bound)>,
}

impl System {
    /// Adds that `row` is at least 0.
    fn bound(&mut self, mut row: Row) -> Result<(), Contradiction> {
        row.reduce();
        let Some(&(_, first)) = row.terms.first() else {
            return if row.constant < 0 {
                Err(Contradiction(row.cases))
            } else {
                Ok(())
            };
        };
        row.terms.iter_mut().for_each(|it| it.1 *= first.signum());
        let (low, high) = self.bounds.entry(row.terms).or_default();
        match first > 0 {
            true if low.is_none_or(|it| it.0 < -row.constant) => {
                *low = Some((-row.constant, row.cases))
            }
            false if high.is_none_or(|it| it.0 > row.constant) => {
                *high = Some((row.constant, row.cases))
            }
            _ => {}
        }
        low.zip(*high)
            .filter(|(low, high)| low.0 > high.0)
            .map_or(Ok(()), |(low, high)| Err(Contradiction(low.1 | high.1)))
    }

    /// Takes out the inequalities that have `unknown`.
    fn take(&mut self, unknown: u32) -> Vec<Row> {
        let mut rows = Vec::new();
        self.bounds.retain(|terms, &mut (low, high)| {
            let has_it = terms.iter().any(|it| it.0 == unknown);
            let row = |sign: i128, (bound, cases): (i128, Cases)| Row {
                cases,
                terms: terms.iter().map(|it| (it.0, sign * it.1)).collect(),
                constant: -sign * bound,
            };
            rows.extend(
                [(1, low), (-1, high)]
                    .into_iter()
                    .filter(|_| has_it)
                    .filter_map(|it| Some(row(it.0, it.1?))),
            );
            !has_it
        });
        rows
    }

    /// Adds `step`, times the coefficient of `unknown`, to each row.
    fn substitute(&mut self, unknown: u32, step: &Row) -> Result<(), Contradiction> {
        let moved = |row: &Row| match row.coefficient(unknown) {
            0 => Some(row.clone()),
            factor => row.combined(1, step, factor),
        };
        self.equations = self.equations.iter().filter_map(moved).collect();
        self.take(unknown)
            .iter()
            .filter_map(moved)
            .try_for_each(|it| self.bound(it))
    }

    fn solve_equation(&mut self, mut row: Row) -> Result<(), Contradiction> {
        row.reduce().then_some(()).ok_or(Contradiction(row.cases))?;
        let Some(&(unknown, least)) = row.terms.iter().rev().min_by_key(|it| it.1.abs()) else {
            return Ok(());
        };
        let others = row.terms.iter().filter(|it| it.0 != unknown);
        let step = match least.abs() {
            1 => Row {
                terms: row.terms.iter().map(|it| (it.0, -it.1 * least)).collect(),
                constant: -row.constant * least,
                cases: row.cases,
            },
            // A step of Euclid's algorithm, as a change of unknowns that keeps the solutions.
            _ => Row {
                terms: others.map(|it| (it.0, -it.1.div_euclid(least))).collect(),
                constant: 0,
                cases: 0,
            },
        };
        self.equations.push(row);
        self.substitute(unknown, &step)
    }

    /// One whose elimination is exact if there is any, and then one that makes the fewest rows.
    fn cheapest(&self) -> Option<u32> {
        // For each unknown, its lower and its upper bounds, and whether any of either has a factor.
        let mut counts = BTreeMap::<u32, [(usize, bool); 2]>::new();
        for (terms, (low, high)) in &self.bounds {
            for &(unknown, coefficient) in terms {
                let sides = counts.entry(unknown).or_default();
                for (bound, is_upper) in [(low, coefficient < 0), (high, coefficient > 0)] {
                    let side = &mut sides[usize::from(is_upper)];
                    *side = (
                        side.0 + usize::from(bound.is_some()),
                        side.1 || bound.is_some() && coefficient.abs() > 1,
                    );
                }
            }
        }
        Some(
            counts
                .into_iter()
                .min_by_key(|(_, [a, b])| (a.1 && b.1, a.0 * b.0))?
                .0,
        )
    }

    /// Solves all the equations, with those that two bounds make.
    fn simplify(&mut self, budget: &mut usize) -> Result<(), Contradiction> {
        while *budget > 0 {
            self.bounds.retain(|terms, &mut (low, high)| {
                let only = low.zip(high).filter(|(low, high)| low.0 == high.0);
                self.equations.extend(only.map(|(low, high)| Row {
                    terms: terms.clone(),
                    constant: -low.0,
                    cases: low.1 | high.1,
                }));
                only.is_none()
            });
            let Some(row) = self.equations.pop() else {
                break;
            };
            *budget = budget.saturating_sub(1 + self.bounds.len() + self.equations.len());
            self.solve_equation(row)?;
        }
        Ok(())
    }

    fn eliminate_all(mut self, budget: &mut usize) -> Result<(), Contradiction> {
        loop {
            self.simplify(budget)?;
            let Some(unknown) = self.cheapest().filter(|_| *budget > 0) else {
                return Ok(());
            };
            let (lower, upper): (Vec<_>, Vec<_>) = self
                .take(unknown)
                .into_iter()
                .partition(|it| it.coefficient(unknown) > 0);
            *budget = budget.saturating_sub(
                1 + self.bounds.len() + MAX_PRODUCTS.min(lower.len() * upper.len()),
            );
            for a in lower
                .iter()
                .filter(|_| lower.len() * upper.len() <= MAX_PRODUCTS)
            {
                let sums = upper.iter().filter_map(|b| {
                    let [own, other] =
                        [a, b].map(|it| it.coefficient(unknown).unsigned_abs() as u64);
                    let common = gcd::binary_u64(own, other);
                    a.combined((other / common).into(), b, (own / common).into())
                });
                sums.into_iter().try_for_each(|it| self.bound(it))?;
            }
        }
    }
}

/// A disjunction that is still to be split, with the cases that it lies in.
type Choice<'f> = (&'f [Formula], Cases);

struct Search<'a> {
    unknowns: FxHashMap<Term, u32>,
    budget: &'a mut usize,
}

impl Search<'_> {
    fn row(&mut self, polynomial: &Polynomial, cases: Cases) -> Option<Row> {
        let term = |&term: &Term| {
            let (mut product, next) = (term, self.unknowns.len() as u32);
            product.coefficient = 1;
            (
                *self.unknowns.entry(product).or_insert(next),
                i128::from(term.coefficient),
            )
        };
        let mut terms: Terms = polynomial.terms.iter().map(term).collect();
        terms.sort_unstable();
        let row = Row {
            terms,
            constant: polynomial.constant.into(),
            cases,
        };
        row.combined(1, &row, 0)
    }

    /// Adds what `formula` says outright to `system`, and its disjunctions to `choices`.
    fn assume<'f>(
        &mut self,
        formula: &'f Formula,
        cases: Cases,
        system: &mut System,
        choices: &mut Vec<Choice<'f>>,
    ) -> Result<(), Contradiction> {
        match formula {
            Formula::AtLeastZero(it) => {
                self.row(it, cases).map_or(Ok(()), |it| system.bound(it))?
            }
            Formula::Zero(it) => system.equations.extend(self.row(it, cases)),
            Formula::All(parts) => parts
                .iter()
                .try_for_each(|it| self.assume(it, cases, system, choices))?,
            Formula::Any(options) if options.is_empty() => return Err(Contradiction(cases)),
            Formula::Any(options) => choices.push((options, cases)),
        }
        Ok(())
    }

    /// Adds `formula`, which rests on these `cases`, and goes through all the disjunctions.
    fn split<'f>(
        &mut self,
        (formula, cases): (&'f Formula, Cases),
        mut system: System,
        later: &[Choice<'f>],
        depth: u32,
    ) -> Result<(), Contradiction> {
        let mut choices = Vec::new();
        self.assume(formula, cases, &mut system, &mut choices)?;
        system.clone().eliminate_all(self.budget)?;
        choices.extend(later);
        let first = choices.split_first();
        let Some((&(options, around), rest)) =
            first.filter(|_| depth < MAX_DEPTH && *self.budget > 0)
        else {
            return Ok(());
        };
        let (own, mut all) = (1 << depth, around);
        for option in options {
            match self.split((option, around | own), system.clone(), rest, depth + 1) {
                Err(Contradiction(cases)) if cases & own != 0 => all |= cases & !own,
                result => return result,
            }
        }
        Err(Contradiction(all))
    }
}

/// Whether `formula` is shown to be false. Disjunctions are split in their order. The work is taken from `budget`.
pub(super) fn refutes(formula: &Formula, budget: &mut usize) -> bool {
    let unknowns = FxHashMap::default();
    Search { unknowns, budget }
        .split((formula, 0), System::default(), &[], 0)
        .is_err()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn linear(coefficients: [i64; 4]) -> Polynomial {
        let terms = (0..3).map(|it| Term::new(coefficients[it as usize], [it]));
        Polynomial::sum(terms.chain([Term::new(coefficients[3], [])])).unwrap()
    }

    fn is_refuted(parts: impl IntoIterator<Item = Formula>) -> bool {
        refutes(&Formula::all(parts), &mut 100_000)
    }

    #[test]
    fn only_integers_count() {
        assert!(is_refuted([Formula::Zero(linear([6, 10, 0, 1]))]));
        assert!(!is_refuted([Formula::Zero(linear([6, 10, 15, 1]))]));
        let between =
            |high| [linear([4, 0, 0, -1]), linear([-4, 0, 0, high])].map(Formula::AtLeastZero);
        assert!(is_refuted(between(3)) && !is_refuted(between(4)));
    }

    #[test]
    fn disjunctions_that_do_not_matter_cost_little() {
        let is_either = |atom, bounds: [i64; 2]| {
            Formula::any(
                bounds.map(|it| Formula::equal(&Polynomial::atom(atom), &Polynomial::constant(it))),
            )
        };
        let idle = || (1..20).map(|it| is_either(it, [0, 1]));
        assert!(is_refuted(
            idle().chain([is_either(0, [0, 1]), is_either(0, [2, 3])])
        ));
        assert!(!is_refuted(
            idle().chain([is_either(0, [0, 1]), is_either(0, [2, 1])])
        ));
    }

    proptest! {
        #[test]
        fn no_choice_of_cases_with_a_solution_is_refuted(choices in prop::collection::vec(prop::collection::vec(([-3..4_i64, -3..4, -3..4, -4..5], any::<bool>()), 1..4), 1..9)) {
            let holds = |&(row, is_equation): &([i64; 4], bool), point: i64| {
                let value = row[0] * (point % 7 - 3) + row[1] * (point / 7 % 7 - 3) + row[2] * (point / 49 - 3) + row[3];
                value == 0 || value > 0 && !is_equation
            };
            let has_solution = (0..343).any(|point| choices.iter().all(|it| it.iter().any(|it| holds(it, point))));
            let formula = |&(row, is_equation): &([i64; 4], bool)| match is_equation {
                true => Formula::Zero(linear(row)),
                false => Formula::AtLeastZero(linear(row)),
            };
            let parts = choices.iter().map(|it| Formula::any(it.iter().map(formula)));
            prop_assert!(!(has_solution && is_refuted(parts)));
        }

        #[test]
        fn nothing_with_a_solution_is_refuted(point: [i8; 3], rows in prop::collection::vec(([-9..9_i64, -9..9, -9..9], 0..4_i64), 1..9)) {
            let through_point = |&([a, b, c], slack): &([i64; 3], i64)| {
                let value = a * i64::from(point[0]) + b * i64::from(point[1]) + c * i64::from(point[2]);
                match slack {
                    3 => Formula::Zero(linear([a, b, c, -value])),
                    _ => Formula::AtLeastZero(linear([a, b, c, slack - value])),
                }
            };
            prop_assert!(!is_refuted(rows.iter().map(through_point)));
        }
    }
}
