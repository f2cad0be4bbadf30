//! Dominators, by the algorithm of Lengauer and Tarjan with path compression.

use std::marker::PhantomData;

use super::{Cfg, preorder};
use crate::support::{NONE, Table};
use crate::{Block, Graph};

/// Which blocks lie on every path from the entry to another.
#[derive(Clone, Debug)]
pub struct Dominators<'g> {
    pub(crate) tree: DominatorTree,
    pub(crate) graph: PhantomData<&'g ()>,
}

impl<'g> Dominators<'g> {
    /// Computes the dominators of `graph`, which cannot change while they live.
    /// [`Graph`] has an example.
    pub fn new(graph: &'g impl Graph) -> Self {
        Self {
            tree: DominatorTree::new(&Cfg::new(graph)),
            graph: PhantomData,
        }
    }

    /// Whether every path from the entry to `block` passes `dominator`. A reachable block
    /// dominates itself. An unreachable block neither dominates nor is dominated.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.tree.dominates(dominator.0, block.0)
    }

    /// The nearest other block that dominates `block`. The entry and unreachable blocks have none.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        let found = self.tree.immediate(block.0);
        (found != NONE).then_some(Block(found))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DominatorTree(Vec<Entry>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    immediate: u32,
    /// The subtree is an interval in preorder.
    place: u32,
    size: u32,
}

impl DominatorTree {
    pub fn new(cfg: &Cfg) -> Self {
        let blocks = &cfg.search.preorder;
        let immediate = immediate_dominators(cfg);
        let (place, size) = preorder(blocks.count(), |number| immediate[number]);
        let unreached = Entry {
            immediate: NONE,
            place: NONE,
            size: 0,
        };
        let mut entries = vec![unreached; cfg.num_blocks() as usize];
        for number in 0..blocks.count() {
            let immediate = match number {
                0 => NONE,
                _ => blocks[immediate[number]],
            };
            entries[blocks[number] as usize] = Entry {
                immediate,
                place: place[number],
                size: size[number],
            };
        }
        Self(entries)
    }

    #[inline]
    pub fn immediate(&self, block: u32) -> u32 {
        self.0[block as usize].immediate
    }

    #[inline]
    pub fn dominates(&self, dominator: u32, block: u32) -> bool {
        let above = self.0[dominator as usize];
        self.0[block as usize].place.wrapping_sub(above.place) < above.size
    }

    #[inline]
    pub fn strictly_dominates(&self, dominator: u32, block: u32) -> bool {
        dominator != block && self.dominates(dominator, block)
    }
}

/// Works on, and answers in, the search's numbers.
fn immediate_dominators(cfg: &Cfg) -> Table<u32> {
    let search = &cfg.search;
    let count = search.preorder.count();
    let mut forest = Forest {
        semi: (0..count).collect(),
        best: (0..count).collect(),
        ancestor: search.parent.clone(),
        path: Vec::new(),
    };
    let mut immediate = Table::filled(count, 0);
    // Linked lists of the numbers that have a given semidominator.
    let mut first_waiting = Table::filled(count, NONE);
    let mut next_waiting = Table::filled(count, NONE);
    for number in (1..count).rev() {
        let mut waiting = first_waiting[number];
        while waiting != NONE {
            let best = forest.least_semi(waiting, number);
            let is_deferred = forest.semi[best] < number;
            immediate[waiting] = if is_deferred { best } else { number };
            waiting = next_waiting[waiting];
        }
        for &predecessor in &cfg.predecessors[search.preorder[number]] {
            let best = forest.least_semi(search.number[predecessor], number);
            forest.semi[number] = forest.semi[number].min(forest.semi[best]);
        }
        next_waiting[number] = std::mem::replace(&mut first_waiting[forest.semi[number]], number);
    }
    for number in 1..count {
        if immediate[number] != forest.semi[number] {
            immediate[number] = immediate[immediate[number]];
        }
    }
    immediate
}

struct Forest {
    semi: Table<u32>,
    best: Table<u32>,
    ancestor: Table<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// Among `node` and its ancestors numbered above `limit`, the one with the least semidominator.
    fn least_semi(&mut self, node: u32, limit: u32) -> u32 {
        if node <= limit {
            return node;
        }
        let mut top = node;
        while self.ancestor[top] > limit {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.best[top]] < self.semi[self.best[below]] {
                self.best[below] = self.best[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.best[node]
    }
}
