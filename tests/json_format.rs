//! The fields of each JSON format, with their types. Within a version, lines may only be added.

mod common;

use std::collections::BTreeSet;

use serde_json::Value;

/// The fields that any of the commands prints, one to a line.
fn fields(commands: &[&str]) -> String {
    let run = |command: &&str| {
        let mut wavelens = common::wavelens();
        wavelens.args(command.split(' ')).arg("--format=json");
        let document: Value = serde_json::from_slice(&wavelens.output().unwrap().stdout).unwrap();
        assert_eq!(document["version"], 1, "{command}");
        (String::new(), document)
    };
    let mut pending: Vec<_> = commands.iter().map(run).collect();
    let mut lines = BTreeSet::new();
    while let Some((path, value)) = pending.pop() {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(items) => {
                pending.extend(items.into_iter().map(|item| (format!("{path}[]"), item)));
                continue;
            }
            Value::Object(fields) => {
                let fields = fields.into_iter();
                pending.extend(fields.map(|(name, field)| (format!("{path}.{name}"), field)));
                continue;
            }
        };
        lines.insert(format!("{path}: {kind}\n"));
    }
    lines.into_iter().collect()
}

#[test]
fn analyze() {
    insta::assert_snapshot!(fields(&[
        "analyze tests/cases examples/shaders/detail.wgsl",
        "analyze tests/mir/generic.mir no-such-file",
    ]));
}

#[test]
fn explain() {
    insta::assert_snapshot!(fields(&[
        "explain examples/shaders/detail.wgsl 14",
        "explain examples/row_sums.ll cmp14.i",
        "explain examples/row_sums.ll stride.0.i4",
    ]));
}

#[test]
fn check() {
    insta::assert_snapshot!(fields(&[
        "check examples/shaders/detail.wgsl tests/shaders/barrier-after-return.wgsl no-such-file"
    ]));
}
