//! `wavelens check` and `wavelens advise`: the bugs that divergence causes, and what it costs.

mod job;
mod output;

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow, bail, ensure};
use wavelens_core::Options;
use wavelens_driver::suggest::unknown_rule;
use wavelens_driver::{AnyProgram, Batch, Driver, LeftOut, Located, Plan, Source, Unit};
use wavelens_report::findings::{Checked, Level, Levels, Report};

use self::output::OutputArgs;
use crate::common::Process;
use crate::failure;
use crate::input::InputArgs;
use crate::progress::Progress;

/// The exit status after a finding that is an error.
const FINDINGS: u8 = 1;

pub const HELP: &str = "Examples:
  wavelens check kernel.cl
  wavelens check kernel.cu --assume-uniform count --deny warnings
  wavelens check -p build --cuda-path /usr/local/cuda
  wavelens check kernel.cl --format sarif > findings.sarif

Rules:
  divergent-barrier, divergent-warp-sync, divergent-derivative, non-uniform-index  (errors)
  barrier-after-return, warp-sync-after-return  (errors where the specification forbids it)
  data-race, wrong-mask, missing-lane, truncated-ballot, shape-dependent  (warnings)
  non-uniform-argument, unpromised-reconvergence, wgsl-uniformity  (warnings)
  no-entry-point, unchecked-code  (warnings)
  A comment on the line sets a level too: // wavelens: allow(divergent-barrier)

The exit status is 2 after bad input, else 1 after an error, else 0.";

pub const ADVICE_HELP: &str = "Examples:
  wavelens advise kernel.cu --group-shape 32,8
  wavelens advise -p build --format short | head

Rules, which are all warnings:
  uncoalesced-access, bank-conflict, divergent-branch, divergent-loop, needless-non-uniform
  A comment on the line sets a level too: // wavelens: allow(bank-conflict)

The exit status is 2 after bad input, else 1 after an error, else 0.";

/// What a run looks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Also with the pairs of accesses whose races are undecided, if it `lists_undecided`.
    Bugs {
        lists_undecided: bool,
    },
    Costs,
}

#[derive(clap::Args)]
pub struct Args {
    /// Kernels or shaders, as source or as IR, or folders of them; `-` is standard input
    /// [default: the files of the build, or else of the project]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    /// Do not report this rule, or `warnings` or `all` (may be repeated)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,

    /// Report this rule as a warning (may be repeated)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<String>,

    /// Report this rule as an error (may be repeated)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    process: Process,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    shared: Args,

    /// List the pairs of accesses that are neither proved free of races nor shown to race
    #[arg(long)]
    list_undecided: bool,
}

impl CheckArgs {
    pub fn run(self) -> Result<ExitCode> {
        self.shared.run(Goal::Bugs {
            lists_undecided: self.list_undecided,
        })
    }
}

impl Args {
    pub fn run(mut self, goal: Goal) -> Result<ExitCode> {
        let mut request = self.input.request(&self.files);
        request.levels = self.levels()?;
        let mut driver = self.input.driver();
        ensure!(
            !(self.output.writes_baseline() && driver.selection.is_partial()),
            "a baseline must have the findings of all functions. Leave out `--function`"
        );
        let plan = request.plan();
        let units = plan
            .iter()
            .flat_map(|it| it.units.iter().chain(&it.headers));
        let color = (self.process).start_for(&Vec::from_iter(units.map(|it| it.path.clone())))?;
        let plan = plan?;
        (driver.surveys, driver.keeps_unused) = (true, true);
        driver.required.is_checked_later = true;
        driver.required = driver.required.with_projects(&plan);
        self.output.prepare(plan.baseline.as_deref())?;

        let batch = check_all(&driver, &plan, goal);
        if let Some(cause) = batch.unavailable.first() {
            ensure!(
                !self.output.writes_baseline(),
                "no baseline was written, since it would lack findings that another machine has: {cause}. Mend that, or exclude the file in wavelens.toml"
            );
        }
        let (mut report, errors) = gather(batch, goal);
        if let Some(root) = &plan.root {
            report.set_root(root);
        }
        // A file that could not be read may be the one that has the name.
        if errors.is_empty() {
            driver.check_found()?;
        }
        errors.iter().for_each(failure::report);
        self.output.write(&mut report, color)?;
        if request.paths.is_empty() && request.build.is_some() && self.output.is_for_people() {
            failure::note(
                "only the files that the build compiles were read. For all others too, name their folder",
            );
        }
        Ok(match (errors.is_empty(), report.count(Level::Deny)) {
            (false, _) => failure::BAD_INPUT.into(),
            (true, 0) => ExitCode::SUCCESS,
            (true, _) => FINDINGS.into(),
        })
    }

