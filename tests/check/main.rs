//! `wavelens check` and `wavelens advise`. Each case marks with `finding: RULE` the lines of its faulty operations, and
//! those of the faulty calls that lead to them.

mod advice;
mod baseline;
mod calls;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod database;
mod docs;
mod folders;
mod formats;
mod levels;
mod long;
mod project_file;
mod races;
mod sdk;
mod survey;
mod unchecked;

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use wavelens_core::check::check;
use wavelens_core::{Precision, ThisThread};
use wavelens_llvm::{Module, ModuleProgram, Rules};
use wavelens_oracle::{Effort, Error, Reported, program_with_barriers, survey_barriers};

const CLEAN_WGSL: &str = "@compute @workgroup_size(64) fn main() { workgroupBarrier(); }\n";
/// Has a divergent barrier on line 3.
const FAULTY_WGSL: &str = "@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) id: u32) {
  if id < 7 { workgroupBarrier(); }
  workgroupBarrier();
}
";

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

fn run_with(input: &str, arguments: &[&str]) -> Ran {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), input, arguments)
}

fn run_in(folder: &Path, input: &str, arguments: &[&str]) -> Ran {
    run_command("check", folder, input, arguments)
}

fn run_command(name: &str, folder: &Path, input: &str, arguments: &[&str]) -> Ran {
    let mut command = common::wavelens();
    command.current_dir(folder);
    command.arg(name).args(arguments).stdin(Stdio::piped());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = child.spawn().unwrap();
    // A usage error ends the command before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap().replace('\\', "/"),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn run(arguments: &[&str]) -> Ran {
    run_with("", arguments)
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }

    fn findings(&self) -> Vec<Value> {
        assert_eq!(self.stderr, "");
        let findings = self.json()["files"][0]["findings"].clone();
        findings.as_array().unwrap().clone()
    }
}

/// A temporary folder with sources in it.
struct Project(tempfile::TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|it| project.write(it.0, it.1));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn check_in(&self, folder: &str, arguments: &str) -> Ran {
        run_in(
            &self.path(folder),
            "",
            &Vec::from_iter(arguments.split(' ')),
        )
    }

    fn check(&self, arguments: &str) -> Ran {
        self.check_in(".", arguments)
    }

    fn advise(&self, arguments: &str) -> Ran {
        run_command(
            "advise",
            &self.path("."),
            "",
            &Vec::from_iter(arguments.split(' ')),
        )
    }

    /// The findings of all the files, each as `path:line level`. `arguments` must ask for JSON.
    fn found(&self, arguments: &str) -> Vec<String> {
        let ran = self.check(arguments);
        assert!(ran.status < 2, "{}", ran.stderr);
        let report = ran.json();
        let files = report["files"].as_array().unwrap().iter();
        let findings = files.flat_map(|file| {
            let findings = file["findings"].as_array().unwrap().iter();
            findings.map(|it| {
                (
                    it["location"]["path"].as_str().or(file["path"].as_str()),
                    it,
                )
            })
        });
        let words = |(path, it): (Option<&str>, &Value)| {
            let level = it["level"].as_str().unwrap();
            format!("{}:{} {level}", path.unwrap(), line_of(it))
        };
        findings.map(words).collect()
    }
}

/// The lines at which the findings of the file `name` with this `text` are shown.
fn shown_lines(name: &str, text: &str, flags: &str) -> Vec<u64> {
    let ran = Project::with(&[(name, text)]).check(&format!("{name} --format=json{flags}"));
    ran.findings().iter().map(line_of).collect()
}

fn line_of(finding_or_note: &Value) -> u64 {
    finding_or_note["location"]["line"].as_u64().unwrap_or(0)
}

fn notes_of(finding: &Value) -> impl Iterator<Item = &Value> {
    finding["notes"].as_array().unwrap().iter()
}

fn files(folder: &str, is_ir: bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    let extensions: &[_] = if is_ir { &["ll"] } else { &["cl", "cu", "hip"] };
    paths.retain(|path| {
        extensions
            .iter()
            .any(|it| path.extension() == Some(it.as_ref()))
    });
    assert!(!paths.is_empty());
    paths
}

