//! Development chores, run as `cargo xtask COMMAND`.

mod corpus;
mod files;
mod tools;

use std::process::ExitCode;

use clap::Parser;

/// Development chores for wavelens.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the corpora from Debian's packages, into corpus/ or $WAVELENS_CORPUS.
    Corpus,
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Corpus => corpus::run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
