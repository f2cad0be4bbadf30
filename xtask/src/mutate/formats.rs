//! The real files of each format, and where their functions lie.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::{corpus, files, tools};

/// Larger files make a run longer and no more telling.
const MOST_BYTES: u64 = 300_000;
const MOST_SAMPLES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    LlvmIr,
    Bitcode,
    MachineIr,
}

pub struct Sample {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Sample {
    pub fn extension(&self) -> &str {
        let extension = self.path.extension().and_then(|it| it.to_str());
        extension.unwrap_or_default()
    }
}

impl Format {
    pub fn samples(self) -> Result<Vec<Sample>> {
        match self {
            Self::LlvmIr => read(&corpus::llvm_corpora(), &["ll"]),
            Self::Bitcode => Self::LlvmIr.samples()?.into_iter().map(assemble).collect(),
            Self::MachineIr => read(&["mir-generic", "mir-banks", "mir-selected"], &["mir"]),
        }
    }

    pub fn is_text(self) -> bool {
        self != Self::Bitcode
    }

    /// So many that starting the process costs little, and all of them fit in the time of one.
    pub fn files_per_run(self) -> usize {
        match self {
            Self::Bitcode => 10,
            _ => 30,
        }
    }

    /// What the samples need on the command line.
    pub fn flags(self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the first `length` of `bytes` end inside a function. This shares nothing with the
    /// product's readers.
    pub fn is_in_function(self, bytes: &[u8], length: usize) -> bool {
        match self {
            Self::LlvmIr => is_between_lines(bytes, length, b"define ", b"}"),
            Self::MachineIr => is_between_lines(bytes, length, b"name:", b"..."),
            // The names of all the functions come last.
            Self::Bitcode => true,
        }
    }
}

/// Files from these corpora and from the examples, evenly spread.
fn read(corpora: &[&str], extensions: &[&str]) -> Result<Vec<Sample>> {
    let mut folders = vec![files::workspace_root().join("examples")];
    for name in corpora {
        folders.push(corpus::built(name)?);
    }
    let mut paths = Vec::new();
    for folder in &folders {
        for extension in extensions {
            paths.extend(files::find(folder, extension)?);
        }
    }
    paths.retain(|path| path.metadata().is_ok_and(|it| it.len() <= MOST_BYTES));
    let step = paths.len().div_ceil(MOST_SAMPLES).max(1);
    let sample = |path| {
        Ok(Sample {
            bytes: fs::read(&path)?,
            path,
        })
    };
    paths.into_iter().step_by(step).map(sample).collect()
}

fn assemble(sample: Sample) -> Result<Sample> {
    let mut opt = tools::OPT.command()?;
    Ok(Sample {
        bytes: tools::run(opt.arg(&sample.path).args(["-o", "-"]))?.stdout,
        path: sample.path.with_extension("bc"),
    })
}

/// Whether a cut leaves some of a line that starts with `opening`, but not all of `closing`.
fn is_between_lines(text: &[u8], length: usize, opening: &[u8], closing: &[u8]) -> bool {
    let starts = (0..length).filter(|&at| at == 0 || text[at - 1] == b'\n');
    let last = starts.rev().find_map(|at| match () {
        () if text[at..].starts_with(opening) => Some(true),
        () => text[at..length].starts_with(closing).then_some(false),
    });
    last == Some(true)
}
