//! What is known of an integer's bits, and how operations change that.

use crate::domains::fold::fold;
use crate::{IdBits, Operator};

/// Facts about an integer that is computed from thread ids and from other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    /// The bits in which two threads can differ although they agree on the other values.
    pub varying: u64,
    /// The bits that can be one.
    possible: u64,
    /// The bits that are surely one. As a number, this is a lower bound.
    ones: u64,
    max: u64,
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.checked_shl(count).unwrap_or(0)
}

/// The highest of `bits` and all below it.
fn downwards(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

/// The lowest of `bits` and all above it.
fn upwards(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

impl Bits {
    /// A value that is one of the others.
    pub const OTHER: Self = Self {
        varying: 0,
        ..Self::ANYTHING
    };

    pub const ANYTHING: Self = Self {
        varying: u64::MAX,
        possible: u64::MAX,
        ones: 0,
        max: u64::MAX,
    };

    pub fn constant(bits: u64) -> Self {
        Self::new(0, bits, bits)
    }

    pub fn id(id: IdBits) -> Self {
        Self::new(id.varying, !id.zeros, 0).at_most(id.max)
    }

    fn new(varying: u64, possible: u64, ones: u64) -> Self {
        Self {
            varying: varying & possible & !ones,
            possible,
            ones,
            max: possible,
        }
    }

    fn at_most(self, max: u64) -> Self {
        let possible = self.possible & downwards(max);
        Self {
            max: max.min(self.max).min(possible),
            ..Self::new(self.varying, possible, self.ones)
        }
    }

    fn truncate(self, width: u32) -> Self {
        self.map(|bits| bits & low_bits(width)).at_most(self.max)
    }

    /// Moves or copies the bits about.
    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        let [varying, possible, ones] = [self.varying, self.possible, self.ones].map(change);
        Self::new(varying, possible, ones)
    }

    /// The same, with these `bits` as its lowest `count`.
    pub fn with_low_bits(self, bits: u64, count: u32) -> Self {
        let with = |own: u64| own & !low_bits(count) | bits & low_bits(count);
        Self::new(self.varying, with(self.possible), with(self.ones))
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.possible == self.ones).then_some(self.ones)
    }

    /// The `size` bits from `offset` on, moved to `at`. They count as one of the other values.
    pub fn slice(self, offset: u32, size: u32, at: u32) -> Self {
        let moved = |bits: u64| (bits >> offset & low_bits(size)) << at;
        match offset.saturating_add(size) <= 64 && size > 0 {
            true => Self::new(0, moved(self.possible), moved(self.ones)),
            false => Self::new(0, low_bits(size) << at.min(63), 0),
        }
    }

    /// The two together, which have no bit in common.
    pub fn beside(self, other: Self) -> Self {
        Self::new(0, self.possible | other.possible, self.ones | other.ones)
    }

    /// One of the two, chosen by the other values.
    pub fn either(self, other: Self) -> Self {
        let (varying, possible) = (self.varying | other.varying, self.possible | other.possible);
        Self::new(varying, possible, self.ones & other.ones).at_most(self.max.max(other.max))
    }

    /// Like [`Self::either`], but gives up every bit from the lowest that changes. A carry would
    /// take a round of a loop for each.
    pub fn widen(self, other: Self) -> Self {
        let new = self.either(other);
        let unknown = upwards((new.possible ^ self.possible) | (new.ones ^ self.ones));
        let varying = new.varying | upwards(new.varying ^ self.varying);
        match new == self {
            true => self,
            false => Self::new(varying, new.possible | unknown, new.ones & !unknown),
        }
    }
}

