//! How a divergent value changes from lane to lane.

use crate::Value;

/// What an integer or an address grows by from each lane of a subgroup to the next: `constant` times
/// all the `factors`.
///
/// For two converged threads in the lanes `a` and `b`, the values differ by `(b - a)` times that,
/// modulo 2 to their width, unless one is undefined. An address counts bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stride {
    /// It is not 0.
    pub constant: i64,
    /// Each is uniform where the value is defined.
    pub factors: Vec<Factor>,
}

/// A part of a [`Stride`] that is no constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Factor {
    /// The number of an integer of the same function.
    #[non_exhaustive]
    Value {
        /// Its definition dominates that of the strided value.
        value: Value,
        /// Whether it is read with its sign.
        is_signed: bool,
    },
    /// The size of the workgroup along this axis.
    GroupSize(usize),
}
