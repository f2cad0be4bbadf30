//! The analysis that `--against` names.

use std::fmt::Display;
use std::fs::File;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wavelens_driver::process::{self, Scratch};
use wavelens_llvm::{Body, Module};
use wavelens_oracle::{Analysis, Error, Printed, Subjects};

/// A program that gets a file as its last argument, and prints as LLVM's `print<uniformity>` does
/// on standard output or standard error.
pub struct External {
    words: Vec<String>,
    /// For one run.
    limit: Duration,
}

impl External {
    /// Splits `command` into words. Quotes group words as in a shell, but no shell runs.
    pub fn new(command: &str, limit: Duration) -> Result<Self> {
        let words = shlex::split(command).context("the command has an unclosed quote")?;
        ensure!(!words.is_empty(), "the command is empty");
        Ok(Self { words, limit })
    }

    fn error(&self, problem: impl Display) -> Error {
        Error::Analysis(format!("`{}` {problem}", self.words[0]))
    }

    fn output(&self, text: &[u8]) -> Result<String, Error> {
        let run = || {
            let scratch = Scratch::new()?;
            // A file, since `opt` writes a few bytes at a time and a pipe would wake us for each.
            let log = scratch.write("log", &[])?;
            let command = process::command(&self.words[0])
                .args(&self.words[1..])
                .arg(scratch.write("module.ll", text)?)
                .stderr(File::options().write(true).open(&log)?);
            std::io::Result::Ok((process::run(command, self.limit)?, std::fs::read(log)?))
        };
        let (output, stderr) = run().map_err(|e| self.error(format_args!("cannot be run: {e}")))?;
        let stderr = String::from_utf8_lossy(&stderr);
        if !output.success() {
            let start: String = stderr.lines().take(8).flat_map(|l| ["\n", l]).collect();
            return Err(self.error(format_args!("failed ({}){start}", output.exit_status)));
        }
        Ok(match Printed::is_printout(&stderr) {
            true => stderr.into_owned(),
            false => output.stdout_str(),
        })
    }
}

impl Analysis for External {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let output = self.output(module.text())?;
        Printed::new(&self.words[0], &output).claims(module, bodies)
    }
}
