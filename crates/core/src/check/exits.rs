//! The edges by which threads leave for good, and whether they trap, discard or return there.
//!
//! `if (c) return; barrier();` and `if (!c) { barrier(); }` can be the same IR. So the source
//! decides where it is at hand, and otherwise only a way out that the others do not share counts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::discard_of;
use super::{Context, Way};
use crate::graph::Cfg;
use crate::table::{Lists, NONE, Table};
use crate::{Access, Block, Cycles, Graph, Inst, InstKind, Listing, Place, Procedure};

/// The most instructions to look at after the `return` of an inlined function.
const MAX_INSTS_AFTER_RETURN: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Exit {
    /// Into a failed assertion or the like. Nobody waits for such a thread.
    Trap,
    Discard(Inst),
    /// With the statement, if the source shows it.
    Return(Option<Place>),
}

/// By the two ends of an edge.
pub(super) type Exits = FxHashMap<(u32, u32), Exit>;

/// A graph with some edges left out.
pub(super) struct Pruned {
    successors: Lists,
    entry: Block,
}

impl Pruned {
    pub fn new(cfg: &Cfg, keeps: impl Fn((u32, u32)) -> bool) -> Self {
        let edges: Vec<_> = cfg.successors.pairs().filter(|&it| keeps(it)).collect();
        Self {
            successors: Lists::group(cfg.num_blocks(), edges.iter().copied()),
            entry: Block(cfg.entry()),
        }
    }
}

impl Graph for Pruned {
    fn num_blocks(&self) -> usize {
        self.successors.num_keys() as usize
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.0].iter().copied().map(Block)
    }
}

/// For each block, the label of the nearest seed that leads to it along `edges`, or `NONE`.
pub(super) fn spread(edges: &Lists, seeds: impl Iterator<Item = (u32, u32)>) -> Table<u32> {
    let mut labels = Table::filled(edges.num_keys(), NONE);
    let mut queue: std::collections::VecDeque<_> = seeds.collect();
    while let Some((block, label)) = queue.pop_front() {
        if labels[block] == NONE {
            labels[block] = label;
            queue.extend(edges[block].iter().map(|&next| (next, label)));
        }
    }
    labels
}

/// Whether a thread does anything at `inst` that outlasts it.
pub(super) fn is_work(function: &impl Listing, inst: Inst) -> bool {
    let access = || function.meanings()?.access(inst);
    function.kind(inst) == InstKind::Opaque
        && function.is_listed(inst)
        && !matches!(access(), Some(Access::Marker | Access::Load { .. }))
}

pub(super) struct Finder<'a, F, C> {
    pub function: &'a F,
    pub context: &'a C,
    pub cfg: &'a Cfg,
    pub cycles: &'a Cycles<'a>,
}

