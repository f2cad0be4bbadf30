//! What a front end says of the instructions that carry pointers and constants.

use std::ops::Range;

use crate::{Arithmetic, Value};

/// A set of the memories besides the stack that a flat pointer can lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The part of constant memory that holds what the host passed to a kernel.
    pub const ARGUMENTS: Self = Self(8);

    /// Those of either set.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the sets have one in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// An operand.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    /// A parameter or a result.
    Value(Value),
    /// It may be taken to be anything.
    Undefined,
    /// A constant whose flat pointers lead to these, or are null.
    Pointers(Regions),
    /// An integer constant.
    Integer(u64),
    /// Any other constant.
    Unknown,
}

/// What stays known of a value that is loaded or stored as some type.
#[derive(Clone, Copy, Debug)]
pub struct Holds {
    /// The type is an integer of whole bytes.
    pub integer: bool,
    /// It is a pointer that can lead to the stack.
    pub stack_address: bool,
    /// It is a flat pointer, or may have some in it.
    pub flat_pointers: bool,
}

/// What a load or a store moves.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// In bits, if that is known.
    pub size: Option<i64>,
    /// See [`Holds`].
    pub holds: Holds,
}

/// What the type of an address says of the memory behind it.
#[derive(Clone, Copy, Debug)]
pub enum Memory {
    /// It leads wherever it was made to.
    Flat,
    /// It leads to these, if any are known.
    Stated(Option<Regions>),
}

/// What an instruction does with its operands, which are named in their order. Sizes are in bits.
#[derive(Clone, Debug)]
pub enum Operation {
    /// Moves an address by so much, if that is fixed.
    Offset(Option<i64>),
    /// Moves an address in a way that is not understood.
    Stray,
    /// Gives an address another address space.
    Cast {
        /// Whether the old one can lead to the stack.
        from_stack: bool,
        /// Whether the new one can.
        to_stack: bool,
        /// Where the old one leads, if that is known and the new one is flat.
        regions: Option<Regions>,
    },
    /// Gives one of the operands after the first `skipped`.
    Choice {
        /// How many only make the choice.
        skipped: usize,
    },
    /// Gives its operand, or one value in place of an undefined one.
    Freeze,
    /// Gives a field of an aggregate. If that was loaded as a whole, this has the address and the
    /// field's place.
    Field(Option<(Input, Range<i64>)>),
    /// Puts a part, the second operand, into an aggregate.
    Insert,
    /// Reads from an address.
    Load(Transfer, Memory),
    /// Writes a value to an address.
    Store {
        /// See [`Transfer`].
        transfer: Transfer,
        /// The address of the load, if the value is an aggregate that was loaded as a whole.
        loaded_from: Option<Input>,
        /// Where the value leads, if it is an address with the same bits as its flat one.
        as_flat: Option<Regions>,
    },
    /// Fills so many bits at an address with a byte.
    Fill(Option<i64>),
    /// Copies so many bits to an address from another, which leads into that memory.
    Copy(Option<i64>, Memory),
    /// Computes an integer.
    Arithmetic(Arithmetic),
    /// Neither keeps an address nor reaches the memory behind it.
    Look,
    /// May do anything with its operands.
    Other,
}
