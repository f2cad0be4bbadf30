//! How the time and the memory of each command grow with a program.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::inputs::{Input, Sample};
use super::programs::Axis;
use super::usage::{self, Usage};
use crate::product::Wavelens;

/// How much ten times the input may cost.
const MAX_TIME_GROWTH: f64 = 15.0;
const MAX_MEMORY_GROWTH: f64 = 12.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
enum Job {
    Analyze,
    Check,
    /// `check --format sarif`
    Sarif,
    Advise,
    Explain,
    Graph,
    Report,
    Audit,
    /// `opt`, or `llc` on Machine IR
    Opt,
}

impl Job {
    fn takes(self, input: Input, axis: Axis) -> bool {
        let takes_folder = matches!(
            self,
            Self::Analyze | Self::Check | Self::Sarif | Self::Advise
        );
        (takes_folder || axis != Axis::Files)
            && match self {
                Self::Check | Self::Sarif | Self::Advise => input != Input::MachineIr,
                Self::Audit => input == Input::LlvmIr,
                Self::Opt => matches!(input, Input::LlvmIr | Input::MachineIr),
                _ => true,
            }
    }

    fn line(self, input: Input) -> &'static str {
        match self {
            Self::Analyze => "analyze FILE",
            Self::Check => "check FILE",
            Self::Sarif => "check --format sarif FILE",
            Self::Advise => "advise FILE",
            Self::Explain => "explain FILE QUESTION",
            Self::Graph => "graph FILE",
            Self::Report => "report -o - FILE",
            Self::Audit => "audit --runs 2 --min-tested 0 FILE",
            Self::Opt if input == Input::MachineIr => {
                "llc -passes=print<machine-uniformity> -o - FILE"
            }
            Self::Opt => "opt -passes=wavelens-scalarize,print<uniformity> -S -o - FILE",
        }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Grow only programs of these kinds.
    #[arg(long = "input", value_name = "NAME", value_delimiter = ',')]
    inputs: Vec<Input>,
    /// Grow them only along these axes.
    #[arg(long = "axis", value_name = "NAME", value_delimiter = ',')]
    axes: Vec<Axis>,
    /// Run these commands [default: all, but only analyze and check where each run starts a compiler]
    #[arg(long = "command", value_name = "NAME", value_delimiter = ',')]
    jobs: Vec<Job>,
    /// The size of the smaller program. The larger has ten times as much.
    #[arg(long, default_value_t = 250, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    size: u16,
}

/// One command on a small and a large program.
struct Cell {
    start_up: Usage,
    small: Usage,
    large: Usage,
}

impl Cell {
    /// Start-up would hide growth, so it is taken off. At least half of the smaller time stays, since
    /// the difference of two nearly equal times is mostly noise.
    fn time_growth(&self) -> f64 {
        let start_up = self.start_up.seconds.min(self.small.seconds / 2.0);
        (self.large.seconds - start_up) / (self.small.seconds - start_up)
    }

    fn memory_growth(&self) -> f64 {
        self.large.peak_bytes / self.small.peak_bytes
    }

    fn is_within_limits(&self) -> bool {
        self.time_growth() <= MAX_TIME_GROWTH && self.memory_growth() <= MAX_MEMORY_GROWTH
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_within_limits() { "" } else { "**" };
        let (time, memory) = (self.time_growth(), self.memory_growth());
        let seconds = self.large.seconds;
        write!(out, "{mark}{time:.1}× / {memory:.1}×{mark}, {seconds:.2} s")
    }
}

fn name(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("none is hidden");
    value.get_name().to_owned()
}

/// Those that were asked for, or else all.
fn wanted<T: ValueEnum + PartialEq>(asked: &[T]) -> Vec<T> {
    let all = T::value_variants().iter().cloned();
    Vec::from_iter(all.filter(|it| asked.is_empty() || asked.contains(it)))
}

