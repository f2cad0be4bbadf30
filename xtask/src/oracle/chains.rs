//! The chains of causes in generated kernels and programs.

use std::collections::BTreeMap;
use std::sync::Mutex;

use rayon::prelude::*;
use wavelens_oracle::{ChainTally, Kernel, check_chains, module_text, program_text};

use super::Options;

/// Gives the number of failures.
pub fn run(options: &Options) -> usize {
    let count = options.chains.unwrap_or(options.programs / 10);
    let failures = Mutex::new(BTreeMap::new());
    let check = |index| {
        let kernel = module_text(&[Kernel::generate(options.seed, index)]);
        let check = |text: String| {
            check_chains(&text, index % 2 == 1).unwrap_or_else(|error| {
                let mut failures = failures.lock().expect("no holder panics");
                failures.insert((text.len(), text), error);
                ChainTally::default()
            })
        };
        check(kernel).merge(check(program_text(options.seed, index)))
    };
    let tallies = (0..count).into_par_iter().map(check);
    let tally = tallies.reduce(ChainTally::default, ChainTally::merge);
    let failures = failures.into_inner().expect("no holder panics");
    println!(
        "\nChains: {count} kernels and as many programs of seed {}, {} failures.",
        options.seed,
        failures.len()
    );
    for ((_, text), error) in failures.iter().take(options.examples.max(3)) {
        println!("\n{text}\n{error}");
    }
    println!("\n| Cause | Links checked |\n|---|--:|");
    (tally.kinds()).for_each(|(kind, count)| println!("| {kind} | {count} |"));
    failures.len()
}
