//! Runs `tests/cases/*.spvasm`. A line `---` parts the modules of a file.
//!
//! A comment `;= SCOPE` gives the widest scope of its line's result or branch. A comment `;! WHAT`
//! gives what its line demands, or that it is a `discard`. No other line may have any such thing.

use std::collections::BTreeMap;
use std::path::Path;

use wavelens_core::{
    Block, Demand, Function, Graph, Listing, Procedure, Scope, ThisThread, analyze_program_scopes,
};
use wavelens_spirv::{Module, ModuleProgram};

use crate::assemble::assemble;
use crate::bytes;

/// Each module, with its file and its first line.
pub fn modules() -> Vec<(String, usize, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut modules = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(entry.path())
            .unwrap()
            .replace('\r', "");
        let (name, mut line) = (entry.file_name().into_string().unwrap(), 1);
        for module in text.split("\n---\n") {
            modules.push((name.clone(), line, module.to_owned()));
            line += module.split('\n').count() + 1;
        }
    }
    modules.sort();
    modules
}

/// By a line and the mark of a comment, what that comment should say.
fn findings(text: &str) -> Result<BTreeMap<(usize, &'static str), String>, String> {
    let assembled = assemble(text);
    let module = Module::parse(&bytes(&assembled.words)).map_err(|it| it.to_string())?;
    let program = ModuleProgram::new(&module);
    let found = analyze_program_scopes(&program, &ThisThread, |_, body, scopes| {
        let line = |inst| assembled.lines[&body.input_offset(inst).unwrap()];
        let mut found = Vec::new();
        for block in (0..body.num_blocks()).map(Block::new) {
            for inst in body.insts(block).filter(|&inst| body.is_listed(inst)) {
                let result = body.outputs(inst).find(|&it| body.is_named(it));
                let scope = result.map_or(scopes.branch(block), |it| scopes.value(it));
                found.push((
                    (line(inst), ";="),
                    scope.map_or("none", Scope::name).to_owned(),
                ));
                if body.is_discard(inst) {
                    found.push(((line(inst), ";!"), "discard".to_owned()));
                }
            }
        }
        for (inst, demand) in body.demands() {
            let text = match demand {
                Demand::Barrier(scope) => format!("barrier {}", scope.name()),
                Demand::UniformIndex(index) => {
                    assert!(body.operands(inst).any(|it| it == index));
                    "index".to_owned()
                }
                Demand::UniformArgument(..) => "argument".to_owned(),
                other => format!("{other:?}").to_lowercase(),
            };
            found.push(((line(inst), ";!"), text));
        }
        found
    });
    let mut findings = BTreeMap::<_, String>::new();
    for (key, text) in found.map_err(|it| it.to_string())?.concat() {
        let entry = findings.entry(key).or_default();
        *entry = format!("{entry} {text}").trim().to_owned();
    }
    Ok(findings)
}

#[test]
fn every_comment_holds() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for (file, first, text) in modules() {
        let found = match findings(&text) {
            Ok(found) => found,
            Err(error) => {
                faults.push(format!("{file}:{first}: {error}"));
                continue;
            }
        };
        for (number, line) in text.lines().enumerate() {
            for mark in [";=", ";!"] {
                let comment = line.split_once(mark).and_then(|it| it.1.split(';').next());
                let (expected, found) = (comment.map(str::trim), found.get(&(number, mark)));
                count += usize::from(expected.is_some());
                if (expected.is_some() || mark == ";!") && expected != found.map(|it| &it[..]) {
                    faults.push(format!(
                        "{file}:{}: found {found:?} for {line}",
                        first + number
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count > 300, "only {count} comments were found");
}
