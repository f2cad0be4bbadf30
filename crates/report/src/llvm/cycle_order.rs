//! The order in which LLVM lists cycles and their blocks. It has no meaning, but tests match it.

use wavelens_core::{Block, Cycle, Cycles, Graph, Listing};

use super::Dialect;
use crate::counts::blocks;

#[derive(Clone, Copy)]
enum Member {
    Block(Block),
    Child(Cycle),
}

/// A block can be an entry of many nested cycles, and is looked at again for each. After so many
/// looks, the remaining cycles list their blocks in the function's order.
const MOST_LOOKS: usize = 1 << 24;

#[derive(Clone, Default)]
struct Contents {
    /// The header first, then as a backward search from the latches finds them.
    members: Vec<Member>,
}

pub(super) struct CycleOrder<'a> {
    cycles: &'a Cycles<'a>,
    contents: Vec<Contents>,
    outermost: Vec<Cycle>,
}

/// What it takes to list the members of each cycle, from the inside out.
struct Gatherer<'a> {
    cycles: &'a Cycles<'a>,
    predecessors: Vec<Vec<Block>>,
    /// For each cycle: its children in order, its own blocks, and its entries until its parent
    /// takes them over.
    children: Vec<Vec<Cycle>>,
    own_blocks: Vec<Vec<Block>>,
    entries: Vec<Vec<Block>>,
    /// A child counts as listed by its header.
    is_listed: Vec<bool>,
    looks: usize,
}

impl<'a> Gatherer<'a> {
    fn new(graph: &impl Graph, cycles: &'a Cycles<'a>, dialect: Dialect) -> Self {
        let count = cycles.iter().len();
        let mut this = Self {
            cycles,
            predecessors: vec![Vec::new(); graph.num_blocks()],
            children: vec![Vec::new(); count],
            own_blocks: vec![Vec::new(); count],
            entries: vec![Vec::new(); count],
            is_listed: vec![false; graph.num_blocks()],
            looks: 0,
        };
        for block in blocks(graph) {
            graph
                .successors(block)
                .for_each(|successor| this.predecessors[successor.index()].push(block));
            cycles
                .innermost(block)
                .inspect(|cycle| this.own_blocks[cycle.index()].push(block));
        }
        // In LLVM IR, a list of predecessors starts with the last one that was read.
        if dialect == Dialect::Ir {
            this.predecessors.iter_mut().for_each(|list| list.reverse());
        }
        for cycle in cycles.iter() {
            cycles
                .parent(cycle)
                .inspect(|parent| this.children[parent.index()].push(cycle));
        }
        this
    }

    fn gather(&mut self, cycle: Cycle) -> Contents {
        let cycles = self.cycles;
        let (header, children) = (cycles.header(cycle), &self.children[cycle.index()]);
        let mut members = vec![Member::Block(header)];
        if self.looks > MOST_LOOKS {
            let others = self.own_blocks[cycle.index()]
                .iter()
                .filter(|&&block| block != header);
            members.extend(
                others
                    .copied()
                    .map(Member::Block)
                    .chain(children.iter().copied().map(Member::Child)),
            );
            return Contents { members };
        }
        let mut entries = vec![header];
        let inside = |block: Block| {
            self.predecessors[block.index()]
                .iter()
                .copied()
                .filter(|&source| cycles.contains(cycle, source))
        };
        let mut pending: Vec<Block> = inside(header).collect();
        while let Some(block) = pending.pop() {
            // A cycle's descendants follow it directly.
            let child = children
                [..children.partition_point(|&child| Some(child) <= cycles.innermost(block))]
                .last()
                .copied();
            let first = child.map_or(block, |child| cycles.header(child));
            if block == header || std::mem::replace(&mut self.is_listed[first.index()], true) {
                continue;
            }
            members.push(child.map_or(Member::Block(block), Member::Child));
            for entry in child.map_or_else(
                || vec![block],
                |child| std::mem::take(&mut self.entries[child.index()]),
            ) {
                self.looks += self.predecessors[entry.index()].len();
                pending.extend(inside(entry));
                entries.extend(cycles.is_entry(cycle, entry).then_some(entry));
            }
        }
        self.entries[cycle.index()] = entries;
        Contents { members }
    }
}

impl<'a> CycleOrder<'a> {
    pub fn new(graph: &impl Graph, cycles: &'a Cycles<'a>, dialect: Dialect) -> Self {
        let mut this = Self {
            cycles,
            contents: vec![Contents::default(); cycles.iter().len()],
            outermost: Vec::new(),
        };
        let mut gatherer = Gatherer::new(graph, cycles, dialect);
        let mut place = vec![0; this.contents.len()];
        for cycle in in_search_order(graph, cycles).into_iter().rev() {
            let contents = gatherer.gather(cycle);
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
        let mut entries = format!("depth={}: entries(", self.cycles.depth(cycle)).into_bytes();
        let mut others = vec![b')'];
        let mut pending = vec![Member::Child(cycle)];
        while let Some(member) = pending.pop() {
            match member {
                Member::Child(child) => {
                    pending.extend(self.contents[child.index()].members.iter().rev())
                }
                Member::Block(block) => {
                    let text = if self.cycles.is_entry(cycle, block) {
                        &mut entries
                    } else {
                        &mut others
                    };
                    text.extend((block != self.cycles.header(cycle)).then_some(b' '));
                    text.extend_from_slice(&function.block_name(block));
                }
            }
        }
        [entries, others].concat()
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
