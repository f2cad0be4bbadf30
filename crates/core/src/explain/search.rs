//! The search for the shortest chains within one function.
//!
//! It spreads divergence once more, nearest first. The engine's control rules get each branch in
//! that order, so the first that marks a phi or a use is also the nearest that could.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::flat::{Flat, Shown};
use super::trace::{At, End, Trace, Why};
use super::{Basis, Cause, Origin, Topic};
use crate::analysis::{Effect, Marks, Recording, Replay, Settings};
use crate::graph::Cfg;
use crate::table::{Lists, Table};
use crate::{Block, Func, Function, Graph, Inst, InstKind, Precision, Rule, Value};

/// Where divergence comes from.
#[derive(Clone, Copy)]
pub(super) enum Link {
    /// From a source that has no step yet.
    Source(Origin),
    Step(End),
}

/// What the search needs to know of the original function and the program around it.
pub(super) struct Outside<'a> {
    /// For a value or a branch that is divergent whatever its operands: why.
    pub start: &'a dyn Fn(Topic, Option<Inst>) -> (Link, Option<Cause>),
    /// The callee of a call whose result follows its arguments.
    pub callee: &'a dyn Fn(Inst) -> Option<Func>,
}

/// Adds to `trace` the chain of all that is divergent in `flat`.
pub(super) fn find_chains(
    flat: &Flat<'_>,
    precision: Precision,
    outside: &Outside<'_>,
    trace: &mut Trace,
) {
    let settings = Settings {
        precision,
        left_out: None,
    };
    let recording = Recording::new(flat, settings);
    let cfg = Cfg::new(flat);
    let map = Map::new(flat, &cfg, precision, &recording.marks, outside);
    if map.marks.branches.contains(&true) {
        recording.replay(flat, &cfg, |replay| {
            Search::new(&map, trace).run(Rules::Replayed(replay));
        });
    }
    // What the budget and LLVM's rules mark depends on the order of the branches.
    if !is_complete(&map, trace) {
        let effects = recording.effects.iter().map(|it| it.branch.0).zip(0..);
        let by_branch = Lists::group(cfg.num_blocks(), effects);
        Search::new(&map, trace).run(Rules::Recorded(&recording.effects, &by_branch));
    }
}

fn is_complete(map: &Map<'_>, trace: &Trace) -> bool {
    let Map { flat, marks, .. } = *map;
    let values = (0..flat.first_added_value).filter(|&it| marks.values[it]);
    let branches = (0..marks.branches.count()).filter(|&it| marks.branches[it]);
    let uses = (marks.temporal_uses.keys()).filter(|(user, _)| user.0 < flat.first_added_inst);
    (values.map(|it| Topic::Value(Value(it))))
        .chain(branches.map(|it| Topic::Branch(Block(it))))
        .chain(uses.map(|&(user, value)| Topic::Use(user, value)))
        .all(|topic| trace.find(topic).is_some())
}

/// What all the searches in one function share.
struct Map<'a> {
    flat: &'a Flat<'a>,
    /// The verdicts. Nothing else gets a chain.
    marks: &'a Marks,
    outside: &'a Outside<'a>,
    /// For each node, the slots that it feeds and the nodes that it leads to.
    slots: Lists,
    ways: Lists,
}

impl<'a> Map<'a> {
    fn new(
        flat: &'a Flat<'a>,
        cfg: &Cfg,
        precision: Precision,
        marks: &'a Marks,
        outside: &'a Outside<'a>,
    ) -> Self {
        let is_live = |&slot: &u32| {
            precision == Precision::Llvm
                || flat.source(slot).is_none_or(|it| cfg.is_reachable(it))
                || has_custom_rule(flat, flat.user(slot))
        };
        let slots = (0..flat.feeds.count()).filter(is_live);
        let slots = slots.map(|slot| (flat.number(flat.feeds[slot]), slot));
        let ways = (flat.ways.iter()).map(|way| (flat.number(way.from), flat.number(way.to)));
        Self {
            flat,
            marks,
            outside,
            slots: Lists::group(flat.shown.count(), slots),
            ways: Lists::group(flat.shown.count(), ways),
        }
    }
}

fn has_custom_rule(flat: &Flat<'_>, inst: Inst) -> bool {
    flat.branch_rule(inst) == Rule::Custom
        || flat.outputs(inst).any(|it| flat.rule(it) == Rule::Custom)
}

/// Who says what a divergent branch marks.
enum Rules<'a, 'r, 'f> {
    Replayed(&'a mut Replay<'r, Flat<'f>>),
    /// With the places of each branch's effects.
    Recorded(&'a [Effect], &'a Lists),
}

#[derive(Clone, Copy)]
enum Goal {
    /// By its [number](Flat::number).
    Node(u32),
    /// By its terminator.
    Branch(Inst),
    Use(Inst, Value),
}

