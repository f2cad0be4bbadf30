//! `wavelens audit`: runs a file's functions, and lists what was called uniform though it differed.

mod budget;
mod claimant;
mod external;
mod summary;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use rayon::prelude::*;
use wavelens_core::RayonPool;
use wavelens_driver::llvm_ir::{map_definitions, parse_whole};
use wavelens_driver::{Selection, Source};
use wavelens_llvm::{Body, Function};
use wavelens_oracle::{
    Claim, Coverage, Effort, Finding, Observation, Program, Reason, Subject, Subjects, Truth,
};

use self::budget::Budget;
pub use self::claimant::Claimant;
use self::summary::Summary;
use crate::common::Process;
use crate::input::SelectionArgs;
use crate::progress::Progress;

/// Functions between two looks at the progress and the budget.
const ROUND: usize = 128;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens audit module.ll
  wavelens audit module.ll --against 'opt -passes=print<uniformity> -disable-output'")]
pub struct Args {
    /// LLVM IR, as text or bitcode; `-` is standard input
    file: PathBuf,

    #[command(flatten)]
    claimant: Claimant,

    /// Picks the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How often to run each function under each hierarchy
    #[arg(long, value_name = "N", default_value = "32")]
    runs: NonZeroUsize,

    /// Fail if fewer of the claims than this could be tested
    #[arg(long, value_name = "PERCENT", default_value_t = 25, value_parser = clap::value_parser!(u8).range(..=100))]
    min_tested: u8,

    /// Run every function, however much code they share
    #[arg(long)]
    exhaustive: bool,

    /// Name the claims that no run could check
    #[arg(long)]
    list_not_executed: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    process: Process,
}

/// What became of the claims about one function.
#[derive(Default)]
struct Outcome {
    refuted: Vec<Finding>,
    agreed: Subjects,
    /// `None` if no entry can call the function.
    coverage: Option<Coverage>,
}

impl Outcome {
    fn is_refuted(&self, subject: Subject) -> bool {
        self.refuted.iter().any(|found| found.subject == subject)
    }

    /// Adds what the runs from another entry showed.
    fn merge(&mut self, mut other: Self) {
        other
            .refuted
            .retain(|found| !self.is_refuted(found.subject));
        self.refuted.extend(other.refuted);
        self.agreed.extend(other.agreed.iter());
        match (&mut self.coverage, other.coverage) {
            (Some(own), Some(other)) => own.merge(other),
            (own, other) => *own = own.take().or(other),
        }
    }
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        self.process.start()?;
        let source = Source::open(&self.file)?;
        let module = parse_whole(&source, "audit")?;
        let bodies = map_definitions(&module, Function::body);
        let bodies = bodies.map_err(|error| source.locate(error))?;
        let target = (self.selection.settings()).target_of(&source, module.triple())?;
        let selection = self.selection.selection();
        let name = |body: &Body| body.function().name().into_owned();
        let names: Vec<_> = bodies.iter().map(name).collect();
        let is_wanted = names.iter().map(|name| selection.includes_name(name));
        let is_wanted: Vec<_> = is_wanted.collect();
        selection.check_found()?;
        let verdicts = self.claimant.verdicts()?;
        let claims = verdicts.claims(&module, &bodies, &target, &RayonPool)?;

        let is_entry = |body: &&Body| self.claimant.entries().contains(body.function());
        let entries: Vec<_> = bodies.iter().filter(is_entry).collect();
        let mut progress = Progress::new(entries.len() as u64, "functions");
        let mut outcomes: Vec<_> = bodies.iter().map(|_| Outcome::default()).collect();
        let mut budget = match self.exhaustive {
            true => Budget::UNLIMITED,
            false => Budget::new(bodies.iter().map(Body::num_insts).sum()),
        };
        let mut summary = Summary::default();
        for (round, entries) in entries.chunks(ROUND).enumerate() {
            if budget.is_gone() {
                summary.entries_left_out += entries.len();
                continue;
            }
            let audit = |entry: &&Body| self.audit(entry, &selection, &bodies, &claims);
            let parts: Vec<_> = entries.par_iter().with_max_len(1).map(audit).collect();
            for (place, outcome) in parts.into_iter().flatten() {
                budget.spend(bodies[place].num_insts());
                outcomes[place].merge(outcome);
            }
            progress.show((round * ROUND + entries.len()) as u64);
        }
        drop(progress);

