//! `wavelens check` beside `spirv-lint`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use super::measure::race_batches;
use crate::product::Wavelens;
use crate::shaders::{FORMS, SPIRV_LINT, corpus};

/// How many shaders are timed, taken evenly from the corpus.
const SHADERS: usize = 1000;

pub fn run(wavelens: &Wavelens, runs: u32) -> Result<()> {
    let mut shaders = Vec::new();
    for form in FORMS {
        shaders.extend(corpus::modules(form)?);
    }
    let step = (shaders.len() / SHADERS).max(1);
    let shaders: Vec<PathBuf> = shaders.into_iter().step_by(step).take(SHADERS).collect();
    let libclc = corpus::libclc()?;

    let lint = SPIRV_LINT.path()?;
    let theirs = |modules: &[PathBuf]| {
        modules
            .iter()
            .map(|module| on(Command::new(&lint), &[module]))
            .collect()
    };
    let ours = |subcommand: &[&str], modules: &[PathBuf], per_process| {
        let command = |modules: &[PathBuf]| {
            let mut command = wavelens.command(subcommand[0]);
            command.args(&subcommand[1..]);
            on(command, modules)
        };
        modules.chunks(per_process).map(command).collect()
    };
    println!("\n### Shaders\n\n| Input | Command | Median | Speed |\n|---|---|--:|--:|");
    let input = format!("{} shaders", shaders.len());
    let rows = vec![
        ("`spirv-lint`, a process for each", theirs(&shaders)),
        (
            "`wavelens check`, a process for each",
            ours(&["check"], &shaders, 1),
        ),
        (
            "`wavelens check`, one process",
            ours(&["check"], &shaders, SHADERS),
        ),
    ];
    race_batches(&input, rows, runs)?;
    // libclc has no entry point, which leaves `check` little to do.
    let rows = vec![
        ("`spirv-lint`, a process for each", theirs(&libclc)),
        (
            "`wavelens analyze --summary`, a process for each",
            ours(&["analyze", "--summary"], &libclc, 1),
        ),
    ];
    race_batches("libclc's 2 modules", rows, runs)
}

fn on(mut command: Command, modules: &[impl AsRef<Path>]) -> Command {
    command.args(modules.iter().map(AsRef::as_ref));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}
