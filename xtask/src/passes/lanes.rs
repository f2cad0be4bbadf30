//! Runs generated kernels before and after the passes that work across lanes.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavelens_oracle::transforms::{Comparison, STATED_SHAPE, compare_kernels, kernels};

use super::peer::functions;
use super::{COMBINE, FULL, SCALARIZE, complaint, temporary, transform};
use crate::product::Wavelens;
use crate::tools;

const BATCH: u64 = 250;

/// Each with how many kernels it must change, in per cent of the count.
const PIPELINES: [(&str, &[&str], usize); 4] = [
    ("scalarize", &[SCALARIZE], 100),
    ("combine", &[COMBINE], 50),
    ("combine, full", &[COMBINE, FULL], 50),
    ("scalarize, then combine", &[SCALARIZE, COMBINE], 10),
];

/// Goes on until each of the two passes has changed `count` different kernels.
pub fn run(seed: u64, count: usize, wavelens: &Wavelens) -> Result<Vec<String>> {
    println!(
        "\n| Pipeline | Kernels changed | Threads that returned | With undefined behaviour | Differences |"
    );
    println!("|---|---:|---:|---:|---:|");
    let (mut failures, mut next) = (Vec::new(), 0);
    for (name, flags, percent) in PIPELINES {
        let mut total = Comparison::default();
        // Anything is right after undefined behaviour, so a kernel that has some does not count.
        while total.changed.saturating_sub(total.stuck) * 100 < count * percent {
            let batches = (next..next + 4).into_par_iter();
            let parts = batches.map(|batch| run_batch(seed, batch, flags, wavelens));
            let found: Comparison = parts.collect::<Result<Vec<_>>>()?.into_iter().sum();
            ensure!(found.changed > 0, "`{name}` changed nothing");
            ensure!(
                found.stuck * 100 < found.survivors,
                "many generated kernels have undefined behaviour"
            );
            total = [total, found].into_iter().sum();
            next += 4;
        }
        let (changed, survivors, stuck) = (total.changed, total.survivors, total.stuck);
        println!(
            "| {name} | {changed} | {survivors} | {stuck} | {} |",
            total.differences.len()
        );
        failures.extend(total.differences.iter().map(|it| format!("{name}: {it}")));
    }
    Ok(failures)
}

fn run_batch(seed: u64, batch: u64, flags: &[&str], wavelens: &Wavelens) -> Result<Comparison> {
    let before = kernels(seed, batch * BATCH..(batch + 1) * BATCH);
    let shape = format!(
        "--group-shape={}",
        STATED_SHAPE.map(|it| it.to_string()).join(",")
    );
    let mut flags = flags.to_vec();
    flags.extend(flags.contains(&SCALARIZE).then_some(&*shape));
    let after = transform(wavelens, temporary(before.as_bytes())?.path(), &flags)?;
    let mut found = compare_kernels(before.as_bytes(), &after)?;
    if batch.is_multiple_of(4) {
        found.differences.extend(complaint(&after)?);
    }
    Ok(found)
}

/// Holds the combine against `opt-22`'s. Where the two differ, the executor has its say.
pub fn compare_with_peer(seed: u64, wavelens: &Wavelens) -> Result<Vec<String>> {
    let file = temporary(kernels(seed, 0..4 * BATCH).as_bytes())?;
    let pass = ["-passes=amdgpu-uniform-intrinsic-combine"];
    let ours = temporary(&transform(wavelens, file.path(), &[COMBINE])?)?;
    let (input, ours) = (functions(file.path(), &[])?, functions(ours.path(), &[])?);
    let theirs = functions(file.path(), &pass)?;
    let changed = || (0..input.len()).filter(|&it| theirs[it] != input[it]);
    let (changed, same) = (
        changed().count(),
        changed().filter(|&it| theirs[it] == ours[it]).count(),
    );
    let output = tools::run(tools::OPT.command()?.arg("-S").args(pass).arg(file.path()))?;
    let found = compare_kernels(&std::fs::read(file.path())?, &output.stdout)?;
    let wrong = found.differences.len();
    println!(
        "{COMBINE}: opt-22 changes {changed} functions, and we give the same text for {same}. \
         The executor finds {wrong} kernels that opt-22 gets wrong."
    );
    // The kernels are full of what we must leave alone, and LLVM does not.
    Ok(Vec::from_iter(
        (same * 3 < changed).then(|| format!("{COMBINE} has moved away from opt-22")),
    ))
}
