//! However a text was saved, it gives the result of the clean one.

use std::fs;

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
        for name in ["A.LL", "A.MIR", "a.bc", "plain", "a b.txt", "ядро 核.ll"] {
            let path = folder.path().join(name);
            fs::copy(original, &path).unwrap();
            let arguments = ["analyze", "--format=llvm", path.to_str().unwrap()];
            assert_eq!(run(&arguments, "").result(), clean, "{name}");
        }
    }
}
