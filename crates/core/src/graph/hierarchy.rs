//! A cycle hierarchy: how the cycles nest, and which blocks head them.

use super::loop_search::find_cycles;
use super::{Cfg, Tree, preorder};
use crate::support::{NONE, Table};

/// The pseudo-cycle around the whole function.
pub(crate) const ROOT: u32 = 0;

/// A hierarchy under construction. Parents come before their children.
pub(super) struct Draft {
    pub innermost: Table<u32>,
    is_head: Table<bool>,
    /// The parent and the first head of each cycle.
    cycles: Table<(u32, u32)>,
}

impl Draft {
    pub fn new(num_blocks: u32) -> Self {
        Self {
            innermost: Table::filled(num_blocks, ROOT),
            is_head: Table::filled(num_blocks, false),
            cycles: Table(vec![(ROOT, NONE)]),
        }
    }

    pub fn add_cycle(&mut self, parent: u32, heads: &[u32]) -> u32 {
        let cycle = self.cycles.add((parent, heads[0]));
        heads.iter().for_each(|&head| self.add_head(cycle, head));
        cycle
    }

    /// Whether `block` lies in `cycle` or in one of its children.
    pub fn is_within(&self, block: u32, cycle: u32) -> bool {
        let innermost = self.innermost[block];
        innermost == cycle || self.cycles[innermost].0 == cycle
    }

    pub fn add_head(&mut self, cycle: u32, head: u32) {
        self.innermost[head] = cycle;
        self.is_head[head] = true;
    }
}

/// Cycles are numbered in preorder, from [`ROOT`].
///
/// A cycle's *heads* are the blocks whose removal leaves its children. A search gives each cycle
/// one, its header. With several, a cycle stands for all the hierarchies that choose among them.
#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    pub tree: Tree,
    pub cycles: Table<CycleData>,
    pub blocks: Table<BlockData>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CycleData {
    /// The first of its heads.
    pub header: u32,
    /// The first cycle after its descendants.
    pub end: u32,
    pub has_several_heads: bool,
    /// The outermost cycle from which an edge leads to one of its blocks other than the header.
    pub side_entered_from: u32,
    /// Whether it or a cycle around it is irreducible.
    pub within_irreducible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockData {
    pub innermost: u32,
    pub is_head: bool,
    /// The innermost cycle that holds the block and all its predecessors.
    pub entered_from: u32,
}

impl Hierarchy {
    /// The hierarchy that LLVM finds.
    pub fn of_search(cfg: &Cfg) -> Self {
        match find_cycles(cfg) {
            Some(draft) => Self::finish(draft, cfg),
            None => Self::without_cycles(cfg.num_blocks()),
        }
    }

    pub(super) fn finish(draft: Draft, cfg: &Cfg) -> Self {
        let count = draft.cycles.count();
        let (place, size) = preorder(count, |cycle| draft.cycles[cycle].0);
        let mut order = Table::filled(count, 0);
        (0..count).for_each(|cycle| order[place[cycle]] = cycle);
        let mut tree = Tree::new();
        for &cycle in &order.0[1..] {
            tree.add_leaf(place[draft.cycles[cycle].0]);
        }
        let cycles = order.iter().map(|&cycle| CycleData {
            header: draft.cycles[cycle].1,
            end: place[cycle] + size[cycle],
            has_several_heads: false,
            side_entered_from: place[cycle],
            within_irreducible: false,
        });
        let blocks = (0..cfg.num_blocks()).map(|block| {
            let innermost = place[draft.innermost[block]];
            BlockData {
                innermost,
                is_head: draft.is_head[block],
                entered_from: innermost,
            }
        });
        let mut hierarchy = Self {
            tree,
            cycles: cycles.collect(),
            blocks: blocks.collect(),
        };
        hierarchy.find_entries(cfg);
        hierarchy
    }

    fn without_cycles(num_blocks: u32) -> Self {
        let root = CycleData {
            header: NONE,
            end: 1,
            has_several_heads: false,
            side_entered_from: ROOT,
            within_irreducible: false,
        };
        let block = BlockData {
            innermost: ROOT,
            is_head: false,
            entered_from: ROOT,
        };
        Self {
            tree: Tree::new(),
            cycles: Table::filled(1, root),
            blocks: Table::filled(num_blocks, block),
        }
    }

    /// Among the ancestors of one cycle, the outermost has the lowest number.
    fn find_entries(&mut self, cfg: &Cfg) {
        for block in 0..cfg.num_blocks() {
            let BlockData {
                innermost, is_head, ..
            } = self.blocks[block];
            let predecessors = cfg.predecessors[block].iter();
            let sources = predecessors.map(|&source| self.common(innermost, self.cycle_of(source)));
            let from = sources
                .min()
                .filter(|_| block != cfg.entry())
                .unwrap_or(ROOT);
            self.blocks[block].entered_from = from;
            let is_header = self.cycles[innermost].header == block;
            self.cycles[innermost].has_several_heads |= is_head && !is_header;
            let side_entered = &mut self.cycles[if is_header {
                self.tree.parent(innermost)
            } else {
                innermost
            }];
            side_entered.side_entered_from = side_entered.side_entered_from.min(from);
        }
        for cycle in (1..self.count()).rev() {
            let from = self.cycles[cycle].side_entered_from;
            let parent = &mut self.cycles[self.tree.parent(cycle)];
            parent.side_entered_from = parent.side_entered_from.min(from);
        }
        for cycle in 1..self.count() {
            let inherited = self.cycles[self.tree.parent(cycle)].within_irreducible;
            self.cycles[cycle].within_irreducible = inherited || self.is_irreducible(cycle);
        }
    }

    /// How many cycles there are, the root included.
    pub fn count(&self) -> u32 {
        self.cycles.count()
    }

    #[inline]
    pub fn cycle_of(&self, block: u32) -> u32 {
        self.blocks[block].innermost
    }

    #[inline]
    pub fn is_irreducible(&self, cycle: u32) -> bool {
        self.cycles[cycle].side_entered_from < cycle
    }

    pub fn has_irreducible_cycle(&self) -> bool {
        self.cycles.iter().any(|cycle| cycle.within_irreducible)
    }

    /// The outermost irreducible cycle around `cycle`, or else `cycle`.
    pub fn outermost_irreducible(&self, cycle: u32) -> u32 {
        self.tree
            .highest(cycle, |around| self.cycles[around].within_irreducible)
    }

    /// Whether `inner` is `outer` or lies inside it.
    #[inline]
    pub fn encloses(&self, outer: u32, inner: u32) -> bool {
        (outer..self.cycles[outer].end).contains(&inner)
    }

    #[inline]
    pub fn contains(&self, cycle: u32, block: u32) -> bool {
        self.encloses(cycle, self.cycle_of(block))
    }

    /// The outermost cycle that encloses `inner` but not `other`.
    #[inline]
    pub fn outermost_without(&self, inner: u32, other: u32) -> Option<u32> {
        let excludes = |cycle| !self.encloses(cycle, other);
        excludes(inner).then(|| self.tree.highest(inner, excludes))
    }

    /// The innermost cycle that encloses both.
    #[inline]
    pub fn common(&self, a: u32, b: u32) -> u32 {
        self.outermost_without(a, b)
            .map_or(a, |cycle| self.tree.parent(cycle))
    }
}
