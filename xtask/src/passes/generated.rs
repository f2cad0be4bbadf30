//! Runs generated shaders before and after the passes.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavelens_oracle::transforms::{Comparison, compare, shaders};

use super::{ALL, DEMOTE, DISCARD, ENABLE, FULL, REWRITE, UNIFY, complaint, temporary, transform};
use crate::product::Wavelens;

const BATCH: u64 = 1000;

/// The batches take the first two pipelines in turn, and each tenth also takes the others.
const PIPELINES: [(&str, &[&str]); 7] = [
    ("all three", ALL),
    (
        "all three, demoting, full",
        &[DISCARD, UNIFY, REWRITE, ENABLE, DEMOTE, FULL],
    ),
    ("rewrite undef", &[REWRITE]),
    ("rewrite undef, full", &[REWRITE, FULL]),
    ("unify exits", &[UNIFY]),
    ("discard", &[DISCARD, ENABLE]),
    ("discard, demoting", &[DISCARD, ENABLE, DEMOTE]),
];

/// Goes on until the three passes together have changed `count` different functions.
pub fn run(seed: u64, count: usize, wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut totals = vec![Comparison::default(); PIPELINES.len()];
    let mut next = 0;
    while totals[0].changed + totals[1].changed < count {
        let batches = (next..next + 4).into_par_iter();
        let results = batches.map(|batch| run_batch(seed, batch, wavelens));
        for (index, found) in results.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            ensure!(
                found.changed > 0,
                "`{}` changed nothing",
                PIPELINES[index].0
            );
            totals[index] = [totals[index].clone(), found].into_iter().sum();
        }
        next += 4;
    }
    println!("\n| Pipeline | Functions changed | Threads that returned | Differences |");
    println!("|---|---:|---:|---:|");
    let mut failures = Vec::new();
    for ((name, _), total) in PIPELINES.iter().zip(totals) {
        let (changed, survivors) = (total.changed, total.survivors);
        println!(
            "| {name} | {changed} | {survivors} | {} |",
            total.differences.len()
        );
        failures.extend(total.differences.iter().map(|it| format!("{name}: {it}")));
    }
    Ok(failures)
}

fn run_batch(seed: u64, batch: u64, wavelens: &Wavelens) -> Result<Vec<(usize, Comparison)>> {
    let before = shaders(seed, batch * BATCH..(batch + 1) * BATCH);
    let file = temporary(before.as_bytes())?;
    let is_chosen = |&index: &usize| batch.is_multiple_of(10) || index as u64 == batch % 2;
    let run = |index: usize| {
        let after = transform(wavelens, file.path(), PIPELINES[index].1)?;
        let mut found = compare(before.as_bytes(), &after)?;
        if batch.is_multiple_of(10) {
            found.differences.extend(complaint(&after)?);
        }
        Ok((index, found))
    };
    (0..PIPELINES.len()).filter(is_chosen).map(run).collect()
}
