//! Irreducible cycles in which the pairing of threads depends on the choice of headers.

use super::control::Control;
use super::record::Marker;
use crate::{Block, Function, InstKind};

impl<F: Function> Control<'_, F> {
    /// Gives up on the pairing in `cycle`, where threads have gone to different heads.
    ///
    /// Under some hierarchy they may then be in any iterations, come to any block by different
    /// edges, and leave by any exits. Only what is the same throughout the cycle stays uniform.
    pub fn entangle(&mut self, cycle: u32) {
        if self.is_given_up[cycle] {
            return;
        }
        let cycle = self.widen_if_unaffordable(cycle);
        self.blame(Marker::Entanglement(cycle));
        self.list_entangled(cycle);
        (cycle..self.hierarchy.cycles[cycle].end).for_each(|inner| self.is_given_up[inner] = true);
        for block in self.blocks_of(cycle) {
            self.mark_open_phis(block);
            self.mark_uses_from_afar(block, cycle);
        }
        self.exits
            .mark_leaving(&self.flow, self.flow.interval(cycle), cycle);
    }

    /// To go over a deep nest from the inside out would take quadratic time.
    pub fn widen_if_unaffordable(&self, cycle: u32) -> u32 {
        let is_affordable = self.is_entangled[cycle]
            || self.flow.interval(cycle).len() as u64 <= self.budget.allowance();
        if is_affordable {
            cycle
        } else {
            self.hierarchy.outermost_irreducible(cycle)
        }
    }

    /// Records that `cycle` is entangled. Returns whether that is news.
    pub fn list_entangled(&mut self, cycle: u32) -> bool {
        let is_news = !self.is_entangled[cycle];
        if is_news {
            self.entangled.push(cycle);
            (cycle..self.hierarchy.cycles[cycle].end)
                .for_each(|inner| self.is_entangled[inner] = true);
        }
        is_news
    }

    pub fn blocks_of(&mut self, cycle: u32) -> Vec<u32> {
        let nodes = self.flow.interval(cycle);
        self.budget.spend(nodes.len() as u64);
        let bodies = nodes.filter(|&node| self.flow.is_body(node));
        bodies.map(|node| self.flow.nodes[node].block).collect()
    }

    /// Some hierarchy may have a cycle around a definition but not around its use, unless both
    /// are in one block.
    fn mark_uses_from_afar(&mut self, block: u32, cycle: u32) {
        let index = &self.shared.index;
        for user in index.function.insts(Block(block)) {
            let is_phi = index.function.kind(user) == InstKind::Phi;
            for value in index.function.operands(user) {
                let is_afar = |inst| is_phi || index.block_of(inst) != block;
                let is_from_afar = index.definition(value).is_some_and(is_afar);
                if is_from_afar && !self.marks.values[value.0] && self.changes_in(cycle, value) {
                    self.mark_use(user, value, cycle);
                }
            }
        }
    }
}
