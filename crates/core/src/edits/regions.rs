//! Regions with one way in and one way out, and the cycles of those whose edges have changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::mirror::Mirror;
use super::update::{NotLocal, Result, Update, require};
use crate::engine::Leaving;
use crate::graph::{Cfg, ControlFlow, ROOT};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Function, Graph, InstKind};

/// A region that must be analysed may have so many instructions beyond half of the function's.
const BASE_SIZE: usize = 64;
/// Most functions have one block that returns.
const MAX_BARE_ENDS: usize = 8;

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
    pub bare_ends: Vec<u32>,
    /// Its blocks are numbered by their places, and one more stands for all dead ones outside.
    pub flow: ControlFlow,
}

impl Region {
    /// Whether an edge leads from one of its own cycles to a bare end.
    fn has_bare_exit_from_cycle(&self) -> bool {
        let places = (self.bare_ends.iter()).filter_map(|it| self.blocks.binary_search(it).ok());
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
        require(request.is_optional)?;
        if let Need::Use(index) = request.need {
            self.set_temporal(index, Some(true));
        }
        self.give_up_exactness()
    }

    /// `None` if it would be too large.
    fn find_region(&mut self, request: Request) -> Result<Option<Region>> {
        let limit = match request.is_optional {
            true => self.effort,
            false => self.mirror.size() / 2 + BASE_SIZE,
        };
        let function = self.function;
        let is_bare = |block: u32| {
            let is_bare =
                |it| function.kind(it) != InstKind::Phi && function.operands(it).count() == 0;
            (block as usize) < function.num_blocks() && function.insts(Block(block)).all(is_bare)
        };
        let mut search = Search::new(self.mirror, &is_bare, request.max_depth);
        search.is_full = function.is_full();
        let ends = search.run(request, limit);
        let (mut blocks, bare_ends, size) = (search.blocks, search.bare_ends, search.size);
        self.spend(1 + size / 4)?;
        let Some((head, tail)) = ends else {
            return Ok(None);
        };
        let outermost = self.mirror.around(head).outermost;
        if function.is_full() && outermost != NONE && !bare_ends.is_empty() {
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
            let own = self.new_successors(block)?.iter().filter(|_| block != tail);
            successors.push(own.map(|&it| place(Block(it))));
        }
        successors.push(std::iter::empty());
        let cfg = Cfg::from_successors(successors, place(Block(head)));
        let region = Region {
            head,
            tail,
            blocks,
            bare_ends,
            flow: ControlFlow::of_cfg(cfg, Vec::new()),
        };
        // In the region alone, LLVM's rules would take an inner cycle for the outermost.
        if !function.is_full() && outermost != NONE && region.has_bare_exit_from_cycle() {
            return self.find_region(Request {
                max_depth: 0,
                ..request
            });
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
                let tail = (region.tail != NONE).then(|| self.mirror.blocks[region.tail].note);
                require(tail.is_none_or(|it| cfg.is_reachable(it)))?;
                let all_lead_to_tail = || {
                    let leads_there = cfg.predecessors.reached_from(tail);
                    (cfg.search.preorder.iter())
                        .all(|&it| leads_there[it] || region.bare_ends.contains(&region.blocks[it]))
                };
                if depth == 0 || all_lead_to_tail() {
                    break region;
                }
                // The cycle around it has a new exit.
                request.max_depth = depth - 1;
            };
            self.spend(pending.len() / 8)?;
            pending.retain(|&it| it == region.tail || region.blocks.binary_search(&it).is_err());
            self.take_cycles(&region)?;
            self.queues.regions.push_back(region);
        }
        (changed.iter()).for_each(|&block| self.drop_old_edges(block));
        for &end in self.queues.regions.iter().flat_map(|it| &it.bare_ends) {
            let blocks = &mut self.mirror.blocks;
            blocks[end].is_live = blocks[end]
                .predecessors
                .iter()
                .any(|&it| blocks[it].is_live);
        }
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
            if region.bare_ends.contains(&block) {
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
        for &block in region.blocks.iter().filter(|&&it| it != region.head) {
            for phi in self.function.phis(block) {
                let data = self.mirror.insts.get(phi.index()).ok_or(NotLocal)?;
                require(data.block == block && data.kind == InstKind::Phi)?;
                data.uses.clone().for_each(|it| self.set_temporal(it, None));
                self.queues.reshaped.push(phi.0);
            }
        }
        for &block in unsettled.iter() {
            self.queues.branches.push(block);
            for inst in self.function.insts(Block(block)) {
                require((self.mirror.insts.get(inst.index())).is_some_and(|it| it.block == block))?;
                self.unsettle(inst.0)?;
            }
        }
        Ok(())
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

/// Grows a set of blocks until all but one have their predecessors in it, and all but one their
/// successors. The ranks say which to leave for last.
struct Search<'a> {
    mirror: &'a mut Mirror,
    /// Whether a block has no phis and reads no value.
    is_bare: &'a dyn Fn(u32) -> bool,
    /// Only LLVM's rules make something of an exit from a cycle to such a block.
    is_full: bool,
    stamp: u32,
    max_depth: u32,
    blocks: Table<u32>,
    bare_ends: Vec<u32>,
    /// The blocks whose predecessors, and whose successors, have not been added.
    backward: BinaryHeap<(u64, u32)>,
    forward: BinaryHeap<Reverse<(u64, u32)>>,
    /// The edges and instructions between the ends.
    size: usize,
}

impl<'a> Search<'a> {
    fn new(mirror: &'a mut Mirror, is_bare: &'a dyn Fn(u32) -> bool, max_depth: u32) -> Self {
        Self {
            stamp: mirror.new_stamp(),
            mirror,
            is_bare,
            is_full: false,
            max_depth,
            blocks: Table::default(),
            bare_ends: Vec::new(),
            backward: BinaryHeap::with_capacity(16),
            forward: BinaryHeap::with_capacity(16),
            size: 0,
        }
    }

