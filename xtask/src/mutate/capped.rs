//! Runs the product within limits on time and address space.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::product::Wavelens;
use crate::tools;

const TIME: Duration = Duration::from_secs(10);
/// In KiB: just under 2 GB.
const CAP: &str = "ulimit -v 1953125 && exec \"$@\"";

/// The standard output of a run that ended in a result or an error, or else how it ended.
pub type Ending = std::result::Result<Vec<u8>, String>;

/// Runs `words` on `files`. `folder` takes the streams.
pub fn run(
    wavelens: &Wavelens,
    words: &[&str],
    files: &[PathBuf],
    folder: &Path,
) -> Result<Ending> {
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.join(name));
    let mut child = Command::new("sh")
        .args(["-c", CAP, "sh"])
        .arg(wavelens.command("").get_program())
        .args(words)
        .args(files)
        .stdin(Stdio::null())
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?)
        .spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > TIME {
            child.kill()?;
            child.wait()?;
            return Ok(Err(format!("no end after {TIME:?}")));
        }
        std::thread::sleep(Duration::from_millis(3));
    };
    let stderr = fs::read(stderr)?;
    Ok(match status.code() {
        Some(0 | 1) => Ok(fs::read(stdout)?),
        Some(2) if !stderr.is_empty() => Ok(fs::read(stdout)?),
        _ => Err(format!("{status}\n{}", tools::excerpt(&stderr))),
    })
}
