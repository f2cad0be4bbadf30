//! What instructions ask of the threads that run them.

use crate::{Block, Inst, Scope, Value};

/// What an instruction needs of the threads that run it, or else the program is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Demand {
    /// A barrier: all the threads of the scope must reach it together.
    Barrier(Scope),
    /// An operation that names every lane of the subgroup, so all must reach it together.
    FullMask,
    /// An operation among the lanes that this operand names, with a bit for each. Where that is a
    /// constant with every bit set, even one that a caller passes, it is a [`Self::FullMask`].
    Members(Value),
    /// An operation among some of the lanes, which the constant [`Terms::mask`] names.
    PartialMask,
    /// A derivative, a sample that takes one, or a read of a neighbour: all the threads of a quad must
    /// reach it together.
    Derivative,
    /// It picks a descriptor from an array by this operand, which must be uniform.
    UniformIndex(Value),
    /// A call of code that the program does not show, and that may hold a barrier: a function that
    /// is only declared, or one behind a pointer.
    Unknown,
    /// A barrier of all the workgroups of a cluster.
    ClusterBarrier,
    /// An operation among some subgroups of the workgroup. It is right if all the threads reach it
    /// together, and otherwise counted as not checked.
    PartOfWorkgroup,
    /// The threads of the scope that run it together must agree on this operand.
    UniformArgument(Value, Scope),
}

/// The details of a [`Demand`], as the language's specification gives them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// See [`Exited`].
    pub exited: Exited,
    /// See [`Pairing`].
    pub pairing: Pairing,
    /// The values that decide whether a thread at the instruction takes part, as a predicate in
    /// inline asm does. Each is an operand of the instruction, or else its output.
    pub conditions: Vec<Value>,
    /// The bits that a mask must have to name every lane.
    pub full_mask: u64,
    /// The constant of a [`Demand::PartialMask`], if it is known.
    pub mask: Option<u64>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            exited: Exited::default(),
            pairing: Pairing::default(),
            conditions: Vec::new(),
            full_mask: u32::MAX.into(),
            mask: None,
        }
    }
}

/// What it means for an operation that some of its threads have ended, from the mildest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Exited {
    /// It is defined among the rest. So a thread may also skip it, if it ends without waiting for
    /// any other, and without a part in the work that follows.
    Excused,
    /// Nobody waits for them, but the operation may not do what its author meant.
    #[default]
    Tolerated,
    /// The behaviour is undefined.
    Forbidden,
}

/// Whether the threads of an operation may meet at different instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// All must run the same one.
    #[default]
    Never,
    /// At any with this key. Each waits, so all threads must pass the same keys in the same order.
    InOrder(u64),
    /// At any with this key, of which some may only signal and go on.
    Counted(u64),
}

/// Where a specification promises that threads meet again, if that is not as early as they can.
///
/// Threads meet at the merge block of a selection or a loop if a whole group enters it together, and
/// leaves it by that block. They need not meet anywhere else, not even after a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reconvergence {
    /// The groups for which that holds.
    pub groups: Vec<Scope>,
    /// The header and the merge block of each selection.
    pub selections: Vec<(Block, Block)>,
    /// The header and the merge block of each loop.
    pub loops: Vec<(Block, Block)>,
}

/// All that the checks ask of one function, each list in the order of its instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The instructions that need something of the threads that run them.
    pub demands: Vec<(Inst, Demand, Terms)>,
    /// The instructions that may end a thread in the middle of a block. Each comes once for each
    /// value that decides it, as in [`Terms::conditions`], or with `None` if no value does.
    pub discards: Vec<(Inst, Option<Value>)>,
    /// The instructions that abort the dispatch, though their block goes on as if they did not.
    pub traps: Vec<Inst>,
    /// The values that are uniform within a cluster of workgroups, and no wider.
    pub cluster_values: Vec<Value>,
    /// The parameters of a [parallel region](crate::Declaration::is_parallel_region) that point to
    /// variables which all its threads share.
    pub captures: Vec<Value>,
    /// The blocks in a case of a switch that several selectors lead to, if threads with different
    /// selectors need not meet there. Each comes with the innermost such switch, which dominates it,
    /// and whose first operand is the selector.
    pub shared_cases: Vec<(Block, Inst)>,
    /// Nothing if threads meet again as early as they can.
    pub reconvergence: Option<Reconvergence>,
    /// The stores to the thread's own memory that outlast the thread, as a shader's outputs do.
    pub output_stores: Vec<Inst>,
    /// The indices of descriptors that are marked as non-uniform, each with the scope in which it must be
    /// uniform without the mark. Only the advice asks.
    pub marked_indices: Vec<(Inst, Value, Scope)>,
}

impl Needs {
    pub(crate) fn is_empty(&self) -> bool {
        self.demands.is_empty()
            && self.discards.is_empty()
            && self.traps.is_empty()
            && self.cluster_values.is_empty()
            && self.shared_cases.is_empty()
            && self.reconvergence.is_none()
            && self.output_stores.is_empty()
    }
}
