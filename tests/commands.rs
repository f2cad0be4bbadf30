//! `analyze` and `opt`, as a user runs them.

use std::io::Read;
use std::process::{Command, Stdio};

use assert_cmd::cargo::{cargo_bin, cargo_bin_cmd};

const EXAMPLE: &str = "examples/row_sums.ll";
const LOOP: &str = "tests/cases/precise-flow/temporal-use-after-loop.ll";
const NO_TARGET: &str = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n";

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn run(arguments: &[&str], input: impl Into<Vec<u8>>) -> Run {
    let output = cargo_bin_cmd!("wavelens")
        .args(arguments)
        .env_remove("CLICOLOR_FORCE")
        .write_stdin(input)
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        status: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

#[test]
fn prints_each_format() {
    insta::assert_snapshot!("text", run(&["analyze", EXAMPLE], "").stdout);
    insta::assert_snapshot!(
        "summary",
        run(&["analyze", "--summary", EXAMPLE, LOOP], "").stdout
    );
    insta::assert_snapshot!(
        "llvm",
        run(&["analyze", "--format=llvm", "--precision=llvm", LOOP], "").stdout
    );
    let json: serde_json::Value =
        serde_json::from_str(&run(&["analyze", "--format=json", LOOP], "").stdout).unwrap();
    insta::assert_snapshot!("json", format!("{json:#}"));
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let module: String = (0..200)
        .map(|index| NO_TARGET.replace("@f", &format!("@f{index}")))
        .collect();
    let with = |jobs| {
        run(
            &["analyze", "--target=amdgcn", "--jobs", jobs, "-"],
            module.clone(),
        )
        .stdout
    };
    assert_eq!(with("1").matches("DIVERGENT").count(), 200);
    assert_eq!(with("1"), with("7"));
}

#[test]
fn a_bad_file_shows_its_line_and_spares_the_others() {
    let bad = NO_TARGET.replace("ret i32 %a", "ret i32 %b");
    let text = run(
        &["analyze", "--summary", "-", "missing.ll", EXAMPLE],
        bad.clone(),
    );
    assert_eq!(text.status, 2);
    assert!(
        text.stderr.contains("<stdin>:2:11") && text.stderr.contains("2 |   ret i32 %b"),
        "{}",
        text.stderr
    );
    assert!(text.stderr.contains("cannot read missing.ll"));
    assert!(text.stdout.starts_with("row_sums: "));

    let json: serde_json::Value =
        serde_json::from_str(&run(&["analyze", "--format=json", "-", EXAMPLE], bad).stdout)
            .unwrap();
    assert_eq!(json["files"][0]["error"]["line"], 2);
    assert_eq!(json["files"][1]["functions"][0]["name"], "row_sums");
}

#[test]
fn a_module_without_a_gpu_target_needs_one() {
    let refused = run(&["analyze", "-"], NO_TARGET);
    assert_eq!((refused.status, refused.stdout.as_str()), (2, ""));
    assert!(refused.stderr.contains("--target"));
    assert!(
        run(&["analyze", "--target=nvptx64", "-"], NO_TARGET)
            .stdout
            .contains("DIVERGENT  none         i32 %a")
    );
}

#[test]
fn picks_functions_by_name() {
    let picked = run(
        &["analyze", "--summary", "--function=count_up", EXAMPLE, LOOP],
        "",
    );
    assert!(
        picked.status == 0
            && picked.stdout.contains("count_up: ")
            && !picked.stdout.contains("row_sums: ")
    );
    let missing = run(&["analyze", "--function=count_down", LOOP], "");
    assert!(missing.status == 2 && missing.stderr.contains("count_down"));
}

#[test]
fn names_stay_text() {
    let module = NO_TARGET.replace("@f", r#"@"\1B[2J\22\FF""#);
    let text = run(&["analyze", "--target=amdgcn", "-"], module.clone()).stdout;
    assert!(
        text.starts_with("\\1B[2J\"") && !text.contains('\x1B'),
        "{text}"
    );
    let json = run(
        &["analyze", "--target=amdgcn", "--format=json", "-"],
        module,
    )
    .stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["files"][0]["functions"][0]["name"], "\x1B[2J\"\\FF");
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    assert!(!run(&["analyze", EXAMPLE], "").stdout.contains('\x1B'));
    assert!(
        run(&["analyze", "--color=always", EXAMPLE], "")
            .stdout
            .contains("\x1B[31mDIVERGENT")
    );
}

#[test]
fn reads_utf16() {
    let units = format!("\u{FEFF}{NO_TARGET}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let arguments = ["analyze", "--target=amdgcn", "-"];
    assert_eq!(
        run(&arguments, units).stdout,
        run(&arguments, NO_TARGET).stdout
    );
}

#[test]
fn bitcode_without_a_disassembler_names_it() {
    let output = cargo_bin_cmd!("wavelens")
        .args(["analyze", "-"])
        .env("PATH", "")
        .write_stdin(*b"BC\xC0\xDE")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("llvm-dis"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Command::new(cargo_bin!("wavelens"));
    command
        .arg("analyze")
        .args([EXAMPLE; 200])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn opt_prints_to_standard_error() {
    let printed = run(
        &[
            "opt",
            "-disable-output",
            "--passes",
            "function(require<cycles>,print<uniformity>)",
            LOOP,
        ],
        "",
    );
    assert_eq!((printed.status, printed.stdout.as_str()), (0, ""));
    assert_eq!(
        printed.stderr,
        run(&["analyze", "--format=llvm", "--precision=llvm", LOOP], "").stdout
    );
    let cycles = run(
        &[
            "opt",
            "-disable-output",
            "-p=verify<cycles>,print<cycles>",
            LOOP,
        ],
        "",
    );
    assert_eq!(
        cycles.stderr,
        "CycleInfo for function: count_up\n    depth=1: entries(loop)\n"
    );
}

#[test]
fn opt_refuses_by_name_what_it_lacks() {
    for (flag, name) in [
        ("-passes=print<uniformity>,licm", "`licm`"),
        ("-O2", "`-O2`"),
        ("-passes=loop(licm)", "`loop("),
    ] {
        let refused = run(&["opt", "-disable-output", flag, LOOP], "");
        assert!(
            refused.status == 1 && refused.stderr.contains(name),
            "{}",
            refused.stderr
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_named_opt_is_opt() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("opt");
    std::os::unix::fs::symlink(cargo_bin!("wavelens"), &link).unwrap();
    let output = Command::new(link)
        .args(["-passes=print<cycles>", "-disable-output", LOOP])
        .output()
        .unwrap();
    assert!(output.stderr.starts_with(b"CycleInfo"));
}
