//! Generated kernels with shared arrays, on which every witness must replay and no proved pair may race.

use wavelens_oracle::survey_races;

use super::Options;

/// Gives the number of failures.
pub fn run(options: &Options) -> usize {
    let count = options.races.unwrap_or(options.programs / 5);
    let first = options.seed.wrapping_shl(32);
    let tally = survey_races(first..first.saturating_add(count));
    for failure in tally.failures.iter().take(options.examples.max(3)) {
        println!("\n{failure}");
    }
    println!("\nRaces: {count} kernels of seed {}, {tally}", options.seed);
    tally.failures.len()
}
