//! What a front end says of an operation that passes data between the lanes of a subgroup.

use crate::Scope;

/// A shuffle, a vote or a reduction: an operation whose result can be uniform though an operand is
/// not. The default promises nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exchange {
    /// The position among the [operands](crate::Function::operands) of the data that each lane
    /// offers. `None` if that is a constant which they leave out.
    pub data: Option<usize>,
    /// The lanes of this scope get one result if they agree on all the *other* operands: those
    /// name one source lane, or one set of lanes that vote. A subgroup at most.
    pub one_source_within: Option<Scope>,
    /// See [`Copying`].
    pub copying: Copying,
}

/// When the result of an [`Exchange`] is undefined or a copy of the data of a converged lane, so
/// that it is as uniform as that data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Copying {
    /// It can be something else.
    #[default]
    Never,
    /// If all the threads of the subgroup that entered the function run it together.
    WhenTogether,
    /// Whichever lanes are active.
    Always,
}
