//! What the core finds out about operands, and what a front end makes of that.

use std::ops::Range;

use crate::{Exchange, Func, Scope, Source, Value};

/// A set of the memories that a pointer can lead to, besides the thread's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Regions(u8);

impl Regions {
    /// That of a null pointer.
    pub const NONE: Self = Self(0);
    /// Memory that no thread writes.
    pub const CONSTANT: Self = Self(1);
    /// The memory of the device.
    pub const GLOBAL: Self = Self(2);
    /// The memory of a workgroup.
    pub const SHARED: Self = Self(4);

    /// Those of either set.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the sets have one in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What the points-to analysis knows of a function's values, in the context of one call. `()` knows
/// nothing.
pub trait Facts {
    /// The bits of `value`, if it is an integer constant wherever it is defined.
    fn integer(&self, value: Value) -> Option<u64> {
        let _ = value;
        None
    }

    /// The axes along which the sizes of the workgroup multiply to `value`, if they do.
    fn group_size(&self, value: Value) -> Option<[bool; 3]> {
        let _ = value;
        None
    }

    /// Where `pointer` can lead, unless that may be the thread's own memory.
    fn regions(&self, pointer: Value) -> Option<Regions> {
        let _ = pointer;
        None
    }

    /// The union of the [contexts](crate::Meanings::call_context) of the calls that lead here.
    fn context(&self) -> u32 {
        0
    }

    /// The one function that `pointer` is the address of.
    fn function(&self, pointer: Value) -> Option<Func> {
        let _ = pointer;
        None
    }
}

impl Facts for () {}

/// What holds of an instruction once the [`Facts`] are known, besides what its rules say.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Refined {
    /// Up to this scope its outputs follow its operands. For an [`Access::Copy`](crate::Access), so
    /// does what it writes.
    pub follows_within: Option<Scope>,
    /// It is this exchange.
    pub exchange: Option<Exchange>,
    /// It calls this function, and would be among the [calls](crate::Procedure::calls) if it named
    /// that.
    pub callee: Option<Func>,
}

/// Memory of the thread's own that exists when a function starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// The input of the function that is its address.
    pub address: Value,
    /// How many bits it has.
    pub size: u32,
    /// See [`Storage`].
    pub storage: Storage,
    /// Where its scalars lie, in order. It may be left empty.
    pub scalars: Vec<Range<u32>>,
}

impl Variable {
    /// One whose scalars are not listed.
    pub fn new(address: Value, size: u32, storage: Storage) -> Self {
        Self {
            address,
            size,
            storage,
            scalars: Vec::new(),
        }
    }
}

/// What sort of [`Variable`] something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// A copy of what the argument at this position points to, as with LLVM's `byval`.
    Argument(usize),
    /// A copy of what the host passes to a kernel: the same for all threads, and with pointers into
    /// global memory only.
    HostArgument,
    /// A global variable of which each thread has its own. Only the program's functions can reach
    /// it, and only by naming it.
    Global {
        /// The same in all the functions that name it.
        id: u32,
        /// What a thread starts with. It is no [`Source::Value`].
        initial: Source,
    },
}
