//! `cargo xtask plugin`: the plug-in for LLVM, on real kernels and on LLVM's known mistakes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::compare::{printout, syntax};
use crate::passes::registers::{self, SPARSE_ROWS_KERNELS, SPARSE_ROWS_LIMIT};
use crate::product::{self, Wavelens};
use crate::tools::{self, Tool};
use crate::{corpus, files};

const GNU_TIME: Tool = Tool::new("time", "time");
/// What the plug-in may add to clang's time, in per cent.
const COST_LIMIT: f64 = 5.0;

#[derive(clap::Args)]
pub struct Options {
    /// The plug-in, such as build/libWavelensPlugin.so.
    plugin: PathBuf,
    #[command(flatten)]
    product: product::Options,
    /// Of darktable's files, take one in N.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    sample: u16,
    /// Also time clang on darktable with and without the plug-in, taking the best of N runs.
    #[arg(long, value_name = "N", default_value_t = 0)]
    timed_runs: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let wavelens = Wavelens::obtain(&options.product)?;
    let plugin = (options.plugin.canonicalize())
        .with_context(|| format!("cannot find {}", options.plugin.display()))?;
    let sampled =
        |all: Vec<PathBuf>| Vec::from_iter(all.into_iter().step_by(options.sample.into()));

    let modules = sampled(files::find(&corpus::built("darktable-O2")?, "ll")?);
    for precision in ["llvm", "full"] {
        let counts = (modules.par_iter()).map(|it| {
            compare_verdicts(&plugin, &wavelens, it, precision)
                .with_context(|| format!("{} at {precision}", it.display()))
        });
        let (count, files) = (counts.sum::<Result<usize>>()?, modules.len());
        println!("At {precision}, {count} verdicts in {files} files are those of `wavelens opt`.");
    }
    for module in &modules {
        let named = accusations(&plugin, module)?;
        ensure!(named.is_empty(), "{}: names {named:?}", module.display());
    }
    println!("The check finds no mistake of LLVM's in them.");

    let cases = files::find(&files::workspace_root().join("tests/cases/sound"), "ll")?;
    let counts = (cases.par_iter())
        .map(|it| check_case(&plugin, it).with_context(|| it.display().to_string()));
    let count = counts.sum::<Result<usize>>()?;
    ensure!(count > 0, "LLVM gets nothing wrong in tests/cases/sound");
    println!("It names the {count} labelled values that LLVM gets wrong in tests/cases/sound.");

    check_sparse_rows(&plugin)?;
    if options.timed_runs > 0 {
        let kernels = sampled(files::find(&corpus::built("sources/darktable")?, "cl")?);
        measure_cost(&plugin, &kernels, options.timed_runs)?;
    }
    Ok(())
}

fn opt_with(plugin: &Path) -> Result<Command> {
    let mut opt = tools::OPT.command()?;
    opt.arg("-load-pass-plugin").arg(plugin);
    Ok(opt)
}

/// What `opt` prints as it runs `passes` on `module`.
fn printed(opt: &mut Command, passes: &str, module: &Path) -> Result<String> {
    opt.args(["-disable-output", &format!("-passes={passes}")]);
    Ok(String::from_utf8(tools::run(opt.arg(module))?.stderr)?)
}

/// How many verdicts there are, if the plug-in and `wavelens opt` agree on all.
fn compare_verdicts(
    plugin: &Path,
    wavelens: &Wavelens,
    module: &Path,
    precision: &str,
) -> Result<usize> {
    let (mut opt, mut own) = (opt_with(plugin)?, wavelens.command("opt"));
    opt.arg(format!("-wavelens-precision={precision}"));
    own.args(["--precision", precision]);
    let actual = printed(&mut opt, "print<wavelens>", module)?;
    let expected = printed(&mut own, "print<uniformity>", module)?;
    let (actual, expected) = (printout::parse(&actual)?, printout::parse(&expected)?);
    ensure!(actual.len() == expected.len(), "the functions differ");
    let marks = |it: &printout::Function| {
        Vec::from_iter(it.instructions.iter().map(|it| (it.block, it.divergent)))
    };
    for (actual, expected) in actual.iter().zip(&expected) {
        let is_same = actual.name == expected.name
            && actual.blocks == expected.blocks
            && actual.divergent_arguments == expected.divergent_arguments
            && marks(actual) == marks(expected);
        ensure!(is_same, "the verdicts on {} differ", expected.name);
    }
    Ok(actual.iter().map(|it| it.instructions.len()).sum())
}

/// What the check names, each as its function and as words such as `%x` or `the branch of %b`.
fn accusations(plugin: &Path, module: &Path) -> Result<BTreeSet<(String, String)>> {
    let text = printed(&mut opt_with(plugin)?, "wavelens-check", module)?;
    let parse = |line: &str| {
        let rest = line.split_once("LLVM wrongly calls ")?.1;
        let (subject, function) = rest.split_once(" uniform in @")?;
        Some((function.to_owned(), subject.to_owned()))
    };
    let warnings = text.lines().filter(|it| it.starts_with("warning: "));
    (warnings.map(|it| parse(it).with_context(|| it.to_owned()))).collect()
}