/// A way to a goal.
#[derive(Clone, Copy)]
struct Offer {
    goal: Goal,
    from: Link,
    /// The step that it adds, if any.
    step: Option<(At, Why)>,
}

struct Search<'a> {
    map: &'a Map<'a>,
    trace: &'a mut Trace,
    offers: Vec<Offer>,
    /// The length of each offer that waits, with its place. So the earlier of two equals wins.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    has_node: Table<bool>,
    has_branch: Table<bool>,
    uses: FxHashSet<(Inst, Value)>,
    /// For each slot, whether it is known to be divergent.
    has_slot: Table<bool>,
    /// For each instruction, whether a further divergent operand would change nothing.
    is_done: Table<bool>,
}

impl<'a> Search<'a> {
    fn new(map: &'a Map<'a>, trace: &'a mut Trace) -> Self {
        Self {
            map,
            trace,
            offers: Vec::new(),
            queue: BinaryHeap::new(),
            has_node: Table::filled(map.flat.shown.count(), false),
            has_branch: Table::filled(map.marks.branches.count(), false),
            uses: FxHashSet::default(),
            has_slot: Table::filled(map.flat.feeds.count(), false),
            is_done: Table::filled(map.flat.num_insts() as u32, false),
        }
    }

    fn run(mut self, mut rules: Rules<'_, '_, '_>) {
        let Map { flat, .. } = *self.map;
        self.offer_sources();
        while let Some(Reverse((_, place))) = self.queue.pop() {
            let offer = self.offers[place as usize];
            let is_new = match offer.goal {
                Goal::Node(node) => !std::mem::replace(&mut self.has_node[node], true),
                Goal::Branch(inst) => {
                    !std::mem::replace(&mut self.has_branch[flat.block_of(inst).0], true)
                }
                Goal::Use(user, value) => self.uses.insert((user, value)),
            };
            if !is_new {
                continue;
            }
            let link = self.accept(offer);
            match offer.goal {
                Goal::Node(node) => {
                    if let Rules::Replayed(replay) = &mut rules
                        && (node as usize) < flat.num_values()
                    {
                        replay.skip(Value(node));
                    }
                    self.leave_node(node, link);
                }
                Goal::Use(user, value) => self.leave_use(user, value, link),
                Goal::Branch(inst) => match &mut rules {
                    Rules::Replayed(replay) => match replay.follow(flat.block_of(inst)) {
                        Some(effects) => effects.iter().for_each(|it| self.offer_effect(it, link)),
                        None => return,
                    },
                    Rules::Recorded(effects, by_branch) => {
                        for &place in &by_branch[flat.block_of(inst).0] {
                            self.offer_effect(&effects[place as usize], link);
                        }
                    }
                },
            }
        }
    }

    /// Adds the step of `offer`, and returns what leads on from its goal.
    fn accept(&mut self, offer: Offer) -> Link {
        let flat = self.map.flat;
        let link = match (offer.step, offer.from) {
            (None, link) => link,
            (Some((at, _)), Link::Source(origin)) => Link::Step(self.trace.add(
                None,
                at,
                (Cause::Source(origin), Basis::Exact),
            )),
            (Some((at, why)), Link::Step(end)) => Link::Step(self.trace.add(Some(end), at, why)),
        };
        let topic = match offer.goal {
            Goal::Node(node) if node >= flat.first_added_value => return link,
            Goal::Node(node) => Topic::Value(Value(node)),
            Goal::Branch(inst) => Topic::Branch(flat.block_of(inst)),
            Goal::Use(user, value) => Topic::Use(user, value),
        };
        if let Link::Step(end) = link {
            self.trace.propose(topic, end);
        }
        link
    }

    fn offer_sources(&mut self) {
        let Map { flat, outside, .. } = *self.map;
        for value in (0..flat.first_added_value).map(Value) {
            if flat.rule(value) == Rule::NeverUniform {
                let (from, cause) = (outside.start)(Topic::Value(value), flat.shown[value.0].inst);
                self.offer(Goal::Node(value.0), from, cause, Basis::Exact);
            }
        }
        for &(value, origin) in &flat.added_sources {
            if flat.rule(value) == Rule::NeverUniform {
                self.offer(
                    Goal::Node(value.0),
                    Link::Source(origin),
                    None,
                    Basis::Exact,
                );
            }
        }
        for block in (0..flat.num_blocks()).map(Block::new) {
            for inst in flat.insts(block) {
                let operands = self.has_slot.slice(flat.slots(inst));
                let is_custom_source = |rule, output| {
                    rule == Rule::Custom && flat.is_custom_divergent(inst, output, operands)
                };
                let outputs = flat.outputs(inst);
                let outputs = outputs.filter(|&it| is_custom_source(flat.rule(it), Some(it)));
                let mut sources: Vec<_> =
                    (outputs.map(|it| (Goal::Node(it.0), Topic::Value(it)))).collect();
                let rule = flat.branch_rule(inst);
                if rule == Rule::NeverUniform || is_custom_source(rule, None) {
                    sources.push((Goal::Branch(inst), Topic::Branch(block)));
                }
                for (goal, topic) in sources {
                    let (from, cause) = (outside.start)(topic, Some(inst));
                    self.offer(goal, from, cause, Basis::Exact);
                }
            }
        }
    }

