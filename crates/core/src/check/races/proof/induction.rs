//! Induction variables.

use rustc_hash::FxHashSet;

use super::atoms::{AtomData, Key};
use super::forms::{Forms, MAX_COEFFICIENT};
use super::formula::{Formula, Polynomial};
use crate::check::races::kernel::Kernel;
use crate::domains::polynomial::Interval;
use crate::slice::{Id, Operation};
use crate::{Block, Cycle, Operator};

/// The definitions that are tested for being 0.
pub(super) fn tested_for_zero(kernel: &Kernel<'_>) -> FxHashSet<Id> {
    let tested = kernel
        .definitions
        .iter()
        .filter_map(|it| match it.operation {
            Operation::Arithmetic(Operator::Equal { .. }, _, [a, b, _]) => [(a, b), (b, a)]
                .into_iter()
                .find(|it| kernel.constant(it.1) == Some(0)),
            _ => None,
        });
    tested.map(|it| kernel.source(it.0)).collect()
}

impl Forms<'_> {
    pub fn counter(&mut self, cycle: Cycle) -> Polynomial {
        self.atoms.add(
            Key::Counter(cycle),
            AtomData::new(Interval::NATURAL, [true; 2], [cycle]),
        )
    }

    /// A phi that is never negative, and only ever divided or shifted to the right, is at most its start.
    fn bound_by_start(&mut self, phi: Id, cycle: Cycle) -> Option<()> {
        let (kernel, cycles) = (self.kernel, self.kernel.body.flow.cycles());
        let Operation::Phi(entries) = kernel.operation(phi) else {
            return None;
        };
        let (inside, outside): (Vec<_>, Vec<_>) = entries
            .iter()
            .partition(|it| cycles.contains(cycle, Block(it.1)));
        let shrinks = |&&(next, _): &&(Id, u32)| match *kernel.operation(kernel.source(next)) {
            Operation::Arithmetic(
                Operator::ShiftRight { .. } | Operator::Divide { .. },
                width @ 32..,
                [a, ..],
            ) => (kernel.source(a) == phi).then_some(width),
            _ => None,
        };
        let width = *inside
            .iter()
            .map(shrinks)
            .collect::<Option<Vec<_>>>()?
            .first()?;
        let (&[&(start, _)], true) = (&outside[..], self.is_natural[phi]) else {
            return None;
        };
        let (own, start) = (self.of(phi), self.number(start, width, false)?);
        let data = self.atoms.data(&own);
        data.facts = Formula::all([data.facts.clone(), Formula::at_least(&start, &own, 0)]);
        Some(())
    }

    /// A phi that gains the same in each iteration is its start plus that times the counter.
    pub fn find_induction(&mut self, phi: Id, cycle: Cycle) -> Option<()> {
        let (kernel, own) = (self.kernel, self.of(phi));
        let (Operation::Phi(entries), cycles) = (kernel.operation(phi), kernel.body.flow.cycles())
        else {
            return None;
        };
        self.choices
            .remove(&own.atoms().next().filter(|_| entries.len() > 1)?);
        self.bound_by_start(phi, cycle);
        let mut only = |is_inside: bool| {
            let chosen = entries
                .iter()
                .filter(|it| cycles.contains(cycle, Block(it.1)) == is_inside);
            let mut forms: Vec<_> = chosen.map(|it| self.of(it.0)).collect();
            forms.dedup();
            forms.pop().filter(|_| forms.is_empty())
        };
        let (start, step) = (only(false)?, only(true)?.plus(-1, &own)?);
        let is_multiple = matches!(step.terms[..], [only] if only.coefficient > 0 && step == Polynomial::default().plus(only.coefficient, &own)?);
        // A bit that is tested for being 0 is meant to be shifted out.
        let mut values = entries.iter().map(|it| kernel.source(it.0)).chain([phi]);
        let may_vanish = values.any(|it| self.tested_for_zero.contains(&it));
        if is_multiple && !may_vanish && self.is_natural[phi] && start.terms.is_empty() {
            self.growing
                .insert(own.atoms().next()?, (cycle, start.constant));
        }
        let is_invariant = !step
            .atoms()
            .flat_map(|it| &self.atoms.list[it as usize].cycles)
            .any(|&it| cycles.contains(cycle, cycles.header(it)));
        // The sum is taken for the phi's number, which it is only if that does not wrap around.
        let width = entries
            .iter()
            .find_map(|it| match *kernel.operation(kernel.source(it.0)) {
                _ if !cycles.contains(cycle, Block(it.1)) => None,
                Operation::Arithmetic(Operator::Resize { to, .. }, ..) => Some(to),
                Operation::Arithmetic(_, width, _) => Some(width),
                Operation::Address(..) => Some(64),
                _ => None,
            })?;
        let sum = start
            .wrapped(width)
            .plus(1, &step.wrapped(width).times(&self.counter(cycle))?)?;
        let is_modest = sum
            .with_constant()
            .all(|it| it.coefficient.unsigned_abs() <= MAX_COEFFICIENT);
        let fits = is_modest && width >= 32 && self.magnitudes[phi] < width;
        self.atoms.data(&own).equals = Some(sum).filter(|_| is_invariant && fits);
        Some(())
    }
}
