//! A machine function as it was read.

use std::borrow::Cow;

use wavelens_core::text::Span;
use wavelens_core::{Block, Graph};
use wavelens_targets::machine::{MachineOpcode, PhysicalRegister, RegisterFile};

/// A machine function in SSA form. [`Rules::apply`](crate::Rules::apply) readies it for the
/// analysis.
pub struct Body<'m> {
    pub(crate) text: &'m [u8],
    pub(crate) name: Cow<'m, [u8]>,
    /// Its counterpart in the embedded module.
    pub(crate) ir: Option<wavelens_llvm::Function<'m>>,
    /// In the order of their first mention, which is how LLVM numbers them.
    pub(crate) registers: Vec<Register>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) successors: Vec<Block>,
    pub(crate) insts: Vec<InstData>,
    pub(crate) operands: Vec<Operand>,
}

/// A virtual register.
#[derive(Clone, Copy)]
pub(crate) struct Register {
    /// Its first mention, without the `%`.
    pub name: Span,
    pub class: Span,
    pub ty: Span,
    pub file: RegisterFile,
    pub definition: Option<u32>,
}

pub(crate) struct BlockData {
    /// Such as `bb.3.exit`.
    pub label: Span,
    /// The name or number of its block in the embedded module, if that is given.
    pub ir_name: Span,
    pub insts: Span,
    pub successors: Span,
}

pub(crate) struct InstData {
    pub text: Span,
    pub name: Span,
    pub opcode: MachineOpcode,
    /// The results before the `=`, then what follows the opcode.
    pub operands: Span,
    /// What follows the `::`.
    pub memory: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// Without its flags.
    pub text: Span,
    pub kind: OperandKind,
    pub flags: Flags,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OperandKind {
    Virtual(u32),
    Physical(PhysicalRegister),
    /// By its number in the text while the function is being read, and then by its position.
    Block(u32),
    Other,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub is_def: bool,
    pub is_implicit: bool,
    pub is_undef: bool,
    pub has_subregister: bool,
}

impl Body<'_> {
    /// The function's name.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Its place among the functions of the embedded module, if there is one. LLVM visits
    /// functions in that order.
    pub fn module_position(&self) -> Option<usize> {
        self.ir.map(wavelens_llvm::Function::index)
    }

    #[inline]
    pub(crate) fn operands(&self, inst: &InstData) -> &[Operand] {
        inst.operands.of(&self.operands)
    }

    #[inline]
    pub(crate) fn uses(&self, inst: &InstData) -> impl Iterator<Item = &Operand> {
        self.operands(inst).iter().filter(|it| !it.flags.is_def)
    }

    #[inline]
    pub(crate) fn defs(&self, inst: &InstData) -> impl Iterator<Item = &Operand> {
        self.operands(inst).iter().filter(|it| it.flags.is_def)
    }

    #[inline]
    pub(crate) fn register(&self, operand: &Operand) -> Option<&Register> {
        match operand.kind {
            OperandKind::Virtual(index) => Some(&self.registers[index as usize]),
            _ => None,
        }
    }
}

impl Register {
    #[inline]
    pub fn is_one_bit(&self, text: &[u8]) -> bool {
        matches!(self.ty.of(text), b"s1" | b"i1")
    }
}

impl Operand {
    #[inline]
    pub fn block(&self) -> Option<Block> {
        match self.kind {
            OperandKind::Block(index) => Some(Block::new(index as usize)),
            _ => None,
        }
    }
}

impl Graph for Body<'_> {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let span = self.blocks[block.index()].successors;
        span.of(&self.successors).iter().copied()
    }
}