pub fn run(options: &Options, wavelens: &Wavelens, runs: u32, folder: &Path) -> Result<()> {
    let jobs = wanted(&options.jobs);
    let names = Vec::from_iter(jobs.iter().copied().map(name));
    println!(
        "\n### Growth of the commands\n\nEach cell has the growth of CPU time, less start-up, and \
         of memory for ten times the input, and then the larger time. None counts a compiler.\n\n\
         | Input | Axis | Size | `{}` | Compiler |\n|---|---|{}",
        names.join("` | `"),
        "--:|".repeat(jobs.len() + 2)
    );
    let (mut count, mut misses) = (0, Vec::new());
    for input in wanted(&options.inputs) {
        let generate = |axis, size| {
            let folder = folder.join(format!("{}-{}-{size}", name(input), name(axis)));
            input.generate(axis, size, &folder)
        };
        let mut bench = Bench {
            wavelens,
            input,
            runs,
            least: generate(Axis::Findings, 1)?,
            start_ups: HashMap::new(),
        };
        let is_due = |job| {
            !(options.jobs.is_empty() && input.needs_compiler())
                || matches!(job, Job::Analyze | Job::Check)
        };
        for axis in wanted(&options.axes)
            .into_iter()
            .filter(|&it| input.has(it))
        {
            let size = input.size(axis, options.size.into());
            let row = format!("{} | {}", name(input), name(axis));
            let samples = match [size, 10 * size].map(|it| generate(axis, it)) {
                [Ok(small), Ok(large)] => [small, large],
                [Err(error), _] | [_, Err(error)] => {
                    count += 1;
                    misses.push(format!("{row}: no input: {error:#}"));
                    continue;
                }
            };
            let mut compiler = samples.each_ref().map(|it| it.compiler_seconds);
            print!("| {row} | {size} |");
            for &job in &jobs {
                if !(job.takes(input, axis) && is_due(job)) {
                    print!(" |");
                    continue;
                }
                count += 1;
                let cell = bench.cell(job, &samples)?;
                match &cell {
                    Ok(cell) => print!(" {cell} |"),
                    Err(_) => print!(" **failed** |"),
                }
                if let Some(cell) = cell
                    .as_ref()
                    .ok()
                    .filter(|_| input.needs_compiler() || input == Input::Wgsl)
                {
                    compiler = [cell.small.other_seconds, cell.large.other_seconds];
                }
                let miss = cell.map(|it| (!it.is_within_limits()).then(|| it.to_string()));
                let miss = miss.unwrap_or_else(Some);
                misses.extend(miss.map(|it| format!("{row} | {}: {it}", name(job))));
            }
            match compiler {
                [_, 0.0] => println!(" |"),
                [small, large] => println!(" {small:.2} s, {large:.2} s |"),
            }
        }
    }
    println!(
        "\n{} of {count} cells are within {MAX_TIME_GROWTH}× in time and {MAX_MEMORY_GROWTH}× in memory.",
        count - misses.len()
    );
    misses.iter().for_each(|it| println!("- {it}"));
    Ok(())
}

/// At work on one kind of input.
struct Bench<'a> {
    wavelens: &'a Wavelens,
    input: Input,
    runs: u32,
    /// The smallest program with a finding. What a command costs on it counts as start-up.
    least: Sample,
    start_ups: HashMap<Job, Usage>,
}

impl Bench<'_> {
    /// Each cost is the least of its runs. A cell beyond the limits has both its programs run again,
    /// up to `runs` times in all, unless it is too far off for noise. The inner error is a failed run's.
    fn cell(&mut self, job: Job, [small, large]: &[Sample; 2]) -> Result<Result<Cell, String>> {
        // Short runs vary most, and cost little unless a compiler has to start.
        let short_runs = if self.input.needs_compiler() { 1 } else { 3 };
        let mut cell = None::<Cell>;
        for _ in 0..self.runs {
            let known = self.start_ups.get(&job).copied();
            let start_up = match known.filter(|_| cell.is_none()) {
                Some(known) => Ok(known),
                None => self.measure(job, &self.least, 3, known)?,
            };
            let small = self.measure(job, small, short_runs, cell.as_ref().map(|it| it.small))?;
            let large = self.measure(job, large, 1, cell.as_ref().map(|it| it.large))?;
            let new = match (start_up, small, large) {
                (Ok(start_up), Ok(small), Ok(large)) => cell.insert(Cell {
                    start_up,
                    small,
                    large,
                }),
                (Err(why), ..) | (_, Err(why), _) | (.., Err(why)) => return Ok(Err(why)),
            };
            self.start_ups.insert(job, new.start_up);
            if new.is_within_limits() || new.time_growth() > 2.0 * MAX_TIME_GROWTH {
                break;
            }
        }
        Ok(Ok(cell.expect("there is at least one run")))
    }

    /// The least of `known` and of what `runs` more runs cost.
    fn measure(
        &self,
        job: Job,
        sample: &Sample,
        runs: u32,
        mut known: Option<Usage>,
    ) -> Result<Result<Usage, String>> {
        let mut words = job.line(self.input).split(' ');
        let mut command = self.wavelens.command(words.next().unwrap_or_default());
        for word in words {
            match word {
                "FILE" => command.arg(&sample.path),
                "QUESTION" => command.args(&sample.question),
                _ => command.arg(word),
            };
        }
        for _ in 0..runs {
            let usage = match usage::measure(&command)? {
                Ok(usage) => usage,
                failure => return Ok(failure),
            };
            ensure!(usage.seconds > 0.0, "{command:?} has not logged its cost");
            known = Some(known.map_or(usage, |it| it.least(usage)));
        }
        Ok(Ok(known.expect("there is at least one run")))
    }
}
