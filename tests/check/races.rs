//! The rule `data-race`.

use wavelens_oracle::survey_races;

use crate::cases::assert_marks_are_met;
use crate::{common, run_with};

#[test]
fn cases() {
    assert_marks_are_met("tests/check/races");
}

/// The answer for each kernel of a case, in the order of their symbols.
fn answers(case: &str, flags: &[&str]) -> Vec<String> {
    let path = format!("tests/check/races/{case}");
    let report = run_with("", &[&[&path, "--format=json"], flags].concat()).json();
    let kernels = report["files"][0]["races"].as_array().unwrap().iter();
    kernels
        .map(|it| it["answer"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn only_what_is_shown_is_proved() {
    assert_eq!(answers("fences.wgsl", &[]), ["proved", "with_finding"]);
    assert!(answers("fences.wgsl", &["--allow=data-race"]).is_empty());
    assert_eq!(answers("layouts.wgsl", &[]), ["proved", "with_finding"]);
    if common::has_clang() {
        assert_eq!(answers("proved.cu", &[]), ["proved"; 21]);
        let near = answers("boundaries.cu", &["--group-shape=128"]);
        assert!(
            near.len() == 14 && near.iter().all(|it| !it.starts_with("proved")),
            "{near:?}"
        );
        assert_eq!(
            answers("dropped-signs.cu", &["--group-shape=64"]),
            ["undecided"; 7]
        );
        assert_eq!(answers("null.cl", &["--group-shape=128"]), ["undecided"; 2]);
        let mut matrices = answers("matrices.cu", &["--group-shape=128"]);
        matrices.sort();
        assert_eq!(matrices, ["proved", "with_finding", "with_finding"]);
        assert_eq!(
            answers("denied.cu", &["--allow=data-race"]),
            ["with_finding"]
        );
        assert_eq!(
            answers("undecided.cu", &["--group-shape=128"]),
            ["undecided"; 13]
        );
        assert_eq!(
            answers("waves.hip", &["--group-shape=128", "--cpu=gfx90a"]),
            ["with_finding", "proved"]
        );
    }
}

#[test]
fn waits_and_launches_prove_no_more_than_they_show() {
    if !common::has_clang() {
        return;
    }
    let cases: [(_, &[_], _); 2] = [
        ("waits.cu", &["--group-shape=128"], 14),
        ("launched.cu", &[], 6),
    ];
    for (case, flags, count) in cases {
        let path = format!("tests/check/races/{case}");
        let report = run_with("", &[&[&path, "--format=json"], flags].concat()).json();
        let kernels = report["files"][0]["races"].as_array().unwrap();
        assert_eq!(kernels.len(), count);
        for kernel in kernels {
            let is_right = kernel["entry_point"].as_str().unwrap().starts_with("right");
            assert_eq!(kernel["answer"] == "proved", is_right, "{kernel}");
        }
    }
}

#[test]
fn masked_lanes_have_not_ended_and_a_bound_stays_with_its_argument() {
    if common::has_clang() {
        let masked = answers("masked.hip", &["--group-shape=64", "--cpu=gfx900"]);
        assert!(masked.len() == 1 && masked[0] != "proved", "{masked:?}");
        assert_eq!(answers("renamed.hip", &["--", "-O2"]), ["with_finding"]);
    }
}

#[test]
fn the_summary_counts_the_proofs_that_need_small_strides() {
    if !common::has_clang() {
        return;
    }
    let text = run_with("", &["tests/check/races/strides.cu", "--group-shape=128"]).stdout;
    assert!(
        text.contains("2 kernels: 2 proved free of them.\nAssumed in the proof of 1 kernel:"),
        "{text}"
    );
}

#[test]
fn a_finding_has_its_witness_and_the_rest_is_listed() {
    if !common::has_clang() {
        return;
    }
    let text = |case: &str| {
        run_with(
            "",
            &[
                &format!("tests/check/races/{case}"),
                "--group-shape=128",
                "--list-undecided",
            ],
        )
        .stdout
    };
    let parts = [
        (
            "found.cu",
            "thread 0 writes byte 0 of `tile` when `k` is 128",
        ),
        ("found.cu", "thread 127 reads it here when `k` is 0"),
        ("found.cu", "the workgroup is 128,1,1, and `mode` is 7"),
        ("inputs.cu", "this write of `row` can overtake"),
        ("copies.cl", "wait for the copy to finish"),
        (
            "fences.cl",
            "this barrier lies between them, and does not cover global memory",
        ),
        (
            "flag-cleared-while-read.cu",
            "so the barrier can diverge too",
        ),
        (
            "undecided.cu",
            "Undecided in `scatter`: the write at tests/check/races/undecided.cu:5:",
        ),
    ];
    for (case, part) in parts {
        assert!(text(case).contains(part), "{part}: {}", text(case));
    }
}

/// `WAVELENS_TEST_KERNELS` sets how many kernels are generated.
#[test]
fn every_witness_replays_and_no_proved_pair_races() {
    let count = std::env::var("WAVELENS_TEST_KERNELS").map_or(300, |it| it.parse().unwrap());
    let tally = survey_races(0..count);
    println!("{tally}");
    assert!(tally.failures.is_empty(), "{}", tally.failures[0]);
    assert!(tally.proved > count / 8 && tally.reported > count / 8);
}

/// In the first two, a number wraps around before a phi or a select picks it. In the others, a negative
/// argument is divided without its sign, and the quotient overflows when it is scaled or added to.
#[test]
fn no_proof_rests_on_a_number_that_wraps_around() {
    for seed in [44_762, 154_627, 184_831, 197_793] {
        let tally = survey_races(seed..seed + 1);
        assert!(tally.failures.is_empty(), "{}", tally.failures[0]);
    }
}
