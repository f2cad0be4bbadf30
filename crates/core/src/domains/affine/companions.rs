//! From atoms to the values whose verdicts are theirs. A counter may need a phi of its own for that.

use rustc_hash::FxHashSet;

use super::Affine;
use super::atoms::Kind;
use crate::body::Rules;
use crate::domains::polynomial::{Atom, Polynomial};
use crate::domains::scalars::Form;
use crate::memory::sroa::Rewrite;
use crate::{Scope, Value};

/// How many atoms the operands of one value may lead through.
const MAX_ATOMS: usize = 64;

impl Affine<'_> {
    /// Values such that all the atoms of `polynomial` are uniform within `scope` if they are. Nothing if
    /// an atom cannot be.
    pub(super) fn operands(
        &mut self,
        polynomial: &Polynomial,
        scope: Scope,
        rewrite: &mut Rewrite,
    ) -> Option<Vec<Value>> {
        let mut unfilled = self.counters_behind(polynomial, scope)?;
        unfilled.retain(|it| !self.companions.contains_key(it));
        let phis: Vec<_> = unfilled
            .iter()
            .map(|&it| self.add_companion(it, rewrite))
            .collect();
        for (counter, first) in unfilled.into_iter().zip(phis) {
            self.fill_companion(counter, first, rewrite);
        }
        Some(self.values_of(polynomial))
    }

    /// Whether the phi of `counter` may differ between threads that agree on the counter.
    fn needs_companion(&self, counter: Atom) -> bool {
        self.atoms.list[counter]
            .base
            .atoms()
            .any(|it| self.atoms.list[it].is_from_id)
    }

    /// The counters that need companions, among the atoms that `polynomial` leads to. Nothing if it
    /// leads to a built-in that is not uniform.
    fn counters_behind(&mut self, polynomial: &Polynomial, scope: Scope) -> Option<Vec<Atom>> {
        let (mut pending, mut seen) = (Vec::from_iter(polynomial.atoms()), FxHashSet::default());
        let mut counters = Vec::new();
        while let Some(atom) = pending.pop() {
            if !seen.insert(atom) {
                continue;
            }
            (seen.len() <= MAX_ATOMS).then_some(())?;
            match self.atoms.list[atom].kind {
                Kind::BuiltIn(built_in) => self.atoms.is_uniform(built_in, scope).then_some(())?,
                Kind::Opaque(..) | Kind::Constant(_) => {}
                Kind::Extended(..) if scope > Scope::Subgroup => return None,
                Kind::Counter(..) if self.needs_companion(atom) => {
                    counters.push(atom);
                    pending.extend(self.steps(atom)?.iter().flat_map(Polynomial::atoms));
                }
                Kind::Counter(..) | Kind::Extended(..) => {
                    pending.extend(self.atoms.list[atom].base.atoms())
                }
            }
        }
        Some(counters)
    }

    fn values_of(&self, polynomial: &Polynomial) -> Vec<Value> {
        let (mut pending, mut seen) = (Vec::from_iter(polynomial.atoms()), FxHashSet::default());
        let mut values = Vec::new();
        while let Some(atom) = pending.pop() {
            let unknown = &self.atoms.list[atom];
            match (unknown.kind, self.companions.get(&atom)) {
                (_, Some(&companion)) => values.push(companion),
                (Kind::BuiltIn(_) | Kind::Constant(_), _) => {}
                (Kind::Opaque(value, _), _) => values.push(value),
                (kind, _) => {
                    if let Kind::Counter(phi, _) = kind {
                        values.push(phi);
                    }
                    pending.extend(unknown.base.atoms().filter(|&it| seen.insert(it)));
                }
            }
        }
        values.sort_unstable();
        values.dedup();
        values
    }

    fn phi_of(&self, counter: Atom) -> (Value, Vec<(Value, u32)>) {
        match self.atoms.list[counter].kind {
            Kind::Counter(phi, _) => match self.scalars.form(phi) {
                Some(Form::Phi(entries)) => (phi, entries.clone()),
                _ => unreachable!("a counter belongs to a phi"),
            },
            _ => unreachable!("only a counter has a companion"),
        }
    }

    /// Returns where its entries start.
    fn add_companion(&mut self, counter: Atom, rewrite: &mut Rewrite) -> u32 {
        let (phi, entries) = self.phi_of(counter);
        let node = &self.scalars.nodes[self.scalars.number(phi).expect("a phi is a node")];
        let (companion, first) =
            rewrite.phi(node.block, node.origin, Rules::OPERANDS, entries.len());
        if let Some(trail) = rewrite.trail() {
            trail.copy_phi(phi, companion);
            trail.companions.insert(companion, phi);
        }
        self.companions.insert(counter, companion);
        first
    }

    /// Equal steps get one value only if they are constants, so that threads which part and take
    /// different ones are seen to disagree.
    fn fill_companion(&mut self, counter: Atom, first: u32, rewrite: &mut Rewrite) {
        let steps = self.steps(counter).expect("they were found before");
        let (phi, entries) = self.phi_of(counter);
        for ((step, (_, block)), entry) in steps.iter().zip(entries).zip(first..) {
            let value = match step.terms.is_empty() {
                true => rewrite.constant(step.constant as u64),
                false => {
                    let mut at = rewrite.end_of(self.body.body, block);
                    let value = rewrite.compute(&mut at, Rules::OPERANDS, &self.values_of(step));
                    if let Some(trail) = rewrite.trail() {
                        trail.counter_steps.insert(value, (phi, block));
                    }
                    value
                }
            };
            rewrite.operands[entry] = (value, block);
        }
    }
}
