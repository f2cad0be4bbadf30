//! Regions with one way in and one way out, and the cycles of those whose edges have changed.

use super::mirror::Mirror;
use super::search::Search;
use super::spans::INSTS_PER_BLOCK;
use super::update::{NotLocal, Result, Update, require};
use crate::engine::Leaving;
use crate::graph::{Cfg, ControlFlow, ROOT};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Function, Graph, Inst, InstKind};

/// A region that must be analysed may have so many instructions beyond half of the function's.
const BASE_SIZE: usize = 64;

/// The terminators of `head`, the blocks between, and the phis of `tail`. Threads come in only at
/// the head, and leave only at the tail. Outside cycles they may also end on the way.
///
/// So no branch outside has a join inside, none inside has one outside, and a cycle lies either
/// wholly inside or around it all.
#[derive(Clone)]
pub(super) struct Region {
    pub head: u32,
    /// [`NONE`] if all threads end in the region.
    pub tail: u32,
    /// In ascending order, with both ends.
    pub blocks: Table<u32>,
    /// Those of them that only end the thread. Others may come there too, since that bears on nothing.
    /// In a region that is cut, also the targets of the edges that are.
    pub ends: Vec<u32>,
    pub is_cut: bool,
    /// The header of the spanning loop at whose exits it is cut. [`NONE`] if it is cut at long jumps.
    pub span: u32,
    /// Its blocks are numbered by their places, and one more stands for all dead ones outside.
    pub flow: ControlFlow,
}

impl Region {
    /// Whether `block` only stands for the target of an edge that is cut.
    pub fn is_cut_off(&self, block: u32) -> bool {
        self.is_cut && self.ends.contains(&block)
    }

    /// Where the threads go on that stay in the cycle around it.
    pub fn way_out(&self) -> u32 {
        match self.ends.contains(&self.span) {
            true => self.span,
            false => self.tail,
        }
    }

    /// Whether all the threads that come in get to the way out, unless they go to one of the ends.
    pub fn leads_out(&self) -> bool {
        let way_out = self.blocks.binary_search(&self.way_out()).ok();
        let (cfg, way_out) = (&self.flow.cfg, way_out.map(|it| it as u32));
        let leads_there = cfg.predecessors.reached_from(way_out);
        (cfg.search.preorder.iter())
            .all(|&it| leads_there[it] || self.ends.contains(&self.blocks[it]))
    }

    /// Whether an edge leads from one of its own cycles to a bare end.
    fn has_bare_exit_from_cycle(&self) -> bool {
        let places = (self.ends.iter()).filter_map(|it| self.blocks.binary_search(it).ok());
        let mut sources = places.flat_map(|it| &self.flow.cfg.predecessors[it as u32]);
        sources.any(|&it| self.flow.hierarchy().cycle_of(it) != ROOT)
    }
}

/// What a run of the engine is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// All that follows from the edges out of a block.
    Edges,
    /// The verdicts on its phis.
    Phis,
    /// The verdict on the use at this place, of a value that it defines.
    Use(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub block: u32,
    pub need: Need,
    /// In how many cycles the region may lie.
    pub max_depth: u32,
    /// Whether the run could only make things uniform, so that it is sound to do without.
    pub is_optional: bool,
}

impl Request {
    pub fn new(block: u32, need: Need, is_optional: bool) -> Self {
        Self {
            block,
            need,
            max_depth: u32::MAX,
            is_optional,
        }
    }
}

