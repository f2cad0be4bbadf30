//! Times commands against each other, and tabulates the result.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::files;
use crate::tools::{self, Tool};

pub const GNU_TIME: Tool = Tool::new("time", "time");

pub struct Contender {
    pub label: String,
    pub command: Command,
}

pub struct Measurement {
    label: String,
    /// Ascending, and never empty.
    times: Vec<Duration>,
    peak_bytes: u64,
}

impl Measurement {
    pub fn median_seconds(&self) -> f64 {
        let count = self.times.len();
        (self.times[(count - 1) / 2] + self.times[count / 2]).as_secs_f64() / 2.0
    }
}

/// Runs the contenders in turn, so that a change in the machine's load falls on all alike.
pub fn race(mut contenders: Vec<Contender>, runs: u32) -> Result<Vec<Measurement>> {
    // Measuring memory first also warms the page cache for the timed runs.
    let mut measurements = Vec::new();
    for contender in &contenders {
        measurements.push(Measurement {
            label: contender.label.clone(),
            times: Vec::new(),
            peak_bytes: peak_bytes(&contender.command)?,
        });
    }
    for _ in 0..runs {
        for (contender, measurement) in contenders.iter_mut().zip(&mut measurements) {
            measurement
                .times
                .push(Duration::from_secs_f64(seconds(&mut contender.command)?));
        }
    }
    for measurement in &mut measurements {
        measurement.times.sort();
    }
    Ok(measurements)
}

/// Times each row's commands, run one after another. The first row is the peer's.
pub fn race_batches(input: &str, mut rows: Vec<(&str, Vec<Command>)>, runs: u32) -> Result<()> {
    let mut times = vec![Vec::new(); rows.len()];
    let mut has_peer_crashed = false;
    for _ in 0..runs {
        for (row, (_, commands)) in rows.iter_mut().enumerate() {
            let start = Instant::now();
            for command in commands {
                match command.status()?.code() {
                    Some(0 | 1) => {}
                    None if row == 0 => has_peer_crashed = true,
                    _ => bail!("{command:?} failed"),
                }
            }
            times[row].push(start.elapsed().as_secs_f64());
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    let medians: Vec<f64> = times.into_iter().map(median).collect();
    for ((label, _), median) in rows.iter().zip(&medians) {
        let speed = match has_peer_crashed {
            true => "none: the peer crashes".to_owned(),
            false => format!("{:.2}×", medians[0] / median),
        };
        println!("| {input} | {label} | {:.0} ms | {speed} |", median * 1e3);
    }
    Ok(())
}

/// The wall time of one run.
fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    tools::run(command.stdout(Stdio::null()))?;
    Ok(start.elapsed().as_secs_f64())
}

/// The largest resident set of one run.
fn peak_bytes(command: &Command) -> Result<u64> {
    let report = tempfile::NamedTempFile::new()?;
    let mut timed = GNU_TIME.command()?;
    timed
        .args(["--format=%M", "--output"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args())
        .stdout(Stdio::null());
    tools::run(&mut timed)?;
    let kibibytes: u64 = files::read_text(report.path())?
        .trim()
        .parse()
        .context("GNU time reported no peak memory")?;
    Ok(kibibytes * 1024)
}

/// A Markdown table, with ratios to the first row.
pub fn table(rows: &[Measurement]) -> String {
    let mut table = "| Command | Best | Median | Speed | Peak memory | Memory |\n".to_owned();
    table += "|---|--:|--:|--:|--:|--:|\n";
    for row in rows {
        let peer = &rows[0];
        table += &format!(
            "| `{}` | {:.0} ms | {:.0} ms | {:.1}× | {:.0} MB | {:.2}× |\n",
            row.label,
            row.times[0].as_secs_f64() * 1e3,
            row.median_seconds() * 1e3,
            peer.median_seconds() / row.median_seconds(),
            row.peak_bytes as f64 / 1e6,
            row.peak_bytes as f64 / peer.peak_bytes as f64,
        );
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_of_medians_and_relative_to_the_first_row() {
        let row = |label: &str, times: &[u64], megabytes: u64| Measurement {
            label: label.to_owned(),
            times: times.iter().copied().map(Duration::from_millis).collect(),
            peak_bytes: megabytes * 1_000_000,
        };
        let table = table(&[
            row("peer", &[900, 1000, 5000], 400),
            row("ours", &[50, 90, 110, 300], 100),
        ]);
        assert_eq!(
            table.lines().last(),
            Some("| `ours` | 50 ms | 100 ms | 10.0× | 100 MB | 0.25× |")
        );
    }
}
