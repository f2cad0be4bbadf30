//! `--baseline` and `--write-baseline`.

use serde_json::json;

use crate::{Project, common, line_of, run};

const SHADER: &str = "fn wait() { workgroupBarrier(); }
@compute @workgroup_size(64) fn k(@builtin(local_invocation_index) id: u32) {
  if id < 1 {
    workgroupBarrier();
  }
  if id < 2 { wait(); }
  // END
}
";

fn adopted() -> Project {
    let project = Project::with(&[("src/a.wgsl", SHADER)]);
    assert_eq!(project.check("src").status, 1);
    assert_eq!(project.check("src --write-baseline known.json").status, 0);
    project
}

/// The lines of the findings that are shown, how many are hidden and how many entries are left.
fn after_edit(text: &str) -> (Vec<u64>, u64, u64) {
    let project = adopted();
    project.write("src/a.wgsl", text);
    let ran = project.check("src --baseline known.json --format=json");
    let lines: Vec<_> = ran.findings().iter().map(line_of).collect();
    assert_eq!(ran.status, i32::from(!lines.is_empty()));
    let count = |name| ran.json()["baseline"][name].as_u64().unwrap();
    (lines, count("hidden"), count("unmatched"))
}

#[test]
fn it_survives_moved_lines_and_new_layout() {
    let edits = [
        SHADER.to_owned(),
        format!("\n\nfn unrelated() {{}}\n{SHADER}"),
        SHADER.replace("  ", "\t").replace("id < ", "id<"),
        SHADER.replace('\n', " // why\r\n"),
    ];
    for text in edits {
        assert_eq!(after_edit(&text), (vec![], 2, 0), "{text}");
    }
}

#[test]
fn a_new_finding_still_fails() {
    let with = |code| SHADER.replace("// END", code);
    assert_eq!(after_edit(&with("if id < 3 { wait(); }")), (vec![7], 2, 0));
    assert_eq!(after_edit(&with("if id < 2 { wait(); }")), (vec![7], 2, 0));
    let under_old_branch = SHADER.replace("  }", "workgroupBarrier();\n}");
    assert_eq!(after_edit(&under_old_branch), (vec![5], 2, 0));
    // The old one is mended, and its barrier has the same text as the new one's.
    assert_eq!(
        after_edit(&SHADER.replace("id < 1", "id > 7")),
        (vec![4], 1, 1)
    );
}

#[test]
fn the_summary_counts_the_entries_that_no_longer_match() {
    let project = adopted();
    project.write("src/a.wgsl", &SHADER.replace("id < 2", "true"));
    let ran = project.check("src --baseline known.json");
    let counts = "The baseline hid 1 finding, and 1 of its entries no longer matches.";
    assert!(
        ran.status == 0 && ran.stdout.contains(counts),
        "{}",
        ran.stdout
    );
    let log = project
        .check("src --baseline known.json --format=sarif")
        .json();
    assert_eq!(log["runs"][0]["results"], json!([]));
}

#[test]
fn it_works_from_any_folder_and_in_any_checkout() {
    let project = adopted();
    project.write("build/keep", "");
    let from_src = "./a.wgsl --baseline ../known.json";
    assert_eq!(project.check_in("src", from_src).status, 0);
    assert_eq!(
        project
            .check_in("build", "../src --write-baseline ../again.json")
            .status,
        0
    );
    assert_eq!(project.read("again.json"), project.read("known.json"));

    let files = [("src/a.wgsl", SHADER), ("other/src/a.wgsl", SHADER)];
    let copy = Project::with(&files);
    copy.write(
        "known.json",
        &project.read("known.json").replace('\n', "\r\n"),
    );
    assert_eq!(copy.check("src --baseline known.json").status, 0);
    assert_eq!(
        copy.check_in("other", "src --baseline ../known.json")
            .status,
        1
    );
    let elsewhere = format!("src --baseline {}", project.path("known.json").display());
    assert_eq!(copy.check(&elsewhere).status, 0);
}

