//! The loops whose exits LLVM 22's own analysis can get wrong.
//!
//! Where lanes leave a loop apart, it can miss that the phis at an exit, or the uses beyond it, are
//! divergent. It then lets one lane stand for all, as when it merges their atomic additions. An operand
//! or a branch that it takes for divergent hides that mistake, so none may be taken from it.

use rustc_hash::FxHashSet;
use wavelens_core::{Block, Graph, Uniformity};
use wavelens_llvm::Body;

/// Whether a loop that lanes leave apart has an exit from a uniform branch, or one into another loop.
pub(super) fn may_mislead_llvm(body: &Body<'_>, verdicts: &Uniformity<'_>) -> bool {
    let cycles = verdicts.cycles();
    let are_left_apart: FxHashSet<_> = verdicts.cycles_with_divergent_exit().collect();
    let is_misleading = |source: Block, target: Block| {
        let enters_cycle =
            (cycles.innermost(target)).is_some_and(|it| !cycles.contains(it, source));
        let around = std::iter::successors(cycles.innermost(source), |&it| cycles.parent(it));
        let mut left = around.take_while(|&it| !cycles.contains(it, target));
        (enters_cycle || !verdicts.is_divergent_branch(source))
            && left.any(|it| are_left_apart.contains(&it))
    };
    (body.blocks()).any(|source| body.successors(source).any(|it| is_misleading(source, it)))
}
