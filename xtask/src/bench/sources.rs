//! `wavelens check` on sources, beside clang that only compiles them to IR.

use std::process::{Command, Stdio};

use anyhow::Result;

use super::measure::race_batches;
use crate::product::Wavelens;
use crate::{corpus, files, tools};

pub fn run(wavelens: &Wavelens, runs: u32) -> Result<()> {
    let sources = files::find(&corpus::built("sources/darktable")?, "cl")?;
    let quiet = |mut command: Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let compile = |flags: &[&str]| {
        let commands = sources.iter().map(|source| {
            let mut command = corpus::opencl_command(tools::CLANG, source)?;
            command.args(flags).args(["-S", "-emit-llvm", "-o", "-"]);
            command.arg(source);
            Ok(quiet(command))
        });
        commands.collect::<Result<Vec<_>>>()
    };
    let check = |jobs| {
        let mut check = wavelens.command("check");
        check.args(["--jobs", jobs, "--clang"]);
        check.arg(tools::CLANG.path()?).args(&sources);
        anyhow::Ok(vec![quiet(check)])
    };

    println!("\n### Sources\n\n| Input | Command | Median | Speed |\n|---|---|--:|--:|");
    let rows = vec![
        ("`clang-22 -O0 -g -S -emit-llvm`", compile(&["-O0", "-g"])?),
        ("`clang-22 -O2 -S -emit-llvm`", compile(&["-O2"])?),
        ("`wavelens check --jobs 1`", check("1")?),
        ("`wavelens check --jobs 2`", check("2")?),
    ];
    race_batches(&format!("darktable's {} files", sources.len()), rows, runs)
}
