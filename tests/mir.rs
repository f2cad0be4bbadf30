//! Machine IR, through `analyze` and `llc`.
//!
//! Each file under `tests/mir/` states its verdicts in its registers' names. `%div_*` is divergent
//! and `%uni_*` uniform at both precisions, while `%full_*` is uniform only at `full`,
//! and `%missed_*` divergent only there. The labels
//! are model-labelled, by the arguments in `docs/compilers/machine-ir.md`.

use std::process::Output;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use wavelens_core::{Precision, analyze};
use wavelens_mir::{Module, Rules, Spelling, Target};
use wavelens_report::{Format, Style};

const FILES: [&str; 2] = [
    include_str!("mir/generic.mir"),
    include_str!("mir/selected.mir"),
];

const LOOP: &str = "\
# A comment.
---
name: 'it''s'
body: |
  bb.7.entry:
    %9:_(s1) = COPY $vgpr0 ; another
    %4:_(s32) = G_CONSTANT i32 1
  bb.2 (%ir-block.5):
    %5:_(s32) = G_PHI %4, %bb.7.entry, %sum, %bb.2
    %sum:_(s32) = nsw G_ADD %5, %4
    G_BRCOND %9, %bb.2
  bb.3:
    $vgpr0 = COPY %sum
";

fn run(arguments: &[&str], input: &str) -> Output {
    let mut command = cargo_bin_cmd!("wavelens");
    command.args(arguments).env_remove("CLICOLOR_FORCE");
    command.write_stdin(input).output().unwrap()
}

fn text(stream: &[u8]) -> &str {
    str::from_utf8(stream).unwrap()
}

