//! Loads that subgroups may run in turns, as under a lock, and so with a store in between.
//!
//! Without a data race, only synchronisation can put a store between two subgroups' converged
//! loads. A barrier cannot, if they have passed it equally often. An atomic or volatile read can,
//! but only if the thread looks at its result, and so can any call that may hold such a read.
//! From sm_70 on, the lanes of one warp take turns too.

use std::cell::LazyCell;

use bstr::ByteSlice;
use wavelens_core::describe::{self, MemoryEvent};
use wavelens_core::{Block, Func, Graph, Inst, Rule, Scope, Value};
use wavelens_targets::{Behavior, Effect};

use super::calls::Callee;
use super::loose_barriers::Steps;
use super::{Classes, Classifier};
use crate::attribute::Attributes;
use crate::body::{Body, Instruction, Operand, OperandKind, has_keyword};
use crate::debug::{GroupSync, group_sync};
use crate::opcode::Opcode;
use crate::subject::Subject;
use crate::types::Shape;

/// Whether `inst` is a load that is neither atomic nor volatile.
#[inline]
pub(super) fn is_plain_load(inst: Instruction<'_>) -> bool {
    inst.opcode() == Opcode::Load && !inst.has_keyword("atomic") && !inst.has_keyword("volatile")
}

/// Whether a call with this effect reads memory that the kernel may write.
#[inline]
pub(super) fn is_load(effect: Effect) -> bool {
    matches!(
        effect,
        Effect::Load | Effect::BufferLoad | Effect::ImageLoad
    )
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

/// See [`Procedure::polls`](wavelens_core::Procedure::polls). The core looks into direct calls.
pub(crate) fn polls(subject: &Subject<'_>) -> Vec<Inst> {
    let (body, extras) = (&subject.body, &subject.classes.extras);
    let is_used = LazyCell::new(|| used_values(body));
    let polls = extras.synchronizing.iter().copied().filter(|&id| {
        let inst = body.instruction(id);
        extras.calls.binary_search_by_key(&id, |it| it.0).is_err()
            && (!inst.has_result() || is_used[inst.value().index()])
    });
    polls.collect()
}

impl Classes {
    /// Lets each of `loads` agree no further than its limit.
    pub(super) fn narrow_loads(
        &mut self,
        body: &Body<'_>,
        loads: &[Inst],
        limits: &[Option<Scope>],
    ) {
        let Self { rules, extras, .. } = self;
        for (&load, &limit) in loads.iter().zip(limits) {
            if let Ok(copy) = extras.copies.binary_search_by_key(&load, |it| it.0) {
                extras.copies[copy].1 = extras.copies[copy].1.at_most(limit);
                continue;
            }
            let value = body.instruction(load).value();
            extras.reaches[value.index()] = extras.reaches[value.index()].at_most(limit);
            if limit.is_none() && rules[value.index()] == Rule::Operands {
                rules[value.index()] = Rule::NeverUniform;
                extras.read_in_turns.insert(value);
            }
        }
    }
}

impl<'a> Classifier<'a> {
    /// Whether `load` is atomic or volatile, and lanes need not run it at the same time.
    #[inline]
    pub(super) fn is_read_in_turns(&self, load: Instruction<'_>) -> bool {
        self.subtarget.may_have_independent_lanes() && !is_plain_load(load)
    }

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
            (_, Some(Effect::Waits | Effect::PartialBarrier)) => true,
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

    /// Narrows the loads that can follow such a read: to the subgroup or the lane, or after a
    /// barrier, which lines its threads up again, to those.
    pub(super) fn narrow_loads_in_turns(&self, classes: &mut Classes, starts_locked: bool) {
        let (mut events, loads) = self.events(self.rules.locks.is_some());
        if starts_locked {
            let before = self.unseen_barriers().chain([MemoryEvent::Acquire]);
            events.splice(..0, before.map(|it| (self.body.entry(), it)));
        }
        let locks = self.rules.locks_for(self.subtarget);
        let function = Func::new(self.body.function().index());
        let limits = locks.scopes_of_loads(function, self.body, &events);
        let loads: Vec<_> = loads.iter().map(|it| it.id()).collect();
        classes.narrow_loads(self.body, &loads, &limits);
        if self.subtarget.may_have_independent_lanes() {
            let steps = Steps::new(&locks, self.body, events, loads, limits);
            classes.extras.steps = steps.map(Box::new);
        }
    }

    /// The function's events, and the instruction of each [`MemoryEvent::Load`]. Unless it
    /// `follows_calls`, any call may take a lock.
    pub(super) fn events(
        &self,
        follows_calls: bool,
    ) -> (Vec<(Block, MemoryEvent)>, Vec<Instruction<'a>>) {
        let body = self.body;
        let is_used = used_values(body);
        let (mut events, mut loads) = (Vec::new(), Vec::new());
        for block in body.blocks() {
            for inst in body.instructions(block) {
                let effect = inst.opcode().is_call().then(|| self.effect(inst)).flatten();
                let callee = follows_calls.then(|| self.final_callee(inst)).flatten();
                let asm = self.asm(inst);
                let (is_load, may_acquire, barrier) = match &asm {
                    Some(asm) => (asm.loads, asm.acquires, asm.barrier),
                    None => {
                        let constant = |position| self.integer(inst.arguments().nth(position)?);
                        let is_used = is_used[inst.value().index()];
                        (
                            self.reads_writable_memory(inst, effect),
                            callee.is_none() && self.can_synchronize(inst, effect, is_used),
                            effect.and_then(|it| it.barrier(constant)),
                        )
                    }
                };
                loads.extend(is_load.then_some(inst));
                let acquires = may_acquire && !self.promises_no_synchronization(inst);
                let is_of_grid =
                    || group_sync(body, inst.id()) == Some(GroupSync::Grid { is_last: true });
                let barrier = barrier.map(|scope| match scope {
                    Scope::Workgroup if is_of_grid() => Scope::Dispatch,
                    _ => scope,
                });
                let mut loose = self.loose_barriers(inst, asm.as_ref(), barrier);
                let barrier = barrier.filter(|_| loose.is_empty());
                if acquires && effect.is_none() && self.may_hide_a_barrier(inst) {
                    loose.extend(self.unseen_barriers());
                }
                let first = [
                    is_load.then_some(MemoryEvent::Load),
                    acquires.then_some(MemoryEvent::Acquire),
                ];
                let last = [
                    barrier.map(|scope| match scope {
                        Scope::Subgroup => MemoryEvent::SubgroupBarrier,
                        Scope::Workgroup => MemoryEvent::Barrier,
                        _ => MemoryEvent::DispatchBarrier,
                    }),
                    callee.map(MemoryEvent::Call),
                    (inst.opcode() == Opcode::Ret).then_some(MemoryEvent::Return),
                ];
                let in_order = first.into_iter().flatten().chain(loose);
                events.extend((in_order.chain(last.into_iter().flatten())).map(|it| (block, it)));
            }
        }
        (events, loads)
    }

    /// The definition that `inst` calls, unless a linker may put another in its place.
    fn final_callee(&self, inst: Instruction<'_>) -> Option<Func> {
        let callee = (inst.opcode() == Opcode::Call).then(|| self.direct_callee(inst))??;
        let module = self.body.function().module;
        let has = |word| has_keyword(module.text, module.functions[callee.index()].linkage, word);
        (!has("weak") && !has("linkonce")).then_some(callee)
    }

    fn reads_writable_memory(&self, inst: Instruction<'_>, effect: Option<Effect>) -> bool {
        let pointer = match (inst.opcode(), copied_from(inst)) {
            (Opcode::Load, _) => inst.operand(0),
            (_, None) => return effect.is_some_and(is_load),
            (_, source) => source,
        };
        let space = pointer.and_then(|it| self.memory_of(it));
        !space.is_some_and(|space| self.subtarget.is_constant_memory(space))
    }
}
