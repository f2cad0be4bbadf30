//! `cargo xtask bench`: wavelens beside its peer, as ratios from one run.

mod alone;
mod commands;
mod edits;
mod growth;
mod inputs;
mod measure;
mod plot;
mod programs;
mod shaders;
mod shapes;
mod sources;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::product::{self, Wavelens};
use crate::{corpus, mir, tools};
use measure::Contender;

const CAT: tools::Tool = tools::Tool::new("cat", "coreutils");

const MODULES: [(&str, &str); 4] = [
    (corpus::LIBCLC, "amdgcn-amd-amdhsa.ll"),
    (corpus::LIBCLC, "nvptx64--nvidiacl.ll"),
    (corpus::ROCM, "opencl.ll"),
    (corpus::HASHCAT, "m00000_a0-pure.ll"),
];

/// The flags of `wavelens analyze`, one row of the table each.
const ANALYZE_FLAGS: [&str; 7] = [
    "--precision llvm --summary --jobs 2",
    "--precision llvm --summary --jobs 1",
    "--precision full --summary --jobs 2",
    "--precision llvm --format text --jobs 2",
    "--precision llvm --format llvm --jobs 2",
    "--precision llvm --format json --jobs 2",
    "--precision full --format text --jobs 2",
];

#[derive(clap::Args)]
pub struct Options {
    /// How often each command is timed.
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Run only this part. May be repeated.
    #[arg(long, value_enum, value_name = "PART")]
    only: Vec<Part>,
    /// Leave the generated programs in this folder.
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    growth: growth::Options,
    #[command(flatten)]
    commands: commands::Options,
    #[command(flatten)]
    product: product::Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Whole commands on real modules of LLVM IR.
    Modules,
    /// Whole commands on the largest file of Machine IR.
    MachineIr,
    /// Shaders and libclc's SPIR-V, beside spirv-lint.
    Shaders,
    /// `check` on darktable's kernels, beside clang.
    Sources,
    /// Generated functions of growing size.
    Growth,
    /// Each command on generated programs of growing size, in several languages.
    Commands,
    /// Verdicts that follow an edit, beside analysing again.
    Edits,
}

pub fn run(options: &Options) -> Result<()> {
    let is_wanted = |part| options.only.is_empty() || options.only.contains(&part);
    if is_wanted(Part::Edits) {
        edits::run(options.runs)?;
        if options.only == [Part::Edits] {
            return Ok(());
        }
    }
    let wavelens = Wavelens::obtain(&options.product)?;
    if [Part::Modules, Part::MachineIr, Part::Shaders, Part::Sources]
        .into_iter()
        .any(is_wanted)
    {
        println!(
            "Wall time of {} interleaved runs, with output discarded. Speed is the peer's median time \
         over the row's; memory is the row's peak over the peer's.",
            options.runs
        );
    }
    if is_wanted(Part::Modules) {
        for (corpus, name) in MODULES {
            race_on_module(&wavelens, corpus, name, options.runs)?;
        }
    }
    if is_wanted(Part::MachineIr) {
        race_on_machine_ir(&wavelens, options.runs)?;
    }
    if is_wanted(Part::Shaders) {
        shaders::run(&wavelens, options.runs)?;
    }
    if is_wanted(Part::Sources) {
        sources::run(&wavelens, options.runs)?;
    }
    let scratch = tempfile::tempdir()?;
    let folder = &std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    if is_wanted(Part::Growth) {
        growth::run(&options.growth, &wavelens, options.runs, folder)?;
    }
    if is_wanted(Part::Commands) {
        commands::run(&options.commands, &wavelens, options.runs, folder)?;
    }
    Ok(())
}

fn race_on_machine_ir(wavelens: &Wavelens, runs: u32) -> Result<()> {
    let (largest, scratch) = (mir::largest_file()?, tempfile::tempdir()?);
    let file = mir::readable_copy(&largest, scratch.path())?;
    let megabytes = fs::metadata(&file)?.len() as f64 / 1e6;
    let name = largest.strip_prefix(corpus::root()?)?.display();
    println!("\n### {name} ({megabytes:.0} MB)\n");

    // llc cannot be kept from writing the file back, so the stand-in does that too.
    let stand_ins = [
        ("llc-22", mir::llc()?),
        ("wavelens llc", wavelens.command("llc")),
    ];
    let mut contenders = Vec::from(stand_ins.map(|(name, mut command)| {
        command
            .args(["-passes=require<machine-uniformity>", "-o", "-"])
            .arg(&file);
        let label = format!("{name} -passes='require<machine-uniformity>' -o -");
        Contender { label, command }
    }));
    contenders.extend(ANALYZE_FLAGS.map(|flags| analyze(wavelens, flags, &file)));
    print!("{}", measure::table(&measure::race(contenders, runs)?));
    Ok(())
}

fn race_on_module(wavelens: &Wavelens, corpus: &str, name: &str, runs: u32) -> Result<()> {
    let module = corpus::built(Path::new(corpus).join(name))?;
    let megabytes = fs::metadata(&module)?.len() as f64 / 1e6;
    println!("\n### {corpus}/{name} ({megabytes:.0} MB)\n");

    let scratch = tempfile::tempdir()?;
    let bitcode = scratch.path().join("module.bc");
    tools::run(tools::OPT.command()?.arg(&module).arg("-o").arg(&bitcode))?;
    let mut contenders = vec![opt(&module)?];
    contenders.extend(ANALYZE_FLAGS.map(|flags| analyze(wavelens, flags, &module)));
    let mut cat = CAT.command()?;
    cat.arg(&module);
    contenders.extend([
        Contender {
            label: "opt-22 as above, on bitcode".to_owned(),
            ..opt(&bitcode)?
        },
        Contender {
            label: "cat".to_owned(),
            command: cat,
        },
    ]);
    print!("{}", measure::table(&measure::race(contenders, runs)?));
    alone::run(wavelens, &module, runs)
}

fn opt(module: &Path) -> Result<Contender> {
    let mut command = tools::OPT.command()?;
    command
        .args(["-disable-verify", "-passes=require<uniformity>"])
        .arg("-disable-output")
        .arg(module);
    Ok(Contender {
        label: "opt-22 -disable-verify -passes='require<uniformity>' -disable-output".to_owned(),
        command,
    })
}

fn analyze(wavelens: &Wavelens, flags: &str, module: &Path) -> Contender {
    let mut command = wavelens.command("analyze");
    command.args(flags.split(' ')).arg(module);
    Contender {
        label: format!("wavelens analyze {flags}"),
        command,
    }
}
