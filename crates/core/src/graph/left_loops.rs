//! The blocks that lie in a structured loop but not in its cycle.

use super::ControlFlow;
use crate::{Block, Cycles, Graph};

impl Cycles<'_> {
    /// Each block that lies before a loop's [merge block](Graph::loop_merge) and cannot lead back
    /// to its header, with the header of the innermost such loop. These are the blocks on the way
    /// to a `break` or a `return`. They are in ascending order.
    pub fn left_loops(graph: &impl Graph) -> Vec<(Block, Block)> {
        ControlFlow::new(graph).left_loops()
    }
}

impl ControlFlow {
    /// See [`Cycles::left_loops`].
    pub fn left_loops(&self) -> Vec<(Block, Block)> {
        if self.loop_merges.is_empty() {
            return Vec::new();
        }
        let (cfg, dominators, cycles) = (&self.cfg, self.dominators(), self.cycles());
        let count = cfg.num_blocks() as usize;
        // Each holds headers of loops.
        let [mut merged, mut innermost, mut around, mut left] = [(); 4].map(|()| vec![None; count]);
        // The search meets a block after its dominators, and so a merge block after its header.
        for block in cfg.search.preorder.iter().copied().map(Block) {
            let at = block.index();
            around[at] = match merged[at] {
                Some(header) => around[Block::index(header)],
                None if block.0 == cfg.entry() => None,
                None => innermost[dominators.immediate(block.0) as usize],
            };
            innermost[at] = around[at];
            if let Some(merge) = self.loop_merge(block) {
                merged[merge.index()] = Some(block);
                innermost[at] = Some(block);
            }
            left[at] = around[at].and_then(|header| {
                let cycle = cycles.innermost(header);
                let cycle = cycle.filter(|&it| cycles.header(it) == header);
                match cycle.is_some_and(|cycle| !cycles.contains(cycle, block)) {
                    true => Some(header),
                    false => left[header.index()],
                }
            });
        }
        let pairs = left.into_iter().enumerate();
        (pairs.filter_map(|(block, header)| Some((Block::new(block), header?)))).collect()
    }
}
