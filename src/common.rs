//! The options that several subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{ColorChoice, ValueEnum};
use wavelens_core::{Options, Precision, Scope};

/// One file of at most this size is done before a second thread could have started.
const SMALL_FILE_BYTES: u64 = 16 << 10;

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

#[derive(Clone, Copy, ValueEnum)]
pub enum ScopeArg {
    /// Four neighbouring lanes
    Quad,
    /// A wave or warp
    Subgroup,
    /// The threads that share a barrier
    Workgroup,
    /// All the threads of a launch
    Dispatch,
}

impl ScopeArg {
    /// The options for this scope, unless `precision` does not know it.
    pub fn options(self, precision: PrecisionArg) -> Result<Options> {
        let mut options = Options::from(Precision::from(precision));
        options.scope = match self {
            Self::Quad => Scope::Quad,
            Self::Subgroup => Scope::Subgroup,
            Self::Workgroup => Scope::Workgroup,
            Self::Dispatch => Scope::Dispatch,
        };
        ensure!(
            options.precision == Precision::Full || options.scope == Scope::Subgroup,
            "LLVM knows only the subgroup, so `--scope {}` needs `--precision full`",
            options.scope.name()
        );
        Ok(options)
    }
}

// The options that say what a verdict means.
#[derive(clap::Args)]
pub struct VerdictArgs {
    /// How hard to try
    #[arg(long, value_enum, default_value = "full")]
    precision: PrecisionArg,

    /// The threads that must agree for a value or a branch to count as uniform
    #[arg(long, value_enum, default_value = "subgroup")]
    scope: ScopeArg,
}

impl VerdictArgs {
    pub fn options(&self) -> Result<Options> {
        self.scope.options(self.precision)
    }
}

// Settings of the whole process.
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
        self.start_for(&[])
    }

    /// Like [`Self::start`], for a command whose work is in proportion to its `files`.
    pub fn start_for(&self, files: &[PathBuf]) -> Result<bool> {
        let is_small = |it: std::fs::Metadata| it.is_file() && it.len() <= SMALL_FILE_BYTES;
        let is_brief = matches!(files, [only] if only.metadata().is_ok_and(is_small));
        // More threads than this gain nothing, and each has a stack.
        let jobs = (self.jobs).map_or(usize::from(is_brief), |jobs| jobs.get().min(256));
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs)
            .use_current_thread()
            .build_global()
            .map_err(|error| anyhow!("cannot start threads: {error}. Try `--jobs 1`"))?;
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        Ok(anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never)
    }
}
