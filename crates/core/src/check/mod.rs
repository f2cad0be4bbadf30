//! Finds the bugs that divergence causes: the [demands](crate::Demand) that a program's threads may
//! not meet. `docs/kernels/checks.md` gives the rules.

mod call_tree;
mod chains;
mod class;
mod context;
mod discards;
mod exits;
mod exports;
mod finding;
mod instances;
mod lanes;
mod local;
mod outline;
mod pairs;
mod paths;
mod pruned;
mod races;
mod reconvergence;
mod run;
mod shapes;
mod sites;
mod waterfall;

pub use context::Context;
pub use finding::{
    Answer, Finding, Gap, Guard, LaneFault, Lint, Location, Operation, Outcome, Point, Reason,
    Remedy, ShapeCondition,
};
pub use lanes::{LaneSet, lane_sets};
pub use races::{Assignment, Cell, Race, RaceCheck, RacingAccess, Undecided};
use rustc_hash::{FxHashMap, FxHashSet};

use self::class::{Class, Family};

use self::outline::{Outline, Sketch};
use self::shapes::Checker;
use crate::ipa::{Analysis, Assumptions, References};
use crate::scopes::Purpose;
use crate::verify::load_verified;
use crate::{Func, Precision, Procedure, Program, Scope, Workers};

/// Checks every demand that an entry point of `program` can reach, at
/// [`Precision::Full`]. Callers outside the program count only for the functions that none reaches.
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
pub fn check<P: Program>(
    program: &P,
    context: &impl Context<P::Function>,
    workers: &impl Workers,
) -> Result<Outcome, P::Error> {
    let references = References::new(program, Precision::Full, workers);
    let definitions: Vec<_> = references.definitions().collect();
    let loaded = workers.map(&definitions, |id| {
        let function = load_verified(program, id, Precision::Full)?;
        let sketch = Sketch::new(&function, references.declarations[id.0], context);
        Ok((sketch, function))
    });
    let mut sketches = Vec::new();
    sketches.resize_with(references.declarations.len(), Sketch::default);
    let mut functions = FxHashMap::default();
    for (id, loaded) in definitions.into_iter().zip(loaded) {
        let (sketch, function) = loaded?;
        sketches[id.index()] = sketch;
        functions.insert(id, function);
    }
    let places = |id| outline::places_of_sites(&functions[&id], context);
    let outline = Outline::new(sketches, &references, context.has_selection(), &places);
    let input = (program, &references, &outline);
    let (mut outcome, functions) =
        check_starts(input, functions, Arguments::Uniform, context, workers)?;
    (outcome.has_entry_point, outcome.starts) = (outline.has_entry_point, outline.starts.clone());
    exports::check_any_arguments(
        (program, &references),
        (outline, functions),
        context,
        workers,
        &mut outcome,
    )?;
    outcome.findings.sort_by_key(|finding| finding.at);
    outcome.operations.sort_by_key(|it| (it.at, it.answer));
    outcome.operations.dedup_by_key(|it| (it.at, it.answer));
    Ok(outcome)
}

/// What a start gets that is no entry point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arguments {
    /// As if it were a kernel.
    Uniform,
    Any,
}

type Functions<P> = FxHashMap<Func, <P as Program>::Function>;

/// Leaves out the functions that are not reached, and any callers outside the program. So a helper's
/// parameters follow what the kernels pass, and not what dead code or another file might. The functions
/// that are reached are given back.
fn check_starts<P: Program>(
    (program, references, outline): (&P, &References, &Outline),
    mut functions: Functions<P>,
    arguments: Arguments,
    context: &impl Context<P::Function>,
    workers: &impl Workers,
) -> Result<(Outcome, Functions<P>), P::Error> {
    functions.retain(|id, _| outline.is_reached[id.0]);
    let references = references.restricted(&outline.is_reached);
    let is_kernel_like = |id: &Func| {
        let declaration = references.declarations[id.0];
        let is_export = declaration.is_private && !references.is_referenced[id.0];
        declaration.is_parallel_region || is_export && arguments == Arguments::Uniform
    };
    let starts = outline.starts.iter().copied();
    let kernel_like: FxHashSet<_> = starts.clone().filter(is_kernel_like).collect();
    let assumptions = |id, function: &P::Function| {
        let parameters = function.parameters();
        let parameters = parameters.flatten().filter(|_| kernel_like.contains(&id));
        let mut uniform = program.assumptions(id, function);
        uniform.extend(parameters.map(|it| (it, Scope::Dispatch)));
        let shared = outline.functions[id.index()].captures.clone();
        Assumptions {
            uniform,
            shared,
            is_launched: kernel_like.contains(&id),
            launches: shapes::first_launch(program.launches(id, function)),
        }
    };
    let launches = |id| Some((id, program.launches(id, functions.get(&id)?)));
    let launches = starts.clone().filter_map(launches).collect();
    let (input, loaded) = ((program, Purpose::CHECKS), (functions, starts.collect()));
    let analysis = Analysis::of_loaded(input, references.clone(), loaded, assumptions, workers);
    let mut checker = Checker::new(analysis, (&references, outline), context, workers);
    Ok((checker.run(launches)?, checker.analysis.functions))
}
