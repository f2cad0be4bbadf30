//! How a front end says what its instructions do with memory, components and bits.

use std::ops::Range;

use crate::{Facts, Func, Inst, MemoryEvent, Refined, Regions, Scope, Value, Variable};

/// What a function's instructions mean, beyond their operands. See
/// [`Function::meanings`](crate::Function::meanings).
///
/// Every value and every slot is a string of fewer than 2^31 bits, lowest first. An IR that fixes
/// no layout may choose one. An instruction that is described here has one output at most, and
/// the description counts instead of that output's rule, unless the rule makes it uniform.
///
/// Saying nothing is sound, provided that the function's own [rules](crate::Function::rule) allow
/// for locks and freezes. Without [events](Self::memory_events), a load that threads may run in
/// turns must be a source, and so must a [freeze](Self::freezes) of what may be undefined.
///
/// ```
/// use wavelens_core::*;
///
/// #[derive(Clone, Copy, PartialEq)]
/// enum Op { Constant, Slot, Store { address: usize, value: usize }, Load(usize), Return }
///
/// /// One block, in which instruction `i` defines value `i`. Every load is `NeverUniform`.
/// struct Straight(Vec<Op>);
/// # impl Graph for Straight {
/// #     fn num_blocks(&self) -> usize { 1 }
/// #     fn successors(&self, _: Block) -> impl Iterator<Item = Block> { [].into_iter() }
/// # }
///
/// impl Function for Straight {
/// #     fn num_insts(&self) -> usize { self.0.len() }
/// #     fn num_values(&self) -> usize { self.0.len() }
/// #     fn insts(&self, _: Block) -> impl Iterator<Item = Inst> { (0..self.0.len()).map(Inst::new) }
/// #     fn kind(&self, inst: Inst) -> InstKind { if self.0[inst.index()] == Op::Return { InstKind::Terminator } else { InstKind::Opaque } }
/// #     fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> { match self.0[inst.index()] { Op::Store { address, value } => vec![address, value], Op::Load(address) => vec![address], _ => vec![] }.into_iter().map(Value::new) }
/// #     fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> { [].into_iter() }
/// #     fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> { [Value::new(inst.index())].into_iter() }
/// #     fn rule(&self, value: Value) -> Rule { if let Op::Load(_) = self.0[value.index()] { Rule::NeverUniform } else { Rule::Operands } }
///     // …
///     fn meanings(&self) -> Option<&dyn Meanings> {
///         Some(self)
///     }
/// }
///
/// impl Meanings for Straight {
///     fn role(&self, inst: Inst) -> Role {
///         if self.0[inst.index()] == Op::Slot { Role::Slot } else { Role::Other }
///     }
///     fn access(&self, inst: Inst) -> Option<Access> {
///         let size = 32;
///         match self.0[inst.index()] {
///             Op::Slot => Some(Access::Reserve { size }),
///             Op::Load(address) => Some(Access::Load { address: Value::new(address), size }),
///             Op::Store { address, value } => {
///                 let value = Source::Value(Value::new(value));
///                 Some(Access::Store { address: Value::new(address), value, size })
///             }
///             _ => None,
///         }
///     }
/// }
///
/// let store = Op::Store { address: 1, value: 0 };
/// let function = Straight(vec![Op::Constant, Op::Slot, store, Op::Load(1), Op::Return]);
/// assert!(analyze(&function, Precision::Llvm).is_divergent(Value::new(3)));
/// assert!(!analyze(&function, Precision::Full).is_divergent(Value::new(3)));
/// ```
pub trait Meanings {
    /// This is asked of every instruction, so it should be quick. The rest is asked on demand.
    fn role(&self, inst: Inst) -> Role;

    /// What `inst` does with memory. Any use of a slot's address that this does not account for
    /// lets the slot escape. Volatile and atomic accesses should have no answer.
    fn access(&self, inst: Inst) -> Option<Access> {
        let _ = inst;
        None
    }

    /// Appends the pieces of the output of `inst`, ordered by [`Piece::at`], and says whether they
    /// are known. A bit that no piece covers is undefined.
    ///
    /// For [`Role::Lanewise`] the pieces that are placed at a component's start are all that it is
    /// computed from. Constants may be left out there.
    fn pieces(&self, inst: Inst, pieces: &mut Vec<Piece>) -> bool {
        let _ = (inst, pieces);
        false
    }

    /// Appends, in order, where the scalars lie in a [`Role::Slot`], or in the output of a
    /// [`Role::Lanewise`] or of a call. Says whether they are known and at most `limit`.
    fn components(&self, inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool {
        let _ = (inst, limit, components);
        false
    }

    /// What `inst` computes, if it works on integers of at most 64 bits. A choice or a comparison
    /// of pointers counts as one of 64-bit integers.
    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        let _ = inst;
        None
    }

