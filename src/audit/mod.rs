//! `wavelens audit`: runs a file's functions, and lists what was called uniform though it differed.

mod claimant;
mod progress;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use rayon::prelude::*;
use wavelens_llvm::{Body, Function, Module};
use wavelens_oracle::{Effort, Finding, Hierarchies, Observation, Subjects, Truth};

pub use self::claimant::Claimant;
pub use self::progress::Progress;
use crate::common::Process;
use crate::llvm_input::{Selection, map_definitions};
use crate::source::Source;

/// Functions between two looks at the progress.
const ROUND: usize = 128;

#[derive(clap::Args)]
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

    /// Name the claims that no run could check
    #[arg(long)]
    list_not_executed: bool,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    process: Process,
}

/// What became of the claims about one function.
struct Outcome {
    refuted: Vec<Finding>,
    agreed: usize,
    not_executed: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        self.process.start()?;
        let source = Source::open(&self.file)?;
        let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
        let bodies = map_definitions(&module, Function::body);
        let mut bodies = bodies.map_err(|error| source.locate(error))?;
        let target = self.selection.target(&source, module.triple())?;
        let name = |body: &Body| body.function().name().into_owned();
        let names: Vec<_> = bodies.iter().map(name).collect();
        self.selection.check_found(&names)?;
        bodies.retain(|body| self.selection.includes(&body.function().name()));
        let claims = self.claimant.analysis(target)?.claims(&module, &bodies)?;

        let mut progress = Progress::new(bodies.len() as u64, "functions");
        let mut outcomes = Vec::new();
        for (bodies, claims) in bodies.chunks(ROUND).zip(claims.chunks(ROUND)) {
            let functions = bodies.par_iter().zip(claims).with_max_len(1);
            outcomes.par_extend(functions.map(|(body, claims)| self.audit(body, claims)));
            progress.show(outcomes.len() as u64);
        }
        drop(progress);

        let mut out = io::stdout().lock();
        let (mut refuted, mut agreed, mut not_executed) = (0, 0, 0);
        for (body, outcome) in bodies.iter().zip(&outcomes) {
            let name = name(body);
            let name = String::from_utf8_lossy(&name);
            for finding in &outcome.refuted {
                writeln!(out, "@{name}: {finding}\n")?;
            }
            if self.list_not_executed && !outcome.not_executed.is_empty() {
                let list = outcome.not_executed.join(", ");
                writeln!(out, "@{name}: not executed: {list}\n")?;
            }
            refuted += outcome.refuted.len();
            agreed += outcome.agreed;
            not_executed += outcome.not_executed.len();
        }
        writeln!(
            out,
            "Claims of uniformity: {refuted} refuted, {agreed} agreed, {not_executed} not executed."
        )?;
        Ok(u8::from(refuted > 0).into())
    }

    fn audit(&self, body: &Body, claims: &Subjects) -> Outcome {
        let hierarchies = self.claimant.hierarchies();
        let mut effort = Effort::REAL;
        (effort.seed, effort.runs) = (self.seed, self.runs.get());
        if hierarchies == Hierarchies::Llvm {
            effort.max_hierarchies = 1;
        }
        let truth = Truth::new(body, effort);
        let mut outcome = Outcome {
            refuted: truth.refute(claims, hierarchies),
            agreed: 0,
            not_executed: Vec::new(),
        };
        // The analysis may know arithmetic that is opaque to the exact reference.
        outcome.refuted.retain(|finding| finding.witness.is_some());
        let refuted: Subjects = outcome.refuted.iter().map(|f| f.subject).collect();
        let subjects = truth.subjects();
        for subject in subjects.filter(|&s| claims.contains(s) && !refuted.contains(s)) {
            match truth.observation(subject, hierarchies) {
                Observation::Agreed => outcome.agreed += 1,
                _ => outcome.not_executed.push(truth.name(subject)),
            }
        }
        outcome
    }
}
