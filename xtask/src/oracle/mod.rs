//! `cargo xtask oracle`: the long soundness run, and precision beside LLVM's.

mod barriers;
mod chains;
mod edits;
mod precision;
mod programs;
mod races;

use std::time::Instant;

use anyhow::{Result, ensure};
use wavelens_core::{Precision, analyze};
use wavelens_llvm::{Body, Module, Rules, Target};
use wavelens_oracle::{
    Analysis, Campaign, Effort, Error, Hierarchies, Kernel, Subjects, Trial, module_text,
};

/// Kernels between two progress lines.
const ROUND: u64 = 100_000;

#[derive(clap::Args)]
pub struct Options {
    /// Kernels in the soundness run.
    #[arg(long, default_value_t = 1_000_000)]
    count: u64,
    /// Programs in the soundness run at every scope.
    #[arg(long, default_value_t = 1_000_000)]
    programs: u64,
    /// Kernels, and as many programs, whose chains of causes are checked [default: a tenth of
    /// the programs].
    #[arg(long)]
    chains: Option<u64>,
    /// Programs with barriers, on which `check` must miss no divergent one. By default, a fifth of
    /// `--programs`.
    #[arg(long)]
    barriers: Option<u64>,
    /// Run only so many random sequences of edits, which the owned verdicts must follow.
    #[arg(long, value_name = "COUNT")]
    edits: Option<u64>,
    /// Kernels with shared arrays, on which the witnesses and the proofs of `data-race` are judged. By
    /// default, a fifth of `--programs`.
    #[arg(long)]
    races: Option<u64>,
    /// Kernels in the precision tables, which need opt-22. 0 leaves the tables out.
    #[arg(long, default_value_t = 12_000)]
    sample: u64,
    /// Picks the kernels and their inputs.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Reduce and print so many kernels for each kind of gap and each family.
    #[arg(long, default_value_t = 0)]
    examples: usize,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(count) = options.edits {
        return edits::run(options.seed, count, options.examples);
    }
    let failures = soundness(options)?
        + programs::run(options)?
        + barriers::run(options)?
        + races::run(options);
    let wrong_chains = chains::run(options);
    if options.sample > 0 {
        precision::run(options)?;
    }
    ensure!(failures == 0, "the analysis is unsound");
    ensure!(wrong_chains == 0, "a chain of causes does not hold");
    Ok(())
}

struct Ours(Precision);

impl Analysis for Ours {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let target = Target::from_triple(Kernel::TRIPLE).expect("it is a GPU's");
        let rules = Rules::new(module, &target, self.0);
        let claims = |body: &Body| {
            let subject = rules.apply(body.function().unverified_body()?);
            let verdicts = analyze(&subject, self.0);
            Ok(Subjects::unless_divergent(
                body,
                |value| verdicts.is_divergent(value),
                |block| verdicts.is_divergent_branch(block),
            ))
        };
        bodies.iter().map(claims).collect()
    }
}

/// Gives the number of failures.
fn soundness(options: &Options) -> Result<usize> {
    let promises = [("llvm", Hierarchies::Llvm), ("full", Hierarchies::All)];
    let analyses: [&dyn Analysis; 2] = [&Ours(Precision::Llvm), &Ours(Precision::Full)];
    let mut effort = Effort::GENERATED;
    effort.seed = options.seed;
    let campaign = Campaign::new(&analyses, effort);

    #[derive(Default)]
    struct Tally {
        failures: [Vec<u64>; 2],
        beyond_reference: usize,
    }
    let record = |tally: &mut Tally, index, trial: &Trial| {
        tally.beyond_reference += usize::from(!trial.truth.has_reference());
        for (which, failures) in tally.failures.iter_mut().enumerate() {
            let findings = trial.truth.refute(&trial.claims[which], promises[which].1);
            failures.extend(findings.first().map(|_| index));
        }
    };
    let merge = |mut all: Tally, more: Tally| {
        all.beyond_reference += more.beyond_reference;
        (all.failures.iter_mut().zip(more.failures)).for_each(|(all, more)| all.extend(more));
        all
    };

    let started = Instant::now();
    let mut tally = Tally::default();
    for start in (0..options.count).step_by(ROUND as usize) {
        let end = options.count.min(start.saturating_add(ROUND));
        tally = merge(tally, campaign.run(start..end, record, merge)?);
        eprintln!("{end} kernels in {:.0?}", started.elapsed());
    }
    println!(
        "Soundness: {} kernels of seed {}, {} of them beyond the exact reference.",
        options.count, options.seed, tally.beyond_reference
    );
    for (which, failures) in tally.failures.iter().enumerate() {
        println!("Failures at {}: {}", promises[which].0, failures.len());
        for &index in failures.iter().take(options.examples.max(3)) {
            let (kernel, finding) = campaign.reduce_failure(index, which, promises[which].1)?;
            println!("\nKernel {index}: {finding}\n{}", module_text(&[kernel]));
        }
    }
    Ok(tally.failures.iter().map(Vec::len).sum())
}
