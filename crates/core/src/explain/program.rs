//! The analysis across calls, with the reasons for its verdicts.

use super::calls::TraceStore;
use crate::ipa::{Analysis, Solver, UnitRef, visit_all};
use crate::scopes::Purpose;
use crate::{Explanations, Func, Options, Program, Scopes, Uniformity, Workers};

/// Like [`analyze_program_scopes`](crate::analyze_program_scopes), and also says why each thing is
/// divergent within each scope.
///
/// ```
/// use wavelens_core::{Func, Precision, Scope, ThisThread, Topic, Value, explain_program_scopes};
/// use wavelens_llvm::{Module, ModuleProgram, Rules, Target};
///
/// let module = Module::parse(
///     "define internal i32 @twice(i32 %x) {
///        %sum = add i32 %x, %x
///        ret i32 %sum
///      }
///      define amdgpu_kernel void @kernel(i32 %n) {
///        %a = call i32 @llvm.amdgcn.workgroup.id.x()
///        %b = call i32 @twice(i32 %a)
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let program = ModuleProgram::new(&module, &rules);
///
/// let (_, explanations) = explain_program_scopes(&program, &ThisThread, |_, _, _| ())?;
/// let (twice, x) = (Func::new(0), Topic::Value(Value::new(0)));
/// assert!(explanations.chain(Scope::Workgroup, twice, x).is_none());
/// assert!(explanations.chain(Scope::Dispatch, twice, x).is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn explain_program_scopes<P: Program, T: Send>(
    program: &P,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<(Vec<T>, Explanations), P::Error> {
    explain_for(program, Purpose::EXPLAIN_EVERY_SCOPE, workers, visit)
}

/// Like [`analyze_program`](crate::analyze_program), and also says why each thing is divergent
/// within the scope of `options`.
///
/// ```
/// use wavelens_core::*;
/// use wavelens_llvm::{Module, ModuleProgram, Rules, Target};
///
/// let module = Module::parse(
///     "define internal i32 @twice(i32 %x) {
///        %sum = add i32 %x, %x
///        ret i32 %sum
///      }
///      define amdgpu_kernel void @kernel(i32 %n) {
///        %a = call i32 @llvm.amdgcn.workitem.id.x()
///        %b = call i32 @twice(i32 %a)
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let program = ModuleProgram::new(&module, &rules);
///
/// let (_, why) = explain_program(&program, Precision::Full, &ThisThread, |_, _, _| ())?;
/// let (twice, x) = (Func::new(0), Topic::Value(Value::new(0)));
/// let chain = why.chain(Scope::Subgroup, twice, x).unwrap();
/// assert_eq!(chain[0].cause, Cause::Source(Origin::ThreadId));
/// assert!(matches!(chain.last().unwrap().cause, Cause::Parameter { .. }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn explain_program<P: Program, T: Send>(
    program: &P,
    options: impl Into<Options>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Uniformity<'_>) -> T + Sync,
) -> Result<(Vec<T>, Explanations), P::Error> {
    let options = options.into();
    let visit =
        |id, function: &_, scopes: &Scopes<'_>| visit(id, function, scopes.within(options.scope));
    explain_for(program, Purpose::of(options, true), workers, visit)
}

fn explain_for<P: Program, T: Send>(
    program: &P,
    purpose: Purpose<'_>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<(Vec<T>, Explanations), P::Error> {
    let analysis = Analysis::new(program, purpose, workers);
    let mut solver = Solver::new(&analysis.expansion, purpose.scopes);
    let results = visit_all(&analysis, &mut solver, workers, visit)?;
    let explanations = explain_units(&analysis, &solver, &|_| true, workers)?;
    Ok((results, explanations))
}

/// Traces the runs that `solver` has made, on the units that are wanted and on all that may pass them
/// an argument.
pub(crate) fn explain_units<P: Program>(
    analysis: &Analysis<'_, P>,
    solver: &Solver<'_>,
    is_wanted: &dyn Fn(Func) -> bool,
    workers: &impl Workers,
) -> Result<Explanations, P::Error> {
    let (expansion, mut store) = (&analysis.expansion, TraceStore::new(solver));
    let makes_calls = |id| {
        let unit = expansion.units.get(&id);
        unit.is_some_and(|it| !it.body.interface.calls.is_empty())
    };
    for (mut level, is_upward) in expansion.references.up_and_down() {
        level.retain(|&id| match is_upward {
            true => solver.has_followed_result(id),
            false => analysis.has_unit(id) && (is_wanted(id) || makes_calls(id)),
        });
        let trace = |_: &_, unit: UnitRef<'_>| match is_upward {
            true => store.trace_results(unit),
            false => store.trace_own(unit),
        };
        for traced in workers.map(&level, |id| analysis.with_unit(id, trace)) {
            store.add(traced?);
        }
    }
    Ok(store.explanations)
}
