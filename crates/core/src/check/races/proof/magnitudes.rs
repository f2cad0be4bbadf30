//! Which numbers are large although all arguments and data are small.
//!
//! What rests on an argument is taken not to overflow, since that needs a huge one. But -3 is not huge, and
//! half of it is when it is read without its sign. Such a number gets no benefit of the doubt.

use super::forms::{Forms, MAX_COEFFICIENT};
use crate::Operator;
use crate::domains::polynomial::Interval;
use crate::slice::{Id, Operation};

/// A number with this many bits at most counts as small: no coefficient that is trusted makes it overflow.
const SMALL_BITS: u32 = i32::BITS - 1 - MAX_COEFFICIENT.ilog2();
/// What a small factor that is not constant adds to the bits of a product.
const FACTOR_BITS: u32 = 10;

fn bits_of(range: Interval) -> u32 {
    let most = range.low.unsigned_abs().max(range.high.unsigned_abs());
    (u128::BITS - most.leading_zeros()).min(u64::BITS)
}

impl Forms<'_> {
    /// For each definition, how many bits it may fill, or 0 if it is small. With all its bits it may have
    /// overflowed. There is no list if nothing has.
    pub(super) fn magnitudes(&mut self) -> Option<Vec<u32>> {
        let (kernel, count) = (self.kernel, self.kernel.definitions.len());
        let mut bits = Vec::from_iter((0..count).map(|id| self.own_bits(id).unwrap_or(0)));
        let large = Vec::from_iter((0..count).filter(|&id| bits[id] > 0));
        let users = (!large.is_empty()).then(|| kernel.users())?;
        let users = |id: Id| users[id as u32].iter().map(|&it| it as Id);
        let mut pending = Vec::from_iter(large.into_iter().flat_map(users));
        let mut overflows = false;
        while let Some(id) = pending.pop() {
            let passed = self.passed_bits(id, &bits);
            if passed > bits[id].max(SMALL_BITS) && !self.is_small(id) {
                bits[id] = passed;
                overflows |= passed >= 32;
                pending.extend(users(id));
            }
        }
        overflows.then_some(bits)
    }

    fn is_small(&self, id: Id) -> bool {
        self.range_of(id)
            .is_some_and(|it| bits_of(it) <= SMALL_BITS)
    }

    /// The bits of `id`, if it drops the sign of what may be negative and is large for that reason.
    fn own_bits(&mut self, id: Id) -> Option<u32> {
        let Operation::Arithmetic(operator, width @ 32.., [a, b, _]) = *self.kernel.operation(id)
        else {
            return None;
        };
        let bits = bits_of(self.range_of(id).filter(|it| it.is_bounded())?);
        let operands = match operator {
            Operator::Resize { to, signed: false } if to > width => [a, a],
            Operator::ShiftRight { signed: false } => [a, a],
            Operator::Divide { signed: false } | Operator::And => [a, b],
            // Without a bound from the other operand, these are small or keep their sign.
            Operator::Remainder { signed: false } | Operator::Minimum { signed: false }
                if bits < width =>
            {
                [a, b]
            }
            _ => return None,
        };
        let is_large =
            bits > SMALL_BITS && operands.iter().any(|&it| self.may_be_negative(it, width));
        is_large.then_some(bits.min(width))
    }

    /// A parameter that is declared unsigned is not negative, but huge.
    fn may_be_negative(&mut self, id: Id, width: u32) -> bool {
        let form = self.of(id).wrapped(width);
        let is_natural =
            |it| self.atoms.list[it as usize].range.low >= 0 || self.unsigned.contains(&it);
        let is_sum = form.with_constant().all(|it| {
            (0..=MAX_COEFFICIENT as i64).contains(&it.coefficient) && it.atoms().all(is_natural)
        });
        !is_sum && self.number(id, width, false).as_ref() != Some(&form)
    }

    /// What the operands of `id` make of it.
    fn passed_bits(&self, id: Id, bits: &[u32]) -> u32 {
        let kernel = self.kernel;
        let (operator, width, [a, b, c]) = match *kernel.operation(id) {
            Operation::Move(operand) => return bits[operand],
            Operation::Phi(ref entries) => {
                return entries.iter().map(|it| bits[it.0]).max().unwrap_or(0);
            }
            Operation::Arithmetic(operator, width, operands) => (operator, width, operands),
            _ => return 0,
        };
        let (least, most) = (bits[a].min(bits[b]), bits[a].max(bits[b]));
        let constant = |id| kernel.constant(id).map(i64::unsigned_abs);
        let shift = constant(b).map(|it| it.min(width.into()) as u32);
        let factor = |id| match constant(id) {
            Some(factor) => u64::BITS - factor.saturating_sub(1).leading_zeros(),
            None => bits[id].max(FACTOR_BITS),
        };
        let passed = match operator {
            Operator::Add | Operator::Subtract => most + u32::from(least > 0 || most + 1 == width),
            Operator::Multiply => factor(a) + factor(b),
            Operator::ShiftLeft if bits[a] > 0 => bits[a] + shift.unwrap_or(FACTOR_BITS),
            Operator::ShiftRight { .. } => bits[a].saturating_sub(shift.unwrap_or(0)),
            Operator::Divide { .. } => {
                bits[a].saturating_sub(constant(b).and_then(u64::checked_ilog2).unwrap_or(0))
            }
            Operator::Remainder { .. } | Operator::Minimum { signed: false } => {
                let own = |id| constant(id).map_or(bits[id], |it| u64::BITS - it.leading_zeros());
                own(a).min(own(b)).min(most)
            }
            Operator::Select => bits[b].max(bits[c]),
            Operator::Resize { to, .. } => return bits[a].min(to),
            Operator::And
            | Operator::Or
            | Operator::Xor
            | Operator::Minimum { .. }
            | Operator::Maximum { .. } => most,
            _ => 0,
        };
        passed.min(width)
    }
}
