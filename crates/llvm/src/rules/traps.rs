//! The functions that trap on every way to a return, as a wrapper of PTX's `trap` does. Nothing in
//! the IR says that those do not return.

use bstr::ByteSlice;
use wavelens_core::describe::{CallGraph, MemoryEvent};
use wavelens_core::{Block, Graph};

use super::Classifier;
use crate::body::Instruction;

impl Classifier<'_> {
    /// The blocks that hold a trap.
    pub(super) fn trapping_blocks(&self) -> Vec<Block> {
        let function = self.body.function();
        if !function.module.text[function.bytes()].contains_str("trap") {
            return Vec::new();
        }
        let traps = |inst: Instruction<'_>| {
            self.asm(inst).is_some_and(|it| it.traps)
                || inst
                    .declared_callee()
                    .is_some_and(|it| *it == *b"llvm.trap")
        };
        self.body
            .blocks()
            .filter(|&it| self.body.instructions(it).any(traps))
            .collect()
    }
}

/// For each function, whether it always traps. Empty if none has any of the `trapping_blocks`.
pub(super) fn always_trapping(
    bodies: &[Option<(impl Graph, Vec<(Block, MemoryEvent)>)>],
    trapping_blocks: &[Vec<Block>],
    calls: &CallGraph,
) -> Vec<bool> {
    if trapping_blocks.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let mut always = vec![false; bodies.len()];
    for function in calls.callees_first() {
        let Some((graph, events)) = &bodies[function.index()] else {
            continue;
        };
        let calls_trap =
            |event| matches!(event, MemoryEvent::Call(callee) if always[callee.index()]);
        let calling = events.iter().filter(|it| calls_trap(it.1)).map(|it| it.0);
        let mut traps = vec![false; graph.num_blocks()];
        for block in calling.chain(trapping_blocks[function.index()].iter().copied()) {
            traps[block.index()] = true;
        }
        if !traps.contains(&true) {
            continue;
        }
        let (mut is_passed, mut pending) = (vec![false; traps.len()], vec![graph.entry()]);
        while let Some(block) = pending.pop() {
            if !traps[block.index()] && !std::mem::replace(&mut is_passed[block.index()], true) {
                pending.extend(graph.successors(block));
            }
        }
        // A way that ends otherwise than by a return may end the thread, which is no trap.
        let is_end = |block: Block| graph.successors(block).next().is_none();
        let mut passed = (0..traps.len()).filter(|&it| is_passed[it]).map(Block::new);
        always[function.index()] = !passed.any(is_end);
    }
    always
}
