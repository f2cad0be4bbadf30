//! LLVM bitcode, read through an `llvm-dis` on PATH.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Result, anyhow};

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B")
}

/// Tries each `llvm-dis` in turn, since none reads the bitcode of a later release.
pub fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>> {
    let mut first_complaint = None;
    for tool in disassemblers() {
        let complaint = match run(&tool, bitcode) {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => String::from_utf8_lossy(&output.stderr)
                .lines()
                .next()
                .unwrap_or("it failed")
                .to_owned(),
            Err(error) => error.to_string(),
        };
        first_complaint
            .get_or_insert_with(|| anyhow!("{} cannot read it: {complaint}", tool.display()));
    }
    Err(first_complaint.unwrap_or_else(|| {
        anyhow!("reading it takes `llvm-dis` or `llvm-dis-N`, and neither is on PATH. Install LLVM, or pass the `.ll` text")
    }))
}

/// The newest first. One without a version in its name comes last, as its age is unknown.
fn disassemblers() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path)
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let mut tools: Vec<(u32, PathBuf)> = entries
        .filter_map(|entry| {
            let name = entry.file_name();
            let suffix = name
                .to_str()?
                .strip_prefix("llvm-dis")?
                .strip_suffix(std::env::consts::EXE_SUFFIX)?;
            let version = if suffix.is_empty() {
                0
            } else {
                suffix.trim_start_matches('-').parse().ok()?
            };
            Some((version, entry.path()))
        })
        .collect();
    tools.sort_by_key(|&(version, _)| Reverse(version));
    tools.into_iter().map(|(_, tool)| tool).collect()
}

fn run(tool: &Path, bitcode: &[u8]) -> io::Result<Output> {
    let mut command = Command::new(tool);
    command
        .args(["-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let input = child.stdin.take();
    std::thread::scope(|scope| {
        // If the tool stops reading, its exit status tells why.
        scope.spawn(|| input.map(|mut input| input.write_all(bitcode)));
        child.wait_with_output()
    })
}