    /// The bits of an input that is an integer constant, extended with zeros.
    fn integer(&self, input: Value) -> Option<u64> {
        let _ = input;
        None
    }

    /// What the group's shape says of a [`Role::ThreadId`] within `scope`.
    fn id_bits(&self, inst: Inst, scope: Scope) -> Option<IdBits> {
        let _ = (inst, scope);
        None
    }

    /// The axis along which `inst` numbers the threads of a workgroup. In an inlined function, what
    /// is known of such an id comes from the kernel's [`Self::axis_bits`].
    fn id_axis(&self, inst: Inst) -> Option<usize> {
        let _ = inst;
        None
    }

    /// The axis along which `value` is the size of the workgroup.
    fn size_axis(&self, value: Value) -> Option<usize> {
        let _ = value;
        None
    }

    /// What the shape of this function's groups says of the ids along `axis`.
    fn axis_bits(&self, axis: usize, scope: Scope) -> Option<IdBits> {
        let _ = (axis, scope);
        None
    }

    /// Which edge `terminator` takes, by its position among the successors, if its first operand has
    /// these `bits`.
    fn edge_taken(&self, terminator: Inst, bits: u64) -> Option<usize> {
        let _ = (terminator, bits);
        None
    }

    /// The thread's own memory whose addresses are inputs of the function.
    fn variables_at_entry(&self) -> Vec<Variable> {
        Vec::new()
    }

    /// Whether threads start in this function and nothing calls it, so that each
    /// [`Storage::Global`](crate::Storage) still has its initial contents, and no lock is held.
    fn starts_threads(&self) -> bool {
        false
    }

    /// Where the pointers in `value` lead, if its type or its definition alone shows that this is
    /// not the thread's own memory.
    fn regions(&self, value: Value) -> Option<Regions> {
        let _ = value;
        None
    }

    /// The constant that the operands of `inst` leave out: a call's argument at `position`, a
    /// return's result, or at position 1 the source of an [`Access::Copy`].
    fn constant_operand(&self, inst: Inst, position: usize) -> Source {
        let _ = (inst, position);
        Source::Constant
    }

    /// Flags of the front end's own that `call` hands to all that it leads to, such as that it is a
    /// part of a library's barrier. See [`Facts::context`].
    fn call_context(&self, call: Inst) -> u32 {
        let _ = call;
        0
    }

    /// The instructions for which [`Self::refine`] may have an answer.
    fn refinable(&self) -> &[Inst] {
        &[]
    }

    /// What else holds of `inst`, given `facts` about its operands.
    fn refine(&self, inst: Inst, facts: &dyn Facts) -> Refined {
        let _ = (inst, facts);
        Refined::default()
    }

    /// The events of each instruction in their order, by ascending instructions. A call has those of
    /// unseen code, which count unless the core follows it. Without events, every load keeps its rule.
    fn memory_events(&self, facts: &dyn Facts) -> Vec<(Inst, MemoryEvent)> {
        let _ = facts;
        Vec::new()
    }

    /// Whether the lanes of a subgroup are scheduled independently, so that they too take a lock one
    /// after another.
    fn has_independent_lanes(&self) -> bool {
        false
    }

    /// The instructions that turn an undefined value into a defined one, as LLVM's `freeze` does.
    /// Each thread may pick other bits, so one whose operand may be undefined is a source.
    fn freezes(&self) -> &[Inst] {
        &[]
    }

    /// Whether the output of `inst` is undefined for some values of its operands, as with LLVM's `nuw`.
    fn may_make_poison(&self, inst: Inst) -> bool {
        let _ = inst;
        false
    }

    /// The values that may be undefined though their [operands](crate::Function::operands) are not,
    /// besides those with [`Rule::Undefined`](crate::Rule::Undefined).
    fn undefined_values(&self) -> Vec<Value> {
        Vec::new()
    }
}

/// What sort of instruction something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// None of the others.
    Other,
    /// Reserves memory that is the thread's own. It has an [`Access::Reserve`].
    Slot,
    /// Gives an id that stays the same throughout a thread's life.
    ThreadId,
    /// Replaces something in one outermost `component` of `into`, which is `None` for a constant.
    Insert {
        /// The vector, structure or array.
        into: Option<Value>,
        /// Its number, counted from 0.
        component: u32,
    },
    /// Picks pieces of one operand.
    Extract,
    /// Picks pieces of several operands.
    Shuffle,
    /// Gives all the bits of its operand under another type.
    Reinterpret,
    /// Computes each component by itself. A phi of vectors or structures has this role too.
    Lanewise,
}

/// Where some bits come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// A value.
    Value(Value),
    /// A constant with these bits, and zeros above them.
    Bits(u64),
    /// Any other constant.
    Constant,
    /// Something that may be taken to be any value.
    Undefined,
    /// A constant with some undefined components.
    PartlyUndefined,
    /// A constant whose pointers lead to these regions.
    Pointer(Regions),
    /// The address of a function.
    Function(Func),
    /// The product of the workgroup's sizes along these axes.
    GroupSize([bool; 3]),
}

