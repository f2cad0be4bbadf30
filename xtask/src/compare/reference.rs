//! `opt-22`'s answer for a module, obtained piece by piece and kept.
//!
//! LLVM numbers the whole module again for each instruction that it prints. No verdict depends on
//! debug information or on another function's body, so it gets small pieces without either.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{naming, syntax};
use crate::{files, tools};

/// The cycles are printed too, since additions are judged under LLVM's own hierarchy.
pub const PRINTERS: &str = "print<cycles>,print<uniformity>";
/// Starts the answer for a module that `opt-22` cannot read.
const REFUSED: &str = "REFUSED ";

/// Limits that weigh the cost of starting two processes against that of printing.
const PIECE_FUNCTIONS: usize = 300;
const PIECE_LINES: usize = 20_000;

pub enum Answer {
    Printout(String),
    Refused(String),
}

pub fn answer(module: &Path, cache: &Path) -> Result<Answer> {
    let inputs = [module.to_owned(), tools::OPT.path()?];
    files::refresh(cache, PRINTERS, &inputs, || ask(module))?;
    let text = files::read_text(cache)?;
    Ok(match text.strip_prefix(REFUSED) {
        Some(reason) => Answer::Refused(reason.to_owned()),
        None => Answer::Printout(text),
    })
}

fn ask(module: &Path) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let text = naming::name_numbered(&files::read_text(module)?);
    let named = scratch.path().join("whole.ll");
    fs::write(&named, &text)?;
    let bitcode = scratch.path().join("whole.bc");
    let mut strip = tools::OPT.command()?;
    strip.arg("-strip-debug").arg(named).arg("-o").arg(&bitcode);
    let stripped = tools::output(&mut strip)?;
    if !stripped.status.success() {
        // A run that a signal ended says nothing about the module, and must not be kept.
        let killed = || format!("{strip:?} failed ({})", stripped.status);
        stripped.status.code().with_context(killed)?;
        return Ok(format!("{REFUSED}{}", tools::excerpt(&stripped.stderr)).into_bytes());
    }

    let printouts: Vec<String> = pieces(&text)
        .par_iter()
        .enumerate()
        .map(|(index, functions)| {
            let piece = scratch.path().join(format!("{index}.bc"));
            let mut extract = tools::LLVM_EXTRACT.command()?;
            extract.args(functions.iter().map(|name| format!("--func={name}")));
            tools::run(extract.arg(&bitcode).arg("-o").arg(&piece))?;
            print(&piece)
        })
        .collect::<Result<_>>()?;
    Ok(printouts.concat().into_bytes())
}

fn print(piece: &Path) -> Result<String> {
    let mut opt = tools::OPT.command()?;
    opt.args(["-disable-verify", "-disable-output"])
        .arg(format!("-passes={PRINTERS}"))
        .arg(piece);
    // LLVM writes word by word, and a pipe would wake its reader for each.
    let printout = piece.with_extension("txt");
    tools::run(opt.stderr(fs::File::create(&printout)?))?;
    Ok(naming::restore_numbers(&files::read_text(&printout)?))
}

/// The names of a module's functions, in groups.
fn pieces(module: &str) -> Vec<Vec<&str>> {
    let mut pieces: Vec<Vec<&str>> = Vec::new();
    let mut lines = 0;
    for line in module.lines() {
        lines += 1;
        if let Some(name) = line.strip_prefix("define ").and_then(syntax::first_global) {
            match pieces.last_mut() {
                Some(piece) if piece.len() < PIECE_FUNCTIONS && lines < PIECE_LINES => {
                    piece.push(name);
                }
                _ => {
                    pieces.push(vec![name]);
                    lines = 0;
                }
            }
        }
    }
    pieces
}
