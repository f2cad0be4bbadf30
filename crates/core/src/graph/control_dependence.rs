//! Which blocks the threads of a scope reach all together. `docs/reference/scopes.md` has the
//! argument.

use super::{Cfg, ControlFlow, DominatorTree};
use crate::support::{Lists, NONE, Table};
use crate::{Block, PostDominators};

/// The blocks that only some of the threads which entered the function together may reach, or that
/// they may reach in different iterations.
#[derive(Clone, Debug, Default)]
pub(crate) struct PartialBlocks(Table<bool>);

impl PartialBlocks {
    /// `is_divergent` has an entry for the branch of each block.
    pub fn new(flow: &ControlFlow, is_divergent: &[bool]) -> Self {
        let (cfg, count) = (&flow.cfg, flow.cfg.num_blocks());
        let splits = |&block: &u32| is_divergent[block as usize] && cfg.can_split(block);
        let branches: Vec<u32> = (0..count).filter(splits).collect();
        if branches.is_empty() {
            return Self::default();
        }
        let followers = followers(flow, count);
        let mut marker = Marker {
            tree: &flow.post_dominators().tree,
            skip: (0..=count).collect(),
            pending: Vec::new(),
        };
        for block in branches {
            marker.mark_dependents(cfg, block);
        }
        // Some threads are missing from such a block, so they are missing from all that it decides.
        while let Some(block) = marker.pending.pop() {
            marker.mark_dependents(cfg, block);
            followers[block].iter().for_each(|&next| marker.mark(next));
        }
        Self((0..count).map(|it| marker.skip[it] != it).collect())
    }

    pub fn contains(&self, block: Block) -> bool {
        self.0.get(block.index()).is_some_and(|&it| it)
    }
}

/// For each partial block a divergent branch that makes it so, and `NONE` for the others. `pruned`
/// stands in for the graph of `flow`, but may lack edges and have more blocks without successors.
pub(crate) fn controlling_branches(
    flow: &ControlFlow,
    pruned: Option<&Cfg>,
    is_divergent: &[bool],
) -> Table<u32> {
    let cfg = pruned.unwrap_or(&flow.cfg);
    let count = cfg.num_blocks();
    let followers = followers(flow, count);
    let of_pruned = pruned.map(|it| PostDominators::of_successors(&it.successors));
    let post_dominators = of_pruned.as_ref().unwrap_or_else(|| flow.post_dominators());
    let mut marker = Marker {
        tree: &post_dominators.tree,
        skip: (0..=count).collect(),
        pending: Vec::new(),
    };
    let mut branches = Table::filled(count, NONE);
    // A branch comes after those that enclose it, and the nearest says the most.
    for &branch in cfg.search.preorder.iter().rev() {
        if cfg.successors[branch].len() > 1 && is_divergent[branch as usize] {
            marker.mark_dependents(cfg, branch);
        }
        while let Some(block) = marker.pending.pop() {
            branches[block] = branch;
            marker.mark_dependents(cfg, block);
            followers[block].iter().for_each(|&next| marker.mark(next));
        }
    }
    branches
}

/// For each block, those that are partial if it is.
///
/// Threads that pass a header apart are in different iterations of its cycle. In an irreducible
/// cycle some hierarchy may make any block a header.
fn followers(flow: &ControlFlow, count: u32) -> Lists {
    let (cycles, left_loops) = (flow.cycles(), flow.left_loops().into_iter());
    let pairs = left_loops.map(|(block, header)| (header.0, block.0));
    let mut pairs: Vec<_> = pairs.collect();
    let mut irreducible_header = Vec::new();
    for cycle in cycles.iter() {
        let header = cycles.header(cycle).0;
        let parent = cycles.parent(cycle);
        pairs.extend(parent.map(|parent| (cycles.header(parent).0, header)));
        irreducible_header.push(match parent.map(|it| irreducible_header[it.index()]) {
            Some(outer) if outer != NONE => outer,
            _ if cycles.is_reducible(cycle) => NONE,
            _ => header,
        });
    }
    for block in 0..flow.cfg.num_blocks() {
        if let Some(cycle) = cycles.innermost(Block(block)) {
            pairs.push((cycles.header(cycle).0, block));
            let outer = irreducible_header[cycle.index()];
            pairs.extend((outer != NONE).then_some((block, outer)));
        }
    }
    Lists::group(count, pairs.iter().copied())
}

struct Marker<'a> {
    /// Of post-dominators.
    tree: &'a DominatorTree,
    /// An unmarked block itself. For a marked one, an ancestor with only marked blocks in between.
    skip: Table<u32>,
    pending: Vec<u32>,
}

impl Marker<'_> {
    fn mark(&mut self, block: u32) {
        if self.skip[block] == block {
            self.skip[block] = self.tree.immediate(block);
            self.pending.push(block);
        }
    }

    /// Marks the blocks that are control-dependent on `branch`.
    fn mark_dependents(&mut self, cfg: &Cfg, branch: u32) {
        for &successor in &cfg.successors[branch] {
            let mut block = self.first_unmarked(successor);
            while !self.tree.strictly_dominates(block, branch) {
                self.mark(block);
                block = self.first_unmarked(block);
            }
        }
    }

    fn first_unmarked(&mut self, mut block: u32) -> u32 {
        while self.skip[block] != block {
            self.skip[block] = self.skip[self.skip[block]];
            block = self.skip[block];
        }
        block
    }
}
