//! What holds in a block because of the host's guarantees, assertions and dominating branches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Divisor;
use crate::body::BodyRef;
use crate::domains::fold::number;
use crate::domains::polynomial::Interval;
use crate::domains::scalars::{Node, Scalars};
use crate::support::{NONE, Table};
use crate::{Arithmetic, Assertion, BuiltIn, Guarantee, Inst, InstKind, Operator, Source, Value};

/// How many of the nearest facts a block knows, besides the guarantees.
const MAX_FACTS: usize = 64;
/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 16;
/// How far into the arm of a branch a failed assertion is looked for.
const MAX_ARM: usize = 16;

/// A `bool` says whether the value is read with its sign, and `None` that it does not matter.
#[derive(Clone, Copy)]
pub(super) enum Fact {
    Multiple(Value, Option<bool>, Divisor),
    Within(Value, Option<bool>, Interval),
    /// The outcome of the [`Operator::Less`] that has this output.
    Compared(Value, bool),
}

pub(super) struct Conditions {
    guarantees: Vec<Fact>,
    /// Each with the place of the next one outwards, or `NONE`.
    facts: Table<(Fact, u32)>,
    /// For each block, the nearest that holds at its start, and at its end.
    at_start: Table<u32>,
    at_end: Table<u32>,
    /// The nearest for each instruction that follows an assumption in its own block.
    after_assumptions: FxHashMap<Inst, u32>,
    /// The places whose facts rule each other out, so that no thread gets there.
    pub contradictions: FxHashSet<u32>,
    /// The values that are known to be a multiple of something.
    pub multiples: FxHashSet<Value>,
}

impl Conditions {
    /// In `order` each block follows its dominators.
    pub fn new(body: BodyRef<'_>, scalars: &Scalars, order: &[u32]) -> Self {
        let (cfg, dominators) = (&body.flow.cfg, body.flow.dominators());
        let mut this = Self {
            guarantees: body
                .guarantees
                .iter()
                .map(|it| guaranteed(body, scalars, *it))
                .collect(),
            facts: Table::default(),
            at_start: Table::filled(cfg.num_blocks(), NONE),
            at_end: Table::filled(cfg.num_blocks(), NONE),
            after_assumptions: FxHashMap::default(),
            contradictions: FxHashSet::default(),
            multiples: FxHashSet::default(),
        };
        for &block in order {
            let mut last = NONE;
            if block != cfg.entry() {
                let above = dominators.immediate(block);
                last = this.at_end[above];
                if let Some(condition) = decision(body, above, block) {
                    last = this.add(body, scalars, condition, last);
                }
            }
            this.at_start[block] = last;
            for inst in body.insts(block) {
                if last != this.at_start[block] {
                    this.after_assumptions.insert(inst, last);
                }
                if body.kind(inst) == InstKind::Opaque
                    && let Some(Assertion::Holds(condition)) = body.assertion(inst)
                {
                    last = this.add(body, scalars, (condition, true), last);
                }
            }
            this.at_end[block] = last;
        }
        this.find_contradictions();
        let all = this
            .guarantees
            .iter()
            .chain(this.facts.iter().map(|it| &it.0));
        this.multiples = FxHashSet::from_iter(all.filter_map(|fact| match *fact {
            Fact::Multiple(value, ..) => Some(value),
            _ => None,
        }));
        this
    }

    /// A place comes after the next one outwards.
    fn find_contradictions(&mut self) {
        for (&(fact, outer), place) in self.facts.iter().zip(0..) {
            let excludes = |other| match (fact, other) {
                (Fact::Within(a, one, own), Fact::Within(b, another, range)) if a == b => {
                    let both = own.meet(range);
                    both.low > both.high && one.zip(another).is_none_or(|it| it.0 == it.1)
                }
                _ => false,
            };
            let mut others = self.at(Some(outer)).skip(self.guarantees.len());
            let is_excluded = matches!(fact, Fact::Within(..)) && others.any(excludes);
            drop(others);
            if is_excluded || self.contradictions.contains(&outer) {
                self.contradictions.insert(place);
            }
        }
    }

