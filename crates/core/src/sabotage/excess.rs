//! The rules for scopes, calls, lanes and values, each made too generous.

use crate::{Func, Program, Scopes, ThisThread};

/// A way to call too much uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excess {
    /// What is uniform in a quad is so in a subgroup.
    QuadRulesBeyond,
    /// What is uniform in a subgroup is so in wider scopes.
    SubgroupRulesBeyond,
    /// What is uniform in a workgroup is so in the dispatch.
    WorkgroupRulesBeyond,
    /// Threads that pass a header apart still reach the rest of its cycle together.
    BlocksOutOfStep,
    /// Any shuffle with a uniform index is uniform, in any scope.
    AnyIndex,
    /// Any exchange of uniform data is uniform, whichever lanes are active.
    InactiveLanes,
    /// A shuffle of data that is uniform in each quad is so too.
    DataOfOtherQuads,
    /// No result depends on the first argument.
    FirstArgument,
    /// It does not matter which return a thread takes.
    SeveralReturns,
    /// A result is as uniform as it was where it was defined.
    TemporalResults,
    /// An argument is as uniform as it was where it was defined.
    TemporalArguments,
    /// Only one call site counts.
    OtherCallSites,
    /// Recursive calls do not count.
    RecursiveCalls,
    /// Nobody calls a function through its address.
    TakenAddresses,
    /// Nobody calls a function from outside.
    OutsideCallers,
    /// No linker replaces a definition.
    ReplaceableBodies,
    /// No slot escapes.
    NoEscapes,
    /// What a slot holds where paths meet is uniform.
    NoSlotJoins,
    /// A write at a dynamic index leaves nothing of the old contents.
    TotalWrites,
    /// The index of an access to a slot is uniform.
    UniformIndices,
    /// What is filled into a slot, or copied there from other memory, is uniform.
    UniformCopies,
    /// All the pieces of one value are equal.
    EqualHalves,
    /// A piece is always taken from the start of its operand.
    FirstComponents,
    /// A component of an operation depends only on the first operand.
    FirstOperands,
    /// Sums have no carries.
    NoCarries,
    /// No integer is negative.
    NoSigns,
    /// Every bound and divisor is aligned with the varying bits.
    AlignedBounds,
    /// What is combined with an id is uniform, everywhere and at all times.
    OnlyIds,
    /// Ids vary no more in wider scopes than in a subgroup.
    SubgroupIds,
}

impl Excess {
    /// Every way.
    pub const ALL: &[Self] = &[
        Self::QuadRulesBeyond,
        Self::SubgroupRulesBeyond,
        Self::WorkgroupRulesBeyond,
        Self::BlocksOutOfStep,
        Self::AnyIndex,
        Self::InactiveLanes,
        Self::DataOfOtherQuads,
        Self::FirstArgument,
        Self::SeveralReturns,
        Self::TemporalResults,
        Self::TemporalArguments,
        Self::OtherCallSites,
        Self::RecursiveCalls,
        Self::TakenAddresses,
        Self::OutsideCallers,
        Self::ReplaceableBodies,
        Self::NoEscapes,
        Self::NoSlotJoins,
        Self::TotalWrites,
        Self::UniformIndices,
        Self::UniformCopies,
        Self::EqualHalves,
        Self::FirstComponents,
        Self::FirstOperands,
        Self::NoCarries,
        Self::NoSigns,
        Self::AlignedBounds,
        Self::OnlyIds,
        Self::SubgroupIds,
    ];
}

#[inline]
pub(crate) fn allows(chosen: Option<Excess>, excess: Excess) -> bool {
    cfg!(feature = "sabotage") && chosen == Some(excess)
}

/// Like [`analyze_program_scopes`](crate::analyze_program_scopes), but with `excess`.
pub fn analyze_program_scopes_with<P: Program, T: Send>(
    program: &P,
    excess: Excess,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    crate::program::analyze_every_scope(program, Some(excess), &ThisThread, visit)
}
