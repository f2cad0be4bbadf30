//! Post-dominators: the dominators of the reversed graph.

use std::marker::PhantomData;

use super::cfg::successor_lists;
use super::{Cfg, DominatorTree};
use crate::support::{Lists, Table};
use crate::{Block, Graph};

/// How often the searches for infinite loops may cover the graph. LLVM's have no limit, and take
/// quadratic time where many such loops are reached past one large region.
const MAX_SEARCHES: usize = 64;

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
    /// [`Graph`] has an example.
    pub fn new(graph: &'g impl Graph) -> Self {
        Self::of_successors(&successor_lists(graph))
    }

    pub(crate) fn of_successors(successors: &Lists) -> Self {
        let mut reversed = successors.reversed();
        let roots = find_roots(successors, &reversed);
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
        let found = self.tree.immediate(block.0);
        (found != self.exit).then_some(Block(found))
    }

    /// The blocks without successors, in order, and then a block of each infinite loop: the one
    /// that a search from outside finds last. They are LLVM's roots in LLVM's order, unless LLVM
    /// has to search the whole graph more than 64 times over to find them.
    pub fn roots(&self) -> &[Block] {
        &self.roots
    }
}

fn find_roots(successors: &Lists, predecessors: &Lists) -> Vec<Block> {
    let count = successors.num_keys();
    let exits = (0..count).filter(|&block| successors[block].is_empty());
    let mut roots: Vec<u32> = exits.collect();
    let mut ends = Table::filled(count, false);
    for &root in &roots {
        flood(predecessors, root, &mut ends, |_| ());
    }
    if ends.contains(&false) {
        let mut position = roots.len();
        roots.extend(loop_candidates(successors, predecessors, ends.clone()));
        // A candidate can lead only to later ones. If it does, its loop has a way out.
        let mut is_needless = Table::filled(count, false);
        for &candidate in roots[position..].iter().rev() {
            is_needless[candidate] = ends[candidate];
            flood(predecessors, candidate, &mut ends, |_| ());
        }
        // The last root fills each gap, which gives LLVM's order.
        while let Some(&root) = roots.get(position) {
            if is_needless[root] {
                roots.swap_remove(position);
            } else {
                position += 1;
            }
        }
    }
    roots.into_iter().map(Block).collect()
}

/// From each block in turn that leads to no end yet, searches forwards, and makes the block that
/// it finds last an end.
fn loop_candidates(successors: &Lists, predecessors: &Lists, mut ends: Table<bool>) -> Vec<u32> {
    let mut budget = MAX_SEARCHES * successors.pool().len();
    let mut seen = ends.clone();
    let (mut candidates, mut found) = (Vec::new(), Vec::new());
    for start in 0..successors.num_keys() {
        if ends[start] {
            continue;
        }
        found.clear();
        flood(successors, start, &mut seen, |block| {
            found.push(block);
            budget = budget.saturating_sub(successors[block].len());
        });
        // Once the budget is spent, searches avoid each other's blocks. Any block that `start`
        // leads to is still a correct choice.
        if budget > 0 {
            found.iter().for_each(|&block| seen[block] = false);
        }
        let last = found.last().copied().unwrap_or(start);
        candidates.push(last);
        flood(predecessors, last, &mut ends, |block| seen[block] = true);
    }
    candidates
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
