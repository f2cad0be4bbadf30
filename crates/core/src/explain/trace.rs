//! The steps that one run of the analysis leads to. They are kept in the numbers of the body, and
//! turned into the clients' when someone asks.

use std::collections::BTreeMap;

use crate::body::{Body, Frames};
use crate::support::NONE;
use crate::{Basis, Cause, Func, Inst, Scope, Step, StepId, Topic, Value};

/// How many unfinished calls a result looks back over for the argument of its own.
const MAX_OPEN_CALLS: usize = 64;

/// Which run a trace is of.
#[derive(Clone, Copy)]
pub(super) struct TraceId {
    pub function: Func,
    pub scope: Scope,
    /// Whether all parameters are taken to be uniform. A chain to the result of a call needs that:
    /// it must not come in by the argument of another call.
    pub is_for_callers: bool,
}

impl TraceId {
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

#[derive(Clone, Debug)]
pub(super) struct Trace {
    pub number: u32,
    pub frames: Frames,
    pub steps: Vec<Step>,
    /// For each step, the last one up to it that passes an argument to an inlined call, or `NONE`.
    arguments: Vec<u32>,
    /// The step of each topic, or `NONE`.
    values: Vec<u32>,
    branches: Vec<u32>,
    uses: BTreeMap<(Inst, Value), u32>,
}

impl Trace {
    pub fn new(id: TraceId, body: &Body) -> Self {
        Self {
            number: id.number(),
            frames: body.frames.clone(),
            steps: Vec::new(),
            arguments: Vec::new(),
            values: vec![NONE; body.rules.len()],
            branches: vec![NONE; body.num_blocks() as usize],
            uses: BTreeMap::new(),
        }
    }

    /// A way into an inlined call and out again becomes one step.
    pub fn add(&mut self, mut previous: Option<End>, at: At, why: Why) -> End {
        let ((topic, inst), (mut cause, basis)) = (at, why);
        if let Cause::Result { callee } = cause {
            let before = |step: &&Step| self.last_argument(step.previous);
            let open = std::iter::successors(self.last_argument(previous.map(|it| it.id)), before);
            let argument = open.take(MAX_OPEN_CALLS).find(|it| it.inst == inst);
            if let Some((id, length)) = argument.and_then(|it| Some((it.previous?, it.length - 1)))
            {
                (previous, cause) = (Some(End { length, id }), Cause::Call { callee });
            }
        }
        let index = self.steps.len() as u32;
        let step = Step {
            id: StepId {
                trace: self.number,
                index,
            },
            previous: previous.map(|it| it.id),
            length: previous.map_or(1, |it| it.length.saturating_add(1)),
            function: self.frames.own().function,
            topic,
            inst,
            cause,
            basis,
        };
        self.arguments.push(match cause {
            Cause::Argument { .. } => index,
            _ => self
                .last_argument(step.previous)
                .map_or(NONE, |it| it.id.index),
        });
        self.steps.push(step);
        step.end()
    }

    fn last_argument(&self, up_to: Option<StepId>) -> Option<&Step> {
        let index = self.get(up_to?)?.id.index;
        self.steps.get(self.arguments[index as usize] as usize)
    }

    /// `step` in the numbers of the client that it is about.
    pub fn for_client(&self, step: Step) -> Step {
        let frames = &self.frames;
        let frame = match (step.topic, step.inst) {
            (Topic::Value(value), _) => frames.of_value(value),
            // A store and the branch that is to blame may lie in different functions.
            (Topic::Contents(_), Some(inst)) => {
                let mut around = frames.stack(inst).map(|it| frames.of_inst(it));
                around.find(|frame| frames.client_cause(frame, step.cause).is_some())
            }
            (_, inst) => inst.map(|it| frames.of_inst(it)),
        };
        let frame = frame.unwrap_or(frames.own());
        Step {
            function: frame.function,
            topic: (frames.client_topic(frame, step.topic)).unwrap_or(Topic::ForeignContents),
            inst: step.inst.and_then(|it| frames.lift_inst(frame, it)),
            cause: (frames.client_cause(frame, step.cause)).unwrap_or(Cause::Operand),
            ..step
        }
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
            _ => return,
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
                let of_use = self.uses.get(&(user, value));
                let found = [self.values.get(value.index()), of_use];
                let steps = found.into_iter().filter_map(step);
                steps.min_by_key(|step| step.length)
            }
            _ => None,
        }
    }
}