fn assert_findings_are_as_marked(path: &Path, flags: &[&str]) {
    let text = fs::read_to_string(path).unwrap();
    let marks = text.lines().zip(1..);
    let marks = marks.filter_map(|(line, number)| Some((number, line.split_once("finding: ")?.1)));
    let ran = run(&[&["--format=json", path.to_str().unwrap()], flags].concat());
    let findings = ran.findings();
    let found = findings.iter().flat_map(|finding| {
        let notes =
            notes_of(finding).filter(|it| it["kind"] == "operation" || it["kind"] == "also");
        let places = notes.chain([finding]);
        places.map(|it| (line_of(it), finding["rule"].as_str().unwrap()))
    });
    assert_eq!(
        BTreeSet::from_iter(found),
        BTreeSet::from_iter(marks),
        "{}",
        path.display()
    );
    for finding in &findings {
        let has_origin = finding["chain"][0]["kind"] == "source";
        let mut notes = finding["notes"].as_array().unwrap().iter();
        assert!(
            has_origin || notes.any(|it| it["kind"] == "address"),
            "{finding:#}"
        );
    }
    let has_error = findings.iter().any(|it| it["level"] == "error");
    assert_eq!(ran.status, i32::from(has_error));
}

#[test]
fn each_finding_in_ir_is_on_its_line() {
    for path in files("tests/check", true) {
        assert_findings_are_as_marked(&path, &[]);
    }
}

#[test]
fn each_finding_in_a_source_is_on_its_line() {
    if common::has_clang() {
        for path in [files("examples/buggy", false), files("tests/check", false)].concat() {
            assert_findings_are_as_marked(&path, &[]);
        }
    }
}

