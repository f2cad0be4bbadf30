//! The nodes that may gain by their polynomials, and those whose polynomials that takes.

use crate::domains::scalars::{Form, Node, Scalars};
use crate::support::Table;
use crate::{Arithmetic, Operator, Source};

/// Those in which an id can cancel, or that it may fail to decide.
pub(super) fn roots<'a>(
    scalars: &'a Scalars,
    is_from_id: &Table<bool>,
    has_shapes: bool,
) -> Vec<&'a Node> {
    let (mut roots, mut weights) = (Vec::new(), Vec::with_capacity(scalars.nodes.len()));
    for node in &scalars.nodes {
        let weight = weight(scalars, &node.form, &weights);
        weights.push(weight);
        let Form::Operation(operation) = &node.form else {
            continue;
        };
        let [a, b, _] =
            (operation.operands).map(|it| it.as_value().is_some_and(|it| is_from_id[it.0]));
        let may_gain = match operation.operator {
            Operator::Add => a && b && weight == UNBOUNDED,
            Operator::Subtract | Operator::Equal { .. } => a && b,
            Operator::Less { .. } => {
                (a || b) && (has_shapes || !compares_id_with_constant(scalars, operation))
            }
            Operator::Divide { .. } | Operator::ShiftRight { .. } => a && !b,
            Operator::And => {
                a && (scalars.constant(operation.operands[1])).is_some_and(|it| it & 1 == 0)
            }
            _ => false,
        };
        roots.extend(may_gain.then_some(node));
    }
    roots
}

/// The weight of a polynomial that may have a negative coefficient, or one that wraps around.
const UNBOUNDED: u64 = u64::MAX;

/// An upper bound on the sum of a polynomial's coefficients, given those of the nodes before it. Nothing
/// cancels in a sum with such a bound, which spares the long chains of additions in a hash function.
fn weight(scalars: &Scalars, form: &Form, earlier: &[u64]) -> u64 {
    // What comes later enters a phi by a back edge, and adds only to its counter.
    let of_value = |value| {
        let number = scalars.number(scalars.original(value));
        number.and_then(|it| earlier.get(it)).map_or(1, |&it| it)
    };
    let operation = match form {
        Form::Operation(operation) => operation,
        // A global id is the sum of two atoms.
        Form::Id(..) => return 2,
        Form::Move(value) => return of_value(*value),
        Form::Phi(entries) => return entries.iter().map(|it| of_value(it.0)).max().unwrap_or(1),
        _ => return 1,
    };
    let [a, b, _] = operation.operands;
    // Only an atom can cancel, so a constant that is added does not count.
    let term = |it: Source| match scalars.constant(it) {
        Some(_) => 0,
        None => it.as_value().map_or(1, of_value),
    };
    let (weight, width) = match operation.operator {
        Operator::Add | Operator::Or => (term(a).saturating_add(term(b)), operation.width),
        Operator::Subtract if scalars.constant(b).is_some() => (term(a), operation.width),
        Operator::Subtract | Operator::Multiply => return UNBOUNDED,
        Operator::ShiftLeft => {
            let factor = scalars.constant(b).map_or(0, |it| 1 << it.min(63));
            (term(a).saturating_mul(factor).max(1), operation.width)
        }
        Operator::Resize { to, .. } => (term(a), operation.width.min(to)),
        _ => return 1,
    };
    match weight.checked_shr(width.saturating_sub(1)) {
        Some(0) => weight,
        _ => UNBOUNDED,
    }
}

/// Without a shape, only the limits of the hardware could decide such a comparison. It is left divergent,
/// since LLVM's tests write `id < 0` where they need a divergent condition.
fn compares_id_with_constant(scalars: &Scalars, comparison: &Arithmetic) -> bool {
    let [a, b, _] = comparison.operands;
    let is_such = |id, bound| scalars.built_in(id).is_some() && scalars.constant(bound).is_some();
    is_such(a, b) || is_such(b, a)
}

/// The nodes that `roots` are made of, in order. An exclusive or is an atom, whatever it is made of.
pub(super) fn slice<'n>(scalars: &Scalars, roots: impl Iterator<Item = &'n Node>) -> Vec<usize> {
    let mut is_needed = vec![false; scalars.nodes.len()];
    let mut pending: Vec<_> = roots.map(|it| it.output).collect();
    while let Some(value) = pending.pop() {
        if let Some(number) = scalars.number(scalars.original(value))
            && !std::mem::replace(&mut is_needed[number], true)
        {
            match &scalars.nodes[number].form {
                Form::Operation(it) if it.operator == Operator::Xor => {}
                form => pending.extend(form.operands()),
            }
        }
    }
    (0..is_needed.len()).filter(|&it| is_needed[it]).collect()
}