#[test]
fn it_survives_renumbered_ir_and_other_instances_of_a_template() {
    let kernel = |first: u32| {
        format!(
            "target triple = \"amdgcn\"\ndefine amdgpu_kernel void @k() {{
               %{first} = call i32 @llvm.amdgcn.workitem.id.x()\n %{odd} = trunc i32 %{first} to i1
               br i1 %{odd}, label %wait, label %end
             wait:\n call void @llvm.amdgcn.s.barrier()\n br label %end\n end:\n ret void\n}}",
            odd = first + 1
        )
    };
    let template = |size: u32| {
        format!(
            "template <int N> __global__ void k() {{ if (threadIdx.x < N) __syncthreads(); }}
             template __global__ void k<{size}>();"
        )
    };
    let mut cases = vec![("a.ll", kernel(1), kernel(9))];
    cases.extend(common::has_clang().then(|| ("a.cu", template(1), template(2))));
    for (name, before, after) in cases {
        let project = Project::with(&[(name, &before)]);
        project.check(&format!("{name} --write-baseline known.json"));
        project.write(name, &after);
        let ran = project.check(&format!("{name} --baseline known.json"));
        assert!(
            ran.status == 0 && ran.stdout.contains("hid 1 finding."),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn writing_loses_nothing_in_silence() {
    let project = adopted();
    let known = project.read("known.json");
    project.write("src/a.wgsl", "fn");
    let ran = project.check("src --write-baseline known.json");
    assert!(
        ran.status == 2 && ran.stderr.contains("was not written"),
        "{}",
        ran.stderr
    );
    assert_eq!(project.read("known.json"), known);

    project.write("b.wgsl", SHADER);
    let ran = project.check("src --write-baseline b.wgsl");
    assert!(
        ran.status == 2 && ran.stderr.contains("is no baseline"),
        "{}",
        ran.stderr
    );
    assert_eq!(project.read("b.wgsl"), SHADER);

    let ran = project.check("b.wgsl --write-baseline known.json");
    assert!(
        ran.status == 0 && ran.stderr.contains("a.wgsl, which this run did not check"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_bad_baseline_is_an_error() {
    let project = adopted();
    let known = project.read("known.json");
    let cases = [
        (
            known
                .replace("\"version\": 1", "\"version\": 2")
                .replace("findings", "x"),
            "Use a newer wavelens",
        ),
        (known.replace("\"count\":1", "\"count\":-1"), "at line 6"),
        (known[..known.len() / 2].to_owned(), "damaged"),
        (String::new(), "damaged"),
        (project.check("src --format=json").stdout, "is no baseline"),
    ];
    for (text, complaint) in cases {
        project.write("known.json", &text);
        let ran = project.check("src --baseline known.json");
        assert_eq!((ran.status, &*ran.stdout), (2, ""));
        assert!(
            ran.stderr.contains("known.json") && ran.stderr.contains(complaint),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(project.check("src --baseline missing.json").status, 2);
}

/// Projects have committed such files, so neither file of the fixture may change.
#[test]
fn version_1_is_still_read() {
    let ran = run(&[
        "tests/check/baseline/old.wgsl",
        "--baseline=tests/check/baseline/version-1.json",
        "--format=json",
    ]);
    assert_eq!(ran.status, 0);
    assert_eq!(
        ran.json()["baseline"],
        json!({ "hidden": 3, "unmatched": 0 })
    );
}

#[test]
fn a_merge_conflict_loses_no_entry_of_the_other_command() {
    let project = adopted();
    let advice = r#"{"path":"src/a.wgsl","function":"k","rule":"bank-conflict","code":"a","branch":"","count":1}"#;
    let spread = advice.replace('{', "{\n").replace(',', ",\n");
    let conflict = format!("[\n<<<<<<< HEAD\n    {spread},\n=======\n>>>>>>> other");
    project.write(
        "known.json",
        &project.read("known.json").replacen('[', &conflict, 1),
    );
    let ran = project.check("src --baseline known.json");
    assert!(
        ran.stderr.contains("`--write-baseline known.json`"),
        "{}",
        ran.stderr
    );
    assert_eq!(project.check("src --write-baseline known.json").status, 0);
    assert!(project.read("known.json").contains(advice));
    assert_eq!(project.check("src --baseline known.json").status, 0);
}

#[test]
fn it_is_not_replaced_by_one_that_knows_less() {
    let project = adopted();
    let known = project.read("known.json");
    let is_kept = |text: &str| {
        project.write("known.json", text);
        project.check("src --write-baseline known.json").status == 2
            && project.read("known.json") == text
    };
    assert!(!is_kept(&known));
    let newer = known.replace("\"version\": 1", "\"version\": 2");
    assert!(is_kept(&newer) && is_kept(&newer.replace('[', "[\n=======")));
    project.write(
        "src/b.spv",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    );
    assert!(is_kept(&known));
}

#[test]
fn a_read_only_one_is_not_replaced() {
    let project = adopted();
    let mut permissions = project.path("known.json").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(project.path("known.json"), permissions).unwrap();
    let ran = project.check("src --write-baseline known.json");
    assert!(
        ran.status == 2 && ran.stderr.contains("read-only"),
        "{}",
        ran.stderr
    );
}
