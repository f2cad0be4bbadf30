//! The steps that one run of the analysis leads to.

use std::collections::BTreeMap;

use super::{Basis, Cause, Step, StepId, Topic};
use crate::table::NONE;
use crate::{Func, Inst, Scope, Value};

/// Which run a trace is of.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub function: Func,
    pub scope: Scope,
    /// Whether all parameters are taken to be uniform. A chain to the result of a call needs that:
    /// it must not come in by the argument of another call.
    pub is_for_callers: bool,
}

impl Context {
    pub fn own(function: Func, scope: Scope) -> Self {
        Self {
            function,
            scope,
            is_for_callers: false,
        }
    }

    pub fn number(self) -> u32 {
        let run = self.function.0 * Scope::ALL.len() as u32 + self.scope as u32;
        2 * run + u32::from(self.is_for_callers)
    }
}

/// What a step is about, and where.
pub(super) type At = (Topic, Option<Inst>);
/// Why it is divergent.
pub(super) type Why = (Cause, Basis);

/// The end of a chain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct End {
    pub length: u32,
    pub id: StepId,
}

impl Step {
    pub(super) fn end(&self) -> End {
        End {
            length: self.length,
            id: self.id,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    pub number: u32,
    function: u32,
    pub steps: Vec<Step>,
    /// The step of each topic, or `NONE`.
    values: Vec<u32>,
    branches: Vec<u32>,
    uses: BTreeMap<(Inst, Value), u32>,
}

impl Trace {
    pub fn new(context: Context, num_values: usize, num_blocks: usize) -> Self {
        Self {
            number: context.number(),
            function: context.function.0,
            values: vec![NONE; num_values],
            branches: vec![NONE; num_blocks],
            ..Self::default()
        }
    }

    pub fn add(&mut self, previous: Option<End>, (topic, inst): At, (cause, basis): Why) -> End {
        let step = Step {
            id: StepId {
                trace: self.number,
                index: self.steps.len() as u32,
            },
            previous: previous.map(|it| it.id),
            length: previous.map_or(1, |it| it.length.saturating_add(1)),
            function: Func(self.function),
            topic,
            inst,
            cause,
            basis,
        };
        self.steps.push(step);
        step.end()
    }

    /// The step with this id, if it is one of these.
    pub fn get(&self, id: StepId) -> Option<&Step> {
        (id.trace == self.number).then(|| &self.steps[id.index as usize])
    }

    /// Makes `end` the chain of `topic`, unless that has one as short.
    pub fn propose(&mut self, topic: Topic, end: End) {
        let best = match topic {
            Topic::Value(value) => &mut self.values[value.index()],
            Topic::Branch(block) => &mut self.branches[block.index()],
            Topic::Use(user, value) => self.uses.entry((user, value)).or_insert(NONE),
            Topic::Contents(_) | Topic::Return(_) => return,
        };
        if (self.steps.get(*best as usize)).is_none_or(|best| end.length < best.length) {
            *best = end.id.index;
        }
    }

    pub fn find(&self, topic: Topic) -> Option<&Step> {
        let step = |index: Option<&u32>| self.steps.get(*index? as usize);
        match topic {
            Topic::Value(value) => step(self.values.get(value.index())),
            Topic::Branch(block) => step(self.branches.get(block.index())),
            Topic::Use(user, value) => {
                let found = [
                    self.values.get(value.index()),
                    self.uses.get(&(user, value)),
                ];
                let steps = found.into_iter().filter_map(step);
                steps.min_by_key(|step| step.length)
            }
            Topic::Contents(_) | Topic::Return(_) => None,
        }
    }
}
