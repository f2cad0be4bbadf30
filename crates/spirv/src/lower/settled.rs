//! The parts of variables that a function hands back the same by all its returns.
//!
//! Take a block that lies in no cycle and on every way to a return. The threads of a call run it
//! once, together. A part that nothing writes after it holds at each return what it held there, so
//! it is loaded there, and it does not matter which return a thread takes.

use std::ops::Range;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use wavelens_core::{Block, Graph};

use super::Lowering;
use super::calls::written;
use crate::Result;
use crate::module::Kind;
use crate::rules::{Effect, Exit, Reach};

const ALL_BITS: Range<u32> = 0..u32::MAX;

impl Lowering<'_, '_> {
    /// Such a block, if there are several returns: the last that dominates them, or else the first.
    pub(super) fn find_fork(&self) -> Option<Block> {
        written(self.function)
            .next()
            .filter(|_| self.function.num_returns > 1)?;
        let (module, dominators) = (self.module, self.dominators.as_ref()?);
        let is_return = |block: &Block| {
            let terminator = module.raw(self.flow.blocks[block.index()].terminator);
            module.effect(terminator) == Effect::Exit(Exit::Return)
        };
        let returns = (0..self.flow.num_blocks())
            .map(Block::new)
            .filter(is_return);
        let mut reachable = returns.clone().filter(|&it| dominators.dominates(it, it));
        let mut fork = reachable.next()?;
        for block in reachable {
            while !dominators.dominates(fork, block) {
                fork = dominators.immediate(fork)?;
            }
        }
        // The returns are described in the order in which they stand, and each needs the loads.
        let will_do = !self.blocks_after(fork)[fork.index()] && returns.min() >= Some(fork);
        Some(if will_do { fork } else { Block::new(0) })
    }

    fn blocks_after(&self, start: Block) -> Vec<bool> {
        let (mut is_after, mut pending) = (vec![false; self.flow.num_blocks()], vec![start]);
        while let Some(block) = pending.pop() {
            let is_new = |it: &Block| !std::mem::replace(&mut is_after[it.index()], true);
            pending.extend(self.flow.successors(block).filter(is_new));
        }
        is_after
    }

    /// To be called at the end of the fork.
    pub(super) fn load_settled_parts(&mut self) -> Result<()> {
        let writes = self.later_writes();
        let mut settled = vec![None; usize::from(self.module.returns_value(self.function))];
        for (_, shared) in written(self.function) {
            let slot = self.value_at(shared.def)?;
            let writes = writes.get(&shared.def).map_or(&[][..], Vec::as_slice);
            for &part in &shared.parts {
                let is_apart =
                    |it: &Range<u32>| it.end <= part.offset || part.offset + part.size <= it.start;
                let is_settled = writes.iter().all(is_apart);
                settled.push(is_settled.then(|| self.load_part(slot, part, Reach::DIVERGENT)));
            }
        }
        self.body.settled = settled;
        Ok(())
    }

    /// By variable, the bits that may be written after this block. One that is written in any
    /// other way than these has escaped, and is not handed back.
    fn later_writes(&self) -> FxHashMap<u32, Vec<Range<u32>>> {
        let (module, is_after) = (self.module, self.blocks_after(self.block));
        let mut writes = FxHashMap::<u32, Vec<_>>::default();
        let mut add = |pointer: u32| {
            if let Some(def) = module.def(pointer) {
                let bits = self.bits_behind(pointer).unwrap_or(ALL_BITS);
                writes.entry(def.root).or_default().push(bits);
            }
        };
        let (mut blocks, mut counts) = (is_after.iter(), false);
        for raw in module.raws(self.function.words.clone()) {
            if raw.is(Op::Label) {
                counts = blocks.next() != Some(&false);
            }
            match module.effect(raw) {
                _ if !counts => {}
                Effect::Store | Effect::Copy | Effect::Lifetime => add(raw.word(1)),
                Effect::TwoResults => add(raw.word(raw.words.len() - 1)),
                Effect::Call => {
                    let callee = module.callee(raw).map(|it| &module.functions[it as usize]);
                    for (_, shared) in callee.into_iter().flat_map(written) {
                        let def = &module.defs[shared.def as usize];
                        add(match def.kind {
                            Kind::Global => def.id,
                            _ => raw.word(4 + def.number as usize),
                        });
                    }
                }
                _ => {}
            }
        }
        writes
    }

    /// Where `pointer` leads, if it is one access chain from its variable with constant indices.
    fn bits_behind(&self, pointer: u32) -> Option<Range<u32>> {
        let module = self.module;
        let (root, chain) = (module.def(pointer)?.root, module.definition(pointer)?);
        let is_chain = module.effect(chain) == Effect::Chain { steps: false };
        (is_chain && module.index(chain.word(3)) == Some(root)).then_some(())?;
        let (mut start, mut ty) = (0, module.own_target(root)?);
        for &id in chain.words_from(4) {
            let (offset, inner) = module.component(ty, module.constant(id)?.try_into().ok()?)?;
            (start, ty) = (start + offset, inner);
        }
        Some(start..start + ty.bits?)
    }
}