/// The check must name each `%div.*` that LLVM's own printer leaves unmarked, and no `%uni.*`. Returns
/// how many of the first there are.
fn check_case(plugin: &Path, case: &Path) -> Result<usize> {
    let named = accusations(plugin, case)?;
    let innocent = named.iter().find(|it| it.1.starts_with("%uni."));
    ensure!(innocent.is_none(), "the check names {innocent:?}");

    let theirs = printed(&mut tools::OPT.command()?, "print<uniformity>", case)?;
    // LLVM lists nothing of a function that it calls uniform throughout, so the names come from here.
    let ours = printed(&mut opt_with(plugin)?, "print<wavelens>", case)?;
    let mut count = 0;
    for (ours, theirs) in (printout::parse(&ours)?.iter()).zip(printout::parse(&theirs)?) {
        for (index, instruction) in ours.instructions.iter().enumerate() {
            let name = syntax::split_result(&instruction.text).0.unwrap_or("");
            let is_marked = (theirs.instructions.get(index)).is_some_and(|it| it.divergent);
            if name.starts_with("div.") && !is_marked {
                let wanted = (ours.name.to_owned(), format!("%{name}"));
                ensure!(named.contains(&wanted), "the check misses {wanted:?}");
                count += 1;
            }
        }
    }
    Ok(count)
}

/// Compiles `kernel` to assembly as the corpus is compiled, with `plugin` or without.
fn clang(kernel: &Path, plugin: Option<&Path>) -> Result<Command> {
    let mut clang = corpus::opencl_command(tools::CLANG, kernel)?;
    clang.args(plugin.map(|it| format!("-fpass-plugin={}", it.display())));
    clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
    clang.arg(corpus::libclc("amdgcn-amd-amdhsa")?);
    clang.args(["-O2", "-S", "-o", "-"]).arg(kernel);
    Ok(clang)
}

fn check_sparse_rows(plugin: &Path) -> Result<()> {
    let source = files::workspace_root().join("tests/passes/sparse-rows.cl");
    let compile = |plugin| anyhow::Ok(tools::run(&mut clang(&source, plugin)?)?.stdout);
    let (old, new) = (
        registers::of_assembly(&compile(None)?),
        registers::of_assembly(&compile(Some(plugin))?),
    );
    for kernel in SPARSE_ROWS_KERNELS {
        let (old, new) = (old.get(kernel).zip(new.get(kernel))).context("a kernel is missing")?;
        println!("sparse-rows.cl: {kernel} goes from {old} vector registers to {new}.");
        ensure!(new * 100 <= old * SPARSE_ROWS_LIMIT, "that is too many");
    }
    Ok(())
}

/// The processor time of a command and its children, which a busy machine changes least, and its output.
fn timed(command: &Command) -> Result<(f64, Vec<u8>)> {
    let (mut time, report) = (GNU_TIME.command()?, tempfile::NamedTempFile::new()?);
    time.args(["--format=%U %S", "--output"]).arg(report.path());
    time.arg(command.get_program()).args(command.get_args());
    time.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    let output = tools::run(&mut time)?.stdout;
    let report = files::read_text(report.path())?;
    let seconds = report.split_whitespace().map(str::parse::<f64>);
    Ok((seconds.sum::<Result<_, _>>()?, output))
}

fn measure_cost(plugin: &Path, kernels: &[PathBuf], runs: u32) -> Result<()> {
    let mut totals = [0.0; 2];
    for kernel in kernels {
        let commands = [clang(kernel, None)?, clang(kernel, Some(plugin))?];
        let (mut best, mut counts) = ([f64::INFINITY; 2], [BTreeMap::new(), BTreeMap::new()]);
        for side in (0..runs).flat_map(|_| 0..2) {
            let (seconds, assembly) = timed(&commands[side])?;
            (best[side], counts[side]) =
                (best[side].min(seconds), registers::of_assembly(&assembly));
        }
        totals = [totals[0] + best[0], totals[1] + best[1]];
        let [old, new] = &counts;
        let worse = new.iter().find(|&(name, it)| Some(it) > old.get(name));
        ensure!(worse.is_none(), "{worse:?} needs more vector registers");
    }
    let [without, with] = totals;
    let (added, files) = ((with / without - 1.0) * 100.0, kernels.len());
    println!(
        "On {files} files clang takes {without:.2} s, and with the plug-in {with:.2} s: {added:+.1}%."
    );
    println!("No function needs more vector registers.");
    ensure!(added <= COST_LIMIT, "that is over {COST_LIMIT}%");
    Ok(())
}
