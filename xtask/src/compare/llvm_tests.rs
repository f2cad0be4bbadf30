//! Runs LLVM's own tests where they lie, with wavelens standing in for LLVM's tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::lit::{self, Stage};
use super::tally::Tally;
use super::{reference, verdicts};
use crate::product::Wavelens;
use crate::{files, mir, tools};

/// The RUN lines that hold `marker`, in the files with `extension` under `folder`.
struct Suite {
    folder: &'static str,
    extension: &'static str,
    marker: &'static str,
}

const SUITES: &[Suite] = &[
    Suite {
        folder: "uniformity",
        extension: "ll",
        marker: "print<",
    },
    Suite {
        folder: "cycles",
        extension: "ll",
        marker: "print<",
    },
    Suite {
        folder: "uniformity",
        extension: "mir",
        marker: "machine-uniformity",
    },
];

/// Tests that LLVM 22 passes and that we must fail, each with its reason.
const EXCEPTIONS: &[(&str, &str)] = &[(
    "uniformity/AMDGPU/b42473-r1-crash.ll",
    "spelling only: it expects LLVM's renumbering of an attribute group",
)];

/// Tests that we must pass although LLVM 22 fails them, each with the flags that wavelens gets.
const BEYOND_LLVM: &[(&str, &[&str])] = &[
    ("uniformity/AMDGPU/MIR/always-uniform-gmir.mir", &[]),
    ("uniformity/AMDGPU/MIR/atomics.mir", &[]),
    ("uniformity/AMDGPU/MIR/control-flow-intrinsics.mir", &[]),
    (
        "uniformity/AMDGPU/MIR/divergent-exit-into-sibling-cycle.mir",
        &[],
    ),
    ("uniformity/AMDGPU/MIR/hidden-loop-diverge.mir", &[]),
    (
        "uniformity/AMDGPU/MIR/irreducible/branch-outside-gmir.mir",
        &[],
    ),
    ("uniformity/AMDGPU/MIR/loads-gmir.mir", &[]),
    ("uniformity/AMDGPU/MIR/never-uniform-gmir.mir", &[]),
    ("uniformity/AMDGPU/MIR/temporal-divergence.mir", &[]),
    ("uniformity/AMDGPU/MIR/uses-value-from-cycle.mir", &[]),
    ("uniformity/AMDGPU/phi_no_divergence.ll", FULL),
    ("uniformity/AMDGPU/divergent-cycle-exit-phi.ll", FULL),
    (
        "uniformity/AMDGPU/divergent-exit-into-sibling-cycle.ll",
        FULL,
    ),
    (
        "uniformity/AMDGPU/nodivergencesource-divergent-arg.ll",
        FULL,
    ),
];
const FULL: &[&str] = &["--precision", "full"];

/// Spellings in CHECK lines that LLVM has since changed.
const RESPELLINGS: &[(&str, &str)] = &[("ASSSUMED", "ASSUMED")];

/// Machine IR's header line has since gained an `@` before the function's name.
const MACHINE_HEADER: &str = "MachineUniformityInfo for function:";

/// Single checks that assert a known bug. In each test, the first `wrong` after the `function`
/// becomes `right` for wavelens, and all the other checks stand.
struct Correction {
    test: &'static str,
    function: &'static str,
    wrong: &'static str,
    right: &'static str,
}

const CORRECTIONS: &[Correction] = &[Correction {
    test: "uniformity/AMDGPU/MIR/never-uniform.mir",
    function: "@dsreads",
    wrong: "ALL VALUES UNIFORM",
    right: "DIVERGENT: {{.*}}DS_READ_ADDTID_B32",
}];

