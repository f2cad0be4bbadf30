//! `cargo xtask mutate`: damaged files must end in a result or an error, soon and in little memory.

mod capped;
mod edits;
mod formats;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use formats::{Format, Sample};
use rayon::prelude::*;
use serde_json::Value;

use crate::files;
use crate::product::{self, Wavelens};

/// One in so many files is cut off. The others are mutated.
const CUT_EVERY: usize = 3;
const SUMMARY: &[&str] = &["analyze", "--summary", "--format=json"];
/// What is done with the files that can be read.
const COMMANDS: &[&[&str]] = &[
    &["analyze", "--jobs=64"],
    &["check"],
    &["analyze", "--precision=llvm", "--format=llvm"],
];

#[derive(clap::Args)]
pub struct Options {
    /// How many files of each format.
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    count: usize,

    /// Only this format (may be repeated).
    #[arg(long = "format", value_enum)]
    formats: Vec<Format>,

    /// Another seed gives other files.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    product: product::Options,
}

#[derive(Default)]
struct Tally {
    accepted: usize,
    cut_in_function: usize,
    failures: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let wavelens = Wavelens::obtain(&options.product)?;
    let formats = match &options.formats[..] {
        [] => Format::value_variants(),
        formats => formats,
    };
    let mut failures = 0;
    println!("| Format | Samples | Files | Read | Cut in a function | Failures |");
    println!("|---|---:|---:|---:|---:|---:|");
    for &format in formats {
        let samples = format.samples()?;
        ensure!(!samples.is_empty(), "there is no sample of {format:?}");
        let trial = Trial {
            wavelens: &wavelens,
            format,
            samples: &samples,
            seed: options.seed,
        };
        trial.check_samples()?;
        let (count, size) = (options.count, format.files_per_run());
        let batches = (0..count.div_ceil(size)).into_par_iter();
        let batches = batches.map(|it| trial.batch(it * size..count.min((it + 1) * size)));
        let tallies: Vec<Tally> = batches.collect::<Result<_>>()?;
        let sum = |part: fn(&Tally) -> usize| tallies.iter().map(part).sum::<usize>();
        (tallies.iter().flat_map(|it| &it.failures)).for_each(|failure| eprintln!("{failure}"));
        let failed = sum(|it| it.failures.len());
        println!(
            "| {format:?} | {} | {count} | {} | {} | {failed} |",
            samples.len(),
            sum(|it| it.accepted),
            sum(|it| it.cut_in_function),
        );
        failures += failed;
    }
    ensure!(failures == 0, "{failures} files failed");
    Ok(())
}

struct Trial<'a> {
    wavelens: &'a Wavelens,
    format: Format,
    samples: &'a [Sample],
    seed: u64,
}

impl Trial<'_> {
    /// Unless the samples can be read as they are, refusing their mutations shows nothing.
    fn check_samples(&self) -> Result<()> {
        self.samples.par_iter().try_for_each(|sample| {
            let folder = tempfile::tempdir()?;
            let path = self.write(folder.path(), 0, sample, &sample.bytes)?;
            let mut tally = Tally::default();
            let accepted = self.accepted(&[path], folder.path(), &mut tally)?;
            let (name, ending) = (sample.path.display(), tally.failures.concat());
            ensure!(accepted.len() == 1, "cannot read {name}. {ending}");
            Ok(())
        })
    }

    fn write(&self, folder: &Path, index: usize, sample: &Sample, bytes: &[u8]) -> Result<PathBuf> {
        let name = format!("{}-{index}.{}", self.seed, sample.extension());
        let path = folder.join(name);
        fs::write(&path, bytes)?;
        Ok(path)
    }

    fn batch(&self, indices: Range<usize>) -> Result<Tally> {
        let folder = tempfile::tempdir()?;
        let (mut paths, mut cut_in_function) = (Vec::new(), Vec::new());
        let is_followed = indices.start < self.format.num_followed();
        for index in indices {
            let mut random = Rng::with_seed(self.seed.rotate_left(32) ^ index as u64).fork();
            let sample = &self.samples[random.usize(..self.samples.len())];
            // A binary that is cut inside a word is too easy to refuse.
            let unit = if self.format.is_text() || random.u8(..8) == 0 {
                1
            } else {
                4
            };
            let length = random.usize(..sample.bytes.len()) / unit * unit;
            let cut = (index % CUT_EVERY == 0).then_some(length);
            let bytes = match cut {
                Some(length) => sample.bytes[..length].to_vec(),
                None => edits::mutate(&sample.bytes, self.format.is_text(), &mut random),
            };
            let path = self.write(folder.path(), index, sample, &bytes)?;
            if cut.is_some_and(|length| self.format.is_in_function(&sample.bytes, length)) {
                cut_in_function.push(path.clone());
            }
            paths.push(path);
        }
        let mut tally = Tally::default();
        let accepted = self.accepted(&paths, folder.path(), &mut tally)?;
        (tally.accepted, tally.cut_in_function) = (accepted.len(), cut_in_function.len());
        for path in accepted.iter().filter(|it| cut_in_function.contains(it)) {
            tally.fail(path, "it is cut off inside a function, yet was read")?;
        }
        for words in COMMANDS
            .iter()
            .filter(|_| is_followed && !accepted.is_empty())
        {
            self.outputs(words, &accepted, folder.path(), &mut tally)?;
        }
        Ok(tally)
    }

    /// Those of `paths` that give a result.
    fn accepted(
        &self,
        paths: &[PathBuf],
        folder: &Path,
        tally: &mut Tally,
    ) -> Result<Vec<PathBuf>> {
        let mut accepted = Vec::new();
        for output in self.outputs(SUMMARY, paths, folder, tally)? {
            let json: Value = serde_json::from_slice(&output).context("the output is no JSON")?;
            let files = json["files"]
                .as_array()
                .context("the output has no files")?;
            let good = files.iter().filter(|file| file["error"].is_null());
            accepted.extend(good.filter_map(|file| file["path"].as_str().map(PathBuf::from)));
        }
        Ok(accepted)
    }

    /// Gives all of `paths` to one process, and if that goes wrong, each to its own.
    fn outputs(
        &self,
        words: &[&str],
        paths: &[PathBuf],
        folder: &Path,
        tally: &mut Tally,
    ) -> Result<Vec<Vec<u8>>> {
        if let Ok(output) = capped::run(self.wavelens, words, paths, folder)? {
            return Ok(vec![output]);
        }
        let mut outputs = Vec::new();
        for path in paths.chunks(1) {
            match capped::run(self.wavelens, words, path, folder)? {
                Ok(output) => outputs.push(output),
                Err(ending) => tally.fail(&path[0], &format!("`{}`: {ending}", words.join(" ")))?,
            }
        }
        Ok(outputs)
    }
}

impl Tally {
    /// Keeps the file, since its folder will go.
    fn fail(&mut self, path: &Path, problem: &str) -> Result<()> {
        let folder = files::workspace_root().join("target/mutate");
        let kept = folder.join(path.file_name().unwrap_or_default());
        files::write_atomically(&kept, fs::read(path)?)?;
        self.failures.push(format!("{}: {problem}", kept.display()));
        Ok(())
    }
}
