//! Integers as polynomials in the thread ids and in other values. `docs/internals/affine.md` gives the
//! rules with their arguments.
//!
//! Where an id cancels, or cannot change the outcome of a comparison or a division, the value is
//! redefined as a function of the atoms that are left. The engine then judges those like any operands.

mod atoms;
mod companions;
mod conditions;
mod forms;
mod roots;
mod runs;
mod strides;

use rustc_hash::{FxHashMap, FxHashSet};

use self::atoms::{Atoms, Divisor, Reading};
use self::conditions::{Conditions, Fact, modulus};
use self::roots::slice;
use self::runs::Site;
pub(crate) use self::strides::Candidate;
use super::scalars::{Form, Node, Scalars};
use crate::body::{BodyRef, ScopeSet};
use crate::domains::polynomial::{Atom, Polynomial};
use crate::memory::sroa::{Cursor, Input, Rewrite};
use crate::support::Table;
use crate::{Arithmetic, Guarantee, Operator, Scope, Source, Value};

/// How often the polynomials are found again with fewer counters. The last round has none.
const MAX_ROUNDS: usize = 4;
/// How many counters the steps of one may lead through.
const MAX_COUNTERS: usize = 32;

/// The checks do not take it that a narrower integer does not wrap around.
const MIN_TRUSTED_WIDTH: u32 = 32;

/// What the domain is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Wishes<'a> {
    pub scopes: &'a [Scope],
    /// Whether to take it that neither a loop's counter nor a thread's index in the launch wraps around,
    /// and to look for guarantees that would help.
    pub is_for_checks: bool,
    pub wants_strides: bool,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub strides: Vec<Candidate>,
    /// For a comparison within a scope, a guarantee that would make it uniform.
    pub missing_guarantees: FxHashMap<(Value, Scope), (Value, Guarantee)>,
}

struct Affine<'a> {
    body: BodyRef<'a>,
    scalars: &'a Scalars,
    is_from_id: &'a Table<bool>,
    /// The values that known bits make uniform in some scope.
    has_known_bits: &'a FxHashSet<Value>,
    assumes_no_wrapping: bool,
    /// Only strides follow addresses, so that the verdicts are the same with them and without.
    sees_addresses: bool,
    conditions: &'a Conditions,
    atoms: Atoms<'a>,
    /// For each node that matters and each reading. `None` stands for an atom.
    forms: Vec<Option<Box<[Option<Polynomial>; 3]>>>,
    /// The phis that have been added for counters.
    companions: FxHashMap<Atom, Value>,
}

pub(crate) fn refine(
    input: &Input<'_>,
    (scalars, is_from_id): (&Scalars, &Table<bool>),
    wishes: Wishes<'_>,
    rewrite: &mut Rewrite,
) -> Findings {
    let has_known_bits = |it: &&Node| {
        let scopes = rewrite.additions.redefined.get(it.output.index());
        !matches!(it.form, Form::Composition(_))
            && scopes.is_some_and(|&it| it != ScopeSet::default())
    };
    let has_shapes = !input.body.layout.arrangements.is_empty();
    let roots = roots::roots(scalars, is_from_id, has_shapes);
    let mut findings = Findings::default();
    if roots.is_empty() && !wishes.wants_strides {
        return findings;
    }
    let has_known_bits: FxHashSet<_> = scalars
        .nodes
        .iter()
        .filter(has_known_bits)
        .map(|it| it.output)
        .collect();
    let conditions = &Conditions::new(input.body, scalars, &input.order);
    let evaluated = |needed: Vec<usize>, sees_addresses| {
        let mut this = Affine {
            body: input.body,
            scalars,
            is_from_id,
            has_known_bits: &has_known_bits,
            assumes_no_wrapping: wishes.is_for_checks,
            sees_addresses,
            conditions,
            atoms: Atoms::new(&input.body.body.layout),
            forms: scalars.nodes.iter().map(|_| None).collect(),
            companions: FxHashMap::default(),
        };
        this.evaluate(&needed);
        this.find_divisors_of_counters();
        this
    };
    let mut this = evaluated(slice(scalars, roots.iter().copied()), false);
    for node in roots {
        for &scope in wishes.scopes {
            let site = Site {
                facts: Some(conditions.place(node)),
                scope,
            };
            if rewrite.additions.redefined[node.output.index()].contains(scope) {
                continue;
            }
            let deciders = this.deciders(node, site);
            if let Some(operands) = deciders
                .iter()
                .find_map(|it| this.operands(it, scope, rewrite))
            {
                let mut at = Cursor::after(node.origin, node.block, this.body.kind(node.origin));
                rewrite.redefine(&mut at, node.output, ScopeSet::of(scope), &operands);
            } else if wishes.is_for_checks {
                let guarantee = this.guarantee_for(node, site);
                (findings.missing_guarantees)
                    .extend(guarantee.map(|it| ((node.output, scope), it)));
            }
        }
    }
    if wishes.wants_strides {
        let strided = scalars.nodes.iter().filter(|it| is_from_id[it.output.0]);
        findings.strides = evaluated(slice(scalars, strided), true).strides(&input.order, rewrite);
    }
    findings
}

