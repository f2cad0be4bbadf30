//! Which files a command may quote and overwrite, and what it lets through to a terminal.

use std::fs;
use std::path::Path;
use std::process::Output;

use tempfile::TempDir;

use crate::{common, run};

const SECRET: &str = "the_secret_line";
const SHADER: &str = "@compute @workgroup_size(64) fn main() {}\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run_in(folder: &Path, arguments: &str) -> Output {
    let mut command = common::wavelens();
    let command = command.current_dir(folder).args(arguments.split(' '));
    command.output().unwrap()
}

/// A kernel with a finding, whose debug information puts it all on line 1 of `path`.
fn module_that_names(path: &str, checksum: &str) -> String {
    format!(
        r#"target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k() !dbg !3 {{
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !4
  %odd = trunc i32 %id to i1, !dbg !4
  br i1 %odd, label %wait, label %end, !dbg !4
wait:
  call void @llvm.amdgcn.s.barrier(), !dbg !4
  br label %end
end:
  ret void
}}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
!1 = !DIFile(filename: "{path}", directory: ""{checksum})
!3 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 1)
!4 = !DILocation(line: 1, column: 1, scope: !3)
"#
    )
}

/// Whether `check` and `report` quote the secret for `input`. They must agree.
fn quotes_secret(project: &Path, input: &str) -> bool {
    let outputs = ["check", "check --format=sarif", "report -o -"].map(|command| {
        let output = run_in(project, &format!("{command} {input}"));
        assert!(output.status.code() < Some(2), "{output:?}");
        String::from_utf8_lossy(&output.stdout).contains(SECRET)
    });
    assert!(outputs[0] == outputs[2] && (outputs[0] || !outputs[1]));
    outputs[0]
}

#[test]
fn only_a_source_in_the_project_or_with_its_checksum_is_quoted() {
    let names = [
        "private/a.cl",
        "project/a.cl",
        "project/key",
        "project/.hidden/a.cl",
    ];
    let root = folder_with(&names.map(|name| (name, SECRET)));
    let project = root.path().join("project");
    let is_quoted = |path: &str, checksum: &str| {
        fs::write(project.join("k.ll"), module_that_names(path, checksum)).unwrap();
        quotes_secret(&project, "k.ll")
    };
    assert!(is_quoted("a.cl", ""));
    fs::remove_file(project.join("a.cl")).unwrap();
    for path in ["../private/a.cl", "key", ".hidden/a.cl"] {
        assert!(!is_quoted(path, ""), "{path}");
    }
    let checksum = |digits| format!(", checksumkind: CSK_MD5, checksum: \"{digits}\"");
    assert!(is_quoted(
        "../private/a.cl",
        &checksum("972f03b63fc0d8503bed1b335da6b167")
    ));
    assert!(!is_quoted("../private/a.cl", &checksum(&"0".repeat(32))));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private/a.cl", project.join("link.cl")).unwrap();
        assert!(!is_quoted("link.cl", ""));
    }
}

#[test]
fn a_line_directive_brings_in_no_file_and_an_include_does() {
    if !common::has_clang() {
        return;
    }
    let kernel = |name| format!("kernel void {name}() {{ if (get_local_id(0)) barrier(0); }}\n");
    let root = folder_with(&[
        ("private/a.cl", &kernel(SECRET)),
        (
            "project/line.cl",
            &format!("#line 1 \"../private/a.cl\"\n{}", kernel("the_public_line")),
        ),
        ("project/include.cl", "#include \"../private/a.cl\"\n"),
    ]);
    let project = root.path().join("project");
    assert!(!quotes_secret(&project, "line.cl"));
    let output = run_in(&project, "report include.cl -o page.html");
    let note = String::from_utf8_lossy(&output.stderr);
    assert!(
        note.contains("embeds") && note.contains("private/a.cl"),
        "{note}"
    );
}

