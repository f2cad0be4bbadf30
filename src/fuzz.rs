//! `wavelens fuzz`: audits generated kernels, and reduces those that fail.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wavelens_llvm::Target;
use wavelens_oracle::{Campaign, Effort, Finding, Hierarchies, Kernel, Trial, module_text};

use crate::audit::{Claimant, Progress};
use crate::common::Process;

/// Kernels between two looks at the failures. It is fixed, so that every machine stops alike.
const ROUND: u64 = 4800;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    claimant: Claimant,

    /// Picks the kernels and their inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many kernels to try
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
        let target = Target::from_triple(Kernel::TRIPLE).context("the kernels have no target")?;
        let analysis = self.claimant.analysis(target)?;
        let analyses = [&*analysis];
        let hierarchies = self.claimant.hierarchies();
        let mut effort = Effort::GENERATED;
        effort.seed = self.seed;
        if hierarchies == Hierarchies::Llvm {
            effort.max_hierarchies = 1;
        }
        let campaign = Campaign::new(&analyses, effort);

        let record = |failures: &mut Vec<u64>, index, trial: &Trial| {
            // Another tool may know more than the exact reference, so against it only runs count.
            let counts = |finding: &Finding| finding.witness.is_some() || self.claimant.is_ours();
            let findings = trial.truth.refute(&trial.claims[0], hierarchies);
            failures.extend(findings.iter().any(counts).then_some(index));
        };
        let merge = |earlier: Vec<u64>, later| [earlier, later].concat();
        let mut progress = Progress::new(self.count, "kernels");
        let (mut tried, mut failures) = (0, Vec::new());
        while tried < self.count && failures.len() < self.max_failures.get() {
            let end = self.count.min(tried.saturating_add(ROUND));
            failures.extend(campaign.run(tried..end, record, merge)?);
            tried = end;
            progress.show(tried);
        }
        drop(progress);

        let reduce = |&index: &u64| campaign.reduce_failure(index, 0, hierarchies);
        let shown = &failures[..failures.len().min(self.max_failures.get())];
        let reduced: Result<Vec<_>, _> = shown.par_iter().map(reduce).collect();

        let mut out = io::stdout().lock();
        for (index, (kernel, finding)) in shown.iter().zip(reduced?) {
            let size = match kernel.num_blocks() {
                1 => "1 block".to_owned(),
                blocks => format!("{blocks} blocks"),
            };
            writeln!(
                out,
                "; Kernel {index} of seed {}, reduced to {size}:",
                self.seed
            )?;
            for line in finding.to_string().lines() {
                writeln!(out, "; {line}")?;
            }
            writeln!(out, "{}", module_text(&[kernel]))?;
        }
        writeln!(out, "; {} of {tried} kernels failed.", failures.len())?;
        Ok(u8::from(!failures.is_empty()).into())
    }
}
