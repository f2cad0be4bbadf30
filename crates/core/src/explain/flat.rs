//! A function copied into tables, so that the search for chains is compiled once for all IRs.

use std::ops::Range;

use super::{Cause, Origin, Topic};
use crate::table::{Lists, NONE, Table};
use crate::{Block, Function, Graph, Inst, InstKind, Rule, Value};

/// Something that divergence passes on its way from one instruction to another.
#[derive(Clone, Copy)]
pub(crate) enum Node {
    Value(Value),
    /// A store, a load or a shuffle that the analysis sees through.
    Hop(u32),
}

/// `to` is divergent if `from` is, though no instruction says so.
pub(crate) struct Way {
    pub from: Node,
    pub to: Node,
}

/// The step that a node makes, in terms of the original function.
#[derive(Clone, Copy)]
pub(crate) struct Shown {
    pub topic: Option<Topic>,
    pub inst: Option<Inst>,
    /// What it is called when data flows there.
    pub cause: Cause,
    /// Whether it makes a step only if a branch is to blame.
    pub is_quiet: bool,
}

impl Default for Shown {
    fn default() -> Self {
        Self {
            topic: None,
            inst: None,
            cause: Cause::Operand,
            is_quiet: true,
        }
    }
}

#[derive(Clone)]
struct InstData {
    kind: InstKind,
    block: u32,
    branch_rule: Rule,
    slots: Range<u32>,
    outputs: Range<u32>,
}

/// One operand of one instruction.
#[derive(Clone, Copy)]
struct Slot {
    value: Value,
    user: Inst,
    /// For a phi, where it comes from.
    block: u32,
}

type CustomRule<'a> = Box<dyn Fn(Inst, Option<Value>, &[bool]) -> bool + 'a>;

pub(crate) struct Flat<'a> {
    entry: Block,
    successors: Lists,
    order: Lists,
    insts: Table<InstData>,
    slots: Table<Slot>,
    outputs: Table<Value>,
    rules: Table<Rule>,
    custom: CustomRule<'a>,
    /// Instructions and values from these numbers on were added to the original function.
    pub first_added_inst: u32,
    pub first_added_value: u32,
    /// For each block, its first original instruction after the phis.
    starts: Table<Inst>,
    /// For each slot, where its operand comes from.
    pub feeds: Table<Node>,
    pub ways: Vec<Way>,
    /// For each value, and then for each hop.
    pub shown: Table<Shown>,
    /// The added values that may be sources.
    pub added_sources: Vec<(Value, Origin)>,
}

impl<'a> Flat<'a> {
    /// Copies `function`, which is `original` or has only added to it.
    pub fn new(function: &impl Function, original: &'a impl Function) -> Self {
        let values = (0..function.num_values()).map(Value::new);
        let unused = InstData {
            kind: InstKind::Opaque,
            block: NONE,
            branch_rule: Rule::AlwaysUniform,
            slots: 0..0,
            outputs: 0..0,
        };
        let shown = |value| Shown {
            topic: Some(Topic::Value(value)),
            is_quiet: false,
            ..Shown::default()
        };
        let mut flat = Self {
            entry: function.entry(),
            successors: Lists::default(),
            order: Lists::default(),
            insts: Table::filled(function.num_insts() as u32, unused),
            slots: Table::default(),
            outputs: Table::default(),
            rules: values.clone().map(|value| function.rule(value)).collect(),
            custom: Box::new(|inst, output, operands| {
                original.is_custom_divergent(inst, output, operands)
            }),
            first_added_inst: original.num_insts() as u32,
            first_added_value: original.num_values() as u32,
            starts: Table::default(),
            feeds: Table::default(),
            ways: Vec::new(),
            shown: values.map(shown).collect(),
            added_sources: Vec::new(),
        };
        for block in (0..function.num_blocks()).map(Block::new) {
            flat.successors
                .push(function.successors(block).map(|it| it.0));
            flat.order.push(function.insts(block).map(|it| it.0));
            function
                .insts(block)
                .for_each(|inst| flat.add(function, block, inst));
            let start = (original.insts(block)).find(|&inst| original.kind(inst) != InstKind::Phi);
            flat.starts.push(start.unwrap_or(Inst(0)));
        }
        flat.feeds = flat.slots.iter().map(|it| Node::Value(it.value)).collect();
        flat
    }

    fn add(&mut self, function: &impl Function, block: Block, inst: Inst) {
        let (first_slot, first_output) = (self.slots.count(), self.outputs.count());
        let kind = function.kind(inst);
        let mut sources = (kind == InstKind::Phi).then(|| function.incoming_blocks(inst));
        self.slots.extend(function.operands(inst).map(|value| Slot {
            value,
            user: inst,
            block: (sources.as_mut().and_then(Iterator::next)).map_or(NONE, |it| it.0),
        }));
        for output in function.outputs(inst) {
            self.outputs.push(output);
            self.shown[output.0].inst = Some(inst);
        }
        self.insts[inst.0] = InstData {
            kind,
            block: block.0,
            branch_rule: match kind {
                InstKind::Terminator => function.branch_rule(inst),
                _ => Rule::AlwaysUniform,
            },
            slots: first_slot..self.slots.count(),
            outputs: first_output..self.outputs.count(),
        };
    }

    pub fn block_of(&self, inst: Inst) -> Block {
        Block(self.insts[inst.0].block)
    }

    /// Where the block of `inst` starts in the original function, after its phis.
    pub fn first_original(&self, inst: Inst) -> Inst {
        self.starts[self.insts[inst.0].block]
    }

    pub fn slots(&self, inst: Inst) -> Range<u32> {
        self.insts[inst.0].slots.clone()
    }

    pub fn operand(&self, slot: u32) -> Value {
        self.slots[slot].value
    }

    pub fn user(&self, slot: u32) -> Inst {
        self.slots[slot].user
    }

    /// The block that a phi's operand comes from.
    pub fn source(&self, slot: u32) -> Option<u32> {
        Some(self.slots[slot].block).filter(|&block| block != NONE)
    }

    /// The place of `node` in [`Self::shown`].
    pub fn number(&self, node: Node) -> u32 {
        match node {
            Node::Value(value) => value.0,
            Node::Hop(hop) => self.rules.count() + hop,
        }
    }
}

impl Graph for Flat<'_> {
    fn num_blocks(&self) -> usize {
        self.order.num_keys() as usize
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.0].iter().map(|&it| Block(it))
    }
}

impl Function for Flat<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_values(&self) -> usize {
        self.rules.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.order[block.0].iter().map(|&it| Inst(it))
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.insts[inst.0].kind
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.slots.slice(self.slots(inst)).iter().map(|it| it.value)
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        let slots = self.slots.slice(self.slots(phi));
        slots.iter().map(|it| Block(it.block))
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let outputs = self.insts[inst.0].outputs.clone();
        self.outputs.slice(outputs).iter().copied()
    }

    fn rule(&self, value: Value) -> Rule {
        self.rules[value.0]
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.insts[terminator.0].branch_rule
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        (self.custom)(inst, output, operands)
    }
}
