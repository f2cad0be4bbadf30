//! The options that several subcommands share.

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow, ensure};
use clap::{ColorChoice, ValueEnum};
use wavelens_core::{Options, Precision, Scope};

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

/// The options that say what a verdict means.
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
