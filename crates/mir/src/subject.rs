//! A function as the analysis sees it: its body together with its target's rules.

use wavelens_core::text::Span;
use wavelens_core::{Block, Graph, Inst, InstKind, Precision, Rule, Value};

use crate::body::{Body, InstData, Operand};
use crate::listing::Spelling;

/// A function that is ready to be analysed. [`Rules::apply`](crate::Rules::apply) makes one.
///
/// Its first values are the virtual registers, in the order of their first mention. Its first
/// instructions are those of the text. The others compute the lanes' bits of a scalar register,
/// and are not [listed](wavelens_core::Listing::is_listed).
pub struct Subject<'m> {
    pub(crate) body: Body<'m>,
    pub(crate) model: Model,
    pub(crate) spelling: Spelling,
    pub(crate) is_only_for_llvm: bool,
}

/// What the rules say about one function.
#[derive(Default)]
pub(crate) struct Model {
    /// For each value.
    pub rules: Vec<Rule>,
    /// For each value after the virtual registers: the physical register that it is, or nothing.
    pub physical_names: Vec<Span>,
    pub insts: Vec<ModelInst>,
    /// The operands and outputs of all instructions.
    pub values: Vec<Value>,
    /// The instructions of all blocks, and each block's part of them.
    pub order: Vec<Inst>,
    pub blocks: Vec<Span>,
}

#[derive(Clone, Copy)]
pub(crate) struct ModelInst {
    /// The instruction in the text that it is, or whose result's bits it computes.
    pub origin: u32,
    pub kind: InstKind,
    pub branch_rule: Rule,
    pub operands: Span,
    pub outputs: Span,
}

impl Subject<'_> {
    pub(crate) fn origin(&self, inst: Inst) -> &InstData {
        &self.body.insts[self.model.insts[inst.index()].origin as usize]
    }
}

impl Graph for Subject<'_> {
    fn num_blocks(&self) -> usize {
        self.body.num_blocks()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.body.successors(block)
    }
}

impl wavelens_core::Function for Subject<'_> {
    fn num_insts(&self) -> usize {
        self.model.insts.len()
    }

    fn num_values(&self) -> usize {
        self.model.rules.len()
    }

    #[inline]
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let span = self.model.blocks[block.index()];
        span.of(&self.model.order).iter().copied()
    }

    #[inline]
    fn kind(&self, inst: Inst) -> InstKind {
        self.model.insts[inst.index()].kind
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let span = self.model.insts[inst.index()].operands;
        span.of(&self.model.values).iter().copied()
    }

    #[inline]
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.body.uses(self.origin(phi)).filter_map(Operand::block)
    }

    #[inline]
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let span = self.model.insts[inst.index()].outputs;
        span.of(&self.model.values).iter().copied()
    }

    #[inline]
    fn rule(&self, value: Value) -> Rule {
        self.model.rules[value.index()]
    }

    /// The reader has checked it.
    fn is_verified(&self) -> bool {
        true
    }

    fn has_rules_for(&self, precision: Precision) -> bool {
        precision == Precision::Llvm || !self.is_only_for_llvm
    }

    #[inline]
    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.model.insts[terminator.index()].branch_rule
    }
}
