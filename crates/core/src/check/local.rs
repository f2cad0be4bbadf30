//! Which threads are missing at each demand and call, among those that entered its function.

use std::cell::{LazyCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Questions;
use super::exits::{Exit, Exits, Finder, spread};
use super::instances::{DISCARDS, Instance};
use super::pairs::PairingGraph;
use super::pruned::pruned;
use super::reconvergence::Apart;
use super::waterfall::Waterfalls;
use super::{Class, Family, Guard, Point, Reason};
use crate::graph::controlling_branches;
use crate::support::NONE;
use crate::{Block, Demand, Exited, Pairing, Place, Scope, Topic, Uniformity, Value};

/// How many enclosing branches are looked at to find those in the callers of an inlined function.
const MAX_ENCLOSING_GUARDS: usize = 64;

/// An instruction that matters to the class.
pub(super) struct CheckSite {
    pub at: Point,
    pub block: u32,
    pub kind: SiteKind,
    /// Why some threads may not come, or come at another time. Every return is taken to end its
    /// thread, since only the callers can tell.
    pub fault: Option<Reason>,
    /// Further reasons, one for each faulty call through which the compiler has inlined it.
    pub inlined_faults: Vec<Reason>,
    /// A divergent condition of the instruction itself: a predicate or a convergence token.
    pub condition: Option<Guard>,
    /// Whether the missing threads may meet these elsewhere, which can be neither proved nor refuted.
    pub may_pair_up: bool,
    /// Why the threads need not have met again, even if all of them come.
    pub apart: Option<Reason>,
    /// Whether it is part of a selected function that was inlined.
    pub is_selected: bool,
}

impl CheckSite {
    /// All its own reasons why threads may be missing.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        let faults = self.fault.iter().chain(&self.inlined_faults).cloned();
        // Threads that disagree on the token of a call have mostly parted at a branch before it.
        let says_more = self.fault.is_none() || !matches!(self.kind, SiteKind::Call { .. });
        let condition = self.condition.filter(|_| says_more).map(Reason::Branch);
        faults.chain(condition).chain(self.apart.clone())
    }
}

pub(super) enum SiteKind {
    Demand(Asked),
    Call {
        /// An instance.
        callee: usize,
        /// What the threads do between its return and their own.
        after: After,
    },
    Discard,
}

/// What a thread still has to do, from the least on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum After {
    Nothing,
    /// Some work, and it surely waits for no other thread. Only a class that excuses exits asks.
    Work,
    Anything,
}

/// A demand with its terms.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    pub demand: Demand,

    pub exited: Exited,
    pub pairing: Pairing,
}

/// At work on one instance, for one class of demands.
pub(super) struct SiteChecker<'a> {
    pub instances: &'a [Instance<'a>],
    pub number: usize,
    pub instance: &'a Instance<'a>,
    pub class: Class,
    pub questions: &'a dyn Questions,
    /// Those on its unit, within the scope of the class.
    pub verdicts: &'a Uniformity<'a>,
    pub waterfalls: &'a Waterfalls<'a>,
    pub apart: Option<&'a Apart<'a>>,
}

