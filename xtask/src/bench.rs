//! `cargo xtask bench`: wavelens beside its peer, as ratios from one run.

mod measure;

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::product::{self, Wavelens};
use crate::{corpus, tools};
use measure::Contender;

const MODULES: [(&str, &str); 3] = [
    (corpus::LIBCLC, "amdgcn-amd-amdhsa.ll"),
    (corpus::LIBCLC, "nvptx64--nvidiacl.ll"),
    (corpus::ROCM, "opencl.ll"),
];

/// The flags of `wavelens analyze`, one row of the table each.
const ANALYZE_FLAGS: [&str; 5] = [
    "--precision llvm --summary --jobs 2",
    "--precision llvm --summary --jobs 1",
    "--precision llvm --format text --jobs 2",
    "--precision llvm --format llvm --jobs 2",
    "--precision llvm --format json --jobs 2",
];

#[derive(clap::Args)]
pub struct Options {
    /// How often each command is timed.
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    product: product::Options,
}

pub fn run(options: &Options) -> Result<()> {
    let wavelens = Wavelens::obtain(&options.product)?;
    println!(
        "Wall time of {} interleaved runs, with output discarded. Speed is the peer's median time \
         over the row's; memory is the row's peak over the peer's.",
        options.runs
    );
    for (corpus, name) in MODULES {
        let module = corpus::built(Path::new(corpus).join(name))?;
        let megabytes = fs::metadata(&module)?.len() as f64 / 1e6;
        println!("\n### {corpus}/{name} ({megabytes:.0} MB)\n");

        let mut contenders = vec![opt(&module)?];
        contenders.extend(ANALYZE_FLAGS.map(|flags| analyze(&wavelens, flags, &module)));
        print!(
            "{}",
            measure::table(&measure::race(contenders, options.runs)?)
        );
    }
    Ok(())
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
