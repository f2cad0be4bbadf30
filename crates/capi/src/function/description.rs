//! The arrays in which a client describes a function.

use std::ffi::c_char;

use crate::ScopeCode;
use crate::boundary::from_code;

/// What an instruction does.
///
/// The first five describe any function. The others prove more values uniform, and give strides. Each
/// of those has one output, whose rule is `WAVELENS_RULE_DEFAULT`, and works on integers with a
/// `width`. Their arithmetic wraps around, and an address counts as an integer.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavelensOp {
    /// Anything, such as a load or a cross-lane operation. The safe choice.
    Opaque,
    /// Runs code that can read a thread's id, so its outputs cannot have `WAVELENS_RULE_OPERANDS`.
    Call,
    /// Gives the same outputs for the same operands, at any time and whichever threads are active.
    Pure,
    /// Selects the operand whose `incoming` block the thread came from. Phis come first in a block.
    Phi,
    /// Ends a block. Its operands choose the edge. Without any, a choice among edges is divergent.
    Terminator,
    /// The sum of two operands. Up to `WAVELENS_OP_MAX_UNSIGNED`, both have the output's width.
    Add,
    /// The first less the second.
    Subtract,
    /// The low half of the product.
    Multiply,
    /// Rounds towards zero.
    DivideSigned,
    /// Rounds down.
    DivideUnsigned,
    /// Has the sign of the dividend.
    RemainderSigned,
    /// What an unsigned division leaves.
    RemainderUnsigned,
    /// Bit by bit.
    And,
    /// Bit by bit.
    Or,
    /// Bit by bit.
    Xor,
    /// A shift by the width or more is undefined, or takes its amount modulo the width.
    ShiftLeft,
    /// Copies of the sign come in.
    ShiftRightSigned,
    /// Zeros come in.
    ShiftRightUnsigned,
    /// The lesser of two signed numbers.
    MinSigned,
    /// The lesser of two unsigned numbers.
    MinUnsigned,
    /// The greater of two signed numbers.
    MaxSigned,
    /// The greater of two unsigned numbers.
    MaxUnsigned,
    /// Compares two operands of one width. The output of a comparison has a width of 1.
    Equal,
    /// Whether they differ.
    NotEqual,
    /// Whether the first is less. For "greater", exchange the operands.
    LessSigned,
    /// The same without a sign.
    LessUnsigned,
    /// Whether the first is less or equal.
    LessOrEqualSigned,
    /// The same without a sign.
    LessOrEqualUnsigned,
    /// The second operand if the first, of width 1, is set, and otherwise the third.
    Select,
    /// Truncates its operand to the output's width, or extends it with its sign.
    ResizeSigned,
    /// Truncates it, or extends it with zeros.
    ResizeUnsigned,
    /// The thread's place in its workgroup along `axis`. From here on an instruction has no operands,
    /// and its output has 32 or 64 bits.
    LocalId,
    /// That place counted along x, then y, then z.
    LocalIndex,
    /// The thread's place in the launch along `axis`.
    GlobalId,
    /// The workgroup's place in the launch along `axis`.
    GroupId,
    /// How many threads the thread's own workgroup has along `axis`.
    GroupSize,
    /// How many workgroups the launch has along `axis`.
    NumGroups,
    /// The thread's place in its subgroup.
    Lane,
}
from_code!(WavelensOp, Lane);

/// What the target knows about a value.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavelensRule {
    /// The output of a phi or a pure instruction follows its operands in every scope. An id has the
    /// scope that it must have. Any other value, such as a parameter or a load, is divergent.
    Default,
    /// A source of divergence, such as an atomic or a load from the thread's own memory.
    Divergent,
    /// Uniform when all the operands are, within `scope` at most: a load from memory that threads
    /// share.
    Operands,
    /// Uniform within `scope`, whatever the operands: a kernel's parameter, or a broadcast.
    Uniform,
    /// An input that is a constant. If it has a `width`, its `bits` count.
    Constant,
    /// An input that may be taken to be any value, like LLVM's `undef` and `poison`.
    Undefined,
}
from_code!(WavelensRule, Undefined);

/// A `WavelensOp` that has not been checked.
pub type OpCode = u32;
/// A `WavelensRule` that has not been checked.
pub type RuleCode = u32;

/// A run of neighbours in one of a function's arrays.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensRange {
    /// The index of the first.
    pub start: u32,
    /// How many.
    pub count: u32,
}

/// A basic block.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensBlock {
    /// In `insts`: phis first, and a terminator last.
    pub insts: WavelensRange,
    /// In `successors`.
    pub successors: WavelensRange,
}

/// An instruction.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensInst {
    /// What it does.
    pub op: OpCode,
    /// In `operands`. A phi has one for each predecessor.
    pub operands: WavelensRange,
    /// In `values`: those that it defines. Each gets its own verdict.
    pub outputs: WavelensRange,
    /// For an id or a size, 0, 1 or 2 for x, y or z.
    pub axis: u32,
    /// For a sum, a difference, a product or a shift to the left: whether the output is undefined if
    /// it overflows as a signed number, as with LLVM's `nsw`.
    pub no_signed_wrap: bool,
    /// The same for an unsigned number.
    pub no_unsigned_wrap: bool,
}

/// A value where an instruction reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensOperand {
    /// Its index in `values`.
    pub value: u32,
    /// In a phi, the predecessor that it comes from.
    pub incoming: u32,
}

/// An SSA value. One that no instruction outputs is an input: a parameter or a constant.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensValue {
    /// What the target knows about it.
    pub rule: RuleCode,
    /// For `WAVELENS_RULE_OPERANDS` and `WAVELENS_RULE_UNIFORM`, the widest scope within which the rule
    /// holds. By default a subgroup.
    pub scope: ScopeCode,
    /// The bits of an integer or an address, from 1 to 64. It is 0 for anything else, and may be for
    /// whatever no arithmetic reads.
    pub width: u32,
    /// The number of a constant. Bits beyond its width are ignored. Equal constants should be one
    /// value, so that a phi of them is seen to be uniform.
    pub bits: u64,
}

/// A function in SSA form. Any control flow will do, irreducible or with unreachable blocks. A block,
/// an instruction or a value is known by its index, and threads start in block 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WavelensFunction {
    /// There is at least one.
    pub blocks: *const WavelensBlock,
    /// The length of `blocks`.
    pub num_blocks: usize,
    /// The blocks that edges lead to.
    pub successors: *const u32,
    /// The length of `successors`.
    pub num_successors: usize,
    /// Those that lie in no block are ignored.
    pub insts: *const WavelensInst,
    /// The length of `insts`.
    pub num_insts: usize,
    /// Those of all the instructions.
    pub operands: *const WavelensOperand,
    /// The length of `operands`.
    pub num_operands: usize,
    /// The inputs, and the outputs of all the instructions.
    pub values: *const WavelensValue,
    /// The length of `values`.
    pub num_values: usize,
    /// Its name, or null.
    pub name: *const c_char,
    /// 4, 8, 16, 32 or 64, or 0 if it is not known. Give it only if threads are numbered along x, then
    /// y, then z, and each subgroup is an aligned run of them.
    pub subgroup_size: u32,
    /// The size of every workgroup along x, y and z, even at the edge of the grid. 0 is not known.
    pub group_shape: [u32; 3],
}
