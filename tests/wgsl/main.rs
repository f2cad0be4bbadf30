//! WGSL as browsers take it: what is read, the diagnostic filters, and the rule `wgsl-uniformity`.

mod cases;
#[path = "../common/mod.rs"]
mod common;

use std::fs;

use serde_json::Value;

/// The exit status and the report of `check`, on a text or on the files that `flags` name.
fn check(text: &str, flags: &[&str]) -> (i32, Value) {
    let mut command = assert_cmd::Command::from_std(common::wavelens());
    command.args(["check", "--format=json"]).args(flags);
    if !text.is_empty() {
        command.args(["--language=wgsl", "-"]).write_stdin(text);
    }
    let output = command.output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap();
    (output.status.code().unwrap(), report)
}

/// A whole shader, of code in the shorthand of `uniformity.txt`. The code starts on line 2.
fn shader(code: &str) -> String {
    cases::complete(&fs::read_to_string(cases::PATH).unwrap(), code)
}

fn findings(code: &str, flags: &[&str]) -> Vec<Value> {
    let (status, report) = check(&shader(code), flags);
    assert!(status < 2, "{report:#}");
    report["files"][0]["findings"].as_array().unwrap().clone()
}

/// The level and the rule of each finding.
fn levels(code: &str, flags: &[&str]) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["level"], it["rule"]).replace('"', "");
    findings(code, flags).iter().map(describe).collect()
}

/// The kind and the line of each note or step.
fn places(notes: &Value) -> Vec<(&str, u64)> {
    let notes = notes.as_array().unwrap().iter();
    let line = |it: &Value| it["location"]["line"].as_u64().unwrap();
    notes
        .map(|it| (it["kind"].as_str().unwrap(), line(it)))
        .collect()
}

