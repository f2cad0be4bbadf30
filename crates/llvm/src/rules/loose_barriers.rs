//! Barriers, votes and shuffles that pair up across different instructions, as PTX's do from sm_70 on.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavelens_core::{BarrierFamily, LooseBarrier, MemoryEvent, Scope};
use wavelens_targets::asm::{Content, Summary};
use wavelens_targets::{Operation, is_known};

use super::Classifier;
use super::asm::asm_integer;
use super::calls::Callee;
use crate::body::Instruction;

impl Classifier<'_> {
    /// Whether `inst` calls a pointer, or a function that is no part of a vendor's library.
    pub(super) fn may_hide_a_barrier(&self, inst: Instruction<'_>) -> bool {
        let is_vendors = |name: &[u8]| str::from_utf8(name).is_ok_and(is_known);
        inst.opcode().is_call()
            && matches!(self.callee(inst), Callee::Other)
            && !inst.declared_callee().is_some_and(|it| is_vendors(&it))
    }

    /// The events for code that is not seen, in which threads may pass different loose barriers.
    pub(super) fn unseen_barriers(&self) -> impl Iterator<Item = MemoryEvent> {
        let families = BarrierFamily::SYNCHRONIZING.iter().copied();
        let families = families.filter(|_| self.subtarget.may_have_independent_lanes());
        families.map(MemoryEvent::OutOfStep)
    }

    /// The events for the loose barriers of `call`, after which the threads of `waits_for` have all
    /// met. `asm` is what its template does.
    #[inline]
    pub(super) fn loose_barriers(
        &self,
        call: Instruction<'_>,
        asm: Option<&Summary>,
        waits_for: Option<Scope>,
    ) -> Vec<MemoryEvent> {
        let mut events = Vec::new();
        if !self.subtarget.may_have_independent_lanes() {
            return events;
        }
        let mut families = Vec::new();
        let mut add = |name: &str, selector: Option<Content>, is_conditional: bool| {
            let Some(family) = self.subtarget.loose_barrier(name) else {
                return;
            };
            if is_conditional || matches!(selector, Some(Content::Computed(_))) {
                events.push(MemoryEvent::OutOfStep(family));
            }
            if name.contains(".red.") {
                events.push(MemoryEvent::PairedResult(family));
            }
            let barrier = self.loose_barrier(call, name, family, selector);
            events.push(MemoryEvent::LooseBarrier(barrier));
            families.push(family);
        };
        for it in asm.iter().flat_map(|it| &it.calls) {
            let selector = it.arguments.first().copied();
            add(&it.name, selector, it.condition.is_some());
        }
        if let Some(Ok(name)) = call.declared_callee().as_deref().map(str::from_utf8) {
            let selector = call.arguments().next().map(|_| Content::Argument(0));
            add(name, selector, false);
        }
        // In a template with both families, it is not known which of them `waits_for` is due to.
        if let Some(MemoryEvent::LooseBarrier(last)) = events.last_mut() {
            last.waits_for = waits_for.filter(|_| families.iter().all(|&it| it == last.family));
        }
        events
    }

    /// The events for the votes and shuffles of `call`. A lane meets the others at their next one of
    /// the same kind and mask, wherever that is.
    pub(super) fn loose_exchanges(
        &self,
        call: Instruction<'_>,
        asm: Option<&Summary>,
    ) -> Vec<MemoryEvent> {
        let mut events = Vec::new();
        if !self.subtarget.may_have_independent_lanes() {
            return events;
        }
        let mut add = |name: &str, argument: &dyn Fn(usize) -> Option<Content>, is_conditional| {
            let Some((kind, family, mask)) = exchange_kind(name) else {
                return;
            };
            let mask = argument(mask);
            let constant = mask.and_then(|it| asm_integer(call, it, self.facts));
            let is_full = constant.map(|it| it == u32::MAX.into());
            let families = [(family, true), (BarrierFamily::PartialExchanges, false)];
            for (family, _) in families.into_iter().filter(|it| is_full != Some(!it.1)) {
                events.push(MemoryEvent::PairedResult(family));
                let barrier = || self.loose_barrier(call, kind, family, mask);
                let is_unsure = is_conditional || matches!(mask, Some(Content::Computed(_)));
                events.push(match is_unsure {
                    true => MemoryEvent::OutOfStep(family),
                    false => MemoryEvent::LooseBarrier(barrier()),
                });
            }
        };
        for it in asm.iter().flat_map(|it| &it.calls) {
            let argument = |at: usize| it.arguments.get(at).copied();
            add(&it.name, &argument, it.condition.is_some());
        }
        if let Some(Ok(name)) = call.declared_callee().as_deref().map(str::from_utf8) {
            add(name, &|at| Some(Content::Argument(at)), false);
        }
        events
    }

    /// `selector` is the operand that says which barrier it is.
    fn loose_barrier(
        &self,
        call: Instruction<'_>,
        name: &str,
        family: BarrierFamily,
        selector: Option<Content>,
    ) -> LooseBarrier {
        let constant = selector.and_then(|it| Some(asm_integer(call, it, self.facts)? as u32));
        let value = match (selector, constant) {
            (Some(Content::Argument(at)), None) => {
                call.arguments().nth(at).and_then(|it| it.value())
            }
            _ => None,
        };
        let mut barrier = LooseBarrier::new(family, FxBuildHasher.hash_one((name, constant)));
        barrier.selector = value;
        barrier
    }
}

/// For one of PTX's `*.sync` exchanges: what its partners must be called, its family, and the
/// position of its mask.
fn exchange_kind(name: &str) -> Option<(&str, BarrierFamily, usize)> {
    let operation = name.strip_prefix("llvm.nvvm.");
    let operation = operation.filter(|it| !it.starts_with("bar."))?;
    Some(match Operation::of(name)? {
        // The last part of the name is the type of the data.
        Operation::Shuffle { mask } => (name.rsplit_once('.')?.0, BarrierFamily::Shuffles, mask),
        Operation::Vote { mask } => match operation.strip_prefix("vote.") {
            Some("ballot.sync") => (name, BarrierFamily::Ballots, mask),
            Some(_) => (name, BarrierFamily::Votes, mask),
            None => (name, BarrierFamily::Reductions, mask),
        },
        _ => return None,
    })
}
