//! The form in which the executor and the exact reference see a function.
//!
//! A register holds up to 64 bits for each thread, zero-extended, or is *unknown*: undefined,
//! poison, or beyond the executor. A register that nothing writes stays unknown.

use crate::Subject;
use crate::hierarchy::Hierarchy;

/// The reader's values keep their indices. Constants and temporaries follow.
pub(crate) type Register = usize;

/// A function and all that it calls, ready to run.
#[derive(Debug)]
pub struct Program {
    /// The function under study comes first.
    pub(crate) routines: Vec<Routine>,
}

#[derive(Debug)]
pub(crate) struct Routine {
    /// Registers below this are the reader's values.
    pub num_values: usize,
    pub num_registers: usize,
    /// Equal constants share a register.
    pub constants: Vec<(Register, u64)>,
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Code>,
    pub graph: Vec<Vec<usize>>,
    /// LLVM's hierarchy.
    pub hierarchy: Hierarchy,
    /// Whether some register is unknown because the executor cannot compute it.
    pub has_gaps: bool,
}

#[derive(Debug)]
pub(crate) struct Argument {
    pub register: Register,
    pub kind: ArgumentKind,
    pub is_shared: bool,
}

#[derive(Debug)]
pub(crate) enum ArgumentKind {
    Bits(u32),
    Pointer,
    PrivatePointer,
    Unsupported,
}

#[derive(Debug)]
pub(crate) struct Code {
    /// The phis, or in the entry block the arguments.
    pub arrivals: Vec<Register>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// One for each distinct successor.
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub(crate) struct Edge {
    pub target: usize,
    /// Each phi of the target with its operand, all assigned at once.
    pub moves: Vec<(Register, Register)>,
}

#[derive(Debug)]
pub(crate) enum Exit {
    Return(Option<Register>),
    Unreachable,
    Unsupported,
    /// Along the only edge.
    Jump,
    /// Along the edge of the matching case, or else the first edge.
    Choose(Register, Vec<(u64, usize)>),
}

#[derive(Debug)]
pub(crate) struct Inst {
    /// A temporary if the instruction has no result.
    pub result: Register,
    /// The bits in the result, or for a store or a comparison in the operands.
    pub width: u32,
    pub op: Op,
}

#[derive(Debug)]
pub(crate) enum Op {
    Binary(Binary, Flags, [Register; 2]),
    Compare(Comparison, Flags, [Register; 2]),
    /// Truncates or extends an operand of `from` bits.
    Resize {
        operand: Register,
        from: u32,
        signed: bool,
        flags: Flags,
    },
    Select([Register; 3]),
    /// A fact about the launch that all threads share. The number tells such facts apart.
    Launch(u64),
    /// The thread's id along an axis.
    ThreadId(usize),
    LaneId,
    /// Counts the bits of a mask for lanes below this one, from lane `first` on, and adds a base.
    CountBelow {
        operands: [Register; 2],
        first: usize,
    },
    /// One result for all converged threads, from all of their operands.
    Collective(Collective, [Register; 2]),
    /// Each thread reads the first operand in the lane that the second selects.
    Shuffle(Shuffle, [Register; 2]),
    Allocate,
    Load {
        address: Register,
        volatile: bool,
    },
    Store {
        address: Register,
        value: Register,
    },
    /// `None` exchanges.
    Atomic(Option<Binary>, [Register; 2]),
    Call(usize, Vec<Register>),
    /// May write any memory.
    Clobber,
    /// Ends the threads for which the operand is false.
    Kill(Register),
    /// Lets them go on, but without effect on memory.
    Demote(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
}

/// The orderings for which a comparison is true.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub signed: bool,
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

/// Promises that make the result poison when broken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flags {
    pub no_unsigned_wrap: bool,
    pub no_signed_wrap: bool,
    /// `exact`, `disjoint`, `nneg` or `samesign`: an instruction has at most one of them.
    pub strict: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Collective {
    FirstLane,
    /// The first lane's second operand names the lane to read.
    ReadLane,
    Ballot,
    Reduce(Binary),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    /// The selector is four times the lane.
    ByteAddress,
    Index,
    Up,
    Down,
    Butterfly,
}

impl Program {
    pub(crate) fn main(&self) -> &Routine {
        &self.routines[0]
    }
}

impl Routine {
    /// What `register` stands for, unless it is a temporary.
    pub fn subject(&self, register: Register) -> Option<Subject> {
        (register < self.num_values).then_some(Subject::Value(register))
    }
}
