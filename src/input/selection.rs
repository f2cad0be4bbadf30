//! The options that pick a file's target and functions.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow, bail};
use wavelens_core::Listing;
use wavelens_llvm::Target;

use super::Source;
use crate::suggest::did_you_mean;

// The options that pick a module's target and functions.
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

    /// The functions that were asked about, if only some are wanted.
    #[arg(skip)]
    seen: Mutex<BTreeSet<Vec<u8>>>,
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

    /// Whether only some functions are wanted.
    pub fn is_partial(&self) -> bool {
        !self.functions.is_empty()
    }

    /// Whether `function` is wanted, by its name in the IR or in the source.
    pub fn includes(&self, function: &impl Listing) -> bool {
        self.functions.is_empty() || {
            let in_source = function.source_name();
            let in_source = in_source.is_some_and(|name| self.includes_name(name.as_bytes()));
            self.includes_name(&function.name()) || in_source
        }
    }

    /// Whether the function called `name` is wanted.
    pub fn includes_name(&self, name: &[u8]) -> bool {
        self.functions.is_empty() || {
            self.seen().insert(name.to_vec());
            self.names(name)
        }
    }

    /// Whether `--function` gives this name.
    pub fn names(&self, name: &[u8]) -> bool {
        self.functions.iter().any(|wanted| is_called(wanted, name))
    }

    /// Fails if a function that is wanted has not been asked about.
    pub fn check_found(&self) -> Result<()> {
        let seen = self.seen();
        let is_missing = |wanted: &&String| !seen.iter().any(|name| is_called(wanted, name));
        match self.functions.iter().find(is_missing) {
            Some(missing) => {
                let names: Vec<_> = seen
                    .iter()
                    .map(|name| String::from_utf8_lossy(name).escape_debug().to_string())
                    .collect();
                let hint = did_you_mean(
                    missing.strip_prefix('@').unwrap_or(missing),
                    names.iter().map(String::as_str),
                );
                bail!("no function named {missing:?} is defined{hint}")
            }
            None => Ok(()),
        }
    }

    fn seen(&self) -> MutexGuard<'_, BTreeSet<Vec<u8>>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The name of a template stands for all its instances.
fn is_called(wanted: &str, name: &[u8]) -> bool {
    let rest = name.strip_prefix(wanted.as_bytes());
    matches!(rest, Some([] | [b'<', .., b'>']))
        || wanted.as_bytes().strip_prefix(b"@") == Some(name)
}
