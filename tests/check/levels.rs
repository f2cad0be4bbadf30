//! The levels of rules, from flags and from comments.

use crate::{KERNEL, run, run_with, status_of_kernel};

#[test]
fn only_an_error_fails_the_run() {
    let cases: [(&[&str], i32); 8] = [
        (&[], 1),
        (&["--warn=divergent-barrier"], 0),
        (&["--allow=non-uniform-index,divergent-barrier"], 0),
        (&["--allow=warnings"], 1),
        (&["--warn=all", "--deny=warnings"], 1),
        (&["--allow=all", "--deny=divergent-barrier"], 1),
        (
            &["--allow=divergent-barrier", "--deny=divergent-barrier"],
            2,
        ),
        (&["--function=missing"], 2),
    ];
    for (arguments, status) in cases {
        assert_eq!(status_of_kernel(arguments), status, "{arguments:?}");
    }
    let json = run(&["tests/check/comments.ll", "--format=json", "--deny=all"]).json();
    assert_eq!(
        [&json["errors"], &json["warnings"], &json["allowed"]],
        [1, 1, 2]
    );
}

#[test]
fn a_misspelt_level_in_a_comment_is_an_error() {
    let status = |comment| {
        let text = KERNEL.replace("s.barrier()", &format!("s.barrier() ; wavelens: {comment}"));
        let ran = run_with(&text, &["-"]);
        assert_eq!(
            ran.status == 2,
            ran.stderr.contains("is neither `allow(RULE)`")
        );
        ran.status
    };
    assert_eq!(["alow(all)", "allow all", "deny(all"].map(status), [2; 3]);
    assert_eq!(["allow(all)", "warn only here"].map(status), [0, 1]);
}

#[test]
fn a_misspelt_rule_is_an_error_with_a_hint() {
    let commented = KERNEL.replace(
        "s.barrier()",
        "s.barrier() ; wavelens: allow(divergent-barier)",
    );
    let by_comment = run_with(&commented, &["-"]);
    assert!(
        by_comment.stderr.contains("<stdin>:6:3"),
        "{}",
        by_comment.stderr
    );
    for ran in [
        by_comment,
        run_with(KERNEL, &["-", "--deny=divergent-barier"]),
    ] {
        assert_eq!(ran.status, 2);
        assert!(
            ran.stderr.contains("Did you mean `divergent-barrier`"),
            "{}",
            ran.stderr
        );
    }
}
