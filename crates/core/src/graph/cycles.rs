//! The public view of a cycle hierarchy.

use std::marker::PhantomData;

use super::{Cfg, Hierarchy, ROOT};
use crate::table::Lists;
use crate::{Block, Cycle, Graph};

/// The cycles of a graph, as LLVM finds them.
///
/// A cycle is a maximal strongly connected region. Its header is the entry that a depth-first
/// search reaches first, and its children are the cycles that remain without the header.
/// Unreachable blocks lie in no cycle.
#[derive(Clone, Debug)]
pub struct Cycles<'g> {
    pub(crate) hierarchy: Hierarchy,
    /// The blocks by their innermost cycle, so that a cycle's blocks are one run of the pool.
    pub(crate) members: Lists,
    pub(crate) graph: PhantomData<&'g ()>,
}

impl Cycle {
    /// The public id of a hierarchy's cycle. The root has none.
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        number.checked_sub(1).map(Self)
    }

    fn number(self) -> u32 {
        self.0 + 1
    }
}

impl<'g> Cycles<'g> {
    /// Finds the cycles of `graph`, which cannot change while they live.
    pub fn new(graph: &'g impl Graph) -> Self {
        Self::from_hierarchy(Hierarchy::of_search(&Cfg::new(graph)))
    }

    pub(crate) fn from_hierarchy(hierarchy: Hierarchy) -> Self {
        let blocks = hierarchy
            .blocks
            .iter()
            .map(|block| block.innermost)
            .zip(0..);
        let members = match hierarchy.count() {
            1 => Lists::default(),
            count => Lists::group(count, blocks.filter(|&(cycle, _)| cycle != ROOT)),
        };
        Self {
            hierarchy,
            members,
            graph: PhantomData,
        }
    }

    /// Every cycle, each before those inside it. Their indices count up from 0.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cycle> + DoubleEndedIterator + use<> {
        (0..self.hierarchy.count() - 1).map(Cycle)
    }

    /// The innermost cycle around `block`.
    pub fn innermost(&self, block: Block) -> Option<Cycle> {
        Cycle::from_number(self.hierarchy.cycle_of(block.0))
    }

    /// The cycle directly around `cycle`.
    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        Cycle::from_number(self.hierarchy.tree.parent(cycle.number()))
    }

    /// 1 for an outermost cycle, 2 for its children, and so on.
    pub fn depth(&self, cycle: Cycle) -> usize {
        self.hierarchy.tree.depth(cycle.number()) as usize
    }

    /// The entry that the search reached first.
    pub fn header(&self, cycle: Cycle) -> Block {
        Block(self.hierarchy.cycles[cycle.number()].header)
    }

    /// Whether the header is the only entry.
    pub fn is_reducible(&self, cycle: Cycle) -> bool {
        !self.hierarchy.is_irreducible(cycle.number())
    }

    /// Whether `block` lies in `cycle`, at any depth.
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.hierarchy.contains(cycle.number(), block.0)
    }

    /// Whether control can come to `block` from outside `cycle`, which holds it.
    pub fn is_entry(&self, cycle: Cycle, block: Block) -> bool {
        self.contains(cycle, block) && self.hierarchy.blocks[block.0].entered_from < cycle.number()
    }

    /// The blocks of `cycle`, at any depth.
    pub fn blocks(&self, cycle: Cycle) -> impl ExactSizeIterator<Item = Block> {
        let last = self.hierarchy.cycles[cycle.number()].end - 1;
        let run = self.members.range(cycle.number()).start..self.members.range(last).end;
        self.members.pool().slice(run).iter().copied().map(Block)
    }
}
