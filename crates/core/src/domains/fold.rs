//! Constant folding.

use crate::Operator;

pub(crate) fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

/// The number that the low `width` bits stand for.
pub(crate) fn number(bits: u64, width: u32, is_signed: bool) -> i128 {
    match is_signed {
        true => ((bits << (64 - width)) as i64 >> (64 - width)).into(),
        false => truncate(bits, width).into(),
    }
}

/// The result of `operator` on constants of `width` bits, unless it is undefined or not stated exactly.
pub(crate) fn fold(operator: Operator, width: u32, operands: [u64; 3]) -> Option<u64> {
    let [a, b, c] = operands.map(|it| truncate(it, width));
    let read = |signed| (number(a, width, signed), number(b, width, signed));
    let amount = (b < width.into()).then_some(b);
    let result = match operator {
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Add => a.wrapping_add(b),
        Operator::Subtract => a.wrapping_sub(b),
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide { signed } => read(signed).0.checked_div(read(signed).1)? as u64,
        Operator::Remainder { signed } => read(signed).0.checked_rem(read(signed).1)? as u64,
        Operator::ShiftLeft => a << amount?,
        Operator::ShiftRight { signed } => (read(signed).0 >> amount?) as u64,
        Operator::Resize { to, signed } => return Some(truncate(read(signed).0 as u64, to)),
        Operator::Order { .. } | Operator::Equality => return None,
        Operator::Less { signed, or_equal } => {
            (read(signed).0 < read(signed).1 + i128::from(or_equal)).into()
        }
        Operator::Equal { negated } => ((a == b) != negated).into(),
        Operator::Select => [c, b][usize::from(a != 0)],
        Operator::Minimum { signed } => read(signed).0.min(read(signed).1) as u64,
        Operator::Maximum { signed } => read(signed).0.max(read(signed).1) as u64,
        Operator::CountOnes => a.count_ones().into(),
        Operator::TrailingZeros => (a != 0).then(|| a.trailing_zeros())?.into(),
        Operator::LeadingZeros => (a != 0).then(|| a.leading_zeros() - (64 - width))?.into(),
    };
    Some(truncate(result, width))
}
