//! An instruction or an empty block that has got another number. No verdict changes.

use super::mirror::{BlockData, InstData};
use super::update::{Result, Update, require};
use crate::Function;
use crate::support::NONE;

impl<F: Function> Update<'_, F> {
    /// Fails unless the mirror can follow this before all other edits, whose queues hold numbers.
    fn require_first(&self, count: u32, numbers: [u32; 2]) -> Result {
        let queues = &self.queues;
        require(numbers.iter().all(|&it| it < count))?;
        require(queues.unread.is_empty() && queues.unread_blocks.is_empty())?;
        require(queues.varied.is_empty() && queues.dirty.is_empty() && queues.branches.is_empty())
    }

    pub fn renumber_inst(&mut self, old: u32, new: u32) -> Result {
        self.require_first(self.mirror.insts.count(), [old, new])?;
        let mirror = &mut *self.mirror;
        require(mirror.insts[new].block == NONE)?;
        let data = std::mem::replace(&mut mirror.insts[old], InstData::UNKNOWN);
        (data.uses.clone()).for_each(|it| mirror.uses[it].user = new);
        mirror.insts[new] = data;
        self.for_each_output(new, |this, value| {
            this.mirror.values[value].definition = new;
            Ok(())
        })
    }

    pub fn renumber_block(&mut self, old: u32, new: u32) -> Result {
        self.require_first(self.mirror.blocks.count(), [old, new])?;
        let (blocks, entry) = (&mut self.mirror.blocks, self.mirror.entry);
        let is_unused = |it: &BlockData| {
            it.num_insts == 0 && it.successors.is_empty() && it.predecessors.is_empty()
        };
        require(is_unused(&blocks[new]) && ![old, new].contains(&entry))?;
        let data = std::mem::replace(&mut blocks[old], BlockData::unknown());
        require(data.num_insts == 0 && data.cycle != old && !data.successors.contains(&old))?;
        for &source in &data.predecessors {
            let targets = blocks[source].successors.iter_mut();
            targets.filter(|it| **it == old).for_each(|it| *it = new);
        }
        (data.successors.iter()).for_each(|&target| self.rename_source(target, old, new));
        // What LLVM's rules find in an irreducible cycle depends on the order of the blocks.
        require(self.function.is_full() || !self.mirror.has_irreducible_cycle)?;
        let blocks = &mut self.mirror.blocks;
        blocks[old].is_listed = data.is_listed;
        blocks[new] = BlockData {
            is_listed: blocks[new].is_listed,
            ..data
        };
        self.mirror.list_outside(old);
        Ok(())
    }
}