impl Affine<'_> {
    /// Whether the checks take it that `polynomial` does not wrap around.
    fn is_trusted(&self, polynomial: &Polynomial) -> bool {
        let is_index = !polynomial.terms.is_empty() && self.atoms.is_thread_index(polynomial);
        self.assumes_no_wrapping && (self.atoms.has_counter(polynomial) || is_index)
    }

    /// Whether `result` lacks an atom of `operands` that comes from an id.
    fn cancels(&self, operands: &[Polynomial; 2], result: &Polynomial) -> bool {
        let mut atoms = operands.iter().flat_map(Polynomial::atoms);
        atoms.any(|atom| self.atoms.list[atom].is_from_id && !result.atoms().any(|it| it == atom))
    }

    fn sides(&mut self, operation: &Arithmetic, reading: Reading) -> Option<[Polynomial; 2]> {
        let [a, b, _] = operation.operands;
        Some([
            self.of(a, operation.width, reading)?,
            self.of(b, operation.width, reading)?,
        ])
    }

    /// Polynomials, any of which decides the output of `node` by its atoms alone. The best come first.
    fn deciders(&mut self, node: &Node, site: Site) -> Vec<Polynomial> {
        let Form::Operation(operation) = &node.form else {
            return Vec::new();
        };
        // No thread gets here. A further fact must not undo what the others have proved.
        if (site.facts).is_some_and(|it| self.conditions.contradictions.contains(&it)) {
            return vec![Polynomial::default()];
        }
        let mut found = Vec::new();
        match operation.operator {
            Operator::Add | Operator::Subtract | Operator::Equal { .. } => {
                let sign = if operation.operator == Operator::Add {
                    1
                } else {
                    -1
                };
                found.extend(self.sides(operation, Reading::Modular).and_then(|sides| {
                    let result = sides[0].plus(sign, &sides[1])?.wrapped(operation.width);
                    self.cancels(&sides, &result).then_some(result)
                }));
            }
            Operator::Less { .. } => {
                for (reading, sides, difference) in self.differences(operation) {
                    found.extend(
                        self.is_settled(&difference, reading, site)
                            .then(Polynomial::default),
                    );
                    found.extend(self.sign_deciders(&difference, site));
                    found.extend(self.cancels(&sides, &difference).then_some(difference));
                }
                found.extend(self.wrapping_order_deciders(operation, site));
            }
            _ => found.extend(self.quotient_deciders(operation, site)),
        }
        let has_more = |it: &Polynomial| {
            it.atoms()
                .filter(|&it| self.atoms.list[it].is_from_id)
                .count()
        };
        found.sort_by_key(|it| (has_more(it), it.terms.len()));
        found
    }

    /// For each reading under which it is exact: the two sides of an [`Operator::Less`], and a
    /// difference whose sign decides it. That is negative if a strict comparison holds, or if one with
    /// equality fails.
    fn differences(
        &mut self,
        comparison: &Arithmetic,
    ) -> Vec<(Reading, [Polynomial; 2], Polynomial)> {
        let Operator::Less { signed, or_equal } = comparison.operator else {
            return Vec::new();
        };
        let difference = |reading| {
            let sides = self.sides(comparison, reading)?;
            let is_from_id = |it: &Polynomial| it.atoms().any(|it| self.atoms.list[it].is_from_id);
            let has_counter =
                |it: &Polynomial| self.assumes_no_wrapping && self.atoms.has_counter(it);
            // Without its sign, `id - 3` is huge in the first three threads, and so is `id + n` for some `n`.
            let may_fall_below_zero = |it: &Polynomial| match has_counter(it) {
                _ if signed || !is_from_id(it) => false,
                true => it.with_constant().any(|it| it.coefficient < 0),
                false => !self.is_trusted(it),
            };
            let is_trusted = match sides.iter().any(has_counter) {
                true => !sides.iter().any(may_fall_below_zero),
                false => {
                    sides.iter().any(|it| self.is_trusted(it))
                        && (sides.iter()).all(|it| self.is_trusted(it) || !is_from_id(it))
                }
            };
            (reading != Reading::Modular || is_trusted && comparison.width >= MIN_TRUSTED_WIDTH)
                .then_some(())?;
            let difference =
                sides[usize::from(or_equal)].plus(-1, &sides[usize::from(!or_equal)])?;
            Some((reading, sides, difference))
        };
        [Reading::exact(signed), Reading::Modular]
            .into_iter()
            .filter_map(difference)
            .collect()
    }

    /// Whether its range, or a comparison that every thread has passed, gives the sign of `difference`.
    fn is_settled(&mut self, difference: &Polynomial, reading: Reading, site: Site) -> bool {
        // The checks' trust in a counter says nothing of how the other atoms are to be read.
        if reading == Reading::Modular {
            return false;
        }
        let range = self.range(difference, site.facts);
        let earlier: Vec<_> = self.conditions.at(site.facts).collect();
        let implies = |fact| {
            let Fact::Compared(value, truth) = fact else {
                return None;
            };
            let comparison = self.scalars.operation(Source::Value(value))?;
            let is_negative = truth
                == matches!(
                    comparison.operator,
                    Operator::Less {
                        or_equal: false,
                        ..
                    }
                );
            let own = self
                .differences(comparison)
                .into_iter()
                .find(|it| it.0 == reading)?
                .2;
            let gap = difference
                .plus(-1, &own)
                .filter(|it| it.terms.is_empty())?
                .constant;
            (gap == 0 || (gap < 0) == is_negative).then_some(())
        };
        range.high < 0 || range.low >= 0 || earlier.into_iter().filter_map(implies).next().is_some()
    }

    /// `difference`, and its complement, which has the other sign.
    fn with_complement(&mut self, difference: &Polynomial) -> Vec<Polynomial> {
        let both = [
            Some(difference.clone()),
            Polynomial::constant(-1).plus(-1, difference),
        ];
        both.into_iter()
            .flatten()
            .map(|it| self.atoms.with_local_index(it))
            .collect()
    }

    fn sign_deciders(&mut self, difference: &Polynomial, site: Site) -> Vec<Polynomial> {
        let mut found = Vec::new();
        for it in self.with_complement(difference) {
            let moduli = self.moduli(&[&it], Divisor::of(0), site).into_iter();
            let splits = moduli.filter_map(|modulus| self.split(&it, modulus, site));
            found.extend(
                splits
                    .map(|it| it.multiple)
                    .filter(|multiple| multiple.terms.len() < it.terms.len()),
            );
        }
        found
    }

    /// Runs of a power of two keep their order when the arithmetic wraps around, so each side may.
    fn wrapping_order_deciders(
        &mut self,
        comparison: &Arithmetic,
        site: Site,
    ) -> Option<Polynomial> {
        let [a, b] = self
            .sides(comparison, Reading::Modular)?
            .map(|it| self.atoms.with_local_index(it));
        let or_equal = matches!(comparison.operator, Operator::Less { or_equal: true, .. });
        let (a, b) = if or_equal { (b, a) } else { (a, b) };
        let moduli = self.moduli(&[&a, &b], Divisor::of(1 << (comparison.width - 1)), site);
        moduli.into_iter().find_map(|modulus| {
            let [first, second] = [&a, &b].map(|it| self.split(it, modulus.power_of_two(), site));
            let (mut first, second) = (first?, second?);
            let is_decided =
                first.offset.high < second.offset.low || first.offset.low >= second.offset.high;
            first.multiple.terms.extend(second.multiple.terms);
            let has_gain = first.multiple.terms.len() < a.terms.len() + b.terms.len();
            (is_decided && has_gain).then_some(first.multiple)
        })
    }

    /// For a division, a shift to the right, or a mask that clears the low bits.
    fn quotient_deciders(&mut self, operation: &Arithmetic, site: Site) -> Vec<Polynomial> {
        let ([a, b, _], width) = (operation.operands, operation.width);
        let power = |bits: u64| (bits < width.into()).then(|| Divisor::of(1 << bits));
        let (divisor, is_signed) = match (operation.operator, self.scalars.constant(b)) {
            (Operator::Divide { signed }, _) => {
                (modulus(self.body, self.scalars, b, width), signed)
            }
            (Operator::ShiftRight { .. }, Some(amount)) => (power(amount), false),
            (Operator::And, Some(mask)) => (power(mask.trailing_zeros().into()), false),
            _ => (None, false),
        };
        // A size differs between the groups of a dispatch.
        let Some(divisor) =
            divisor.filter(|it| it.sizes == [false; 3] || site.scope <= Scope::Workgroup)
        else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for reading in [Reading::exact(is_signed), Reading::Modular] {
            let Some(dividend) = self.of(a, width, reading) else {
                continue;
            };
            let is_assumed = self.assumes_no_wrapping
                && width >= MIN_TRUSTED_WIDTH
                && self.atoms.is_thread_index(&dividend);
            let is_exact = reading != Reading::Modular || is_assumed;
            // A signed quotient rounds towards zero, which cuts a run of negative numbers in two.
            let is_natural = is_assumed || is_exact && self.range(&dividend, site.facts).low >= 0;
            let dividend = self.atoms.with_local_index(dividend);
            let moduli = self
                .moduli(&[&dividend], divisor, site)
                .into_iter()
                .filter(|_| !is_signed || is_natural);
            let splits = moduli.filter_map(|it| {
                self.split(
                    &dividend,
                    if is_exact { it } else { it.power_of_two() },
                    site,
                )
            });
            found.extend(
                splits
                    .map(|it| it.multiple)
                    .filter(|it| it.terms.len() < dividend.terms.len()),
            );
        }
        found
    }

    fn guarantee_for(&mut self, node: &Node, site: Site) -> Option<(Value, Guarantee)> {
        let Form::Operation(comparison) = &node.form else {
            return None;
        };
        let differences = self.differences(comparison).into_iter();
        let both: Vec<_> = differences
            .flat_map(|it| self.with_complement(&it.2))
            .collect();
        both.iter().find_map(|it| self.missing_guarantee(it, site))
    }
}
