//! Operations at which threads may meet though they run different instructions, as PTX allows for
//! `barrier.sync` from sm_70 on.
//!
//! Threads that part and meet again pair up if every path in between has the same keys in the same
//! order.

use rustc_hash::FxHashMap;

use super::exits::spread;

use crate::graph::{Cfg, ControlFlow};
use crate::support::{Lists, NONE, Table};
use crate::{Block, Inst, Pairing};

/// How many other operations are tried as the partner of one.
const MAX_PARTNERS: usize = 256;

/// An operation, or a call that leads to one, whose pairing is not known here.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub block: u32,
    pub inst: Inst,
    /// `None` for a call that is more than a wrapper of one operation.
    pub pairing: Option<Pairing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Shared(u64),
    Own(Inst),
}

impl Meeting {
    fn key(&self) -> Key {
        match self.pairing {
            Some(Pairing::InOrder(key) | Pairing::Counted(key)) => Key::Shared(key),
            _ => Key::Own(self.inst),
        }
    }

    pub fn may_pair(&self) -> bool {
        self.pairing != Some(Pairing::Never)
    }
}

/// What a thread passes from some point on, until all are together again.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    Unvisited,
    /// The number of a list of keys, and the block that it ends at.
    Same(usize, u32),
    Differs,
}

impl Tail {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unvisited, tail) | (tail, Self::Unvisited) => tail,
            _ if self == other => self,
            _ => Self::Differs,
        }
    }
}

pub(super) struct PairingGraph<'a> {
    pub graph: &'a Cfg,
    /// How many of its blocks are the function's own.
    pub num_blocks: u32,
    /// `NONE` for the blocks that all threads reach together.
    pub controlling_branches: &'a Table<u32>,
    /// In the order of their blocks, and within one as they run.
    pub meetings: &'a [Meeting],
}

impl PairingGraph<'_> {
    fn is_partial(&self, block: u32) -> bool {
        self.controlling_branches[block] != NONE
    }

    /// `NONE` for the partial blocks in which every operation pairs up, if it can at all.
    pub fn unpaired(&self) -> Table<u32> {
        let successors = &self.graph.successors;
        let count = successors.num_keys();
        let predecessors = successors.reversed();
        let mut tails = Table::filled(count, Tail::Unvisited);
        let after = |tails: &Table<Tail>, block: u32| {
            let targets = successors[block].iter();
            let each = targets.map(|&next| match self.is_partial(next) {
                true => tails[next],
                false => Tail::Same(0, next),
            });
            // All the ends of the function are one, but the next iterations of two loops are not.
            let end = if block < self.num_blocks { NONE } else { block };
            each.reduce(Tail::meet).unwrap_or(Tail::Same(0, end))
        };
        let mut lists = FxHashMap::default();
        let mut pending: Vec<_> = (0..count).collect();
        while let Some(block) = pending.pop() {
            if !self.is_partial(block) {
                continue;
            }
            let mut tail = after(&tails, block);
            if let Tail::Same(list, _) = &mut tail {
                let range = |limit| self.meetings.partition_point(|it| it.block < limit);
                for meeting in self.meetings[range(block)..range(block + 1)].iter().rev() {
                    let new = lists.len() + 1;
                    *list = *lists.entry((meeting.key(), *list)).or_insert(new);
                }
            }
            // A tail changes at most twice.
            let tail = tail.meet(tails[block]);
            if std::mem::replace(&mut tails[block], tail) != tail {
                pending.extend(&predecessors[block]);
            }
        }
        let inward = successors.pairs().filter(|it| self.is_partial(it.1));
        let inward = Lists::group(count, Vec::from_iter(inward).into_iter());
        let differs = |&block: &u32| match self.is_partial(block) {
            true => !matches!(tails[block], Tail::Same(..)),
            false => after(&tails, block) == Tail::Differs,
        };
        spread(&inward, (0..count).filter(differs).map(|it| (it, it)))
    }

    /// The meetings that may pair up with one on another path, in a way that [`Self::unpaired`]
    /// cannot follow: some of their region lie in loops of their own or in callees, or may come in
    /// any order.
    pub fn undecided(&self, flow: &ControlFlow) -> Vec<Inst> {
        let cycles = flow.cycles();
        let is_hard = |it: &Meeting| {
            let cycle = cycles.innermost(Block(it.block));
            !matches!(it.pairing, Some(Pairing::InOrder(_)))
                || cycle.is_some_and(|cycle| self.is_partial(cycles.header(cycle).0))
        };
        let are_partners = |a: &Meeting, b: &Meeting| {
            (a.pairing.is_none() || b.pairing.is_none() || a.key() == b.key())
                && !flow.dominators().dominates(a.block, b.block)
                && !flow.dominators().dominates(b.block, a.block)
        };
        let candidates = self.meetings.iter();
        let candidates = candidates.filter(|it| it.may_pair() && self.is_partial(it.block));
        let candidates: Vec<_> = candidates.collect();
        let has_partner = |a: &&Meeting| {
            let mut others = candidates.iter().take(MAX_PARTNERS);
            others.any(|b| are_partners(a, b))
        };
        let partnered: Vec<_> = candidates.iter().copied().filter(has_partner).collect();
        // The arms of one branch belong to one region, though all threads reach the branch.
        let edges = self.graph.successors.pairs();
        let inward = edges.filter(|it| self.is_partial(it.1));
        let edges = Vec::from_iter(inward.flat_map(|(from, to)| [(from, to), (to, from)]));
        let neighbours = Lists::group(self.graph.successors.num_keys(), edges.into_iter());
        let hard = partnered.iter().filter(|it| is_hard(it));
        let regions = spread(&neighbours, hard.map(|it| (it.block, 0)));
        let undecided = partnered.iter().filter(|it| regions[it.block] != NONE);
        undecided.map(|it| it.inst).collect()
    }
}