#[derive(Clone, Copy)]
enum Player<'a> {
    Llvm,
    Wavelens(&'a Wavelens, &'a [&'a str]),
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passed,
    Failed,
    Excepted,
    PassedBeyondLlvm,
    NotRequired,
}

/// One RUN line.
struct Case {
    /// The test's path under the given folder, as the tables spell it.
    name: String,
    path: PathBuf,
    line: usize,
    stages: Vec<Stage>,
}

pub fn run(folder: &Path, wavelens: &Wavelens) -> Result<Tally> {
    let cases = collect(folder)?;
    let exceptions = EXCEPTIONS.iter().map(|&(name, _)| name);
    for name in exceptions.chain(BEYOND_LLVM.iter().map(|&(name, _)| name)) {
        let found = cases.iter().any(|case| case.name == name);
        ensure!(
            found,
            "the listed test {name} is not in {}",
            folder.display()
        );
    }

    let results: Vec<(Outcome, Tally)> = cases
        .par_iter()
        .map(|case| case.judge(wavelens).with_context(|| case.place()))
        .collect::<Result<_>>()?;
    let count = |wanted| results.iter().filter(|(got, _)| *got == wanted).count();
    println!(
        "LLVM's tests: {} RUN lines. Passed: {} that LLVM 22 passes, {} that it fails. \
         Listed exceptions: {}. Failed by both: {}. Wrong: {}.",
        cases.len(),
        count(Outcome::Passed),
        count(Outcome::PassedBeyondLlvm),
        count(Outcome::Excepted),
        count(Outcome::NotRequired),
        count(Outcome::Failed),
    );
    ensure!(
        count(Outcome::Passed) + count(Outcome::Failed) > 0,
        "LLVM 22 passes none of its tests, so they checked nothing"
    );
    Ok(results.into_iter().map(|(_, tally)| tally).collect())
}

fn collect(folder: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for suite in SUITES {
        for path in files::find(&folder.join(suite.folder), suite.extension)? {
            let name = path.strip_prefix(folder)?.display().to_string();
            for (line, command) in lit::run_lines(&files::read_text(&path)?) {
                if command.contains(suite.marker) {
                    cases.push(Case {
                        stages: lit::pipeline(&command)
                            .with_context(|| format!("{name}:{line}"))?,
                        name: name.clone(),
                        path: path.clone(),
                        line,
                    });
                }
            }
        }
    }
    Ok(cases)
}

impl Case {
    fn place(&self) -> String {
        format!("{}:{}", self.name, self.line)
    }

    fn listed<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        let entry = table.iter().find(|(name, _)| *name == self.name);
        entry.map(|&(_, value)| value)
    }

    fn judge(&self, wavelens: &Wavelens) -> Result<(Outcome, Tally)> {
        let mut tally = self.compare_verdicts(wavelens)?;
        let flags = self.listed(BEYOND_LLVM);
        let llvm_passes = self.complaint(Player::Llvm)?.is_none();
        let complaint = self.complaint(Player::Wavelens(wavelens, flags.unwrap_or_default()))?;
        let place = self.place();
        let outcome = match (complaint, self.listed(EXCEPTIONS)) {
            (None, Some(_)) => {
                tally
                    .failures
                    .push(format!("{place}: passes, but is listed as an exception"));
                Outcome::Failed
            }
            (None, None) if llvm_passes => Outcome::Passed,
            (None, None) => Outcome::PassedBeyondLlvm,
            (Some(_), Some(reason)) => {
                tally.notes.push(format!("{place}: {reason}"));
                Outcome::Excepted
            }
            (Some(complaint), None) if llvm_passes || flags.is_some() => {
                tally.failures.push(format!("{place}: {complaint}"));
                Outcome::Failed
            }
            (Some(_), None) => Outcome::NotRequired,
        };
        Ok((outcome, tally))
    }

    /// The test as FileCheck gets it.
    fn checks(&self, player: Player) -> Result<String> {
        let mut text = files::read_text(&self.path)?;
        for (old, new) in RESPELLINGS {
            text = text.replace(old, new);
        }
        let mut pieces = text.split(MACHINE_HEADER);
        let mut checks = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            checks += &format!("{MACHINE_HEADER} @{}", piece.trim_start_matches([' ', '@']));
        }
        let applies = |it: &&Correction| it.test == self.name && !matches!(player, Player::Llvm);
        for correction in CORRECTIONS.iter().filter(applies) {
            let start = checks
                .find(correction.function)
                .context("its correction is out of date")?;
            let rest = checks.split_off(start);
            checks += &rest.replacen(correction.wrong, correction.right, 1);
        }
        Ok(checks)
    }

    /// Runs the line, and returns what the first stage to fail says.
    fn complaint(&self, player: Player) -> Result<Option<String>> {
        let scratch = tempfile::tempdir()?;
        let checks = scratch.path().join("checks");
        fs::write(&checks, self.checks(player)?)?;

        let mut piped = None;
        for stage in &self.stages {
            let test = if stage.program == "FileCheck" {
                &checks
            } else {
                &self.path
            };
            let command = stage.prepare(player.command(&stage.program)?, test, piped)?;
            match stage.run(command)? {
                Ok(output) => piped = Some(output),
                Err(complaint) => return Ok(Some(complaint)),
            }
        }
        Ok(None)
    }

    /// CHECK lines mention few of a test's values, so all are compared with `opt-22`'s as well.
    fn compare_verdicts(&self, wavelens: &Wavelens) -> Result<Tally> {
        let mut tally = Tally::default();
        let stage = &self.stages[0];
        let runs = |pass| stage.arguments.iter().any(|word| word.contains(pass));
        let is_machine_ir = runs("print-machine-uniformity");
        if !is_machine_ir && !runs("print<uniformity>") {
            return Ok(tally);
        }
        let printout = |stage: &Stage, player: Player| -> Result<_> {
            let mut command = stage.prepare(player.command(&stage.program)?, &self.path, None)?;
            Ok(tools::run(&mut command).and_then(|out| Ok(String::from_utf8(out.stderr)?)))
        };
        let place = self.place();
        let Ok(llvm) = printout(&for_reference(stage), Player::Llvm)? else {
            tally.notes.push(format!(
                "{place}: no verdicts compared: {}-22 cannot read it",
                stage.program
            ));
            return Ok(tally);
        };
        match printout(stage, Player::Wavelens(wavelens, &[]))? {
            Ok(ours) if is_machine_ir => tally = mir::compare_printouts(&place, &ours, &llvm)?,
            Ok(ours) => tally = verdicts::compare(&place, &ours, &llvm)?,
            Err(error) => tally.failures.push(format!("{place}: {error}")),
        }
        Ok(tally)
    }
}

