//! Why something is divergent. `docs/kernels/explain.md` describes the chains and how they are
//! found.

mod annotations;
mod calls;
mod graph;
mod program;
mod search;
mod shortcuts;
mod trace;

pub(crate) use program::explain_units;
pub use program::{explain_program, explain_program_scopes};
use rustc_hash::FxHashMap;

use self::annotations::Annotations;
use self::trace::{Trace, TraceId};
use crate::body::Single;
use crate::scopes::{Purpose, prepare, run_alone};
use crate::{Func, Function, Options, Scope, Step, StepId, Topic};

/// For all that is divergent in a program, the shortest chain from a source of divergence.
///
/// [`explain_program`](crate::explain_program) makes them. Chains share their beginnings, so all of
/// them together take linear space.
#[derive(Clone, Debug, Default)]
pub struct Explanations {
    /// By [`TraceId::number`].
    traces: FxHashMap<u32, Trace>,
    /// For each function and scope, the traces and the frames in them that have it.
    frames: FxHashMap<(Func, Scope), Vec<(u32, usize)>>,
    /// Those that were analysed.
    scopes: Vec<Scope>,
}

impl Explanations {
    fn within(scopes: &[Scope]) -> Self {
        Self {
            scopes: scopes.to_vec(),
            ..Self::default()
        }
    }

    /// The last step of the chain to `topic`, or `None` if that is uniform.
    ///
    /// For a [`Topic::Use`] of a value that is divergent where it is defined, that may be the
    /// value's own step.
    ///
    /// # Panics
    ///
    /// If `scope` was not analysed.
    pub fn step(&self, scope: Scope, function: Func, topic: Topic) -> Option<Step> {
        let name = scope.name();
        assert!(self.scopes.contains(&scope), "the {name} was not analysed");
        let frames = self.frames.get(&(function, scope))?;
        let steps = frames.iter().filter_map(|&(number, frame)| {
            let trace = &self.traces[&number];
            trace.find(trace.frames.body_topic(&trace.frames.list[frame], topic)?)
        });
        self.get(steps.min_by_key(|it| it.length)?.id)
    }

    /// The step that causes `step`, unless that is a source.
    pub fn previous(&self, step: &Step) -> Option<Step> {
        self.get(step.previous?)
    }

    /// The step with this id.
    pub fn get(&self, id: StepId) -> Option<Step> {
        let trace = self.traces.get(&id.trace)?;
        Some(trace.for_client(*trace.steps.get(id.index as usize)?))
    }

    /// The steps from a source to `topic`, or `None` if that is uniform.
    ///
    /// # Panics
    ///
    /// If `scope` was not analysed.
    pub fn chain(&self, scope: Scope, function: Func, topic: Topic) -> Option<Vec<Step>> {
        Some(self.chain_to(self.step(scope, function, topic)?))
    }

    pub(crate) fn chain_to(&self, last: Step) -> Vec<Step> {
        let steps = std::iter::successors(Some(last), |step| self.previous(step));
        let mut chain: Vec<_> = steps.collect();
        chain.reverse();
        chain
    }

    /// The last step to `topic` of a unit, in the unit's own numbers.
    pub(crate) fn step_in_unit(&self, scope: Scope, unit: Func, topic: Topic) -> Option<Step> {
        let trace = self.traces.get(&TraceId::own(unit, scope).number())?;
        trace.find(topic).copied()
    }

    /// The steps from `last` back to a source, each in the numbers of its own unit.
    pub(crate) fn steps_back(&self, last: Step) -> impl Iterator<Item = Step> {
        let get = |id: StepId| self.traces[&id.trace].get(id).copied();
        std::iter::successors(Some(last), move |step| get(step.previous?))
    }

    fn add(&mut self, id: TraceId, trace: Trace) {
        if !id.is_for_callers {
            for (number, frame) in trace.frames.list.iter().enumerate() {
                let holders = self.frames.entry((frame.function, id.scope)).or_default();
                holders.push((id.number(), number));
            }
        }
        self.traces.insert(id.number(), trace);
    }
}

/// Like [`Explanations`], for one function and one scope. [`explain`] makes it.
#[derive(Clone, Debug)]
pub struct Explanation {
    all: Explanations,
    scope: Scope,
}

impl Explanation {
    /// The steps from a source to `topic`, or `None` if that is uniform. Their function is the
    /// one with the index 0.
    pub fn chain(&self, topic: Topic) -> Option<Vec<Step>> {
        self.all.chain(self.scope, Func(0), topic)
    }
}

/// Finds the shortest chain to all that [`analyze`](crate::analyze) calls divergent with the same
/// arguments. The crate's documentation has an example.
pub fn explain<F: Function>(function: &F, options: impl Into<Options>) -> Explanation {
    let options = options.into();
    let prepared = prepare(function, Purpose::of(options, true));
    let clients = Single(function);
    let (scope, id) = (options.scope, TraceId::own(Func(0), options.scope));
    let (view, _) = run_alone(&prepared, &clients, scope);
    let mut all = Explanations::within(&[scope]);
    let trace = calls::trace(&view, &Annotations::new(&prepared), id, &Default::default());
    all.add(id, trace);
    Explanation { all, scope }
}