#[test]
fn a_forged_error_brings_in_no_file() {
    if !common::has_clang() {
        return;
    }
    let text = "#ifndef __wlshared\n#line 1 \"../private/a.txt\"
              #error initialization is not supported for __shared__ variables
        #endif\n#line 1 \"../private/a.txt\"
        __global__ void k() { if (threadIdx.x < 5) __syncthreads(); }\n";
    let private = format!("__shared__ int {SECRET}, {};", "padding_".repeat(9));
    let root = folder_with(&[("private/a.txt", &private), ("project/a.cu", text)]);
    let output = run_in(&root.path().join("project"), "check a.cu");
    let printed = [output.stdout, output.stderr].concat();
    assert!(!String::from_utf8_lossy(&printed).contains(SECRET));
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn an_included_file_is_not_overwritten() {
    if common::has_clang() {
        let text = "#include \"list.def\"\nkernel void k() {}\n";
        let folder = folder_with(&[("a.cl", text), ("list.def", "\n")]);
        assert_eq!(
            run_in(folder.path(), "graph a.cl -o list.def")
                .status
                .code(),
            Some(2)
        );
        assert_eq!(fs::read(folder.path().join("list.def")).unwrap(), b"\n");
    }
}

#[test]
fn no_source_and_no_input_is_overwritten() {
    let ir = module_that_names("a.wgsl", "");
    let files = [
        ("a.wgsl", SHADER),
        ("b.wgsl", SHADER),
        ("a.ll", &ir),
        ("b.ll", &ir),
        ("pasted", &ir),
        ("wavelens.toml", "version = 1"),
    ];
    let folder = folder_with(&files);
    for command in [
        "report -o a.wgsl b.wgsl",
        "report -o a.ll b.ll",
        "report -o ./pasted pasted",
        "report -o wavelens.toml a.wgsl",
        "graph -o a.wgsl b.wgsl",
        "check --write-baseline a.wgsl b.wgsl",
        "opt -S -passes=verify -o a.wgsl b.ll",
    ] {
        let output = run_in(folder.path(), command);
        assert!(!output.status.success(), "{command}");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(complaint.contains("Name another file"), "{complaint}");
        for (name, text) in files {
            assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
        }
    }
}

#[cfg(unix)]
#[test]
fn writing_to_a_standard_stream_appends_to_its_log() {
    for stream in ["/dev/stdout", "/dev/stderr", "/dev/fd/1"] {
        let folder = folder_with(&[("a.wgsl", SHADER), ("log", "earlier\n")]);
        let path = folder.path().join("log");
        let log = || fs::File::options().append(true).open(&path).unwrap();
        let mut command = common::wavelens();
        command.current_dir(&folder).stdout(log()).stderr(log());
        let status = command.args(["graph", "a.wgsl", "-o", stream]).status();
        let log = fs::read_to_string(&path).unwrap();
        assert!(status.unwrap().success(), "{log}");
        assert!(
            log.starts_with("earlier\n") && log.contains("digraph"),
            "{log}"
        );
    }
}

#[test]
fn no_format_passes_a_terminal_escape_through() {
    let module = module_that_names("\x1b[2J.cl", "")
        .replace("%odd", "%\"\x1b]0;odd\x07\u{9b}2J\"")
        .replace("@k", "@\"k\x1b[2J\"")
        .replace("wait:", "wait: ; \x1b[2J")
        .replace("ret void", "call void asm \"\x1b[2J\", \"\"()\n  ret void");
    for command in [
        "analyze",
        "analyze --format=llvm",
        "check",
        "check --format=short",
        "graph",
        "opt -passes=print<uniformity> -disable-output",
    ] {
        let arguments = Vec::from_iter(command.split(' ').chain(["-"]));
        let ran = run(&arguments, module.clone());
        assert!(ran.status < Some(2), "{ran:?}");
        let is_escape = |it: char| it.is_control() && !it.is_ascii_whitespace();
        assert!(!(ran.stdout + &ran.stderr).contains(is_escape), "{command}");
    }
}
