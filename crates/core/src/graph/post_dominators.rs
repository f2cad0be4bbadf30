//! Post-dominators: the dominators of the reversed graph.

use std::marker::PhantomData;

use super::{Cfg, DominatorTree};
use crate::table::{Lists, Table};
use crate::{Block, Graph};

/// Which blocks lie on every path from another to an end of the function.
///
/// The ends are the *roots*: each block without successors, and one block of each infinite loop.
/// Unreachable blocks take part like any other.
#[derive(Clone, Debug)]
pub struct PostDominators<'g> {
    /// It has one more block than the graph: the exit, which follows every root.
    pub(crate) tree: DominatorTree,
    pub(crate) roots: Vec<Block>,
    pub(crate) exit: u32,
    pub(crate) graph: PhantomData<&'g ()>,
}

impl<'g> PostDominators<'g> {
    /// Computes the post-dominators of `graph`, which cannot change while they live.
    pub fn new(graph: &'g impl Graph) -> Self {
        let successors = Cfg::new(graph).successors;
        let mut reversed = successors.reversed();
        let roots = find_roots(&successors, &reversed);
        let exit = successors.num_keys();
        reversed.push(roots.iter().map(|root| root.0));
        let tree = DominatorTree::new(&Cfg::from_successors(reversed, exit));
        Self {
            tree,
            roots,
            exit,
            graph: PhantomData,
        }
    }

    /// Whether every path from `block` to the end passes `dominator`. That holds if they are equal.
    pub fn post_dominates(&self, dominator: Block, block: Block) -> bool {
        self.tree.dominates(dominator.0, block.0)
    }

    /// The nearest other block that post-dominates `block`, if there is one.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        Some(self.tree.immediate(block.0))
            .filter(|&found| found != self.exit)
            .map(Block)
    }

    /// The blocks without successors, in order, and then a block of each infinite loop: the one
    /// that a search from outside finds last.
    pub fn roots(&self) -> &[Block] {
        &self.roots
    }
}

fn find_roots(successors: &Lists, predecessors: &Lists) -> Vec<Block> {
    let count = successors.num_keys();
    let mut roots: Vec<u32> = (0..count)
        .filter(|&block| successors[block].is_empty())
        .collect();
    let mut ends = Table::filled(count, false);
    for &root in &roots {
        flood(predecessors, root, &mut ends, |_| ());
    }
    if ends.contains(&false) {
        // A backward flood from a block of an infinite loop covers all that leads to that loop. So
        // the last flood to start does so in such a loop, and so on among the blocks that remain.
        let mut starts = Vec::new();
        let mut covered = ends.clone();
        let mut discovered = ends.clone();
        let mut order = Vec::new();
        for block in 0..count {
            flood(successors, block, &mut discovered, |found| {
                order.push(found)
            });
        }
        for &block in order.iter().rev() {
            if !covered[block] {
                starts.push(block);
                flood(predecessors, block, &mut covered, |_| ());
            }
        }
        let mut loop_roots = Vec::new();
        for &start in starts.iter().rev() {
            if !ends[start] {
                loop_roots.push(start);
                flood(predecessors, start, &mut ends, |_| ());
            }
        }
        roots.extend(loop_roots);
    }
    roots.into_iter().map(Block).collect()
}

/// Marks and visits, depth first, what `start` reaches through unmarked blocks.
fn flood(edges: &Lists, start: u32, marked: &mut Table<bool>, mut visit: impl FnMut(u32)) {
    let mut stack = vec![start];
    while let Some(block) = stack.pop() {
        if !std::mem::replace(&mut marked[block], true) {
            visit(block);
            let first = stack.len();
            stack.extend(&edges[block]);
            stack[first..].sort_unstable();
        }
    }
}
