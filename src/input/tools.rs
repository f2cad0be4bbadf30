//! Finds LLVM's programs on PATH, and runs them.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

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

/// Runs `command` with `input` on its standard input, and collects what it prints.
pub fn run_with_input(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // If the tool stops reading, its exit status tells why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}
