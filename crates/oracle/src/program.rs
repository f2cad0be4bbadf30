//! The form in which the executor and the exact reference see a function.
//!
//! A register holds up to 64 bits for each thread, zero-extended, or is *unknown*: undefined,
//! poison, or beyond the executor. A register that nothing writes stays unknown. A vector, array or
//! structure has a register for each scalar in it.

use wavelens_core::Scope;

use crate::Subject;
use crate::claims::Expected;
use crate::device::Device;
use crate::hierarchy::Hierarchy;

/// The reader's values keep their indices. Constants and temporaries follow.
pub(crate) type Register = usize;

/// A function and all that it calls, ready to run.
#[derive(Debug)]
pub struct Program {
    /// The function under study comes first.
    pub(crate) routines: Vec<Routine>,
    pub(crate) routine_numbers: rustc_hash::FxHashMap<usize, usize>,
    pub(crate) device: Device,
    /// In the order of their addresses.
    pub(crate) globals: Vec<Global>,
    /// Whether it takes the address of the dispatch packet or of the implicit arguments.
    pub(crate) asks_runtime: bool,
}

#[derive(Debug)]
pub(crate) struct Global {
    pub is_constant: bool,
    /// The bytes of its initialiser, where they are known. Without one it holds arbitrary data.
    pub image: Option<Vec<Option<u8>>>,
}

#[derive(Debug)]
pub(crate) struct Routine {
    /// Its place among the module's functions.
    pub function: usize,
    /// Whether a linker may put any other function in its place.
    pub is_replaceable: bool,
    /// Registers below this are the reader's values.
    pub num_values: usize,
    pub num_registers: usize,
    /// For each register from `num_values` on, the value that it is a part of. May end early.
    pub wholes: Vec<Option<usize>>,
    /// Equal constants share a register.
    pub constants: Vec<(Register, u64)>,
    /// A register for each use of `undef` or `poison`, with its width.
    pub undefs: Vec<(Register, u32)>,
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Code>,
    pub graph: Vec<Vec<usize>>,
    /// LLVM's hierarchy.
    pub hierarchy: Hierarchy,
    /// Whether some register is unknown because the executor cannot compute it, or is only a part
    /// of a value.
    pub has_gaps: bool,
    /// The names of the operations that the executor lacks, each with its block.
    pub lacking: Vec<(usize, String)>,
    /// What is claimed for its values and blocks. See [`Program::expect`].
    pub expected: Expected,
}

#[derive(Debug)]
pub(crate) struct Argument {
    pub register: Register,
    pub kind: ArgumentKind,
    /// Whether a subgroup has one value for it. A kernel's arguments are the same everywhere.
    pub is_shared: bool,
    pub passing: Passing,
    pub hints: Hints,
}

/// How an argument gets into its register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Passing {
    Direct,
    /// The register gets the address of a copy of so many bytes, if their number is known.
    ByValue(Option<u64>),
}

/// What a function does with an argument.
#[derive(Debug, Default)]
pub(crate) struct Hints {
    /// The constants that decide a comparison or a `switch` on it.
    pub compared_with: Vec<u64>,
    /// Whether it is compared with something that grows with the thread's id.
    pub bounds_an_id: bool,
}

#[derive(Debug)]
pub(crate) enum ArgumentKind {
    Bits(u32),
    Float(Format),
    Pointer,
    PrivatePointer,
    LocalPointer,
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
    Return(Vec<Register>),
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
    /// An operand that the function does not take is zero.
    Apply(Maths, [Register; 3]),
    Freeze(Register),
    /// A component of an image that nothing writes. The operand is a hash of where it lies.
    Texel(Content, Register),
    /// Gives a 32-bit pointer the high bits of its region, unless it is null.
    Aperture(Register, u64),
    /// A fact about the launch or the thread's place in it, along the axis in the register.
    Query(Query, Register),
    /// The thread's id along an axis.
    ThreadId(usize),
    LaneId,
    /// Counts the bits of a mask for lanes below this one, from lane `first` on, and adds a base.
    CountBelow {
        operands: [Register; 2],
        first: usize,
    },
    /// An operation on the first operand of all the converged threads of a subgroup. The second is
    /// the mask of the lanes that take part, except where the operation says otherwise.
    Collective(Collective, [Register; 2]),
    /// Combines the operands of a whole workgroup. `None` takes that of its first thread.
    WorkgroupReduce(Option<Binary>, Register),
    /// Each thread reads `data` in one lane, and gets its own `fallback` if that is inactive.
    Shuffle {
        how: Shuffle,
        data: Register,
        selector: Register,
        fallback: Register,
    },
    /// A stack slot of so many bytes times the operand.
    Allocate(u64, Register),
    /// Makes the slot at this address undefined.
    Forget(Register),
    /// Target, source and length.
    Copy([Register; 3]),
    /// Target, byte and length.
    Fill([Register; 3]),
    Load {
        address: Register,
        access: Access,
        content: Content,
    },
    Store {
        address: Register,
        value: Register,
        access: Access,
    },
    /// Address and operand. Gives the old contents.
    Atomic(Update, [Register; 2], Access),
    Fence(Access),
    Barrier(Scope),
    /// Something beyond the executor that may wait for other threads.
    MayWait,
    Call {
        callee: Register,
        arguments: Vec<Register>,
        results: Vec<Register>,
    },
    /// Runs an instruction in the threads for which the operand is true.
    When(Register, Box<Inst>),
    /// May write any memory.
    Clobber,
    /// Ends the threads for which the operand is false.
    Kill(Register),
    /// Lets them go on, but without effect on memory.
    Demote(Register),
    /// The behaviour of a thread is undefined unless the operand is true.
    Assume(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

/// How to read a register's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Signed(u32),
    Unsigned(u32),
    Float(Format),
}

pub(crate) type RealFunction = fn(f64, f64, f64) -> f64;
/// Takes the width and the operands. `None` is poison.
pub(crate) type IntegerFunction = fn(u32, [u64; 3]) -> Option<u64>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Maths {
    Real(Format, RealFunction),
    Integer(IntegerFunction),
    /// Whether it holds if the first operand is less, equal, greater and unordered.
    Compare(Format, [bool; 4]),
    /// As `llvm.is.fpclass`.
    Class(Format),
    Convert(Number, Number),
}

/// What a load expects, which suggests what arbitrary data should hold.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Integer,
    Float(Format),
    /// What an atomic operation works on. As a lock it is free when it is zero.
    Lock,
}

