//! Runs two versions of a module side by side.

use std::iter::Sum;

use rayon::prelude::*;
use wavelens_llvm::{Function, Module, OperandKind};

use super::STATED_SHAPE;
use crate::device::is_kernel;
use crate::execute::Crew;
use crate::{Error, Fate, Launch, Program, Run, Store, mix};

const LAUNCHES: u64 = 2;
const THREADS: usize = 8;
/// Few steps are enough for most threads that end at all. A difference counts only with many.
const STEPS: [usize; 3] = [160, 8000, 200_000];

/// What came of running the functions that a transform changed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// How many functions have another text.
    pub changed: usize,
    /// How many threads returned in the old versions of those.
    pub survivors: usize,
    /// How many met undefined behaviour there instead, after which anything is right.
    pub stuck: usize,
    /// One line for each function in which a thread did something else.
    pub differences: Vec<String>,
}

impl Sum for Comparison {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut total, part| {
            total.changed += part.changed;
            total.survivors += part.survivors;
            total.stuck += part.stuck;
            total.differences.extend(part.differences);
            total
        })
    }
}

/// Checks that each thread ends as it did, returns what it did and stores what it did. What was
/// undefined may become anything, and a killed thread has only to be killed still.
///
/// The threads of a function must not depend on each other.
pub fn compare(before: &[u8], after: &[u8]) -> Result<Comparison, Error> {
    let (old, new) = (Module::parse(before)?, Module::parse(after)?);
    let functions: Vec<_> = old.functions().filter(|it| it.is_definition()).collect();
    let parts = functions.into_par_iter().map(|function| {
        let changed = counterpart(function, &new)?;
        match before[function.bytes()] == after[changed.bytes()] {
            true => Ok(Comparison::default()),
            false => compare_function([function, changed], |_, seed, steps| {
                Launch::new(seed, THREADS, steps)
            }),
        }
    });
    Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().sum())
}

/// The same for each kernel that has changed or calls what has. Whole waves run, and each thread
/// draws its own bits for what is undefined. A kernel that requires no shape gets [`STATED_SHAPE`].
pub fn compare_kernels(before: &[u8], after: &[u8]) -> Result<Comparison, Error> {
    let (old, new) = (Module::parse(before)?, Module::parse(after)?);
    let kernels: Vec<_> = old.functions().filter(|&it| is_kernel(it)).collect();
    let launch = |program: &Program, seed, steps| Launch {
        shape: program.device.required_shape.unwrap_or(STATED_SHAPE),
        crew: Crew::Subgroups,
        draws_undefs: true,
        ..Launch::new(seed, 64, steps)
    };
    let parts = kernels
        .into_par_iter()
        .map(|kernel| match leads_to_change(kernel, &new)? {
            true => compare_function([kernel, counterpart(kernel, &new)?], launch),
            false => Ok(Comparison::default()),
        });
    Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().sum())
}

fn name_of(function: Function<'_>) -> String {
    String::from_utf8_lossy(&function.name()).into_owned()
}

fn counterpart<'m>(function: Function<'_>, new: &'m Module<'_>) -> Result<Function<'m>, Error> {
    let missing = || Error::Analysis(format!("`{}` is gone", name_of(function)));
    new.function(function.name()).ok_or_else(missing)
}

/// Whether `kernel`, or a function that it can call, has another text in `new`.
fn leads_to_change(kernel: Function<'_>, new: &Module<'_>) -> Result<bool, Error> {
    let (old, mut reached, mut next) = (kernel.module(), vec![kernel.index()], 0);
    while let Some(function) = reached.get(next).and_then(|&it| old.functions().nth(it)) {
        if old.text()[function.bytes()] != new.text()[counterpart(function, new)?.bytes()] {
            return Ok(true);
        }
        let body = function.body()?;
        for inst in body.blocks().flat_map(|it| body.instructions(it)) {
            if let Some(OperandKind::Function(callee)) = inst.operand(0).map(|it| it.kind())
                && callee.is_definition()
                && !reached.contains(&callee.index())
            {
                reached.push(callee.index());
            }
        }
        next += 1;
    }
    Ok(false)
}

/// `launch` gets the old version, a seed and a limit on the steps.
fn compare_function(
    [old, new]: [Function<'_>; 2],
    launch: impl Fn(&Program, u64, usize) -> Launch,
) -> Result<Comparison, Error> {
    let name = name_of(old);
    let programs = [Program::new(&old.body()?), Program::new(&new.body()?)];
    let mut comparison = Comparison {
        changed: 1,
        ..Comparison::default()
    };
    for seed in (0..LAUNCHES).map(|launch| mix(launch, old.index() as u64)) {
        let mut difference = None;
        for steps in STEPS {
            let launch = launch(&programs[0], seed, steps);
            let runs = programs.each_ref().map(|it| it.run(&launch));
            // Where threads depend on each other, one that was cut short can hide a difference or feign one.
            if launch.crew != Crew::First
                && Some(&steps) != STEPS.last()
                && runs.iter().any(|it| it.fates.contains(&Fate::GivenUp))
            {
                continue;
            }
            difference = (0..runs[0].fates.len()).find_map(|thread| describe(&runs, thread));
            if difference.is_none() {
                let has_returned = |fate: &&Fate| matches!(fate, Fate::Returned(_));
                comparison.survivors += runs[0].fates.iter().filter(has_returned).count();
                comparison.stuck += runs[0]
                    .fates
                    .iter()
                    .filter(|&&it| it == Fate::Stuck)
                    .count();
                break;
            }
        }
        if let Some(difference) = difference {
            comparison
                .differences
                .push(format!("@{name}, launch {seed}: {difference}"));
            break;
        }
    }
    Ok(comparison)
}

/// How `thread` differs between the old run and the new, if it does.
fn describe(runs: &[Run; 2], thread: usize) -> Option<String> {
    let refines = |old: Option<u64>, new| old.is_none() || old == new;
    let [old_fate, new_fate] = runs.each_ref().map(|run| run.fates[thread]);
    let ends_alike = match (old_fate, new_fate) {
        (Fate::Returned(old), Fate::Returned(new)) => refines(old, new),
        (Fate::Unreachable | Fate::Stuck, _) => true,
        _ => old_fate == new_fate,
    };
    if !ends_alike {
        return Some(format!(
            "thread {thread} was {old_fate:?} and is {new_fate:?}"
        ));
    }
    let own = |store: &&Store| store.thread == thread;
    let [old, new]: [Vec<_>; 2] = runs
        .each_ref()
        .map(|run| run.stores.iter().filter(own).collect());
    let is_cut_short = matches!(old_fate, Fate::GivenUp | Fate::Stuck);
    let stores_alike = (is_cut_short || old.len() == new.len())
        && (old.iter().zip(&new))
            .all(|(old, new)| refines(old.address, new.address) && refines(old.value, new.value));
    (!stores_alike).then(|| format!("thread {thread} stores other values"))
}
