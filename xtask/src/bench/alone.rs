//! The analysis without the reading: what repeating it adds to a run.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::{self, Contender};
use crate::product::Wavelens;
use crate::tools;

/// Enough for the analysis to stand out from the noise in the reading.
const REPEATS: usize = 25;

/// Both tools drop dominators and cycles along with the verdicts, and compute them again.
pub fn run(wavelens: &Wavelens, module: &Path, runs: u32) -> Result<()> {
    let contender = |mut command: Command, analyses: usize| {
        let pipeline = vec!["require<uniformity>,invalidate<all>"; analyses].join(",");
        command
            .args(["-disable-verify", "-disable-output"])
            .arg(format!("-passes=function({pipeline})"))
            .arg(module);
        Contender {
            label: String::new(),
            command,
        }
    };
    let mut contenders = Vec::new();
    for analyses in [1, 1 + REPEATS] {
        let mut ours = wavelens.command("opt");
        ours.arg("--jobs=1");
        contenders.extend([
            contender(tools::OPT.command()?, analyses),
            contender(ours, analyses),
        ]);
    }
    let measured = measure::race(contenders, runs)?;
    let [peer, ours] = [0, 1].map(|tool| {
        (measured[tool + 2].median_seconds() - measured[tool].median_seconds()) / REPEATS as f64
    });
    println!(
        "\nThe analysis alone, on one thread: opt-22 {:.1} ms, wavelens {:.1} ms, {:.1}× as fast.",
        peer * 1e3,
        ours * 1e3,
        peer / ours
    );
    Ok(())
}
