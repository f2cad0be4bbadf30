//! The chains of causes, checked link by link.

use std::fs;

use rayon::prelude::*;
use wavelens_oracle::{ChainTally, Kernel, check_chains, module_text, program_text};

fn check(count: u64, text: impl Fn(u64) -> String + Sync) -> Vec<String> {
    let tallies = (0..count).into_par_iter().map(|index| {
        let text = text(index);
        check_chains(&text, index % 2 == 1)
            .unwrap_or_else(|error| panic!("{text}\n{index}: {error}"))
    });
    let tally = tallies.reduce(ChainTally::default, ChainTally::merge);
    tally.kinds().map(|(kind, _)| kind.to_owned()).collect()
}

fn assert_has(kinds: &[String], wanted: &str) {
    for kind in wanted.split(' ') {
        assert!(kinds.iter().any(|it| it == kind), "no {kind} in {kinds:?}");
    }
}

#[test]
fn all_that_is_divergent_in_generated_kernels_has_a_true_chain() {
    let kinds = check(300, |index| module_text(&[Kernel::generate(0, index)]));
    assert_has(
        &kinds,
        "Source Operand Join HeaderJoin ExitJoin Temporal Irreducible",
    );
}

#[test]
fn all_that_is_divergent_in_generated_programs_has_a_true_chain() {
    let kinds = check(60, |index| program_text(0, index));
    assert_has(&kinds, "Store Load Argument Parameter Result Call");
}

#[test]
fn all_that_is_divergent_in_the_cases_has_a_true_chain() {
    let mut checked = 0;
    for folder in [
        "cases/sound",
        "cases/precise-flow",
        "cases/precise-values",
        "cases/precise-lanes",
        "explain",
        "scopes",
    ] {
        let folder = format!("{}/tests/{folder}", env!("CARGO_MANIFEST_DIR"));
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_none_or(|it| it != "ll") {
                continue;
            }
            let tally = check_chains(fs::read(&path).unwrap(), false);
            let tally = tally.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            checked += tally.kinds().map(|(_, count)| count).sum::<u64>();
        }
    }
    assert!(checked > 1000, "{checked}");
}
