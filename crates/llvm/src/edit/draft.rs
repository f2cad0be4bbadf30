//! A body that is being edited, and the questions that it answers.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelens_core::{Block, Inst, Value};

use super::names::{Label, Names};
use super::uses::Side;
use crate::body::{Body, Instruction, Operand};
use crate::opcode::Opcode;

/// A body that is being edited. Blocks and instructions keep the ids that they have in the body.
///
/// A phi has a value for each predecessor, and gets one entry for each edge that is left in the
/// end. A use of a removed value becomes `poison`. No edit takes time for the whole function.
pub struct Draft<'b> {
    pub(super) body: &'b Body<'b>,
    pub(super) blocks: Vec<DraftBlock<'b>>,
    pub(super) last_block: Block,
    pub(super) insts: Vec<DraftInst<'b>>,
    pub(super) edge_counts: FxHashMap<(Block, Block), u32>,
    /// For a phi and a predecessor, the place among the phi's entries.
    pub(super) entry_places: FxHashMap<(Inst, Block), usize>,
    pub(super) names: Names<'b>,
    /// The functions that new calls name, with their declarations.
    pub(super) callees: Vec<(String, String)>,
    /// Each instruction beside which a new one is to stand, with the side and that one.
    pub(super) neighbours: Vec<(Inst, Side, Inst)>,
    /// By a parameter's position, the call that takes its uses.
    pub(super) parameter_wrappers: BTreeMap<usize, Inst>,
    /// The attributes to insert into the header, each with its offset in the module's text.
    pub(super) header_words: Vec<(usize, &'static str)>,
}

/// What an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source<'b> {
    /// The parameter with this index.
    Parameter(usize),
    /// The result of an instruction.
    Result(Inst),
    /// A constant or a global, as it is written.
    Constant(&'b [u8]),
}

impl Source<'_> {
    /// `poison`.
    pub const POISON: Self = Self::Constant(b"poison");
    /// `undef`.
    pub const UNDEF: Self = Self::Constant(b"undef");
    /// `true`.
    pub const TRUE: Self = Self::Constant(b"true");
}

pub(super) struct DraftBlock<'b> {
    pub label: Label<'b>,
    /// In the layout.
    pub next: Option<Block>,
    pub phis: Vec<Inst>,
    /// Removed ones stay here, for the debug records in front of them.
    pub others: Vec<Inst>,
    pub terminator: Option<Inst>,
    /// Each edge to this block, as a terminator and a position. Those of removed ones are stale.
    pub incoming: Vec<(Inst, usize)>,
    pub num_incoming: usize,
    pub has_new_entries: bool,
    pub is_addressed: bool,
    pub is_removed: bool,
}

