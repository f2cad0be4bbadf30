//! Gives each finding its chain from a source of divergence.

use super::Remedy;
use super::instances::Instance;
use crate::ipa::Expansion;
use crate::{Cause, Explanations, Origin, Scope, Step, Topic, Value};

/// How many sources in a row [`Chains::chain`] looks behind.
const MAX_EXTENSIONS: usize = 8;

/// For one scope.
pub(super) struct Chains<'a> {
    pub expansion: &'a Expansion,
    pub explanations: Explanations,
    pub scope: Scope,
}

impl Chains<'_> {
    fn steps_back(&self, instance: &Instance<'_>, topic: Topic) -> impl Iterator<Item = Step> {
        let frames = &instance.unit.body.frames;
        let topic = frames.body_topic(instance.frame, topic);
        let topic = topic.unwrap_or(Topic::ForeignContents);
        (self.explanations).steps_back(self.scope, frames.own().function, topic)
    }

    /// Whether `topic` is divergent because of what the call of `instance` passes, by value or in
    /// memory.
    pub fn comes_from_caller(&self, instance: &Instance<'_>, topic: Topic) -> bool {
        let frames = &instance.unit.body.frames;
        let steps = self.steps_back(instance, topic);
        let own = steps.take_while(|it| it.function == frames.own().function);
        let mut insts = own.filter_map(|it| it.inst);
        instance.frame.call.is_some()
            && insts.any(|it| frames.lift_inst(instance.frame, it).is_none())
    }

    /// A guarantee that would make a comparison uniform which `topic` comes from.
    pub fn remedy(&self, instance: &Instance<'_>, topic: Topic) -> Option<Remedy> {
        let (unit, frames) = (instance.unit, &instance.unit.body.frames);
        let mut steps = self
            .steps_back(instance, topic)
            .take_while(|it| it.function == frames.own().function);
        let &(value, guarantee) = steps.find_map(|step| match step.topic {
            Topic::Value(value) => unit.affine.missing_guarantees.get(&(value, self.scope)),
            _ => None,
        })?;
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

    /// The shortest chain can start at an instruction that the analysis only distrusts, such as a
    /// load through a generic pointer. If an operand of that depends on a thread's id, as in
    /// `p->q[threadIdx.x]`, the id is the real cause, and the chain is made to start there.
    pub fn chain(&self, instance: &Instance<'_>, topic: Topic) -> Vec<Step> {
        let mut steps: Vec<_> = self.steps_back(instance, topic).collect();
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
        let mut chain: Vec<Step> = Vec::with_capacity(steps.len());
        let in_order = steps.iter().rev();
        for mut step in in_order.filter_map(|it| self.explanations.get(it.id)) {
            if let Some(last) = chain.last() {
                if step.previous.is_none() {
                    step.cause = Cause::Operand;
                }
                (step.previous, step.length) = (Some(last.id), last.length + 1);
            }
            chain.push(step);
        }
        chain
    }

    /// The steps back from the most telling operand of `source`.
    fn behind(&self, source: &Step) -> Option<Vec<Step>> {
        let (unit, inst) = (source.function, source.inst?);
        let operands = self.expansion.units[&unit].body.operands(inst).iter();
        let steps_back = |topic| self.explanations.steps_back(self.scope, unit, topic);
        let chains = operands.map(|&it| Vec::from_iter(steps_back(Topic::Use(inst, it))));
        let chains = chains.filter(|it| !it.is_empty());
        chains.min_by_key(|it| (!it.last().is_some_and(is_id), it.len()))
    }
}

fn is_id(step: &Step) -> bool {
    use Origin::{ThreadId, ThreadInput};
    matches!(step.cause, Cause::Source(ThreadId | ThreadInput))
}
