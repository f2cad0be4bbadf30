//! LLVM's tests of the passes, run where they lie.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{DEMOTE, DISCARD, ENABLE, temporary, transform};
use crate::compare::lit::{self, Stage};
use crate::product::Wavelens;
use crate::{files, tools};

/// The passes in those tests that wavelens lacks.
const FOREIGN_PASSES: [&str; 2] = ["simplifycfg,", "-lowerswitch"];

pub fn run(folder: &Path, wavelens: &Wavelens) -> Result<Vec<String>> {
    let (mut failures, mut passed, mut refused) = (Vec::new(), 0, 0);
    for test in files::find(folder, "ll")? {
        for (line, command) in lit::run_lines(&files::read_text(&test)?) {
            if !command.starts_with("opt ") {
                continue;
            }
            let foreign = FOREIGN_PASSES.iter().find(|pass| command.contains(**pass));
            let place = format!("{}:{line}", test.display());
            match (play(&lit::pipeline(&command)?, &test, wavelens)?, foreign) {
                (Ok(()), None) => passed += 1,
                (Err(error), Some(pass)) if error.contains(pass.trim_end_matches(',')) => {
                    refused += 1
                }
                (Err(error), _) => failures.push(format!("{place}: {error}")),
                (Ok(()), Some(pass)) => failures.push(format!("{place}: ignored `{pass}`")),
            }
        }
    }
    println!("LLVM's tests: {passed} RUN lines passed, {refused} refused for passes that we lack.");
    ensure!(passed + failures.len() > 0, "found no test to run");
    if let Err(error) = discard(&folder.join("discard-optimization.ll"), wavelens) {
        failures.push(format!("{error:#}"));
    }
    Ok(failures)
}

/// Our output goes through `opt-22`, so that spelling does not count.
fn play(stages: &[Stage], test: &Path, wavelens: &Wavelens) -> Result<Result<(), String>> {
    let mut respell = Stage::default();
    respell.program = "opt-22".into();
    respell.arguments.push("-S".into());
    let cpu = stages[0]
        .arguments
        .iter()
        .find(|it| it.starts_with("-mcpu"));
    respell.arguments.extend(cpu.cloned());
    let mut commands = vec![
        (&stages[0], wavelens.command("opt")),
        (&respell, tools::OPT.command()?),
    ];
    ensure!(stages.len() == 2 && stages[1].program == "FileCheck");
    commands.push((&stages[1], tools::FILE_CHECK.command()?));
    let mut piped: Option<File> = None;
    for (stage, command) in commands {
        match stage.run(stage.prepare(command, test, piped.take())?)? {
            Ok(output) => piped = Some(output),
            Err(complaint) => return Ok(Err(complaint)),
        }
    }
    Ok(Ok(()))
}

/// Its RUN lines need an `llc` that has the pass.
fn discard(test: &Path, wavelens: &Wavelens) -> Result<()> {
    let kills = ["-mtriple=amdgcn--", DISCARD, ENABLE];
    let killed = temporary(&transform(wavelens, test, &kills)?)?;
    let demoted = transform(wavelens, test, &[&kills[..], &[DEMOTE]].concat())?;
    ensure!(String::from_utf8_lossy(&demoted).contains("call void @llvm.amdgcn.wqm.demote("));
    for output in [&killed, &temporary(&demoted)?] {
        let flags = ["-mcpu=gfx900", "-verify-machineinstrs", "-o", "-"];
        tools::run(tools::LLC.command()?.args(flags).arg(output.path()))?;
    }
    let mut check = tools::FILE_CHECK.command()?;
    check.arg("-check-prefix=GCN-IR").arg(test);
    tools::run(check.stdin(killed.reopen()?))?;
    println!("The discard test compiles after either mode, and matches its GCN-IR lines.");
    Ok(())
}
