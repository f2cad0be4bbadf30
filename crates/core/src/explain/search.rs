//! The search for the shortest chains within one function.
//!
//! It spreads divergence once more, nearest first. The engine's control rules get each branch in
//! that order, so the first that marks a phi or a use is also the nearest that could.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::annotations::{Annotations, Shown};
use super::graph::{SearchGraph, has_custom_rule};
use super::trace::{At, End, Trace, Why};
use crate::engine::{Effect, Recording, Replay};
use crate::scopes::View;
use crate::support::{Lists, Table};
use crate::{Basis, Block, Cause, Func, Function, Inst, InstKind, Origin, Rule, Topic, Value};

/// Where divergence comes from.
#[derive(Clone, Copy)]
pub(super) enum Link {
    /// From a source that has no step yet.
    Source(Origin),
    Step(End),
    /// From the step of a branch, whose effect has so far reached only values that are shown as uniform.
    Branch(End, Why),
}

/// What the search needs to know of the clients and the program around them.
pub(super) struct Outside<'a> {
    /// For a value or a branch that is divergent whatever its operands: why.
    pub start: &'a dyn Fn(Topic, Option<Inst>) -> (Link, Option<Cause>),
    /// The callee of a call whose result follows its arguments.
    pub callee: &'a dyn Fn(Inst) -> Option<Func>,
}

/// Adds to `trace` the chain of all that is divergent in `view`, which has been run.
pub(super) fn find_chains(
    view: &View<'_>,
    annotations: &Annotations,
    outside: &Outside<'_>,
    trace: &mut Trace,
) {
    let flow = &view.body.body.flow;
    let recording = Recording::new(view, flow, view.prepared.precision);
    let map = SearchGraph::new(view, annotations, &recording.marks, outside);
    if map.marks.branches.contains(&true) {
        recording.replay(view, flow, |replay| {
            Search::new(&map, trace).run(EffectSource::Replayed(replay));
        });
    }
    // What the budget and LLVM's rules mark depends on the order of the branches.
    if !is_complete(&map, trace) {
        let effects = recording.effects.iter().map(|it| it.branch.0).zip(0..);
        let by_branch = Lists::group(flow.cfg.num_blocks(), effects);
        Search::new(&map, trace).run(EffectSource::Recorded(&recording.effects, &by_branch));
    }
}

fn is_complete(map: &SearchGraph<'_>, trace: &Trace) -> bool {
    let (body, marks) = (map.view.body, map.marks);
    let values = map.client_values().filter(|it| marks.values[it.0]);
    let branches = (0..marks.branches.count()).filter(|&it| marks.branches[it]);
    let uses = marks.temporal_uses.keys();
    let uses = uses.filter(|it| body.is_original(it.0));
    (values.map(Topic::Value))
        .chain(branches.map(|it| Topic::Branch(Block(it))))
        .chain(uses.map(|&(user, value)| Topic::Use(user, value)))
        .all(|topic| trace.find(topic).is_some())
}

/// Where the effects of a divergent branch come from: the engine run anew, or its recording.
enum EffectSource<'a, 'r, 'f> {
    Replayed(&'a mut Replay<'r, View<'f>>),
    /// All the effects, and for each branch the indices of its own.
    Recorded(&'a [Effect], &'a Lists),
}

#[derive(Clone, Copy)]
enum Goal {
    Node(u32),
    /// By its terminator.
    Branch(Inst),
    Use(Inst, Value),
}

/// A candidate for the last link of the chain to a goal.
#[derive(Clone, Copy)]
struct Offer {
    goal: Goal,
    from: Link,
    /// The step that it adds, if any.
    step: Option<(At, Why)>,
}

struct Search<'a> {
    map: &'a SearchGraph<'a>,
    trace: &'a mut Trace,
    offers: Vec<Offer>,
    /// Each waiting offer's chain length and index, so that the earlier of two equals wins.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    has_node: Table<bool>,
    has_branch: Table<bool>,
    uses: FxHashSet<(Inst, Value)>,
    /// For each entry of the body's operand table, whether it is known to be divergent.
    has_slot: Table<bool>,
    /// For each instruction, whether a further divergent operand would change nothing.
    is_done: Table<bool>,
}

impl<'a> Search<'a> {
    fn new(map: &'a SearchGraph<'a>, trace: &'a mut Trace) -> Self {
        Self {
            map,
            trace,
            offers: Vec::new(),
            queue: BinaryHeap::new(),
            has_node: Table::filled(map.annotations.shown.count(), false),
            has_branch: Table::filled(map.marks.branches.count(), false),
            uses: FxHashSet::default(),
            has_slot: Table::filled(map.annotations.feeds.count(), false),
            is_done: Table::filled(map.view.body.num_insts(), false),
        }
    }

