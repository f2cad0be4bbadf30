//! Machine IR: its corpora, and verdicts beside `llc-22`'s.

mod additions;
mod printout;
mod verdicts;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub use verdicts::compare as compare_printouts;

use crate::compare::tally::Tally;
use crate::product::Wavelens;
use crate::{corpus, files, tools};

/// The corpus of LLVM IR that these are compiled from.
const SOURCE: &str = "darktable-O2";
/// Each corpus, with the flags that stop `llc` at its stage.
const STAGES: [(&str, &[&str]); 3] = [
    ("mir-generic", &["-global-isel", "-stop-after=irtranslator"]),
    ("mir-banks", &["-global-isel", "-stop-after=regbankselect"]),
    ("mir-selected", &["-stop-after=finalize-isel"]),
];
/// The cycles are printed too, since additions are judged under LLVM's own hierarchy.
pub const PRINTERS: &str = "print-machine-cycles,print-machine-uniformity";
/// Starts the answer for a file that `llc-22` cannot read.
const REFUSED: &str = "REFUSED ";

pub fn corpora() -> [&'static str; 3] {
    STAGES.map(|(name, _)| name)
}

pub fn llc() -> Result<Command> {
    let mut command = tools::LLC.command()?;
    command.args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"]);
    Ok(command)
}

/// Builds the files that are out of date. Says of each file whether it was.
pub fn build_corpora() -> Result<Vec<bool>> {
    let root = corpus::root()?;
    let modules = files::find(&corpus::built(SOURCE)?, "ll")?;
    let jobs = STAGES
        .iter()
        .flat_map(|stage| modules.iter().map(move |module| (stage, module)));
    let build = |((name, flags), module): (&(&str, &[&str]), &PathBuf)| {
        let file = module.file_name().context("a module has a name")?;
        let mut command = llc()?;
        // The file records the path that it was made from.
        command.current_dir(root.join(SOURCE));
        command.args(*flags).arg(file).args(["-o", "-"]);
        let output = root.join(name).join(file).with_extension("mir");
        let inputs = [tools::LLC.path()?, module.clone()];
        files::refresh(&output, &format!("{command:?}"), &inputs, || {
            Ok(tools::run(&mut command)?.stdout)
        })
    };
    jobs.par_bridge().map(build).collect()
}

/// Copies `file` into `folder`, without the `mmra` operands that `llc-22` writes but cannot read.
/// They stand on fences, and bear on no verdict.
pub fn readable_copy(file: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join(file.file_name().context("a file has a name")?);
    fs::write(&copy, without_mmra(&files::read_text(file)?))?;
    Ok(copy)
}

fn without_mmra(text: &str) -> String {
    let mut pieces = text.split(", mmra !");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    result.extend(pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())));
    result
}

/// The largest file of all the stages.
pub fn largest_file() -> Result<PathBuf> {
    let mut sizes = Vec::new();
    for name in corpora() {
        for file in files::find(&corpus::built(name)?, "mir")? {
            sizes.push((fs::metadata(&file)?.len(), file));
        }
    }
    let largest = sizes.into_iter().max();
    Ok(largest
        .context("there is no Machine IR: run `cargo xtask corpus`")?
        .1)
}

pub fn compare(corpus: &str, wavelens: &Wavelens) -> Result<Tally> {
    let root = corpus::root()?;
    let all = files::find(&corpus::built(corpus)?, "mir")?;
    ensure!(
        !all.is_empty(),
        "{corpus} is empty: run `cargo xtask corpus`"
    );
    let tallies: Vec<Tally> = all
        .par_iter()
        .map(|file| compare_file(&root, file, wavelens))
        .collect::<Result<_>>()?;
    Ok(tallies.into_iter().collect())
}

fn compare_file(root: &Path, file: &Path, wavelens: &Wavelens) -> Result<Tally> {
    let relative = file.strip_prefix(root)?;
    let name = relative.display().to_string();
    let answer = root.join("answers").join(relative).with_extension("txt");
    let inputs = [file.to_owned(), tools::LLC.path()?];
    files::refresh(&answer, PRINTERS, &inputs, || ask_llvm(file))?;

    let mut analyze = wavelens.command("analyze");
    analyze
        .args(["--precision=llvm", "--format=llvm"])
        .arg(file);
    let answer = files::read_text(&answer)?;
    let mut tally = Tally::default();
    match (tools::run(&mut analyze), answer.strip_prefix(REFUSED)) {
        (Err(error), _) => tally.failures.push(format!("{name}: {error}")),
        (Ok(_), Some(why)) => tally.notes.push(format!(
            "{name}: analysed, but llc-22 cannot read it: {why}"
        )),
        (Ok(ours), None) => {
            let ours = without_mmra(&String::from_utf8(ours.stdout)?);
            tally = verdicts::compare(&name, &ours, &answer)?;
        }
    }
    Ok(tally)
}

fn ask_llvm(file: &Path) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    // LLVM writes word by word, and a pipe would wake its reader for each.
    let printout = scratch.path().join("printout");
    let mut command = llc()?;
    command
        .args([&format!("-run-pass={PRINTERS}"), "-filetype=null"])
        .arg(readable_copy(file, scratch.path())?)
        .stdout(Stdio::null())
        .stderr(File::create(&printout)?);
    let result = tools::run(&mut command);
    let printed = files::read_text(&printout)?;
    // Its verifier rejects some of what it wrote. Any other failure must not be kept.
    if let Some(fault) = printed
        .lines()
        .find(|line| line.starts_with("*** Bad machine code"))
    {
        return Ok(format!("{REFUSED}{}", fault.trim_matches(['*', ' '])).into_bytes());
    }
    result
        .with_context(|| format!("{}: {}", file.display(), tools::excerpt(printed.as_bytes())))?;
    Ok(printed.into_bytes())
}
