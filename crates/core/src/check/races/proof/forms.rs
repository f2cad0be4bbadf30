//! Each integer and address as a polynomial, which its bits are equal to modulo 2 to its width.
//!
//! An atom stands for the latest result in one thread. It dominates all that has it in its polynomial, so it
//! has not changed since.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::{AtomData, Atoms, Key};
use super::formula::{Formula, Polynomial};
use super::induction::tested_for_zero;
use super::powers::{powers, signed_powers};
use super::signs::naturals;
use crate::body::Op;
use crate::check::races::kernel::Kernel;
use crate::domains::fold::number;
use crate::domains::polynomial::{Atom, Interval};
use crate::slice::{Id, Memory, Operation, Step};
use crate::{Access, Block, Cycle, Guarantee, Operator, Scope};

/// A polynomial with a larger coefficient is not taken to be free of overflow.
pub(super) const MAX_COEFFICIENT: u64 = 1 << 20;

/// Whether `range` is that of an unsigned number which may be negative if its `width` bits are read with their sign.
fn may_have_top_bit(range: Interval, width: u32) -> bool {
    (1 << (width - 1)..=1 << u64::BITS).contains(&range.high)
}

pub(super) struct Forms<'a> {
    pub kernel: &'a Kernel<'a>,
    pub atoms: Atoms,
    list: Vec<Option<Polynomial>>,
    pub is_natural: Vec<bool>,
    /// See [`Self::magnitudes`].
    pub magnitudes: Vec<u32>,
    pub is_power: Vec<bool>,
    pub is_signed_power: Vec<bool>,
    pub tested_for_zero: FxHashSet<Id>,
    /// The parameters that are declared unsigned.
    pub unsigned: Vec<Atom>,
    /// The phis, selects and comparisons, each with its cases once those have been asked for.
    pub choices: FxHashMap<Atom, (Id, Option<Formula>)>,
    /// The phis that are only ever multiplied by a positive constant, each with its loop and its positive start.
    pub growing: FxHashMap<Atom, (Cycle, i64)>,
    guarantees: FxHashMap<Id, Vec<Guarantee>>,
}

impl<'a> Forms<'a> {
    pub fn new(kernel: &'a Kernel<'a>) -> Self {
        let mut first = Self::with_magnitudes(kernel, vec![0; kernel.definitions.len()]);
        match first.magnitudes() {
            Some(magnitudes) => Self::with_magnitudes(kernel, magnitudes),
            None => first,
        }
    }

    fn with_magnitudes(kernel: &'a Kernel<'a>, magnitudes: Vec<u32>) -> Self {
        let is_natural = naturals(kernel, &magnitudes);
        let is_power = powers(kernel, &is_natural);
        let mut this = Self {
            kernel,
            atoms: Atoms::default(),
            list: vec![None; kernel.definitions.len()],
            is_signed_power: signed_powers(kernel, &is_power),
            is_power,
            tested_for_zero: tested_for_zero(kernel),
            is_natural,
            magnitudes,
            unsigned: Vec::new(),
            choices: FxHashMap::default(),
            growing: FxHashMap::default(),
            guarantees: kernel.guarantees(),
        };
        kernel.inputs().for_each(|it| this.define(it));
        for id in kernel.unsigned_parameters() {
            let atom = this.of(id).atoms().next();
            this.unsigned.extend(atom);
        }
        let (order, cycles) = (
            kernel.body.flow.forward_order(false),
            kernel.body.flow.cycles(),
        );
        for code in order.iter().map(|&it| &kernel.blocks[it as usize]) {
            code.phis.iter().for_each(|&it| this.define(it));
            for step in &code.steps {
                if let Step::Define(id) = *step {
                    this.define(id);
                }
            }
        }
        for cycle in cycles.iter() {
            for &phi in &kernel.blocks[cycles.header(cycle).index()].phis {
                this.find_induction(phi, cycle);
            }
        }
        this
    }