    /// The place of the nearest fact that holds at `node`.
    pub fn place(&self, node: &Node) -> u32 {
        self.after_assumptions
            .get(&node.origin)
            .map_or(self.at_start[node.block], |&it| it)
    }

    /// Those that hold at a [place](Self::place), or else everywhere.
    pub fn at(&self, place: Option<u32>) -> impl Iterator<Item = Fact> {
        let get = |place: u32| self.facts.get(place as usize);
        let nearest = place.and_then(get);
        let outwards = std::iter::successors(nearest, move |it| get(it.1));
        self.guarantees
            .iter()
            .copied()
            .chain(outwards.take(MAX_FACTS).map(|it| it.0))
    }

    /// Adds what follows if a condition has this truth, after the fact at `last`.
    fn add(
        &mut self,
        body: BodyRef<'_>,
        scalars: &Scalars,
        (condition, truth): (Value, bool),
        mut last: u32,
    ) -> u32 {
        let mut pending = vec![(Source::Value(condition), truth)];
        for _ in 0..MAX_PARTS {
            let Some((source, truth)) = pending.pop() else {
                break;
            };
            let Some(operation) = scalars.operation(source) else {
                continue;
            };
            let [a, b, c] = operation.operands;
            let is = |source, bits| scalars.constant(source) == Some(bits);
            let mut note =
                |fact: Option<Fact>| last = fact.map_or(last, |it| self.facts.add((it, last)));
            match (operation.operator, operation.width, truth) {
                (Operator::And, 1, true) | (Operator::Or, 1, false) => {
                    pending.extend([(a, truth), (b, truth)])
                }
                (Operator::Select, 1, true) if is(c, 0) => pending.extend([(a, true), (b, true)]),
                (Operator::Select, 1, false) if is(b, 1) => {
                    pending.extend([(a, false), (c, false)])
                }
                (Operator::Xor, 1, _) if is(b, 1) => pending.push((a, !truth)),
                // A truth value that is widened, or cut back from that.
                (Operator::Resize { .. }, 1, _) => pending.push((a, truth)),
                (Operator::Resize { to: 1, .. }, ..) if scalars.is_widened(a) => {
                    pending.push((a, truth))
                }
                (Operator::Equal { negated }, ..) if is(b, 0) && scalars.is_widened(a) => {
                    pending.push((a, truth == negated));
                }
                (Operator::Equal { negated }, ..) if is(b, 0) && truth != negated => {
                    note(
                        scalars
                            .operation(a)
                            .and_then(|it| divisibility(body, scalars, it)),
                    );
                }
                (Operator::Less { .. }, ..) => {
                    note(
                        source
                            .as_value()
                            .map(|it| Fact::Compared(scalars.source(it), truth)),
                    );
                    note(bound(scalars, operation, truth));
                }
                _ => {}
            }
        }
        last
    }
}

/// The condition of the branch of `above`, with its truth in every thread that gets to `block`, which
/// `above` immediately dominates.
fn decision(body: BodyRef<'_>, above: u32, block: u32) -> Option<(Value, bool)> {
    let cfg = &body.flow.cfg;
    let [if_false, if_true] = body.two_targets(above)?;
    let condition = *body.operands(body.terminator(above)?).first()?;
    let is_arm = |arm: u32| cfg.predecessors[arm].len() == 1;
    let fails = |arm: u32| {
        let mut insts = body.insts(arm).take(MAX_ARM);
        is_arm(arm) && insts.any(|it| body.assertion(it) == Some(Assertion::Fails))
    };
    let truth = match [if_false, if_true]
        .iter()
        .position(|&it| it == block && is_arm(it))
    {
        Some(arm) => arm == 1,
        None if fails(if_false) => true,
        None => fails(if_true).then_some(false)?,
    };
    Some((condition, truth))
}

