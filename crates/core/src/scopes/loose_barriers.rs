//! Barriers at which threads may meet though each is at another instruction.
//!
//! Such barriers pair up by count, so converged threads lie between the same two only if they have
//! passed the same sequence. That sequence is treated as an SSA value which each barrier redefines.
//! It is divergent where a phi of it would be, and after a cycle that threads leave apart.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::events::Event;
use super::locks::{Locks, bit};
use crate::graph::ControlFlow;
use crate::{BarrierFamily, Block, Inst, MemoryEvent, Uniformity};

/// Where converged threads can come to differ in the loose barriers that they have passed. Each place
/// has a bit for each family.
#[derive(Default)]
pub(super) struct OutOfStep {
    pub blocks: BTreeMap<u32, u8>,
    pub insts: BTreeMap<Inst, u8>,
}

/// A loose barrier, or a call that may pass some.
pub(super) struct Passage {
    block: u32,
    pub families: u8,
    /// Two with one key do the same.
    key: (u64, Option<Inst>),
}

impl Locks<'_> {
    pub(super) fn steps(&self) -> impl Iterator<Item = Passage> {
        let events = self.prepared.events.list.iter();
        events.filter_map(|&(block, inst, event)| {
            let (families, key) = match (event, self.callee(inst)) {
                (Event::Call, Some(callee)) => (callee.passes, (0, Some(inst))),
                (Event::Stated(MemoryEvent::LooseBarrier(it)), None) => {
                    (bit(it.family), (it.key, it.selector.map(|_| inst)))
                }
                (Event::Stated(MemoryEvent::OutOfStep(family)), None) => {
                    (bit(family), (0, Some(inst)))
                }
                _ => return None,
            };
            (families != 0).then_some(Passage {
                block,
                families,
                key,
            })
        })
    }
}

impl OutOfStep {
    /// Without `verdicts`, every branch may be divergent.
    pub fn new(locks: &Locks<'_>, verdicts: Option<&Uniformity<'_>>) -> Self {
        let (body, events) = (&locks.prepared.body, &locks.prepared.events.list);
        let mut this = Self::default();
        let passed = locks.steps().fold(0, |all, it| all | it.families);
        let families = BarrierFamily::ALL.iter().map(|&it| bit(it));
        for family in families.filter(|family| passed & family != 0) {
            let steps = locks.steps();
            let steps: Vec<_> = steps.filter(|it| it.families & family != 0).collect();
            let sequences = Sequences::new(&body.flow, &steps);
            for block in sequences.divergent_from(&body.flow, verdicts) {
                *this.blocks.entry(block.0).or_default() |= family;
            }
            let returns = body.returns();
            let mut ends = returns.filter_map(|it| sequences.at_end[it.0.index()]);
            if ends.next().is_some_and(|first| ends.any(|it| it != first)) {
                (body.returns()).for_each(|it| *this.insts.entry(it.1).or_default() |= family);
            }
        }
        for &(_, inst, event) in events {
            if let Event::Stated(MemoryEvent::LooseBarrier(barrier)) = event
                && let Some(selector) = barrier.selector
                && verdicts.is_none_or(|it| it.is_divergent_use(inst, selector))
            {
                *this.insts.entry(inst).or_default() |= bit(barrier.family);
            }
        }
        this
    }

    /// Says whether `other` had anything new.
    pub fn add(&mut self, other: Self) -> bool {
        let mut is_new = false;
        let mut add =
            |all: &mut u8, families: u8| is_new |= std::mem::replace(all, *all | families) != *all;
        (other.blocks.into_iter()).for_each(|it| add(self.blocks.entry(it.0).or_default(), it.1));
        (other.insts.into_iter()).for_each(|it| add(self.insts.entry(it.0).or_default(), it.1));
        is_new
    }
}

/// A value numbering of the sequences of barriers that lead to each block.
struct Sequences {
    /// For each cycle.
    has_barrier: Vec<bool>,
    /// For each block, whether it can be reached with different sequences.
    has_phi: Vec<bool>,
    /// For each reachable block.
    at_end: Vec<Option<usize>>,
}

impl Sequences {
    /// `steps` are ordered as events are.
    fn new(flow: &ControlFlow, steps: &[Passage]) -> Self {
        let (cycles, count) = (flow.cycles(), flow.cfg.num_blocks() as usize);
        let mut has_barrier = vec![false; cycles.iter().len()];
        for step in steps {
            let mut around = cycles.innermost(Block(step.block));
            while let Some(cycle) = around.filter(|it| !has_barrier[it.index()]) {
                has_barrier[cycle.index()] = true;
                around = cycles.parent(cycle);
            }
        }
        let (mut has_phi, mut at_end) = (vec![false; count], vec![None; count]);
        // A sequence that starts at a block has that block's number.
        let mut extensions = FxHashMap::default();
        // In this order only the header of a cycle comes before a predecessor.
        for block in flow.forward_order(false).into_iter().map(Block) {
            let headed = (cycles.innermost(block)).filter(|&it| cycles.header(it) == block);
            let predecessors = flow.cfg.predecessors[block.0].iter();
            let mut incoming = predecessors.filter_map(|&it| at_end[it as usize]);
            let first = incoming.next();
            has_phi[block.index()] = incoming.any(|it| Some(it) != first)
                || headed.is_some_and(|it| has_barrier[it.index()] || !cycles.is_reducible(it));
            let mut sequence = (first.filter(|_| !has_phi[block.index()])).unwrap_or(block.index());
            let from = steps[steps.partition_point(|it| it.block < block.0)..].iter();
            for step in from.take_while(|it| it.block == block.0) {
                let new = count + extensions.len();
                sequence = *extensions.entry((sequence, step.key)).or_insert(new);
            }
            at_end[block.index()] = Some(sequence);
        }
        Self {
            has_barrier,
            has_phi,
            at_end,
        }
    }

    /// The blocks from which on converged threads may have passed different sequences.
    fn divergent_from(&self, flow: &ControlFlow, verdicts: Option<&Uniformity<'_>>) -> Vec<Block> {
        let (cycles, has_phi) = (flow.cycles(), |block: &Block| self.has_phi[block.index()]);
        let Some(verdicts) = verdicts.filter(|_| self.has_phi.contains(&true)) else {
            let blocks = (0..flow.cfg.num_blocks()).map(Block);
            return blocks.filter(has_phi).collect();
        };
        let mut found: Vec<_> = verdicts.joins_in(flow).iter().map(|it| it.block).collect();
        found.extend((verdicts.entangled_cycles()).flat_map(|it| cycles.blocks(it)));
        found.retain(has_phi);
        for cycle in
            (verdicts.cycles_with_divergent_exit()).filter(|it| self.has_barrier[it.index()])
        {
            let blocks = cycles.blocks(cycle);
            let targets = blocks.flat_map(|it| &flow.cfg.successors[it.0]);
            let targets = targets.map(|&it| Block(it));
            found.extend(targets.filter(|&it| !cycles.contains(cycle, it)));
        }
        found
    }
}
