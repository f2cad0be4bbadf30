//! Finds what divergence costs: accesses that do not coalesce, bank conflicts, and branches and loops
//! that leave lanes idle. `docs/kernels/advice.md` gives the rules.
//!
//! The subgroups of one workgroup are simulated on their ids and on typical arguments, and the
//! costs are counted as a profiler would count them. Nothing here is a proof, and no verdict rests on it.

mod accesses;
mod advice;
mod branches;
mod causes;
mod kernel;
mod loops;
mod memory_costs;
mod registers;
mod simulation;
mod state;

pub use advice::{Advice, Dependence, Detail, Doubt, Estimate, Launch, Outcome, Padding, Spacing};
use rustc_hash::{FxHashMap, FxHashSet};

use self::kernel::Kernel;
use crate::check::{Lint, Location, Point};
use crate::ipa::{Analysis, Assumptions, References, Solver, UnitRef};
use crate::scopes::Purpose;
use crate::verify::load_verified;
use crate::{
    Func, Inst, Launches, Precision, Procedure, Program, Scope, Uniformity, Value, Workers,
};

/// See [`Needs::marked_indices`](crate::Needs::marked_indices).
type Marks = FxHashMap<Func, Vec<(Inst, Value, Scope)>>;

/// Advice on all that the entry points of `program` run.
///
/// Fails with the error of the first body that cannot be loaded.
///
/// ```
/// use wavelens_core::{Precision, ThisThread, advise::advise, check::Lint};
/// use wavelens_llvm::{Module, ModuleProgram, Rules, Target};
///
/// let module = Module::parse(
///     "define ptx_kernel void @kernel(ptr addrspace(1) %rows) {
///        %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
///        %first = getelementptr [100 x float], ptr addrspace(1) %rows, i32 %id
///        store float 0.0, ptr addrspace(1) %first
///        ret void
///      }",
/// )?;
/// let rules = Rules::new(&module, &Target::from_triple("nvptx64").unwrap(), Precision::Full);
///
/// let advice = advise(&ModuleProgram::new(&module, &rules), &ThisThread)?.advice;
/// assert_eq!((advice[0].lint, advice[0].factor), (Lint::UncoalescedAccess, 8.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn advise<P: Program>(program: &P, workers: &impl Workers) -> Result<Outcome, P::Error> {
    let references = References::new(program, Precision::Full, workers);
    let is_start = |id: &Func| references.declarations[id.0].is_entry_point;
    let starts: Vec<_> = references.definitions().filter(is_start).collect();
    let is_reached = references.named.reached_from(starts.iter().map(|it| it.0));
    let references = references.restricted(&is_reached);
    let loaded = workers.map(&Vec::from_iter(references.definitions()), |id| {
        let function = load_verified(program, id, Precision::Full)?;
        Ok(((id, function.needs(&()).marked_indices), (id, function)))
    });
    let (mut marks, functions): (Marks, _) = loaded.into_iter().collect::<Result<_, _>>()?;
    marks.retain(|_, it| !it.is_empty());
    let purpose = Purpose {
        scopes: match marks.is_empty() {
            true => &[Scope::Subgroup],
            false => &[Scope::Dispatch, Scope::Workgroup, Scope::Subgroup],
        },
        keeps_scalars: true,
        ..Purpose::EVERY_SCOPE
    };
    let assumptions = |id, function: &_| Assumptions {
        uniform: program.assumptions(id, function),
        shared: Vec::new(),
        is_launched: false,
        launches: Launches {
            has_no_offsets: true,
            ..program.launches(id, function)
        },
    };
    let loaded = (functions, starts.iter().copied().collect());
    let analysis =
        Analysis::of_loaded((program, purpose), references, loaded, assumptions, workers);
    let roots = &analysis.expansion.roots;
    let mut solver = Solver::new(&analysis.expansion, purpose.scopes);
    let solved = solver.solve(&analysis, workers, |_, unit, verdicts| {
        let kernel = Kernel::new(unit, &verdicts[verdicts.len() - 1]);
        let mut own = kernel.advise(roots.contains(&unit.id));
        let needed = judge_marks(&kernel, unit, (&marks, purpose.scopes, &verdicts), &mut own);
        (own, needed)
    });
    let mut outcome = Outcome {
        starts,
        ..Outcome::default()
    };
    let mut needed = FxHashSet::default();
    for result in solved.into_iter().flatten() {
        let (own, points) = result?;
        outcome.advice.extend(own.advice);
        outcome.estimates.extend(own.estimates);
        needed.extend(points);
    }
    let needed = rustc_hash::FxHashSet::from_iter(needed);
    let is_needed = |it: &Advice| it.detail == Detail::Mark && needed.contains(&it.location.at);
    outcome.advice.retain(|it| !is_needed(it));
    outcome.advice.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
    Ok(outcome)
}

/// Adds advice on each mark that this unit can do without, and returns the instructions whose marks it needs.
fn judge_marks(
    kernel: &Kernel<'_>,
    unit: UnitRef<'_>,
    (marks, scopes, verdicts): (&Marks, &[Scope], &[Uniformity<'_>]),
    outcome: &mut Outcome,
) -> Vec<Point> {
    let mut needed = Vec::new();
    for frame in &unit.prepared.body.frames.list {
        for &(inst, index, scope) in marks.get(&frame.function).into_iter().flatten() {
            let (inst, index) = (frame.inst(inst), frame.value(index));
            let within = scopes.iter().position(|&it| it == scope);
            let is_uniform = within.is_some_and(|it| !verdicts[it].is_divergent_use(inst, index));
            // A mark in code that is dead here may be needed under other constants.
            match is_uniform && unit.prepared.is_live(inst) {
                true => {
                    let advice = kernel.advice(Lint::NeedlessNonUniform, inst, 1.0, Detail::Mark);
                    outcome.advice.push(advice);
                }
                false => needed.push(Location::new(&kernel.body, inst).at),
            }
        }
    }
    needed
}
