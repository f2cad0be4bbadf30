//! The edges that span the function: the exits of a loop around most of it, and long jumps to near its
//! end. No small region holds one, so a region is cut there. The engine judges the region, and what
//! follows the cut assumes that threads come by it at any time.

use rustc_hash::FxHashSet;

use super::analysis::RANK_STEP;
use super::mirror::{Mirror, Queued};
use super::regions::{Need, Request};
use super::update::{Result, Update, require};
use crate::engine::Leaving;
use crate::graph::{Cfg, ControlFlow, Hierarchy};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Function, Graph, InstKind};

/// Through how many dead blocks a way back into the loop is looked for.
const MAX_DEAD_BLOCKS: usize = 32;
/// What a block is taken to hold, where only its rank is at hand.
pub(super) const INSTS_PER_BLOCK: usize = 8;

impl Mirror {
    /// Finds the cycles that hold more than half of the function. They lie inside one another.
    pub fn note_spans(&mut self, hierarchy: &Hierarchy) {
        let mut sizes = Table::filled(hierarchy.count(), 0);
        for (data, block) in self.blocks.iter().zip(0..) {
            sizes[hierarchy.cycle_of(block)] += data.num_insts as usize + data.successors.len();
        }
        for cycle in (1..hierarchy.count()).rev() {
            sizes[hierarchy.tree.parent(cycle)] += sizes[cycle];
        }
        for cycle in 1..hierarchy.count() {
            let header = hierarchy.cycles[cycle].header;
            self.blocks[header].headed.span = match 2 * sizes[cycle] > self.size() {
                true => header,
                false => self.cycle(self.cycle(header).parent).span,
            };
            self.max_span_depth = self.max_span_depth.max(self.span_depth(header));
        }
        for block in 0..self.blocks.count() {
            if self.span_depth(block) < self.max_span_depth {
                self.list_outside(block);
            }
        }
    }

    /// `block` may have come to lie outside a spanning cycle.
    pub fn list_outside(&mut self, block: u32) {
        if self.max_span_depth > 0 && !std::mem::replace(&mut self.blocks[block].is_listed, true) {
            self.outside.push(block);
        }
    }

    /// The blocks outside the loop that `span` heads, the dead ones included.
    fn surroundings(&mut self, span: u32) -> Table<u32> {
        let mut outside = std::mem::take(&mut self.outside);
        outside.retain(|&block| {
            self.blocks[block].is_listed = self.span_depth(block) < self.max_span_depth;
            self.blocks[block].is_listed
        });
        self.outside = outside;
        let listed = self.outside.iter().copied();
        listed.filter(|&it| !self.is_in_span(span, it)).collect()
    }

    /// The depth of the innermost spanning cycle around `block`.
    pub fn span_depth(&self, block: u32) -> u32 {
        self.cycle(self.around(block).span).depth
    }

    fn is_in_span(&self, span: u32, block: u32) -> bool {
        self.blocks[block].cycle == span || self.span_depth(block) >= self.cycle(span).depth
    }

    /// Whether `block` lies outside the loop that `span` heads, and will if it comes to life.
    pub fn is_beyond(&self, span: u32, block: u32) -> bool {
        if self.blocks[block].is_live {
            return !self.is_in_span(span, block);
        }
        let (mut dead, mut next) = (vec![block], 0);
        while let Some(&current) = dead.get(next) {
            for &target in &self.blocks[current].successors {
                if self.is_in_span(span, target) || dead.len() > MAX_DEAD_BLOCKS {
                    return false;
                } else if !self.blocks[target].is_live && !dead.contains(&target) {
                    dead.push(target);
                }
            }
            next += 1;
        }
        true
    }

    /// About how many blocks the longest edge into `block` jumps over.
    pub fn jump_length(&self, block: u32) -> u64 {
        let sources = self.blocks[block]
            .predecessors
            .iter()
            .map(|&it| &self.blocks[it]);
        let first = sources
            .filter(|it| it.is_live || it.may_revive)
            .map(|it| it.rank)
            .min();
        first.map_or(0, |it| {
            self.blocks[block].rank.saturating_sub(it) / RANK_STEP
        })
    }

