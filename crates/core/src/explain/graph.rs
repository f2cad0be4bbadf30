//! The graph that the [search](super::search) for chains runs on.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::annotations::{Annotations, Shown, argument};
use super::search::Outside;
use crate::body::Op;
use crate::engine::{Effect, FinalMarks};
use crate::scopes::View;
use crate::support::Lists;
use crate::{Block, Cause, Function, Inst, InstKind, Precision, Rule, Topic, Value};

/// What all the searches in one body share.
pub(super) struct SearchGraph<'a> {
    pub view: &'a View<'a>,
    pub annotations: &'a Annotations,
    /// The verdicts. Nothing else gets a chain.
    pub marks: &'a FinalMarks,
    pub outside: &'a Outside<'a>,
    /// For each node, the operands that it feeds.
    pub slots: Lists,
}

impl<'a> SearchGraph<'a> {
    pub fn new(
        view: &'a View<'a>,
        annotations: &'a Annotations,
        marks: &'a FinalMarks,
        outside: &'a Outside<'a>,
    ) -> Self {
        let body = view.body.body;
        let is_live = |&(inst, slot): &(Inst, u32)| {
            view.prepared.precision == Precision::Llvm
                || body.kind(inst) != InstKind::Phi
                || body.flow.cfg.is_reachable(body.incoming[slot])
                || has_custom_rule(view, inst)
        };
        let slots_of = |inst: Inst| (body.insts[inst.0].operands.clone()).map(move |it| (inst, it));
        let slots = body.order.pool().iter().flat_map(|&it| slots_of(Inst(it)));
        let live = slots.filter(is_live);
        let slots = live.map(|(_, it)| (annotations.feeds[it], it));
        Self {
            view,
            annotations,
            marks,
            outside,
            slots: Lists::group(annotations.shown.count(), slots),
        }
    }

    pub fn client_values(&self) -> impl Iterator<Item = Value> {
        (self.view.body.frames.list.iter()).flat_map(|it| it.values.clone().map(Value))
    }

    pub fn slots_of(&self, inst: Inst) -> Range<u32> {
        self.view.body.insts[inst.0].operands.clone()
    }

    /// A step names only blocks of its own function. This says whether `shown` lies in another than
    /// `branch` does, or in another call of the same.
    pub fn is_elsewhere(&self, shown: Shown, branch: Block) -> bool {
        let frames = &self.view.body.frames;
        let home = frames.of_block(branch);
        let is_at_home = |inst: Inst| home.insts.contains(&inst.0);
        match (shown.topic, shown.inst) {
            (Some(Topic::Contents(_)), Some(inst)) => !frames.stack(inst).any(is_at_home),
            (Some(Topic::Value(value)), _) => !home.values.contains(&value.0),
            (topic, inst) => topic.is_some() && !inst.is_none_or(is_at_home),
        }
    }

    /// Whether `shown` lies in a function that is called in the cycle of `header`, at a place from
    /// which no thread returns. Inlining leaves such a place outside the cycle.
    pub fn is_stranded(&self, shown: Shown, header: Block) -> bool {
        let (body, cycles) = (self.view.body, self.view.body.body.flow.cycles());
        let holds = |inst| {
            let block = Block(body.block_of(inst));
            cycles
                .innermost(header)
                .is_some_and(|it| cycles.contains(it, block))
        };
        matches!(shown.topic, Some(Topic::Value(_) | Topic::Branch(_)))
            && shown.inst.is_some_and(|inst| {
                !holds(inst) && (body.frames.of_inst(inst).call).is_some_and(|it| holds(it.0))
            })
    }

    /// The nearest block after `branch` that returns from its inlined function.
    pub fn return_after(&self, branch: Block) -> Option<u32> {
        let body = self.view.body;
        let own = &body.frames.of_block(branch).insts;
        let returns = |&it: &Inst| {
            own.contains(&it.0)
                && matches!(body.op(it), Op::Jump)
                && body.frames.entered_by(it).is_none()
        };
        let (mut pending, mut seen) = (VecDeque::from([branch.0]), FxHashSet::default());
        while let Some(block) = pending.pop_front() {
            if body.terminator(block).as_ref().is_some_and(returns) {
                return Some(block);
            }
            pending.extend(
                body.flow.cfg.successors[block]
                    .iter()
                    .filter(|&&it| seen.insert(it)),
            );
        }
        None
    }

    /// The stores, loads and calls that lie between the value of `effect` and its user, in order.
    pub fn hops_behind(&self, effect: &Effect) -> Vec<Shown> {
        let (body, annotations) = (self.view.body, self.annotations);
        let mut slots = effect.user.into_iter().flat_map(|it| self.slots_of(it));
        let last = slots
            .find(|&it| body.operands[it] == effect.value)
            .map(|it| annotations.feeds[it]);
        let trail = self.view.prepared.additions.trail.as_deref();
        let hop = |number: u32| Some((number, trail?.hops.get(number as usize)?));
        let last = last.and_then(|it| hop(it.checked_sub(body.num_values())?));
        let hops = std::iter::successors(last, |it| hop(it.1.previous));
        let mut shown = Vec::from_iter(hops.map(|it| annotations.shown[body.num_values() + it.0]));
        shown.reverse();
        shown
    }

    /// The definition of the argument that `hop` passes, if that comes after the cycle of `effect`. The call
    /// then uses no value of the cycle, so the cycle is blamed for that definition.
    pub fn passed_from_outside(&self, hop: Shown, effect: &Effect) -> Option<Shown> {
        let (body, cycles) = (self.view.body, self.view.body.body.flow.cycles());
        let (Some(Topic::Use(_, passed)), Cause::Temporal { header, .. }) =
            (hop.topic, effect.cause)
        else {
            return None;
        };
        let (shown, cycle) = (self.annotations.shown[passed.0], cycles.innermost(header)?);
        let is_outside = !cycles.contains(cycle, Block(body.block_of(shown.inst?)));
        (is_outside && shown.topic == Some(Topic::Value(passed))).then_some(shown)
    }

    /// The step at the call, if `inst` passes an argument to one that is inlined.
    pub fn argument(&self, inst: Inst) -> Option<(Topic, Inst, Cause)> {
        argument(self.view.prepared, inst)
    }
}

pub(super) fn has_custom_rule(view: &View<'_>, inst: Inst) -> bool {
    view.branch_rule(inst) == Rule::Custom
        || view.outputs(inst).any(|it| view.rule(it) == Rule::Custom)
}
