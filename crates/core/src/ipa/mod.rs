//! The analysis across calls. `docs/internals/calls.md` gives the rules.

mod analysis;
mod budget;
mod cached;
mod expansion;
mod layouts;
mod references;
mod solver;
mod summary;
mod verdicts;

pub(crate) use analysis::{Analysis, Assumptions, UnitRef};
pub use cached::Cached;
pub(crate) use expansion::Expansion;
pub(crate) use references::References;
pub(crate) use solver::Solver;
pub(crate) use verdicts::visit_all;

use crate::body::Single;
use crate::scopes::{Prepared, Purpose, run_alone};
use crate::verify::load_verified;
use crate::{
    Declaration, Func, Function, Options, Precision, Procedure, Program, Scopes, Uniformity,
    Workers, analyze,
};

/// Analyses every definition of `program` within one scope. At [`Precision::Full`] each call is
/// judged in its context, and a private function's verdicts are those that hold for all its calls.
///
/// Returns what `visit` makes of each definition, in their order, or the error of the first that
/// cannot be loaded.
///
/// ```
/// use wavelens_core::{Precision, ThisThread, analyze_program};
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
/// let divergent = analyze_program(&program, Precision::Full, &ThisThread, |_, _, verdicts| {
///     verdicts.has_divergence()
/// })?;
/// assert_eq!(divergent, [false, false]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn analyze_program<P: Program, T: Send>(
    program: &P,
    options: impl Into<Options>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Uniformity<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    let options = options.into();
    if options.precision == Precision::Llvm {
        let functions = (0..program.num_functions()).map(Func::new);
        let is_defined = |&function: &Func| program.declaration(function).has_body;
        let results = workers.map(&functions.filter(is_defined).collect::<Vec<_>>(), |id| {
            let function = load_verified(program, id, options.precision)?;
            let verdicts = match function.is_verified() {
                true => analyze(&function, options),
                false => analyze_lowered(id, &function, program.declaration(id), options),
            };
            Ok(visit(id, &function, &verdicts))
        });
        return results.into_iter().collect();
    }
    let visit =
        |id, function: &_, scopes: &Scopes<'_>| visit(id, function, scopes.within(options.scope));
    analyze_for(program, Purpose::of(options, false), workers, visit)
}

/// Like [`analyze`], but lowers `function` with its calls, which makes their rules safe.
fn analyze_lowered(
    id: Func,
    function: &impl Procedure,
    declaration: Declaration,
    options: Options,
) -> Uniformity<'static> {
    let (purpose, clients) = (Purpose::of(options, false), Single(function));
    let body = purpose.lowering().procedure(id, function, declaration);
    let prepared = Prepared::alone(body, &clients, purpose, false);
    let (_, verdicts) = run_alone(&prepared, &clients, options.scope);
    verdicts.of_own_function(&prepared.body)
}

/// Like [`analyze_program`] at [`Precision::Full`], but for every scope, and for blocks too.
///
/// ```
/// use wavelens_core::{Precision, Scope, ThisThread, Value, analyze_program_scopes};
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
/// // `%x` gets what the kernel passes, and `%n` what the host does.
/// let of_parameter = analyze_program_scopes(&program, &ThisThread, |_, _, scopes| {
///     scopes.value(Value::new(0))
/// })?;
/// assert_eq!(of_parameter, [Some(Scope::Workgroup), Some(Scope::Dispatch)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn analyze_program_scopes<P: Program, T: Send>(
    program: &P,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    analyze_for(program, Purpose::EVERY_SCOPE, workers, visit)
}

/// Like [`analyze_program_scopes`], and also finds each value's [stride](Scopes::stride).
pub fn analyze_program_strides<P: Program, T: Send>(
    program: &P,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    analyze_for(program, Purpose::STRIDES, workers, visit)
}

fn analyze_for<P: Program, T: Send>(
    program: &P,
    purpose: Purpose<'_>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    let analysis = Analysis::new(program, purpose, workers);
    let mut solver = Solver::new(&analysis.expansion, purpose.scopes);
    visit_all(&analysis, &mut solver, workers, visit)
}
