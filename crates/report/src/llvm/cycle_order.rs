//! The order in which LLVM lists cycles and their blocks. It has no meaning, but tests match it.

use wavelens_core::{Block, Cycle, Cycles, Graph, Listing};

use super::Dialect;
use crate::counts::blocks;

#[derive(Clone, Copy)]
enum Member {
    Block(Block),
    Child(Cycle),
}

#[derive(Clone, Default)]
struct Contents {
    /// The header first, then as a backward search from the latches finds them.
    members: Vec<Member>,
    entries: Vec<Block>,
}

pub(super) struct CycleOrder<'a> {
    cycles: &'a Cycles<'a>,
    contents: Vec<Contents>,
    outermost: Vec<Cycle>,
}

impl<'a> CycleOrder<'a> {
    pub fn new(graph: &impl Graph, cycles: &'a Cycles<'a>, dialect: Dialect) -> Self {
        let mut this = Self {
            cycles,
            contents: vec![Contents::default(); cycles.iter().len()],
            outermost: Vec::new(),
        };
        let mut predecessors = vec![Vec::new(); graph.num_blocks()];
        for block in blocks(graph) {
            graph
                .successors(block)
                .for_each(|successor| predecessors[successor.index()].push(block));
        }
        // In LLVM IR, a list of predecessors starts with the last one that was read.
        if dialect == Dialect::Ir {
            predecessors.iter_mut().for_each(|list| list.reverse());
        }
        let mut is_listed = vec![false; graph.num_blocks()];
        let mut place = vec![0; this.contents.len()];
        for cycle in in_search_order(graph, cycles).into_iter().rev() {
            let contents = this.gather(cycle, &predecessors, &mut is_listed);
            // A cycle counts as outermost until its parent is found. The last one fills its place.
            for child in contents.children() {
                this.outermost.swap_remove(place[child.index()]);
                if let Some(moved) = this.outermost.get(place[child.index()]) {
                    place[moved.index()] = place[child.index()];
                }
            }
            place[cycle.index()] = this.outermost.len();
            this.outermost.push(cycle);
            this.contents[cycle.index()] = contents;
        }
        this
    }

    /// A child counts as listed by its header.
    fn gather(
        &self,
        cycle: Cycle,
        predecessors: &[Vec<Block>],
        is_listed: &mut [bool],
    ) -> Contents {
        let cycles = self.cycles;
        let header = cycles.header(cycle);
        let mut contents = Contents {
            members: vec![Member::Block(header)],
            entries: vec![header],
        };
        let inside = |block: Block| {
            predecessors[block.index()]
                .iter()
                .copied()
                .filter(|&source| cycles.contains(cycle, source))
        };
        let mut pending: Vec<Block> = inside(header).collect();
        while let Some(block) = pending.pop() {
            let around =
                std::iter::successors(cycles.innermost(block), |&inner| cycles.parent(inner));
            let child = around.take_while(|&inner| inner != cycle).last();
            let first = child.map_or(block, |child| cycles.header(child));
            if block == header || std::mem::replace(&mut is_listed[first.index()], true) {
                continue;
            }
            contents
                .members
                .push(child.map_or(Member::Block(block), Member::Child));
            for &entry in child.map_or(&[block][..], |child| &self.contents[child.index()].entries)
            {
                pending.extend(inside(entry));
                contents
                    .entries
                    .extend(cycles.is_entry(cycle, entry).then_some(entry));
            }
        }
        contents
    }

    /// Every cycle, each followed by its descendants.
    pub fn cycles(&self) -> impl Iterator<Item = Cycle> {
        let mut pending: Vec<Cycle> = self.outermost.iter().rev().copied().collect();
        std::iter::from_fn(move || {
            let cycle = pending.pop()?;
            pending.extend(self.contents[cycle.index()].children().rev());
            Some(cycle)
        })
    }

    /// Such as `depth=1: entries(header) latch body`.
    pub fn describe(&self, function: &impl Listing, cycle: Cycle) -> Vec<u8> {
        let entries: Vec<_> = self.contents[cycle.index()]
            .entries
            .iter()
            .map(|&entry| function.block_name(entry))
            .collect();
        let mut text = format!("depth={}: entries(", self.cycles.depth(cycle)).into_bytes();
        text.extend(entries.join(&b' '));
        text.push(b')');
        let mut pending = vec![Member::Child(cycle)];
        while let Some(member) = pending.pop() {
            match member {
                Member::Child(child) => {
                    pending.extend(self.contents[child.index()].members.iter().rev())
                }
                Member::Block(block) if self.cycles.is_entry(cycle, block) => {}
                Member::Block(block) => {
                    text.push(b' ');
                    text.extend_from_slice(&function.block_name(block));
                }
            }
        }
        text
    }
}

impl Contents {
    fn children(&self) -> impl DoubleEndedIterator<Item = Cycle> {
        self.members.iter().filter_map(|member| match *member {
            Member::Child(child) => Some(child),
            Member::Block(_) => None,
        })
    }
}

/// The cycles in the order in which a search that takes the last successor first meets their headers.
fn in_search_order(graph: &impl Graph, cycles: &Cycles<'_>) -> Vec<Cycle> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; graph.num_blocks()];
    let mut pending = vec![graph.entry()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_seen[block.index()], true) {
            order.extend(
                cycles
                    .innermost(block)
                    .filter(|&cycle| cycles.header(cycle) == block),
            );
            pending.extend(graph.successors(block));
        }
    }
    order
}
