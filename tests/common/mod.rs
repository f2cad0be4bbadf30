//! What several test files share.
#![allow(dead_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// Whether a clang is on PATH. See [`has_tool`].
pub fn has_clang() -> bool {
    has_tool("clang")
}

/// Whether `name` or `name-N` is on PATH. If not, this says that the test is left out, or fails
/// where `WAVELENS_REQUIRE_TOOLS` is set.
pub fn has_tool(name: &str) -> bool {
    tool(name).is_some()
}

/// The program that [`has_tool`] asks for.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok());
    let found = entries.flatten().flatten().find(|entry| {
        let file_name = entry.file_name();
        let suffix = file_name.to_str().and_then(|it| {
            it.strip_prefix(name)?
                .strip_suffix(std::env::consts::EXE_SUFFIX)
        });
        let is_version = |it: &str| {
            it.strip_prefix('-')
                .is_some_and(|it| it.parse::<u32>().is_ok())
        };
        suffix.is_some_and(|it| it.is_empty() || is_version(it))
    });
    if found.is_none() {
        leave_out(&format!("{name} on PATH"));
    }
    found.map(|entry| entry.path())
}

/// The folder of the SDK `cuda` or `rocm`, from `WAVELENS_TEST_CUDA` or `WAVELENS_TEST_ROCM`.
/// Without one, this does as [`has_tool`] does.
pub fn sdk(name: &str) -> Option<String> {
    let variable = format!("WAVELENS_TEST_{}", name.to_uppercase());
    let folder = std::env::var(&variable).inspect_err(|_| leave_out(&variable));
    folder.ok()
}

fn leave_out(lacking: &str) {
    let is_required = std::env::var_os("WAVELENS_REQUIRE_TOOLS").is_some_and(|it| !it.is_empty());
    assert!(!is_required, "{lacking} is required");
    // The harness hides what `eprintln!` prints in a test that passes.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let _ = writeln!(std::io::stderr(), "left out: {test} needs {lacking}");
}

/// The command under test.
pub fn wavelens() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
    // The tests must not depend on an SDK that happens to be installed.
    command.env("WAVELENS_NO_SDK", "1");
    command
}
