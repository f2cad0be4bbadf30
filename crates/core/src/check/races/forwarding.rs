//! The value that a load from a thread's own array gives, where one store has just put it there.
//!
//! SROA knows only that `sums[j]` is one of the array's cells. After `sums[j] = reduce(..)` it is that result.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{BodyRef, Op};
use crate::scopes::Prepared;
use crate::slice::Definitions;
use crate::{Access, Block, Inst, InstKind, Operator, Source, Value};

/// How many blocks are searched for the store, and how many offsets an address may be made of.
const MAX_BLOCKS: usize = 128;
const MAX_OFFSETS: usize = 8;

/// A base, a constant, and each index with its step and its width.
type Sum = (Value, i64, Vec<(Value, i64, u32)>);

pub(super) struct Forwarding<'a> {
    unit: &'a Prepared,
    body: BodyRef<'a>,
    /// The loads from slots at a dynamic index, by the value that SROA puts in their place.
    loads: FxHashMap<Value, Inst>,
    /// The instructions that reserve slots, or move addresses in them.
    addresses: FxHashMap<Value, Inst>,
}

impl<'a> Forwarding<'a> {
    pub fn new(unit: &'a Prepared, body: BodyRef<'a>) -> Self {
        let (mut loads, mut addresses) = (FxHashMap::default(), FxHashMap::default());
        let slot = |address| unit.points_to.address(address);
        for inst in unit.live_originals() {
            match (body.op(inst), body.body.outputs(inst)) {
                (&Op::Access(Access::Load { address, .. }), &[output])
                    if slot(address).is_some_and(|it| it.stride != 0) =>
                {
                    loads.insert(unit.scalars.original(output), inst)
                }
                (Op::Access(Access::Offset { .. } | Access::Reserve { .. }), &[output])
                    if slot(output).is_some() =>
                {
                    addresses.insert(output, inst)
                }
                _ => None,
            };
        }
        Self {
            unit,
            body,
            loads,
            addresses,
        }
    }

    /// The store to where `value` is loaded from, with its operand, if on every path it is one instruction in the
    /// same iteration. Nothing that comes before that store has run again since, so its operands are as they were.
    pub fn stored(&self, value: Value, definitions: &Definitions<'_>) -> Option<(Inst, Value)> {
        let (unit, body) = (self.unit, self.body);
        let load = *self.loads.get(&unit.scalars.source(value))?;
        let Op::Access(Access::Load { address, size }) = *body.op(load) else {
            return None;
        };
        let (home, cycles) = (body.block_of(load), body.flow.cycles());
        let around = cycles.innermost(Block(home));
        let first = around.map_or(body.flow.cfg.entry(), |it| cycles.header(it).0);
        let outcomes = self.outcomes_at(home, definitions);
        let (mut pending, mut seen, mut found) = (vec![home], FxHashSet::default(), None);
        while let Some(block) = pending.pop() {
            (seen.len() < MAX_BLOCKS).then_some(())?;
            let before = body.insts(block).take_while(|&it| it != load);
            if let Some(store) = before.filter(|&it| self.may_write(it, address)).last() {
                (*found.get_or_insert(store) == store).then_some(())?;
                continue;
            }
            (block != first).then_some(())?;
            for &from in &body.flow.cfg.predecessors[block] {
                let is_ruled_out = self
                    .outcome(from, block)
                    .is_some_and(|(test, holds)| outcomes.contains(&(test, !holds)));
                if unit.live.contains(from, block) && !is_ruled_out && seen.insert(from) {
                    pending.push(from);
                }
            }
        }
        // A later store in the load's own block is not seen here, so no path may come round to that.
        (!seen.contains(&home)).then_some(())?;
        let store = found.filter(|&it| cycles.innermost(Block(body.block_of(it))) == around)?;
        match *body.op(store) {
            Op::Access(Access::Store {
                address: target,
                value,
                size: written,
            }) if written == size && self.sum(target)? == self.sum(address)? => {
                Some((store, value.as_value()?))
            }
            _ => None,
        }
    }

    /// The condition that decides whether a thread takes this edge, and whether it then holds.
    fn outcome(&self, from: u32, to: u32) -> Option<(Value, bool)> {
        let (scalars, targets) = (&self.unit.scalars, self.body.two_targets(from)?);
        let condition = *self.body.operands(self.body.terminator(from)?).first()?;
        let test = scalars.truth(Source::Value(condition)).as_value()?;
        Some((scalars.source(test), to == targets[1]))
    }

    /// Those of the branches that lead to `home`, whose conditions stay the same throughout its iteration.
    fn outcomes_at(&self, home: u32, definitions: &Definitions<'_>) -> Vec<(Value, bool)> {
        let flow = &self.body.flow;
        let is_steady = |test: Value| {
            let block = definitions.inst_of(test).map(|it| self.body.block_of(it));
            let cycle = block.and_then(|it| flow.cycles().innermost(Block(it)));
            cycle.is_none_or(|it| flow.cycles().contains(it, Block(home)))
        };
        let above = |&it: &u32| (it != flow.cfg.entry()).then(|| flow.dominators().immediate(it));
        let dominators = std::iter::successors(Some(home), above).take(MAX_BLOCKS);
        let outcomes = dominators.filter_map(|block| match flow.cfg.predecessors[block] {
            [only] => self.outcome(only, block),
            _ => None,
        });
        outcomes.filter(|it| is_steady(it.0)).collect()
    }

    /// Whether `inst` may change a slot that `address` may lead into.
    fn may_write(&self, inst: Inst, address: Value) -> bool {
        let (points_to, body) = (&self.unit.points_to, self.body);
        let reaches = |pointer: Value| {
            let mut slots = points_to.slots_behind(pointer);
            slots.any(|slot| points_to.slots_behind(address).any(|it| it == slot))
        };
        match *body.op(inst) {
            _ if !body.is_original(inst) || body.kind(inst) == InstKind::Phi => false,
            Op::Access(Access::Store { address, .. }) => reaches(address),
            Op::Access(Access::Load { .. } | Access::Offset { .. }) | Op::Move | Op::Jump => false,
            _ => (body.operands(inst).iter().chain(body.body.outputs(inst))).any(|&it| reaches(it)),
        }
    }

    /// `None` unless `address` is computed straight from that of a slot.
    fn sum(&self, address: Value) -> Option<Sum> {
        let (scalars, mut sum) = (&self.unit.scalars, (address, 0_i64, Vec::new()));
        for _ in 0..MAX_OFFSETS {
            let inst = *self.addresses.get(&sum.0)?;
            if let Op::Access(Access::Reserve { .. }) = self.body.op(inst) {
                return Some(sum);
            }
            let (meanings, own, frame) = self.body.ask(inst)?;
            let moved = meanings.address(own)?;
            sum.0 = frame.source(moved.base).as_value()?;
            sum.1 = sum.1.checked_add(moved.offset)?;
            for index in &moved.indices {
                let value = frame.value(index.value);
                // Each use of an index may extend it anew.
                let narrow =
                    scalars
                        .operation(Source::Value(value))
                        .and_then(|it| match it.operator {
                            Operator::Resize { to, signed: true } if to > it.width => {
                                Some((it.operands[0].as_value()?, it.width))
                            }
                            _ => None,
                        });
                let (value, width) = narrow.unwrap_or((value, index.width));
                sum.2.push((scalars.source(value), index.step, width));
            }
        }
        None
    }
}
