//! Generated programs with barriers, on which `check` must miss nothing.

use anyhow::Result;
use wavelens_core::check::check;
use wavelens_core::{Precision, ThisThread};
use wavelens_llvm::{Module, ModuleProgram, Rules};
use wavelens_oracle::{Effort, Error, Reported, program_with_barriers, survey_barriers};

use super::Options;

fn reported(module: &Module) -> Result<Reported, Error> {
    // The executor does not know that from sm_70 on some operations let lanes off, or pair up. With
    // an unknown processor the verdicts are the same, and nothing is let off.
    let text = String::from_utf8_lossy(module.text()).replace("\"sm_", "\"unknown_");
    let module = &Module::parse(&text)?;
    let target = module.target().expect("programs name their target");
    let rules = Rules::new(module, &target, Precision::Full);
    let program = ModuleProgram::new(module, &rules).verified(false);
    let findings = check(&program, &(), &ThisThread)?.findings;
    Ok(findings
        .iter()
        .map(|f| (f.at.function, f.at.inst))
        .collect())
}

/// Gives the number of failures.
pub fn run(options: &Options) -> Result<usize> {
    let mut effort = Effort::PROGRAMS;
    effort.seed = options.seed;
    let count = options.barriers.unwrap_or(options.programs / 5);
    let tally = survey_barriers(&reported, effort, 0..count)?;
    for &index in tally.failures.iter().take(options.examples.max(3)) {
        let text = program_with_barriers(options.seed, index);
        println!("\nProgram {index} has a divergent barrier that `check` misses:\n{text}");
    }
    println!(
        "\nBarriers: {} programs of seed {}, {} failures. {} barriers were seen to diverge, {} of \
         them in callees. Of {} that were always reached together, {} are reported.",
        count,
        options.seed,
        tally.failures.len(),
        tally.divergent,
        tally.divergent_in_callees,
        tally.together,
        tally.reported_needlessly
    );
    Ok(tally.failures.len())
}
