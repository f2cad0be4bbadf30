//! SARIF as GitHub's code scanning reads it, and the format for editors.

use serde_json::{Value, json};

use crate::{Project, run};

const SHADER: &str = "@compute @workgroup_size(64) fn k(@builtin(local_invocation_index) id: u32) {
  if id < 1 { workgroupBarrier(); }
  if id < 1 { workgroupBarrier(); }
}";

fn results(project: &Project, arguments: &str) -> Vec<Value> {
    let log = project.check(&format!("{arguments} --format=sarif")).json();
    log["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn sarif_has_the_rule_the_place_and_the_chain() {
    let log = run(&["tests/check/comments.ll", "--format=sarif"]).json();
    let run = &log["runs"][0];
    // The two barriers that comments allow would be open alerts.
    let [error, warning] = &run["results"].as_array().unwrap()[..] else {
        panic!("{run:#}");
    };
    assert_eq!([&error["level"], &warning["level"]], ["error", "warning"]);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(
        rules[error["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "divergent-barrier"
    );
    for rule in rules {
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!(
                (20..=1024).contains(&rule[field]["text"].as_str().unwrap().len()),
                "{rule:#}"
            );
        }
    }
    let place = json!({
        "artifactLocation": { "uri": "tests/check/comments.ll" },
        "region": { "startLine": 10, "startColumn": 3, "endLine": 10, "endColumn": 66 },
    });
    assert_eq!(error["locations"][0]["physicalLocation"], place);
    assert!(
        error["message"]["text"]
            .as_str()
            .unwrap()
            .contains("ways here](0)")
    );
    let steps = error["codeFlows"][0]["threadFlows"][0]["locations"]
        .as_array()
        .unwrap();
    let lines = steps
        .iter()
        .map(|it| &it["location"]["physicalLocation"]["region"]["startLine"]);
    assert_eq!(Vec::from_iter(lines), [5, 6, 7]);
}

#[test]
fn a_uri_is_relative_however_the_file_was_named() {
    let project = Project::with(&[("src/é#.wgsl", SHADER), ("other/keep", "")]);
    let mut names = vec![
        "./src//é#.wgsl".to_owned(),
        "other/../src/é#.wgsl".to_owned(),
    ];
    names.push(project.path("src").display().to_string());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("src", project.path("link")).unwrap();
        names.push("link/é#.wgsl".to_owned());
    }
    for name in names {
        let location = &results(&project, &name)[0]["locations"][0]["physicalLocation"];
        assert_eq!(
            location["artifactLocation"]["uri"], "src/%C3%A9%23.wgsl",
            "{name}"
        );
    }
}

#[test]
fn fingerprints_differ_and_survive_moved_lines() {
    let fingerprints = |text: &str| {
        let results = results(&Project::with(&[("a.wgsl", text)]), "a.wgsl");
        let hashes = results
            .iter()
            .map(|it| &it["partialFingerprints"]["primaryLocationLineHash"]);
        Vec::from_iter(hashes.map(|it| it.as_str().unwrap().to_owned()))
    };
    let before = fingerprints(SHADER);
    assert_ne!(before[0], before[1]);
    assert_eq!(
        fingerprints(&format!("\n\n{}", SHADER.replace("  ", "\t"))),
        before
    );
}

#[test]
fn a_long_code_flow_keeps_its_ends() {
    let steps: String = (0..300)
        .map(|it| format!("let v{} = v{it} * 3;\n", it + 1))
        .collect();
    let text = SHADER.replace("id: u32) {", &format!("v0: u32) {{\n{steps}let id = v300;"));
    let result = &results(&Project::with(&[("a.wgsl", &text)]), "a.wgsl")[0];
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
        .as_array()
        .unwrap();
    let line = |it: &Value| {
        it["location"]["physicalLocation"]["region"]["startLine"]
            .as_u64()
            .unwrap()
    };
    assert_eq!((steps.len(), line(&steps[98])), (99, 303));
    assert!(line(&steps[0]) <= 2);
}

#[test]
fn the_short_format_has_one_line_for_each_finding() {
    let project = Project::with(&[("a.wgsl", SHADER), ("b.ll", "target triple = \"amdgcn\"")]);
    let ran = project.check("a.wgsl b.ll --format=short");
    let error = "error: not all threads of the workgroup may reach this `workgroupBarrier` together [divergent-barrier]";
    let warning = "warning: this file has no kernel and no shader [no-entry-point]";
    assert_eq!(
        ran.stdout,
        format!("a.wgsl:2:15: {error}\na.wgsl:3:15: {error}\nb.ll:1:1: {warning}\n")
    );
    assert!(
        ran.stderr
            .ends_with("Checked 1 entry point in 2 files: 2 errors, 1 warning.\n")
    );
}

#[test]
fn a_long_chain_keeps_its_ends_and_says_what_it_leaves_out() {
    let steps = "x = x * 3 + 1;\n".repeat(200);
    let shader = format!(
        "@compute @workgroup_size(64) fn k(@builtin(local_invocation_index) id: u32) {{
var x = id;\n{steps}if x > 5 {{ workgroupBarrier(); }} }}"
    );
    let project = Project::with(&[("long.wgsl", &shader)]);
    let findings = project.check("long.wgsl --format=json").findings();
    let chain = findings[0]["chain"].as_array().unwrap();
    let omitted = Vec::from_iter(chain.iter().filter(|it| it["kind"] == "omitted"));
    assert!(chain.len() < 100 && omitted.len() == 1, "{chain:#?}");
    let line = |step: &Value| step["location"]["line"].as_u64().unwrap();
    assert!(line(&chain[0]) <= 2);
    assert_eq!(line(chain.last().unwrap()), 203);
}
