//! Why something is divergent. `docs/kernels/explain.md` describes the chains and how they are
//! found.

mod calls;
mod flat;
mod search;
mod step;
mod trace;

pub(crate) use calls::{Notebook, Notes, Tracer};
pub(crate) use flat::{Flat, Node, Shown, Way};
pub use step::{Basis, Cause, Origin, Step, StepId, Topic};
use trace::{Context, Trace};

use crate::scopes::Prepared;
use crate::{Func, Function, Options, Scope};

/// For all that is divergent in a program, the shortest chain from a source of divergence.
///
/// [`explain_program`](crate::explain_program) makes them. Chains share their beginnings, so all of
/// them together take linear space.
#[derive(Clone, Debug, Default)]
pub struct Explanations {
    /// By [`Context::number`].
    traces: Vec<Trace>,
    /// Those that were analysed.
    scopes: Vec<Scope>,
}

impl Explanations {
    fn within(scopes: &[Scope]) -> Self {
        Self {
            traces: Vec::new(),
            scopes: scopes.to_vec(),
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
        assert!(
            self.scopes.contains(&scope),
            "the {} was not analysed",
            scope.name()
        );
        let number = Context::own(function, scope).number();
        self.traces.get(number as usize)?.find(topic).copied()
    }

    /// The step that causes `step`, unless that is a source.
    pub fn previous(&self, step: &Step) -> Option<Step> {
        self.get(step.previous?)
    }

    /// The step with this id.
    pub fn get(&self, id: StepId) -> Option<Step> {
        let trace = self.traces.get(id.trace as usize)?;
        trace.steps.get(id.index as usize).copied()
    }

    /// The steps from a source to `topic`, or `None` if that is uniform.
    ///
    /// # Panics
    ///
    /// If `scope` was not analysed.
    pub fn chain(&self, scope: Scope, function: Func, topic: Topic) -> Option<Vec<Step>> {
        let last = self.step(scope, function, topic)?;
        let steps = std::iter::successors(Some(last), |step| self.previous(step));
        let mut chain: Vec<_> = steps.collect();
        chain.reverse();
        Some(chain)
    }

    fn add(&mut self, trace: Trace) {
        let number = trace.number as usize;
        if self.traces.len() <= number {
            self.traces.resize_with(number + 1, Trace::default);
        }
        self.traces[number] = trace;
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
    let Options { precision, scope } = options.into();
    let prepared = Prepared::new(function, precision, None);
    let mut view = prepared.own_view(scope);
    prepared.run_on(&mut view, scope);
    let (context, notebook) = (Context::own(Func(0), scope), Notebook::default());
    let mut all = Explanations::within(&[scope]);
    all.add(Tracer::new(&prepared, &notebook).trace(&mut view, context, &Default::default()));
    Explanation { all, scope }
}