/// A run of bits that an instruction takes from an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// The operand.
    pub source: Source,
    /// How many bits the operand has.
    pub extent: u32,
    /// Where the run starts in the operand.
    pub start: u32,
    /// How long it is.
    pub size: u32,
    /// Where it goes in the output.
    pub at: u32,
}

impl Piece {
    /// The `bits` of `source`, which has `extent` in all, placed `at` a bit of the output.
    pub fn new(source: Source, extent: u32, bits: Range<u32>, at: u32) -> Self {
        Self {
            source,
            extent,
            start: bits.start,
            size: bits.end.saturating_sub(bits.start),
            at,
        }
    }
}

/// What an instruction does with memory. Sizes and offsets count bits.
///
/// Users construct these variants, so later releases add variants, and never fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Outputs the address of a new slot, whose contents are undefined.
    Reserve {
        /// How many bits.
        size: u32,
    },
    /// Outputs the address `base + offset + n * stride`, where the other operands decide the
    /// integer `n`. Without such operands, `stride` is 0.
    Offset {
        /// The address to start from.
        base: Value,
        /// The constant part of the distance.
        offset: i64,
        /// What the rest is a multiple of.
        stride: u32,
    },
    /// Outputs what lies at `address`.
    Load {
        /// Where.
        address: Value,
        /// How many bits.
        size: u32,
    },
    /// Writes `value` there.
    Store {
        /// Where.
        address: Value,
        /// What is written.
        value: Source,
        /// How many bits.
        size: u32,
    },
    /// Writes `pattern` over and over. If `size` is `None`, an operand gives it.
    Fill {
        /// Where to start.
        address: Value,
        /// What is repeated.
        pattern: Source,
        /// How many bits in all.
        size: Option<u32>,
    },
    /// Reads all of `from`, then writes it to `to`. A constant address is `None`.
    Copy {
        /// The destination.
        to: Option<Value>,
        /// The source.
        from: Option<Value>,
        /// How many bits. If `None`, an operand says.
        size: Option<u32>,
        /// If `from` is no slot, the widest scope whose threads all read the same at one address.
        shared_in: Option<Scope>,
    },
    /// Does nothing with its addresses, but perhaps make their contents undefined.
    Marker,
}

/// An operation on integers, which wraps around.
///
/// A shift by the width or more is undefined, or takes its amount modulo the width. A division by
/// zero is undefined, or gives the dividend and leaves 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arithmetic {
    /// What it does.
    pub operator: Operator,
    /// The width of the operands, from 1 to 64.
    pub width: u32,
    /// As many as the operator takes, and then constants.
    pub operands: [Source; 3],
}

impl Arithmetic {
    /// `operator` on up to three `operands` of `width` bits.
    pub fn new(operator: Operator, width: u32, operands: &[Source]) -> Self {
        Self {
            operator,
            width,
            operands: std::array::from_fn(|index| *operands.get(index).unwrap_or(&Source::Bits(0))),
        }
    }
}

/// See [`Arithmetic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// Bit by bit.
    And,
    /// Bit by bit.
    Or,
    /// Bit by bit.
    Xor,
    /// The sum.
    Add,
    /// The first less the second.
    Subtract,
    /// The low half of the product.
    Multiply,
    /// Rounds towards zero.
    Divide {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// What that leaves.
    Remainder {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// Shifts the first by the second.
    ShiftLeft,
    /// Shifts the first by the second.
    ShiftRight {
        /// Whether copies of the sign come in, and not zeros.
        signed: bool,
    },
    /// Truncates or extends its operand `to` a width from 1 to 64.
    Resize {
        /// The new width.
        to: u32,
        /// Whether it extends with the sign, and not with zeros.
        signed: bool,
    },
    /// Whether the first operand is less than the second, or the opposite of that.
    Order {
        /// Whether the operands are signed.
        signed: bool,
    },
    /// Whether the operands are equal, or the opposite of that.
    Equality,
    /// Exactly whether the first operand is less than the second, or at most equal to it.
    Less {
        /// Whether the operands are signed.
        signed: bool,
        /// Whether it holds of equal operands too.
        or_equal: bool,
    },
    /// Exactly whether the operands are equal, or whether they differ.
    Equal {
        /// Whether it holds of those that differ.
        negated: bool,
    },
    /// The second or the third operand, as the first decides.
    Select,
}

/// What is known of a thread id within a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdBits {
    /// The bits in which two threads of one such scope can differ.
    pub varying: u64,
    /// The greatest id of any thread.
    pub max: u64,
    /// The bits that are zero for every thread.
    pub zeros: u64,
}

impl IdBits {
    /// See the fields.
    pub fn new(varying: u64, max: u64) -> Self {
        Self {
            varying,
            max,
            zeros: 0,
        }
    }
}
