//! Gives each integer its polynomial under each [`Reading`].
//!
//! An atom dominates every value whose polynomial has it. So wherever that value is used, the latest
//! instance of the atom is still the one that it was computed from.

use rustc_hash::FxHashSet;

use super::atoms::{Divisor, Kind, Reading, Unknown};
use super::conditions::modulus;
use super::{Affine, MAX_ROUNDS, MIN_TRUSTED_WIDTH};
use crate::domains::fold::number;
use crate::domains::polynomial::{Interval, Polynomial, Term};
use crate::domains::scalars::{Form, Node};
use crate::{Arithmetic, Block, BuiltIn, Operator, Rule, Source, Value};

/// The width of a phi is not known, so its constants are read as if it had at least so many bits. The
/// signed polynomial of a narrower integer is never used.
const MIN_SIGNED_WIDTH: u32 = 8;

impl Affine<'_> {
    /// Finds the polynomials of `nodes`, which are in order and include all that they are made of.
    pub(super) fn evaluate(&mut self, nodes: &[usize]) {
        let mut opaque = FxHashSet::default();
        for round in 1..=MAX_ROUNDS {
            for &number in nodes {
                let node = &self.scalars.nodes[number];
                let is_given_up = round == MAX_ROUNDS && self.is_header_phi(node);
                let forms = Reading::ALL.map(|reading| {
                    match is_given_up || opaque.contains(&(number, reading)) {
                        true => None,
                        false => self.form_of(node, reading),
                    }
                });
                self.forms[number] = Some(Box::new(forms));
            }
            let count = opaque.len();
            for &number in nodes {
                let node = &self.scalars.nodes[number];
                for reading in Reading::ALL {
                    if self.is_header_phi(node) && !self.keeps_its_base(node, reading) {
                        opaque.insert((number, reading));
                    }
                }
            }
            if opaque.len() == count {
                return;
            }
        }
    }

    fn is_header_phi(&self, node: &Node) -> bool {
        matches!(node.form, Form::Phi(_)) && self.body.may_be_header(node.block)
    }

    /// The phi of a cycle is taken to be its first value plus a counter. That is always true, but only
    /// of use if nothing that comes from an id is added or lost on the way round.
    fn keeps_its_base(&mut self, phi: &Node, reading: Reading) -> bool {
        let number = self.scalars.number(phi.output).expect("it is a node");
        if self.forms[number]
            .as_ref()
            .is_none_or(|it| it[reading as usize].is_none())
        {
            return true;
        }
        let counter = self.counter(phi.output, reading);
        let base = self.atoms.list[counter].base.clone();
        self.steps(counter).is_some_and(|steps| {
            let is_lost = |it| self.atoms.list[it].is_from_id && base.atoms().any(|own| own == it);
            !steps
                .iter()
                .flat_map(Polynomial::atoms)
                .any(|it| self.atoms.id(it).is_some() || is_lost(it))
        })
    }

    pub(super) fn counter(&mut self, phi: Value, reading: Reading) -> u32 {
        let kind = Kind::Counter(phi, reading);
        (self.atoms).add(kind, || Unknown::new(kind, Interval::ALL, false))
    }

    /// For each entry of the phi of `counter`, what it adds to their common part.
    pub(super) fn steps(&mut self, counter: u32) -> Option<Vec<Polynomial>> {
        let Kind::Counter(phi, reading) = self.atoms.list[counter].kind else {
            return None;
        };
        let base = self.atoms.list[counter].base.clone();
        let entries = self.scalars.form(phi)?.operands();
        entries
            .map(|it| self.of_entry(it, reading)?.plus(-1, &base))
            .collect()
    }

    /// A constant entry of a phi counts only where its sign cannot matter.
    fn of_entry(&mut self, entry: Value, reading: Reading) -> Option<Polynomial> {
        match self.scalars.constant(Source::Value(entry)) {
            Some(bits)
                if reading == Reading::Signed && bits >> (MIN_SIGNED_WIDTH - 1) != 0
                    || i64::try_from(bits).is_err() =>
            {
                Some(self.opaque(entry, reading))
            }
            _ => self.of(Source::Value(entry), 64, reading),
        }
    }

    /// The polynomial of an operand of `width` bits.
    pub(super) fn of(
        &mut self,
        source: Source,
        width: u32,
        reading: Reading,
    ) -> Option<Polynomial> {
        if let Some(bits) = self.scalars.constant(source) {
            let constant = number(bits, width, reading != Reading::Unsigned);
            return Some(Polynomial::constant(constant.try_into().ok()?));
        }
        let value = self.scalars.original(source.as_value()?);
        let forms = self
            .scalars
            .number(value)
            .filter(|_| reading != Reading::Signed || width >= MIN_SIGNED_WIDTH)
            .and_then(|it| self.forms[it].as_ref());
        let known = forms.and_then(|it| it[reading as usize].clone());
        Some(known.unwrap_or_else(|| self.opaque(value, reading)))
    }

    fn opaque(&mut self, value: Value, reading: Reading) -> Polynomial {
        let (range, divisor) =
            self.scalars
                .operation(Source::Value(value))
                .map_or((None, Divisor::ONE), |it| {
                    (
                        self.natural_range(it),
                        self.divisor_of(it, reading == Reading::Signed),
                    )
                });
        // One atom serves for both readings of a number that is not negative.
        let is_signed = reading == Reading::Signed && range.is_none();
        let all = if is_signed {
            Interval::ALL
        } else {
            Interval::NATURAL
        };
        let (kind, is_from_id) = (Kind::Opaque(value, is_signed), self.is_from_id[value.0]);
        let describe = || Unknown {
            divisor,
            ..Unknown::new(kind, range.unwrap_or(all), is_from_id)
        };
        Polynomial::atom(self.atoms.add(kind, describe))
    }

    /// The range of what `operation` gives, if that is surely not negative.
    fn natural_range(&self, operation: &Arithmetic) -> Option<Interval> {
        let [a, b, _] = operation.operands;
        let constant = self
            .scalars
            .constant(b)
            .map(|it| number(it, operation.width, true));
        let constant = constant.filter(|&it| it > 0)?;
        let forms = a
            .as_value()
            .and_then(|it| self.forms[self.scalars.number(self.scalars.original(it))?].as_ref());
        let first = forms.and_then(|it| it[Reading::Signed as usize].as_ref());
        let first = first
            .map(|it| self.range(it, None))
            .filter(|it| it.low >= 0 && it.is_bounded());
        let is_assumed = || {
            let modular = forms.and_then(|it| it[Reading::Modular as usize].as_ref());
            self.assumes_no_wrapping && modular.is_some_and(|it| self.atoms.is_thread_index(it))
        };
        let high = match operation.operator {
            Operator::And => constant,
            Operator::Remainder { signed } if !signed || first.is_some() || is_assumed() => {
                constant - 1
            }
            Operator::Divide { .. } => first?.high / constant,
            Operator::ShiftRight { .. } if constant < operation.width.into() => {
                first?.high >> constant
            }
            _ => return None,
        };
        Some(Interval::new(0, high))
    }

    /// What the result of `operation` is a multiple of, if it rounds a number down.
    fn divisor_of(&self, operation: &Arithmetic, is_signed: bool) -> Divisor {
        let [a, b, _] = operation.operands;
        let found = || match operation.operator {
            Operator::And => Some(Divisor::of(
                1_u64.checked_shl(self.scalars.constant(b)?.trailing_zeros())?,
            )),
            Operator::Subtract => {
                let remainder = self.scalars.operation(b)?;
                let source = |it: Source| Some(self.scalars.source(it.as_value()?));
                let Operator::Remainder { signed } = remainder.operator else {
                    return None;
                };
                (source(remainder.operands[0])? == source(a)?).then_some(())?;
                let divisor = modulus(
                    self.body,
                    self.scalars,
                    remainder.operands[1],
                    remainder.width,
                )?;
                let holds = signed == is_signed || self.assumes_no_wrapping;
                Some(if holds {
                    divisor
                } else {
                    divisor.power_of_two()
                })
            }
            _ => None,
        };
        found().unwrap_or(Divisor::ONE)
    }

    /// Nothing if the node is an atom.
    fn form_of(&mut self, node: &Node, reading: Reading) -> Option<Polynomial> {
        // What is known of such a value is not known of its operands.
        let is_id = matches!(node.form, Form::Id(..));
        let own = self.body.rules.get(node.output.index());
        let is_promised = own.is_some_and(|it| it.0.contains(&Rule::AlwaysUniform)) && !is_id;
        let has_facts =
            self.conditions.multiples.contains(&node.output) && !self.is_from_id[node.output.0];
        if is_promised || has_facts || self.has_known_bits.contains(&node.output) && !is_id {
            return None;
        }
        match &node.form {
            Form::Id(built_in, _) if self.body.assumed.binary_search(&node.output).is_err() => {
                self.of_built_in((*built_in)?, reading)
            }
            Form::Move(value) => self.of_entry(*value, reading),
            Form::Operation(operation) => self.of_operation(node.output, operation, reading),
            Form::Offset(offset) if self.sees_addresses && reading == Reading::Modular => {
                let kind = Kind::Constant(node.output);
                let mut start = Polynomial::atom(
                    self.atoms
                        .add(kind, || Unknown::new(kind, Interval::ALL, false)),
                );
                if let Some(base) = offset.base {
                    start = start.plus(1, &self.of(Source::Value(base), offset.width, reading)?)?;
                }
                let sum = offset
                    .indices
                    .iter()
                    .try_fold(start, |sum, &(index, bytes, width)| {
                        let index = match width < offset.width {
                            true => self.extended(index, Source::Value(index), width, true)?,
                            false => self.of(Source::Value(index), width, reading)?,
                        };
                        sum.plus(bytes, &index)
                    });
                Some(sum?.wrapped(offset.width))
            }
            Form::Phi(entries) => self.of_phi(node, entries, reading),
            _ => None,
        }
    }

    fn of_built_in(&mut self, built_in: BuiltIn, reading: Reading) -> Option<Polynomial> {
        let is_flat = |axis| self.atoms.layout.size(axis) == Some(1);
        Some(match built_in {
            BuiltIn::LocalId(axis) if is_flat(axis) => Polynomial::constant(0),
            BuiltIn::LocalIndex if is_flat(1) && is_flat(2) => {
                return self.of_built_in(BuiltIn::LocalId(0), reading);
            }
            // These may be as large as their type allows.
            BuiltIn::GlobalId(_) | BuiltIn::GroupId(_) | BuiltIn::NumGroups(_)
                if reading == Reading::Signed =>
            {
                return None;
            }
            BuiltIn::GlobalId(axis) => {
                let local = self.of_built_in(BuiltIn::LocalId(axis), reading)?;
                local.plus(1, &Polynomial::atom(self.atoms.built_in(built_in)))?
            }
            BuiltIn::AlongAnyAxis | BuiltIn::LanesBelow | BuiltIn::SubgroupSize => return None,
            _ => Polynomial::atom(self.atoms.built_in(built_in)),
        })
    }

    fn of_operation(
        &mut self,
        output: Value,
        operation: &Arithmetic,
        reading: Reading,
    ) -> Option<Polynomial> {
        let ([a, b, _], mut width) = (operation.operands, operation.width);
        let is_signed = reading == Reading::Signed;
        let mut is_exact = if is_signed {
            operation.is_exact_signed
        } else {
            operation.is_exact_unsigned
        };
        use Operator::{Add, Multiply, Or, Resize, ShiftLeft, Subtract};
        // The operands of any other need no polynomials, and finding those is the main cost.
        let is_ring = matches!(
            operation.operator,
            Add | Or | Subtract | Multiply | ShiftLeft | Resize { .. }
        );
        let first = is_ring.then(|| self.of(a, width, reading))??;
        let result = match operation.operator {
            Operator::Add => first.plus(1, &self.of(b, width, reading)?)?,
            Operator::Or if operation.is_exact_signed && operation.is_exact_unsigned => {
                first.plus(1, &self.of(b, width, reading)?)?
            }
            Operator::Subtract if self.divisor_of(operation, is_signed) == Divisor::ONE => {
                first.plus(-1, &self.of(b, width, reading)?)?
            }
            Operator::Multiply => first.times(&self.of(b, width, reading)?)?,
            Operator::ShiftLeft => {
                let amount = self
                    .scalars
                    .constant(b)
                    .filter(|&it| it < width.min(63).into())?;
                first.times(&Polynomial::constant(1 << amount))?
            }
            Operator::Resize { to, .. } if to <= width => {
                width = to;
                first
            }
            Operator::Resize { to, signed } => {
                // An extension with `nneg` gives the same with the sign and without.
                let signed = signed || operation.is_exact_signed && !self.is_natural(a, width);
                is_exact = !signed || is_signed || operation.is_exact_signed;
                let result = match reading {
                    Reading::Modular => self.extended(output, a, width, signed)?,
                    _ => self.of(a, width, Reading::exact(signed))?,
                };
                width = to;
                result
            }
            _ => return None,
        };
        match reading {
            Reading::Modular => Some(result.wrapped(width)),
            _ => (is_exact
                || self
                    .range(&result, None)
                    .is_within(Interval::of_type(width, is_signed)))
            .then_some(result),
        }
    }

    /// Whether the range of `source` shows that it has not wrapped around and is not negative.
    fn is_natural(&mut self, source: Source, width: u32) -> bool {
        let unsigned = self.of(source, width, Reading::Unsigned);
        unsigned.is_some_and(|it| {
            self.range(&it, None)
                .is_within(Interval::of_type(width, true))
        })
    }

    /// The modular polynomial of `source` once it is extended, for which `output` stands.
    fn extended(
        &mut self,
        output: Value,
        source: Source,
        width: u32,
        is_signed: bool,
    ) -> Option<Polynomial> {
        let exact = self.of(source, width, Reading::exact(is_signed))?;
        let modular = self.of(source, width, Reading::Modular)?;
        let is_uniform = !modular.atoms().any(|it| self.atoms.list[it].is_from_id);
        if self.assumes_no_wrapping
            && width >= MIN_TRUSTED_WIDTH
            && (is_uniform || self.is_trusted(&modular))
        {
            return Some(modular);
        }
        let is_id = |it: &Term| it.atoms().any(|it| self.atoms.id(it).is_some());
        let (ids, base) = (modular.part(is_id), modular.part(|it| !is_id(it)));
        if exact.terms.iter().any(is_id)
            || ids.terms.is_empty()
            || !self.stays_in_one_run(&modular, width)
        {
            return Some(exact);
        }
        let kind = Kind::Extended(output, width);
        let rest = (self.atoms).add(kind, || Unknown::new(kind, Interval::ALL, false));
        self.atoms.list[rest].base = base;
        ids.plus(1, &Polynomial::atom(rest))
    }

    fn of_phi(
        &mut self,
        node: &Node,
        entries: &[(Value, u32)],
        reading: Reading,
    ) -> Option<Polynomial> {
        let flow = &self.body.body.flow;
        let is_undefined = |it: &(Value, u32)| {
            (self.body.rules.get(it.0.index())).is_some_and(|it| it.0.contains(&Rule::Undefined))
        };
        (!entries.iter().any(is_undefined)).then_some(())?;
        let is_header = self.is_header_phi(node);
        let is_reducible = (flow.cycles().innermost(Block(node.block)))
            .is_none_or(|it| flow.cycles().is_reducible(it));
        let is_forward = |it: &&(Value, u32)| !flow.dominators().dominates(node.block, it.1);
        let reachable = entries.iter().filter(|it| flow.cfg.is_reachable(it.1));
        (is_reducible && reachable.count() == entries.len()).then_some(())?;
        let forward = entries
            .iter()
            .filter(is_forward)
            .map(|it| self.of_entry(it.0, reading));
        let forward = forward.collect::<Option<Vec<_>>>()?;
        let mut base = forward
            .first()?
            .part(|term| forward.iter().all(|it| it.terms.contains(term)));
        let is_own_id = |it: &Polynomial| {
            it.part(|term| !base.terms.contains(term))
                .atoms()
                .any(|it| self.atoms.id(it).is_some())
        };
        if forward.iter().any(is_own_id) || base.terms.is_empty() && !is_header {
            return None;
        }
        if is_header && self.assumes_no_wrapping && !base.terms.is_empty() {
            // The checks trust a counter, so a start below zero must not hide in it.
            base.constant = forward.iter().fold(0, |least, it| it.constant.min(least));
        }
        let counter = self.counter(node.output, reading);
        if !is_header {
            // The phi of a join counts nothing of its own, so the checks trust it only as far as its entries.
            let steps = forward.iter().map(|it| it.plus(-1, &base));
            let steps = steps.collect::<Option<Vec<_>>>()?;
            let has_counter = steps.iter().any(|it| self.atoms.has_counter(it));
            let is_count = steps.iter().all(|it| self.atoms.is_thread_index(it));
            let unknown = &mut self.atoms.list[counter];
            (unknown.has_counter, unknown.is_count) = (has_counter, is_count);
        }
        let result = base.plus(1, &Polynomial::atom(counter));
        self.atoms.list[counter].base = base;
        result
    }
}