    fn levels(&self) -> Result<Levels> {
        let lists = [
            (Level::Allow, &self.allow),
            (Level::Warn, &self.warn),
            (Level::Deny, &self.deny),
        ];
        let mut levels = Levels::default();
        for (level, names) in lists {
            for name in names {
                if !levels.set(name, level) {
                    bail!(unknown_rule(name));
                }
                let count = lists.iter().filter(|it| it.1.contains(name)).count();
                ensure!(count == 1, "`{name}` is given more than one level");
            }
        }
        Ok(levels)
    }
}

fn check_all<'p>(driver: &Driver, plan: &'p Plan, goal: Goal) -> Batch<'p, Checked> {
    let counter = Mutex::new(None);
    let show = |done: usize, total: usize| {
        let mut counter = counter.lock().unwrap_or_else(PoisonError::into_inner);
        if io::stderr().is_terminal() {
            let counter = counter.get_or_insert_with(|| Progress::new(0, "files"));
            counter.total = total as u64;
            counter.show(done as u64);
        }
    };
    driver.run_plan(plan, show, |unit, source| {
        check_unit(driver, unit, source, goal)
    })
}

fn check_unit(driver: &Driver, unit: &Unit, source: &Source, goal: Goal) -> Result<Checked> {
    if source.is_machine_ir() {
        let message = format!("{} is Machine IR, which is not checked", source.name());
        let origin = "the LLVM IR that it was made from";
        ensure!(unit.is_in_folder, "{message}. Pass {origin}");
        bail!(LeftOut::unchecked(
            "Machine IR",
            message,
            format!("check {origin}")
        ));
    }
    let job =
        |program: &AnyProgram<'_>| job::run(source, program, &driver.selection, &unit.levels, goal);
    driver.run(source, &unit.settings.for_checks(), Options::default(), job)
}

/// The report on `batch`, and its errors.
fn gather(batch: Batch<'_, Checked>, goal: Goal) -> (Report, Vec<anyhow::Error>) {
    let mut report = match goal {
        Goal::Bugs { .. } => Report::default(),
        Goal::Costs => Report::of_advice(),
    };
    let (mut errors, mut messages) = (Vec::new(), HashSet::new());
    for (unit, result) in batch.results {
        let (mut checked, mut own) = match result {
            Ok(checked) => (checked, Vec::new()),
            Err(error) => (Checked::default(), vec![error]),
        };
        own.extend(checked.unknown_rules().iter().map(|rule| {
            let fault = match rule.is_level {
                true => format!(
                    "`{}` is neither `allow(RULE)`, `warn(RULE)` nor `deny(RULE)`",
                    rule.name.escape_debug()
                ),
                false => unknown_rule(&rule.name),
            };
            anyhow!("in the comment for {}: {fault}", rule.site)
        }));
        if unit.is_header {
            checked = checked.for_header();
        }
        if let Some(label) = &unit.label {
            checked = checked.with_configuration(label);
        }
        report.add(&Source::name_of(&unit.path), checked);
        // Most faults show under every configuration of a file, and are said once.
        own.retain(|error| messages.insert((&unit.path, format!("{error:#}"))));
        for error in own {
            let place = (error.downcast_ref::<Located>()).and_then(|it| it.line_and_column);
            let error = match &unit.label {
                Some(label) => error.context(format!("with {label}")),
                None => error,
            };
            report.add_failure(&format!("{error:#}"), place);
            errors.push(error);
        }
    }
    for (unchecked, levels) in batch.unchecked {
        report.add_unchecked(unchecked, levels);
    }
    for (path, kind) in batch.skipped {
        report.add_skipped(&Source::name_of(&path), kind);
    }
    batch
        .processors
        .iter()
        .for_each(|it| report.add_processor(it));
    (report, errors)
}