impl<F: Function> Update<'_, F> {
    pub fn serve(&mut self, request: Request) -> Result {
        let is_open = |this: &Self| match request.need {
            Need::Use(index) => {
                let operand = &this.mirror.uses[index];
                operand.is_temporal.is_none() && !this.mirror.values[operand.value].is_divergent
            }
            _ => this.mirror.blocks[request.block].is_live,
        };
        if !is_open(self) {
            return Ok(());
        }
        if let Some(region) = self.find_region(request)? {
            return self.analyze_region(&region);
        }
        match request.need {
            Need::Edges => require(request.is_optional)?,
            Need::Phis => self.assume_join(request.block)?,
            Need::Use(index) => self.set_temporal(index, Some(true)),
        }
        self.give_up_exactness()
    }

    /// `None` if it would be too large.
    fn find_region(&mut self, request: Request) -> Result<Option<Region>> {
        match self.find_region_in(self.place_to_cut(request), request)? {
            None if self.place_to_cut(request).is_some() => self.find_region_in(None, request),
            region => Ok(region),
        }
    }

    /// The same, for a region that may be cut at [this place](Self::place_to_cut).
    fn find_region_in(&mut self, cut: Option<u32>, request: Request) -> Result<Option<Region>> {
        let span = cut.unwrap_or(NONE);
        let limit = match request.is_optional || (self.has_cut && request.need == Need::Phis) {
            true => self.effort,
            false => self.mirror.size() / 2 + BASE_SIZE,
        };
        let function = self.function;
        let is_bare = |block| function.is_bare(block);
        let max_jump = (self.effort / INSTS_PER_BLOCK) as u64;
        if self.has_cut
            && request.need == Need::Phis
            && self.mirror.jump_length(request.block) > max_jump
        {
            return Ok(None);
        }
        let is_large = self.mirror.size() > self.effort;
        let mut search = Search::new(self.mirror, &is_bare, request.max_depth);
        (search.is_full, search.span) = (function.is_full(), span);
        if cut == Some(NONE) {
            search.max_jump = max_jump;
        }
        if is_large && request.need == Need::Phis {
            search.avoid_spans(request.block);
        }
        let found = search.run(request, limit);
        let (mut blocks, ends, size) = (search.blocks, search.ends, search.size);
        let is_cut = search.is_cut;
        self.spend(1 + size / 4)?;
        let Some((head, tail)) = found else {
            return Ok(None);
        };
        let outermost = self.mirror.around(head).outermost;
        if function.is_full() && outermost != NONE && !ends.is_empty() && !is_cut {
            // The region cannot tell whether that exit is divergent, and a later edit may ask.
            self.mirror.blocks[outermost].headed.leaving = Leaving::SomeExits;
            self.mirror.has_unseen_exit = true;
        }
        blocks.sort_unstable();
        self.mirror.mark_places(&blocks);
        let mut successors = Lists::default();
        let place = |block: Block| self.mirror.blocks[block.0].note;
        for &block in blocks.iter() {
            require(!self.mirror.around(block).is_entangled)?;
            let goes_on = block != tail && !ends.contains(&block);
            let own = self.new_successors(block)?.iter().filter(|_| goes_on);
            successors.push(own.map(|&it| place(Block(it))));
        }
        successors.push(std::iter::empty());
        let cfg = Cfg::from_successors(successors, place(Block(head)));
        let mut region = Region {
            head,
            tail,
            blocks,
            ends,
            is_cut,
            span: if is_cut { span } else { NONE },
            flow: ControlFlow::of_cfg(cfg, Vec::new()),
        };
        // In the region alone, LLVM's rules would take an inner cycle for the outermost.
        if !function.is_full() && outermost != NONE && region.has_bare_exit_from_cycle() {
            if span == NONE {
                return self.find_region(Request {
                    max_depth: 0,
                    ..request
                });
            }
            (region.is_cut, region.span) = (true, span);
        }
        if region.is_cut {
            let place = if span == NONE {
                "a long jump"
            } else {
                "a spanning loop"
            };
            log::trace!("the region at block {head} is cut at {place}");
            self.has_cut = true;
        }
        Ok(Some(region))
    }

    /// Finds which blocks are live and which cycles they lie in, now that the `changed` ones have
    /// other edges, and drops their old edges.
    ///
    /// A region has one way in and out under the old edges and the new together. So it has under
    /// either, and all around it stays as it was.
    pub fn update_cycles(&mut self, changed: &[u32]) -> Result {
        let mut pending = changed.to_vec();
        pending.retain(|&it| self.mirror.blocks[it].is_live);
        while let Some(block) = pending.pop() {
            let mut request = Request::new(block, Need::Edges, false);
            let region = loop {
                let region = self.find_region(request)?.ok_or(NotLocal)?;
                let (cfg, depth) = (&region.flow.cfg, self.mirror.around(region.head).depth);
                let way_out = self.mirror.blocks.get(region.way_out() as usize);
                require(way_out.is_none_or(|it| cfg.is_reachable(it.note)))?;
                if depth == 0 || region.leads_out() {
                    break region;
                }
                // The cycle around it has a new exit.
                request.max_depth = depth - 1;
            };
            self.spend(pending.len() / 8)?;
            pending.retain(|&it| {
                it == region.tail
                    || region.is_cut_off(it)
                    || region.blocks.binary_search(&it).is_err()
            });
            self.take_cycles(&region)?;
            self.queues.regions.push_back(region);
        }
        (changed.iter()).for_each(|&block| self.drop_old_edges(block));
        let whole = self.queues.regions.iter().filter(|it| it.span == NONE);
        for &end in whole.flat_map(|it| &it.ends) {
            let blocks = &mut self.mirror.blocks;
            let is_live = (blocks[end].predecessors.iter()).any(|&it| blocks[it].is_live);
            // The target of a long jump would take others with it.
            require(
                is_live || (blocks[end].successors.is_empty() && (self.function.is_bare(end))),
            )?;
            blocks[end].is_live = is_live;
        }
        self.update_surroundings()?;
        // A phi's entries may not match its edges, though neither it nor a live block has changed.
        for &block in changed {
            for target in self.function.successors(Block(block)) {
                let phis = self.function.phis(target.0).map(|it| it.0);
                self.queues.reshaped.extend(phis);
            }
        }
        Ok(())
    }

    fn take_cycles(&mut self, region: &Region) -> Result {
        let (cfg, hierarchy) = (&region.flow.cfg, region.flow.hierarchy());
        let level = self.mirror.blocks[region.head].cycle;
        let mut unsettled = Table::default();
        for (&block, place) in region.blocks.iter().zip(0..) {
            if region.ends.contains(&block) {
                continue;
            }
            let is_live = cfg.is_reachable(place);
            let cycle = match hierarchy.cycles[hierarchy.cycle_of(place)].header {
                _ if !is_live => NONE,
                NONE => level,
                header => region.blocks[header],
            };
            let data = &mut self.mirror.blocks[block];
            if (data.is_live, data.cycle, cycle) != (is_live, level, level) {
                unsettled.push(block);
            }
            (data.is_live, data.may_revive, data.cycle) = (is_live, false, cycle);
            data.is_join = data.is_join.filter(|_| block == region.head);
        }
        // Until the region has been analysed, a use outside one of its cycles has to wait.
        let block_of = |place| region.blocks[place];
        (self.mirror).copy_cycles(hierarchy, level, Leaving::SomeExits, block_of);
        // The header of a spanning loop keeps its one back edge.
        for &block in region.blocks.iter() {
            if block != region.head && block != region.span {
                self.unsettle_phis(block)?;
            }
        }
        unsettled.iter().try_for_each(|&it| self.unsettle_block(it))
    }

    /// The edges into `block` may have changed, or whether they are live.
    pub fn unsettle_phis(&mut self, block: u32) -> Result {
        for phi in self.function.phis(block) {
            let data = self.mirror.insts.get(phi.index()).ok_or(NotLocal)?;
            require(data.block == block && data.kind == InstKind::Phi)?;
            data.uses.clone().for_each(|it| self.set_temporal(it, None));
            self.queues.reshaped.push(phi.0);
        }
        Ok(())
    }

    /// `block` may lie in other cycles, or have died or come to life.
    pub fn unsettle_block(&mut self, block: u32) -> Result {
        self.queues.branches.push(block);
        self.mirror.list_outside(block);
        for inst in self.function.insts(Block(block)) {
            self.require_in(inst, block)?;
            self.unsettle(inst.0)?;
        }
        Ok(())
    }

    /// Fails if no edit has told that `inst` is in `block`.
    pub fn require_in(&self, inst: Inst, block: u32) -> Result {
        require((self.mirror.insts.get(inst.index())).is_some_and(|it| it.block == block))
    }
}

impl Mirror {
    /// Whether a divergent branch in `block` leads from a cycle straight to a block in none.
    pub fn is_divergent_exit(&self, block: u32) -> bool {
        let data = &self.blocks[block];
        let is_outside = |&it: &u32| self.blocks[it].cycle == NONE;
        data.cycle != NONE
            && data.parts_threads
            && data.num_old_edges == 0
            && data.successors.iter().any(is_outside)
    }

    /// Marks `blocks`, each with its place among them. Returns the stamp.
    pub fn mark_places(&mut self, blocks: &[u32]) -> u32 {
        let stamp = self.new_stamp();
        for (&block, place) in blocks.iter().zip(0..) {
            (self.blocks[block].mark, self.blocks[block].note) = (stamp, place);
        }
        stamp
    }
}