    fn run(mut self, mut effects_from: EffectSource<'_, '_, '_>) {
        let body = self.map.view.body;
        self.offer_sources();
        while let Some(Reverse((_, place))) = self.queue.pop() {
            let offer = self.offers[place as usize];
            let is_new = match offer.goal {
                Goal::Node(node) => !std::mem::replace(&mut self.has_node[node], true),
                Goal::Branch(inst) => {
                    !std::mem::replace(&mut self.has_branch[body.block_of(inst)], true)
                }
                Goal::Use(user, value) => self.uses.insert((user, value)),
            };
            if !is_new {
                continue;
            }
            let link = self.accept(offer);
            match offer.goal {
                Goal::Node(node) => {
                    if let EffectSource::Replayed(replay) = &mut effects_from
                        && node < body.num_values()
                    {
                        replay.skip(Value(node));
                    }
                    self.leave_node(node, link);
                }
                Goal::Use(user, value) => self.leave_use(user, value, link),
                Goal::Branch(inst) => match &mut effects_from {
                    EffectSource::Replayed(replay) => match replay
                        .follow(Block(body.block_of(inst)))
                    {
                        Some(effects) => effects.iter().for_each(|it| self.offer_effect(it, link)),
                        None => return,
                    },
                    EffectSource::Recorded(effects, by_branch) => {
                        for &place in &by_branch[body.block_of(inst)] {
                            self.offer_effect(&effects[place as usize], link);
                        }
                    }
                },
            }
        }
    }

    fn add_step(&mut self, from: Link, at: At, why: Why) -> Link {
        Link::Step(match from {
            Link::Source(origin) => {
                (self.trace).add(None, at, (Cause::Source(origin), Basis::Exact))
            }
            Link::Step(end) => self.trace.add(Some(end), at, why),
            Link::Branch(end, why) => self.trace.add(Some(end), at, why),
        })
    }

    /// Adds the step of `offer`, and returns what leads on from its goal.
    fn accept(&mut self, offer: Offer) -> Link {
        let body = self.map.view.body;
        let link = (offer.step).map_or(offer.from, |(at, why)| self.add_step(offer.from, at, why));
        let topic = match offer.goal {
            Goal::Node(node) if body.frames.of_value(Value(node)).is_none() => return link,
            Goal::Node(node) => Topic::Value(Value(node)),
            Goal::Branch(inst) => Topic::Branch(Block(body.block_of(inst))),
            Goal::Use(user, value) => Topic::Use(user, value),
        };
        if let Link::Step(end) = link {
            self.trace.propose(topic, end);
        }
        link
    }

    fn offer_sources(&mut self) {
        let view = self.map.view;
        for &(value, origin) in view.narrowed.iter().chain(&view.prepared.additions.sources) {
            // A piece of a freeze has no step of its own, and gets its chain from the whole.
            let is_piece =
                origin == Origin::Freeze && self.map.annotations.shown[value.0].topic.is_none();
            if view.rule(value) == Rule::NeverUniform && !is_piece {
                self.offer(Goal::Node(value.0), Link::Source(origin), None, None);
            }
        }
        let sources = self.map.client_values();
        for value in sources.filter(|&it| view.rule(it) == Rule::NeverUniform) {
            let inst = self.map.annotations.shown[value.0].inst;
            self.offer_start(Goal::Node(value.0), Topic::Value(value), inst);
        }
        for inst in view.body.body.all_insts() {
            let operands = self.has_slot.slice(self.map.slots_of(inst));
            let is_custom_source = |rule, output| {
                rule == Rule::Custom && view.is_custom_divergent(inst, output, operands)
            };
            let outputs = view.outputs(inst);
            let outputs = outputs.filter(|&it| is_custom_source(view.rule(it), Some(it)));
            let sources = outputs.map(|it| (Goal::Node(it.0), Topic::Value(it)));
            let mut sources: Vec<_> = sources.collect();
            let rule = view.branch_rule(inst);
            if rule == Rule::NeverUniform || is_custom_source(rule, None) {
                let block = Block(view.body.block_of(inst));
                sources.push((Goal::Branch(inst), Topic::Branch(block)));
            }
            for (goal, topic) in sources {
                self.offer_start(goal, topic, Some(inst));
            }
        }
    }

    fn offer_start(&mut self, goal: Goal, topic: Topic, inst: Option<Inst>) {
        let (from, cause) = (self.map.outside.start)(topic, inst);
        self.offer(goal, from, cause.map(|it| (it, Basis::Exact)), None);
    }

