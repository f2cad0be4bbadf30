//! From a module of LLVM IR to its functions, ready for the analysis.

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use wavelens_core::SyntaxError;
use wavelens_llvm::{Function, Module, Target};

use crate::source::Source;

/// The options that pick a module's target and functions.
#[derive(clap::Args)]
pub struct Selection {
    /// The GPU target, in place of the module's own: amdgcn, nvptx64 or a whole triple
    #[arg(long, value_name = "TRIPLE", value_parser = parse_target)]
    target: Option<String>,

    /// The processor of functions that name none, such as gfx1100
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,

    /// Only the function of this name (may be repeated)
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
}

fn parse_target(triple: &str) -> Result<String, &'static str> {
    let known = Target::from_triple(triple).map(|_| triple.to_owned());
    known.ok_or("not a GPU target that wavelens knows. Try amdgcn or nvptx64")
}

impl Selection {
    /// The target of a file that states `triple`.
    pub fn target(&self, source: &Source, triple: Option<String>) -> Result<Target> {
        let target = self.triple(triple.as_deref()).and_then(Target::from_triple).ok_or_else(|| {
            let found = triple.map_or("it states no triple".to_owned(), |triple| format!("its triple is {triple:?}"));
            anyhow!("{} has no GPU target: {found}. Name one with `--target amdgcn` or `--target nvptx64`", source.name())
        })?;
        Ok(match &self.cpu {
            Some(cpu) => target.with_cpu(cpu),
            None => target,
        })
    }

    /// The triple that counts for a file that states `triple`.
    pub fn triple<'a>(&'a self, triple: Option<&'a str>) -> Option<&'a str> {
        self.target.as_deref().or(triple)
    }

    /// The processor of functions that name none.
    pub fn cpu(&self) -> Option<&str> {
        self.cpu.as_deref()
    }

    /// Whether the function called `name` is wanted.
    pub fn includes(&self, name: &[u8]) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|wanted| is_called(wanted, name))
    }

    /// Fails if a function that was asked for is not among `found`.
    pub fn check_found(&self, found: &[Vec<u8>]) -> Result<()> {
        match self
            .functions
            .iter()
            .find(|wanted| !found.iter().any(|name| is_called(wanted, name)))
        {
            Some(missing) => bail!("no function named {missing:?} is defined"),
            None => Ok(()),
        }
    }

    /// Whether only some functions are wanted.
    pub fn is_partial(&self) -> bool {
        !self.functions.is_empty()
    }
}

fn is_called(wanted: &str, name: &[u8]) -> bool {
    wanted.as_bytes() == name || wanted.as_bytes().strip_prefix(b"@") == Some(name)
}

/// Runs `job` on each definition in parallel. The results are in the order of the text, and so is
/// the error: it is the first, however the threads ran.
pub fn map_definitions<'m, T: Send>(
    module: &'m Module<'_>,
    job: impl Fn(Function<'m>) -> Result<T, SyntaxError> + Sync,
) -> Result<Vec<T>, SyntaxError> {
    let definitions: Vec<_> = module
        .functions()
        .filter(|function| function.is_definition())
        .collect();
    // Functions differ vastly in size, so the pieces of work have to stay small.
    let results: Vec<_> = definitions
        .into_par_iter()
        .with_max_len(16)
        .map(&job)
        .collect();
    results.into_iter().collect()
}
