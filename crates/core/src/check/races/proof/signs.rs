//! Which phis are never negative.

use super::forms::MAX_COEFFICIENT;
use crate::Operator;
use crate::check::races::kernel::Kernel;
use crate::slice::{Id, Operation};

/// A counter grows by no larger factor. A hash does, and it overflows.
const MAX_FACTOR: i64 = 16;

/// For each definition, whether it is never negative unless an index overflows. It is the greatest fixed point,
/// so a counter that starts at 0 and goes up is among them.
pub(super) fn naturals(kernel: &Kernel<'_>, magnitudes: &[u32]) -> Vec<bool> {
    kernel.greatest_fixed_point(|id, is_natural| match *kernel.operation(id) {
        Operation::Arithmetic(_, width @ 32.., _) if magnitudes[id] >= width => false,
        _ => follows(kernel, id, is_natural),
    })
}

fn follows(kernel: &Kernel<'_>, id: Id, is_natural: &[bool]) -> bool {
    use crate::BuiltIn::{AlongAnyAxis, LanesBelow};
    let constant = |id| kernel.constant(id);
    let is_id = |id: Id| matches!(kernel.operation(kernel.source(id)), Operation::BuiltIn(_));
    match *kernel.operation(id) {
        // A narrower constant with its top bit set passes too, so only wide operations may read this.
        Operation::Constant(bits) => (0..=i32::MAX.into()).contains(&bits),
        Operation::BuiltIn(built_in) => !matches!(built_in, AlongAnyAxis | LanesBelow),
        Operation::Move(operand) => is_natural[operand],
        Operation::Phi(ref entries) => entries.iter().all(|it| is_natural[it.0]),
        Operation::Arithmetic(
            Operator::Resize {
                to: 32..,
                signed: false,
            },
            ..32,
            _,
        ) => true,
        Operation::Arithmetic(operator, 32.., [a, b, c]) => match operator {
            Operator::Add
            | Operator::Divide { .. }
            | Operator::Minimum { signed: true }
            | Operator::Or
            | Operator::Xor => is_natural[a] && is_natural[b],
            Operator::Multiply => {
                let is_modest =
                    |it: Id| is_id(it) || constant(it).is_some_and(|it| it <= MAX_FACTOR);
                let is_hash =
                    |it: Id| constant(it).is_some_and(|it| it.unsigned_abs() > MAX_COEFFICIENT);
                [a, b].into_iter().all(|it| is_natural[it] && !is_hash(it))
                    && (is_modest(a) || is_modest(b))
            }
            Operator::ShiftLeft => {
                is_natural[a]
                    && constant(b).is_some_and(|it| (0..=MAX_FACTOR.ilog2().into()).contains(&it))
            }
            Operator::ShiftRight { signed: false } => {
                is_natural[a] || constant(b).is_some_and(|it| (1..32).contains(&it))
            }
            Operator::ShiftRight { .. }
            | Operator::Remainder { .. }
            | Operator::Resize { to: 32.., .. } => is_natural[a],
            Operator::And
            | Operator::Maximum { signed: true }
            | Operator::Minimum { signed: false } => is_natural[a] || is_natural[b],
            Operator::Select => is_natural[b] && is_natural[c],
            _ => false,
        },
        _ => false,
    }
}