/// The stage as `opt-22` needs it to give its verdicts and its cycles on as many tests as it can.
fn for_reference(stage: &Stage) -> Stage {
    let mut stage = stage.clone();
    for word in &mut stage.arguments {
        *word = word.replace("print<uniformity>", reference::PRINTERS);
        *word = word.replace("print-machine-uniformity", mir::PRINTERS);
        // Later releases spell the architecture `amdgpu`, with or without a version.
        let (flag, triple) = word.split_at(word.find('=').map_or(0, |at| at + 1));
        if triple.starts_with("amdgpu")
            && ["", "-mtriple="].contains(&flag)
            && let Some((_, rest)) = triple.split_once('-')
        {
            *word = format!("{flag}amdgcn-{rest}");
        }
    }
    stage.arguments.push("-disable-verify".to_owned());
    stage
}

impl Player<'_> {
    fn command(self, program: &str) -> Result<Command> {
        match (self, program) {
            (_, "FileCheck") => tools::FILE_CHECK.command(),
            (Self::Llvm, "opt") => tools::OPT.command(),
            (Self::Llvm, "llc") => tools::LLC.command(),
            (Self::Wavelens(wavelens, flags), "opt" | "llc") => {
                let mut command = wavelens.command(program);
                command.args(flags);
                Ok(command)
            }
            _ => bail!("`{program}` is not supported in a RUN line"),
        }
    }
}