    fn leave_node(&mut self, node: u32, link: Link) {
        let map = self.map;
        for &slot in &map.slots[node] {
            self.has_slot[slot] = true;
            self.pass_operand(map.annotations.users[slot], Some(slot), link);
        }
        for &next in &map.annotations.ways[node] {
            self.offer(Goal::Node(next), link, None, None);
        }
    }

    fn leave_use(&mut self, user: Inst, value: Value, link: Link) {
        let view = self.map.view;
        if !self.is_done[user.0] && has_custom_rule(view, user) {
            let slots = self.map.slots_of(user);
            let slots = slots.filter(|&slot| view.body.operands[slot] == value);
            slots.for_each(|slot| self.has_slot[slot] = true);
        }
        self.pass_operand(user, None, link);
    }

    /// Draws the consequences for `inst` of one more divergent operand.
    fn pass_operand(&mut self, inst: Inst, slot: Option<u32>, mut link: Link) {
        let SearchGraph { view, outside, .. } = *self.map;
        if std::mem::replace(&mut self.is_done[inst.0], true) {
            return;
        }
        let follows = |this: &mut Self, rule, output| match rule {
            Rule::Operands => true,
            Rule::Custom => {
                let operands = this.has_slot.slice(this.map.slots_of(inst));
                let follows = view.is_custom_divergent(inst, output, operands);
                this.is_done[inst.0] &= follows;
                follows
            }
            _ => false,
        };
        // A part that comes by hops has passed the call already.
        let is_direct =
            slot.is_none_or(|it| self.map.annotations.feeds[it] < view.body.num_values());
        if let Some((topic, call, cause)) = self.map.argument(inst).filter(|_| is_direct) {
            link = self.add_step(link, (topic, Some(call)), (cause, Basis::Exact));
        }
        let why = (outside.callee)(inst).map(|callee| (Cause::Call { callee }, Basis::Exact));
        let entry = slot.filter(|_| view.kind(inst) == InstKind::Phi);
        let from = entry.map(|it| view.body.incoming[it]);
        for output in view.outputs(inst) {
            if follows(self, view.rule(output), Some(output)) {
                self.offer(Goal::Node(output.0), link, why, from);
            }
        }
        if view.kind(inst) == InstKind::Terminator && follows(self, view.branch_rule(inst), None) {
            self.offer(Goal::Branch(inst), link, None, None);
        }
    }

    fn offer_effect(&mut self, effect: &Effect, branch: Link) {
        let map = self.map;
        let mut offer = |goal| self.offer_by_branch(goal, effect, branch);
        match effect.user {
            None => offer(Goal::Node(effect.value.0)),
            Some(user) if map.view.body.is_original(user) || map.argument(user).is_some() => {
                offer(Goal::Use(user, effect.value));
            }
            // No client has such a use, so the step is the output's.
            Some(user) => (map.view.outputs(user)).for_each(|it| offer(Goal::Node(it.0))),
        }
    }

    /// If `goal` lies in another function than the branch, the stores and calls on the way there get steps.
    fn offer_by_branch(&mut self, goal: Goal, effect: &Effect, branch: Link) {
        let (map, why) = (self.map, (effect.cause, effect.basis));
        let is_elsewhere = |shown| map.is_elsewhere(shown, effect.branch);
        let mut hops = match self.shown(goal).is_some_and(is_elsewhere) {
            true => map.hops_behind(effect),
            false => Vec::new(),
        };
        let mut later = hops.split_off(
            hops.iter()
                .rposition(|&it| !is_elsewhere(it))
                .map_or(0, |it| it + 1),
        );
        if let Some(last) = hops.last_mut()
            && let Some(passed) = map.passed_from_outside(*last, effect)
        {
            later.insert(0, std::mem::replace(last, passed));
        }
        let mut link = match hops.last().and_then(|it| Some((it.topic?, it.inst))) {
            Some(at) => self.add_step(branch, at, why),
            None if later.is_empty() => return self.offer(goal, branch, Some(why), None),
            None => self.leave_function(branch, effect.branch, why),
        };
        let argument = hops
            .last()
            .filter(|it| matches!(it.cause, Cause::Argument { .. }));
        for hop in argument.into_iter().chain(&later) {
            if let Some(topic) = hop.topic {
                link = self.add_step(link, (topic, hop.inst), (hop.cause, Basis::Exact));
            }
        }
        self.offer(goal, link, None, None);
    }

    /// The step for an effect of `branch` that nothing in its own function shows.
    fn leave_function(&mut self, from: Link, branch: Block, why: Why) -> Link {
        let body = self.map.view.body;
        let at = body.terminator(branch.0).map(|it| body.original(it));
        self.add_step(from, (Topic::ForeignContents, at), why)
    }

