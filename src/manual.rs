//! `wavelens completions` and `wavelens manual`, made from the definitions that `--help` uses.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Command;

use crate::output;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens completions bash > ~/.local/share/bash-completion/completions/wavelens
  wavelens completions fish > ~/.config/fish/completions/wavelens.fish")]
pub struct CompletionsArgs {
    /// The shell to write for
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self, mut command: Command) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "wavelens", &mut script);
        output::write(Path::new("-"), &script)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  wavelens manual ~/.local/share/man/man1")]
pub struct ManualArgs {
    /// Where to put wavelens.1 and a page for each command
    folder: PathBuf,
}

impl ManualArgs {
    pub fn run(self, command: Command) -> Result<ExitCode> {
        std::fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot make {}", self.folder.display()))?;
        let mut command = command.disable_help_subcommand(true);
        command.build();
        for command in std::iter::once(&command).chain(command.get_subcommands()) {
            let page = clap_mangen::Man::new(command.clone());
            let mut text = Vec::new();
            page.render(&mut text)?;
            output::write(&self.folder.join(page.get_filename()), &text)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
