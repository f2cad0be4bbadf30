//! The edges by which threads leave for good, and whether they trap, discard or return there.
//!
//! `if (c) return; barrier();` and `if (!c) { barrier(); }` can have the same control flow. The
//! lexical scopes of the debug information tell them apart. Without those, only a way out that the
//! other threads do not share counts as a return.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::context::Questions;
use super::instances::Instance;
use crate::body::{Body, Op};
use crate::support::{Lists, NONE, Table};
use crate::{Access, Inst, InstKind, Place};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Exit {
    /// Into a failed assertion or the like. Nobody waits for such a thread.
    Trap,
    Discard(Inst),
    Return {
        /// Its place, if the program has a jump for it.
        statement: Option<Place>,
        /// Whether the threads first do some of the work that follows the demands.
        shares_work: bool,
    },
}

/// By the two ends of an edge.
pub(super) type Exits = FxHashMap<(u32, u32), Exit>;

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
pub(super) fn is_work(body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Access(Access::Marker | Access::Load { .. }) => false,
        _ => body.kind(inst) == InstKind::Opaque,
    }
}

pub(super) struct Finder<'a> {
    pub instance: &'a Instance<'a>,
    pub questions: &'a dyn Questions,
    /// Whether any way from all the demands to an end counts as a return.
    pub takes_any_way_out: bool,
}

