//! Questions about a control-flow graph, each answered by a plain search.

use wavelens_core::{Block, Function, Graph, Inst, Value};
use wavelens_llvm::Subject;

pub(super) struct Paths {
    successors: Vec<Vec<Block>>,
    block_of: Vec<Block>,
    definitions: Vec<Option<Inst>>,
}

impl Paths {
    pub fn new(function: &Subject<'_>) -> Self {
        let mut this = Self {
            successors: Vec::new(),
            block_of: vec![function.entry(); function.num_insts()],
            definitions: vec![None; function.num_values()],
        };
        for block in (0..function.num_blocks()).map(Block::new) {
            let mut successors: Vec<_> = function.successors(block).collect();
            successors.sort_unstable();
            successors.dedup();
            this.successors.push(successors);
            for inst in function.insts(block) {
                this.block_of[inst.index()] = block;
                (function.outputs(inst)).for_each(|it| this.definitions[it.index()] = Some(inst));
            }
        }
        this
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        (0..self.successors.len()).map(Block::new)
    }

    pub fn block_of(&self, inst: Inst) -> Block {
        self.block_of[inst.index()]
    }

    pub fn definition(&self, value: Value) -> Option<Inst> {
        self.definitions[value.index()]
    }

    /// Whether a path from one of `starts` gets to `to`, and passes none of `avoided` before.
    fn leads(&self, starts: &[Block], to: Block, avoided: &[Block]) -> bool {
        let mut is_seen = vec![false; self.successors.len()];
        avoided.iter().for_each(|it| is_seen[it.index()] = true);
        let mut open = starts.to_vec();
        while let Some(block) = open.pop() {
            if block == to {
                return true;
            }
            if !std::mem::replace(&mut is_seen[block.index()], true) {
                open.extend(&self.successors[block.index()]);
            }
        }
        false
    }

    /// By at least one edge.
    pub fn reaches(&self, from: Block, to: Block) -> bool {
        self.leads(&self.successors[from.index()], to, &[])
    }

    pub fn is_live(&self, block: Block) -> bool {
        self.leads(&[Block::new(0)], block, &[])
    }

    pub fn share_a_cycle(&self, a: Block, b: Block) -> bool {
        self.reaches(a, b) && self.reaches(b, a)
    }

    pub fn is_acyclic(&self) -> bool {
        !self.blocks().any(|it| self.reaches(it, it))
    }

    /// Whether two disjoint paths lead from `branch` to `join`. By Menger's theorem they do unless
    /// one block, or one edge between the two, lies on all paths.
    pub fn joins(&self, branch: Block, join: Block) -> bool {
        let starts = &self.successors[branch.index()];
        let others: Vec<_> = starts.iter().copied().filter(|&it| it != join).collect();
        let mut between = self.blocks().filter(|&it| it != join);
        self.leads(&others, join, &[branch])
            && between.all(|block| self.leads(starts, join, &[branch, block]))
    }

    /// Whether some cycle through `header` avoids its dominators, and has a block that it does
    /// not dominate. Such a cycle has a second entry.
    pub fn lies_in_irreducible_cycle(&self, header: Block) -> bool {
        let dominates = |a: Block, b: Block| a == b || !self.leads(&[Block::new(0)], b, &[a]);
        let mut members = self.blocks().filter(|&it| self.share_a_cycle(header, it));
        let above: Vec<_> = self
            .blocks()
            .filter(|&it| it != header && dominates(it, header))
            .collect();
        members.any(|it| {
            !dominates(header, it)
                && !above.contains(&it)
                && self.leads(&[header], it, &above)
                && self.leads(&[it], header, &above)
        })
    }
}
