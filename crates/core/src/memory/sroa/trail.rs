//! The stores, loads and shuffles that the rewriting sees through. Only explanations keep them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::Part;
use crate::body::Body;
use crate::support::{NONE, Table};
use crate::{Cause, Inst, Topic, Value};

/// An instruction that some bits of `carrier` passed.
#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub carrier: Value,
    /// The hop before it, or `NONE`.
    pub previous: u32,
    pub inst: Inst,
    pub topic: Topic,
    pub cause: Cause,
    depth: u32,
}

#[derive(Default)]
pub(crate) struct Trail {
    pub hops: Table<Hop>,
    /// By the output of an added instruction and one of its operands: the last hop between them.
    pub routes: FxHashMap<(Value, Value), u32>,
    /// For a slot's phi, a store that only some of the ways to it pass.
    pub writers: FxHashMap<Value, Inst>,
    /// The values that are merely some bits of their operand.
    pub slices: FxHashSet<Value>,
    /// For a slot's phi, the slot's address.
    pub slot_phis: FxHashMap<Value, Value>,
    /// For an instruction that writes a slot, what it writes and its own block.
    pub stores: FxHashMap<Inst, (Topic, u32)>,
    /// For an address that enters or leaves an inlined call, the logical address that stands for it.
    pub passed_addresses: FxHashMap<Value, Value>,
    /// For the companion of a counter, the phi that it stands for.
    pub companions: FxHashMap<Value, Value>,
    /// For what an edge adds to such a counter, that phi and the block that the edge comes from.
    pub counter_steps: FxHashMap<Value, (Value, u32)>,
    /// For a hop, the like one that its carrier's rest makes.
    of_rests: FxHashMap<u32, u32>,
}

impl Trail {
    fn depth(&self, hop: u32) -> u32 {
        self.hops.get(hop as usize).map_or(0, |hop| hop.depth)
    }

    /// Notes that `parts` pass `inst`.
    #[cold]
    pub(super) fn pass(&mut self, parts: &mut [Part], inst: Inst, topic: Topic, cause: Cause) {
        let mut last = None;
        for part in parts {
            if last.replace((part.carrier, part.via)) != Some((part.carrier, part.via)) {
                let depth = self.depth(part.via) + 1;
                self.hops.push(Hop {
                    carrier: part.carrier,
                    previous: part.via,
                    inst,
                    topic,
                    cause,
                    depth,
                });
            }
            part.via = self.hops.count() - 1;
        }
    }

    /// Notes that `parts` enter or leave an inlined function by `inst`.
    #[cold]
    pub(super) fn pass_move(&mut self, parts: &mut [Part], body: &Body, inst: Inst) {
        for (topic, at, cause) in body.crossing(inst) {
            self.pass(parts, at, topic, cause);
        }
    }

    /// Notes that `operand` gets to `output` by the hop `via`, unless it has a shorter way.
    #[cold]
    pub fn route(&mut self, output: Value, operand: Value, via: u32) {
        let known = self.routes.get(&(output, operand));
        if known.is_none_or(|&known| self.depth(via) < self.depth(known)) {
            self.routes.insert((output, operand), via);
        }
    }

    /// Like [`Self::route`], for the `rest` of the value that took that way.
    pub fn route_rest(&mut self, output: Value, rest: Value, mut via: u32) {
        let mut missing = Vec::new();
        while via != NONE && !self.of_rests.contains_key(&via) {
            missing.push(via);
            via = self.hops[via].previous;
        }
        let mut previous = self.of_rests.get(&via).copied().unwrap_or(NONE);
        for hop in missing.into_iter().rev() {
            previous = self.hops.add(Hop {
                carrier: rest,
                previous,
                ..self.hops[hop]
            });
            self.of_rests.insert(hop, previous);
        }
        self.route(output, rest, previous);
    }

    /// Notes that the phi `copy` stands for some of what `phi` holds.
    pub fn copy_phi(&mut self, phi: Value, copy: Value) {
        if let Some(&writer) = self.writers.get(&phi) {
            self.writers.insert(copy, writer);
        }
        if let Some(&slot) = self.slot_phis.get(&phi) {
            self.slot_phis.insert(copy, slot);
        }
    }

    /// Notes that `part` enters a slot's `phi` as `entry`. `is_avoidable` says whether a path to
    /// the phi can miss a block.
    pub(super) fn enter_phi(
        &mut self,
        phi: Value,
        entry: Value,
        part: Part,
        is_avoidable: impl Fn(u32) -> bool,
    ) {
        self.route(phi, entry, part.via);
        let writer = match self.hops.get(part.via as usize) {
            Some(hop) => Some(hop.inst),
            None => self.writers.get(&part.carrier).copied(),
        };
        if let Some(writer) = writer
            && let Some(&(_, block)) = self.stores.get(&writer)
            && is_avoidable(block)
        {
            self.writers.entry(phi).or_insert(writer);
        }
    }
}
