//! The chains of causes in generated kernels and programs.

use anyhow::{Context, Result};
use rayon::prelude::*;
use wavelens_oracle::internal::{ChainTally, check_chains, program_text};
use wavelens_oracle::{Kernel, module_text};

use super::Options;

pub fn run(options: &Options) -> Result<()> {
    let count = options.chains.unwrap_or(options.programs / 10);
    let check = |index| -> Result<ChainTally> {
        let kernel = module_text(&[Kernel::generate(options.seed, index)]);
        let program = program_text(options.seed, index);
        let check =
            |text: &str| check_chains(text, index % 2 == 1).with_context(|| text.to_owned());
        Ok(check(&kernel)?.merge(check(&program)?))
    };
    let tallies = (0..count).into_par_iter().map(check);
    let tally = tallies.try_reduce(ChainTally::default, |a, b| Ok(a.merge(b)))?;
    println!(
        "\nChains: {} kernels and as many programs of seed {}, no failures.",
        count, options.seed
    );
    println!("\n| Cause | Links checked |\n|---|--:|");
    (tally.kinds()).for_each(|(kind, count)| println!("| {kind} | {count} |"));
    Ok(())
}