    /// How `goal` is shown, unless it is uniform or has been reached.
    fn shown(&self, goal: Goal) -> Option<Shown> {
        let SearchGraph { view, marks, .. } = *self.map;
        match goal {
            Goal::Node(node) => (!self.has_node[node]
                && marks.values.get(node as usize) != Some(&false))
            .then(|| self.map.annotations.shown[node]),
            Goal::Branch(inst) => {
                let block = view.body.block_of(inst);
                marks.branches[block]
                    .then(|| Shown::at(Topic::Branch(Block(block)), inst, Cause::Operand))
            }
            Goal::Use(user, value) => {
                let (topic, at) = (self.map.argument(user))
                    .map_or((Topic::Use(user, value), user), |it| (it.0, it.1));
                (marks.values[value.0] || marks.temporal_uses.contains_key(&(user, value)))
                    .then(|| Shown::at(topic, at, Cause::Operand))
            }
        }
    }

    /// Queues a way to `goal`. Without a reason `why`, data flows there. If it is a phi, that may be
    /// known to come from the block `by`.
    fn offer(&mut self, goal: Goal, mut from: Link, mut why: Option<Why>, by: Option<u32>) {
        let (body, marks) = (self.map.view.body, self.map.marks);
        let Some(mut shown) = self.shown(goal) else {
            return;
        };
        // The phi of an inlined call's results stands for all its returns.
        if let Some(Topic::Return(_)) = shown.topic {
            let branch = why.and_then(|it| it.0.branch());
            let by = by.or_else(|| self.map.return_after(branch?));
            let terminator = by.and_then(|it| body.terminator(it));
            if let Some(inst) = terminator.map(|it| body.original(it)) {
                shown = Shown::at(Topic::Return(inst), inst, shown.cause);
            }
            if let Some((cause @ (Cause::Join { .. } | Cause::ExitJoin { .. }), _)) = &mut why
                && let Some(branch) = cause.branch()
            {
                *cause = Cause::ReturnChoice { branch };
            }
        }
        let is_uniform = match (shown.topic, why.and_then(|it| it.0.header())) {
            (Some(Topic::Value(value)), _) => !marks.values[value.0],
            // To a callee, threads that call it in different iterations are not converged.
            (Some(Topic::Use(user, _)), Some(header)) => {
                !body.frames.of_block(header).insts.contains(&user.0)
            }
            _ => false,
        };
        let map = self.map;
        let foreign_branch = |why: Why| why.0.branch().filter(|&it| map.is_elsewhere(shown, it));
        let is_hidden = is_uniform || shown.topic.is_none();
        let passed_on = match &mut from {
            Link::Branch(_, why) => Some(why),
            _ => None,
        };
        for (cause, _) in passed_on.into_iter().chain(&mut why).filter(|_| !is_hidden) {
            if cause.header().is_some_and(|it| map.is_stranded(shown, it)) {
                *cause = Cause::CallerCycle;
            }
        }
        if let Link::Step(end) = from
            && let Some(why) = why
                .take_if(|it| it.0.branch().is_some() && is_hidden || foreign_branch(*it).is_some())
        {
            from = Link::Branch(end, why);
        }
        if let Link::Branch(end, why) = from
            && let Some(branch) = foreign_branch(why).filter(|_| !is_hidden)
        {
            from = self.leave_function(Link::Step(end), branch, why);
        }
        let (length, previous) = match from {
            Link::Source(_) => (0, None),
            Link::Step(end) | Link::Branch(end, _) => (end.length, self.trace.get(end.id)),
        };
        let step = shown.topic.and_then(|topic| {
            // A join only points at a store, which may then get a step. A temporal step that lies
            // at a store already speaks of what that writes.
            let is_repeated = previous.is_some_and(|it| {
                (it.topic, it.inst) == (topic, shown.inst)
                    && (shown.cause != Cause::Store || matches!(it.cause, Cause::Temporal { .. }))
            });
            let is_read = matches!(topic, Topic::Value(_))
                && shown
                    .inst
                    .is_none_or(|it| body.kind(it) == InstKind::Opaque)
                && previous.is_some_and(|it| {
                    matches!(it.topic, Topic::Contents(_) | Topic::ForeignContents)
                });
            let why = match why {
                Some(why) => why,
                None if shown.is_quiet || is_repeated || is_uniform => return None,
                None if is_read => (Cause::Load, Basis::Exact),
                None => (shown.cause, Basis::Exact),
            };
            Some(((topic, shown.inst), why))
        });
        let length = length.saturating_add(step.is_some().into());
        self.queue.push(Reverse((length, self.offers.len() as u32)));
        self.offers.push(Offer { goal, from, step });
    }
}