    /// Returns the head and the tail, unless the size gets beyond `limit`.
    fn run(&mut self, request: Request, limit: usize) -> Option<(u32, u32)> {
        self.add(request.block);
        match request.need {
            Need::Phis => self.go_backward()?,
            Need::Edges | Need::Use(_) => self.go_forward()?,
        }
        while self.size <= limit {
            let head = self.backward.peek()?.1;
            let tail = self.forward.peek().map_or(NONE, |it| it.0.1);
            if self.forward.len() > 1 {
                self.go_forward()?;
            } else if self.backward.len() > 1 || !self.can_start(head, tail) {
                self.go_backward()?;
            } else if self.can_end(head, tail) {
                return Some((head, tail));
            } else if tail == NONE {
                self.go_backward()?;
            } else {
                self.go_forward()?;
            }
        }
        None
    }

    fn has(&self, block: u32) -> bool {
        self.mirror.blocks[block].mark == self.stamp
    }

    fn can_start(&mut self, head: u32, tail: u32) -> bool {
        let data = &self.mirror.blocks[head];
        self.size += data.predecessors.len() / 8;
        data.is_live
            && head != tail
            && (data.predecessors.iter()).all(|&it| it == tail || !self.has(it))
    }

    fn can_end(&mut self, head: u32, tail: u32) -> bool {
        let (mirror, level) = (&*self.mirror, self.mirror.blocks[head].cycle);
        let cycle = mirror.cycle(level);
        let is_way_out = |tail: u32| {
            let data = &mirror.blocks[tail];
            data.is_live
                && data.cycle == level
                && (data.successors.iter()).all(|&it| it == head || !self.has(it))
        };
        let fits = if tail == NONE {
            level == NONE
        } else {
            is_way_out(tail)
        };
        if !fits || cycle.within_irreducible || cycle.depth > self.max_depth {
            return false;
        }
        let may_end = self.is_full || self.llvm_ignores_bare_ends(level);
        let is_ignored = |block: &u32| may_end && self.bare_ends.contains(block);
        let mut live =
            (self.blocks.iter()).filter(|&it| mirror.blocks[*it].is_live && !is_ignored(it));
        let has_exit = level != NONE && live.any(|&it| !mirror.contains(level, it));
        if has_exit {
            self.max_depth = cycle.depth - 1;
        }
        !has_exit
    }

    /// LLVM's rules make one thing of an exit to a bare end: they may mark all uses outside the
    /// outermost cycle. That is nothing new if an exit outside the region has the same effect.
    fn llvm_ignores_bare_ends(&self, level: u32) -> bool {
        let mirror = &*self.mirror;
        let outermost = mirror.cycle(level).outermost;
        let is_other_exit = |block: u32| {
            !self.has(block)
                && mirror.is_divergent_exit(block)
                && mirror.around(block).outermost == outermost
        };
        let cycle = mirror.cycle(outermost);
        cycle.leaving == Leaving::AllUses
            && cycle.divergent_exit.is_some_and(is_other_exit)
            && !mirror.has_irreducible_cycle
    }

    fn add(&mut self, block: u32) {
        let data = &mut self.mirror.blocks[block];
        if std::mem::replace(&mut data.mark, self.stamp) != self.stamp {
            data.note = 0;
            self.blocks.push(block);
            let is_shared_end =
                data.is_live && data.successors.is_empty() && data.predecessors.len() > 1;
            if is_shared_end && self.bare_ends.len() < MAX_BARE_ENDS && (self.is_bare)(block) {
                return self.bare_ends.push(block);
            }
            self.backward.push((data.rank, block));
            self.forward.push(Reverse((data.rank, block)));
        }
    }

    /// Counts the instructions of `block` once it is neither end.
    fn pass(&mut self, block: u32, edges: usize) {
        let data = &mut self.mirror.blocks[block];
        let is_between = std::mem::replace(&mut data.note, 1) == 1;
        self.size += edges
            + if is_between {
                data.num_insts as usize
            } else {
                0
            };
    }

    fn go_forward(&mut self) -> Option<()> {
        let Reverse((_, block)) = self.forward.pop()?;
        let count = self.mirror.blocks[block].successors.len();
        self.pass(block, count);
        (0..count).for_each(|at| self.add(self.mirror.blocks[block].successors[at]));
        Some(())
    }

    /// Fails at the entry, to which threads come by no edge.
    fn go_backward(&mut self) -> Option<()> {
        let (_, block) = self.backward.pop().filter(|it| it.1 != self.mirror.entry)?;
        let count = self.mirror.blocks[block].predecessors.len();
        self.pass(block, count / 8);
        for position in 0..count {
            let source = self.mirror.blocks[block].predecessors[position];
            if self.mirror.blocks[source].is_live || self.mirror.blocks[source].may_revive {
                self.add(source);
            }
        }
        Some(())
    }
}
