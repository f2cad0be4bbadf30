//! How instructions reach and order the memory that threads share, and what they cost on a device.

use crate::{Regions, Scope, Source, Value};

/// How a device serves the accesses of one subgroup. The default suits a device that is not known: it
/// has the smallest segments in use, and so finds the least fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemorySystem {
    /// Global memory is moved in aligned segments of so many bytes.
    pub segment_bytes: u32,
    /// Shared memory has so many banks of four bytes each.
    pub banks: u32,
    /// In a read of 16 bytes for each lane, the phase that serves each four of 32 lanes. `None` if each
    /// phase serves lanes in a row, as it does in every other access.
    pub wide_read_phases: Option<[u8; 8]>,
    /// Whether a compiler joins a thread's adjacent global accesses without knowing that they are aligned.
    pub joins_unaligned: bool,
}

impl Default for MemorySystem {
    fn default() -> Self {
        Self {
            segment_bytes: 32,
            banks: 32,
            wide_read_phases: None,
            joins_unaligned: true,
        }
    }
}

/// A subscript of an [`Address`] that is no constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Index {
    /// It is read with its sign.
    pub value: Value,
    /// How many bytes it moves the address.
    pub step: i64,
    /// How many bits it has.
    pub width: u32,
    /// The length of the array that it picks from, if that is known.
    pub length: Option<u32>,
}

impl Index {
    /// See the fields.
    pub fn new(value: Value, step: i64, width: u32, length: Option<u32>) -> Self {
        Self {
            value,
            step,
            width,
            length,
        }
    }
}

/// A sum of bytes: a base, a constant and some indices.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Address {
    /// What it starts from.
    pub base: Source,
    /// The constant.
    pub offset: i64,
    /// See [`Index`].
    pub indices: Vec<Index>,
}

impl From<Source> for Address {
    fn from(base: Source) -> Self {
        Self {
            base,
            offset: 0,
            indices: Vec::new(),
        }
    }
}

/// Whether a [`MemoryOperation`] is meant to meet those of other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Atomicity {
    /// It is not.
    Plain,
    /// A compiler keeps it as it is written. With fences, programs make flags of that.
    Volatile,
    /// It does not race with another that is atomic.
    Atomic,
}

/// A read or a write of any kind: plain, volatile or atomic, or made by a built-in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryOperation {
    /// Where it starts.
    pub address: Address,
    /// How many bytes each thread reads or writes. `None` if it may reach any that its base leads to.
    pub bytes: Option<u32>,
    /// A power of two that the compiler knows the address to be a multiple of.
    pub alignment: u32,
    /// Whether it writes, as an atomic update does too.
    pub is_write: bool,
    /// What it writes, if that is just an operand.
    pub stored: Option<Source>,
    /// Or else the operand that decides it: the source of a copy, or the argument of a function.
    pub stored_from: Option<Source>,
    /// For an atomic sum of integers that gives the old one, what it adds.
    pub added: Option<Source>,
    /// What is known of its bytes where [`Self::bytes`] cannot say.
    pub extent: Option<Extent>,
    /// See [`Atomicity`].
    pub atomicity: Atomicity,
    /// Where it leads, if the instruction alone shows that.
    pub regions: Option<Regions>,
}

impl MemoryOperation {
    /// A plain read with no known alignment or region.
    pub fn new(address: Address, bytes: Option<u32>) -> Self {
        Self {
            address,
            bytes,
            alignment: 1,
            is_write: false,
            stored: None,
            stored_from: None,
            added: None,
            extent: None,
            atomicity: Atomicity::Plain,
            regions: None,
        }
    }
}

/// The bytes of a copy or of a matrix, as rows of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// How many elements a row has. [`Source::Constant`] if that is not known.
    pub count: Source,
    /// The bytes of one element.
    pub unit: u32,
    /// How many rows there are.
    pub rows: u32,
    /// How many elements lie from the start of one row to the next, in 32 bits.
    pub stride: Source,
    /// The threads that make one such access together. Any of them may touch any part.
    pub group: Option<Scope>,
    /// Whether it may go on after its instruction, so that a barrier alone does not order it.
    pub is_asynchronous: bool,
}

impl Extent {
    /// One row, which one thread accesses at once.
    pub fn new(count: Source, unit: u32) -> Self {
        Self {
            count,
            unit,
            rows: 1,
            stride: Source::Bits(0),
            group: None,
            is_asynchronous: false,
        }
    }
}

/// How an instruction orders the accesses of different threads.
///
/// Users construct these variants, so later releases add variants, and never fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Synchronization {
    /// The threads of a subgroup or a workgroup wait for each other.
    Barrier {
        /// Which of those.
        scope: Scope,
        /// The memory whose accesses before it come before those after it. `None` if nothing is promised,
        /// though programs rely on it, as with a shuffle or a reduction.
        regions: Option<Regions>,
        /// For some of the lanes of a subgroup, a bit for each.
        mask: Option<Source>,
    },
    /// It makes a barrier that follows cover this memory too.
    Fence(Regions),
    /// It closes a group of the [asynchronous](Extent::is_asynchronous) copies that the thread has started.
    CommitCopies,
    /// The thread waits for the copies of all its groups.
    AwaitCopies {
        /// Whether it [closes](Self::CommitCopies) a group first.
        commits: bool,
    },
    /// It may order threads in a way that is not described, or access any memory.
    Unknown,
}

/// Roughly how long an instruction takes that is no [`MemoryOperation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cost {
    /// It leaves no code, as a cast or a marker does.
    Free,
    /// As long as an addition.
    Simple,
    /// Many times that, as a division, a transcendental function or a sample does.
    High,
}
