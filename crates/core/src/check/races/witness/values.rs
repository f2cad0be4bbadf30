//! The value of a definition in each thread, with what it rests on.

use std::hash::{BuildHasher, Hash};

use bitflags::bitflags;
use rustc_hash::FxBuildHasher;

use crate::Operator;
use crate::domains::fold::{fold, number};

/// A thread's place in its workgroup, counted along x, then y, then z.
pub(super) type Thread = u16;

bitflags! {
    /// What a value rests on, besides constants and ids.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Taint: u8 {
        /// A number that the host passes.
        const ARGUMENT = 1;
        /// What a buffer holds at an address that all the threads share.
        const DATA = 1 << 1;
        /// What it holds at each thread's own address. A caller may keep those distinct.
        const SCATTERED = 1 << 2;
        /// A result that the simulation cannot compute, so that no input may give this one.
        const GUESS = 1 << 3;
        /// Threads may really agree on it, though their bits here differ.
        const OPAQUE = 1 << 4;
        /// What an atomic has read. It may tell a thread that another is done.
        const ACQUIRED = 1 << 5;
        /// It is an address in the thread's own memory.
        const PRIVATE = 1 << 6;
        /// What an atomic sum has given, as computed. It serves as an index, but a branch on it may be a lock.
        const COUNTED = 1 << 7;
    }
}

impl Taint {
    pub const ANY_DATA: Self = Self::DATA.union(Self::SCATTERED);
    /// What a branch or a select hands on from its condition to what it chooses.
    pub const DECISIVE: Self = Self::SCATTERED.union(Self::GUESS).union(Self::ACQUIRED);
}

/// A dual number. Two addresses with equal bits and different slopes meet only by chance of the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Number {
    pub bits: u64,
    /// The derivative, as each made-up input changes at a random rate of its own. Where there is none, it is a hash.
    pub slope: u64,
}

impl From<u64> for Number {
    fn from(bits: u64) -> Self {
        Self { bits, slope: 0 }
    }
}

pub(super) fn hash(key: impl Hash) -> u64 {
    let bits = FxBuildHasher
        .hash_one(key)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits ^ bits >> 29
}

#[derive(Clone)]
pub(super) struct Register {
    /// One for all the threads, or one for each.
    pub numbers: Vec<Number>,
    pub taint: Taint,
}

impl Register {
    pub fn new(number: impl Into<Number>, taint: Taint) -> Self {
        Self {
            numbers: vec![number.into()],
            taint,
        }
    }

    pub fn get(&self, thread: Thread) -> Number {
        self.numbers[usize::from(thread).min(self.numbers.len() - 1)]
    }

    pub fn varies(&self, threads: &[Thread]) -> bool {
        self.numbers.len() > 1
            && threads
                .iter()
                .any(|&it| self.get(it) != self.get(threads[0]))
    }

    /// Takes over what `other` has in `threads`, of so many in all.
    pub fn merge(&mut self, other: &Self, threads: &[Thread], count: usize) {
        self.numbers.resize(count, self.numbers[0]);
        threads
            .iter()
            .for_each(|&it| self.numbers[usize::from(it)] = other.get(it));
        self.taint |= other.taint;
    }
}

/// The result of `operator` on operands of `width` bits, unless it is undefined or not stated exactly.
pub(super) fn compute(
    operator: Operator,
    width: u32,
    operands @ [a, b, c]: [Number; 3],
) -> Option<Number> {
    if operator == Operator::Select {
        return Some(if a.bits & 1 == 1 { b } else { c });
    }
    let bits = fold(operator, width, operands.map(|it| it.bits))?;
    let signed = |it: Number| number(it.bits, width, true) as u64;
    let slope = match operator {
        _ if a.slope | b.slope == 0 => 0,
        Operator::Less { .. } | Operator::Equal { .. } => 0,
        Operator::Add => a.slope.wrapping_add(b.slope),
        Operator::Subtract => a.slope.wrapping_sub(b.slope),
        Operator::Multiply => a
            .slope
            .wrapping_mul(signed(b))
            .wrapping_add(b.slope.wrapping_mul(signed(a))),
        Operator::Resize { .. } => a.slope,
        Operator::Minimum { .. } | Operator::Maximum { .. } if bits == a.bits => a.slope,
        Operator::Minimum { .. } | Operator::Maximum { .. } => b.slope,
        _ if b.slope != 0 => hash((a, b)),
        Operator::ShiftLeft => a.slope.wrapping_shl(b.bits as u32),
        // Adding the same to each operand moves all the results alike, or only turns them round.
        Operator::Divide { .. } | Operator::ShiftRight { .. } | Operator::Remainder { .. } => {
            hash((a.slope, b.bits))
        }
        Operator::And if (b.bits ^ b.bits << 1).count_ones() <= 2 => hash((a.slope, b.bits)),
        _ => hash((a, b)),
    };
    Some(Number { bits, slope })
}
