//! What each slot may hold, and when nothing more is known of it.

use std::ops::Range;

use super::{Origin, Provenance, Regions, WHOLE, spread};

/// A slot that is written in more places is lost.
const MAX_WRITES: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Slot {
    pub writes: Vec<(Range<i64>, Origin)>,
    /// It starts out with a structure that a kernel gets by value.
    pub is_argument: bool,
    /// Code that is not followed may read and write it.
    pub is_lost: bool,
}

impl Provenance {
    pub(super) fn read(&mut self, slot: u32, bits: Range<i64>) -> Origin {
        let parts = self.copied(slot, bits.clone()).into_iter();
        parts.fold(Origin::Nothing, |all, (within, origin)| {
            let is_exact = bits != WHOLE && within == (0..bits.end - bits.start);
            let origin = if is_exact { origin } else { self.blur(origin) };
            self.join(all, origin)
        })
    }

    /// What may lie in `bits`, each with its place among them, or else with [`WHOLE`].
    pub(super) fn copied(&self, slot: u32, bits: Range<i64>) -> Vec<(Range<i64>, Origin)> {
        let slot = &self.slots[slot as usize];
        if slot.is_lost {
            return vec![(WHOLE, Origin::Unknown)];
        }
        let overlaps = |at: &Range<i64>| at.start < bits.end && bits.start < at.end;
        let within = |at: &Range<i64>| match bits.start <= at.start && at.end <= bits.end {
            true if bits != WHOLE => at.start - bits.start..at.end - bits.start,
            _ => WHOLE,
        };
        let writes = slot.writes.iter().filter(|(at, _)| overlaps(at));
        let first = (slot.is_argument).then_some((WHOLE, Origin::Outside(Regions::GLOBAL)));
        let writes = writes.map(|(at, origin)| (within(at), *origin));
        writes.chain(first).collect()
    }

    pub(super) fn write(&mut self, id: u32, bits: Range<i64>, origin: Origin) {
        let slot = &mut self.slots[id as usize];
        let known = slot.writes.iter().position(|(at, _)| *at == bits);
        if slot.is_lost || (known.is_none() && slot.writes.len() == MAX_WRITES) {
            self.lose(Origin::Slot(id, None));
            return self.lose(origin);
        }
        let index = known.unwrap_or_else(|| {
            slot.writes.push((bits, Origin::Nothing));
            slot.writes.len() - 1
        });
        let old = slot.writes[index].1;
        let new = self.join(old, origin);
        // The join may have lost this very slot, and with it its writes.
        if let Some(write) = self.slots[id as usize].writes.get_mut(index) {
            write.1 = new;
        }
        self.has_changed |= new != old || known.is_none();
    }

    /// What is left of `origin` when its bits may be cut or moved.
    pub(super) fn blur(&mut self, origin: Origin) -> Origin {
        spread(origin).unwrap_or_else(|| self.join(origin, Origin::Unknown))
    }

    pub(super) fn join(&mut self, a: Origin, b: Origin) -> Origin {
        match (a, b) {
            (Origin::Nothing, only) | (only, Origin::Nothing) => only,
            _ if a == b => a,
            (Origin::Outside(a), Origin::Outside(b)) => Origin::Outside(a.union(b)),
            (Origin::Slot(a, _), Origin::Slot(b, _)) if a == b => Origin::Slot(a, None),
            _ => {
                self.lose(a);
                self.lose(b);
                Origin::Unknown
            }
        }
    }

    /// Gives up the slot that `origin` is an address in, and those whose addresses it holds.
    pub(super) fn lose(&mut self, origin: Origin) {
        let (mut next, mut pending) = (Some(origin), Vec::new());
        while let Some(origin) = next {
            if let Origin::Slot(slot, _) = origin {
                let slot = &mut self.slots[slot as usize];
                self.has_changed |= !std::mem::replace(&mut slot.is_lost, true);
                pending.extend(slot.writes.drain(..).map(|(_, origin)| origin));
            }
            next = pending.pop();
        }
    }
}
