//! The options that several subcommands share.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{ColorChoice, ValueEnum};
use wavelens_core::Precision;

#[derive(Clone, Copy, ValueEnum)]
pub enum PrecisionArg {
    /// LLVM 22's verdicts, except where those are wrong
    Llvm,
    /// Sound under every cycle hierarchy, with every refinement
    Full,
}

impl From<PrecisionArg> for Precision {
    fn from(precision: PrecisionArg) -> Self {
        match precision {
            PrecisionArg::Llvm => Self::Llvm,
            PrecisionArg::Full => Self::Full,
        }
    }
}

/// Settings of the whole process.
#[derive(clap::Args)]
pub struct Process {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
}

impl Process {
    /// Applies the settings. Returns whether standard output gets colour.
    pub fn start(&self) -> Result<bool> {
        // More threads than this gain nothing, and each has a stack.
        let jobs = self.jobs.map_or(0, |jobs| jobs.get().min(256));
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs)
            .use_current_thread()
            .build_global()?;
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        Ok(anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never)
    }
}
