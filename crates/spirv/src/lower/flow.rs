//! The blocks of a function and their edges.

use rspirv::spirv::Op;
use wavelens_core::{Block, Graph};

use crate::grammar::Word;
use crate::module::{Function, Kind, Module};
use crate::rules::{Effect, Exit};
use crate::words::Raw;
use crate::{NONE, Result};

#[derive(Default)]
pub(crate) struct Flow {
    pub blocks: Vec<BlockData>,
    /// Those of each block end where it says. None is repeated.
    successors: Vec<Block>,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    /// The id of its label.
    pub label: u32,
    /// The offset of its last instruction.
    pub terminator: u32,
    /// The merge block, if it heads a loop.
    pub loop_merge: Option<Block>,
    /// The label of the continue target, if it heads a loop.
    pub continue_target: Option<u32>,
    /// The label of the merge block, if it heads a selection.
    pub selection_merge: Option<u32>,
    successors_end: u32,
}

impl Graph for Flow {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let before = block.index().checked_sub(1);
        let start = before.map_or(0, |it| self.blocks[it].successors_end);
        let end = self.blocks[block.index()].successors_end;
        let successors = self.successors[start as usize..end as usize].iter();
        successors.copied()
    }

    fn loop_merge(&self, header: Block) -> Option<Block> {
        self.blocks[header.index()].loop_merge
    }
}

/// The block of `function` that `id` labels.
pub(crate) fn block_of(module: &Module, function: &Function, id: u32) -> Option<Block> {
    let index = module.index(id).filter(|it| function.defs.contains(it))?;
    let def = &module.defs[index as usize];
    (def.kind == Kind::Label).then(|| Block::new(def.number as usize))
}

pub(super) fn expect_block(
    module: &Module,
    function: &Function,
    raw: Raw<'_>,
    id: u32,
) -> Result<Block> {
    let fault = || raw.error(format_args!("takes %{id} for a block of its function"));
    block_of(module, function, id).ok_or_else(fault)
}

impl Flow {
    pub(super) fn new(module: &Module, function: &Function) -> Result<Self> {
        let mut flow = Self::default();
        // The last instruction of the block that is open.
        let mut last: Option<Raw<'_>> = None;
        let raws = module.raws(function.words.start..function.words.end + 1);
        for raw in raws.skip(1) {
            let effect = module.effect(raw);
            if raw.is(Op::Label) || raw.is(Op::FunctionEnd) {
                // An instruction that we do not know may well be a terminator.
                match (last.take(), flow.blocks.last_mut()) {
                    (Some(last), Some(block)) if last.entry().is_none() => {
                        block.terminator = last.at
                    }
                    (Some(_), _) => return Err(raw.error("follows a block without a terminator")),
                    _ => {}
                }
                if raw.is(Op::Label) {
                    last = Some(raw);
                    flow.blocks.push(BlockData {
                        label: raw.word(1),
                        terminator: NONE,
                        loop_merge: None,
                        continue_target: None,
                        selection_merge: None,
                        successors_end: 0,
                    });
                }
            } else if let (Some(_), Some(block)) = (last, flow.blocks.last_mut()) {
                match effect {
                    Effect::Debug => {}
                    Effect::Exit(_) => (last, block.terminator) = (None, raw.at),
                    _ => last = Some(raw),
                }
                if raw.is(Op::SelectionMerge) {
                    block.selection_merge = Some(raw.word(1));
                } else if raw.is(Op::LoopMerge) {
                    block.loop_merge = Some(expect_block(module, function, raw, raw.word(1))?);
                    block.continue_target = Some(raw.word(2));
                }
            } else {
                let is_remark = effect == Effect::Remark && module.set(raw).is_some();
                if effect != Effect::Debug && !is_remark && !raw.is(Op::FunctionParameter) {
                    return Err(raw.error("stands outside a block"));
                }
            }
        }
        flow.find_edges(module, function)?;
        Ok(flow)
    }

    fn find_edges(&mut self, module: &Module, function: &Function) -> Result<()> {
        let mut last_source = vec![usize::MAX; self.blocks.len()];
        let mut targets = Vec::new();
        for (source, block) in self.blocks.iter_mut().enumerate() {
            let raw = module.raw(block.terminator);
            let effect = module.effect(raw);
            let first = if raw.is(Op::Branch) { 1 } else { 2 };
            module.syntax(raw).walk(raw, |word, position| {
                let id = raw.word(position);
                targets.extend(match effect {
                    Effect::Exit(Exit::Branch) => {
                        (word == Word::Id && position >= first).then_some(id)
                    }
                    Effect::Unknown => block_of(module, function, id)
                        .filter(|block| block.index() != 0)
                        .map(|_| id),
                    _ => None,
                });
            })?;
            for id in targets.drain(..) {
                let target = expect_block(module, function, raw, id)?;
                if target.index() == 0 {
                    return Err(raw.error("leads to the first block of its function"));
                }
                if std::mem::replace(&mut last_source[target.index()], source) != source {
                    self.successors.push(target);
                }
            }
            block.successors_end = self.successors.len() as u32;
        }
        Ok(())
    }
}