    fn leave_node(&mut self, node: u32, link: Link) {
        let map = self.map;
        for &slot in &map.slots[node] {
            self.has_slot[slot] = true;
            self.pass_operand(map.flat.user(slot), link);
        }
        for &next in &map.ways[node] {
            self.offer(Goal::Node(next), link, None, Basis::Exact);
        }
    }

    fn leave_use(&mut self, user: Inst, value: Value, link: Link) {
        let flat = self.map.flat;
        if !self.is_done[user.0] && has_custom_rule(flat, user) {
            let slots = flat.slots(user).filter(|&slot| flat.operand(slot) == value);
            slots.for_each(|slot| self.has_slot[slot] = true);
        }
        self.pass_operand(user, link);
    }

    /// Draws the consequences for `inst` of one more divergent operand.
    fn pass_operand(&mut self, inst: Inst, link: Link) {
        let Map { flat, outside, .. } = *self.map;
        if std::mem::replace(&mut self.is_done[inst.0], true) {
            return;
        }
        let follows = |this: &mut Self, rule, output| match rule {
            Rule::Operands => true,
            Rule::Custom => {
                let operands = this.has_slot.slice(flat.slots(inst));
                let follows = flat.is_custom_divergent(inst, output, operands);
                this.is_done[inst.0] &= follows;
                follows
            }
            _ => false,
        };
        let cause = (outside.callee)(inst).map(|callee| Cause::Call { callee });
        for output in flat.outputs(inst) {
            if follows(self, flat.rule(output), Some(output)) {
                self.offer(Goal::Node(output.0), link, cause, Basis::Exact);
            }
        }
        if flat.kind(inst) == InstKind::Terminator && follows(self, flat.branch_rule(inst), None) {
            self.offer(Goal::Branch(inst), link, None, Basis::Exact);
        }
    }

    fn offer_effect(&mut self, effect: &Effect, branch: Link) {
        let flat = self.map.flat;
        let mut offer = |goal| self.offer(goal, branch, Some(effect.cause), effect.basis);
        match effect.user {
            None => offer(Goal::Node(effect.value.0)),
            Some(user) if user.0 < flat.first_added_inst => offer(Goal::Use(user, effect.value)),
            // The original function has no such use, so the step is the output's.
            Some(user) => flat.outputs(user).for_each(|it| offer(Goal::Node(it.0))),
        }
    }

    /// Queues a way to `goal`. Without a `cause`, data flows there.
    fn offer(&mut self, goal: Goal, from: Link, cause: Option<Cause>, basis: Basis) {
        let Map { flat, marks, .. } = *self.map;
        let plain = |topic, inst| Shown {
            topic: Some(topic),
            inst: Some(inst),
            cause: Cause::Operand,
            is_quiet: false,
        };
        let (is_wanted, shown) = match goal {
            Goal::Node(node) => (
                !self.has_node[node] && marks.values.get(node as usize) != Some(&false),
                flat.shown[node],
            ),
            Goal::Branch(inst) => {
                let block = flat.block_of(inst);
                (marks.branches[block.0], plain(Topic::Branch(block), inst))
            }
            Goal::Use(user, value) => (
                marks.values[value.0] || marks.temporal_uses.contains_key(&(user, value)),
                plain(Topic::Use(user, value), user),
            ),
        };
        if !is_wanted {
            return;
        }
        let (length, previous) = match from {
            Link::Source(_) => (0, None),
            Link::Step(end) => (end.length, self.trace.get(end.id)),
        };
        let step = shown.topic.and_then(|topic| {
            // A join only points at a store, which may then get a step. A temporal step that lies
            // at a store already speaks of what that writes.
            let is_repeated = previous.is_some_and(|it| {
                (it.topic, it.inst) == (topic, shown.inst)
                    && (shown.cause != Cause::Store || matches!(it.cause, Cause::Temporal { .. }))
            });
            let is_uniform = matches!(topic, Topic::Value(value) if !marks.values[value.0]);
            let is_read = matches!(
                (previous.map(|it| it.topic), topic),
                (Some(Topic::Contents(_)), Topic::Value(_))
            );
            let cause = match cause {
                Some(cause) => cause,
                None if shown.is_quiet || is_repeated || is_uniform => return None,
                None if is_read => Cause::Load,
                None => shown.cause,
            };
            Some(((topic, shown.inst), (cause, basis)))
        });
        let length = length.saturating_add(step.is_some().into());
        self.queue.push(Reverse((length, self.offers.len() as u32)));
        self.offers.push(Offer { goal, from, step });
    }
}
