//! An *instance* is a function in the context of one call: a frame of a unit. The checks judge each
//! by its own verdicts and constants, on the control flow of its own function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Questions;
use super::outline::Outline;
use super::{Class, Family, Point};
use crate::body::{Body, Frame};
use crate::ipa::Expansion;
use crate::scopes::Prepared;
use crate::support::Lists;
use crate::{Block, Demand, Facts, Func, Inst, Needs, Pairing, Terms, Workers};

/// The flags of [`Instance::does`]: it may end a thread, it may wait for another thread by reading
/// memory, and it has a cycle. The low bits are those of the [classes](Class::bit).
pub(super) const DISCARDS: u32 = 1 << 31;
pub(super) const POLLS: u32 = 1 << 30;
pub(super) const LOOPS: u32 = 1 << 29;

pub(super) struct Instance<'a> {
    pub unit: &'a Prepared,
    pub frame: &'a Frame,
    /// The function before inlining. The fields below use its numbers, and not the unit's.
    pub body: &'a Body,
    /// This and the lists below leave out the code that is dead in this context.
    pub needs: Needs,
    /// The terminators that end a thread.
    pub discards: Vec<Inst>,
    /// In order, each with the instance that it enters.
    pub calls: Vec<(Inst, usize)>,
    /// In order, the other instructions by which a loop can wait for another thread.
    pub polls: Vec<Inst>,
    /// A bit set of the flags above and the classes demanded, for it and all its callees.
    pub does: u32,
    /// If every thread that enters waits at exactly one operation, how that pairs up.
    pub only_meeting: Option<(Family, Pairing)>,
    /// Whether every way to an end has a trap, as in a wrapper of one.
    always_traps: bool,
    /// Whether every thread that enters goes round for ever.
    always_loops: bool,
    /// In order, the blocks with a call of such an instance.
    endless_calls: Vec<u32>,
}

pub(super) struct Instances<'a> {
    pub list: Vec<Instance<'a>>,
    /// For each unit, where its frames start in the list.
    pub first: FxHashMap<Func, usize>,
    pub callers: Lists,
    /// The classes that some instance demands, in order.
    pub classes: Vec<Class>,
}

impl<'a> Instances<'a> {
    pub fn new(
        expansion: &'a Expansion,
        outline: &Outline,
        questions: &dyn Questions,
        workers: &impl Workers,
    ) -> Self {
        let references = &expansion.references;
        let defined = references.definitions();
        let units = defined.filter(|it| expansion.units.contains_key(it));
        let (units, mut first, mut count) = (Vec::from_iter(units), FxHashMap::default(), 0);
        for id in &units {
            first.insert(*id, count);
            count += expansion.units[id].body.frames.list.len();
        }
        let lists = workers.map(&units, |id| {
            of_unit(expansion, id, &first, outline, questions)
        });
        let mut this = Self::link(lists.into_iter().flatten().collect(), first);
        // An inlined callee comes after its caller.
        let callees_first = references.groups.iter().flatten();
        let units =
            callees_first.filter_map(|id| Some((*this.first.get(id)?, &expansion.units[id])));
        for number in
            units.flat_map(|(first, unit)| (first..first + unit.body.frames.list.len()).rev())
        {
            let (list, calls) = (&this.list, this.list[number].calls.iter());
            let trapping = calls.filter(|it| list[it.1].always_traps);
            let traps: Vec<_> = trapping.map(|it| it.0).collect();
            let endless = list[number]
                .calls
                .iter()
                .filter(|it| list[it.1].always_loops);
            let endless: Vec<_> = endless.map(|it| it.0).collect();
            this.list[number].only_meeting = list[number].find_only_meeting(list);
            this.list[number].add_traps(traps);
            this.list[number].add_endless_calls(&endless);
        }
        this
    }

    fn link(mut list: Vec<Instance<'a>>, first: FxHashMap<Func, usize>) -> Self {
        let numbered = list.iter().zip(0..);
        let calls =
            numbered.flat_map(|(it, caller)| it.calls.iter().map(move |it| (it.1 as u32, caller)));
        let callers = Lists::group(list.len() as u32, calls);
        let mut pending: Vec<_> = (0..callers.num_keys()).collect();
        while let Some(callee) = pending.pop() {
            let does = list[callee as usize].does;
            for &caller in &callers[callee] {
                let own = &mut list[caller as usize].does;
                pending.extend((does & !*own != 0).then_some(caller));
                *own |= does;
            }
        }
        let demands = list.iter().flat_map(|it| &it.needs.demands);
        let classes =
            std::collections::BTreeSet::from_iter(demands.map(|it| Class::of(it.1, &it.2)));
        Self {
            classes: classes.into_iter().collect(),
            list,
            first,
            callers,
        }
    }
}

