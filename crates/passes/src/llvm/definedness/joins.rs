//! Where lanes that have taken different ways can meet again.

use wavelens_core::{Block, Dominators, Graph, Uniformity, Value};
use wavelens_llvm::Body;

/// How many blocks before a phi are searched for a divergent branch.
const MAX_BLOCKS_BEFORE_PHI: usize = 32;

/// Whether lanes can part at the end of `block`.
pub(super) fn forks(body: &Body<'_>, verdicts: &Uniformity<'_>, block: Block) -> bool {
    verdicts.is_divergent_branch(block) && body.terminator(block).labels().len() > 1
}

pub(super) struct Joins<'a> {
    body: &'a Body<'a>,
    verdicts: &'a Uniformity<'a>,
    dominators: Dominators<'a>,
    predecessors: Vec<Vec<Block>>,
    /// For each instruction, its block.
    homes: Vec<Block>,
}

impl<'a> Joins<'a> {
    pub fn new(body: &'a Body<'a>, verdicts: &'a Uniformity<'a>) -> Self {
        let mut predecessors = vec![Vec::new(); body.num_blocks()];
        for block in body.blocks() {
            (body.successors(block)).for_each(|it| predecessors[it.index()].push(block));
        }
        let homes = (body.blocks()).flat_map(|block| body.instructions(block).map(move |_| block));
        Self {
            body,
            verdicts,
            dominators: Dominators::new(body),
            predecessors,
            homes: homes.collect(),
        }
    }

    /// Whether `value` is defined in a cycle that does not hold `block`.
    pub fn is_from_loop(&self, value: Value, block: Block) -> bool {
        let inst = self.body.defining_inst(value);
        inst.is_some_and(|it| self.leaves_cycle(self.homes[it.index()], block))
    }

    fn leaves_cycle(&self, from: Block, to: Block) -> bool {
        let cycles = self.verdicts.cycles();
        (cycles.innermost(from)).is_some_and(|it| !cycles.contains(it, to))
    }

    /// Whether converged lanes may come to `block` by different edges.
    pub fn may_be_join(&self, block: Block) -> bool {
        let own = &self.predecessors[block.index()];
        // Lanes that enter a loop are not converged with those that go round it.
        let is_latch = |&&it: &&Block| self.dominators.dominates(block, it);
        if own.len() - usize::from(own.iter().filter(is_latch).count() == 1) <= 1 {
            return false;
        }
        let top = self.dominators.immediate(block);
        // Lanes that pass it in different iterations may take different ways from there.
        if top.is_some_and(|it| self.leaves_cycle(it, block)) {
            return true;
        }
        let (mut seen, mut pending) = (Vec::new(), own.clone());
        while let Some(block) = pending.pop() {
            if seen.contains(&block) {
                continue;
            }
            seen.push(block);
            if seen.len() > MAX_BLOCKS_BEFORE_PHI || forks(self.body, self.verdicts, block) {
                return true;
            }
            if Some(block) != top {
                pending.extend(self.predecessors[block.index()].iter());
            }
        }
        false
    }
}
