//! What cannot be read gets a message that names the cause.

use std::fs;

use crate::{analyze, run};

#[test]
fn a_foreign_format_is_named() {
    let cases: &[(&[u8], &str)] = &[
        (b"", "is empty"),
        (b"\xEF\xBB\xBF\r\n", "is empty"),
        (b"; only a comment\n", "has no function"),
        (b"---\n...\n", "has no machine function"),
        (b"int twice(int a) { return 2 * a; }", "`--language`"),
        (b"__kernel void a(); __global__ void b();", "`--language`"),
        (b"#include <metal_stdlib>\nkernel void k() {}", "is Metal"),
        (b"\x7FELF\x02\x01\x01\0", "an ELF object"),
        (b"!<arch>\n", "an archive"),
        (b"\x1F\x8B\x08\0", "gzip"),
        (b"DXBC\x01\x02\0\0", "DXIL"),
        (b"\x89PNG\r\n\x1A\n\0\0", "is binary"),
        (b"d\0e\0f\0i\0n\0e\0", "UTF-16 without a byte-order mark"),
        (b"\xFF\xFE\0\0d\0\0\0", "UTF-32"),
        (b"\xFF\xFEB\0C\0\xC0\0\xDE\0", "a Windows shell"),
        (b"//\n.version 8.0\n.target sm_80\n", "is PTX"),
        (b"\t.text\n\t.globl\tk\nk:\n\ts_endpgm\n", "is assembly"),
        (b"; SPIR-V\n      OpCapability Shader\n", "spirv-as"),
        (b"module {\n  gpu.module @m {\n", "is MLIR"),
        (b"# Machine code for function k: IsSSA\n", "-stop-after"),
    ];
    for &(bytes, cause) in cases {
        analyze(bytes).is_refused_for(cause);
    }
}

#[test]
fn a_command_for_llvm_ir_names_what_else_it_got() {
    let cases: &[(&[u8], &str)] = &[
        (b"__kernel void k() {}", "`clang -S -emit-llvm`"),
        (b"\x03\x02\x23\x07\0\0\x01\0", "is SPIR-V"),
        (b"---\nname: f\n...\n", "is Machine IR"),
        (b"//\n.version 8.0\n.target sm_80\n", "is PTX"),
        (b"define void @f( {\n}\n", "<stdin>:"),
    ];
    for &(bytes, cause) in cases {
        run(&["audit", "-"], bytes).is_refused_for(cause);
        let opt = run(&["opt", "-disable-output"], bytes);
        assert_eq!(opt.status, Some(1));
        assert!(opt.stderr.contains(cause), "{opt:?}");
    }
}

#[test]
fn a_file_beyond_the_limit_is_not_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 32).unwrap();
    run(&["analyze", file.path().to_str().unwrap()], "").is_refused_for("4 GiB");
}

#[cfg(unix)]
#[test]
fn an_endless_device_is_refused() {
    run(&["analyze", "/dev/zero"], "").is_refused_for("is binary");
}

#[cfg(unix)]
#[test]
fn a_disassembler_that_does_not_end_is_stopped() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    // It reads nothing, and its child keeps the pipes open for as long as wavelens lives.
    let script = "#!/bin/sh\n(while kill -0 $PPID; do sleep 1; done) <&0 &\nwait\n";
    let tool = folder.path().join("llvm-dis-999");
    fs::write(&tool, script).unwrap();
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    let path = std::env::var("PATH").unwrap();
    let output = assert_cmd::cargo::cargo_bin_cmd!("wavelens")
        .args(["analyze", "-"])
        .env("PATH", format!("{}:{path}", folder.path().display()))
        .write_stdin([&b"BC\xC0\xDE"[..], &[0; 80_000]].concat())
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains("did not end within 5 s"), "{stderr}");
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn llvm_ir_that_ends_inside_a_function_is_refused() {
    let text = fs::read_to_string("examples/row_sums.ll").unwrap();
    let start = text.find("\ndefine").unwrap() + 1;
    let end = text.find("\n}").unwrap() + 1;
    for length in start + 1..=end {
        let rest = wavelens_llvm::Module::parse_excerpt(&text[..length]);
        assert!(rest.is_err(), "{length}");
    }
}

#[test]
fn machine_ir_that_ends_inside_a_function_is_refused() {
    let text = "---\nname: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    S_BRANCH %bb.1\n  bb.1:\n    S_ENDPGM 0\n";
    let is_read = |text: &str| {
        let module = wavelens_mir::Module::parse(text);
        module.is_ok_and(|it| it.check_end().is_ok() && it.functions().all(|it| it.body().is_ok()))
    };
    assert!(is_read(text));
    for length in "---\nn".len()..text.len() {
        assert!(!is_read(&text[..length]), "{length}");
    }
    let from_llc = text.replace("body:", "frameInfo:\n  maxAlignment: 1\nbody:");
    analyze(from_llc.clone()).is_refused_for("ends inside a function");
    analyze(from_llc + "...").result();
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_fit_under_a_cap_on_address_space() {
    let output = std::process::Command::new("sh")
        .args(["-c", "ulimit -v 1953125 && exec \"$@\"", "sh"])
        .arg(env!("CARGO_BIN_EXE_wavelens"))
        .args(["analyze", "--jobs=256", "examples/row_sums.ll"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}