impl SiteChecker<'_> {
    /// The sites block by block, in the order in which they run.
    pub fn run(&self) -> Vec<CheckSite> {
        let mut sites = self.sites();
        if self.class.is_about_operands() {
            self.blame_operands(&mut sites);
        } else {
            self.blame_branches(&mut sites);
            self.blame_shared_cases(&mut sites);
            if let Some(apart) = self.apart.filter(|_| self.class.family != Family::Unknown) {
                (sites.iter_mut()).for_each(|site| site.apart = apart.reason(self.instance, site));
            }
        }
        sites
    }

    fn blame_branches(&self, sites: &mut [CheckSite]) {
        let Instance {
            body, unit, frame, ..
        } = self.instance;
        let tails = (0..body.num_blocks()).map(|it| unit.body.frames.tail(frame, Block(it)));
        let is_divergent = tails.map(|it| self.verdicts.is_divergent_branch(it));
        let is_divergent: Vec<_> = is_divergent.collect();
        // Most demands are met, and then there is no need to look at the exits.
        let can_part = |block| is_divergent[block as usize] && body.flow.cfg.can_split(block);
        if !(0..body.num_blocks()).any(can_part) {
            return;
        }
        let at_all = controlling_branches(&body.flow, None, &is_divergent);
        if sites.iter().any(|site| at_all[site.block] != NONE) {
            let ends = |site: &&CheckSite| match site.kind {
                SiteKind::Call { callee, .. } => self.instances[callee].does & DISCARDS != 0,
                SiteKind::Demand(_) => false,
                SiteKind::Discard => true,
            };
            let enders = sites.iter().filter(ends);
            let enders: Vec<_> = enders.map(|it| (it.block, it.at.inst)).collect();
            let finder = Finder {
                instance: self.instance,
                questions: self.questions,
                takes_any_way_out: self.class.excuses_exits,
            };
            let demands = match self.class.excuses_exits {
                true => self.waits(),
                false => {
                    let meetings = self.meetings(&[self.class.family]);
                    meetings.iter().map(|it| (it.block, it.inst)).collect()
                }
            };
            let mut exits = finder.exits(&demands, &enders);
            let edges = body.flow.cfg.successors.pairs();
            let dead = edges.filter(|&it| !self.instance.has_edge(it)); // A dead entry still bears on which threads converge in an irreducible cycle.
            let cycles = body.flow.cycles();
            let is_reducible = cycles.iter().all(|it| cycles.is_reducible(it));
            let dead = dead.take_while(|_| is_reducible);
            let ending = FxHashSet::from_iter(enders.iter().map(|it| it.0));
            let dead = dead.filter(|it| !ending.contains(&it.0));
            exits.extend(dead.map(|edge| (edge, Exit::Trap)));
            self.blame(sites, &exits, &is_divergent);
        }
    }

    /// The control flow alone lets all the threads meet in a case that they share.
    fn blame_shared_cases(&self, sites: &mut [CheckSite]) {
        let Instance {
            body, frame, needs, ..
        } = self.instance;
        if needs.shared_cases.is_empty() {
            return;
        }
        let switches = FxHashMap::from_iter(needs.shared_cases.iter().map(|it| (it.0.0, it.1)));
        let mut guards = FxHashMap::default();
        // The search meets a switch before the blocks that it dominates.
        for block in body.flow.cfg.search.preorder.iter() {
            let Some(&switch) = switches.get(block) else {
                continue;
            };
            let header = body.block_of(switch);
            let is_divergent = |&it: &Value| {
                self.verdicts
                    .is_divergent_use(frame.inst(switch), frame.value(it))
            };
            let selector = body.operands(switch).first().copied().filter(is_divergent);
            let own = selector.map(|selector| Guard {
                topic: Topic::Use(switch, selector),
                leaves_loop: false,
                shares_case: true,
                ..self.guard(header)
            });
            let guard = own.or(guards.get(&header).copied());
            guards.extend(guard.map(|it| (*block, it)));
        }
        // Threads that all end there leave nobody behind, even if they end apart.
        let is_open =
            |it: &&mut CheckSite| it.fault.is_none() && !matches!(it.kind, SiteKind::Discard);
        for site in sites.iter_mut().filter(is_open) {
            site.fault = guards.get(&site.block).copied().map(Reason::Branch);
        }
    }

    fn blame_operands(&self, sites: &mut [CheckSite]) {
        let (frame, waterfalls) = (self.instance.frame, self.waterfalls);
        for site in sites {
            if let SiteKind::Demand(Asked { demand, .. }) = site.kind
                && let Demand::UniformIndex(value) | Demand::UniformArgument(value, _) = demand
                && !waterfalls.is_uniform(frame.inst(site.at.inst), frame.value(value))
            {
                site.fault = Some(Reason::Operand(value));
            }
        }
    }

    /// A block that is reached together once the exits are cut off is missed only through them.
    fn blame(&self, sites: &mut [CheckSite], exits: &Exits, is_divergent: &[bool]) {
        let flow = &self.instance.body.flow;
        let cfg = &flow.cfg;
        let branches_in = |graph: &_| controlling_branches(flow, Some(graph), is_divergent);
        let at_all = branches_in(&pruned(flow, |edge| exits.get(&edge) != Some(&Exit::Trap)));
        let for_a_while = branches_in(&pruned(flow, |edge| !exits.contains_key(&edge)));
        // Here a thread is missing unless it is excused.
        let needed = pruned(flow, |edge| match exits.get(&edge) {
            None => true,
            Some(Exit::Return { shares_work, .. }) => *shares_work || !self.class.excuses_exits,
            Some(exit) => *exit != Exit::Trap && !self.class.excuses_exits,
        });
        let unexcused = branches_in(&needed);

        let mut taken: Vec<_> = exits.iter().filter(|it| *it.1 != Exit::Trap).collect();
        taken.sort_unstable_by_key(|it| it.0);
        let nearest = |is_wanted: fn(&Exit) -> bool| {
            let seeds = taken.iter().zip(0..).filter(|it| is_wanted(it.0.1));
            spread(&cfg.predecessors, seeds.map(|(exit, at)| (exit.0.0, at)))
        };
        let next_exit = nearest(|_| true);
        let next_return = LazyCell::new(|| nearest(|it| matches!(it, Exit::Return { .. })));
        // One switch can guard many sites, and has as many edges to look at.
        let guards = RefCell::new(FxHashMap::default());
        let guard =
            |branch| *(guards.borrow_mut().entry(branch)).or_insert_with(|| self.guard(branch));
        let exit_after = |branch: u32, shares_work: bool| {
            // Discarded threads are excused, but those that return may go on to wait in a caller.
            let first = self.class.excuses_exits.then(|| next_return[branch]);
            let position = first.filter(|&it| it != NONE).unwrap_or(next_exit[branch]);
            let guard = guard(branch);
            match taken.get(position as usize)?.1.clone() {
                Exit::Return { statement, .. } => Some(Reason::Return {
                    guard,
                    statement,
                    ends_thread: true,
                    shares_work,
                }),
                Exit::Discard(discard) => Some(Reason::Discard {
                    guard,
                    discard: self.instance.point(discard),
                    calls: Vec::new(),
                }),
                Exit::Trap => None,
            }
        };
        let fault_in = |block: u32| match (at_all[block], for_a_while[block]) {
            (NONE, _) => None,
            (branch, NONE) => {
                let shares_work = self.class.excuses_exits && unexcused[block] != NONE;
                let blamed = unexcused[block];
                let branch = if shares_work { blamed } else { branch };
                exit_after(branch, shares_work).or(Some(Reason::Branch(guard(branch))))
            }
            (_, lasting) => Some(Reason::Branch(guard(lasting))),
        };

        // Lanes that take a barrier and a warp operation in opposite orders wait for each other.
        let meetings = match self.class.family {
            Family::WarpSync => {
                self.meetings(&[Family::WarpSync, Family::Barrier(Scope::Workgroup)])
            }
            family => self.meetings(&[family]),
        };
        let pairs = PairingGraph {
            graph: &needed,
            num_blocks: cfg.num_blocks(),
            controlling_branches: &unexcused,
            meetings: &meetings,
        };
        let unpaired = LazyCell::new(|| pairs.unpaired());
        // Warp operations that pair up by chance mix the data of both ways, so those need a proof.
        let mut undecided = match self.class.family {
            Family::Barrier(_) | Family::ClusterBarrier => pairs.undecided(flow),
            _ => Vec::new(),
        };
        undecided.sort_unstable();
        let mut by_block = FxHashMap::default();
        for site in sites {
            let pairing = match site.kind {
                SiteKind::Demand(asked) => Some(asked.pairing),
                SiteKind::Call { callee, .. } => self.instances[callee].only_meeting.map(|it| it.1),
                SiteKind::Discard => None,
            };
            if pairing.is_some_and(|it| it != Pairing::Never)
                && unexcused[site.block] != NONE
                && unpaired[site.block] == NONE
            {
                let branch = Some(at_all[site.block]).filter(|&it| it != NONE);
                let excused = branch.filter(|_| self.class.excuses_exits);
                site.fault = excused.and_then(|it| exit_after(it, false));
                continue;
            }
            site.may_pair_up = undecided.binary_search(&site.at.inst).is_ok();
            site.fault = fault_in(site.block);
            let faults = by_block.entry(site.block);
            let faults = faults.or_insert_with(|| self.inlined_faults(site.block, &fault_in));
            site.inlined_faults.clone_from(faults);
        }
    }

    /// Goes outwards from the nearest guard of `block`, and takes the first guard in each caller of
    /// the inlined function that it lies in.
    fn inlined_faults(&self, block: u32, fault_in: &impl Fn(u32) -> Option<Reason>) -> Vec<Reason> {
        let outer = |reason: &Reason| fault_in(reason.guard()?.block.0);
        let (mut faults, mut inner) = (Vec::new(), None::<Vec<Place>>);
        for reason in std::iter::successors(fault_in(block), outer).take(MAX_ENCLOSING_GUARDS) {
            let places = reason.guard().map(|it| self.questions.places(it.at));
            let calls = Vec::from_iter(places.into_iter().flatten().skip(1));
            match &inner {
                None => {}
                Some(inner) if inner.len() > calls.len() && inner.ends_with(&calls) => {
                    faults.push(reason)
                }
                Some(_) => continue,
            }
            if inner.insert(calls).is_empty() {
                break;
            }
        }
        faults
    }

    fn guard(&self, block: u32) -> Guard {
        guard(self.instance, self.number, block)
    }
}

/// The branch of `block` in `instance`, which has this `number`.
pub(super) fn guard(instance: &Instance<'_>, number: usize, block: u32) -> Guard {
    let body = instance.body;
    let (cycles, mut targets) = (body.flow.cycles(), body.flow.cfg.successors[block].iter());
    Guard {
        at: instance.point(body.terminator(block).expect("a branch has a terminator")),
        block: Block(block),
        topic: Topic::Branch(Block(block)),
        leaves_loop: (cycles.innermost(Block(block)))
            .is_some_and(|cycle| targets.any(|&it| !cycles.contains(cycle, Block(it)))),
        shares_case: false,
        instance: number,
    }
}
