//! The `wavelens` command.

mod analyze;
mod audit;
mod check;
mod common;
mod explain;
mod failure;
mod fuzz;
mod graph;
mod input;
mod llc;
mod llvm_flags;
mod manual;
mod opt;
mod output;
mod progress;
mod report;
mod usage;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Says which values and branches of a GPU program are the same for all threads of a group.
#[derive(Parser)]
#[command(
    name = "wavelens",
    version,
    after_help = "\
Examples:
  wavelens check kernel.cu shaders/
  wavelens advise kernel.cu
  wavelens explain kernel.cl 42
  wavelens report kernel.cl -o kernel.html
  wavelens analyze --summary module.ll

Exit status: 0 for success, 1 for findings, 2 for bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the options of the command that runs are built, since start-up is most of a short run.
// A doc comment on a struct of options would then replace the description here, so those have none.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Mark every value and branch as uniform or divergent
    Analyze(analyze::Args),
    /// Find barriers, warp operations and derivatives that not all threads reach, and data races
    #[command(after_help = check::HELP)]
    Check(check::CheckArgs),
    /// Find uncoalesced accesses, bank conflicts and idle lanes, and say what they cost
    #[command(after_help = check::ADVICE_HELP)]
    Advise(check::Args),
    /// Say why a line, a variable, a value or a branch is divergent
    Explain(explain::Args),
    /// Write an HTML page to browse the verdicts, their reasons and the control flow
    Report(report::Args),
    /// Print the control-flow graphs as DOT, with divergent branches, joins and cycles
    Graph(graph::Args),
    /// Run a file's functions, and list what is called uniform though it differed
    Audit(audit::Args),
    /// Audit generated kernels, and reduce those that fail
    Fuzz(fuzz::Args),
    /// Stand in for LLVM's opt, with its flags and streams
    #[command(disable_help_flag = true, after_help = opt::HELP)]
    Opt(llvm_flags::Args),
    /// Stand in for LLVM's llc, as far as it prints the uniformity of Machine IR
    #[command(disable_help_flag = true, after_help = llc::HELP)]
    Llc(llvm_flags::Args),
    /// Print a script that completes wavelens's commands in a shell
    Completions(manual::CompletionsArgs),
    /// Write the man pages into a folder
    Manual(manual::ManualArgs),
}

fn main() -> ExitCode {
    wavelens_driver::process::handle_signals();
    env_logger::Builder::new()
        .filter_level(log::LevelFilter::Off)
        .parse_env("WAVELENS_LOG")
        .init();
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(tool) = arguments
        .first()
        .and_then(|program| linked_tool(Path::new(program)))
    {
        arguments.insert(1, tool.into());
    }
    let command = Cli::parse_from(arguments).command;
    let on_error = match command {
        Command::Opt(_) | Command::Llc(_) => failure::LLVM_ERROR,
        _ => failure::BAD_INPUT,
    };
    let result = match command {
        Command::Analyze(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Advise(args) => args.run(check::Goal::Costs),
        Command::Explain(args) => args.run(),
        Command::Report(args) => args.run(),
        Command::Graph(args) => args.run(),
        Command::Audit(args) => args.run(),
        Command::Fuzz(args) => args.run(),
        Command::Opt(args) => opt::run(args),
        Command::Llc(args) => llc::run(args),
        Command::Completions(args) => args.run(Cli::command()),
        Command::Manual(args) => args.run(Cli::command()),
    };
    let status = failure::exit_status(result, on_error);
    usage::log();
    status
}

/// The subcommand that a link such as `opt` or `opt-22` stands for.
fn linked_tool(program: &Path) -> Option<&'static str> {
    let name = program.file_stem()?.to_str()?.split('-').next()?;
    ["opt", "llc"].into_iter().find(|&tool| tool == name)
}