impl<F: Procedure + Listing, C: Context> Finder<'_, F, C> {
    /// `demands` are the instructions that threads must reach together, and `enders` the calls that
    /// can end a thread, each with its block.
    pub fn exits(&self, demands: &[(u32, Inst)], enders: &[(u32, Inst)]) -> Exits {
        let Self { function, cfg, .. } = *self;
        let blocks = || 0..cfg.num_blocks();
        let before = |seeds: Vec<(u32, Inst)>| {
            spread(&cfg.predecessors, seeds.iter().map(|it| (it.0, it.1.0)))
        };
        let ends = blocks().filter(|&block| cfg.successors[block].is_empty());
        let ends: Vec<_> = ends.filter_map(|it| Some((it, self.last(it)?))).collect();
        let discards = blocks().filter_map(|it| Some((it, discard_of(function, Block(it))?)));
        let next_demand = before(demands.to_vec());
        let next_discard = before(discards.collect());
        let next_ender = before(enders.to_vec());
        let next_end = before(ends.clone());
        let mut returns = ends;
        returns.retain(|it| function.is_return(it.1) && cfg.is_reachable(it.0));
        let last_return = returns.last().copied();
        let next_return = before(returns.clone());
        let can_finish = |block: u32| {
            [&next_return, &next_discard, &next_ender]
                .iter()
                .any(|it| it[block] != NONE)
        };

        // Each of these leads away from all demands. At a fork, another edge leads to one.
        let is_busy = |block: u32| next_demand[block] != NONE;
        let onward = |block: u32| {
            cfg.successors[block]
                .iter()
                .copied()
                .find(|&it| is_busy(it))
        };
        let mut leaving = Vec::new();
        for from in blocks().filter(|&block| is_busy(block)) {
            let (onward, targets) = (onward(from), cfg.successors[from].iter());
            leaving.extend(
                targets
                    .filter(|&&to| !is_busy(to))
                    .map(|&to| (from, to, onward)),
            );
        }
        // Early returns come first in the text, so a loop's own end leads to the last return.
        let to_last_return = before(last_return.into_iter().collect());
        let ends_loop = |from, to| self.is_in_cycle(from) && to_last_return[to] != NONE;
        let usual = leaving
            .iter()
            .filter(|it| it.2.is_none() || ends_loop(it.0, it.1));
        let busy_returns = returns.iter().map(|it| it.0).filter(|&it| is_busy(it));
        let usual = usual.map(|it| it.1).chain(busy_returns);
        let usual_way = spread(&cfg.successors, usual.map(|it| (it, 0)));
        let usual_way = blocks().filter(|&it| usual_way[it] != NONE);
        let joins_usual_way = spread(&cfg.predecessors, usual_way.map(|it| (it, 0)));

        let mut exits = Exits::default();
        for (from, to, onward) in leaving {
            let Some(onward) = onward else { continue };
            let exit = if !can_finish(to) {
                // Where all threads end so, it is no trap but a jump to code that we do not see.
                (next_end[to] != NONE && can_finish(onward)).then_some(Exit::Trap)
            } else if next_return[to] == NONE && next_discard[to] != NONE {
                Some(Exit::Discard(Inst(next_discard[to])))
            } else {
                let is_own = joins_usual_way[to] == NONE && joins_usual_way[onward] != NONE;
                let looks_so = is_own || self.is_jump_to_exit(from, to, is_busy);
                self.early_return((from, to), Inst(next_demand[onward]), looks_so)
            };
            exits.extend(exit.map(|exit| ((from, to), exit)));
        }
        exits
    }

    fn last(&self, block: u32) -> Option<Inst> {
        self.function.insts(Block(block)).last()
    }

    fn is_in_cycle(&self, block: u32) -> bool {
        self.cycles.innermost(Block(block)).is_some()
    }

    /// Unoptimised code has an empty block for a `return`, which jumps to the common exit. One for
    /// a `break` looks the same, and so can the end of a loop.
    fn is_jump_to_exit(&self, from: u32, to: u32, is_busy: impl Fn(u32) -> bool) -> bool {
        let Self { function, cfg, .. } = *self;
        let is_fork = |&block: &u32| {
            !self.is_in_cycle(block) && cfg.successors[block].iter().any(|&it| is_busy(it))
        };
        let [exit] = cfg.successors[to] else {
            return false;
        };
        is_fork(&from)
            && function.insts(Block(to)).nth(1).is_none()
            && cfg.predecessors[to].iter().take(64).all(is_fork)
            && self.last(exit).is_some_and(|it| function.is_return(it))
            && !function.insts(Block(exit)).any(|it| is_work(function, it))
    }

    fn early_return(&self, (from, to): (u32, u32), onward: Inst, looks_so: bool) -> Option<Exit> {
        let places = self.function.places(self.last(from)?);
        let ask = |places: &[Place]| match places.first() {
            Some(place) => self.context.other_way(place, &self.function.places(onward)),
            None => Way::Unknown,
        };
        let mut way = ask(&places);
        // A `switch` may have no line, where the jump for its `break` has one.
        if way == Way::Unknown && self.function.insts(Block(to)).nth(1).is_none() {
            way = ask(&self.function.places(self.last(to)?));
        }
        let statement = match way {
            Way::Returns(statement) => Some(statement),
            Way::Unknown if looks_so => None,
            Way::Unknown | Way::GoesOn => return None,
        };
        let inlined_at = places.get(1..).unwrap_or_default();
        (inlined_at.is_empty() || self.does_nothing_outside(to, inlined_at))
            .then_some(Exit::Return(statement))
    }

    /// Whether all that threads do from `block` on is part of the inlined call at `inlined_at`.
    fn does_nothing_outside(&self, block: u32, inlined_at: &[Place]) -> bool {
        let Self { function, cfg, .. } = *self;
        let (mut pending, mut seen, mut count) = (vec![block], FxHashSet::default(), 0);
        while let Some(block) = pending.pop() {
            for inst in function.insts(Block(block)) {
                count += 1;
                let is_inside = || function.places(inst).ends_with(inlined_at);
                if count > MAX_INSTS_AFTER_RETURN || is_work(function, inst) && !is_inside() {
                    return false;
                }
            }
            pending.extend(cfg.successors[block].iter().filter(|&&it| seen.insert(it)));
        }
        true
    }
}
