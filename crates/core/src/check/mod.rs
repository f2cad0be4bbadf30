//! Finds the bugs that divergence causes: the [demands](crate::Demand) that a program's threads may
//! not meet. `docs/kernels/checks.md` gives the rules.

mod chains;
mod class;
mod copies;
mod discards;
mod exits;
mod finding;
mod local;
mod outline;
mod pairs;
mod paths;
mod pruned;
mod reached;
mod stops;
mod waterfall;

pub use finding::{Answer, Finding, Guard, Lint, Operation, Outcome, Point, Reason};

use rustc_hash::FxHashSet;

use self::chains::Chains;
use self::class::{Class, Family};
use self::local::Local;
use self::outline::Outline;
use self::paths::Parameters;
use self::reached::Reached;
use crate::{Inst, Listing, Place, Program, Workers, analyze_program_scopes};

/// How often a program is analysed to find all the parameters that make one branch divergent.
const MAX_ROUNDS: usize = 4;

/// What a check asks of its caller, who can read the sources. `()` knows nothing.
pub trait Context: Sync {
    /// Whether the user wants only the findings on paths through some functions.
    fn has_selection(&self) -> bool {
        false
    }

    /// Whether `function` is one of those.
    fn is_selected(&self, function: &impl Listing) -> bool {
        let _ = function;
        false
    }

    /// Whether `place` lies in one of those, which may have been inlined.
    fn is_selected_place(&self, place: &Place) -> bool {
        let _ = place;
        false
    }

    /// Whether to check `function`, which is exported and which no entry point calls, as one that
    /// all the threads of another file's kernel call together.
    fn checks_export(&self, function: &impl Listing) -> bool {
        let _ = function;
        false
    }

    /// Whether the source says something of the findings behind `call`, as a comment that allows
    /// them does. The paths through such a call get findings of their own.
    fn is_annotated(&self, function: &impl Listing, call: Inst) -> bool {
        let _ = (function, call);
        false
    }

    /// Whether `place` lies in a compiler's or a vendor's header, and not in the user's code.
    fn is_built_in(&self, place: &Place) -> bool {
        let _ = place;
        false
    }
}

impl Context for () {}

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
    let mut outcome = Outcome {
        has_entry_point: outline.has_entry_point,
        starts: outline.starts.clone(),
        ..Outcome::default()
    };
    let classes = outline.classes.iter().copied();
    let (of_cluster, others): (Vec<_>, Vec<_>) =
        classes.partition(|it| it.family == Family::ClusterBarrier);
    check_classes(program, &outline, &others, context, workers, &mut outcome)?;
    if !of_cluster.is_empty() {
        check_classes(
            program,
            &outline,
            &of_cluster,
            context,
            workers,
            &mut outcome,
        )?;
    }
    outcome.findings.sort_by_key(|finding| finding.at);
    outcome.operations.sort_by_key(|it| (it.at, it.answer));
    outcome.operations.dedup_by_key(|it| (it.at, it.answer));
    Ok(outcome)
}

/// Adds to `outcome` what is found for `classes`. Either all are of a cluster, or none.
fn check_classes<P: Program<Function: Listing>>(
    program: &P,
    outline: &Outline,
    classes: &[Class],
    context: &impl Context,
    workers: &impl Workers,
    outcome: &mut Outcome,
) -> Result<(), P::Error> {
    let is_one_cluster = classes.iter().any(|it| it.family == Family::ClusterBarrier);
    // A branch that a parameter makes divergent is the fault of the calls that pass a divergent
    // argument. It may have other causes too, so the next round takes that parameter as uniform.
    let mut uniform_parameters = Vec::new();
    let mut settled = FxHashSet::default();
    for round in 1..=MAX_ROUNDS {
        let reached = Reached::new(program, outline, &uniform_parameters, is_one_cluster);
        let mut chains = Chains::new(&reached);
        let (mut blamed, mut found) = (Vec::new(), Vec::new());
        for (class, locals) in locals(&reached, outline, classes, context, workers)? {
            let mut paths = paths::search(class, outline, &locals, &Parameters::default());
            chains.add_to(&mut paths.findings, &locals, workers)?;
            let parameters = chains::parameters(&paths.findings, &locals);
            if !parameters.is_empty() && round < MAX_ROUNDS {
                blamed.extend(
                    parameters
                        .iter()
                        .map(|(&(function, _), &it)| (function, it)),
                );
                paths = paths::search(class, outline, &locals, &parameters);
                chains.add_to(&mut paths.findings, &locals, workers)?;
            }
            found.extend(paths.findings);
            // What a later round proves rests on its assumptions.
            paths
                .operations
                .retain(|it| round == 1 || it.answer != Answer::Proved);
            outcome.operations.extend(paths.operations);
        }
        let key = |it: &Finding| (it.at, it.faulty_point(), it.reason.divergent(it.at));
        found.retain(|it| !settled.contains(&key(it)));
        settled.extend(found.iter().filter(|it| !it.is_due_to_argument).map(key));
        found.iter_mut().try_for_each(|it| chains.extend(it))?;
        outcome.findings.extend(found);
        if blamed.is_empty() {
            break;
        }
        uniform_parameters.extend(blamed);
        uniform_parameters.sort_unstable();
        uniform_parameters.dedup();
    }
    Ok(())
}

/// Analyses `program`, and gives for each class what is known of each function.
fn locals<P: Program<Function: Listing>>(
    program: &P,
    outline: &Outline,
    classes: &[Class],
    context: &impl Context,
    workers: &impl Workers,
) -> Result<Vec<(Class, Vec<Local>)>, P::Error> {
    let analysed = analyze_program_scopes(program, workers, |id, function, scopes| {
        (
            id,
            Local::new(id, function, scopes, outline, classes, context),
        )
    })?;
    let empty = || Vec::from_iter(outline.functions.iter().map(|_| Local::default()));
    let mut by_class: Vec<_> = classes.iter().map(|&it| (it, empty())).collect();
    for (id, locals) in analysed {
        for ((_, all), local) in by_class.iter_mut().zip(locals) {
            all[id.index()] = local;
        }
    }
    for (_, locals) in &mut by_class {
        discards::mark_survivors(locals);
    }
    Ok(by_class)
}