impl Finder<'_> {
    /// `demands` are the instructions that threads must reach together, and `enders` the calls that
    /// can end a thread, each with its block.
    pub fn exits(&self, demands: &[(u32, Inst)], enders: &[(u32, Inst)]) -> Exits {
        let (body, cfg) = (self.instance.body, &self.instance.body.flow.cfg);
        let blocks = || 0..cfg.num_blocks();
        let before = |seeds: Vec<(u32, Inst)>| {
            spread(&cfg.predecessors, seeds.iter().map(|it| (it.0, it.1.0)))
        };
        let discards = self.instance.discards.iter();
        let discards = discards.map(|&it| (body.block_of(it), it));
        let next_demand = before(demands.to_vec());
        let discards: Vec<_> = discards.collect();
        let next_discard = before(discards.clone());
        let returns = body.returns().map(|it| (it.0.0, it.1));
        let returns: Vec<_> = returns.filter(|it| cfg.is_reachable(it.0)).collect();
        let last_return = returns.last().copied();
        let next_return = before(returns.clone());
        let traps = self
            .instance
            .needs
            .traps
            .iter()
            .map(|&it| body.block_of(it));
        let mut has_trap = Table::filled(cfg.num_blocks(), false);
        traps.for_each(|it| has_trap[it] = true);
        let ends = returns
            .iter()
            .chain(&discards)
            .map(|it| it.0)
            .filter(|&it| !has_trap[it]);
        let finishes =
            self.leading_to(ends.chain(enders.iter().map(|it| it.0)), |it| !has_trap[it]);
        let can_finish = |block: u32| finishes[block];
        let is_stop = |&from: &u32| has_trap[from] || self.instance.stops_at(from);
        let can_stop = self.leading_to(blocks().filter(is_stop), |_| true);

        // The edges after which no demand can be reached, each with a sibling after which one can.
        let is_busy = |block: u32| next_demand[block] != NONE;
        let mut leaving = Vec::new();
        for from in blocks().filter(|&block| is_busy(block)) {
            let onward = cfg.successors[from].iter().copied().find(|&it| is_busy(it));
            let encloses = LazyCell::new(|| {
                let branch = self.instance.point(self.last(from)?);
                self.questions.encloses(branch, Inst(next_demand[onward?]))
            });
            let targets = cfg.successors[from].iter().filter(|&&to| !is_busy(to));
            leaving.extend(targets.map(|&to| (from, to, onward, *encloses)));
        }
        // The usual way is that of the threads which pass the demands. Early returns come first in
        // the text, so a loop's own end leads to the last return.
        let to_last_return = before(last_return.into_iter().collect());
        let ends_loop = |from, to| body.is_in_cycle(from) && to_last_return[to] != NONE;
        let edges = leaving.iter();
        let usual = edges.filter(|&&(from, to, onward, encloses)| match encloses {
            _ if onward.is_none() => true,
            // An `else` is the way of those that skip the demands, and not of those that pass them.
            Some(true) if self.takes_any_way_out => body.is_in_cycle(from),
            Some(encloses) => encloses,
            None => ends_loop(from, to),
        });
        let busy_returns = returns.iter().map(|it| it.0).filter(|&it| is_busy(it));
        let usual = usual.map(|it| it.1).chain(busy_returns);
        let usual_way = spread(&cfg.successors, usual.map(|it| (it, 0)));
        let usual = || blocks().filter(|&it| usual_way[it] != NONE);
        let joins_usual_way = spread(&cfg.predecessors, usual().map(|it| (it, 0)));
        let works = |&block: &u32| body.insts(block).any(|it| is_work(body, it));
        let shares_work = spread(&cfg.predecessors, usual().filter(works).map(|it| (it, 0)));

        let mut exits = Exits::default();
        for (from, to, onward, encloses) in leaving {
            let Some(onward) = onward else { continue };
            let exit = if !can_finish(to) {
                // Where all threads end so, it is no trap but a jump to code that we do not see.
                (can_stop[to] && can_finish(onward)).then_some(Exit::Trap)
            } else if next_return[to] == NONE && next_discard[to] != NONE {
                Some(Exit::Discard(Inst(next_discard[to])))
            } else {
                let is_own = joins_usual_way[to] == NONE && joins_usual_way[onward] != NONE;
                let returns = match encloses {
                    _ if self.takes_any_way_out => true,
                    Some(encloses) => !encloses && shares_work[to] == NONE,
                    None => is_own || self.is_jump_to_exit(from, to, is_busy),
                };
                returns.then(|| Exit::Return {
                    statement: self.statement(to, &usual_way),
                    shares_work: shares_work[to] != NONE,
                })
            };
            exits.extend(exit.map(|exit| ((from, to), exit)));
        }
        exits
    }

    /// For each block, whether a thread can get from it to one of `ends`, by way of blocks that it `passes`.
    fn leading_to(
        &self,
        ends: impl Iterator<Item = u32>,
        passes: impl Fn(u32) -> bool,
    ) -> Table<bool> {
        let cfg = &self.instance.body.flow.cfg;
        let edges = cfg
            .successors
            .pairs()
            .filter(|&it| passes(it.0) && self.instance.has_edge(it));
        let edges = Vec::from_iter(edges.map(|(from, to)| (to, from)));
        Lists::group(cfg.num_blocks(), edges.into_iter()).reached_from(ends)
    }

    fn last(&self, block: u32) -> Option<Inst> {
        self.instance.body.terminator(block)
    }

    /// Unoptimised code has an empty block for a `return`, which jumps to the common exit. One for
    /// a `break` looks the same, and so can the end of a loop.
    fn is_jump_to_exit(&self, from: u32, to: u32, is_busy: impl Fn(u32) -> bool) -> bool {
        let (body, cfg) = (self.instance.body, &self.instance.body.flow.cfg);
        let is_fork = |&block: &u32| {
            !body.is_in_cycle(block) && cfg.successors[block].iter().any(|&it| is_busy(it))
        };
        let [exit] = cfg.successors[to] else {
            return false;
        };
        is_fork(&from)
            && body.insts(to).nth(1).is_none()
            && cfg.predecessors[to].iter().take(64).all(is_fork)
            && body.returns().any(|it| it.0.0 == exit)
            && !body.insts(exit).any(|it| is_work(body, it))
    }

    /// The place of the jump or the return that ends `block`, if only returning threads run it.
    fn statement(&self, block: u32, usual_way: &Table<u32>) -> Option<Place> {
        let mut successors = self.instance.body.flow.cfg.successors[block].iter();
        let leaves = successors.all(|&it| usual_way[it] != NONE);
        let last = self.last(block);
        let last = last.filter(|_| leaves && usual_way[block] == NONE)?;
        let mut places = self.questions.places(self.instance.point(last)).into_iter();
        places.next()
    }
}
