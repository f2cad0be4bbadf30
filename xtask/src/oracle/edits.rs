//! Random sequences of edits, which the owned verdicts must follow.

use std::time::Instant;

use anyhow::{Result, ensure};
use wavelens_oracle::edits::{Count, survey, trace};

fn row(name: &str, counts: [Count; 2]) {
    let cells = counts.map(|count| {
        let share = |part| 100.0 * part as f64 / count.all.max(1) as f64;
        format!("{:.1}% | {:.1}%", share(count.exact), share(count.in_place))
    });
    let all = counts[0].all + counts[1].all;
    println!("| {name} | {all} | {} | {} |", cells[0], cells[1]);
}

pub fn run(seed: u64, count: u64, examples: usize) -> Result<()> {
    let started = Instant::now();
    let tally = survey(seed, 0..count);
    for &number in tally.failures.iter().take(examples.max(1)) {
        println!("Sequence {number}: {}\n", trace(seed, number));
    }
    if tally.failures.len() > examples.max(1) {
        println!("All that fail: {:?}\n", tally.failures);
    }
    println!(
        "Edits: {count} sequences of seed {seed} in {:.0?}, {} with an irreducible cycle. {} failures.\n",
        started.elapsed(),
        tally.irreducible,
        tally.failures.len()
    );
    println!("| Update | Count | Exact | and in place | Exact at a low effort | and in place |");
    println!("|---|--:|--:|--:|--:|--:|");
    tally.updates().for_each(|(name, counts)| row(name, counts));
    row("whole sequences", tally.sequences);
    println!("\n| Function, at a low effort | Updates | In place | Uniform values that are kept |");
    println!("|---|--:|--:|--:|");
    for (name, it) in tally.sorts() {
        let share = |part, all: u64| 100.0 * part as f64 / all.max(1) as f64;
        let (in_place, kept) = (share(it.in_place, it.updates), share(it.kept, it.uniform));
        println!("| {name} | {} | {in_place:.1}% | {kept:.1}% |", it.updates);
    }
    ensure!(
        tally.failures.is_empty(),
        "updated verdicts disagree with a fresh run"
    );
    Ok(())
}
