//! Splits of blocks and edges that change no verdict. The mirror makes them itself, so that reading
//! the blocks finds no difference. Any other split counts as a change of edges.

use super::update::Update;
use crate::engine::Leaving;
use crate::{Block, Function, Graph, InstKind};

impl<F: Function> Update<'_, F> {
    /// Whether nothing is in the way of making `new` a block that follows `block`.
    fn can_follow(&self, block: u32, new: u32) -> bool {
        let data = &self.mirror.blocks[new];
        self.mirror.blocks[block].is_live
            && !self.mirror.around(block).within_irreducible
            && !data.is_live
            && (data.successors.is_empty() && data.predecessors.is_empty())
    }

    /// Makes `new` a live block in `cycle`, to which only `block` leads.
    fn add_follower(&mut self, block: u32, new: u32, cycle: u32) {
        let rank = self.mirror.blocks[block].rank + 1;
        let data = &mut self.mirror.blocks[new];
        (data.is_live, data.rank, data.cycle) = (true, rank, cycle);
        (data.parts_threads, data.is_join) = (false, None);
        data.predecessors.push(block);
        self.mirror.num_edges += 1;
        self.queues.branches.extend([block, new]);
    }

    /// An edge into `target` now comes from `new` instead of `old`.
    pub fn rename_source(&mut self, target: u32, old: u32, new: u32) {
        let mirror = &mut *self.mirror;
        let sources = mirror.blocks[target].predecessors.iter_mut();
        sources.filter(|it| **it == old).for_each(|it| *it = new);
        if (target as usize) < self.function.num_blocks() {
            for phi in self.function.phis(target) {
                let entries = mirror
                    .insts
                    .get(phi.index())
                    .map_or(0..0, |it| it.uses.clone());
                for index in entries {
                    if mirror.uses[index].source == old {
                        mirror.uses[index].source = new;
                    }
                }
            }
        }
    }

    /// Splits the mirror's block, where that changes no verdict.
    pub fn split_block(&mut self, block: u32, new: u32) {
        // LLVM's search stops at the branch that it started from, also where that is a header.
        let data = &self.mirror.blocks[block];
        let is_special = !self.function.is_full() && data.cycle == block && data.parts_threads;
        if is_special || !self.can_follow(block, new) {
            return;
        }
        let data = &mut self.mirror.blocks[block];
        let successors = std::mem::replace(&mut data.successors, vec![new]);
        let (cycle, parts_threads) = (data.cycle, std::mem::take(&mut data.parts_threads));
        (successors.iter()).for_each(|&target| self.rename_source(target, block, new));
        self.add_follower(block, new, cycle);
        let data = &mut self.mirror.blocks[new];
        (data.successors, data.parts_threads) = (successors, parts_threads);
        for inst in self.function.insts(Block(new)) {
            let data = self.mirror.insts.get(inst.index());
            if data.is_some_and(|it| it.block == block && it.kind != InstKind::Phi) {
                self.relocate(inst.0, new);
            }
        }
    }

    /// Splits the mirror's edge, where that changes no verdict.
    pub fn split_edge(&mut self, from: u32, to: u32, new: u32) {
        let mirror = &*self.mirror;
        let (inner, successors) = (mirror.blocks[from].cycle, &mirror.blocks[from].successors);
        let cycle = mirror.common(inner, mirror.blocks[to].cycle);
        let around = std::iter::successors(Some(inner), |&it| Some(mirror.cycle(it).parent));
        let mut left = around.take_while(|&it| it != cycle);
        // Two edges to one block, and the divergent exits to one block, count as one.
        let is_plain = successors.iter().filter(|&&it| it == to).count() == 1
            && left.all(|it| mirror.cycle(it).leaving == Leaving::Together)
            && !mirror.around(to).within_irreducible
            // What LLVM's rules find in an irreducible cycle depends on the order of the blocks.
            && (self.function.is_full() || !mirror.has_irreducible_cycle);
        if is_plain && self.can_follow(from, new) {
            let successors = self.mirror.blocks[from].successors.iter_mut();
            successors.filter(|it| **it == to).for_each(|it| *it = new);
            self.rename_source(to, from, new);
            self.add_follower(from, new, cycle);
            self.mirror.blocks[new].successors.push(to);
        }
    }
}
