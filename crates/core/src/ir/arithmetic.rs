//! The operations that the core computes with.

use crate::Source;

/// An operation on integers, which wraps around.
///
/// A shift by the width or more is undefined, or takes its amount modulo the width. A division by
/// zero is undefined, or gives the dividend and leaves 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arithmetic {
    /// What it does.
    pub operator: Operator,
    /// The width of the operands, from 1 to 64.
    pub width: u32,
    /// As many as the operator takes, and then constants.
    pub operands: [Source; 3],
    /// Whether the result is undefined unless it is exact for signed operands, as with LLVM's `nsw`. An
    /// [`Operator::Or`] with both flags is a sum, and an [`Operator::Resize`] keeps the number.
    pub is_exact_signed: bool,
    /// The same for unsigned operands.
    pub is_exact_unsigned: bool,
}

impl Arithmetic {
    /// `operator` on up to three `operands` of `width` bits.
    pub fn new(operator: Operator, width: u32, operands: &[Source]) -> Self {
        Self {
            operator,
            width,
            is_exact_signed: false,
            is_exact_unsigned: false,
            operands: std::array::from_fn(|index| *operands.get(index).unwrap_or(&Source::Bits(0))),
        }
    }
}

/// See [`Arithmetic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// Bit by bit.
    And,
    /// Bit by bit.
    Or,
    /// Bit by bit.
    Xor,
    /// The sum.
    Add,
    /// The first less the second.
    Subtract,
    /// The low half of the product.
    Multiply,
    /// Rounds towards zero.
    Divide {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// What that leaves.
    Remainder {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// Shifts the first by the second.
    ShiftLeft,
    /// Shifts the first by the second.
    ShiftRight {
        /// Whether copies of the sign come in, and not zeros.
        signed: bool,
    },
    /// Truncates or extends its operand `to` a width from 1 to 64.
    Resize {
        /// The new width.
        to: u32,
        /// Whether it extends with the sign, and not with zeros.
        signed: bool,
    },
    /// Whether the first operand is less than the second, or the opposite of that.
    Order {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// Whether the operands are equal, or the opposite of that.
    Equality,
    /// Exactly whether the first operand is less than the second, or at most equal to it.
    Less {
        /// Whether the operands are signed.
        signed: bool,
        /// Whether it holds of equal operands too.
        or_equal: bool,
    },
    /// Exactly whether the operands are equal, or whether they differ.
    Equal {
        /// Whether it holds of those that differ.
        negated: bool,
    },
    /// The second or the third operand, as the first decides.
    Select,
    /// The lesser of two.
    Minimum {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// The greater of two.
    Maximum {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// How many bits of its one operand are set. The result has the same width.
    CountOnes,
    /// How many lie below the lowest that is set. For 0 that is undefined, or the width.
    TrailingZeros,
    /// Likewise above the highest.
    LeadingZeros,
}

/// How an operation behaves whose results the core does not compute, such as one on floating-point
/// numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algebra {
    /// Nothing is known.
    Other,
    /// It is pure, has two operands, and gives the same if they change places.
    Commutative,
    /// A sum that is commutative unless a compiler fuses it with a [`Self::Product`] among its operands.
    FusableSum,
    /// A commutative product.
    Product,
    /// It is pure, and gives the bits of its one operand.
    Identity,
    /// It says whether its one operand, a pointer, leads to these regions.
    LeadsTo(crate::Regions),
}
