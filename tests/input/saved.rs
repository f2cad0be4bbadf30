//! However a text was saved, it gives the result of the clean one.

use std::fs;

use crate::common::has_tool;
use crate::{analyze, run};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    marked.encode_utf16().flat_map(bytes).collect()
}

/// Each keeps the numbers of the lines. `comment` opens a comment in the format of `text`.
fn variants(text: &str, comment: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each_line = |change: fn(&str) -> String| text.lines().map(change).collect::<String>();
    let (first, rest) = text.split_once('\n').unwrap();
    let latin1 = [
        first.as_bytes(),
        comment.as_bytes(),
        b" caf\xE9\n",
        rest.as_bytes(),
    ];
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("byte-order mark", format!("\u{FEFF}{text}").into()),
        ("UTF-16LE", utf16(text, u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
        (
            "tabs",
            text.replace("\n    ", "\n\t\t")
                .replace("\n  ", "\n\t")
                .into(),
        ),
        (
            "no indentation",
            each_line(|it| format!("{}\n", it.trim_start())).into(),
        ),
        ("a margin", each_line(|it| format!("    {it}\n")).into()),
        (
            "trailing spaces",
            each_line(|it| format!("{it}  \n")).into(),
        ),
        (
            "no-break spaces",
            text.replace("  ", "\u{A0} ")
                .replace(" =", "\u{A0}=")
                .into(),
        ),
        (
            "colours",
            each_line(|it| format!("\x1B[32m{it}\x1B[0m\n")).into(),
        ),
        ("Latin-1", latin1.concat()),
        ("no final newline", text.trim_end().into()),
    ]
}

#[test]
fn ir_reads_the_same_however_it_was_saved() {
    for (path, comment) in [
        ("examples/row_sums.ll", " ;"),
        ("tests/mir/generic.mir", " #"),
        ("tests/mir/selected.mir", " #"),
    ] {
        let text = fs::read_to_string(path).unwrap();
        let clean = analyze(text.clone()).result();
        for (name, bytes) in variants(&text, comment) {
            assert_eq!(analyze(bytes).result(), clean, "{path} with {name}");
        }
    }
}

#[test]
fn an_error_keeps_its_line() {
    let text = "target triple = \"amdgcn\"\ndefine i32 @f() {\n  ret i32 %gone\n}\n";
    for (_, bytes) in variants(text, " ;") {
        analyze(bytes).is_refused_for("<stdin>:3:");
    }
}

#[test]
fn the_name_of_an_ir_file_means_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for original in ["examples/row_sums.ll", "tests/mir/selected.mir"] {
        let clean = run(&["analyze", "--format=llvm", original], "").result();
        for name in [
            "A.LL",
            "A.MIR",
            "a.bc",
            "a.cl",
            "plain",
            "a b.txt",
            "ядро 核.ll",
        ] {
            let path = folder.path().join(name);
            fs::copy(original, &path).unwrap();
            let arguments = ["analyze", "--format=llvm", path.to_str().unwrap()];
            assert_eq!(run(&arguments, "").result(), clean, "{name}");
        }
    }
}

/// The compiler, the extension and the text. `SEVEN` comes from a header.
const SOURCES: [(&str, &str, &str); 2] = [
    (
        "clang",
        "cl",
        "kernel void k(global int *p) {\n  p[get_local_id(0)] = SEVEN;\n}\n",
    ),
    (
        "clang",
        "cu",
        "__global__ void k(int *p) {\n  p[threadIdx.x] = SEVEN;\n}\n",
    ),
];

#[test]
fn a_source_reads_the_same_however_it_was_saved() {
    let folder = tempfile::Builder::new().prefix("a ü ").tempdir().unwrap();
    fs::write(folder.path().join("ü.h"), "#define SEVEN 7\n").unwrap();
    let analyze_as = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        run(&["analyze", "--format=llvm", path.to_str().unwrap()], "")
    };
    for (_, extension, body) in SOURCES.iter().filter(|it| has_tool(it.0)) {
        let name = format!("核 k.{extension}");
        let text = format!("#include \"ü.h\"\n{body}");
        let clean = analyze_as(&name, text.as_bytes()).result();
        assert!(clean.contains("DIVERGENT"));
        // The others reach the compiler in the same ways as these.
        let is_tried = |it: &(&str, _)| matches!(it.0, "CR" | "UTF-16LE" | "Latin-1");
        for (variant, bytes) in variants(&text, " //").into_iter().filter(is_tried) {
            assert_eq!(analyze_as(&name, &bytes).result(), clean, "{variant}");
        }
        for name in [&name.to_uppercase(), "plain"] {
            assert_eq!(analyze_as(name, text.as_bytes()).result(), clean, "{name}");
        }
        let broken = utf16(&text.replace("SEVEN", "EIGHT"), u16::to_le_bytes);
        analyze_as(&name, &broken).is_refused_for(&format!("{name}:3:"));
    }
}

#[test]
fn a_shader_reads_the_same_however_it_was_saved() {
    let folder = tempfile::Builder::new().prefix("a ü ").tempdir().unwrap();
    let analyze_as = |name: &str, bytes: &[u8], flags: &[&str]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let arguments = ["analyze", "--format=llvm", path.to_str().unwrap()];
        run(&[&arguments, flags].concat(), "")
    };
    for extension in ["wgsl", "comp", "comp.hlsl"] {
        if extension != "wgsl" && !has_tool("glslangValidator") {
            continue;
        }
        let text = fs::read_to_string(format!("tests/shaders/barrier.{extension}")).unwrap();
        let name = format!("核 k.{extension}");
        let clean = analyze_as(&name, text.as_bytes(), &[]).result();
        assert!(clean.contains("DIVERGENT"));
        for (variant, bytes) in variants(&text, " //") {
            let result = analyze_as(&name, &bytes, &[]).result();
            assert_eq!(result, clean, "{name} with {variant}");
        }
        let upper = analyze_as(&name.to_uppercase(), text.as_bytes(), &[]);
        assert_eq!(upper.result(), clean);
        let plain = analyze_as("plain", text.as_bytes(), &["--stage=comp"]);
        assert_eq!(plain.result(), clean);
    }
}
