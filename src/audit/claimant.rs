//! Whose claims `audit` and `fuzz` put to the test.

use anyhow::Result;
use clap::ValueEnum;
use rayon::prelude::*;
use wavelens_core::{Options, Precision, analyze};
use wavelens_llvm::{Body, Module, Rules, Target};
use wavelens_oracle::{Analysis, Error, External, Hierarchies, Subjects};

use crate::common::PrecisionArg;

#[derive(clap::Args)]
pub struct Claimant {
    /// Judge this command instead of wavelens. It gets a file as its last argument, and prints in
    /// LLVM's format
    #[arg(long, value_name = "COMMAND", conflicts_with = "precision")]
    against: Option<String>,

    /// Which precision of wavelens to judge
    #[arg(long, value_enum, default_value = "full")]
    precision: PrecisionArg,

    /// The cycle hierarchies under which claims must hold [default: all at `--precision full`,
    /// otherwise llvm]
    #[arg(long, value_enum)]
    hierarchies: Option<HierarchiesArg>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HierarchiesArg {
    /// The one that LLVM's search order gives
    Llvm,
    /// Those of other search orders too
    All,
}

impl Claimant {
    pub fn analysis(&self, target: Target) -> Result<Box<dyn Analysis>> {
        Ok(match &self.against {
            Some(command) => Box::new(External::new(command)?),
            None => Box::new(Ours {
                target,
                options: Precision::from(self.precision).into(),
            }),
        })
    }

    pub fn is_ours(&self) -> bool {
        self.against.is_none()
    }

    pub fn hierarchies(&self) -> Hierarchies {
        match (self.hierarchies, self.precision) {
            (Some(HierarchiesArg::All), _) => Hierarchies::All,
            (None, PrecisionArg::Full) if self.is_ours() => Hierarchies::All,
            _ => Hierarchies::Llvm,
        }
    }
}

struct Ours {
    target: Target,
    options: Options,
}

impl Analysis for Ours {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let rules = Rules::new(module, Some(&self.target), self.options);
        let claims = |body: &Body| {
            let subject = rules.apply(body.function().unverified_body()?);
            let verdicts = analyze(&subject, self.options);
            Ok(Subjects::unless_divergent(
                body,
                |value| verdicts.is_divergent(value),
                |block| verdicts.is_divergent_branch(block),
            ))
        };
        bodies.par_iter().map(claims).collect()
    }
}
