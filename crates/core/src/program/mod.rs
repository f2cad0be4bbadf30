//! The analysis across calls. `docs/internals/calls.md` gives the rules.

mod callers;
mod driver;
mod explain;
mod settled;
mod summary;
mod traits;

use driver::{Request, drive};
pub use explain::{explain_program, explain_program_scopes};
pub(crate) use settled::settled_results;
pub(crate) use summary::returns;
#[cfg(feature = "rayon")]
pub use traits::RayonPool;
pub use traits::{Declaration, Procedure, Program, ThisThread, Workers};

use crate::sabotage::Excess;
use crate::{Func, Options, Precision, Scope, Scopes, Uniformity, analyze};

/// Analyses every definition of `program` within one scope. At [`Precision::Full`] results follow
/// the arguments that they depend on, and a private function's parameters follow its call sites.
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
            let function = program.load(id)?;
            Ok(visit(id, &function, &analyze(&function, options)))
        });
        return results.into_iter().collect();
    }
    drive(
        program,
        Request::within(options.scope),
        workers,
        |id, function, scopes| visit(id, function, scopes.within(options.scope)),
    )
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
    analyze_every_scope(program, None, workers, visit)
}

pub(crate) fn analyze_every_scope<P: Program, T: Send>(
    program: &P,
    excess: Option<Excess>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    drive(program, Request::every_scope(excess), workers, visit)
}

impl Request<'static> {
    fn within(scope: Scope) -> Self {
        Self {
            scopes: match scope {
                Scope::Quad => &[Scope::Subgroup, Scope::Quad],
                Scope::Subgroup => &[Scope::Subgroup],
                Scope::Workgroup => &[Scope::Workgroup],
                Scope::Dispatch => &[Scope::Dispatch],
            },
            wants_blocks: false,
            excess: None,
        }
    }

    fn every_scope(excess: Option<Excess>) -> Self {
        Self {
            scopes: &[
                Scope::Dispatch,
                Scope::Workgroup,
                Scope::Subgroup,
                Scope::Quad,
            ],
            wants_blocks: true,
            excess,
        }
    }
}
