//! Loads that subgroups may run in turns, as under a lock, and so with a store in between.
//!
//! Without a data race, only synchronisation can put a store between two subgroups' converged
//! loads. A barrier cannot, since they have passed it equally often. An atomic or volatile read
//! can, but only if the thread looks at its result, and so can any call that may hold such a read.

use bstr::ByteSlice;
use wavelens_core::describe::{self, Locks, MemoryEvent};
use wavelens_core::{Func, Inst, Value};
use wavelens_targets::internal::{Behavior, Effect};

use super::Classifier;
use super::calls::Callee;
use super::reach::Extras;
use crate::attribute::Attributes;
use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::types::Shape;

/// Whether `inst` is a load that is neither atomic nor volatile.
#[inline]
pub(super) fn is_plain_load(inst: Instruction<'_>) -> bool {
    inst.opcode() == Opcode::Load && !inst.has_keyword("atomic") && !inst.has_keyword("volatile")
}

/// The source of a `memcpy` or a `memmove`.
#[inline]
pub(super) fn copied_from(call: Instruction<'_>) -> Option<Operand<'_>> {
    let is_copy =
        |name: &[u8]| name.starts_with(b"@llvm.memcpy") || name.starts_with(b"@llvm.memmove");
    let callee = call.operand(0).filter(|_| call.opcode() == Opcode::Call)?;
    is_copy(callee.text()).then(|| call.arguments().nth(1))?
}

/// Whether `copy`, a `memcpy` or a `memmove`, is neither atomic nor volatile.
pub(super) fn is_plain_copy(copy: Instruction<'_>) -> bool {
    copy.arguments().nth(3).and_then(Operand::integer) == Some(0)
}

/// Whether these attributes of a call or a function say that it writes no memory.
fn only_reads(attributes: Attributes<'_>) -> bool {
    let mut keywords = attributes.iter().filter(|it| !it.is_string);
    keywords.any(|it| match &*it.key {
        b"memory" => !it.value.contains_str("write"),
        key => key == b"readnone" || key == b"readonly",
    })
}

/// For each value, whether the thread looks at it. Unoptimised code passes even an ignored result
/// through casts and slots, so those count only if what comes out of them does.
fn used_values(body: &Body<'_>) -> Vec<bool> {
    let is_cast =
        |it: &Instruction<'_>| matches!(it.opcode(), Opcode::BitCast | Opcode::AddrSpaceCast);
    let slot_at = |address: Value| {
        let definition = |value| Some(body.instruction(body.defining_inst(value)?));
        let inst = definition(address)?;
        let inst = if is_cast(&inst) {
            definition(inst.operand(0)?.value()?)?
        } else {
            inst
        };
        (inst.opcode() == Opcode::Alloca).then(|| inst.value())
    };
    let (mut carriers, mut used) = (Vec::new(), Vec::new());
    for inst in (0..body.num_insts()).map(|index| body.instruction(Inst::new(index))) {
        let operand = |position| inst.operand(position)?.value();
        let slot = (inst.opcode() == Opcode::Store)
            .then(|| slot_at(operand(1)?))
            .flatten();
        match slot {
            Some(slot) => carriers.extend(operand(0).map(|stored| (slot, stored))),
            None if is_cast(&inst) || is_plain_load(inst) => {
                carriers.extend(operand(0).map(|it| (inst.value(), it)));
            }
            None => used.extend(inst.operands().filter_map(Operand::value)),
        }
    }
    describe::used_values(body.num_values(), used, &carriers)
}

impl Classifier<'_> {
    /// Whether `inst` may wait for another subgroup. `effect` is that of a call, and `is_used` says
    /// whether the thread looks at its result.
    #[inline]
    pub(super) fn can_synchronize(
        &self,
        inst: Instruction<'_>,
        effect: Option<Effect>,
        is_used: bool,
    ) -> bool {
        match (inst.opcode(), effect) {
            (Opcode::AtomicRmw | Opcode::CmpXchg, _) | (_, Some(Effect::Atomic)) => is_used,
            (_, Some(Effect::Waits)) => true,
            (Opcode::Load, _) => is_used && !is_plain_load(inst),
            (_, Some(Effect::BufferLoad)) => {
                is_used && inst.arguments().last().and_then(Operand::integer) != Some(0)
            }
            (opcode, None) if opcode.is_call() => match self.callee(inst) {
                Callee::Intrinsic(_) if copied_from(inst).is_some() => !is_plain_copy(inst),
                // Among the sources are counters and barriers in memory, which they take a pointer to.
                Callee::Intrinsic(intrinsic) => {
                    let is_pointer =
                        |it: Operand<'_>| matches!(self.shape(it.ty()), Shape::Pointer(_));
                    is_used
                        && matches!(intrinsic.behavior(), Behavior::Source | Behavior::Call)
                        && inst.arguments().any(is_pointer)
                }
                // Unseen code can spin on a lock and return nothing.
                Callee::Asm(_) | Callee::Other => true,
            },
            _ => false,
        }
    }

    /// Whether `call` runs unseen code that is declared not to synchronise. Looking that up is slow.
    ///
    /// `nosync` alone allows a relaxed atomic, which makes a lock with a fence in the caller. But no
    /// thread can wait by a function that only reads, since LLVM may move or drop its calls.
    fn promises_no_synchronization(&self, call: Instruction<'_>) -> bool {
        let declares = |promise: fn(Attributes<'_>) -> bool| {
            let callee = call.operand(0).map(Operand::kind);
            promise(call.attributes())
                || matches!(callee, Some(OperandKind::Function(it)) if promise(it.attributes()))
        };
        call.opcode().is_call()
            && !matches!(self.callee(call), Callee::Intrinsic(_))
            && declares(|it| it.has("nosync"))
            && declares(only_reads)
    }

    /// Narrows the loads that can follow such a read: to the subgroup, or after a barrier, which
    /// lines a workgroup up again, to the workgroup.
    pub(super) fn narrow_loads_in_turns(&self, extras: &mut Extras) {
        let body = self.body;
        let is_used = used_values(body);
        let (mut events, mut loads) = (Vec::new(), Vec::new());
        for block in body.blocks() {
            let mut has_acquired = false;
            for inst in body.instructions(block) {
                let effect = inst.opcode().is_call().then(|| self.effect(inst)).flatten();
                if self.reads_writable_memory(inst, effect) {
                    events.push((block, MemoryEvent::Load));
                    loads.push(inst);
                }
                if !has_acquired
                    && self.can_synchronize(inst, effect, is_used[inst.value().index()])
                    && !self.promises_no_synchronization(inst)
                {
                    events.push((block, MemoryEvent::Acquire));
                    has_acquired = true;
                } else if effect == Some(Effect::Barrier) {
                    events.push((block, MemoryEvent::Barrier));
                    has_acquired = false;
                }
            }
        }
        let limits =
            Locks::default().scopes_of_loads(Func::new(body.function().index()), body, &events);
        for (load, limit) in loads.into_iter().zip(limits) {
            let reach = match extras.copies.binary_search_by_key(&load.id(), |it| it.0) {
                Ok(copy) => &mut extras.copies[copy].1,
                Err(_) => &mut extras.reaches[load.value().index()],
            };
            *reach = reach.at_most(limit);
        }
    }

    fn reads_writable_memory(&self, inst: Instruction<'_>, effect: Option<Effect>) -> bool {
        let pointer = match (inst.opcode(), copied_from(inst)) {
            (Opcode::Load, _) => inst.operand(0),
            (_, None) => return matches!(effect, Some(Effect::Load | Effect::BufferLoad)),
            (_, source) => source,
        };
        let space = pointer.and_then(|it| self.memory_of(it));
        !space.is_some_and(|space| self.subtarget.is_constant_memory(space))
    }
}
