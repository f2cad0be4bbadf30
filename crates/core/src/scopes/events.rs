//! The memory events of a refined body, in the order in which they run.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::Prepared;
use crate::body::{Axes, Clients, Op, axes_of, ends};
use crate::support::{Lists, Table};
use crate::{Access, Inst, InstKind, MemoryEvent, Scope, Value};

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// No [`MemoryEvent::RacyRead`] is left, and no load.
    Stated(MemoryEvent),
    /// This value is read from memory that other threads may write.
    Load(Value),
    /// A call that is not inlined. It comes before the events that are stated for it.
    Call,
    Return,
}

#[derive(Default)]
pub(crate) struct Events {
    /// Each with its block and its instruction. Empty if no lock can matter.
    pub(super) list: Vec<(u32, Inst, Event)>,
    pub(super) has_independent_lanes: bool,
    /// Whether an event of its own can put threads out of step.
    pub(super) has_loose_barrier: bool,
}

impl Events {
    pub(super) fn new(prepared: &Prepared, clients: &dyn Clients, scopes: &[Scope]) -> Self {
        let body = prepared.body.with_clients(clients);
        let frames =
            || (body.body.frames.list.iter()).filter_map(|it| Some((it, body.meanings_of(it)?)));
        let has_independent_lanes = frames().any(|it| it.1.has_independent_lanes());
        if !has_independent_lanes && scopes.iter().all(|&it| it <= Scope::Subgroup) {
            return Self::default();
        }
        let calls = body.interface.calls.iter().map(|it| (it.inst, Event::Call));
        let found = calls.chain(body.returns().map(|it| (it.1, Event::Return)));
        let mut found: Vec<_> = found.collect();
        let is_used = LazyCell::new(|| used_values(prepared));
        let copied = LazyCell::new(|| copied_values(prepared));
        for (frame, meanings) in frames() {
            for (inst, event) in meanings.memory_events(&prepared.points_to.within(body, frame)) {
                let inst = frame.inst(inst);
                let event = match (event, body.op(inst)) {
                    (_, Op::Jump) => None,
                    (MemoryEvent::Load, &Op::Access(access)) if reads_slot(prepared, access) => {
                        None
                    }
                    (MemoryEvent::Load, Op::Access(Access::Copy { .. })) => {
                        copied.get(&inst).copied().map(Event::Load)
                    }
                    (MemoryEvent::Load, _) => body.output(inst).map(Event::Load),
                    (MemoryEvent::RacyRead, _) => {
                        (body.outputs(inst).iter().any(|it| is_used[it.0]))
                            .then_some(Event::Stated(MemoryEvent::Acquire))
                    }
                    (MemoryEvent::LooseBarrier(mut barrier), _) => {
                        barrier.selector = barrier.selector.map(|it| frame.value(it));
                        Some(Event::Stated(MemoryEvent::LooseBarrier(barrier)))
                    }
                    _ => Some(Event::Stated(event)),
                };
                found.extend(event.map(|it| (inst, it)));
            }
        }
        found.retain(|it| prepared.is_live(it.0));
        let mut position = Table::filled(body.num_insts(), 0);
        (body.all_insts().zip(0..)).for_each(|(inst, at)| position[inst.0] = at);
        // What is stated for a return comes before it.
        found.sort_by_key(|&(inst, event)| (position[inst.0], matches!(event, Event::Return)));
        let with_block = |(inst, event)| (body.block_of(inst), inst, event);
        let is_loose = |event| {
            matches!(
                event,
                Event::Stated(MemoryEvent::LooseBarrier(_) | MemoryEvent::OutOfStep(_))
            )
        };
        Self {
            has_loose_barrier: found.iter().any(|it| is_loose(it.1)),
            list: found.into_iter().map(with_block).collect(),
            has_independent_lanes,
        }
    }
}

impl Prepared {
    /// The axes of the ids and sizes that a thread can look at.
    pub fn axes_used(&self) -> Axes {
        let (body, is_used) = (&self.body, used_values(self));
        let is_wanted =
            |&it: &Inst| self.is_live(it) && body.outputs(it).iter().any(|it| is_used[it.0]);
        axes_of(body.all_insts().filter(is_wanted).map(|it| body.op(it)))
    }

    /// The instructions by which a thread may wait for another.
    pub fn acquires(&self) -> impl Iterator<Item = Inst> {
        let events = self.events.list.iter();
        let acquires = events.filter(|it| matches!(it.2, Event::Stated(MemoryEvent::Acquire)));
        acquires.map(|it| it.1)
    }
}

fn reads_slot(prepared: &Prepared, access: Access) -> bool {
    let read = ends(access).0;
    read.is_some_and(|it| prepared.points_to.address(it).is_some())
}

/// For each copy from shared memory into a slot, the value that SROA has added for what it reads.
fn copied_values(prepared: &Prepared) -> FxHashMap<Inst, Value> {
    let body = &prepared.body;
    let added = body
        .all_insts()
        .filter(|&it| prepared.additions.is_added(it));
    let reads = added.filter(|&it| body.kind(it) == InstKind::Opaque);
    let copies = reads.map(|it| (body.insts[it.0].origin, body.outputs(it)[0]));
    copies.collect()
}

/// For each value, whether the thread looks at it. Unoptimised code passes even an ignored result
/// through returns and slots, so those count only if what comes out of them does.
fn used_values(prepared: &Prepared) -> Table<bool> {
    let (body, points_to, additions) = (&prepared.body, &prepared.points_to, &prepared.additions);
    let slots = |address| {
        (points_to.address(address).into_iter()).flat_map(|it| points_to.slots_in(it.slots))
    };
    // What SROA does not show to come out of a slot may be anything that went in.
    let mut is_opaque = vec![additions.has_lost_cells; points_to.slots.len()];
    for op in &body.ops {
        if let &Op::Access(Access::Copy {
            from: Some(from), ..
        }) = op
        {
            slots(from).for_each(|&it| is_opaque[it as usize] = true);
        }
    }
    let (mut used, mut operands) = (Vec::new(), Vec::new());
    for inst in body.all_insts().filter(|&it| prepared.is_live(it)) {
        let is_replaced = |it: &Value| !additions.is_added(inst) && additions.is_replaced(*it);
        let own = body.operands(inst).iter().map(|it| it.0);
        match *body.op(inst) {
            Op::Jump => {}
            Op::Access(Access::Store { address, .. })
                if slots(address).next().is_some()
                    && slots(address).all(|&it| !is_opaque[it as usize]) => {}
            _ if body.output(inst).as_ref().is_some_and(is_replaced) => {}
            _ if matches!(body.kind(inst), InstKind::Pure | InstKind::Phi) => {
                (body.outputs(inst).iter())
                    .for_each(|output| operands.extend(own.clone().map(|it| (output.0, it))));
            }
            _ => used.extend(own),
        }
    }
    Lists::group(body.num_values(), operands.iter().copied()).reached_from(used)
}
