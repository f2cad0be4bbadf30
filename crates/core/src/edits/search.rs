//! The search for the smallest region around a block.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::mirror::Mirror;
use super::regions::{Need, Request};
use crate::engine::Leaving;
use crate::support::{NONE, Table};

/// Most functions have one block that returns.
const MAX_BARE_ENDS: usize = 8;

/// Grows a set of blocks until all but one have their predecessors in it, and all but one their
/// successors. The ranks say which to leave for last.
pub(super) struct Search<'a> {
    mirror: &'a mut Mirror,
    /// Whether a block has no phis and reads no value.
    is_bare: &'a dyn Fn(u32) -> bool,
    /// Only LLVM's rules make something of an exit from a cycle to such a block.
    pub is_full: bool,
    /// The header of a spanning loop at whose exits and back edge the search stops, or [`NONE`].
    pub span: u32,
    /// Outside such a loop, it stops at a long jump over more than so many blocks.
    pub max_jump: u64,
    /// Whether it has stopped at either, and not just at bare ends that bear on nothing.
    pub is_cut: bool,
    /// Whether that header is among the ends.
    pub has_latch: bool,
    /// It gives up at a spanning loop that lies deeper than this.
    max_span_depth: u32,
    has_given_up: bool,
    stamp: u32,
    max_depth: u32,
    pub blocks: Table<u32>,
    pub ends: Vec<u32>,
    /// The blocks whose predecessors, and whose successors, have not been added.
    backward: BinaryHeap<(u64, u32)>,
    forward: BinaryHeap<Reverse<(u64, u32)>>,
    /// The edges and instructions between the ends.
    pub size: usize,
}

impl<'a> Search<'a> {
    pub fn new(mirror: &'a mut Mirror, is_bare: &'a dyn Fn(u32) -> bool, max_depth: u32) -> Self {
        Self {
            stamp: mirror.new_stamp(),
            mirror,
            is_bare,
            is_full: false,
            span: NONE,
            max_jump: u64::MAX,
            is_cut: false,
            has_latch: false,
            max_span_depth: u32::MAX,
            has_given_up: false,
            max_depth,
            blocks: Table::default(),
            ends: Vec::new(),
            backward: BinaryHeap::with_capacity(16),
            forward: BinaryHeap::with_capacity(16),
            size: 0,
        }
    }

    /// Has it give up at any spanning loop that `block` lies outside of.
    pub fn avoid_spans(&mut self, block: u32) {
        self.max_span_depth = self.mirror.span_depth(block);
    }

    /// Returns the head and the tail, unless the size gets beyond `limit`.
    pub fn run(&mut self, request: Request, limit: usize) -> Option<(u32, u32)> {
        self.add(request.block);
        match request.need {
            Need::Phis => self.go_backward()?,
            Need::Edges | Need::Use(_) => self.go_forward()?,
        }
        while self.size <= limit && !self.has_given_up {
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
        let fits = match (tail, self.has_latch) {
            (NONE, true) => level == self.span,
            (NONE, false) => level == NONE,
            _ => !self.has_latch && is_way_out(tail),
        };
        if !fits || cycle.within_irreducible || cycle.depth > self.max_depth {
            return false;
        }
        let may_end = self.is_full || self.llvm_ignores_bare_ends(level);
        let is_cut = self.is_cut || (self.span != NONE && !may_end && !self.ends.is_empty());
        let is_ignored = |block: &u32| (may_end || is_cut) && self.ends.contains(block);
        let mut live =
            (self.blocks.iter()).filter(|&it| mirror.blocks[*it].is_live && !is_ignored(it));
        let has_exit = level != NONE && live.any(|&it| !mirror.contains(level, it));
        if has_exit {
            self.max_depth = cycle.depth - 1;
        }
        self.is_cut = is_cut;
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
        if !self.take(block) {
            return;
        }
        let data = &self.mirror.blocks[block];
        if self.is_bare_end(block) {
            self.ends.push(block);
        } else if self.span != NONE && self.mirror.is_beyond(self.span, block) {
            self.is_cut = true;
            self.ends.push(block);
        } else {
            self.has_given_up |= self.max_span_depth != u32::MAX
                && self.mirror.span_depth(block) > self.max_span_depth;
            self.backward.push((data.rank, block));
            self.forward.push(Reverse((data.rank, block)));
        }
    }

    /// Puts `block` into the set, and returns whether it is new there.
    fn take(&mut self, block: u32) -> bool {
        let data = &mut self.mirror.blocks[block];
        let is_new = std::mem::replace(&mut data.mark, self.stamp) != self.stamp;
        if is_new {
            data.note = 0;
            self.blocks.push(block);
        }
        is_new
    }

    /// Any edge counts if a long one has the same target, since a region would hold both.
    /// A bare end costs no exactness, so the edge to one is not cut.
    fn is_long_jump(&mut self, from: u32, to: u32) -> bool {
        if self.max_jump == u64::MAX || self.has(to) {
            return false;
        }
        let length = self.mirror.jump_length(to);
        length > self.max_jump
            && !self.is_bare_end(to)
            && self.mirror.is_epilogue(from, to, length, &mut self.size)
    }

    fn is_bare_end(&self, block: u32) -> bool {
        let data = &self.mirror.blocks[block];
        let is_shared_end =
            data.is_live && data.successors.is_empty() && data.predecessors.len() > 1;
        is_shared_end && self.ends.len() < MAX_BARE_ENDS && (self.is_bare)(block)
    }

    /// The jump leaves all cycles, so the region must hold those.
    fn end_at_jump(&mut self, target: u32) {
        self.take(target);
        self.ends.push(target);
        (self.is_cut, self.max_depth) = (true, 0);
    }

    /// Ends the region at the back edge of the spanning loop. Fails if another block has one too,
    /// since threads could then meet at the header.
    fn end_at_header(&mut self, latch: u32) -> Option<()> {
        let (mirror, header) = (&*self.mirror, self.span);
        let is_latch = |&&it: &&u32| mirror.blocks[it].may_revive || mirror.contains(header, it);
        let mut latches = mirror.blocks[header].predecessors.iter().filter(is_latch);
        latches.all(|&it| it == latch).then_some(())?;
        if !std::mem::replace(&mut self.has_latch, true) {
            self.take(header).then_some(())?;
            self.is_cut = true;
            self.ends.push(header);
        }
        Some(())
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
        for position in 0..count {
            let target = self.mirror.blocks[block].successors[position];
            if target == self.span {
                self.end_at_header(block)?;
            } else if self.is_long_jump(block, target) {
                self.end_at_jump(target);
            } else {
                self.add(target);
            }
        }
        Some(())
    }

    /// Fails at the entry, to which threads come by no edge, and at the header of the spanning loop.
    fn go_backward(&mut self) -> Option<()> {
        let (_, block) =
            (self.backward.pop()).filter(|it| it.1 != self.mirror.entry && it.1 != self.span)?;
        let count = self.mirror.blocks[block].predecessors.len();
        self.pass(block, count / 8);
        for position in 0..count {
            let source = self.mirror.blocks[block].predecessors[position];
            if self.mirror.blocks[source].is_live || self.mirror.blocks[source].may_revive {
                self.has_given_up |= self.is_cut && self.ends.contains(&source);
                self.add(source);
            }
        }
        Some(())
    }
}
