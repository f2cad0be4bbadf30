//! `cargo xtask passes`: the transforms on LLVM's tests, the corpora and generated functions.

mod corpora;
mod generated;
mod lanes;
mod llvm_tests;
mod peer;
pub mod registers;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::product::{self, Wavelens};
use crate::{files, tools};

const REWRITE: &str = "-amdgpu-rewrite-undef-for-phi";
const UNIFY: &str = "-amdgpu-unify-divergent-exit-nodes";
const DISCARD: &str = "-amdgpu-conditional-discard";
const ENABLE: &str = "-amdgpu-conditional-discard-transformations";
const DEMOTE: &str = "-amdgpu-transform-discard-to-demote";
const COMBINE: &str = "-amdgpu-uniform-intrinsic-combine";
const SCALARIZE: &str = "-wavelens-scalarize";
const FULL: &str = "--precision=full";
const ALL: &[&str] = &[DISCARD, UNIFY, REWRITE, ENABLE];

#[derive(clap::Args)]
pub struct Options {
    /// Also run LLVM's tests, from the folder that holds passes/.
    #[arg(long, value_name = "DIR")]
    llvm_tests: Option<PathBuf>,
    /// How many generated shaders the passes on control flow must change.
    #[arg(long, default_value_t = 100_000)]
    count: usize,
    /// How many generated kernels each of the passes across lanes must change.
    #[arg(long, default_value_t = 100_000)]
    kernels: usize,
    /// Names the sequence of generated functions.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Leave this part out. May be repeated.
    #[arg(long, value_name = "PART")]
    skip: Vec<Part>,
    #[command(flatten)]
    product: product::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Corpora,
    Peer,
    Generated,
    Lanes,
    Registers,
}

pub fn run(options: &Options) -> Result<()> {
    let wavelens = Wavelens::obtain(&options.product)?;
    let wants = |part| !options.skip.contains(&part);
    let mut failures = verify_own_cases(&wavelens)?;
    if let Some(folder) = &options.llvm_tests {
        failures.extend(llvm_tests::run(&folder.join("passes"), &wavelens)?);
    }
    if wants(Part::Corpora) {
        failures.extend(corpora::run(&wavelens)?);
    }
    if wants(Part::Peer) {
        failures.extend(peer::run(options.seed, &wavelens)?);
        failures.extend(lanes::compare_with_peer(options.seed, &wavelens)?);
    }
    if wants(Part::Generated) {
        failures.extend(generated::run(options.seed, options.count, &wavelens)?);
    }
    if wants(Part::Lanes) {
        failures.extend(lanes::run(options.seed, options.kernels, &wavelens)?);
    }
    if wants(Part::Registers) {
        failures.extend(registers::run(options.seed, &wavelens)?);
    }
    for failure in failures.iter().take(20) {
        println!("FAILED: {failure}");
    }
    ensure!(failures.is_empty(), "{} checks failed", failures.len());
    Ok(())
}

/// `cargo test` knows what these cases must give. This shows that LLVM accepts it.
fn verify_own_cases(wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for case in files::find(&files::workspace_root().join("tests/passes"), "ll")? {
        let text = files::read_text(&case)?;
        let words = text.lines().next().unwrap_or_default().split(' ');
        let flags: Vec<_> = words.filter(|word| word.starts_with('-')).collect();
        let found = complaint(&transform(wavelens, &case, &flags)?)?;
        failures.extend(found.map(|it| format!("{}: {it}", case.display())));
    }
    Ok(failures)
}

/// What `wavelens opt` makes of a file.
fn transform(wavelens: &Wavelens, file: &Path, flags: &[&str]) -> Result<Vec<u8>> {
    let mut command = wavelens.command("opt");
    command.args(["-S", "-verify-each"]).args(flags).arg(file);
    Ok(tools::run(&mut command)?.stdout)
}

fn temporary(text: &[u8]) -> Result<tempfile::NamedTempFile> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(file)
}

/// What `opt-22` holds against a module. It only warns of broken debug information.
fn complaint(text: &[u8]) -> Result<Option<String>> {
    let file = temporary(text)?;
    let output = tools::output(
        tools::OPT
            .command()?
            .arg("-disable-output")
            .arg(file.path()),
    )?;
    let is_valid = output.status.success() && output.stderr.is_empty();
    Ok((!is_valid).then(|| tools::excerpt(&output.stderr)))
}
