//! Bit operations with a power of two that is no constant, as in bitonic sorts, scans and butterflies.

use super::forms::Forms;
use super::formula::{Formula, Polynomial};
use crate::Operator;
use crate::check::races::kernel::Kernel;
use crate::domains::fold::{number, truncate};
use crate::domains::polynomial::Interval;
use crate::slice::{Id, Operation};

/// For each definition, whether it has at most one bit set. It is the greatest fixed point, so a stride that
/// is doubled or halved in a loop is among them. A signed operation keeps that only of what `is_natural`.
pub(super) fn powers(kernel: &Kernel<'_>, is_natural: &[bool]) -> Vec<bool> {
    kernel.greatest_fixed_point(|id, is_power| match *kernel.operation(id) {
        Operation::Constant(bits) => bits.count_ones() <= 1,
        Operation::Move(operand) => is_power[operand],
        Operation::Phi(ref entries) => entries.iter().all(|it| is_power[it.0]),
        Operation::Arithmetic(operator, width, [a, b, c]) => {
            let keeps_sign = |signed: bool| !signed || width >= 32 && is_natural[a];
            match operator {
                Operator::ShiftLeft => is_power[a],
                Operator::ShiftRight { signed } | Operator::Resize { signed, .. } => {
                    is_power[a] && keeps_sign(signed)
                }
                Operator::Multiply => is_power[a] && is_power[b],
                Operator::Divide { signed } => {
                    let is_small = |it: i64| number(it as u64, width, true) > 0;
                    is_power[a]
                        && is_power[b]
                        && keeps_sign(signed)
                        && kernel.constant(b).is_some_and(is_small)
                }
                Operator::Select => is_power[b] && is_power[c],
                _ => false,
            }
        }
        _ => false,
    })
}

/// For each definition, whether it is 0, a power of two or the negative of one, if it is read with its sign.
pub(super) fn signed_powers(kernel: &Kernel<'_>, is_power: &[bool]) -> Vec<bool> {
    kernel.greatest_fixed_point(|id, holds| {
        is_power[id]
            || match *kernel.operation(id) {
                Operation::Move(operand) => holds[operand],
                Operation::Phi(ref entries) => entries.iter().all(|it| holds[it.0]),
                Operation::Arithmetic(
                    Operator::ShiftLeft | Operator::ShiftRight { signed: true },
                    _,
                    [a, ..],
                ) => holds[a],
                _ => false,
            }
    })
}

impl Forms<'_> {
    /// `value & mask`, if `mask` is a power of two, or one less.
    pub fn and_with_power(&mut self, value: Id, mask: Id, width: u32) -> Option<Polynomial> {
        let kernel = self.kernel;
        let constant = |id| kernel.constant(id).map(|it| truncate(it as u64, width));
        let (power, is_below) = match *kernel.operation(kernel.source(mask)) {
            Operation::Arithmetic(Operator::Subtract, _, [a, b, _]) if constant(b) == Some(1) => {
                (a, true)
            }
            Operation::Arithmetic(Operator::Add, _, [a, b, _])
                if constant(b) == Some(truncate(u64::MAX, width)) =>
            {
                (a, true)
            }
            _ => (mask, false),
        };
        (!self.of(power).terms.is_empty()).then_some(())?;
        // One less than the negative of a power clears one bit, which also takes away a multiple of that.
        if !self.is_power[power] && self.is_signed_power[power] && is_below {
            let value = self.number(value, width, false)?;
            let power = self.number(power, width, true)?;
            return self.atoms.divide_as(1, &value, &power).map(|[_, it]| it);
        }
        self.is_power[power].then_some(())?;
        let (value, power) = (
            self.number(value, width, false)?,
            self.number(power, width, false)?,
        );
        // A divisor of 0 leaves all of the value, and so does a mask of 0 less 1.
        if is_below {
            return self
                .atoms
                .divide_towards_zero(&value, &power)
                .map(|[_, it]| it);
        }
        // The bit is set in the upper half of each run of twice its worth.
        let [_, low] = self
            .atoms
            .divide_towards_zero(&value, &power.plus(1, &power)?)?;
        let range = Interval::new(0, self.atoms.range(&value).high);
        let bit = self.atoms.function(("bit", 0), &[&value, &power], range);
        self.atoms.data(&bit).facts = Formula::any([
            Formula::all([
                Formula::is_at_most(&bit, 0),
                Formula::at_least(&power, &low, 1),
            ]),
            Formula::all([
                Formula::equal(&bit, &power),
                Formula::at_least(&low, &power, 0),
            ]),
        ]);
        Some(bit)
    }
}
