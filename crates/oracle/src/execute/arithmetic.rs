//! Integer operations on up to 64 bits. `None` is poison.

use std::cmp::Ordering;

use crate::program::{Binary, Comparison, Flags};

pub(crate) fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

pub(crate) fn signed(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

#[inline]
pub(super) fn binary(op: Binary, flags: Flags, width: u32, a: u64, b: u64) -> Option<u64> {
    let (sa, sb) = (signed(a, width), signed(b, width));
    let shift = || (b < u64::from(width)).then_some(b as u32);
    let divides = || sb != 0 && !(sb == -1 && a == 1 << (width - 1));
    let result = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::SDiv => divides().then(|| sa / sb)? as u64,
        Binary::SRem => divides().then(|| sa % sb)? as u64,
        Binary::Shl => a << shift()?,
        Binary::LShr => a >> shift()?,
        Binary::AShr => (sa >> shift()?) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMin => sa.min(sb) as u64,
        Binary::SMax => sa.max(sb) as u64,
    };
    let result = truncate(result, width);

    let exact = |left: i128, right: i128| match op {
        Binary::Add => Some(left + right),
        Binary::Sub => Some(left - right),
        Binary::Mul => left.checked_mul(right),
        _ => left.checked_mul(1 << (b % 64)),
    };
    let is_poison = flags.no_unsigned_wrap && exact(a.into(), b.into()) != Some(result.into())
        || flags.no_signed_wrap
            && exact(sa.into(), sb.into()) != Some(signed(result, width).into())
        || flags.strict
            && match op {
                Binary::UDiv => !a.is_multiple_of(b),
                Binary::SDiv => sa % sb != 0,
                Binary::LShr | Binary::AShr => truncate(result << b, width) != a,
                _ => a & b != 0,
            };
    (!is_poison).then_some(result)
}

pub(super) fn compare(how: Comparison, flags: Flags, width: u32, a: u64, b: u64) -> Option<u64> {
    let ordering = match how.signed {
        true => signed(a, width).cmp(&signed(b, width)),
        false => a.cmp(&b),
    };
    let holds = match ordering {
        Ordering::Less => how.less,
        Ordering::Equal => how.equal,
        Ordering::Greater => how.greater,
    };
    (!flags.strict || signed(a ^ b, width) >= 0).then_some(holds.into())
}

pub(super) fn resize(bits: u64, from: u32, to: u32, sign: bool, flags: Flags) -> Option<u64> {
    let before = signed(bits, from);
    let result = truncate(if sign { before as u64 } else { bits }, to);
    let is_poison = flags.no_unsigned_wrap && result != bits
        || flags.no_signed_wrap && signed(result, to) != before
        || flags.strict && before < 0;
    (!is_poison).then_some(result)
}
