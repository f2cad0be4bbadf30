//! The writer, the editor and the passes on real modules.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavelens_core::Block;
use wavelens_llvm::Module;
use wavelens_llvm::edit::Draft;

use super::{ALL, COMBINE, DISCARD, ENABLE, REWRITE, SCALARIZE, UNIFY, complaint, transform};
use crate::product::Wavelens;
use crate::{corpus, files};

const PIPELINES: [&[&str]; 6] = [
    &[REWRITE],
    &[UNIFY],
    &[DISCARD, ENABLE],
    ALL,
    &[COMBINE],
    &[SCALARIZE, "--group-shape=64,4"],
];

/// The passes change few real functions. These corpora name values in debug records and in
/// metadata operands, so here each function is edited.
const EDITED: [&str; 2] = ["darktable-O2-g", corpus::OLDER];
const MAX_EDITED_BYTES: usize = 1 << 20;

pub fn run(wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for name in corpus::llvm_corpora() {
        if name == corpus::OLDER && !corpus::root()?.join(name).exists() {
            println!("{name}: left out, since no older LLVM built it.");
            continue;
        }
        let modules = files::find(&corpus::built(name)?, "ll")?;
        let check = |path: &Path| check(path, EDITED.contains(&name), wavelens);
        let results: Vec<_> = modules.par_iter().map(|path| check(path)).collect();
        let mut changed = 0;
        for (path, result) in modules.iter().zip(results) {
            match result {
                Ok(has_changed) => changed += usize::from(has_changed),
                Err(error) => failures.push(format!("{}: {error:#}", path.display())),
            }
        }
        println!(
            "{name}: {} modules, of which the passes change {changed}.",
            modules.len()
        );
    }
    Ok(failures)
}

/// Says whether a pass changed the module.
fn check(path: &Path, edits: bool, wavelens: &Wavelens) -> Result<bool> {
    let input = fs::read(path)?;
    let copy = transform(wavelens, path, &[])?;
    ensure!(copy == input, "an empty pipeline changed the text");
    // Whatever is wrong with the input is none of the passes' doing.
    let verify = |text: &[u8], what: &str| -> Result<()> {
        let found = complaint(text)?;
        let is_ours = found.is_some() && complaint(&input)?.is_none();
        ensure!(!is_ours, "after {what}: {}", found.unwrap_or_default());
        Ok(())
    };
    let mut outputs = vec![copy];
    for flags in PIPELINES {
        let output = transform(wavelens, path, flags)?;
        if !outputs.contains(&output) {
            verify(&output, &flags.join(" "))?;
            outputs.push(output);
        }
    }
    if edits && input.len() < MAX_EDITED_BYTES {
        let entry = Block::new(0);
        let split = edited(&input, |draft| {
            draft.split_off_terminator(entry, "");
        })?;
        verify(&split, "a new block that shifts the numbers")?;
        let merged = edited(&split, |draft| draft.merge_into(Block::new(1), entry))?;
        ensure!(
            without_predecessors(&merged) == without_predecessors(&input),
            "undoing an edit gives another text"
        );
        ensure!(
            edited(&input, |_| ())? == input,
            "a draft without edits gives another text"
        );
    }
    Ok(outputs.len() > 1)
}

fn edited(text: &[u8], edit: impl Fn(&mut Draft<'_>)) -> Result<Vec<u8>> {
    let module = Module::parse(text)?;
    let mut revisions = Vec::new();
    for function in module.functions().filter(|it| it.is_definition()) {
        let body = function.body()?;
        let mut draft = Draft::new(&body);
        edit(&mut draft);
        revisions.push(draft.finish());
    }
    Ok(module.revised(&revisions))
}

/// A changed list of predecessors loses its order.
fn without_predecessors(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    (text
        .lines()
        .flat_map(|line| line.split("; preds = ").next()))
    .collect()
}
