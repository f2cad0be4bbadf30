//! Where we depart from LLVM 22.

/// Why we call divergent an intrinsic that LLVM 22 calls uniform. `docs/reference/targets.md` lists
/// the cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Addition {
    /// An intrinsic that no table lists.
    UnknownIntrinsic,
    /// An atomic intrinsic: threads take turns, and each may see another value.
    Atomic,
    /// The result depends on the lane's number, or on which lanes are active.
    LaneDependent,
    /// A read of memory or of a register of which each thread has its own.
    PerThreadStorage,
    /// The result of code that the analysis does not see.
    UnseenCode,
}
