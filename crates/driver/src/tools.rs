//! Finds compilers and LLVM's programs on PATH.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::Duration;

/// For one run of a compiler. A source's size says little about its time, so this is generous.
pub const COMPILE_TIME: Duration = Duration::from_secs(600);

/// The programs called `name` or `name-N`, each with its N: the newest first, and then in the order
/// of PATH. One without a version in its name comes last.
pub fn releases_of(name: &str) -> Vec<(Option<u32>, PathBuf)> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path)
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let mut tools: Vec<_> = entries
        .filter_map(|entry| {
            let file_name = entry.file_name();
            let suffix = file_name
                .to_str()?
                .strip_prefix(name)?
                .strip_suffix(std::env::consts::EXE_SUFFIX)?;
            let version = match suffix {
                "" => None,
                _ => Some(suffix.trim_start_matches('-').parse().ok()?),
            };
            entry.path().is_file().then(|| (version, entry.path()))
        })
        .collect();
    tools.sort_by_key(|&(version, _)| Reverse(version));
    tools
}