#[test]
fn correct_kernels_come_out_clean() {
    if common::has_clang() {
        for path in files("examples/correct", false) {
            let ran = run(&["--deny=all", path.to_str().unwrap()]);
            assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
fn lexical_scopes_tell_a_return_from_an_if_in_optimised_code_too() {
    if common::has_clang() {
        for name in ["bounds_check.cl", "grid_stride.cl", "callee.cu"] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/buggy");
            assert_findings_are_as_marked(&path.join(name), &["--", "-O2"]);
        }
    }
}

#[test]
fn an_index_needs_to_be_uniform_only_within_one_turn_of_a_waterfall_loop() {
    if common::has_tool("glslangValidator") {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/indices.frag");
        assert_findings_are_as_marked(&path, &[]);
    }
}

#[test]
fn a_break_is_no_return_though_its_switch_has_no_line() {
    if common::has_tool("glslangValidator") {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/switch.comp");
        assert_findings_are_as_marked(&path, &[]);
    }
}

#[test]
fn a_diagnostic_shows_the_calls_the_guard_and_the_origin() {
    if common::has_clang() {
        let ran = run(&["examples/buggy/callee.cl", "examples/buggy/full_mask.cu"]);
        insta::assert_snapshot!("source", ran.stdout);
    }
}

#[test]
fn without_debug_information_it_shows_the_ir() {
    let ran = run(&["tests/check/derivatives.ll", "--function=after_callees_end"]);
    insta::assert_snapshot!("ir", ran.stdout);
}

/// Its barrier hangs on a parameter of a helper, a load and the result of an unseen function.
const KERNEL: &str = r#"target triple = "amdgcn-amd-amdhsa"
define void @helper(i32 %count) {
  %any = icmp ne i32 %count, 0
  br i1 %any, label %then, label %end
then:
  call void @llvm.amdgcn.s.barrier()
  br label %end
end:
  ret void
}
define amdgpu_kernel void @kernel() {
  %address = call ptr addrspace(1) @_Z6lookupv()
  %loaded = load i32, ptr addrspace(1) %address
  %slot = alloca i32, addrspace(5)
  %copy = alloca i32, addrspace(5)
  store i32 %loaded, ptr addrspace(5) %slot
  %kept = load i32, ptr addrspace(5) %slot
  store i32 %kept, ptr addrspace(5) %copy
  %passed = load i32, ptr addrspace(5) %copy
  call void @helper(i32 %passed)
  ret void
}
declare ptr addrspace(1) @_Z6lookupv() nosync memory(none)
"#;

fn status_of_kernel(arguments: &[&str]) -> i32 {
    run_with(KERNEL, &[&["-"], arguments].concat()).status
}

#[test]
fn an_assumption_is_believed_within_its_scope() {
    let enough = [
        "count",
        "%loaded",
        "%kept",
        "kernel:loaded",
        "helper:%any",
        "lookup()",
        "@_Z6lookupv",
        "count=workgroup",
    ];
    for name in enough {
        assert_eq!(status_of_kernel(&["--assume-uniform", name]), 0, "{name}");
    }
    assert_eq!(status_of_kernel(&["--assume-uniform=count=subgroup"]), 1);
    for (name, hint) in [
        ("cuont", "`count`"),
        ("kernel:count", ""),
        ("helpr:any", "`helper:any`"),
    ] {
        let ran = run_with(KERNEL, &["-", "--assume-uniform", name]);
        assert_eq!((ran.status, &*ran.stdout), (2, ""), "{name}");
        assert!(
            ran.stderr.contains("names no") && ran.stderr.contains(hint),
            "{}",
            ran.stderr
        );
    }
    // One file that has the name is enough.
    let both = ["tests/check/comments.ll", "--allow=all", "--assume-uniform"];
    assert_eq!(status_of_kernel(&[&both[..], &["count"]].concat()), 0);
    assert_eq!(status_of_kernel(&[&both[..], &["missing"]].concat()), 2);
}

#[test]
fn an_assumption_names_what_the_source_does() {
    let source = "int length(global int *all) { int found = all[get_local_id(0)]; return found; }
        kernel void k(global int *all) { int n = length(all); if (n > 0) barrier(1); }";
    let source = source.replace("length", "row_length");
    if common::has_clang() {
        let status =
            |flags: &[&str]| run_with(&source, &[&["-", "--language=cl"], flags].concat()).status;
        assert_eq!(status(&[]), 1);
        for name in ["n", "k:n", "found", "row_length:found", "row_length()"] {
            assert_eq!(status(&["--assume-uniform", name]), 0, "{name}");
        }
        assert_eq!(status(&["--assume-uniform=all"]), 1);
    }
}

#[test]
fn a_file_without_a_kernel_is_checked_and_says_so() {
    let library = KERNEL.replace("amdgpu_kernel ", "");
    let rules = |text: &str| {
        let findings = run_with(text, &["-", "--format=json"]).findings();
        Value::from_iter(findings.iter().map(|it| it["rule"].clone()))
    };
    assert_eq!(
        rules(&library),
        json!(["divergent-barrier", "no-entry-point"])
    );
    let helper = library.split("define void @kernel").next().unwrap();
    assert_eq!(rules(helper), json!(["no-entry-point"]));
}

#[test]
fn rows_are_whole_warps_only_by_assumption() {
    let count = |flag| {
        run(&["tests/check/masks.ll", "--format=json", flag])
            .findings()
            .len()
    };
    assert_eq!(count("--any-group-shape"), count("--jobs=1") + 1);
}

#[test]
fn good_files_are_checked_beside_a_bad_one_on_any_number_of_threads() {
    let paths = files("tests/check", true);
    let paths: Vec<_> = paths
        .iter()
        .map(|it| it.file_name().unwrap().display())
        .collect();
    let paths: Vec<_> = paths
        .iter()
        .map(|name| format!("tests/check/{name}"))
        .collect();
    let run = |flags: [&str; 2]| {
        let paths = paths.iter().map(String::as_str);
        run_with(
            "define",
            &Vec::from_iter(["-"].into_iter().chain(paths).chain(flags)),
        )
    };
    for format in ["--format=text", "--format=json", "--format=sarif"] {
        let (one, four) = (run([format, "--jobs=1"]), run([format, "--jobs=4"]));
        assert_eq!(
            (one.status, &one.stdout, &one.stderr),
            (2, &four.stdout, &four.stderr)
        );
        assert!(one.stdout.contains("tests/check/masks.ll") && one.stderr.contains("<stdin>:1:"));
    }
    let log = run(["--format=sarif", "--jobs=1"]).json();
    assert_eq!(
        log["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}

fn reported(module: &Module) -> Result<Reported, Error> {
    // The executor does not know that from sm_70 on some operations let lanes off, or pair up. With
    // an unknown processor the verdicts are the same, and nothing is let off.
    let text = String::from_utf8_lossy(module.text()).replace("\"sm_", "\"unknown_");
    let module = &Module::parse(&text)?;
    let target = module.target().unwrap();
    let rules = Rules::new(module, &target, Precision::Full);
    let findings = check(&ModuleProgram::new(module, &rules), &(), &ThisThread)?.findings;
    Ok(findings
        .iter()
        .map(|it| (it.at.function, it.at.inst))
        .collect())
}

#[test]
fn the_executor_sees_no_divergent_barrier_that_is_not_reported() {
    let tally = survey_barriers(&reported, Effort::PROGRAMS, 0..600).unwrap();
    if let Some(&index) = tally.failures.first() {
        panic!("{}", program_with_barriers(Effort::PROGRAMS.seed, index));
    }
    assert!(
        tally.divergent > 240 && tally.divergent_in_callees > 60,
        "{tally:?}"
    );
    // Reporting everything would miss nothing either.
    assert!(tally.reported_needlessly * 3 < tally.together, "{tally:?}");

    let all_but_one = |module: &Module| Ok(reported(module)?.into_iter().skip(1).collect());
    let tally = survey_barriers(&all_but_one, Effort::PROGRAMS, 0..50).unwrap();
    assert!(!tally.failures.is_empty());
}