/// Each register of `file`, as its function, its name and whether it is divergent.
fn verdicts(file: &str, precision: &str) -> Vec<(String, String, bool)> {
    let output = run(
        &["analyze", "--format=json", "--precision", precision, "-"],
        file,
    );
    assert!(output.status.success(), "{}", text(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let list = |value: &Value, key: &str| value[key].as_array().unwrap().clone();
    let mut verdicts = Vec::new();
    for function in list(&report["files"][0], "functions") {
        let blocks = list(&function, "blocks");
        let instructions = blocks.iter().flat_map(|block| list(block, "instructions"));
        verdicts.extend(
            instructions
                .flat_map(|inst| list(&inst, "outputs"))
                .map(|value| {
                    let name = value["name"].as_str().unwrap().to_owned();
                    (
                        function["name"].to_string(),
                        name,
                        value["divergent"] == true,
                    )
                }),
        );
    }
    verdicts
}

#[test]
fn names_state_the_verdicts() {
    let mut wrong = Vec::new();
    for (file, precision) in FILES
        .iter()
        .flat_map(|file| [(file, "llvm"), (file, "full")])
    {
        let mut labelled = 0;
        for (function, name, is_divergent) in verdicts(file, precision) {
            let expected = match name.split_once('_') {
                Some(("%div", _)) => true,
                Some(("%uni", _)) => false,
                Some(("%full", _)) => precision == "llvm",
                Some(("%missed", _)) => precision == "full",
                _ => continue,
            };
            labelled += 1;
            if is_divergent != expected {
                wrong.push(format!("{function} {name} at {precision}"));
            }
        }
        assert!(labelled > 30);
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for file in FILES {
        let other = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        assert_eq!(verdicts(&other, "full"), verdicts(file, "full"));
    }
}

#[test]
fn what_is_not_understood_is_divergent() {
    let file = "name: f\nbody: |\n bb.0:
      %0:_(s32) = G_NOT_YET_INVENTED
      %1:vgpr_32 = V_NOT_B32_e32 $not_yet_invented
      %2:vgpr_32 = V_NOVEL_B32_e32 0
      %3:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.not.yet.invented)
      %4:_(s32) = G_ADD %5, %5
      %5:_(s32) = G_LOAD undef %6:_(p1)\n...";
    let divergent: Vec<_> = verdicts(file, "full").iter().map(|it| it.2).collect();
    assert_eq!(divergent, [true; 6]);
}

#[test]
fn llc_prints_as_llvm_does() {
    let expected = "\
MachineUniformityInfo for function: @it's
CYCLES WITH DIVERGENT EXIT:
  depth=1: entries(bb.1 (%ir-block.5))

TEMPORAL DIVERGENCE LIST:
Value         :%sum: %sum:_(s32) = nsw G_ADD %2:_, %1:_
Used by       :$vgpr0 = COPY %sum:_(s32)
Outside cycle :depth=1: entries(bb.1 (%ir-block.5))


BLOCK bb.0.entry
DEFINITIONS
  DIVERGENT: %0: %0:_(s1) = COPY $vgpr0
             %1: %1:_(s32) = G_CONSTANT i32 1
TERMINATORS
END BLOCK

BLOCK bb.1 (%ir-block.5)
DEFINITIONS
             %2: %2:_(s32) = G_PHI %1:_(s32), %bb.0, %sum:_(s32), %bb.1
             %sum: %sum:_(s32) = nsw G_ADD %2:_, %1:_
TERMINATORS
  DIVERGENT: G_BRCOND %0:_(s1), %bb.1
END BLOCK

BLOCK bb.2
DEFINITIONS
             $vgpr0: $vgpr0 = COPY %sum:_(s32)
TERMINATORS
END BLOCK
";
    let old = run(
        &[
            "llc",
            "-mtriple=amdgcn--",
            "-run-pass=print-machine-uniformity",
            "-o",
            "-",
        ],
        LOOP,
    );
    assert_eq!(text(&old.stderr), expected);
    assert_eq!(
        text(&old.stdout),
        LOOP.replace("# A comment.\n", "").replace(" ; another", "")
    );
    let new = run(
        &["llc", "-passes=print<machine-uniformity>", "-filetype=null"],
        LOOP,
    );
    assert_eq!((text(&new.stderr), text(&new.stdout)), (expected, ""));
    assert_eq!(
        text(&run(&["analyze", "--format=llvm", "-"], &format!("{LOOP}...")).stdout),
        expected
    );
}

#[test]
fn listings_show_the_file_as_it_is() {
    let listing = run(&["analyze", "--function=scalars_in_a_loop", "-"], FILES[1]).stdout;
    let shown = text(&listing).lines().filter(|line| line.contains(" = "));
    let shown: Vec<_> = shown
        .map(|line| line[13..].split("  ; ").next().unwrap())
        .collect();
    let (_, function) = FILES[1].split_once("scalars_in_a_loop").unwrap();
    let written = function.lines().take_while(|&line| line != "...");
    let written: Vec<_> = written
        .filter(|line| line.contains(" = "))
        .map(str::trim)
        .collect();
    assert_eq!(shown, written);
}

#[test]
fn llc_refuses_what_it_cannot_do() {
    for (arguments, input, message) in [
        (&["llc"][..], LOOP, "generates no code"),
        (
            &["llc", "-run-pass=legalizer"],
            LOOP,
            "the pass `legalizer`",
        ),
        (
            &["llc", "-run-pass=none", "-mtriple=nvptx64"],
            LOOP,
            "only for the target amdgcn",
        ),
        (
            &["llc", "-run-pass=none"],
            "declare void @f()",
            "is not Machine IR",
        ),
    ] {
        let output = run(arguments, input);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains(message), "{output:?}");
    }
}

#[test]
fn errors_name_the_line_of_the_file() {
    for (old, new, place, message) in [
        (
            "%sum:_(s32) =",
            "%4:_(s32) =",
            "10:5",
            "not in SSA form: this register is defined a second",
        ),
        (
            "%sum:_(s32) =",
            "%sum.sub0:vreg_64 =",
            "10:5",
            "not in SSA form: this defines only a part",
        ),
        (
            "$vgpr0 = COPY %sum",
            "%v:vgpr_32 = COPY %sum\n    %s:sreg_32 = COPY %v\n...",
            "14:18",
            "the classes are not final",
        ),
        ("body:", "isSSA: false\nbody:", "4:8", "is not in SSA form"),
        (
            "  bb.2 (",
            "    G_BRCOND %9, %bb.3\n  bb.2 (",
            "14:19",
            "not defined on every path",
        ),
        ("COPY %sum", "COPY %sun", "13:19", "`%sun` is never defined"),
        ("%9, %bb.2", "%9, %bb.8", "11:18", "`%bb.8` is not defined"),
        ("bb.3:", "bb.2:", "12:3", "the number of an earlier block"),
        ("%sum, %bb.2", "%sum, %bb.3", "9:46", "is not a predecessor"),
        (
            ", %sum, %bb.2",
            "",
            "9:17",
            "lacks an entry for the edge from `%bb.2`",
        ),
        (
            "5):",
            "5):\n    successors: %bb.3",
            "12:18",
            "not among this block's successors",
        ),
        ("%5, %4\n", "%5 %4\n", "10:32", "expected `,`"),
        ("COPY $vgpr0", "COPY kiled $vgpr0", "6:27", "expected `,`"),
        (
            "%9:_(s1)",
            "%9:gr32",
            "6:8",
            "no register class or bank of AMDGPU",
        ),
        ("%9:_(s1)", "%9", "6:6", "no class, bank or type"),
        (
            "%9, %bb.2",
            "%9:sgpr, %bb.2",
            "11:17",
            "conflicts with the `_`",
        ),
        ("i32 1", "i32 1 {", "7:34", "bundle is not closed"),
        ("body: |", "bodi: |", "3:1", "has no `body:`"),
        ("body: |", "name: g\nbody: |", "4:1", "is given twice"),
        ("  bb.3:", "bb.3:", "12:1", "expected a key"),
        (
            "---",
            "--- |\n\n  declare void @f(\n---",
            "4:19",
            "expected a type",
        ),
        (
            "---",
            "--- |\n  declare void @f()\n---",
            "5:7",
            "not defined in the embedded LLVM IR",
        ),
    ] {
        assert!(LOOP.contains(old), "{old}");
        let output = run(&["analyze", "-"], &LOOP.replacen(old, new, 1));
        let shown = text(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{new}");
        assert!(
            shown.contains(message) && shown.contains(&format!("<stdin>:{place}\n")),
            "{new}: {shown}"
        );
    }
}

/// Reads, analyses and prints `text`. Says whether it was free of errors.
fn survives(text: &[u8], precision: Precision) -> bool {
    let whole = || {
        let module = Module::parse(text)?;
        let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), precision);
        module.functions().try_for_each(|function| {
            let function = rules.apply(function.body()?, Spelling::Debug);
            let mut style = Style::default();
            style.format = Format::Llvm;
            style.render(&function, &analyze(&function, precision));
            Ok(())
        })
    };
    let check = |error: &wavelens_core::SyntaxError| assert!(text.get(error.bytes()).is_some());
    whole().inspect_err(check).is_ok()
}

#[test]
fn damage_causes_no_panic() {
    const BYTES: &[u8] = b"%$(){}[]<>\"'`:,.=|#;-_ \n\\/019\xff";
    let documents = FILES[1].split_inclusive("...\n").chain([FILES[0], LOOP]);
    let (mut read, mut refused) = (0, 0);
    for document in documents.map(str::as_bytes) {
        for at in (0..document.len()).step_by(1 + document.len() / 400) {
            let (before, after) = (&document[..at], &document[at + 1..]);
            let precision = [Precision::Llvm, Precision::Full][at % 2];
            let byte = [BYTES[at % BYTES.len()]];
            for pieces in [&[before][..], &[before, after], &[before, &byte, after]] {
                match survives(&pieces.concat(), precision) {
                    true => read += 1,
                    false => refused += 1,
                }
            }
        }
    }
    assert!(read > 500 && refused > 500, "{read} and {refused}");
}
