//! The outside programs that the chores drive, and the Debian packages that hold them.

use std::path::PathBuf;
use std::process::{Command, Output};

use anyhow::{Context, Result, bail};

/// A program from a Debian package.
#[derive(Clone, Copy)]
pub struct Tool {
    program: &'static str,
    package: &'static str,
}

pub const CLANG: Tool = Tool::new("clang-22", "clang-22");
pub const FILE_CHECK: Tool = Tool::new("FileCheck-22", "llvm-22-tools");
pub const LLC: Tool = Tool::new("llc-22", "llvm-22");
pub const LLVM_DIS: Tool = Tool::new("llvm-dis-22", "llvm-22");
pub const LLVM_EXTRACT: Tool = Tool::new("llvm-extract-22", "llvm-22");
pub const OPT: Tool = Tool::new("opt-22", "llvm-22");

impl Tool {
    pub const fn new(program: &'static str, package: &'static str) -> Self {
        Self { program, package }
    }

    /// Where the program is, or an error that names its package.
    pub fn path(self) -> Result<PathBuf> {
        let Self { program, package } = self;
        which::which(program)
            .ok()
            .with_context(|| format!("{program} is missing: install the Debian package {package}"))
    }

    pub fn command(self) -> Result<Command> {
        self.path().map(Command::new)
    }
}

/// The cargo that started us, in the root of the checkout.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(crate::files::workspace_root());
    cargo
}

/// Runs a command to its end, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    command
        .output()
        .with_context(|| format!("cannot start {command:?}"))
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Output> {
    let output = output(command)?;
    if !output.status.success() {
        bail!(
            "{command:?} failed ({}):\n{}",
            output.status,
            excerpt(&output.stderr)
        );
    }
    Ok(output)
}

/// The first lines of a program's complaint.
pub fn excerpt(stream: &[u8]) -> String {
    let text = String::from_utf8_lossy(stream);
    text.lines().take(12).collect::<Vec<_>>().join("\n")
}
