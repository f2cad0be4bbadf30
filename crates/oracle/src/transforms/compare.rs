//! Runs two versions of a module side by side.

use std::iter::Sum;

use rayon::prelude::*;
use wavelens_llvm::{Function, Module};

use crate::{Error, Fate, Launch, Program, Run, Store, mix};

const LAUNCHES: u64 = 2;
const THREADS: usize = 8;
/// Few steps are enough for most threads that end at all. A difference counts only with many.
const STEPS: [usize; 2] = [160, 8000];

/// What came of running the functions that a transform changed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// How many functions have another text.
    pub changed: usize,
    /// How many threads returned in the old versions of those.
    pub survivors: usize,
    /// One line for each function in which a thread did something else.
    pub differences: Vec<String>,
}

impl Sum for Comparison {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut total, part| {
            total.changed += part.changed;
            total.survivors += part.survivors;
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
        let name = String::from_utf8_lossy(&function.name()).into_owned();
        let missing = || Error::Analysis(format!("`{name}` is gone"));
        let changed = new.function(function.name()).ok_or_else(missing)?;
        match before[function.bytes()] == after[changed.bytes()] {
            true => Ok(Comparison::default()),
            false => compare_function(&name, [function, changed]),
        }
    });
    Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().sum())
}

fn compare_function(name: &str, [old, new]: [Function<'_>; 2]) -> Result<Comparison, Error> {
    let programs = [Program::new(&old.body()?), Program::new(&new.body()?)];
    let mut comparison = Comparison {
        changed: 1,
        ..Comparison::default()
    };
    for seed in (0..LAUNCHES).map(|launch| mix(launch, old.index() as u64)) {
        let mut difference = None;
        for steps in STEPS {
            let runs = programs
                .each_ref()
                .map(|it| it.run(&Launch::new(seed, THREADS, steps)));
            difference = (0..THREADS).find_map(|thread| describe(&runs, thread));
            if difference.is_none() {
                let has_returned = |fate: &&Fate| matches!(fate, Fate::Returned(_));
                comparison.survivors += runs[0].fates.iter().filter(has_returned).count();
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
