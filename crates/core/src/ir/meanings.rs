//! How a front end says what its instructions do with memory, components and bits.

use std::ops::Range;

use crate::{
    Address, Algebra, Arithmetic, BuiltIn, Cost, Facts, Func, Geometry, Inst, LaneOperation,
    MemoryEvent, MemoryOperation, MemorySystem, Refined, Regions, Scope, Synchronization, Value,
    Variable,
};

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

    /// What holds of a [`Role::ThreadId`] within `scope`, besides what follows from its
    /// [built-in](Self::built_in) and the [geometry](Self::geometry).
    fn id_bits(&self, inst: Inst, scope: Scope) -> Option<IdBits> {
        let _ = (inst, scope);
        None
    }

    /// Which built-in integer `value` is. The instruction that gives an id or a lane has the
    /// [`Role::ThreadId`].
    fn built_in(&self, value: Value) -> Option<BuiltIn> {
        let _ = value;
        None
    }

    /// See [`Geometry`]. In an inlined function, that of the kernel counts.
    fn geometry(&self) -> Geometry {
        Geometry::default()
    }

    /// The shuffles and votes of which it is known exactly what they compute, in ascending order.
    fn lane_operations(&self) -> Vec<(Inst, LaneOperation)> {
        Vec::new()
    }

    /// Whether a thread may end in the middle of a block, as at an `exit` in inline asm or in a call of
    /// unseen code.
    fn may_end_threads(&self) -> bool {
        true
    }

    /// For an [`Access::Offset`], appends each index that is no constant, with how many bytes it moves
    /// the address and its own width. Returns the width of the address, to which each index is cut or
    /// extended with its sign. `None` if the address is not just the base plus those and a constant.
    fn indices(&self, inst: Inst, indices: &mut Vec<(Value, i64, u32)>) -> Option<u32> {
        let _ = (inst, indices);
        None
    }

    /// The address that `inst` outputs, if it moves or casts another. Unlike [`Self::indices`], this may
    /// choose a layout where no program can see one. Only the advice and the check for data races ask for
    /// this, and for the next five.
    fn address(&self, inst: Inst) -> Option<Address> {
        let _ = inst;
        None
    }

    /// The reads and writes of `inst` that may reach global or shared memory.
    fn memory_operations(&self, inst: Inst) -> Vec<MemoryOperation> {
        let _ = inst;
        Vec::new()
    }

    /// See [`Synchronization`]. It is not asked of a call that is followed.
    fn synchronization(&self, inst: Inst, facts: &dyn Facts) -> Vec<Synchronization> {
        let _ = (inst, facts);
        Vec::new()
    }

    /// See [`MemorySystem`]. In an inlined function, that of the kernel counts.
    fn memory_system(&self) -> MemorySystem {
        MemorySystem::default()
    }

    /// See [`Cost`].
    fn cost(&self, inst: Inst) -> Cost {
        let _ = inst;
        Cost::Simple
    }

    /// The [`Source::Variable`] that `input` is, or the bits that it has unless the host sets others, as
    /// with a specialisation constant.
    fn input(&self, input: Value) -> Option<Source> {
        let _ = input;
        None
    }

    /// The parameters that the source declares as unsigned integers. Only the check for data races asks.
    fn unsigned_parameters(&self) -> Vec<Value> {
        Vec::new()
    }

    /// A hash of all that `inst` is but for its operands, so that two with one key do the same.
    fn operation_key(&self, inst: Inst) -> Option<u64> {
        let _ = inst;
        None
    }

    /// See [`Algebra`]. It is asked only about what has no [`Self::arithmetic`].
    fn algebra(&self, inst: Inst) -> Algebra {
        let _ = inst;
        Algebra::Other
    }

    /// What can be taken to hold once a thread has passed `inst`.
    fn assertion(&self, inst: Inst) -> Option<Assertion> {
        let _ = inst;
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

    /// Whether `inst` may have any of those events but [`MemoryEvent::Load`]. Only
    /// [`Verdicts`](crate::Verdicts) asks, of what is neither pure nor a phi. If it
    /// may, any load could be under a lock.
    fn may_order_threads(&self, inst: Inst) -> bool {
        let _ = inst;
        true
    }

    /// Whether the lanes of a subgroup are scheduled independently, so that they too take a lock one
    /// after another.
    fn has_independent_lanes(&self) -> bool {
        false
    }

    /// The instructions that turn an undefined value into a defined one, as LLVM's `freeze` does.
    /// Each thread may pick other bits, so one whose operand may be undefined is a source. They are in
    /// ascending order.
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
    /// An address in a global variable.
    Variable {
        /// The same for all variables that lie at one address, and in all functions.
        id: u32,
        /// In bytes.
        offset: i32,
        /// Where it lies.
        regions: Regions,
        /// Whether it has the bits of a pointer that may lead to any memory, so that it can be read as one.
        is_flat: bool,
    },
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

/// See [`Meanings::assertion`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assertion {
    /// This operand is true, as after `llvm.assume`.
    Holds(Value),
    /// No thread passes it: it traps, or reports a failed assertion.
    Fails,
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
