//! `cargo xtask compare`: LLVM's tests, and verdicts beside `opt-22`'s, and findings beside
//! `spirv-lint`'s.
//!
//! Nothing here links the product's crates, so that the check cannot share their mistakes.

pub mod additions;
mod corpora;
pub mod flow;
pub mod gains;
pub mod lit;
mod llvm_tests;
mod naming;
pub mod printout;
mod reference;
pub mod syntax;
pub mod tally;
mod verdicts;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::product::{self, Wavelens};
use crate::shaders::{self, SHADERS};
use crate::{corpus, mir};
use tally::Tally;

const SHOWN_FAILURES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// Also run LLVM's tests, from the folder that holds uniformity/ and cycles/.
    #[arg(long, value_name = "DIR")]
    llvm_tests: Option<PathBuf>,
    /// Compare only this corpus. May be repeated.
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(corpus::llvm_corpora().into_iter().chain(mir::corpora()).chain([SHADERS])))]
    corpus: Vec<String>,
    /// Compare no corpus.
    #[arg(long, requires = "llvm_tests", conflicts_with = "corpus")]
    tests_only: bool,
    /// List every addition, failure and re-spelt instruction.
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    product: product::Options,
}

impl Options {
    fn selects(&self, corpus: &str) -> bool {
        !self.tests_only && (self.corpus.is_empty() || self.corpus.iter().any(|c| c == corpus))
    }
}

pub fn run(options: &Options) -> Result<()> {
    let wavelens = Wavelens::obtain(&options.product)?;
    let mut tallies: Vec<(&str, Tally)> = Vec::new();
    if let Some(folder) = &options.llvm_tests {
        tallies.push(("LLVM's tests", llvm_tests::run(folder, &wavelens)?));
    }
    for corpus in corpus::llvm_corpora() {
        if options.selects(corpus) {
            eprintln!("comparing {corpus}");
            tallies.push((corpus, corpora::compare(corpus, &wavelens)?));
        }
    }
    for corpus in mir::corpora() {
        if options.selects(corpus) {
            eprintln!("comparing {corpus}");
            tallies.push((corpus, mir::compare(corpus, &wavelens)?));
        }
    }

    if !tallies.is_empty() {
        println!("\n{}", tally::table(&tallies));
        print!("{}", gains::table(&tallies));
    }
    let shown = if options.list {
        usize::MAX
    } else {
        SHOWN_FAILURES
    };
    let mut failures = 0;
    for (name, tally) in &tallies {
        for note in &tally.notes {
            println!("note: {note}");
        }
        if options.list {
            for (kind, place) in &tally.additions {
                println!("added ({kind}): {place}");
            }
            for place in &tally.respelt {
                println!("re-spelt: {place}");
            }
        }
        for failure in tally.failures.iter().take(shown) {
            println!("FAILED: {failure}");
        }
        if tally.failures.len() > shown {
            let hidden = tally.failures.len() - shown;
            println!("FAILED: {hidden} more in {name}, which --list shows");
        }
        failures += tally.failures.len();
    }
    if options.selects(SHADERS) {
        eprintln!("comparing {SHADERS}");
        let failed = shaders::compare::run(&wavelens, options.list)?;
        for failure in failed.iter().take(shown) {
            println!("FAILED: {failure}");
        }
        failures += failed.len();
    }
    ensure!(failures == 0, "{failures} comparisons failed");
    Ok(())
}
