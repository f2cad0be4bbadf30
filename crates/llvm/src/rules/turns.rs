//! Loads that subgroups may run in turns, as under a lock, and so with a store in between.
//!
//! Without a data race, only synchronisation can put a store between two subgroups' converged
//! loads. A barrier cannot, since they have passed it equally often. An atomic or volatile read
//! can, but only if the thread looks at its result.

use wavelens_core::{Block, Graph, Scope};
use wavelens_targets::{Effect, Reach};

use super::Classifier;
use crate::body::Instruction;
use crate::opcode::Opcode;

/// Whether `inst` is a load that is neither atomic nor volatile.
#[inline]
pub(super) fn is_plain_load(inst: Instruction<'_>) -> bool {
    inst.opcode() == Opcode::Load && !inst.has_keyword("atomic") && !inst.has_keyword("volatile")
}

/// Whether `inst` can see what another subgroup is doing. `effect` is that of a call.
#[inline]
pub(super) fn can_synchronize(inst: Instruction<'_>, effect: Option<Effect>) -> bool {
    match inst.opcode() {
        Opcode::AtomicRmw | Opcode::CmpXchg => true,
        Opcode::Load => !is_plain_load(inst),
        _ => effect == Some(Effect::Atomic),
    }
}

impl Classifier<'_> {
    /// Narrows the loads that can follow such a read: to the subgroup, or after a barrier, which
    /// lines a workgroup up again, to the workgroup.
    pub(super) fn narrow_loads_in_turns(&self, reaches: &mut [Reach]) {
        let body = self.body;
        let mut is_used = vec![false; body.num_values()];
        for value in body.operands.iter().filter_map(|operand| operand.value()) {
            is_used[value.index()] = true;
        }
        let mut at_start = vec![Scope::Dispatch; body.num_blocks()];
        let mut pending: Vec<Block> = body.blocks().collect();
        // A block comes up again only when its start narrows, which it can do twice.
        while let Some(block) = pending.pop() {
            let mut in_step = at_start[block.index()];
            for inst in body.instructions(block) {
                let value = inst.value().index();
                let effect = inst.opcode().is_call().then(|| self.effect(inst)).flatten();
                if self.reads_writable_memory(inst, effect) {
                    reaches[value] = reaches[value].at_most(in_step);
                }
                if can_synchronize(inst, effect) && is_used[value] {
                    in_step = Scope::Subgroup;
                } else if effect == Some(Effect::Barrier) {
                    in_step = in_step.max(Scope::Workgroup);
                }
            }
            for successor in body.successors(block) {
                if in_step < at_start[successor.index()] {
                    at_start[successor.index()] = in_step;
                    pending.push(successor);
                }
            }
        }
    }

    fn reads_writable_memory(&self, inst: Instruction<'_>, effect: Option<Effect>) -> bool {
        if inst.opcode() != Opcode::Load {
            return matches!(effect, Some(Effect::Load | Effect::BufferLoad));
        }
        let space = inst.operand(0).and_then(|it| self.address_space(it.ty()));
        !space.is_some_and(|space| self.subtarget.is_constant_memory(space))
    }
}
