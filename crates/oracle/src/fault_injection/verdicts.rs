//! What a mutant says of one function.

use wavelens_core::{Block, Graph, PostDominators, Scope, Scopes};

use super::Mutant;
use crate::{Claim, Subject};

/// A mutant's verdicts on one function.
#[derive(Debug)]
pub struct Verdicts<'a> {
    scopes: &'a Scopes<'a>,
    entry: Block,
    /// For each block, a scope that the mutant claims beyond those of the core. It may be empty.
    blocks: Vec<Option<Scope>>,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(mutant: Mutant, graph: &impl Graph, scopes: &'a Scopes<'a>) -> Self {
        let blocks = match mutant {
            Mutant::BlocksOutOfStep => by_control_dependence(graph, scopes),
            _ => Vec::new(),
        };
        Self {
            scopes,
            entry: graph.entry(),
            blocks,
        }
    }

    /// What the core made of the mutant's description. These are its verdicts on values and
    /// branches, and on blocks too except for [`Mutant::BlocksOutOfStep`].
    pub fn scopes(&self) -> &Scopes<'a> {
        self.scopes
    }

    /// Like [`Scopes::block`].
    pub fn block(&self, block: Block) -> Option<Scope> {
        let claimed = self.claimed(block).min(self.scopes.block(self.entry));
        self.scopes.block(block).max(claimed)
    }

    /// Like [`Claim::for_each_scope`].
    pub fn claims(&self, function: &wavelens_llvm::Subject) -> Vec<Claim> {
        Claim::up_to_widest(function, self.scopes, |subject| match subject {
            Subject::Block(block) => {
                let claimed = self.claimed(Block::new(block));
                subject.widest_scope(self.scopes).max(claimed)
            }
            Subject::BlockInLaunch(block) => self.block(Block::new(block)),
            _ => subject.widest_scope(self.scopes),
        })
    }

    fn claimed(&self, block: Block) -> Option<Scope> {
        self.blocks.get(block.index()).copied().flatten()
    }
}

/// For each block, the narrowest scope of the branches on which it is control-dependent, at any
/// remove. That overlooks the threads which reach it in different iterations of a cycle.
fn by_control_dependence(graph: &impl Graph, scopes: &Scopes<'_>) -> Vec<Option<Scope>> {
    let tree = PostDominators::new(graph);
    let mut widest = vec![Some(Scope::Dispatch); graph.num_blocks()];
    let mut open: Vec<_> = (0..graph.num_blocks()).map(Block::new).collect();
    while let Some(branch) = open.pop() {
        let scope = scopes.branch(branch).min(widest[branch.index()]);
        let join = tree.immediate(branch);
        for successor in graph.successors(branch) {
            let above = std::iter::successors(Some(successor), |&block| tree.immediate(block));
            for block in above.take_while(|&block| Some(block) != join) {
                if scope < widest[block.index()] {
                    widest[block.index()] = scope;
                    open.push(block);
                }
            }
        }
    }
    widest
}