fn of_unit<'a>(
    expansion: &'a Expansion,
    id: Func,
    first: &FxHashMap<Func, usize>,
    outline: &Outline,
    questions: &dyn Questions,
) -> Vec<Instance<'a>> {
    let unit = &expansion.units[&id];
    let frames = &unit.body.frames;
    let instance = |frame: &'a Frame| {
        let body = &expansion.bodies[&frame.function];
        Instance::new(unit, frame, body, outline, questions)
    };
    let mut list: Vec<_> = frames.list.iter().map(instance).collect();
    let numbered = frames.list.iter().zip(first[&id]..);
    let inlined = numbered.filter_map(|(it, number)| Some((it.call?.0, number)));
    let others = (unit.body.interface.calls.iter())
        .filter_map(|it| Some((it.inst, *first.get(&it.callee)?)));
    for (call, callee) in inlined.chain(others).filter(|it| unit.is_live(it.0)) {
        let caller = &mut list[frames.number_of(call)];
        caller.calls.push((caller.frame.client_inst(call), callee));
    }
    list.iter_mut().for_each(|it| it.calls.sort_unstable());
    for inst in unit.acquires() {
        let instance = &mut list[frames.number_of(inst)];
        let own = instance.frame.client_inst(inst);
        if instance.callee(own).is_none() {
            let position = instance.polls.partition_point(|&it| it < own);
            instance.polls.insert(position, own);
            instance.does |= POLLS;
        }
    }
    list
}

impl<'a> Instance<'a> {
    fn new(
        unit: &'a Prepared,
        frame: &'a Frame,
        body: &'a Body,
        outline: &Outline,
        questions: &dyn Questions,
    ) -> Self {
        let body_of_unit = unit.body.with_clients(questions.clients());
        let sketch = &outline.functions[frame.function.index()];
        let facts = unit.points_to.within(body_of_unit, frame);
        let is_live = |inst| unit.is_live(frame.inst(inst));
        let mut needs = Needs::default();
        if sketch.has_needs {
            needs = questions.needs(frame.function, &facts);
        }
        needs.demands.retain_mut(|(inst, demand, terms)| {
            if let Demand::Members(mask) = *demand
                && let Some(bits) = facts.integer(mask)
                && !bits & terms.full_mask == 0
            {
                *demand = Demand::FullMask;
            }
            let is_followed = unit.body.frames.entered_by(frame.inst(*inst)).is_some();
            is_live(*inst) && !(*demand == Demand::Unknown && is_followed)
        });
        needs.discards.retain(|it| is_live(it.0));
        let mut discards = sketch.discards.clone();
        discards.retain(|&it| is_live(it));
        let may_discard = !discards.is_empty() || !needs.discards.is_empty();
        let has_cycle = body.flow.cycles().iter().len() > 0;
        let flags = (u32::from(may_discard) * DISCARDS) | (u32::from(has_cycle) * LOOPS);
        let classes = needs.demands.iter().map(|it| Class::of(it.1, &it.2).bit());
        Self {
            does: classes.fold(flags, |all, bit| all | bit),
            unit,
            frame,
            body,
            needs,
            discards,
            calls: Vec::new(),
            polls: Vec::new(),
            only_meeting: None,
            always_traps: false,
            always_loops: false,
            endless_calls: Vec::new(),
        }
    }

    pub fn point(&self, inst: Inst) -> Point {
        let function = self.frame.function;
        Point { function, inst }
    }

    pub fn demands_at(&self, inst: Inst) -> impl Iterator<Item = (Demand, &Terms)> {
        let all = &self.needs.demands;
        let own = all[all.partition_point(|it| it.0 < inst)..].iter();
        own.take_while(move |it| it.0 == inst)
            .map(|it| (it.1, &it.2))
    }

