//! Finds the bugs that divergence causes: the [demands](crate::Demand) that a program's threads may
//! not meet. `docs/checks.md` gives the rules.

mod copies;
mod discards;
mod exits;
mod finding;
mod local;
mod outline;
mod paths;
mod reached;
mod waterfall;

pub use finding::{Finding, Guard, Lint, Outcome, Point, Reason};

use self::local::Local;
use self::outline::Outline;
use self::reached::Reached;
use crate::{
    Demand, Listing, Options, Place, Program, Scope, Topic, Workers, analyze_program_scopes,
    explain_program,
};

/// What a check asks of its caller, who can read the sources. `()` knows nothing.
pub trait Context: Sync {
    /// Whether the user has picked some functions to start from, in place of the entry points.
    fn has_selection(&self) -> bool {
        false
    }

    /// Whether `function` is one of those.
    fn is_selected(&self, function: &impl Listing) -> bool {
        let _ = function;
        false
    }

    /// Whether `place` lies in a compiler's or a vendor's header, and not in the user's code.
    fn is_built_in(&self, place: &Place) -> bool {
        let _ = place;
        false
    }

    /// What the source says of the branch at `condition`. One of its ways goes on to the
    /// instruction with the places `onward`, and the question is about the other.
    fn other_way(&self, condition: &Place, onward: &[Place]) -> Way {
        let _ = (condition, onward);
        Way::Unknown
    }
}

impl Context for () {}

/// See [`Context::other_way`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// It is an arm of an `if`, and ends in the `return` statement at this place.
    Returns(Place),
    /// It is anything else, such as the end of a loop or a `break`.
    GoesOn,
    /// The source is missing, or hides the statement in a macro.
    Unknown,
}

/// A family of demands that are judged alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Barrier(Scope),
    WarpSync,
    Derivative,
    Index,
}

impl Class {
    fn of(demand: Demand) -> Self {
        match demand {
            Demand::Barrier(scope) => Self::Barrier(scope),
            Demand::FullMask | Demand::Members(_) => Self::WarpSync,
            Demand::Derivative => Self::Derivative,
            Demand::UniformIndex(_) => Self::Index,
        }
    }

    /// Vulkan needs `NonUniform` only on a resource that differs within a subgroup.
    fn scope(self) -> Scope {
        match self {
            Self::Barrier(scope) => scope,
            Self::WarpSync | Self::Index => Scope::Subgroup,
            Self::Derivative => Scope::Quad,
        }
    }

    /// `have_left` says that all the missing threads have ended.
    fn lint(self, have_left: bool) -> Lint {
        match (self, have_left) {
            (Self::Barrier(_), false) => Lint::DivergentBarrier,
            (Self::Barrier(_), true) => Lint::BarrierAfterReturn,
            (Self::WarpSync, false) => Lint::DivergentWarpSync,
            (Self::WarpSync, true) => Lint::WarpSyncAfterReturn,
            (Self::Derivative, _) => Lint::DivergentDerivative,
            (Self::Index, _) => Lint::NonUniformIndex,
        }
    }
}

/// Checks every demand that an entry point of `program` can reach, at
/// [`Precision::Full`](crate::Precision::Full). Callers outside the program are left out of account.
///
/// Fails with the error of the first body that cannot be loaded.
///
/// ```
/// use wavelens_core::check::{Lint, check};
/// use wavelens_core::{Precision, ThisThread};
/// use wavelens_llvm::{Module, ModuleProgram, Rules, Target};
///
/// let module = Module::parse(
///     "define amdgpu_kernel void @kernel() {
///        %id = call i32 @llvm.amdgcn.workitem.id.x()
///        %is_first = icmp eq i32 %id, 0
///        br i1 %is_first, label %wait, label %end
///      wait:
///        call void @llvm.amdgcn.s.barrier()
///        br label %end
///      end:
///        store i32 %id, ptr addrspace(3) null
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let program = ModuleProgram::new(&module, &rules);
///
/// let findings = check(&program, &(), &ThisThread)?.findings;
/// assert_eq!(findings.len(), 1);
/// assert_eq!(findings[0].lint, Lint::DivergentBarrier);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check<P: Program<Function: Listing>>(
    program: &P,
    context: &impl Context,
    workers: &impl Workers,
) -> Result<Outcome, P::Error> {
    let outline = Outline::new(program, context, workers)?;
    let reached = Reached::new(program, &outline);
    let analysed = analyze_program_scopes(&reached, workers, |id, function, scopes| {
        (id, Local::new(id, function, scopes, &outline, context))
    })?;
    let mut locals: Vec<_> = outline.functions.iter().map(|_| Vec::new()).collect();
    (analysed.into_iter()).for_each(|(id, local)| locals[id.index()] = local);

    let mut findings = Vec::new();
    for (number, &class) in outline.classes.iter().enumerate() {
        let take = |locals: &mut Vec<Local>| locals.get_mut(number).map(std::mem::take);
        let mut locals: Vec<_> = locals
            .iter_mut()
            .map(|it| take(it).unwrap_or_default())
            .collect();
        discards::mark_survivors(&mut locals);
        findings.extend(paths::search(class, &outline, &locals));
    }
    add_chains(&reached, &mut findings, workers)?;
    findings.sort_by_key(|finding| finding.at);
    Ok(Outcome {
        findings,
        has_entry_point: outline.has_entry_point,
        starts: outline.starts,
    })
}

/// Recording the reasons takes another analysis, so only a scope with a finding gets one.
fn add_chains<P: Program>(
    program: &P,
    findings: &mut [Finding],
    workers: &impl Workers,
) -> Result<(), P::Error> {
    findings.sort_by_key(|finding| finding.scope);
    for findings in findings.chunk_by_mut(|a, b| a.scope == b.scope) {
        let scope = findings[0].scope;
        let options = Options {
            scope,
            ..Options::default()
        };
        let (_, explanations) = explain_program(program, options, workers, |_, _, _| ())?;
        for finding in findings {
            let (at, topic) = match (&finding.reason, finding.reason.guard()) {
                (_, Some(guard)) => (guard.at, Topic::Branch(guard.block)),
                (&Reason::Operand(value), _) => (finding.at, Topic::Use(finding.at.inst, value)),
                _ => continue,
            };
            finding.chain = explanations
                .chain(scope, at.function, topic)
                .unwrap_or_default();
        }
    }
    Ok(())
}
