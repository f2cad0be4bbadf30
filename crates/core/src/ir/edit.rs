//! What a client says of its changes.

use crate::{Block, Inst, Value};

/// A change that has been made to a function. It says where to look, and
/// [`Verdicts::update`](crate::Verdicts::update) reads the rest from the function.
///
/// An edit of blocks or edges covers the terminators of the blocks that it names, the instructions
/// that are new in them, and the phis at the ends of their edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment speaks of its fields")]
pub enum Edit {
    /// `inst` and its outputs are new, in `block`.
    InstAdded { inst: Inst, block: Block },
    /// The instruction and its outputs are gone. Their numbers may be used again.
    InstErased(Inst),
    /// The instruction has other operands, or it or an output has another kind or rule.
    InstChanged(Inst),
    /// `inst` has gone to `block` from another. With [meanings](crate::Meanings), a move within
    /// `block` must be told too.
    InstMoved { inst: Inst, block: Block },
    /// An input, such as a constant, is new or has another rule.
    InputAdded(Value),
    /// Some or all of the uses of the value are now uses of others.
    UsesReplaced(Value),
    /// The block `new` has taken the end of `block`, with its edges. `block` leads only to it.
    BlockSplit { block: Block, new: Block },
    /// An edge from `from` to `to` now passes through the block `new`.
    EdgeSplit { from: Block, to: Block, new: Block },
    /// `from` has one more edge to `to`. That block, and those that only it leads to, may be new.
    EdgeAdded { from: Block, to: Block },
    /// `from` has one edge less to `to`.
    EdgeRemoved { from: Block, to: Block },
    /// The block has other [parameters](crate::BlockParameters), and its edges pass other arguments.
    ParametersChanged(Block),
    /// The instruction `old` now has the number `new`, which was not in use. Such edits come before
    /// all others of an update.
    InstRenumbered { old: Inst, new: Inst },
    /// Likewise for a block. Unless it has no instructions, the function is analysed again.
    BlockRenumbered { old: Block, new: Block },
}
