//! How the time and the memory of each command grow with a program.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use super::measure::{self, Contender, Measurement};
use super::programs::{Axis, CUDA, GLSL, Language, OPENCL, WGSL};
use crate::product::Wavelens;
use crate::shaders::GLSLC;
use crate::{files, tools};

/// Findings are only warnings, since a command that fails is not timed.
const COMMANDS: [&str; 6] = [
    "analyze",
    "check --warn all",
    "check --warn all --format sarif",
    "advise",
    "graph",
    "report -o -",
];

/// Gives the command that compiles a source to standard output.
type Compiler = fn() -> Result<Command>;

/// A compiler that runs beforehand is timed apart. For CUDA, the commands run clang themselves.
const INPUTS: [(&str, &Language, Option<Compiler>); 4] = [
    ("LLVM IR", &OPENCL, Some(clang)),
    ("SPIR-V", &GLSL, Some(glslc)),
    ("WGSL", &WGSL, None),
    ("CUDA", &CUDA, None),
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Grow programs only along this axis. May be repeated.
    #[arg(long = "axis", value_enum, value_name = "NAME")]
    axes: Vec<Axis>,
    /// The size of the smaller program. The larger has ten times as much.
    #[arg(long, default_value_t = 200)]
    size: usize,
}

fn clang() -> Result<Command> {
    let mut command = tools::CLANG.command()?;
    command.args(
        "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O0 -g -S -emit-llvm -o -".split(' '),
    );
    Ok(command)
}

fn glslc() -> Result<Command> {
    let mut command = GLSLC.command()?;
    command.args(["-g", "-o", "-"]);
    Ok(command)
}

pub fn run(options: &Options, wavelens: &Wavelens, runs: u32) -> Result<()> {
    let (scratch, sizes) = (tempfile::tempdir()?, [options.size, 10 * options.size]);
    println!(
        "\n### Growth of time and of memory from {} to {}\n",
        sizes[0], sizes[1]
    );
    let names = COMMANDS.map(|it| it.replace(" --warn all", "").replace(" -o -", ""));
    println!(
        "| Input | Axis | Its compiler | `{}` |",
        names.join("` | `")
    );
    println!("|---|---|{}", "--:|".repeat(1 + COMMANDS.len()));
    let is_wanted = |it: &&Axis| options.axes.is_empty() || options.axes.contains(it);
    for (name, language, compiler) in INPUTS {
        for &axis in Axis::value_variants().iter().filter(is_wanted) {
            let [Some(small), Some(large)] = sizes.map(|it| language.program(axis, it)) else {
                continue;
            };
            let mut inputs = ["small", "large"]
                .map(|it| scratch.path().join(it).with_extension(language.extension));
            files::write_atomically(&inputs[0], small)?;
            files::write_atomically(&inputs[1], large)?;
            let axis = axis.to_possible_value().expect("none is hidden");
            print!("| {name} | {} |", axis.get_name());
            match compiler {
                Some(compiler) => {
                    print!(" {} |", growth(&inputs, 1, compiler)?);
                    inputs = [
                        compile(compiler, &inputs[0])?,
                        compile(compiler, &inputs[1])?,
                    ];
                }
                None => print!(" |"),
            }
            for line in COMMANDS {
                let command = || {
                    let mut words = line.split(' ');
                    let mut command = wavelens.command(words.next().unwrap_or_default());
                    command.args(words);
                    Ok(command)
                };
                print!(" {} |", growth(&inputs, runs, command)?);
            }
            println!();
        }
    }
    Ok(())
}

/// The file says by its contents what it is.
fn compile(compiler: Compiler, source: &Path) -> Result<PathBuf> {
    let output = source.with_extension("");
    files::write_atomically(&output, tools::run(compiler()?.arg(source))?.stdout)?;
    Ok(output)
}

/// The ratios of the second input's time and memory to the first's.
fn growth(
    inputs: &[PathBuf; 2],
    runs: u32,
    command: impl Fn() -> Result<Command>,
) -> Result<String> {
    let contender = |input| {
        let mut command = command()?;
        command.arg(input);
        let label = String::new();
        Ok(Contender { label, command })
    };
    let measured = measure::race(inputs.iter().map(contender).collect::<Result<_>>()?, runs)?;
    let ratio = |of: fn(&Measurement) -> f64| of(&measured[1]) / of(&measured[0]);
    let (time, memory) = (
        ratio(Measurement::median_seconds),
        ratio(|it| it.peak_bytes as f64),
    );
    Ok(format!("{time:.0}× / {memory:.0}×"))
}
