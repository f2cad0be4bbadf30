//! The functions that a run is about.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use wavelens_core::Listing;

use crate::suggest::did_you_mean;

/// The functions that a run is about. The default is all of them.
#[derive(Debug, Default)]
pub struct Selection {
    functions: Vec<String>,
    /// The functions that were asked about, if only some are wanted.
    seen: Mutex<BTreeSet<Vec<u8>>>,
}

impl Selection {
    /// Only the functions that have one of these names, in the IR or in the source. No name at all
    /// selects every function.
    pub fn new(functions: Vec<String>) -> Self {
        let seen = Mutex::default();
        Self { functions, seen }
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

    /// Whether this name is among those given.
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
pub(crate) fn is_called(wanted: &str, name: &[u8]) -> bool {
    let rest = name.strip_prefix(wanted.as_bytes());
    matches!(rest, Some([] | [b'<', .., b'>']))
        || wanted.as_bytes().strip_prefix(b"@") == Some(name)
}