#[test]
fn each_case_has_the_browsers_verdict() {
    let (cases, folder) = (
        fs::read_to_string(cases::PATH).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let cases = cases::all(&cases);
    assert!(cases.len() >= 300);
    let name = |case: &cases::Case| format!("line-{}.wgsl", case.line);
    for case in &cases {
        fs::write(folder.path().join(name(case)), &case.text).unwrap();
    }
    let (status, report) = check(
        "",
        &["--deny=wgsl-uniformity", folder.path().to_str().unwrap()],
    );
    assert_eq!(status, 1);
    let files = report["files"].as_array().unwrap();
    let is_refused = |case| {
        let is_own = |it: &&Value| it["path"].as_str().unwrap().ends_with(&name(case));
        let findings = files.iter().find(is_own).unwrap()["findings"].as_array();
        findings.unwrap().iter().any(|it| it["level"] == "error")
    };
    let wrong = cases.iter().filter(|it| is_refused(it) != it.is_refused);
    assert_eq!(Vec::from_iter(wrong.map(|it| it.line)), [0; 0]);
}

#[test]
fn what_a_browser_accepts_is_read_and_has_no_finding() {
    let (status, report) = check("", &["--deny=warnings", "tests/wgsl/accepted"]);
    assert_eq!(status, 0, "{report:#}");
    let count = fs::read_dir("tests/wgsl/accepted").unwrap().count();
    assert_eq!(report["checked_files"], count);
}

#[test]
fn a_translated_construct_hides_no_bug() {
    let buffer = "@group(1) @binding(0) var<storage> b: buffer;";
    let bugs = [
        "COMPUTE { if subgroupElect() { B } }",
        "COMPUTE { var v: vec3u; v.zx = vec2(n, id); if v.x == 0 { B } }",
        "COMPUTE { var v = vec3(id); v.zx = vec2(n); if v.y == 0 { B } }",
        "COMPUTE { var v = vec4u(); v.wzy.zx = vec2(id, 0); if v.y == 0 { B } }",
        "COMPUTE { var v: vec3u; for (v.zx = vec2(n, id); v.x < 4; v.x++) { B } }",
        "COMPUTE { var v: vec3u; for (; v.x < 4; v.zx += vec2(1, id)) { B if n > 0 { continue; } } }",
        "fn f(p: ptr<storage, u32>) { if *p == 0 { B } } COMPUTE { f(&table[id]); }",
        "fn f(p: ptr<workgroup, u32>) -> u32 { return *p; } COMPUTE { if f(&tile[id]) == 0 { B } }",
        "fn f(p: ptr<function, u32>, v: u32) { *p = v; } COMPUTE { var a: Pair; f(&a.b, id); if a.b == 0 { B } }",
        "@compute @workgroup_size(8) fn main(@builtin(global_invocation_index) v: u32) { if v == 0 { B } }",
        "const HALF = mix(0.0, 1, 0.5); COMPUTE { if f32(id) > HALF { B } }",
        &format!("{buffer} COMPUTE {{ if *bufferView<u32>(&b, 4 * id) == 0 {{ B }} }}"),
        &format!("{buffer} COMPUTE {{ if bufferView<array<u32>>(&b, 4 * id)[0] == 0 {{ B }} }}"),
    ];
    for code in bugs {
        assert_eq!(levels(code, &[]), ["error divergent-barrier"], "{code}");
    }
}

#[test]
fn places_are_those_of_the_authors_text() {
    let start = "COMPUTE { var v: vec2u; v.yx = vec2(id); OFF if subgroupElect() {";
    let column = |rest: &str| {
        let text = shader(&format!("{start} {rest} }} }}"));
        let (_, report) = check(&text, &[]);
        (
            text.lines().nth(1).unwrap().rfind("workgroupB").unwrap() + 1,
            report,
        )
    };
    let (expected, report) = column("B");
    assert_eq!(
        report["files"][0]["findings"][0]["location"]["column"],
        expected
    );
    let (expected, report) = column("workgroupBlunder();");
    assert_eq!(report["files"][0]["failures"][0]["column"], expected);
}

#[test]
fn the_pointer_of_a_uniform_load_must_be_uniform() {
    let code =
        |index| format!("COMPUTE {{ if workgroupUniformLoad(&tile[{index}]) == 0 {{ B }} }}");
    assert_eq!(levels(&code("n"), &[]), [""; 0]);
    let expected = ["warning non-uniform-argument", "error divergent-barrier"];
    assert_eq!(levels(&code("id"), &[]), expected);
}

#[test]
fn a_filter_sets_the_level_of_our_own_finding() {
    const PIXEL: &str = "@fragment fn main(@location(0) uv: vec2f)";
    let code = |severity| {
        format!("{PIXEL} {{ @diagnostic({severity}, derivative_uniformity) if uv.x > 0 {{ D }} }}")
    };
    assert_eq!(levels(&code("off"), &[]), [""; 0]);
    for severity in ["info", "warning"] {
        assert_eq!(
            levels(&code(severity), &[]),
            ["warning divergent-derivative"]
        );
    }
    let warn = ["--warn=divergent-derivative"];
    assert_eq!(
        levels(&code("error"), &warn),
        ["error divergent-derivative"]
    );
    assert_eq!(levels(&code("warning"), &["--allow=all"]), [""; 0]);
    // Only the call that lies inside it is filtered, even on one line.
    let outside = &format!("{PIXEL} {{ if uv.x > 0 {{ OFF {{ D }} D }} }}");
    assert_eq!(
        findings(outside, &[])[0]["operations"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_quad_operation_obeys_the_filter_of_subgroups() {
    let code = |rule| {
        let guarded = "if uv.x > 0 { _ = quadSwapX(uv.y) + quadBroadcast(uv.y, 1); }";
        format!(
            "@fragment fn main(@location(0) uv: vec2f) {{ @diagnostic(off, {rule}) {guarded} }}"
        )
    };
    assert_eq!(levels(&code("subgroup_uniformity"), &[]), [""; 0]);
    let expected = ["error divergent-derivative"];
    assert_eq!(levels(&code("derivative_uniformity"), &[]), expected);
}

#[test]
fn the_summary_names_the_line_of_a_shuffle_that_is_not_checked() {
    let code = "COMPUTE { _ = subgroupShuffleDown(id, n); }";
    let mut command = assert_cmd::Command::from_std(common::wavelens());
    command.args(["check", "--language=wgsl", "-"]);
    let output = command.write_stdin(shader(code)).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("1 not checked.\nNot checked: <stdin>:2.\n"),
        "{text}"
    );
}

#[test]
fn our_own_finding_hides_a_refusal_unless_only_that_is_an_error() {
    let code = "COMPUTE { if id == 0 { B } }";
    let deny = "--deny=wgsl-uniformity";
    assert_eq!(levels(code, &[]), ["error divergent-barrier"]);
    assert_eq!(levels(code, &[deny]), ["error divergent-barrier"]);
    let allow = "--allow=divergent-barrier";
    assert_eq!(levels(code, &[allow]), [""; 0]);
    assert_eq!(levels(code, &[allow, deny]), ["error wgsl-uniformity"]);
    let both = ["warning divergent-barrier", "error wgsl-uniformity"];
    assert_eq!(levels(code, &[deny, "--warn=divergent-barrier"]), both);
    // A bug under one call does not hide a refusal at another.
    let calls = "fn f() { B } COMPUTE { if own == 0 { f(); } \n if id == 0 { f(); } }";
    assert_eq!(
        levels(calls, &[]),
        ["warning wgsl-uniformity", "error divergent-barrier"]
    );
}

#[test]
fn a_comment_and_a_selection_apply_to_a_refusal() {
    let code = "fn f() { if own == 0 { B } } \n COMPUTE { f(); } fn g() { }";
    assert_eq!(levels(code, &["--function=f"]), ["warning wgsl-uniformity"]);
    assert_eq!(levels(code, &["--function=g"]), [""; 0]);
    let allowed = code.replace('\n', "// wavelens: allow(wgsl-uniformity)\n");
    assert_eq!(levels(&allowed, &[]), [""; 0]);
}

#[test]
fn a_refusal_has_a_chain_across_calls_and_names_the_fix() {
    let code = "fn count() -> u32 { return tile[0]; } \n\
        fn wait(rounds: u32) { \n\
        if rounds > 0 { \n B } } \n \
        COMPUTE { \n let total = count(); \n wait(total); }";
    let finding = &findings(code, &["--allow=all", "--deny=wgsl-uniformity"])[0];
    assert_eq!(finding["location"]["line"], 8);
    let notes = [("operation", 5), ("guard", 4), ("origin", 2)];
    assert_eq!(places(&finding["notes"]), notes);
    let steps = [
        ("source", 2),
        ("result", 2),
        ("call", 7),
        ("operand", 7),
        ("parameter", 3),
        ("operand", 4),
    ];
    assert_eq!(places(&finding["chain"]), steps);
    assert!(
        finding["help"][0]
            .as_str()
            .unwrap()
            .contains("`workgroupUniformLoad`")
    );
}

#[test]
fn a_long_chain_keeps_its_ends() {
    let code = format!(
        "COMPUTE {{ var v = own; {} if v == 0 {{ B }} }}",
        "v += 1; \n ".repeat(300)
    );
    let finding = &findings(&code, &[])[0];
    let steps = places(&finding["chain"]);
    assert_eq!(
        (steps.len(), steps[0], steps[49].0, steps[98]),
        (99, ("source", 2), "omitted", ("operand", 302))
    );
}

#[test]
fn invalid_text_gets_an_error_with_its_place() {
    let texts = [
        ("#define N 4", "no preprocessor"),
        ("fn f() { let a = 1 $ 2; }", "unexpected character `$`"),
        ("fn f() { let a = 1 }", "`}`"),
        ("fn f() {", "the end of the file"),
        ("fn f() { break; continue; }", "break"),
        ("fn f() { g(); } fn g() { f(); }", "cyclic"),
        ("alias A = B; alias B = A; fn f(a: A) { }", "cyclic"),
        (
            "const a = mix(b, b, b); const b = a; fn f() { _ = a; }",
            "`a`",
        ),
        ("fn f() -> u32 { if true { return 1; } }", "return"),
        ("fn f() { var v: vec2u; v.xy.zw = vec2(1); }", "accessor"),
        ("fn f() { _ = bufferView<u32>; }", "unexpected template"),
        ("@fragment fn f(@builtin() a: u32) { }", "expected"),
    ];
    for (text, expected) in texts {
        let (status, report) = check(text, &[]);
        let failure = &report["files"][0]["failures"][0];
        assert_eq!(
            (status, &failure["line"]),
            (2, &1.into()),
            "{text}: {failure}"
        );
        assert!(
            failure["message"].as_str().unwrap().contains(expected),
            "{text}: {failure}"
        );
    }
}

/// naga gives the read of a whole local variable no place, and that of a pointer its declaration's.
#[test]
fn reads_of_variables_and_pointers_keep_their_places() {
    let text = "// A comment.
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
fn take(p: ptr<function, u32>) -> u32 {
    return *p;
}
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) id: u32) {
    var v = id;
    let q = &v;
    let copy = v;
    v = 1u +
        v;
    out[0] = *q;
    for (var i = 0u; i < 4u;
         i = v) {
        out[1] = take(&v);
    }
    out[2] = v;
}";
    let reads = [(10, 16), (11, 9), (13, 15), (15, 14), (18, 14), (4, 13)];
    let explain = |line: u64| {
        let mut command = assert_cmd::Command::from_std(common::wavelens());
        command.args(["explain", "--format=json", "--language=wgsl", "-"]);
        let command = command.arg(line.to_string()).write_stdin(text);
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).ok()
    };
    assert_eq!(explain(1), None);
    for (line, column) in reads {
        let steps = explain(line).unwrap()["answers"][0]["steps"].take();
        let mut steps = steps.as_array().unwrap().iter();
        let is_load = |it: &&Value| it["instruction"].to_string().contains("Load");
        let read = &steps.rfind(is_load).unwrap()["location"];
        // The statement on line 11 goes on in the next.
        let expected = [line + u64::from(line == 11), column];
        assert_eq!([&read["line"], &read["column"]], expected, "line {line}");
    }
}
