//! Development chores, run as `cargo xtask COMMAND`.

mod api;
mod audit;
mod bench;
mod browser;
mod check;
mod compare;
mod convergent;
mod corpus;
mod files;
mod intrinsics;
mod mir;
mod mutate;
mod oracle;
mod passes;
mod plugin;
mod product;
mod shaders;
mod tools;
mod vulkan;

use std::process::ExitCode;

use clap::Parser;

/// Development chores for wavelens.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the crates' public items against the snapshots in api/.
    Api(api::Options),
    /// Put the claims about darktable's kernels to the test.
    Audit(product::Options),
    /// Build the corpora from Debian's packages, into corpus/ or $WAVELENS_CORPUS.
    Corpus(corpus::Options),
    /// Run LLVM's tests, and compare verdicts with opt-22's, llc-22's and spirv-lint's.
    Compare(compare::Options),
    /// Time wavelens beside opt-22, llc-22 and spirv-lint.
    Bench(bench::Options),
    /// Check that `--deny wgsl-uniformity` fails exactly where Chromium refuses a shader.
    Browser(browser::Options),
    /// Pin the findings on darktable's kernels, and validate SARIF against its schema.
    Check(product::Options),
    /// Check that each convergent intrinsic of LLVM 22 is checked, or listed as needing nothing.
    Convergent,
    /// Check the target rules against opt-22.
    Intrinsics(product::Options),
    /// Give wavelens truncated and mutated files, within limits on time and memory.
    Mutate(mutate::Options),
    /// Judge the analysis on generated kernels, for soundness and precision.
    Oracle(oracle::Options),
    /// Check the transforms on LLVM's tests, the corpora and generated shaders.
    Passes(passes::Options),
    /// Check the plug-in for LLVM on darktable and on LLVM's known mistakes, and time it.
    Plugin(plugin::Options),
    /// Run generated shaders on a Vulkan driver, against the claims about them.
    Vulkan(vulkan::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Api(options) => api::run(&options),
        Task::Audit(options) => audit::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Compare(options) => compare::run(&options),
        Task::Check(options) => check::run(&options),
        Task::Convergent => convergent::run(),
        Task::Intrinsics(options) => intrinsics::run(&options),
        Task::Mutate(options) => mutate::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Browser(options) => browser::run(&options),
        Task::Passes(options) => passes::run(&options),
        Task::Plugin(options) => plugin::run(&options),
        Task::Oracle(options) => oracle::run(&options),
        Task::Vulkan(options) => vulkan::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
