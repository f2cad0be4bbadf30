//! The links of a chain.

use crate::{Block, Func, Inst, Scope, Value};

/// Something in a function that can be divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// A value, where it is defined.
    Value(Value),
    /// The choice of an edge out of a block.
    Branch(Block),
    /// A value, where an instruction reads it.
    Use(Inst, Value),
    /// What the private slot with this address holds. It occurs only inside chains.
    Contents(Value),
    /// What a slot of another function holds, which this one reaches through a pointer. It occurs
    /// only inside chains.
    ForeignContents,
    /// What this terminator gives the caller. It occurs only inside chains.
    Return(Inst),
}

/// Names a [`Step`] among those of one [`Explanations`](crate::Explanations).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId {
    pub(crate) trace: u32,
    pub(crate) index: u32,
}

/// One link of a chain: something that is divergent, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Chains that share this step share all before it.
    pub id: StepId,
    /// The step that causes it. Only a [`Cause::Source`] has none.
    pub previous: Option<StepId>,
    /// How many steps lead here, this one included.
    pub length: u32,
    /// Where it lies.
    pub function: Func,
    /// What is divergent. Of a vector, a structure or a slot that may be only a part.
    pub topic: Topic,
    /// The instruction to point at. An input, such as a parameter, has none.
    pub inst: Option<Inst>,
    /// How it follows from the previous step.
    pub cause: Cause,
    /// How sure that is.
    pub basis: Basis,
}

/// How a [`Step`] follows from the one before it.
///
/// Where there is a `branch`, the previous step is that block's. A `header` is that of a cycle
/// under one of the function's hierarchies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Divergence starts here.
    Source(Origin),
    /// The instruction reads the previous step's value.
    Operand,
    /// Threads that parted at `branch` meet here, and bring different values.
    #[non_exhaustive]
    Join {
        /// The block whose branch parted them.
        branch: Block,
    },
    /// They come back to a cycle's header by different edges, and bring different values.
    #[non_exhaustive]
    HeaderJoin {
        /// The block whose branch parted them.
        branch: Block,
    },
    /// They leave a cycle in different iterations or by different exits, and meet here.
    #[non_exhaustive]
    ExitJoin {
        /// The block whose branch parted them.
        branch: Block,
        /// The cycle's header.
        header: Block,
    },
    /// They leave a cycle in different iterations, and read here what changes in it.
    #[non_exhaustive]
    Temporal {
        /// The block whose branch parted them.
        branch: Block,
        /// The cycle's header.
        header: Block,
    },
    /// They go to different entries of an irreducible cycle, so they may be out of step in it.
    #[non_exhaustive]
    Irreducible {
        /// The block whose branch parted them.
        branch: Block,
        /// The cycle's header.
        header: Block,
    },
    /// The previous step's value is written to a private slot, or says where in it to write.
    Store,
    /// The instruction reads the slot of the previous step.
    Load,
    /// A call passes the previous step's value to `callee`.
    #[non_exhaustive]
    Argument {
        /// The function that is called.
        callee: Func,
    },
    /// The parameter gets the argument of the previous step, which lies in `caller`.
    #[non_exhaustive]
    Parameter {
        /// The function that makes the call.
        caller: Func,
    },
    /// Threads that parted at `branch` can leave the function by different returns.
    #[non_exhaustive]
    ReturnChoice {
        /// The block whose branch parted them.
        branch: Block,
    },
    /// After the previous step's branch, threads make this call in different iterations of a
    /// caller's cycle. They do not return from here, so they may be taken to meet.
    CallerCycle,
    /// The call gets what `callee` returns in the previous step, whatever the arguments.
    #[non_exhaustive]
    Result {
        /// The function that is called.
        callee: Func,
    },
    /// The result of `callee` depends on the argument that is the previous step's value.
    #[non_exhaustive]
    Call {
        /// The function that is called.
        callee: Func,
    },
}

impl Cause {
    /// The divergent branch that is to blame, if one is.
    pub fn branch(self) -> Option<Block> {
        match self {
            Self::Join { branch }
            | Self::HeaderJoin { branch }
            | Self::ExitJoin { branch, .. }
            | Self::Temporal { branch, .. }
            | Self::Irreducible { branch, .. }
            | Self::ReturnChoice { branch } => Some(branch),
            _ => None,
        }
    }

    /// The header of the cycle that plays a part, if one does.
    pub fn header(self) -> Option<Block> {
        match self {
            Self::ExitJoin { header, .. }
            | Self::Temporal { header, .. }
            | Self::Irreducible { header, .. } => Some(header),
            _ => None,
        }
    }
}

/// Why something is a source of divergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The target's rule says so, and nothing more is known.
    Target,
    /// It is a thread's id.
    ThreadId,
    /// It can be uniform within this narrower scope, but not within the one that is asked about.
    Scope(Scope),
    /// It is read from memory that may be each thread's own, and is not tracked.
    Load,
    /// It is the result of an atomic operation, which threads run one after another.
    Atomic,
    /// It is a parameter, and the callers are not all known or not looked at.
    Parameter,
    /// It is an input of a kernel or a shader that each thread has its own of.
    ThreadInput,
    /// It is the result of a function that the program does not define.
    UndefinedCallee,
    /// It is the result of a function that a linker may replace.
    ReplaceableCallee,
    /// It is the result of a recursive call.
    RecursiveCallee,
    /// It is the result of a call that is not followed for another reason, such as the precision.
    UnfollowedCallee,
    /// It is read from a slot that would cost too much to track.
    Limit,
    /// It is frozen from a value that may be undefined, for which each thread may pick other bits.
    Freeze,
    /// It is read from shared memory or from other threads, by lanes that need not run at the same time.
    IndependentLanes,
}

/// What a [`Cause`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// The rules of [`Precision::Full`](crate::Precision::Full).
    Exact,
    /// One of LLVM's coarser rules.
    Llvm,
    /// The budget of the searches was gone, so it may be only assumed.
    Budget,
}
