//! Compares verdicts with `opt-22`'s on one corpus.

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::reference::{self, Answer};
use super::tally::Tally;
use super::{gains, verdicts};
use crate::product::Wavelens;
use crate::{corpus, files, tools};

pub fn compare(corpus: &str, wavelens: &Wavelens) -> Result<Tally> {
    let root = corpus::root()?;
    if corpus == corpus::OLDER && !root.join(corpus).exists() {
        let notes = vec![format!("{corpus}: left out, since no older LLVM built it")];
        return Ok(Tally {
            notes,
            ..Tally::default()
        });
    }
    let modules = files::find(&corpus::built(corpus)?, "ll")?;
    ensure!(
        !modules.is_empty(),
        "{corpus} is empty: run `cargo xtask corpus`"
    );
    let tallies: Vec<Tally> = modules
        .par_iter()
        .map(|module| compare_module(&root, module, wavelens))
        .collect::<Result<_>>()?;
    Ok(tallies.into_iter().collect())
}

fn compare_module(root: &Path, module: &Path, wavelens: &Wavelens) -> Result<Tally> {
    let relative = module.strip_prefix(root)?;
    let name = relative.display().to_string();
    let cache = root.join("answers").join(relative).with_extension("txt");
    let answer = reference::answer(module, &cache)?;

    let mut analyze = wavelens.command("analyze");
    analyze
        .args(["--precision=llvm", "--format=llvm"])
        .arg(module);
    let mut tally = Tally::default();
    match (tools::run(&mut analyze), answer) {
        (Err(error), _) => tally.failures.push(format!("{name}: {error}")),
        (Ok(ours), Answer::Printout(llvm)) => {
            tally = verdicts::compare(&name, &String::from_utf8(ours.stdout)?, &llvm)?;
            tally.gains = gains::measure(module, &llvm, wavelens)?;
        }
        (Ok(_), Answer::Refused(reason)) => {
            let reason = reason
                .split_once("error: ")
                .map_or(&*reason, |(_, why)| why);
            let reason = reason.lines().next().unwrap_or_default();
            let message = format!("{name}: analysed, but opt-22 cannot read it: {reason}");
            if relative.starts_with(corpus::OLDER) {
                tally.notes.push(message);
            } else {
                tally.failures.push(message);
            }
        }
    }
    Ok(tally)
}