pub(super) struct DraftInst<'b> {
    pub form: Form<'b>,
    pub opcode: Opcode,
    /// `None` if it has no result.
    pub label: Option<Label<'b>>,
    pub block: Block,
    /// The body's instruction that gives it its debug location, or all its text.
    pub origin: Option<Inst>,
    /// Whether it stands where its origin stood, behind the same debug records.
    pub takes_place: bool,
    /// With their positions. For a copy, only those that differ from its origin's.
    pub operands: Vec<(usize, Source<'b>)>,
    pub targets: Vec<Block>,
    pub entries: Vec<(Source<'b>, Block)>,
    pub replacement: Cell<Option<Source<'b>>>,
    pub drops_poison_flags: bool,
    /// The new attributes of a call's arguments, with their positions.
    pub argument_attributes: Vec<(usize, &'static str)>,
    pub is_removed: bool,
}

pub(super) enum Form<'b> {
    /// The text of its origin.
    Copy,
    /// This text, and then its operand if it has one, and then the second text.
    Around(Vec<u8>, &'static str),
    /// This text, and then its operand, whose other uses it has taken, and then a parenthesis.
    Wrapper(Vec<u8>),
    Branch,
    Phi(&'b [u8]),
}

impl<'b> DraftBlock<'b> {
    pub fn new(label: Label<'b>, next: Option<Block>) -> Self {
        Self {
            label,
            next,
            phis: Vec::new(),
            others: Vec::new(),
            terminator: None,
            incoming: Vec::new(),
            num_incoming: 0,
            has_new_entries: false,
            is_addressed: false,
            is_removed: false,
        }
    }
}

impl<'b> DraftInst<'b> {
    pub fn new(form: Form<'b>, opcode: Opcode, block: Block, origin: Option<Inst>) -> Self {
        Self {
            form,
            opcode,
            label: None,
            block,
            origin,
            takes_place: false,
            operands: Vec::new(),
            targets: Vec::new(),
            entries: Vec::new(),
            replacement: Cell::new(None),
            drops_poison_flags: false,
            argument_attributes: Vec::new(),
            is_removed: false,
        }
    }
}

impl<'b> Draft<'b> {
    /// A draft with no edits yet.
    pub fn new(body: &'b Body<'b>) -> Self {
        let text = body.function.module.text;
        let count = body.blocks.len();
        let blocks = body.blocks.iter().zip(1..).map(|(data, next)| {
            let label = Label::written(&text[data.name.range()]);
            DraftBlock::new(label, (next < count).then(|| Block::new(next)))
        });
        let mut draft = Self {
            body,
            blocks: blocks.collect(),
            last_block: Block::new(count - 1),
            insts: Vec::with_capacity(body.num_insts() + 8),
            edge_counts: FxHashMap::default(),
            entry_places: FxHashMap::default(),
            names: Names::new(body),
            callees: Vec::new(),
            neighbours: Vec::new(),
            parameter_wrappers: BTreeMap::new(),
            header_words: Vec::new(),
        };
        for block in body.blocks() {
            (body.instructions(block)).for_each(|inst| draft.take_over(block, inst));
        }
        (draft.blocks.iter_mut()).for_each(|block| block.has_new_entries = false);
        for name in super::mentions::addressed_blocks(body.function) {
            if let Some(block) = draft.names.block(name) {
                draft.blocks[block.index()].is_addressed = true;
            }
        }
        draft
    }

    fn take_over(&mut self, block: Block, inst: Instruction<'b>) {
        let mut data = DraftInst::new(Form::Copy, inst.opcode(), block, Some(inst.id()));
        let name = self.body.insts[inst.id().index()].name;
        let name = self.body.function.module.text[name.range()].get(1..);
        data.label = (inst.has_result()).then(|| Label::written(name.unwrap_or_default()));
        data.takes_place = true;
        if inst.opcode().is_terminator() {
            data.targets.extend(inst.labels());
        }
        let id = self.insert(data);
        if inst.opcode() == Opcode::Phi {
            for (operand, predecessor) in inst.operands().zip(inst.labels()) {
                self.set_incoming(id, predecessor, self.source_of_operand(operand));
            }
        }
    }

    /// The blocks that remain, in the order of the text.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(Block::new(0)), |block| self.blocks[block.index()].next)
            .filter(|block| !self.blocks[block.index()].is_removed)
    }

    /// Blocks are numbered up to this, the removed ones included.
    pub fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Whether a `blockaddress` names `block`, which must therefore remain.
    pub fn is_addressed(&self, block: Block) -> bool {
        self.blocks[block.index()].is_addressed
    }

    /// The phis of `block`.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.remaining(&self.blocks[block.index()].phis)
    }

    /// The instructions between the phis of `block` and its terminator.
    pub fn instructions(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> {
        self.remaining(&self.blocks[block.index()].others)
    }

    fn remaining(&self, insts: &[Inst]) -> impl DoubleEndedIterator<Item = Inst> {
        (insts.iter().copied()).filter(|inst| !self.insts[inst.index()].is_removed)
    }

    /// The terminator of `block`, unless that is new and has none yet, or was removed.
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].terminator
    }

    /// The targets of the terminator of `block`.
    pub fn successors(&self, block: Block) -> &[Block] {
        (self.terminator(block)).map_or(&[], |inst| &self.insts[inst.index()].targets)
    }

    /// The source of each edge to `block`.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edges = self.blocks[block.index()].incoming.iter();
        (edges.map(|(terminator, _)| &self.insts[terminator.index()]))
            .filter(|terminator| !terminator.is_removed)
            .map(|terminator| terminator.block)
    }

    /// How many edges lead to `block`.
    pub fn num_incoming(&self, block: Block) -> usize {
        self.blocks[block.index()].num_incoming
    }

    /// How many edges lead from `source` to `target`.
    pub fn num_edges(&self, source: Block, target: Block) -> usize {
        (self.edge_counts.get(&(source, target))).map_or(0, |&count| count as usize)
    }

    /// What `inst` does.
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    /// The block that holds `inst`.
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst.index()].block
    }

    /// The body's instruction that `inst` is, or is a copy of. Edits do not show in it.
    pub fn original(&self, inst: Inst) -> Option<Instruction<'b>> {
        let data = &self.insts[inst.index()];
        let origin = data.origin.filter(|_| matches!(data.form, Form::Copy))?;
        Some(self.body.instruction(origin))
    }

    /// The operand at `position`, counted as in [`Instruction::operands`]. Not for phis.
    pub fn operand(&self, inst: Inst, position: usize) -> Option<Source<'b>> {
        let mut own = self.insts[inst.index()].operands.iter();
        let source = match own.rfind(|&&(found, _)| found == position) {
            Some(&(_, source)) => source,
            None => self.source_of_operand(self.original(inst)?.operand(position)?),
        };
        Some(self.resolve(source))
    }

    /// The value that `phi` takes from `predecessor`.
    pub fn incoming(&self, phi: Inst, predecessor: Block) -> Option<Source<'b>> {
        let place = *self.entry_places.get(&(phi, predecessor))?;
        Some(self.resolve(self.insts[phi.index()].entries[place].0))
    }

    /// What stands for one of the body's values.
    pub fn source(&self, value: Value) -> Source<'b> {
        let constant = self.body.phi_constant(value);
        match (self.body.defining_inst(value), constant) {
            (Some(inst), _) => Source::Result(inst),
            (_, Some(constant)) => Source::Constant(constant.text()),
            _ => Source::Parameter(value.index()),
        }
    }

    fn source_of_operand(&self, operand: Operand<'b>) -> Source<'b> {
        (operand.value()).map_or(Source::Constant(operand.text()), |value| self.source(value))
    }

    /// Follows replacements, and shortens the way for the next time.
    pub(super) fn resolve(&self, source: Source<'b>) -> Source<'b> {
        let replacement = |source| match source {
            Source::Result(inst) => Some(&self.insts[inst.index()].replacement),
            _ => None,
        };
        let mut last = source;
        while let Some(next) = replacement(last).and_then(Cell::get) {
            last = next;
        }
        let mut current = source;
        while current != last {
            let next = replacement(current).and_then(|cell| cell.replace(Some(last)));
            current = next.unwrap_or(last);
        }
        match last {
            Source::Result(inst) if self.insts[inst.index()].is_removed => Source::POISON,
            Source::Parameter(index) => {
                (self.parameter_wrappers.get(&index)).map_or(last, |&it| Source::Result(it))
            }
            _ => last,
        }
    }
}