/// How an access or a fence orders memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    /// Volatile accesses count as relaxed atomic ones.
    pub is_atomic: bool,
    /// Whether it reads and writes in one step.
    pub is_update: bool,
    pub acquires: bool,
    pub releases: bool,
    /// Whether a branch of its function depends on what it reads.
    pub decides: bool,
}

impl Access {
    pub const PLAIN: Self = Self {
        is_atomic: false,
        is_update: false,
        acquires: false,
        releases: false,
        decides: false,
    };
}

/// What an atomic operation writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Exchange,
    Binary(Binary),
    Maths(Maths),
    /// The operand, if the old contents equal this register.
    IfEqual(Register),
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
pub(crate) enum Query {
    LocalId,
    GlobalId,
    WorkgroupId,
    LocalLinearId,
    GlobalLinearId,
    /// Of this thread's workgroup, which may be cut short by the edge of the grid.
    LocalSize,
    EnqueuedLocalSize,
    GlobalSize,
    GlobalOffset,
    NumWorkgroups,
    SubgroupId,
    /// Of this thread's subgroup, which may be the last and partial one.
    SubgroupSize,
    MaxSubgroupSize,
    NumSubgroups,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Collective {
    FirstLane,
    /// The first lane's second operand names the lane to read.
    ReadLane,
    /// The same, but undefined unless all name the same lane.
    Broadcast,
    Ballot,
    Reduce(Binary),
    /// Reduces the lanes up to and including this one.
    Scan(Binary),
    /// The lanes that have the same operand as this one.
    Match,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    /// The selector is the lane to read.
    Pull,
    /// The selector is the lane to write. The highest writer wins.
    Push,
    /// NVPTX's `shfl`, with its operand that cuts the warp into segments, and its member mask.
    Segmented(Direction, [Register; 2]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Direction {
    Index,
    Up,
    Down,
    Butterfly,
}

impl Op {
    pub fn unpredicated(&self) -> &Self {
        match self {
            Self::When(_, inst) => &inst.op,
            op => op,
        }
    }
}

impl Program {
    pub(crate) fn main(&self) -> &Routine {
        &self.routines[0]
    }

    /// The number of the routine for the function that has this place in the module.
    pub(crate) fn routine_of(&self, function: usize) -> Option<usize> {
        self.routine_numbers.get(&function).copied()
    }

    fn ops(&self) -> impl Iterator<Item = &Op> {
        let blocks = self.routines.iter().flat_map(|routine| &routine.blocks);
        blocks
            .flat_map(|code| &code.insts)
            .map(|inst| inst.op.unpredicated())
    }

    pub(crate) fn crosses_lanes(&self) -> bool {
        self.ops().any(|op| {
            matches!(
                op,
                Op::Collective(..) | Op::Shuffle { .. } | Op::WorkgroupReduce(..)
            )
        })
    }

    /// Without such a write, every schedule that has no data race reads the same.
    pub(crate) fn writes_atomically(&self) -> bool {
        self.ops().any(|op| match op {
            Op::Store { access, .. } | Op::Atomic(_, _, access) => access.is_atomic,
            _ => false,
        })
    }

    /// The functions that a run can reach, by their places in the module. The entry comes first.
    pub fn functions(&self) -> impl Iterator<Item = usize> {
        self.routines.iter().map(|routine| routine.function)
    }
}

impl Routine {
    /// What `register` stands for, unless it is a temporary.
    pub fn subject(&self, register: Register) -> Option<Subject> {
        match register.checked_sub(self.num_values) {
            None => Some(Subject::Value(register)),
            Some(extra) => self.wholes.get(extra)?.map(Subject::Value),
        }
    }
}