/// The value behind any extensions of `source`, with how the last of them reads it.
fn unextended(scalars: &Scalars, mut source: Source) -> Option<(Value, Option<bool>)> {
    let mut reading = None;
    if let Some(operation) = scalars.operation(source)
        && let Operator::Resize { to, signed } = operation.operator
        && to > operation.width
    {
        (source, reading) = (operation.operands[0], Some(signed));
    }
    Some((scalars.source(source.as_value()?), reading))
}

/// What `source` is a multiple of, as the second operand of a remainder.
pub(super) fn modulus(
    body: BodyRef<'_>,
    scalars: &Scalars,
    source: Source,
    width: u32,
) -> Option<Divisor> {
    if let Some(constant) = scalars.constant(source) {
        return (number(constant, width, true) > 0).then_some(Divisor::of(constant));
    }
    let resized = scalars
        .operation(source)
        .filter(|it| matches!(it.operator, Operator::Resize { to: 32.., .. }));
    match scalars.built_in(resized.map_or(source, |it| it.operands[0]))? {
        BuiltIn::GroupSize(axis) => Some(Divisor::of_size(&body.layout, axis)),
        _ => None,
    }
}

/// What follows if `operation` gives 0.
fn divisibility(body: BodyRef<'_>, scalars: &Scalars, operation: &Arithmetic) -> Option<Fact> {
    let [a, b, _] = operation.operands;
    let (value, extension) = unextended(scalars, a)?;
    let (reading, divisor) = match operation.operator {
        // A number that is extended with its sign is another one when it is read without.
        Operator::Remainder { signed } if extension != Some(true) || signed => (
            extension.or(Some(signed)),
            modulus(body, scalars, b, operation.width)?,
        ),
        Operator::Remainder { .. } => (
            None,
            modulus(body, scalars, b, operation.width)?.power_of_two(),
        ),
        Operator::And => (
            None,
            Divisor::of(1_u64.checked_shl(scalars.constant(b)?.trailing_ones())?),
        ),
        _ => return None,
    };
    Some(Fact::Multiple(value, reading, divisor))
}

/// What a comparison with a constant says of its other operand.
fn bound(scalars: &Scalars, comparison: &Arithmetic, truth: bool) -> Option<Fact> {
    let (Operator::Less { signed, or_equal }, [a, b, _]) =
        (comparison.operator, comparison.operands)
    else {
        return None;
    };
    // Now `a < b`, or `a <= b` if there is no gap.
    let (a, b, gap) = if truth {
        (a, b, !or_equal)
    } else {
        (b, a, or_equal)
    };
    let all = Interval::of_type(comparison.width, signed);
    let read = |it| Some(number(scalars.constant(it)?, comparison.width, signed));
    let (source, range) = match (read(a), read(b)) {
        (None, Some(b)) => (a, Interval::new(all.low, b - i128::from(gap))),
        (Some(a), None) => (b, Interval::new(a + i128::from(gap), all.high)),
        _ => return None,
    };
    let is_small = range.is_within(Interval::of_type(comparison.width - 1, false));
    let reading = Some(signed).filter(|_| comparison.width > 1 && !is_small);
    (comparison.width > 1 && range.low <= range.high).then_some(Fact::Within(
        scalars.source(source.as_value()?),
        reading,
        range,
    ))
}

fn guaranteed(
    body: BodyRef<'_>,
    scalars: &Scalars,
    (value, guarantee): (Value, Guarantee),
) -> Fact {
    let value = scalars.source(value);
    match guarantee {
        Guarantee::MultipleOf(divisor) => {
            Fact::Multiple(value, None, Divisor::of(divisor.max(1).into()))
        }
        Guarantee::MultipleOfSize(axis) => {
            Fact::Multiple(value, None, Divisor::of_size(&body.layout, axis))
        }
        Guarantee::AtLeast(low) => {
            Fact::Within(value, None, Interval::new(low.into(), Interval::ALL.high))
        }
        Guarantee::AtMost(high) => Fact::Within(value, None, Interval::new(0, high.into())),
    }
}
