//! The public view of a cycle hierarchy.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Cfg, Hierarchy, ROOT};
use crate::support::Lists;
use crate::{Block, Cycle, Graph};

/// The cycles of a graph, as LLVM finds them.
///
/// A cycle is a maximal strongly connected region. Its header is the entry that a depth-first
/// search reaches first, and its children are the cycles that remain without the header.
/// Unreachable blocks lie in no cycle.
#[derive(Clone, Debug)]
pub struct Cycles<'g> {
    /// Most functions have no cycle, and then nothing is kept.
    nest: Option<Arc<Nest>>,
    graph: PhantomData<&'g ()>,
}

#[derive(Clone, Debug)]
struct Nest {
    hierarchy: Hierarchy,
    /// The blocks by their innermost cycle, so that a cycle's blocks are one run of the pool.
    members: Lists,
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
    /// [`Graph`] has an example.
    pub fn new(graph: &'g impl Graph) -> Self {
        Self::from_hierarchy(Hierarchy::of_search(&Cfg::new(graph)))
    }

    pub(crate) const NONE: Self = Self {
        nest: None,
        graph: PhantomData,
    };

    pub(crate) fn from_hierarchy(hierarchy: Hierarchy) -> Self {
        if hierarchy.count() == 1 {
            return Self::NONE;
        }
        let innermost = hierarchy.blocks.iter().map(|block| block.innermost);
        let blocks = innermost.zip(0..).filter(|&(cycle, _)| cycle != ROOT);
        let members = Lists::group(hierarchy.count(), blocks);
        Self {
            nest: Some(Arc::new(Nest { hierarchy, members })),
            graph: PhantomData,
        }
    }

    /// Nothing if there is no cycle.
    pub(super) fn hierarchy(&self) -> Option<&Hierarchy> {
        Some(&self.nest.as_ref()?.hierarchy)
    }

    /// Cuts the borrow of the graph.
    #[inline]
    pub(crate) fn detach(self) -> Cycles<'static> {
        Cycles {
            nest: self.nest,
            graph: PhantomData,
        }
    }

    pub(crate) fn equals(&self, other: &Self) -> bool {
        fn parts(nest: &Nest) -> impl PartialEq {
            (&*nest.hierarchy.cycles, &*nest.hierarchy.blocks)
        }
        self.nest.as_deref().map(parts) == other.nest.as_deref().map(parts)
    }

    /// For the methods that are given one of the cycles.
    fn nest(&self) -> &Nest {
        self.nest.as_ref().expect("the cycle is of another graph")
    }

    /// Every cycle, each before those inside it. Their indices count up from 0.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cycle> + DoubleEndedIterator + use<> {
        let count = self.nest.as_ref().map_or(0, |it| it.hierarchy.count() - 1);
        (0..count).map(Cycle)
    }

    /// The innermost cycle around `block`.
    pub fn innermost(&self, block: Block) -> Option<Cycle> {
        Cycle::from_number(self.nest.as_ref()?.hierarchy.cycle_of(block.0))
    }

    /// The cycle directly around `cycle`.
    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        Cycle::from_number(self.nest().hierarchy.tree.parent(cycle.number()))
    }

    /// 1 for an outermost cycle, 2 for its children, and so on.
    pub fn depth(&self, cycle: Cycle) -> usize {
        self.nest().hierarchy.tree.depth(cycle.number()) as usize
    }

    /// The entry that the search reached first.
    pub fn header(&self, cycle: Cycle) -> Block {
        Block(self.nest().hierarchy.cycles[cycle.number()].header)
    }

    /// Whether the header is the only entry.
    pub fn is_reducible(&self, cycle: Cycle) -> bool {
        !self.nest().hierarchy.is_irreducible(cycle.number())
    }

    /// Whether `block` lies in `cycle`, at any depth.
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.nest().hierarchy.contains(cycle.number(), block.0)
    }

    /// Whether control can come to `block` from outside `cycle`, which holds it.
    pub fn is_entry(&self, cycle: Cycle, block: Block) -> bool {
        self.contains(cycle, block)
            && self.nest().hierarchy.blocks[block.0].entered_from < cycle.number()
    }

    /// The blocks of `cycle`, at any depth.
    pub fn blocks(&self, cycle: Cycle) -> impl ExactSizeIterator<Item = Block> {
        let Nest { hierarchy, members } = self.nest();
        let last = hierarchy.cycles[cycle.number()].end - 1;
        let run = members.range(cycle.number()).start..members.range(last).end;
        members.pool().slice(run).iter().copied().map(Block)
    }
}
