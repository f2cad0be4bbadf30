//! What is said of long chains and deep calls is bounded, and says what it leaves out.

use std::path::Path;

use serde_json::Value;

use crate::{Project, line_of, notes_of, run_command};

const DEPTH: usize = 1500;

/// `main` starts with `start`, and calls go from `h0` to `h{DEPTH}`. Each `hN` is on line N + 1, and
/// does `work` before its call.
fn deep_calls(work: &str, start: &str) -> String {
    let helper = |it| format!("fn h{it}(x: u32) {{ {work} h{}(x); }}\n", it + 1);
    let helpers: String = (0..DEPTH).map(helper).collect();
    format!(
        "{helpers}fn h{DEPTH}(x: u32) {{ workgroupBarrier(); out[x * 64] = 1; }}
         @group(0) @binding(0) var<storage, read_write> out: array<u32>;
         var<private> own: u32;
         @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {{ {start} }}"
    )
}

fn findings(command: &str, text: &str) -> Vec<Value> {
    let arguments = ["-", "--language=wgsl", "--format=json"];
    run_command(command, Path::new("."), text, &arguments).findings()
}

/// How many calls have a note, and how many are said to be left out.
fn calls_of(finding: &Value) -> (usize, usize) {
    let such = |kind| notes_of(finding).filter(move |it| it["kind"] == kind);
    let count = |note: &Value| {
        let mut words = note["message"].as_str().unwrap().split(' ');
        words.find_map(|it| it.parse::<usize>().ok()).unwrap()
    };
    let noted = such("call").count() + such("omitted").count();
    (noted, such("omitted").map(count).sum())
}

#[test]
fn all_the_barriers_below_one_faulty_call_are_one_finding() {
    let text = deep_calls("workgroupBarrier();", "if id < 3 { h0(id); }");
    let [finding] = &findings("check", &text)[..] else {
        panic!("expected one finding");
    };
    assert_eq!(finding["operations"].as_array().unwrap().len(), DEPTH + 1);
}

#[test]
fn a_long_path_lacks_its_middle_but_not_its_fault_or_its_comments() {
    let text = deep_calls("", "h0(id);").replace(" h700(x); ", " if x < 3 { h700(x); } ");
    let [finding] = &findings("check", &text)[..] else {
        panic!("expected one finding");
    };
    // The faulty call has the finding, and no note.
    assert_eq!(
        (line_of(finding), calls_of(finding)),
        (700, (63, DEPTH - 63))
    );
    let allowed = text.replace("h999(x); }", "h999(x); } // wavelens: allow(all)");
    assert_eq!(findings("check", &allowed), [""; 0]);
}

#[test]
fn so_does_that_of_advice_and_of_a_refusal() {
    let advice = &findings("advise", &deep_calls("", "h0(id);"))[0];
    assert_eq!(calls_of(advice), (64, DEPTH + 1 - 64));
    let refusal = &findings("check", &deep_calls("", "if own == 0 { h0(id); }"))[0];
    assert_eq!(refusal["rule"], "wgsl-uniformity");
    // Of the 98 that are kept, one has the finding and one is the operation.
    assert_eq!(calls_of(refusal), (97, DEPTH + 2 - 98));
}

#[test]
fn explain_shows_the_ends_of_a_long_chain_unless_asked_for_every_step() {
    let text = format!(
        "@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {{
         var x = id;\n{}}}",
        "x += 1;\n".repeat(300)
    );
    let project = Project::with(&[("a.wgsl", &text)]);
    let explain = |words: &[&str]| run_command("explain", &project.path("."), "", words).stdout;
    let (short, whole) = (
        explain(&["a.wgsl", "302"]),
        explain(&["a.wgsl", "302", "--ir"]),
    );
    assert_eq!(short.matches("-->").count(), 100, "{short}");
    assert!(short.contains("notes are left out") && short.contains("a.wgsl:302:"));
    assert!(!whole.contains("left out") && whole.contains("a.wgsl:150:"));
}

/// Runs go 24 calls deep. So each function must be an entry, or lie that near to one, to be tested.
#[test]
fn audit_goes_as_deep_as_a_run_does() {
    let function = |it| {
        let call = format!("call void @f{}()", it + 1);
        format!("define internal void @f{it}() {{\n%v = add i32 1, 2\n{call}\nret void\n}}\n")
    };
    let text = format!(
        "target triple = \"amdgcn\"\n{}define internal void @f40() {{ ret void }}
         define amdgpu_kernel void @kernel() {{\ncall void @f0()\nret void\n}}",
        String::from_iter((0..40).map(function))
    );
    let lists = |name: &str| {
        let arguments = ["-", "--list-not-executed", "--function", name];
        let stdout = run_command("audit", Path::new("."), &text, &arguments).stdout;
        stdout.contains("not executed: %v")
    };
    assert_eq!(["f23", "f24", "f39"].map(lists), [false, true, true]);
}