    fn define(&mut self, id: Id) {
        let form = self
            .compute(id)
            .unwrap_or_else(|| self.opaque(id, Interval::ALL));
        for guarantee in self.guarantees.remove(&id).unwrap_or_default() {
            self.guarantee(&form, guarantee);
        }
        self.list[id] = Some(form);
    }

    pub fn of(&mut self, id: Id) -> Polynomial {
        self.list[id]
            .clone()
            .unwrap_or_else(|| self.opaque(id, Interval::ALL))
    }

    pub fn range_of(&self, id: Id) -> Option<Interval> {
        Some(self.atoms.range(self.list[id].as_ref()?))
    }

    /// An atom for the number that `id` is, with its sign unless `range` has none.
    fn opaque(&mut self, id: Id, range: Interval) -> Polynomial {
        let kernel = self.kernel;
        let cycle = kernel
            .block_of(id)
            .and_then(|it| kernel.body.flow.cycles().innermost(Block(it)));
        let is_defined = !matches!(kernel.operation(id), Operation::Undefined | Operation::Slot);
        let is_uniform =
            [Scope::Workgroup, Scope::Subgroup].map(|it| is_defined && kernel.is_uniform(id, it));
        self.atoms
            .add(Key::Value(id), AtomData::new(range, is_uniform, cycle))
    }

    /// The same, with its facts left until [they are needed](Self::choices).
    fn choice(&mut self, id: Id, range: Interval) -> Option<Polynomial> {
        let atom = self.opaque(id, range);
        self.choices.insert(atom.atoms().next()?, (id, None));
        Some(atom)
    }

    /// `sign`, with an upper bound if all the `options` are small and not negative.
    fn range_of_any(&self, mut options: impl Iterator<Item = Id>, sign: Interval) -> Interval {
        let high = options.try_fold(0, |high, it| {
            let range = self.range_of(it)?;
            range
                .is_within(Interval::new(0, i32::MAX.into()))
                .then_some(range.high.max(high))
        });
        high.filter(|_| sign == Interval::NATURAL)
            .map_or(sign, |it| Interval::new(0, it))
    }

    fn guarantee(&mut self, form: &Polynomial, guarantee: Guarantee) -> Option<()> {
        let atom = Polynomial::atom(form.atoms().next()?);
        (atom == *form).then_some(())?;
        let (low, high, unit) = match guarantee {
            Guarantee::AtLeast(bound) => (bound.into(), Interval::ALL.high, None),
            Guarantee::AtMost(bound) => (0, bound.into(), None),
            Guarantee::MultipleOf(divisor) => (
                Interval::ALL.low,
                Interval::ALL.high,
                Some(Polynomial::constant(divisor.into())),
            ),
            Guarantee::MultipleOfSize(axis) => (0, Interval::ALL.high, Some(self.size(axis)?)),
        };
        let fact = match unit {
            Some(unit) => Formula::equal(
                form,
                &self
                    .atoms
                    .function(("multiple", 0), &[form, &unit], Interval::ALL)
                    .times(&unit)?,
            ),
            None => Formula::TRUE,
        };
        let data = self.atoms.data(form);
        data.range = data.range.meet(Interval::new(low, high));
        data.facts = Formula::all([data.facts.clone(), fact]);
        Some(())
    }

