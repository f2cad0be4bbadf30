//! What a front end says of the instructions that order threads, or read what others write.

use crate::{Scope, Value};

/// What an instruction does that bears on whether loads agree. Threads that take a lock in turn run
/// a converged load at different times, with a store in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryEvent {
    /// It reads memory that other threads may write, into its output or by an
    /// [`Access::Copy`](crate::Access).
    Load,
    /// It may order this thread after another, as a call of unseen code can.
    Acquire,
    /// It may do so if the thread looks at its output, as an atomic read can.
    RacyRead,
    /// All the threads of the scope wait for each other at this very instruction.
    Barrier(Scope),
    /// See [`LooseBarrier`].
    LooseBarrier(LooseBarrier),
    /// From here on, converged threads may have passed different barriers of that family.
    OutOfStep(BarrierFamily),
    /// Its outputs come from the threads that it pairs up with, as those of a vote do. They agree only
    /// among threads that have passed the same loose barriers of that family.
    PairedResult(BarrierFamily),
}

/// Loose barriers of different families never pair up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BarrierFamily {
    /// Those among the lanes of a subgroup.
    Lanes,
    /// Those among subgroups.
    Subgroups,
    /// Ballots among the lanes of a mask. These and the following order no memory.
    Ballots,
    /// The votes whose result is one bit.
    Votes,
    /// Shuffles.
    Shuffles,
    /// Reductions and matches.
    Reductions,
    /// Any of those four whose mask may leave lanes out.
    PartialExchanges,
}

impl BarrierFamily {
    /// Those that order memory.
    pub const SYNCHRONIZING: &[Self] = &[Self::Lanes, Self::Subgroups];

    pub(crate) const ALL: &[Self] = &[
        Self::Lanes,
        Self::Subgroups,
        Self::Ballots,
        Self::Votes,
        Self::Shuffles,
        Self::Reductions,
        Self::PartialExchanges,
    ];
}

/// A barrier, or a half of one, that pairs up with others of its family at any instruction. It lines
/// threads up only if they have passed the same ones before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LooseBarrier {
    /// See [`BarrierFamily`].
    pub family: BarrierFamily,
    /// Two with one key and no selector do the same.
    pub key: u64,
    /// The scope whose threads all wait there.
    pub waits_for: Option<Scope>,
    /// The operand that says which barrier it is, unless a constant does.
    pub selector: Option<Value>,
}

impl LooseBarrier {
    /// One that waits for nobody, and that has no selector.
    pub fn new(family: BarrierFamily, key: u64) -> Self {
        Self {
            family,
            key,
            waits_for: None,
            selector: None,
        }
    }
}