/// The result of `operator` on `operands` of `width` bits.
pub(super) fn apply(operator: Operator, width: u32, operands: [Bits; 3]) -> Bits {
    let [a, b, c] = operands.map(|operand| operand.truncate(width));
    if let [Some(a), Some(b), Some(c)] = [a, b, c].map(Bits::as_constant)
        && let Some(bits) = fold(operator, width, [a, b, c])
    {
        return Bits::constant(bits);
    }
    let varying = a.varying | b.varying;
    let unknown = Bits::new(if varying == 0 { 0 } else { u64::MAX }, u64::MAX, 0);
    let extend_sign = |bits: u64| ((bits << (64 - width)) as i64 >> (64 - width)) as u64;
    let are_natural = (a.possible | b.possible) >> (width - 1) == 0;
    let amount = b.as_constant().filter(|&amount| amount < width.into());
    let result = match (operator, amount) {
        (Operator::And, _) => and(a, b),
        (Operator::Or, _) => Bits::new(varying, a.possible | b.possible, a.ones | b.ones),
        (Operator::Xor, _) => {
            let ones = a.ones & !b.possible | b.ones & !a.possible;
            let possible = (a.possible | b.possible) & !(a.ones & b.ones);
            Bits::new(varying, possible, ones)
        }
        (Operator::Add, _) => add(a, b, false).at_most(a.max.saturating_add(b.max)),
        (Operator::Subtract, _) => add(a, Bits::new(b.varying, !b.ones, !b.possible), true),
        (Operator::Multiply, _) => multiply(a, b),
        (Operator::Divide { signed }, _) if !signed || are_natural => divide(a, b),
        (Operator::Remainder { signed }, _) if !signed || are_natural => match b.as_constant() {
            Some(b) if b.is_power_of_two() => and(a, Bits::constant(b - 1)),
            _ => unknown.at_most(a.max),
        },
        (Operator::ShiftLeft, Some(amount)) => multiply(a, Bits::constant(1 << amount)),
        (Operator::ShiftRight { signed: true }, Some(amount)) if !are_natural => {
            a.map(|bits| (extend_sign(bits) as i64 >> amount) as u64)
        }
        (Operator::ShiftRight { .. }, Some(amount)) => shift_right(a, amount as u32),
        (Operator::ShiftLeft, None) if b.varying == 0 => {
            Bits::new(upwards(a.varying), upwards(a.possible), 0)
        }
        (Operator::ShiftRight { signed: false }, None) if b.varying == 0 => {
            // An amount that is too large may wrap around.
            let least = if b.max < width.into() { b.ones } else { 0 };
            Bits::new(downwards(a.varying >> least), u64::MAX, 0).at_most(a.max)
        }
        (Operator::Resize { to, signed }, _) if signed && !are_natural => {
            return a.map(extend_sign).truncate(to);
        }
        (Operator::Resize { to, .. }, _) => return a.truncate(to),
        (Operator::Order { signed }, _) => {
            let is_settled = is_order_settled(a, b, signed && !are_natural, width);
            Bits::new((!is_settled).into(), 1, 0)
        }
        // `a <= b` is the opposite of `b < a`.
        (Operator::Less { signed, or_equal }, _) => {
            let (a, b) = if or_equal { (b, a) } else { (a, b) };
            let is_signed = signed && !are_natural;
            let is_less = match (a.as_constant(), b.as_constant()) {
                (Some(a), Some(b)) if is_signed => {
                    Some((extend_sign(a) as i64) < extend_sign(b) as i64)
                }
                _ => (!is_signed && (a.max < b.ones || a.ones >= b.max)).then_some(a.max < b.ones),
            };
            let open = Bits::new((!is_order_settled(a, b, is_signed, width)).into(), 1, 0);
            is_less.map_or(open, |it| Bits::constant((it != or_equal).into()))
        }
        (Operator::Equality, _) => Bits::new((varying != 0 && !differ(a, b)).into(), 1, 0),
        (Operator::Equal { negated }, _) => match a.as_constant().zip(b.as_constant()) {
            _ if differ(a, b) => Bits::constant(negated.into()),
            Some(_) => Bits::constant((!negated).into()),
            None => Bits::new((varying != 0).into(), 1, 0),
        },
        (Operator::Select, _) if a.ones != 0 => b,
        (Operator::Select, _) if a.possible == 0 => c,
        (Operator::Select, _) if a.varying == 0 => b.either(c),
        (Operator::Select, _) => {
            let either = b.either(c);
            Bits::new(u64::MAX, either.possible, either.ones)
        }
        (Operator::Minimum { signed }, _) if !signed || are_natural => {
            unknown.at_most(a.max.min(b.max))
        }
        (Operator::Maximum { signed }, _) if !signed || are_natural => {
            unknown.at_most(a.max.max(b.max))
        }
        _ => unknown,
    };
    result.truncate(width)
}

