//! `wavelens fuzz`: audits generated kernels or programs, and reduces those that fail.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wavelens_core::ThisThread;
use wavelens_llvm::{Body, Module, Target};
use wavelens_oracle::{Campaign, Effort, Finding, Kernel, Survey, Trial, module_text};

use crate::audit::Claimant;
use crate::common::Process;
use crate::progress::Progress;

/// Kernels between two looks at the failures. It is fixed, so that every machine stops alike.
const ROUND: u64 = 4800;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens fuzz --count 1000
  wavelens fuzz --against 'opt -passes=print<uniformity> -disable-output'")]
pub struct Args {
    #[command(flatten)]
    claimant: Claimant,

    /// Generate programs with calls, slots, vectors and cross-lane operations, rather than kernels
    /// of pure control flow. `--whole-program` and any other scope than the subgroup imply it
    #[arg(long)]
    programs: bool,

    /// Picks the kernels and their inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many kernels or programs to try
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    count: u64,

    /// Stop once there are so many failures to reduce and print
    #[arg(long, value_name = "N", default_value = "3")]
    max_failures: NonZeroUsize,

    #[command(flatten)]
    process: Process,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        self.process.start()?;
        match self.programs || self.claimant.needs_programs() {
            true => self.fuzz_programs(),
            false => self.fuzz_kernels(),
        }
    }

    fn fuzz_programs(&self) -> Result<ExitCode> {
        let verdicts = self.claimant.verdicts()?;
        let claimant = |module: &Module, bodies: &[Body]| {
            let target = module.target().expect("programs name their target");
            verdicts.claims(module, bodies, &target, &ThisThread)
        };
        let effort = self.claimant.effort(Effort::PROGRAMS, self.seed);
        let survey = Survey::new(&claimant, self.claimant.entries(), effort);
        let reduce = |index| {
            let (text, finding) = survey.reduce_failure(index)?;
            let (seed, function) = (self.seed, &finding.function);
            let heading = format!("Program {index} of seed {seed}, reduced. In @{function}:");
            Ok((heading, finding, text))
        };
        self.fuzz("programs", |range| Ok(survey.run(range)?.failures), reduce)
    }

    fn fuzz_kernels(&self) -> Result<ExitCode> {
        let target = Target::from_triple(Kernel::TRIPLE).context("the kernels have no target")?;
        let analysis = self.claimant.analysis(target)?;
        let analyses = [&*analysis];
        let hierarchies = self.claimant.hierarchies();
        let campaign = Campaign::new(
            &analyses,
            self.claimant.effort(Effort::GENERATED, self.seed),
        );

        let record = |failures: &mut Vec<u64>, index, trial: &Trial| {
            // Another tool may know more than the exact reference, so against it only runs count.
            let counts = |finding: &Finding| finding.witness.is_some() || self.claimant.is_ours();
            let findings = trial.truth.refute(&trial.claims[0], hierarchies);
            failures.extend(findings.iter().any(counts).then_some(index));
        };
        let merge = |earlier: Vec<u64>, later| [earlier, later].concat();
        let reduce = |index| {
            let (kernel, finding) = campaign.reduce_failure(index, 0, hierarchies)?;
            let size = match kernel.num_blocks() {
                1 => "1 block".to_owned(),
                blocks => format!("{blocks} blocks"),
            };
            let heading = format!("Kernel {index} of seed {}, reduced to {size}:", self.seed);
            Ok((heading, finding, module_text(&[kernel])))
        };
        self.fuzz(
            "kernels",
            |range| Ok(campaign.run(range, record, merge)?),
            reduce,
        )
    }

    /// `failures_in` tries a range of indices. `reduce` gives a heading, a finding and a module.
    fn fuzz(
        &self,
        unit: &'static str,
        failures_in: impl Fn(Range<u64>) -> Result<Vec<u64>>,
        reduce: impl Fn(u64) -> Result<(String, Finding, String)> + Sync,
    ) -> Result<ExitCode> {
        let mut progress = Progress::new(self.count, unit);
        let (mut tried, mut failures) = (0, Vec::new());
        while tried < self.count && failures.len() < self.max_failures.get() {
            let end = self.count.min(tried.saturating_add(ROUND));
            failures.extend(failures_in(tried..end)?);
            tried = end;
            progress.show(tried);
        }
        drop(progress);

        let shown = &failures[..failures.len().min(self.max_failures.get())];
        let reduced: Result<Vec<_>> = shown.par_iter().map(|&index| reduce(index)).collect();
        let mut out = io::stdout().lock();
        for (heading, finding, text) in reduced? {
            writeln!(out, "; {heading}")?;
            for line in finding.to_string().lines() {
                writeln!(out, "; {line}")?;
            }
            writeln!(out, "{text}")?;
        }
        writeln!(out, "; {} of {tried} {unit} failed.", failures.len())?;
        Ok(u8::from(!failures.is_empty()).into())
    }
}
