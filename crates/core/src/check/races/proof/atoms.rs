//! The unknowns of the polynomials, with what is known of each.

use rustc_hash::FxHashMap;

use super::formula::{Formula, Polynomial};
use crate::Cycle;
use crate::domains::polynomial::{Atom, Interval, Term};
use crate::slice::Id;

/// The same for two atoms that are the same number in any one thread.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// The latest result of a definition.
    Value(Id),
    /// How often the latest run of a loop has gone round.
    Counter(Cycle),
    Local(usize),
    /// The row of a matrix that a thread is at, by its site.
    Row(usize),
    /// A number that describes the launch: its kind, and an axis.
    Launch(&'static str, usize),
    /// A function of some polynomials: its kind, a number that completes that, and its operands.
    Function(&'static str, u64, Vec<Polynomial>),
}

#[derive(Clone)]
pub(super) struct AtomData {
    pub range: Interval,
    /// Whether threads that compute it together agree on it: those of a workgroup, and those of a subgroup.
    pub is_uniform: [bool; 2],
    /// The innermost cycles in which it, or what it is a function of, is computed.
    pub cycles: Vec<Cycle>,
    /// A polynomial of other atoms that it is equal to.
    pub equals: Option<Polynomial>,
    /// What it is a quotient by, unless that is a constant.
    pub divisor: Option<Polynomial>,
    pub is_remainder: bool,
    /// What else defines it. That can be met whatever the other atoms are.
    pub facts: Formula,
}

impl AtomData {
    pub fn new(
        range: Interval,
        is_uniform: [bool; 2],
        cycles: impl IntoIterator<Item = Cycle>,
    ) -> Self {
        Self {
            range,
            is_uniform,
            cycles: cycles.into_iter().collect(),
            equals: None,
            divisor: None,
            is_remainder: false,
            facts: Formula::TRUE,
        }
    }
}

#[derive(Default)]
pub(super) struct Atoms {
    pub list: Vec<AtomData>,
    numbers: FxHashMap<Key, Atom>,
}

impl Atoms {
    /// `data` counts only if the atom is new.
    pub fn add(&mut self, key: Key, data: AtomData) -> Polynomial {
        Polynomial::atom(*self.numbers.entry(key).or_insert_with(|| {
            self.list.push(data);
            self.list.len() as Atom - 1
        }))
    }

    pub fn function(
        &mut self,
        (kind, number): (&'static str, u64),
        operands: &[&Polynomial],
        range: Interval,
    ) -> Polynomial {
        let sources = || {
            operands
                .iter()
                .flat_map(|it| it.atoms())
                .map(|it| &self.list[it as usize])
        };
        let mut data = AtomData::new(
            range,
            [0, 1].map(|scope| sources().all(|it| it.is_uniform[scope])),
            [],
        );
        for cycle in sources().flat_map(|it| &it.cycles) {
            data.cycles
                .extend((!data.cycles.contains(cycle)).then_some(cycle));
        }
        self.add(
            Key::Function(
                kind,
                number,
                operands.iter().map(|&it| it.clone()).collect(),
            ),
            data,
        )
    }

    /// That of a polynomial which is one atom.
    pub fn data(&mut self, atom: &Polynomial) -> &mut AtomData {
        &mut self.list[atom.atoms().next().expect("it is an atom") as usize]
    }

    pub fn is_local_id(&self, atom: Atom) -> bool {
        (0..3).any(|axis| self.numbers.get(&Key::Local(axis)) == Some(&atom))
    }

    pub fn range_of_term(&self, term: Term) -> Interval {
        term.atoms()
            .fold(Interval::of(term.coefficient), |all, it| {
                all.times(self.list[it as usize].range)
            })
    }

    pub fn range(&self, polynomial: &Polynomial) -> Interval {
        let terms = polynomial.terms.iter().map(|&it| self.range_of_term(it));
        terms.fold(Interval::of(polynomial.constant), Interval::plus)
    }

    /// The same, or less if that follows from what its subtracted atoms are equal to, as for `2 * a - a % b`.
    pub fn least_range(&self, polynomial: &Polynomial) -> Interval {
        let own = self.range(polynomial);
        let mut subtracted = polynomial
            .terms
            .iter()
            .filter(|it| it.coefficient < 0 && own.low < 0);
        let other = subtracted.try_fold(polynomial.clone(), |sum, term| {
            let atom = term.only_atom()?;
            let gain = self.list[atom as usize]
                .equals
                .as_ref()?
                .plus(-1, &Polynomial::atom(atom))?;
            sum.plus(term.coefficient, &gain)
        });
        match other.is_some_and(|it| self.range(&it).low >= 0) {
            true => own.meet(Interval::NATURAL),
            false => own,
        }
    }

    /// The quotient by a positive `divisor`, rounded down, and what that leaves.
    pub fn divide(&mut self, dividend: &Polynomial, divisor: i64) -> Option<[Polynomial; 2]> {
        let whole = dividend
            .terms
            .iter()
            .filter(|it| it.coefficient % divisor == 0);
        let whole = whole.map(|it| Term::new(it.coefficient / divisor, it.atoms()));
        let whole =
            Polynomial::sum(whole.chain([Term::new(dividend.constant.div_euclid(divisor), [])]))?;
        let rest = dividend.plus(-divisor, &whole)?;
        let (range, remainders) = (
            self.least_range(&rest),
            Interval::new(0, i128::from(divisor) - 1),
        );
        if range.is_within(remainders) {
            return Some([whole, rest]);
        }
        let quotients = match range.is_within(Interval::of_type(65, true)) {
            true => Interval::new(
                range.low.div_euclid(divisor.into()),
                range.high.div_euclid(divisor.into()),
            ),
            false if range.low >= 0 => Interval::NATURAL,
            false => Interval::ALL,
        };
        let quotient = self.function(("quotient", divisor as u64), &[&rest], quotients);
        let remainder = self.function(("remainder", divisor as u64), &[&rest], remainders);
        self.data(&remainder).is_remainder = true;
        self.data(&remainder).equals = rest.plus(-divisor, &quotient);
        self.data(&quotient).facts = Formula::equal(&rest, &remainder.plus(divisor, &quotient)?);
        Some([whole.plus(1, &quotient)?, remainder])
    }

    /// The same for any `divisor`, with the quotient rounded towards 0.
    pub fn divide_towards_zero(
        &mut self,
        dividend: &Polynomial,
        divisor: &Polynomial,
    ) -> Option<[Polynomial; 2]> {
        self.divide_as(0, dividend, divisor)
    }

    /// The same with atoms of their own for each `kind`. Of a divisor that is not positive, all that is said is
    /// that the remainder differs from the dividend by a multiple of it, and lies between 0 and a dividend that is not negative.
    pub fn divide_as(
        &mut self,
        kind: u64,
        dividend: &Polynomial,
        divisor: &Polynomial,
    ) -> Option<[Polynomial; 2]> {
        let (range, divisors) = (self.range(dividend), self.range(divisor));
        if divisor.terms.is_empty() && divisor.constant > 0 && range.low >= 0 {
            return self.divide(dividend, divisor.constant);
        }
        let sign = |is_natural| {
            if is_natural {
                Interval::new(0, range.high)
            } else {
                Interval::ALL
            }
        };
        let operands = [dividend, divisor];
        let quotient = self.function(
            ("truncated quotient", kind),
            &operands,
            sign(range.low >= 0 && divisors.low >= 0),
        );
        let remainder = self.function(
            ("truncated remainder", kind),
            &operands,
            sign(range.low >= 0),
        );
        let left = dividend.plus(-1, &quotient.times(divisor)?)?;
        let (at_least, at_most) = (Formula::is_at_least, Formula::is_at_most);
        let is_positive = [
            at_least(dividend, 0),
            at_least(&quotient, 0),
            at_least(&remainder, 0),
            Formula::at_least(divisor, &remainder, 1),
        ];
        let is_negative = [
            at_most(dividend, -1),
            at_most(&quotient, 0),
            at_most(&remainder, 0),
            at_least(&remainder.plus(1, divisor)?, 1),
        ];
        let cases = [
            Some(Formula::all(
                is_positive
                    .into_iter()
                    .chain([Formula::at_least(dividend, &remainder, 0)]),
            )),
            (range.low < 0).then(|| Formula::all(is_negative)),
            (divisors.low <= 0).then(|| at_most(divisor, 0)),
        ];
        let facts = Formula::all([
            Formula::equal(&remainder, &left),
            Formula::any(cases.into_iter().flatten()),
        ]);
        self.data(&remainder).is_remainder = true;
        self.data(&remainder).equals = Some(left);
        self.data(&quotient).facts = facts;
        self.data(&quotient).divisor = Some(divisor.clone()).filter(|it| !it.terms.is_empty());
        Some([quotient, remainder])
    }
}
