//! The instructions that order threads, and those that read what other threads write.

use bstr::ByteSlice;
use wavelens_core::{Inst, InstKind, MemoryEvent, Rule, Scope};
use wavelens_targets::{Behavior, Effect};

use super::calls::Callee;

use super::Classifier;
use crate::attribute::Attributes;
use crate::body::{Instruction, Operand, OperandKind};
use crate::debug::{GroupSync, group_sync};
use crate::opcode::Opcode;

use crate::types::Shape;

/// Whether `inst` is a load that is neither atomic nor volatile.
#[inline]
pub(super) fn is_plain_load(inst: Instruction<'_>) -> bool {
    inst.opcode() == Opcode::Load && !inst.has_keyword("atomic") && !inst.has_keyword("volatile")
}

/// Whether a call with this effect reads memory that the kernel may write.
#[inline]
fn is_load(effect: Effect) -> bool {
    use Effect::{BufferLoad, ImageLoad, Load};
    matches!(effect, Load | BufferLoad | ImageLoad)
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

impl Classifier<'_> {
    /// Whether `load` is atomic or volatile, and lanes need not run it at the same time.
    #[inline]
    pub(super) fn is_read_in_turns(&self, load: Instruction<'_>) -> bool {
        self.subtarget.may_have_independent_lanes() && !is_plain_load(load)
    }

    /// How `inst` may wait for another subgroup. `effect` is that of a call.
    fn sync_event(&self, inst: Instruction<'_>, effect: Option<Effect>) -> Option<MemoryEvent> {
        let is_racy_read = match (inst.opcode(), effect) {
            (_, Some(Effect::Waits | Effect::PartialBarrier)) => return Some(MemoryEvent::Acquire),
            (Opcode::AtomicRmw | Opcode::CmpXchg, _) | (_, Some(Effect::Atomic)) => true,
            (Opcode::Load, _) => !is_plain_load(inst),
            (_, Some(Effect::BufferLoad)) => {
                inst.arguments().last().and_then(Operand::integer) != Some(0)
            }
            (opcode, None) if opcode.is_call() => match self.callee(inst) {
                Callee::Intrinsic(_) if copied_from(inst).is_some() => {
                    return (!is_plain_copy(inst)).then_some(MemoryEvent::Acquire);
                }
                // Among the sources are counters and barriers in memory, which they take a pointer to.
                Callee::Intrinsic(intrinsic) => {
                    let is_pointer =
                        |it: Operand<'_>| matches!(self.shape(it.ty()), Shape::Pointer(_));
                    matches!(intrinsic.behavior(), Behavior::Source | Behavior::Call)
                        && inst.arguments().any(is_pointer)
                }
                // Unseen code can spin on a lock and return nothing.
                Callee::Asm(_) | Callee::Other => return Some(MemoryEvent::Acquire),
            },
            _ => false,
        };
        is_racy_read.then_some(MemoryEvent::RacyRead)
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

    /// See [`Meanings::memory_events`](wavelens_core::Meanings::memory_events).
    pub(crate) fn events(&self, kinds: &[InstKind]) -> Vec<(Inst, MemoryEvent)> {
        let mut events = Vec::new();
        let impure = (0..kinds.len()).filter(|&it| kinds[it] != InstKind::Pure);
        for id in impure.map(Inst::new) {
            let inst = self.body.instruction(id);
            match inst.opcode() {
                Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => {
                    let loads = self.reads_writable_memory(inst, None);
                    events.extend(loads.then_some((id, MemoryEvent::Load)));
                    events.extend(self.sync_event(inst, None).map(|it| (id, it)));
                }
                opcode if opcode.is_call() => {
                    events.extend(self.events_of_call(inst).map(|it| (id, it)))
                }
                _ => {}
            }
        }
        events
    }

    fn events_of_call(&self, call: Instruction<'_>) -> impl Iterator<Item = MemoryEvent> {
        let (effect, asm) = (self.effect(call), self.asm(call));
        let constant = |position| self.integer(call.arguments().nth(position)?);
        let (loads, waits, barrier) = match &asm {
            Some(asm) => (
                asm.loads,
                asm.acquires.then_some(MemoryEvent::Acquire),
                asm.barrier,
            ),
            None => (
                self.reads_writable_memory(call, effect),
                self.sync_event(call, effect),
                effect.and_then(|it| it.barrier(constant)),
            ),
        };
        let waits = waits.filter(|_| !self.promises_no_synchronization(call));
        let is_of_grid = || {
            group_sync(self.body, call.id(), self.facts) == Some(GroupSync::Grid { is_last: true })
        };
        let barrier = barrier.map(|scope| match scope {
            Scope::Workgroup if is_of_grid() => Scope::Dispatch,
            _ => scope,
        });
        let mut loose = self.loose_barriers(call, asm.as_ref(), barrier);
        let barrier = barrier.filter(|_| loose.is_empty());
        let barrier = barrier.map(MemoryEvent::Barrier);
        if waits.is_some() && effect.is_none() && self.may_hide_a_barrier(call) {
            loose.extend(self.unseen_barriers());
        }
        let own = loads.then_some(MemoryEvent::Load).into_iter().chain(waits);
        let exchanges = self.loose_exchanges(call, asm.as_ref());
        own.chain(exchanges).chain(loose).chain(barrier)
    }

    /// A load that is a source in any case is left out.
    fn reads_writable_memory(&self, inst: Instruction<'_>, effect: Option<Effect>) -> bool {
        let pointer = match (inst.opcode(), copied_from(inst)) {
            (Opcode::Load, _) => inst.operand(0),
            (_, None) => return effect.is_some_and(is_load),
            (_, source) => source,
        };
        let space = pointer.and_then(|it| self.memory_of(it));
        space.is_some_and(|space| {
            !self.subtarget.is_constant_memory(space)
                && self.subtarget.load_rule(space) != Rule::NeverUniform
        })
    }
}