    fn compute(&mut self, id: Id) -> Option<Polynomial> {
        let kernel = self.kernel;
        let sign = if self.is_natural[id] {
            Interval::NATURAL
        } else {
            Interval::ALL
        };
        match *kernel.operation(id) {
            Operation::Constant(bits) => Some(Polynomial::constant(bits)),
            Operation::Move(operand) => Some(self.of(operand)),
            Operation::BuiltIn(built_in) => self
                .built_in(built_in)
                .or_else(|| Some(self.opaque(id, sign))),
            Operation::Phi(ref entries) if entries.len() == 1 => self.list[entries[0].0].clone(),
            Operation::Phi(ref entries) => {
                self.choice(id, self.range_of_any(entries.iter().map(|it| it.0), sign))
            }
            Operation::Arithmetic(Operator::Select, _, [_, a, b]) => {
                self.choice(id, self.range_of_any([a, b].into_iter(), sign))
            }
            Operation::Arithmetic(Operator::Less { .. } | Operator::Equal { .. }, ..)
            | Operation::Arithmetic(Operator::And | Operator::Or | Operator::Xor, 1, _) => {
                self.choice(id, Interval::new(0, 1))
            }
            Operation::Arithmetic(operator, width, [a, b, _]) => {
                self.arithmetic(operator, width, a, b)
            }
            Operation::Address(base, offset, ref subscripts) => {
                let start = self.of(base).plus(offset, &Polynomial::constant(1))?;
                subscripts.iter().try_fold(start, |sum, it| {
                    sum.plus(it.step, &self.number(it.id, it.width, true)?)
                })
            }
            Operation::Load(address, Memory::Passed) => {
                let Op::Access(Access::Load { size, .. }) =
                    *kernel.body.op(kernel.definitions[id].inst?)
                else {
                    return None;
                };
                let address = self.of(address);
                Some(
                    self.atoms
                        .function(("load", size.into()), &[&address], Interval::ALL),
                )
            }
            Operation::Composition(ref parts) => {
                let [(carrier, part)] = parts[..] else {
                    return None;
                };
                let (carrier, run) = (
                    self.of(carrier),
                    u64::from(part.offset) << 32 | u64::from(part.size),
                );
                (part.at == 0 && !carrier.terms.is_empty()).then(|| {
                    self.atoms
                        .function(("part", run), &[&carrier], Interval::ALL)
                })
            }
            // The verdicts also know what is uniform though its operands are not.
            Operation::Other(Some(key), ref operands)
                if !kernel.is_uniform(id, Scope::Subgroup) =>
            {
                let operands: Vec<_> = operands.iter().map(|&it| self.of(it)).collect();
                Some(self.atoms.function(
                    ("operation", key),
                    &Vec::from_iter(&operands),
                    Interval::ALL,
                ))
            }
            _ => None,
        }
    }

    /// The number that the `width` bits of `id` stand for.
    pub fn number(&mut self, id: Id, width: u32, is_signed: bool) -> Option<Polynomial> {
        let form = self.of(id).wrapped(width);
        if form.terms.is_empty() {
            return Some(Polynomial::constant(
                number(form.constant as u64, width, is_signed)
                    .try_into()
                    .ok()?,
            ));
        }
        let (range, all) = (
            self.atoms.least_range(&form),
            Interval::of_type(width, is_signed),
        );
        // What rests on an argument, a counter or the size of the grid is taken not to overflow. It may be negative.
        let is_modest = form
            .with_constant()
            .all(|it| it.coefficient.unsigned_abs() <= MAX_COEFFICIENT);
        let is_small = form
            .atoms()
            .all(|it| !may_have_top_bit(self.atoms.list[it as usize].range, width))
            && self.magnitudes[id] < width;
        let fits = width >= 32 && !range.is_bounded() && is_modest && is_small;
        if range.is_within(all) || fits && (is_signed || range.low >= 0) {
            return Some(form);
        }
        self.wrap(&form, width, is_signed, fits)
    }