        let mut out = io::stdout().lock();
        for (place, outcome) in outcomes.iter().enumerate() {
            if !is_wanted[place] {
                continue;
            }
            let (body, name) = (&bodies[place], String::from_utf8_lossy(&names[place]));
            for finding in &outcome.refuted {
                writeln!(out, "@{name}: {finding}\n")?;
            }
            let stands = |&s: &Subject| claims[place].uniform.contains(s) && !outcome.is_refuted(s);
            let (held, untried): (Vec<_>, Vec<_>) =
                (Subject::all(body).filter(stands)).partition(|&s| outcome.agreed.contains(s));
            if self.list_not_executed && !untried.is_empty() {
                let list: Vec<_> = untried.iter().map(|subject| subject.name(body)).collect();
                writeln!(out, "@{name}: not executed: {}\n", list.join(", "))?;
            }
            summary.refuted += outcome.refuted.len();
            summary.agreed += held.len();
            let coverage = outcome.coverage.as_ref();
            for subject in untried {
                let reason = coverage.map_or(Reason::NotCalled, |it| it.reason(subject));
                *summary.untested.entry(reason).or_default() += 1;
            }
            for name in coverage.into_iter().flat_map(Coverage::lacking) {
                *summary.lacking.entry(name.to_owned()).or_default() += 1;
            }
        }
        write!(out, "{summary}")?;
        match summary.percent_tested() {
            _ if summary.refuted > 0 => Ok(ExitCode::FAILURE),
            Some(percent) if percent < self.min_tested.into() => bail!(
                "only {percent}% of the claims were tested, so the audit says little: raise \
                 `--runs`, link in the functions that the module only declares, or lower \
                 `--min-tested` from {}",
                self.min_tested
            ),
            _ => Ok(ExitCode::SUCCESS),
        }
    }

    /// Runs `entry`. Gives an outcome for each wanted function that it can reach, with that
    /// function's place among `bodies`.
    fn audit(
        &self,
        entry: &Body,
        selection: &Selection,
        bodies: &[Body],
        claims: &[Claim],
    ) -> Vec<(usize, Outcome)> {
        let stated = entry.function().module().triple();
        let settings = self.selection.settings();
        let triple = settings.target.or(stated).unwrap_or_default();
        let mut program = Program::for_target(entry, &triple, settings.cpu.as_deref());
        let place = |function| claims.binary_search_by_key(&function, |c| c.function).ok();
        let is_wanted = |&place: &usize| selection.includes_name(&bodies[place].function().name());
        let places = program.functions().filter_map(place);
        let wanted: Vec<_> = places.filter(is_wanted).collect();
        if wanted.is_empty() {
            return Vec::new();
        }

        program.expect(wanted.iter().map(|&place| &claims[place]));
        let hierarchies = self.claimant.hierarchies();
        let mut effort = self.claimant.effort(Effort::REAL, self.seed);
        effort.runs = self.runs.get();
        let truth = Truth::of_program(entry, program, effort);
        let outcome = |place: usize| {
            let claim = &claims[place];
            let mut refuted =
                truth.refute_in(&bodies[place], claim.scope, &claim.uniform, hierarchies);
            // The analysis may know arithmetic that is opaque to the exact reference.
            refuted.retain(|finding| finding.witness.is_some());
            let seen = |s| truth.observation_in(claim.function, claim.scope, s, hierarchies);
            let agreed = (claim.uniform.iter()).filter(|&s| seen(s) == Observation::Agreed);
            let agreed = agreed.collect();
            let coverage = truth.coverage(&bodies[place], claim.scope);
            (
                place,
                Outcome {
                    refuted,
                    agreed,
                    coverage,
                },
            )
        };
        wanted.into_iter().map(outcome).collect()
    }
}
