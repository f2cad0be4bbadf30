//! The analysis across calls, with the reasons for its verdicts.

use super::driver::{Request, drive_with};
use super::{Program, Workers};
use crate::explain::{Notebook, Tracer};
use crate::scopes::Prepared;
use crate::{Explanations, Func, Options, Precision, Scopes, Uniformity};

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
    let request = Request::every_scope(None);
    let notebook = Notebook::new(program, Precision::Full, request.scopes);
    drive_with(program, request, Some(notebook), workers, visit)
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
    let Options { precision, scope } = options.into();
    let mut notebook = Notebook::new(program, precision, &[scope]);
    if precision == Precision::Full {
        let visit =
            |id, function: &_, scopes: &Scopes<'_>| visit(id, function, scopes.within(scope));
        return drive_with(
            program,
            Request::within(scope),
            Some(notebook),
            workers,
            visit,
        );
    }
    let functions = (0..program.num_functions()).map(Func::new);
    let is_defined = |&function: &Func| program.declaration(function).has_body;
    let outcomes = workers.map(&functions.filter(is_defined).collect::<Vec<_>>(), |id| {
        let function = program.load(id)?;
        let prepared = Prepared::new(&function, precision, None);
        let mut view = prepared.own_view(scope);
        let verdicts = prepared.run_on(&mut view, scope);
        let mut tracer = Tracer::new(&prepared, &notebook);
        tracer.trace_own(id, scope, &mut view, false, |_| false);
        Ok((visit(id, &function, &verdicts), tracer.notes))
    });
    let mut results = Vec::new();
    for outcome in outcomes {
        let (result, notes) = outcome?;
        results.push(result);
        notebook.add(notes);
    }
    Ok((results, notebook.explanations))
}
