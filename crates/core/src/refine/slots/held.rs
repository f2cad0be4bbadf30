//! Addresses that slots hold, as they hold every reference and `this` in unoptimised code.
//!
//! A load gives an address back if one write, which dominates it, is all that ever changes those
//! bits. It is then the very value that was stored: that value's definition dominates the write, so
//! it cannot run again between the write and the load.
//!
//! The walk guesses that no later write comes. Where that or anything else about the holder turns
//! out otherwise, the address escapes, so a wrong guess only ever names a slot that is not tracked.

use rustc_hash::FxHashSet;

use super::{Place, Slots, ends};
use crate::graph::DominatorTree;
use crate::refine::MAX_PARTS;
use crate::refine::meanings::{Access, Source};
use crate::{Inst, Value};

/// An address in a fixed place of a slot.
#[derive(Clone, Copy)]
pub(super) struct Held {
    id: u32,
    offset: u32,
    size: u32,
    address: Value,
    writer: Inst,
    block: u32,
}

#[derive(Default)]
pub(super) struct Holdings {
    count: u32,
    /// The loads and copies that pass a held address on, with its id.
    readers: FxHashSet<(Inst, u32)>,
    /// The stores whose address is held.
    pub stores: FxHashSet<Inst>,
}

impl Slots {
    /// Notes what `access` does with held addresses, and returns the one that it loads, if any.
    pub(super) fn follow_held(
        &mut self,
        (inst, block): (Inst, u32),
        access: Access,
        dominators: &DominatorTree,
    ) -> Option<Value> {
        let stored = match access {
            Access::Store {
                value: Source::Value(value),
                ..
            } => self.address(value).map(|_| value),
            _ => None,
        };
        if stored.is_none() && self.holdings.count == 0 {
            return None;
        }
        let [read, written] = self
            .places(access)
            .map(|it| it.filter(|it| !it.is_dynamic()));
        if let (Some(address), Some(place)) = (stored, written) {
            if self.hold(place, address, (inst, block)) {
                self.holdings.stores.insert(inst);
            }
            return None;
        }
        let read = read?;
        for index in 0..self.slots[read.slot].held.len() {
            let held = self.slots[read.slot].held[index];
            if !read.covers(&(held.offset..held.offset + held.size))
                || !dominators.dominates(held.block, block)
            {
                continue;
            }
            if matches!(access, Access::Load { .. }) && read.size == held.size {
                self.holdings.readers.insert((inst, held.id));
                return Some(held.address);
            }
            let copy = written.map(|written| Place {
                offset: written.offset + (held.offset - read.offset),
                size: held.size,
                ..written
            });
            if copy.is_some_and(|copy| self.hold(copy, held.address, (inst, block))) {
                self.holdings.readers.insert((inst, held.id));
            }
        }
        None
    }

    fn hold(&mut self, place: Place, address: Value, (writer, block): (Inst, u32)) -> bool {
        let held = &mut self.slots[place.slot].held;
        let has_room = held.len() < MAX_PARTS;
        if has_room {
            held.push(Held {
                id: self.holdings.count,
                offset: place.offset,
                size: place.size,
                address,
                writer,
                block,
            });
            self.holdings.count += 1;
        }
        has_room
    }

    /// Lets each held address escape that is overwritten, is read in a way that was not followed,
    /// or lies in a slot that escapes.
    pub(super) fn check_held(&mut self) {
        if self.holdings.count == 0 {
            return;
        }
        let mut lost = Vec::new();
        for it in &self.uses {
            let (read, written, size) = ends(it.access);
            for (end, is_write) in [(read, false), (written, true)] {
                let Some(place) = end.and_then(|end| self.locate(self.address(end)?, size)) else {
                    continue;
                };
                let spoils = |held: &&Held| {
                    let is_followed = match is_write {
                        true => held.writer == it.inst,
                        false => self.holdings.readers.contains(&(it.inst, held.id)),
                    };
                    !is_followed && touches(place, held)
                };
                let spoilt = self.slots[place.slot].held.iter().filter(spoils);
                lost.extend(spoilt.map(|held| held.address));
            }
        }
        for slot in self.slots.iter().filter(|slot| slot.escapes) {
            lost.extend(slot.held.iter().map(|held| held.address));
        }
        while let Some(address) = lost.pop() {
            if let Some(address) = self.address(address) {
                let slot = &mut self.slots[address.slot];
                if !std::mem::replace(&mut slot.escapes, true) {
                    lost.extend(slot.held.iter().map(|held| held.address));
                }
            }
        }
    }
}

fn touches(place: Place, held: &Held) -> bool {
    let bits = held.offset..held.offset + held.size;
    match place.is_dynamic() {
        true => place.may_touch(&bits),
        false => place.offset < bits.end && bits.start < place.offset + place.size,
    }
}