fn differ(a: Bits, b: Bits) -> bool {
    let has_more = |a: Bits, b: Bits| a.ones & !b.possible != 0 || a.ones > b.max;
    has_more(a, b) || has_more(b, a)
}

fn and(a: Bits, b: Bits) -> Bits {
    let (varying, possible) = (a.varying | b.varying, a.possible & b.possible);
    Bits::new(varying, possible, a.ones & b.ones).at_most(a.max.min(b.max))
}

fn shift_right(a: Bits, amount: u32) -> Bits {
    a.map(|bits| bits >> amount).at_most(a.max >> amount)
}

/// A carry grows with the operands' bits, so the least and the greatest operands bound it. One
/// that they leave open varies if anything that it comes from does.
fn add(a: Bits, b: Bits, carry_in: bool) -> Bits {
    let carries = |a: u64, b: u64| a.wrapping_add(b).wrapping_add(carry_in.into()) ^ a ^ b;
    let least = carries(a.ones, b.ones);
    let open = carries(a.possible, b.possible) ^ least;
    let mut varying = a.varying | b.varying;
    while varying << 1 & open & !varying != 0 {
        varying |= varying << 1 & open;
    }
    let unknown = open | (a.possible ^ a.ones) | (b.possible ^ b.ones);
    let sum = a.ones ^ b.ones ^ least;
    Bits::new(varying, sum | unknown, sum & !unknown)
}

/// A bit of a product depends only on the factors' bits up to it, less the other's low zeros.
fn multiply(a: Bits, b: Bits) -> Bits {
    let power = |factor: Bits| factor.as_constant().filter(|it| it.is_power_of_two());
    let lowest = |x: u64, y: u64| !low_bits(x.trailing_zeros() + y.trailing_zeros());
    let product = match (power(a), power(b)) {
        (_, Some(power)) => a.map(|bits| bits.wrapping_mul(power)),
        (Some(power), _) => b.map(|bits| bits.wrapping_mul(power)),
        _ => {
            let varying = lowest(a.varying, b.possible) | lowest(b.varying, a.possible);
            Bits::new(varying, lowest(a.possible, b.possible), 0)
        }
    };
    product.at_most(a.max.saturating_mul(b.max))
}

/// Dividing by a multiple of 2^n starts with a shift by n. Dividing by 0 may change nothing.
fn divide(a: Bits, b: Bits) -> Bits {
    let zeros = b.possible.trailing_zeros();
    let shifted = shift_right(a, if b.ones == 0 { 0 } else { zeros });
    if b.as_constant().is_some_and(u64::is_power_of_two) {
        return shifted;
    }
    let varies = shifted.varying | b.varying != 0;
    Bits::new(if varies { u64::MAX } else { 0 }, u64::MAX, 0).at_most(a.max / b.ones.max(1))
}

/// Whether the other values decide `a < b`. They do if the ranges are apart. They also do if the
/// bound lies at an edge of the aligned run of numbers within which the other side varies.
fn is_order_settled(a: Bits, b: Bits, is_signed: bool, width: u32) -> bool {
    let run = downwards(a.varying | b.varying);
    let is_at_edge = b.possible & run == 0 || a.ones & run == run;
    match is_signed {
        true => is_at_edge && run >> (width - 1) == 0,
        false => is_at_edge || a.max < b.ones || a.ones >= b.max,
    }
}

#[cfg(test)]
mod tests;
