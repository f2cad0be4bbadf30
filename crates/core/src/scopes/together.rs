//! Which blocks the threads of a scope reach all together. `docs/reference/scopes.md` has the
//! argument.

use crate::graph::{Cfg, DominatorTree};
use crate::sabotage::{Excess, allows};
use crate::table::{Lists, NONE, Table};
use crate::{Block, Cycles, Graph, PostDominators, Uniformity};

/// The blocks that only some of the threads which entered the function together may reach, or that
/// they may reach in different iterations.
#[derive(Clone, Debug, Default)]
pub(crate) struct PartialBlocks(Table<bool>);

impl PartialBlocks {
    pub fn new(graph: &impl Graph, verdicts: &Uniformity<'_>, excess: Option<Excess>) -> Self {
        let count = graph.num_blocks() as u32;
        let splits = |&block: &u32| {
            verdicts.is_divergent_branch(Block(block))
                && graph.successors(Block(block)).nth(1).is_some()
        };
        let mut branches: Vec<u32> = (0..count).filter(splits).collect();
        if branches.is_empty() {
            return Self::default();
        }
        let cfg = Cfg::new(graph);
        branches.retain(|&block| cfg.is_reachable(block));
        let followers = match allows(excess, Excess::BlocksOutOfStep) {
            true => Lists::group(count, std::iter::empty()),
            false => followers(graph, verdicts.cycles(), count),
        };
        let post_dominators = PostDominators::new(graph);
        let mut marker = Marker {
            tree: &post_dominators.tree,
            skip: (0..=count).collect(),
            pending: Vec::new(),
        };
        for block in branches {
            marker.mark_dependents(&cfg, block);
        }
        // Some threads are missing from such a block, so they are missing from all that it decides.
        while let Some(block) = marker.pending.pop() {
            marker.mark_dependents(&cfg, block);
            followers[block].iter().for_each(|&next| marker.mark(next));
        }
        Self((0..count).map(|it| marker.skip[it] != it).collect())
    }

    pub fn contains(&self, block: Block) -> bool {
        self.0.get(block.index()).is_some_and(|&it| it)
    }
}

/// For each partial block a divergent branch that makes it so, and `NONE` for the others. `graph`
/// may lack edges of the one that was `analysed`, and have more blocks without successors.
pub(crate) fn culprits(
    analysed: &impl Graph,
    graph: &impl Graph,
    verdicts: &Uniformity<'_>,
) -> Table<u32> {
    let cfg = Cfg::new(graph);
    let count = cfg.num_blocks();
    let followers = followers(analysed, verdicts.cycles(), count);
    let post_dominators = PostDominators::new(graph);
    let mut marker = Marker {
        tree: &post_dominators.tree,
        skip: (0..=count).collect(),
        pending: Vec::new(),
    };
    let mut culprits = Table::filled(count, NONE);
    // A branch comes after those that enclose it, and the nearest says the most.
    for &branch in cfg.search.preorder.iter().rev() {
        if cfg.successors[branch].len() > 1 && verdicts.is_divergent_branch(Block(branch)) {
            marker.mark_dependents(&cfg, branch);
        }
        while let Some(block) = marker.pending.pop() {
            culprits[block] = branch;
            marker.mark_dependents(&cfg, block);
            followers[block].iter().for_each(|&next| marker.mark(next));
        }
    }
    culprits
}

/// For each block, those that are partial if it is.
///
/// Threads that pass a header apart are in different iterations of its cycle. In an irreducible
/// cycle some hierarchy may make any block a header.
fn followers(graph: &impl Graph, cycles: &Cycles<'_>, count: u32) -> Lists {
    let left_loops = cycles.left_loops(graph).into_iter();
    let mut pairs: Vec<_> = left_loops
        .map(|(block, header)| (header.0, block.0))
        .collect();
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
    for block in 0..graph.num_blocks() as u32 {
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
