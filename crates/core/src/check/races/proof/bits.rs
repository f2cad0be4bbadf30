//! Shifts and bit operations as polynomials.

use super::forms::Forms;
use super::formula::{Formula, Polynomial};
use crate::Operator;
use crate::domains::polynomial::Interval;
use crate::slice::Id;

impl Forms<'_> {
    pub fn power_of_two(&mut self, exponent: &Polynomial, width: u32) -> Polynomial {
        let range = self.atoms.range(exponent);
        let is_small = range.is_within(Interval::new(0, (width - 1).into()));
        let most = 1
            << if is_small {
                range.high
            } else {
                (width - 1).into()
            };
        self.atoms.function(
            ("power of two", width.into()),
            &[exponent],
            Interval::new(1, most),
        )
    }

    /// Polynomials are read in two's complement here, with as many bits as they need.
    pub fn bitwise(
        &mut self,
        operator: Operator,
        width: u32,
        [first, second]: [Id; 2],
    ) -> Option<Polynomial> {
        let [a, b] = &[first, second].map(|it| self.of(it).wrapped(width));
        let both = (self.and_with_power(first, second, width))
            .or_else(|| self.and_with_power(second, first, width))
            .or_else(|| {
                if a.terms.is_empty() {
                    self.and(b, a, width)
                } else {
                    self.and(a, b, width)
                }
            })?;
        match operator {
            Operator::And => Some(both),
            Operator::Or => a.plus(1, b)?.plus(-1, &both),
            _ => a.plus(1, b)?.plus(-2, &both),
        }
    }

    fn and(&mut self, a: &Polynomial, b: &Polynomial, width: u32) -> Option<Polynomial> {
        let changes = b.constant ^ b.constant << 1;
        if b.terms.is_empty() && changes.count_ones() <= 4 && changes.leading_zeros() > 1 {
            // Each run of ones takes the remainder at its end, less that at its start.
            let mut sum = if b.constant < 0 {
                a.clone()
            } else {
                Polynomial::default()
            };
            for bit in (1..62).filter(|it| changes >> it & 1 == 1) {
                sum = sum.plus(
                    1 - 2 * (b.constant >> bit & 1),
                    &self.atoms.divide(a, 1 << bit)?[1],
                )?;
            }
            return Some(sum);
        }
        let ranges = [a, b].map(|it| self.atoms.range(it));
        let zeros = [a, b].map(|it| {
            it.with_constant()
                .map(|it| it.coefficient.trailing_zeros())
                .min()
                .unwrap_or(63)
        });
        if [0, 1]
            .into_iter()
            .any(|it| ranges[it].is_within(Interval::new(0, (1 << zeros[1 - it]) - 1)))
        {
            return Some(Polynomial::default());
        }
        let naturals = || [a, b].into_iter().zip(ranges).filter(|it| it.1.low >= 0);
        let range = naturals().fold(Interval::ALL, |all, it| {
            all.meet(Interval::new(0, it.1.high))
        });
        let both = self.atoms.function(("and", width.into()), &[a, b], range);
        self.atoms.data(&both).facts =
            Formula::all(naturals().map(|it| Formula::at_least(it.0, &both, 0)));
        Some(both)
    }
}
