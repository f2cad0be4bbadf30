//! A checked copy of a client's arrays, behind the core's traits.

use std::borrow::Cow;
use std::ops::Range;

use wavelens_core::{
    Arithmetic, Block, BuiltIn, Function, Geometry, Graph, Inst, InstKind, Listing, Meanings,
    Operator, Origin, Role, Rule, Scope, Source, Value,
};

pub(super) struct Flat {
    pub name: String,
    pub blocks: Vec<BlockData>,
    pub successors: Vec<u32>,
    pub insts: Vec<InstData>,
    pub operands: Vec<super::WavelensOperand>,
    pub values: Vec<ValueData>,
    pub geometry: Geometry,
    pub is_verified: bool,
}

pub(super) struct BlockData {
    pub insts: Range<usize>,
    pub successors: Range<usize>,
}

#[derive(Clone)]
pub(super) struct InstData {
    pub kind: InstKind,
    pub operands: Range<usize>,
    pub outputs: Range<usize>,
    pub arithmetic: Option<Arithmetic>,
    pub branch_rule: Rule,
}

pub(super) struct ValueData {
    pub rule: Rule,
    /// Beyond this scope it is a source of divergence.
    pub widest: Scope,
    pub width: u32,
    pub integer: Option<u64>,
    pub built_in: Option<BuiltIn>,
}

impl Flat {
    fn operand_data(&self, inst: Inst) -> &[super::WavelensOperand] {
        &self.operands[self.insts[inst.index()].operands.clone()]
    }
}

impl Graph for Flat {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let successors = &self.successors[self.blocks[block.index()].successors.clone()];
        successors.iter().map(|&it| Block::new(it as usize))
    }
}

impl Function for Flat {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_values(&self) -> usize {
        self.values.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.blocks[block.index()].insts.clone().map(Inst::new)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.insts[inst.index()].kind
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        (self.operand_data(inst).iter()).map(|it| Value::new(it.value as usize))
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        (self.operand_data(phi).iter()).map(|it| Block::new(it.incoming as usize))
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.insts[inst.index()].outputs.clone().map(Value::new)
    }

    fn rule(&self, value: Value) -> Rule {
        self.rule_within(value, Scope::Subgroup)
    }

    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        let data = &self.values[value.index()];
        match scope <= data.widest {
            true => data.rule,
            false => Rule::NeverUniform,
        }
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.insts[terminator.index()].branch_rule
    }

    fn branch_rule_within(&self, terminator: Inst, _: Scope) -> Rule {
        self.branch_rule(terminator)
    }

    fn is_verified(&self) -> bool {
        self.is_verified
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        Some(self)
    }

    fn origin(&self, value: Value) -> Option<Origin> {
        let built_in = self.built_in(value)?;
        built_in.is_thread_id().then_some(Origin::ThreadId)
    }
}

impl Meanings for Flat {
    fn role(&self, inst: Inst) -> Role {
        let is_id = |it| self.built_in(it).is_some_and(BuiltIn::is_thread_id);
        match self.outputs(inst).any(is_id) {
            true => Role::ThreadId,
            false => Role::Other,
        }
    }

    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        self.insts[inst.index()].arithmetic
    }

    fn integer(&self, input: Value) -> Option<u64> {
        self.values[input.index()].integer
    }

    fn built_in(&self, value: Value) -> Option<BuiltIn> {
        self.values[value.index()].built_in
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn may_make_poison(&self, inst: Inst) -> bool {
        self.arithmetic(inst).is_some_and(|it| {
            let is_shift = matches!(
                it.operator,
                Operator::ShiftLeft | Operator::ShiftRight { .. }
            );
            let may_be_too_far =
                matches!(it.operands[1], Source::Value(it) if self.integer(it).is_none());
            it.is_exact_signed || it.is_exact_unsigned || is_shift && may_be_too_far
        })
    }
}

/// The words of a chain call the values `v0`, `v1` and so on, and the blocks `b0`, `b1` and so on.
impl Listing for Flat {
    fn name(&self) -> Cow<'_, [u8]> {
        self.name.as_bytes().into()
    }

    fn arguments(&self) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        format!("b{}", block.index()).into_bytes().into()
    }

    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        Some(format!("v{}", value.index()).into_bytes().into())
    }

    fn write_argument(&self, argument: Value, out: &mut Vec<u8>) {
        out.extend(format!("v{}", argument.index()).bytes());
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        out.extend(format!("instruction {}", inst.index()).bytes());
    }
}