    /// `fits` says that `form` is right as a signed number.
    fn wrap(
        &mut self,
        form: &Polynomial,
        width: u32,
        is_signed: bool,
        fits: bool,
    ) -> Option<Polynomial> {
        let kind = u64::from(width) << 2 | u64::from(is_signed) << 1 | u64::from(fits);
        let wrapped = self.atoms.function(
            ("wrapped", kind),
            &[form],
            Interval::of_type(width, is_signed),
        );
        if width <= 32 {
            let turns = self.atoms.function(
                ("turns", kind),
                &[form],
                if fits {
                    Interval::new(0, 1)
                } else {
                    Interval::ALL
                },
            );
            self.atoms.data(&wrapped).equals = form.plus(1 << width, &turns);
        } else if fits {
            let is_negative = Formula::all([
                Formula::is_at_most(form, -1),
                Formula::is_at_least(&wrapped, 1 << (width - 1).min(61)),
            ]);
            self.atoms.data(&wrapped).facts =
                Formula::any([Formula::equal(&wrapped, form), is_negative]);
        }
        Some(wrapped)
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        width: u32,
        first: Id,
        second: Id,
    ) -> Option<Polynomial> {
        let (a, b) = (
            self.of(first).wrapped(width),
            self.of(second).wrapped(width),
        );
        let shift = Some(b.constant)
            .filter(|it| b.terms.is_empty() && (0..width.min(62).into()).contains(it));
        let numbers = |this: &mut Self, signed| {
            this.number(first, width, signed)
                .zip(this.number(second, width, signed))
        };
        match operator {
            Operator::Add => a.plus(1, &b),
            Operator::Subtract => a.plus(-1, &b),
            Operator::Multiply => a.times(&b),
            Operator::ShiftLeft => a.times(&match shift {
                Some(shift) => Polynomial::constant(1 << shift),
                None => self.power_of_two(&b, width),
            }),
            Operator::ShiftRight { signed } => {
                let a = self.number(first, width, signed)?;
                let [quotient, _] = match shift {
                    Some(shift) => self.atoms.divide(&a, 1 << shift)?,
                    None if self.atoms.range(&a).low < 0 => return None,
                    None => {
                        let power = self.power_of_two(&b, width);
                        self.atoms.divide_towards_zero(&a, &power)?
                    }
                };
                Some(quotient)
            }
            // A remainder by a power of two is the low bits, whatever the sign.
            Operator::Remainder { signed: false }
                if b.terms.is_empty() && b.constant > 0 && b.constant.count_ones() == 1 =>
            {
                self.atoms.divide(&a, b.constant).map(|[_, it]| it)
            }
            Operator::Divide { signed } | Operator::Remainder { signed } => {
                let (a, b) = numbers(self, signed)?;
                let [quotient, remainder] = self.atoms.divide_towards_zero(&a, &b)?;
                Some(if operator == (Operator::Divide { signed }) {
                    quotient
                } else {
                    remainder
                })
            }
            Operator::Resize { to, signed } if to > width => self.number(first, width, signed),
            // A wide atom may be two numbers side by side, so it is not taken to fit.
            Operator::Resize { to, .. }
                if to < width && a.terms.len() == 1 && self.atoms.range(&a).low < 0 =>
            {
                self.wrap(&a.wrapped(to), to, true, false)
            }
            Operator::Resize { .. } => Some(a),
            Operator::Minimum { signed } | Operator::Maximum { signed } => {
                let (a, b) = numbers(self, signed)?;
                let (is_least, ranges) = (
                    operator == Operator::Minimum { signed },
                    [&a, &b].map(|it| self.atoms.range(it)),
                );
                let pick = if is_least { i128::min } else { i128::max };
                let range = Interval::new(
                    pick(ranges[0].low, ranges[1].low),
                    pick(ranges[0].high, ranges[1].high),
                );
                let is_large = ranges.iter().any(|&it| may_have_top_bit(it, width));
                let range = if is_large {
                    range.meet(Interval::of_type(width, signed))
                } else {
                    range
                };
                let result = self
                    .atoms
                    .function(("extreme", is_least.into()), &[&a, &b], range);
                let bounds = [&a, &b].map(|it| {
                    if is_least {
                        Formula::at_least(it, &result, 0)
                    } else {
                        Formula::at_least(&result, it, 0)
                    }
                });
                let is_either = Formula::any([&a, &b].map(|it| Formula::equal(it, &result)));
                self.atoms.data(&result).facts =
                    Formula::all(bounds.into_iter().chain([is_either]));
                Some(result)
            }
            Operator::And | Operator::Or | Operator::Xor => {
                self.bitwise(operator, width, [first, second])
            }
            Operator::CountOnes | Operator::LeadingZeros | Operator::TrailingZeros => {
                let kind = [Operator::CountOnes, Operator::LeadingZeros]
                    .map(|it| u64::from(it == operator));
                Some(self.atoms.function(
                    ("count", u64::from(width) << 2 | kind[0] << 1 | kind[1]),
                    &[&a],
                    Interval::new(0, width.into()),
                ))
            }
            _ => None,
        }
    }
}