    /// Whether `to` is live and in no cycle, and leads neither back to `from` nor to more than an edge of
    /// this `length` jumps over. Adds the work to `steps`.
    pub fn is_epilogue(&self, from: u32, to: u32, length: u64, steps: &mut usize) -> bool {
        if !self.blocks[to].is_live || self.blocks[to].cycle != NONE {
            return false;
        }
        let (mut seen, mut pending) = (FxHashSet::from_iter([to]), vec![to]);
        let mut size = 0;
        while let Some(block) = pending.pop() {
            let data = &self.blocks[block];
            size += data.num_insts as usize + data.successors.len();
            *steps += 1;
            if block == from || size > length as usize * INSTS_PER_BLOCK {
                return false;
            }
            pending.extend(data.successors.iter().filter(|&&it| seen.insert(it)));
        }
        true
    }

    fn is_exit_target(&self, span: u32, block: u32) -> bool {
        (self.blocks[block].predecessors.iter()).any(|&it| self.is_in_span(span, it))
    }
}

impl<F: Function> Update<'_, F> {
    /// Where the region for `request` may be cut: at the exits of the loop with this header, or with
    /// [`NONE`] at long jumps.
    pub fn place_to_cut(&self, request: Request) -> Option<u32> {
        let (mirror, span) = (&*self.mirror, self.mirror.around(request.block).span);
        let may_cut = !request.is_optional
            && mirror.size() > self.effort
            && (span != NONE || request.need == Need::Edges)
            && span != mirror.entry
            && mirror.cycle(span).depth <= request.max_depth
            && !mirror.cycle(span).within_irreducible
            // What LLVM's rules find in an irreducible cycle depends on the order of the blocks.
            && (self.function.is_full() || !mirror.has_irreducible_cycle);
        may_cut.then_some(span)
    }

    /// Finds which blocks outside a spanning loop are live, if a region with other edges is cut at
    /// its exits. The loop counts as one block. Fails unless the cycles outside are as they were.
    pub fn update_surroundings(&mut self) -> Result {
        let spans = self.queues.regions.iter().map(|it| it.span);
        let mut spans = spans.filter(|&it| it != NONE);
        let Some(span) = spans.next() else {
            return Ok(());
        };
        require(spans.all(|it| it == span))?;
        let outside = self.mirror.surroundings(span);
        self.spend(outside.len())?;
        let flow = self.contract(span, &outside);
        let (cfg, hierarchy) = (&flow.cfg, flow.hierarchy());
        let header = |cycle: u32| match hierarchy.cycles[cycle].header {
            NONE => NONE,
            place => outside.get(place as usize).map_or(span, |&it| it),
        };
        require(!hierarchy.has_irreducible_cycle() && cfg.is_reachable(outside.count()))?;
        require(header(hierarchy.cycle_of(outside.count())) == self.mirror.cycle(span).parent)?;
        let mut changed = Vec::new();
        for (&block, place) in outside.iter().zip(0..) {
            let (mirror, data) = (&*self.mirror, &self.mirror.blocks[block]);
            let (is_live, own) = (cfg.is_reachable(place), hierarchy.cycle_of(place));
            let enters_sideways = |&it: &u32| it != span && mirror.is_in_span(span, it);
            require(!is_live || !data.successors.iter().any(enters_sideways))?;
            // The new graph is reducible, so such a cycle has changed.
            require(!mirror.around(block).within_irreducible)?;
            let cycle = header(own);
            if is_live == data.is_live {
                require(cycle == data.cycle)?;
                require(
                    cycle != block || data.headed.parent == header(hierarchy.tree.parent(own)),
                )?;
            } else {
                require(cycle != block && data.cycle != block)?;
                changed.push(block);
            }
            let data = &mut self.mirror.blocks[block];
            (data.is_live, data.may_revive, data.cycle) = (is_live, false, cycle);
        }
        for block in changed {
            self.unsettle_block(block)?;
            for target in self.function.successors(Block(block)) {
                self.unsettle_phis(target.0)?;
            }
        }
        Ok(())
    }

    /// The graph of the blocks `outside` the loop, by their places, and then one for the loop.
    fn contract(&mut self, span: u32, outside: &Table<u32>) -> ControlFlow {
        let stamp = self.mirror.mark_places(outside);
        let (mirror, mut successors) = (&*self.mirror, Lists::default());
        let place = |&block: &u32| match mirror.blocks[block].mark == stamp {
            true => mirror.blocks[block].note,
            false => outside.count(),
        };
        for &block in outside.iter() {
            successors.push(mirror.blocks[block].successors.iter().map(place));
        }
        let targets = (outside.iter()).filter(|&&it| mirror.is_exit_target(span, it));
        successors.push(targets.map(place));
        let cfg = Cfg::from_successors(successors, place(&mirror.entry));
        ControlFlow::of_cfg(cfg, Vec::new())
    }

    /// Takes every exit of the loop that `span` heads for divergent, and of the loops around it.
    /// Their values are divergent at the uses after them, and the phis there are judged again.
    pub fn assume_divergent_exits(&mut self, span: u32) -> Result {
        self.give_up_exactness()?;
        if std::mem::replace(&mut self.left_span, span) == span {
            return Ok(());
        }
        let mut header = span;
        while let Some(data) = self.mirror.blocks.get_mut(header as usize) {
            data.headed.leaving = match self.function.is_full() {
                true => Leaving::AllExits,
                false => Leaving::AllUses,
            };
            header = data.headed.parent;
        }
        let (outside, mirror) = (self.mirror.surroundings(span), &*self.mirror);
        let is_first = |&it: &u32| {
            let data = &mirror.blocks[it];
            data.is_known && (!data.is_live || mirror.is_exit_target(span, it))
        };
        self.judge_blocks_after(outside.iter().copied().filter(is_first).collect(), span)
    }

    /// Has the phis and the uses judged again in the `pending` blocks and in all that they lead to, short
    /// of the loop that `span` heads.
    pub fn judge_blocks_after(&mut self, mut pending: Vec<u32>, span: u32) -> Result {
        self.give_up_exactness()?;
        let stamp = self.mirror.new_stamp();
        while let Some(block) = pending.pop() {
            let data = &mut self.mirror.blocks[block];
            if std::mem::replace(&mut data.mark, stamp) == stamp {
                continue;
            }
            data.is_join = None;
            let (mirror, data) = (&*self.mirror, &self.mirror.blocks[block]);
            require(!mirror.around(block).within_irreducible)?;
            // LLVM picks the cycle that an exit leaves by the depth of its target. If that heads
            // another cycle, it may be one deep within the loop.
            let is_exit = |&it: &u32| {
                let cycle = mirror.blocks[it].cycle;
                !mirror.contains(block, it) && !mirror.contains(cycle, block)
            };
            let misleads_llvm = data.cycle == block && data.predecessors.iter().any(is_exit);
            require(self.function.is_full() || span == NONE || !misleads_llvm)?;
            let onward = data.successors.iter().filter(|_| data.is_live);
            pending.extend(onward.filter(|&&it| span == NONE || !mirror.is_in_span(span, it)));
            for inst in self.function.insts(Block(block)) {
                self.require_in(inst, block)?;
                self.spend(1)?;
                self.judge_after_exit(inst.0);
            }
        }
        Ok(())
    }

    fn judge_after_exit(&mut self, inst: u32) {
        let data = self.mirror.insts[inst].clone();
        for index in data.uses {
            let (mirror, operand) = (&*self.mirror, self.mirror.uses[index]);
            let cycle = mirror.cycle_of_value(operand.value);
            if operand.is_temporal == Some(false)
                && mirror.is_temporal(&operand, cycle) != Some(false)
            {
                self.set_temporal(index, None);
            }
        }
        if data.kind == InstKind::Phi && !self.mirror.values[data.first_output].is_divergent {
            self.enqueue(inst, Queued::DIRTY);
        }
    }
}