    pub fn callee(&self, call: Inst) -> Option<usize> {
        let position = self.calls.binary_search_by_key(&call, |it| it.0);
        Some(self.calls[position.ok()?].1)
    }

    /// Whether a thread can take this edge in this context. None does after a call that never returns.
    pub fn has_edge(&self, (from, to): (u32, u32)) -> bool {
        let from = self.unit.body.frames.tail(self.frame, Block(from)).0;
        self.unit.body.flow.cfg.is_reachable(from)
            && self.unit.live.contains(from, self.frame.blocks.start + to)
    }

    /// Whether it or a callee has a demand of such a family.
    pub fn has_family(&self, is_wanted: impl Fn(Family) -> bool) -> bool {
        Family::all().any(|it| self.does & it.bits() != 0 && is_wanted(it))
    }

    /// The blocks that a thread can get through without passing one that `bars`.
    fn reached_without(&self, bars: impl Fn(u32) -> bool + Copy) -> impl Iterator<Item = u32> {
        let cfg = &self.body.flow.cfg;
        let edges = cfg.successors.pairs();
        let edges = edges.filter(|&it| !bars(it.0) && self.has_edge(it));
        let is_reached = Lists::group(cfg.num_blocks(), edges).reached_from([cfg.entry()]);
        (0..cfg.num_blocks()).filter(move |&it| is_reached[it] && !bars(it))
    }

    /// Those of them that have no successor.
    fn ends_without(&self, bars: impl Fn(u32) -> bool + Copy) -> impl Iterator<Item = u32> {
        (self.reached_without(bars)).filter(|&it| self.body.flow.cfg.successors[it].is_empty())
    }

    fn add_traps(&mut self, calls: Vec<Inst>) {
        self.needs.traps.extend(calls);
        let traps = self.needs.traps.iter();
        let blocks: FxHashSet<_> = traps.map(|&it| self.body.block_of(it)).collect();
        let has_trap = |block| blocks.contains(&block);
        self.always_traps = !blocks.is_empty() && self.ends_without(has_trap).next().is_none();
    }

    /// Whether threads get no further than `block`. Those that go round for ever do not stop, be it in a
    /// callee, and even if only a constant keeps them in their loop.
    pub fn stops_at(&self, block: u32) -> bool {
        let mut successors = self.body.flow.cfg.successors[block].iter();
        !successors.any(|&to| self.has_edge((block, to)))
            && self.endless_calls.binary_search(&block).is_err()
    }

    fn add_endless_calls(&mut self, calls: &[Inst]) {
        self.endless_calls = Vec::from_iter(calls.iter().map(|&it| self.body.block_of(it)));
        self.endless_calls.sort_unstable();
        if self.does & LOOPS != 0 && self.needs.traps.is_empty() {
            let can_stop = self.reached_without(|_| false).any(|it| self.stops_at(it));
            self.always_loops = !can_stop;
        }
    }

    /// A wrapper of an operation pairs up as the operation does.
    fn find_only_meeting(&self, all: &[Self]) -> Option<(Family, Pairing)> {
        let demands = self.needs.demands.iter();
        let demands = demands.filter(|it| Family::of(it.1).waits());
        let demands = demands.map(|it| (it.0, Some((Family::of(it.1), pairing(it.1, &it.2)))));
        let calls = self.calls.iter();
        let calls = calls.filter(|it| all[it.1].has_family(Family::waits));
        let mut meetings = demands.chain(calls.map(|it| (it.0, all[it.1].only_meeting)));
        let (inst, meeting) = meetings.next().filter(|_| meetings.next().is_none())?;
        let block = self.body.block_of(inst);
        let mut ends_around = self.ends_without(|it| it == block);
        let is_avoidable = ends_around.any(|end| self.body.returns().any(|it| it.0.0 == end));
        let is_repeated = self.body.is_in_cycle(block);
        meeting.filter(|_| !is_avoidable && !is_repeated && self.does & DISCARDS == 0)
    }
}

/// Only operations with one mask pair up, and only full masks are known to be the same.
pub(super) fn pairing(demand: Demand, terms: &Terms) -> Pairing {
    match demand {
        Demand::Members(_) | Demand::PartialMask | Demand::PartOfWorkgroup => Pairing::Never,
        _ if terms.conditions.is_empty() => terms.pairing,
        _ => Pairing::Never,
    }
}
