//! The `wavelens` binary that the chores drive.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::tools;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Use this wavelens binary instead of building one with the release profile.
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub struct Wavelens {
    path: PathBuf,
}

impl Wavelens {
    pub fn obtain(options: &Options) -> Result<Self> {
        let path = match &options.binary {
            Some(path) => path
                .canonicalize()
                .with_context(|| format!("cannot find {}", path.display()))?,
            None => build()?,
        };
        Ok(Self { path })
    }

    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(subcommand);
        command
    }
}

fn build() -> Result<PathBuf> {
    let mut cargo = tools::cargo();
    cargo
        .args(["build", "--release", "--package=wavelens", "--bin=wavelens"])
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit());
    // Cargo's configuration can move the target folder, so cargo is asked where the binary went.
    String::from_utf8(tools::run(&mut cargo)?.stdout)?
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no executable")
}
