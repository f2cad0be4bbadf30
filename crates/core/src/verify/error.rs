//! The mistakes that a front end can make, and their messages.

use std::fmt;

use crate::{Block, Func, Inst, Value};

/// A mistake in what a front end says of a function. Its message gives the front end's own numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment speaks of its fields")]
pub enum VerifyError {
    /// `method` gave a `number` that is not below `count`, the result of `counter`.
    #[non_exhaustive]
    OutOfRange {
        method: &'static str,
        number: usize,
        counter: &'static str,
        count: usize,
    },
    /// `inst` is listed in both `blocks`, or twice in one.
    #[non_exhaustive]
    ListedTwice { inst: Inst, blocks: [Block; 2] },
    /// `phi` follows an instruction of `block` that is no phi.
    #[non_exhaustive]
    LatePhi { phi: Inst, block: Block },
    /// `inst` is no terminator, and follows one in `block`.
    #[non_exhaustive]
    AfterTerminator { inst: Inst, block: Block },
    /// `block` has different successors, and no terminator that chooses among them.
    #[non_exhaustive]
    NoTerminator { block: Block },
    /// `value` is an output of both `insts`, or twice of one.
    #[non_exhaustive]
    DefinedTwice { value: Value, insts: [Inst; 2] },
    /// `phi` has `count` outputs, and not one.
    #[non_exhaustive]
    PhiOutputs { phi: Inst, count: usize },
    /// `phi` does not have as many `operands` as incoming `blocks`.
    #[non_exhaustive]
    PhiOperands {
        phi: Inst,
        operands: usize,
        blocks: usize,
    },
    /// `phi`, in `block`, has no entry for the edge from `source`.
    #[non_exhaustive]
    MissingEntry {
        phi: Inst,
        block: Block,
        source: Block,
    },
    /// `phi`, in `block`, has an entry for `source`, which is no predecessor.
    #[non_exhaustive]
    StrayEntry {
        phi: Inst,
        block: Block,
        source: Block,
    },
    /// `phi` has entries with different values for `source`.
    #[non_exhaustive]
    ConflictingEntries { phi: Inst, source: Block },
    /// A thread can get to where `user` reads `value` without having run its `definition`.
    #[non_exhaustive]
    UndominatedUse {
        user: Inst,
        value: Value,
        definition: Inst,
    },
    /// The input `value` has [`Rule::Custom`](crate::Rule::Custom), which is asked only of outputs.
    #[non_exhaustive]
    CustomInput { value: Value },
    /// The output `value` of `call` has [`Rule::Operands`](crate::Rule::Operands).
    #[non_exhaustive]
    CallFollowsOperands { call: Inst, value: Value },
    /// `method` lists `inst`, or says something of it, against its documentation.
    #[non_exhaustive]
    Misdescribed {
        method: &'static str,
        inst: Inst,
        problem: &'static str,
    },
    /// `caller` calls `callee` more often than its [references](crate::Program::references) list it.
    #[non_exhaustive]
    UnlistedCallee { caller: Func, callee: Func },
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OutOfRange {
                method,
                number,
                counter,
                count,
            } => write!(f, "`{method}` gives {number}, but `{counter}` is {count}"),
            Self::ListedTwice {
                inst: Inst(inst),
                blocks: [Block(first), Block(second)],
            } => write!(
                f,
                "instruction {inst} is listed twice, in block {first} and in block {second}"
            ),
            Self::LatePhi { phi, block } => write!(
                f,
                "instruction {} is a phi, and must come before the other instructions of block {}",
                phi.0, block.0
            ),
            Self::AfterTerminator { inst, block } => write!(
                f,
                "instruction {} follows a terminator of block {}, and is no terminator itself",
                inst.0, block.0
            ),
            Self::NoTerminator { block } => write!(
                f,
                "block {} has several successors, but no instruction of the kind `Terminator` \
                 that chooses among them",
                block.0
            ),
            Self::DefinedTwice {
                value: Value(value),
                insts: [Inst(first), Inst(second)],
            } => write!(
                f,
                "value {value} is defined twice, by instruction {first} and by instruction {second}"
            ),
            Self::PhiOutputs { phi, count } => write!(
                f,
                "instruction {} is a phi, and must have one output, not {count}",
                phi.0
            ),
            Self::PhiOperands {
                phi: Inst(phi),
                operands,
                blocks,
            } => write!(
                f,
                "instruction {phi} is a phi, and must have one operand for each incoming block, \
                 constants included, but has {operands} for {blocks}"
            ),
            Self::MissingEntry { phi, block, source } => write!(
                f,
                "instruction {}, a phi of block {}, has no entry for the edge from block {}",
                phi.0, block.0, source.0
            ),
            Self::StrayEntry { phi, block, source } => write!(
                f,
                "instruction {}, a phi of block {}, has an entry for block {}, which is no \
                 predecessor",
                phi.0, block.0, source.0
            ),
            Self::ConflictingEntries { phi, source } => write!(
                f,
                "instruction {}, a phi, has different values for the edges from block {}: split \
                 one of them, or use `WithPhis`",
                phi.0, source.0
            ),
            Self::UndominatedUse {
                user: Inst(user),
                value: Value(value),
                definition: Inst(definition),
            } => write!(
                f,
                "instruction {user} uses value {value}, whose definition by instruction \
                 {definition} does not dominate that use"
            ),
            Self::CustomInput { value } => write!(
                f,
                "value {} has `Rule::Custom`, but no instruction defines it",
                value.0
            ),
            Self::CallFollowsOperands { call, value } => write!(
                f,
                "value {}, a result of the call at instruction {}, has `Rule::Operands`, though a \
                 callee can read a thread's id: give it `Rule::NeverUniform`, or make the call \
                 `InstKind::Pure` if its results depend on nothing but its operands",
                value.0, call.0
            ),
            Self::Misdescribed {
                method,
                inst: Inst(inst),
                problem,
            } => write!(f, "`{method}` lists instruction {inst}, {problem}"),
            Self::UnlistedCallee { caller, callee } => write!(
                f,
                "function {} calls function {} more often than `Program::references` lists it",
                caller.0, callee.0
            ),
        }
    }
}

impl std::error::Error for VerifyError {}
