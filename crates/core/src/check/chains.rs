//! Gives each finding its chain from a source of divergence.
//!
//! Many findings can lie along one long chain, so no question walks the same steps twice.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Remedy;
use super::instances::Instance;
use crate::ipa::Expansion;
use crate::{Cause, Explanations, Origin, Scope, Step, StepId, Topic, Value};

/// How many sources in a row [`Chains::chain`] looks behind.
const MAX_EXTENSIONS: usize = 8;
/// How many steps a chain keeps at each of its ends.
const KEPT_STEPS: u32 = 49;

/// What a search back along a chain looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// The last of the steps that are kept at the start.
    Start,
    Remedy,
    /// A step outside the frame whose instructions start with this number.
    Outside(u32),
}

/// For one scope.
pub(super) struct Chains<'a> {
    expansion: &'a Expansion,
    explanations: Explanations,
    scope: Scope,
    /// What each search has found from each step on.
    answers: RefCell<FxHashMap<(Question, StepId), Option<Step>>>,
}

impl<'a> Chains<'a> {
    pub fn new(expansion: &'a Expansion, explanations: Explanations, scope: Scope) -> Self {
        Self {
            expansion,
            explanations,
            scope,
            answers: RefCell::default(),
        }
    }

    fn last_step(&self, instance: &Instance<'_>, topic: Topic) -> Option<Step> {
        let frames = &instance.unit.body.frames;
        let topic = frames.body_topic(instance.frame, topic)?;
        (self.explanations).step_in_unit(self.scope, frames.own().function, topic)
    }

    /// The first step from `last` back that `is_answer`, which must depend on nothing but `question`
    /// and the unit of `last`.
    fn find(
        &self,
        question: Question,
        last: Step,
        is_answer: impl Fn(&Step) -> bool,
    ) -> Option<Step> {
        let (mut answers, mut passed) = (self.answers.borrow_mut(), Vec::new());
        let mut steps = self.explanations.steps_back(last);
        let found = steps.find_map(|step| {
            if is_answer(&step) {
                return Some(Some(step));
            }
            let known = answers.get(&(question, step.id)).copied();
            passed.extend(known.is_none().then_some(step.id));
            known
        });
        answers.extend(
            passed
                .into_iter()
                .map(|it| ((question, it), found.flatten())),
        );
        found?
    }

    /// Whether `topic` is divergent because of what the call of `instance` passes, by value or in
    /// memory.
    pub fn comes_from_caller(&self, instance: &Instance<'_>, topic: Topic) -> bool {
        let (frames, frame) = (&instance.unit.body.frames, instance.frame);
        let is_in_unit = |step: &Step| step.function == frames.own().function;
        let is_outside = |step: &Step| {
            !is_in_unit(step) || (step.inst).is_some_and(|it| frames.lift_inst(frame, it).is_none())
        };
        let last = self
            .last_step(instance, topic)
            .filter(|_| frame.call.is_some());
        let outside =
            last.and_then(|it| self.find(Question::Outside(frame.insts.start), it, is_outside));
        outside.as_ref().is_some_and(is_in_unit)
    }

    /// A guarantee that would make a comparison uniform which `topic` comes from.
    pub fn remedy(&self, instance: &Instance<'_>, topic: Topic) -> Option<Remedy> {
        let (unit, frames) = (instance.unit, &instance.unit.body.frames);
        let is_in_unit = |step: &Step| step.function == frames.own().function;
        let missing = |step: &Step| match step.topic {
            Topic::Value(value) => unit.affine.missing_guarantees.get(&(value, self.scope)),
            _ => None,
        };
        let is_answer = |step: &Step| !is_in_unit(step) || missing(step).is_some();
        let step = self.find(
            Question::Remedy,
            self.last_step(instance, topic)?,
            is_answer,
        );
        let &(value, guarantee) = missing(&step.filter(is_in_unit)?)?;
        // What the core has added, such as a member of a parameter, is named by a value that copies it.
        let values = std::iter::once(value).chain((0..unit.body.num_values()).map(Value));
        values
            .filter(|&it| unit.scalars.source(it) == value)
            .find_map(|value| {
                let frame = frames.of_value(value)?;
                Some(Remedy {
                    function: frame.function,
                    value: frame.client_value(value)?,
                    guarantee,
                })
            })
    }

    /// The steps at both ends of the chain to `last`, from there back.
    fn ends(&self, last: Step) -> Vec<Step> {
        let is_at_start = |step: &Step| step.length <= KEPT_STEPS;
        let late = self.explanations.steps_back(last).take(KEPT_STEPS as usize);
        let start = self.find(Question::Start, last, is_at_start);
        let early = start
            .into_iter()
            .flat_map(|it| self.explanations.steps_back(it));
        late.filter(|it| !is_at_start(it)).chain(early).collect()
    }

    /// The shortest chain can start at an instruction that the analysis only distrusts, such as a
    /// load through a generic pointer. If an operand of that depends on a thread's id, as in
    /// `p->q[threadIdx.x]`, the id is the real cause, and the chain is made to start there.
    pub fn chain(&self, instance: &Instance<'_>, topic: Topic) -> Vec<Step> {
        let last = self.last_step(instance, topic);
        let mut steps = last.map_or_else(Vec::new, |it| self.ends(it));
        let shortest = steps.len();
        for _ in 0..MAX_EXTENSIONS {
            let is_cause = |it: &Step| is_id(it) || it.cause == Cause::Source(Origin::Atomic);
            let source = steps.last().filter(|it| !is_cause(it));
            match source.and_then(|it| self.behind(it)) {
                Some(earlier) => steps.extend(earlier),
                None => break,
            }
        }
        if !steps.last().is_some_and(is_id) {
            steps.truncate(shortest);
        }
        let (mut chain, mut before) = (Vec::<Step>::with_capacity(steps.len()), 0);
        let in_order = steps.iter().rev();
        for mut step in in_order.filter_map(|it| self.explanations.get(it.id)) {
            if let Some(last) = chain.last().filter(|_| step.previous.is_none()) {
                (step.cause, step.previous, before) = (Cause::Operand, Some(last.id), last.length);
            }
            step.length = step.length.saturating_add(before);
            chain.push(step);
        }
        chain
    }

    /// The steps back from the most telling operand of `source`.
    fn behind(&self, source: &Step) -> Option<Vec<Step>> {
        let (unit, inst) = (source.function, source.inst?);
        let operands = self.expansion.units[&unit].body.operands(inst).iter();
        let last =
            |&it: &Value| (self.explanations).step_in_unit(self.scope, unit, Topic::Use(inst, it));
        let chains = operands.filter_map(last).map(|it| self.ends(it));
        chains.min_by_key(|it| (!it.last().is_some_and(is_id), it[0].length))
    }
}

fn is_id(step: &Step) -> bool {
    use Origin::{ThreadId, ThreadInput};
    matches!(step.cause, Cause::Source(ThreadId | ThreadInput))
}
