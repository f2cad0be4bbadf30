//! The widest scope of each value, branch and block. `docs/reference/scopes.md` gives the rules.
//!
//! The engine answers yes or no. It runs once for each scope, with that scope's rules.

mod events;
mod locks;
mod loose_barriers;
mod prepared;
mod strides;
mod view;

pub(crate) use locks::{LockState, LockSummary, Locks};
pub(crate) use prepared::{Prepared, Purpose};
pub(crate) use strides::Strides;
pub(crate) use view::View;

use crate::body::{Clients, Single};
use crate::graph::{ControlFlow, PartialBlocks};
use crate::verify::require_valid;
use crate::{Block, Func, Function, Options, Precision, Scope, Stride, Uniformity, Value, engine};

/// Finds which values and branches of `function` are uniform.
///
/// `options` is an [`Options`], or just a [`Precision`]. The crate's documentation has an example.
///
/// # Panics
///
/// Unless the function passes [`verify`](crate::verify()), and [has rules](Function::has_rules_for)
/// for that precision.
pub fn analyze<F: Function>(function: &F, options: impl Into<Options>) -> Uniformity<'_> {
    let options = options.into();
    if options == Options::from(Precision::Llvm) {
        require_valid(function, options.precision);
        return engine::run(function, &ControlFlow::new(function), options.precision);
    }
    let prepared = prepare(function, Purpose::of(options, false));
    let (_, verdicts) = run_alone(&prepared, &Single(function), options.scope);
    verdicts.of_own_function(&prepared.body)
}

/// Lowers and refines a function that is analysed by itself.
pub(crate) fn prepare(function: &impl Function, purpose: Purpose<'_>) -> Prepared {
    require_valid(function, purpose.precision);
    let body = purpose.lowering().function(Func(0), function);
    Prepared::alone(body, &Single(function), purpose, false)
}

/// Runs the engine under the body's own rules.
pub(crate) fn run_alone<'a>(
    prepared: &'a Prepared,
    clients: &'a dyn Clients,
    scope: Scope,
) -> (View<'a>, Uniformity<'static>) {
    let new_view = |scope| {
        let mut view = View::new(prepared, clients, scope);
        if !(view.body.meanings_of(prepared.body.frames.own()))
            .is_some_and(|it| it.starts_threads())
        {
            view.locks.start = LockState::of_unseen_caller(prepared);
        }
        view
    };
    let mut view = new_view(scope);
    if scope == Scope::Quad && !(prepared.body.exchanges.is_empty() && prepared.lemmas.is_empty()) {
        view.inherit(&new_view(Scope::Subgroup).run());
    }
    let verdicts = view.run();
    (view, verdicts)
}

/// The verdicts on one function within every scope, at [`Precision::Full`].
///
/// Where a method gives `None`, not even a quad agrees.
///
/// ```
/// use wavelens_core::{Precision, Scope, Scopes, Value};
/// use wavelens_llvm::{Module, Rules, Target};
///
/// let module = Module::parse(
///     "define amdgpu_kernel void @kernel(i32 %n) {
///        %id = call i32 @llvm.amdgcn.workitem.id.x()
///        %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let function = rules.apply(module.function("kernel").unwrap().body()?);
///
/// let scopes = Scopes::new(&function);
/// let widest = [0, 1, 2].map(|value| scopes.value(Value::new(value)));
/// assert_eq!(widest, [Some(Scope::Dispatch), None, Some(Scope::Subgroup)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scopes<'f> {
    /// One for each scope, in any order.
    pub(crate) runs: Vec<Run<'f>>,
    pub(crate) strides: Strides,
}

/// What is known within one scope.
#[derive(Clone, Debug)]
pub(crate) struct Run<'f> {
    pub scope: Scope,
    pub verdicts: Uniformity<'f>,
    /// Whether all the threads of the scope enter the function together.
    pub is_entered_together: bool,
    pub partial: PartialBlocks,
}

impl<'f> Scopes<'f> {
    /// Analyses `function` by itself, as one that all threads enter together.
    /// [`analyze_program_scopes`](crate::analyze_program_scopes) sees its callers and callees too.
    pub fn new<F: Function>(function: &'f F) -> Self {
        let prepared = prepare(function, Purpose::STRIDES);
        let mut strides = Strides::default();
        let run = |&scope| {
            let (_, verdicts) = run_alone(&prepared, &Single(function), scope);
            if scope == Scope::Subgroup {
                strides = Strides::of_frames(&prepared, &verdicts).swap_remove(0);
            }
            Run {
                scope,
                is_entered_together: true,
                partial: PartialBlocks::new(&prepared.body.flow, &verdicts.marks.branches),
                verdicts: verdicts.of_own_function(&prepared.body),
            }
        };
        let runs = Scope::ALL.iter().map(run).collect();
        Self { runs, strides }
    }

    /// The verdicts within one scope.
    pub fn within(&self, scope: Scope) -> &Uniformity<'f> {
        let run = self.runs.iter().find(|run| run.scope == scope);
        &run.expect("every scope has a run").verdicts
    }

    /// The widest scope whose converged threads agree on `value` where it is defined.
    pub fn value(&self, value: Value) -> Option<Scope> {
        self.widest(|run| !run.verdicts.is_divergent(value))
    }

    /// How `value` grows from lane to lane, if it is divergent within a subgroup and that is known.
    /// Only [`Self::new`] and [`analyze_program_strides`](crate::analyze_program_strides) look for strides.
    pub fn stride(&self, value: Value) -> Option<&Stride> {
        self.strides
            .get(value)
            .filter(|_| self.value(value) < Some(Scope::Subgroup))
    }

    /// The widest scope whose converged threads leave `block` by one edge.
    pub fn branch(&self, block: Block) -> Option<Scope> {
        self.widest(|run| !run.verdicts.is_divergent_branch(block))
    }

    /// The widest scope whose threads all reach `block` together, whenever one of them does.
    pub fn block(&self, block: Block) -> Option<Scope> {
        self.widest(|run| run.is_entered_together && !run.partial.contains(block))
    }

    /// Like [`Self::block`], but counting only the threads that called the function together.
    pub fn block_within_call(&self, block: Block) -> Option<Scope> {
        self.widest(|run| !run.partial.contains(block))
    }

    fn widest(&self, holds: impl Fn(&Run<'f>) -> bool) -> Option<Scope> {
        let runs = self.runs.iter().filter(|run| holds(run));
        runs.map(|run| run.scope).max()
    }
}
