//! Runs the files in `tests/truth/`, where a value's name says what the oracle must find.
//!
//! | Name | Executor | Exact reference, if the function is within its model |
//! |---|---|---|
//! | `%div.*` | differs under LLVM's hierarchy | can differ |
//! | `%other.*` | differs, but only under another hierarchy | the same |
//! | `%uni.*` | agrees | cannot differ |
//! | `%lucky.*` | agrees | can differ, since operations are opaque |
//! | `%none.*` | is not executed | |

use std::fs;

use wavelens_core::Scope;
use wavelens_llvm::Module;
use wavelens_oracle::Hierarchies::{All, Llvm};
use wavelens_oracle::Observation::{Agreed, Differed, NotExecuted};
use wavelens_oracle::{Effort, Entries, Subject, Truth};

fn check(file: &str, has_reference: bool) {
    let text = fs::read(format!("{}/tests/truth/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let module = Module::parse(&text).unwrap();
    let mut checked = 0;
    for function in module.functions().filter(|f| f.is_definition()) {
        let body = function.body().unwrap();
        let truth = Truth::new(&body, Effort::REAL);
        assert!(truth.is_consistent());
        for subject in truth.subjects() {
            let name = truth.name(subject);
            let (seen, possible) = match name.split_once('.').map(|(label, _)| label) {
                Some("%div") => ([Differed; 2], Some([true; 2])),
                Some("%other") => ([Agreed, Differed], Some([false, true])),
                Some("%uni") => ([Agreed; 2], Some([false; 2])),
                Some("%lucky") => ([Agreed; 2], Some([true; 2])),
                Some("%none") => ([NotExecuted; 2], None),
                _ => continue,
            };
            let observed = [Llvm, All].map(|under| truth.observation(subject, under));
            assert_eq!(observed, seen, "{name} in the executor");
            if let Some(possible) = possible.filter(|_| has_reference) {
                let answers = [Llvm, All].map(|under| truth.can_differ(subject, under));
                assert_eq!(answers, possible.map(Some), "{name} in the reference");
            }
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn control_flow() {
    check("control-flow.ll", true);
}

#[test]
fn memory_calls_and_lanes() {
    check("memory-calls-and-lanes.ll", false);
}

#[test]
fn the_runtime_and_images() {
    check("past-the-bounds-check.ll", false);
    check("runtime-and-images.ll", false);
}

#[test]
fn undefs() {
    check("undefs.ll", false);
}

/// Here the name of a value or a block starts with the widest scope within which it agrees.
#[test]
fn scopes() {
    let module = Module::parse(include_str!("truth/scopes.ll")).unwrap();
    let definitions = module.functions().filter(|f| f.is_definition());
    let bodies: Vec<_> = definitions.map(|f| f.body().unwrap()).collect();
    let entries = bodies
        .iter()
        .filter(|b| Entries::Visible.contains(b.function()));
    let mut effort = Effort::REAL;
    effort.runs = 256;
    let truths: Vec<_> = entries.map(|body| Truth::new(body, effort)).collect();
    let mut checked = 0;
    for body in &bodies {
        let blocks = (0..body.blocks().len()).map(Subject::BlockInLaunch);
        for subject in Subject::all(body).chain(blocks) {
            let name = subject.name(body);
            let label = name.split_once('%').and_then(|name| name.1.split_once('.'));
            let Some((label, _)) = label.filter(|_| !matches!(subject, Subject::Branch(_))) else {
                continue;
            };
            let agrees = |&&scope: &&Scope| {
                let seen =
                    |t: &Truth| t.observation_in(body.function().index(), scope, subject, All);
                truths.iter().map(seen).min() == Some(Agreed)
            };
            let widest = Scope::ALL.iter().filter(agrees).max();
            assert_eq!(widest.map_or("none", |scope| scope.name()), label, "{name}");
            checked += 1;
        }
    }
    assert_eq!(checked, 22);
}
