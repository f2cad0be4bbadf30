//! The CPU time and the memory of one run under caps, which a busy machine changes little.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::measure::GNU_TIME;
use crate::{files, tools};

/// Each process gets 4 GB of address space, in KiB, and 20 s of CPU time.
const CAPS: &str = "ulimit -v 3906250 && ulimit -t 20 && exec \"$@\"";

#[derive(Clone, Copy)]
pub struct Usage {
    /// Those of wavelens itself.
    pub seconds: f64,
    pub peak_bytes: f64,
    /// Those of all other programs and of naga, to a hundredth.
    pub other_seconds: f64,
}

impl Usage {
    /// Whatever else the machine does can only add to a cost.
    pub fn least(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.min(other.seconds),
            peak_bytes: self.peak_bytes.min(other.peak_bytes),
            other_seconds: self.other_seconds.min(other.other_seconds),
        }
    }
}

/// Runs `command` on one thread. The inner error says why it gave no result. Findings are a result.
pub fn measure(command: &Command) -> Result<Result<Usage, String>> {
    let report = tempfile::NamedTempFile::new()?;
    let mut timed = GNU_TIME.command()?;
    timed
        .args(["--quiet", "--format=%U %S", "--output"])
        .arg(report.path())
        .args(["sh", "-c", CAPS, "sh"])
        .arg(command.get_program())
        .args(command.get_args())
        .env("RAYON_NUM_THREADS", "1")
        .env("WAVELENS_LOG", "wavelens::usage=info")
        .stdout(Stdio::null());
    let output = tools::output(&mut timed)?;
    let (own, status) = (own_cost(&output.stderr), output.status);
    // LLVM's tools, and so their stand-ins, end with 1 after any error.
    let mut lines = output.stderr.split(|&it| it == b'\n');
    let has_error = lines.any(|it| it.starts_with(b"error"));
    if !(status.success() || status.code() == Some(1) && own.is_some() && !has_error) {
        return Ok(Err(format!("{status}: {}", tools::excerpt(&output.stderr))));
    }
    let report = files::read_text(report.path())?;
    let all = report.split_whitespace().map(str::parse::<f64>);
    let all: Result<f64, _> = all.sum();
    let (seconds, peak_bytes) = own.unwrap_or_default();
    Ok(Ok(Usage {
        seconds,
        peak_bytes,
        other_seconds: (all.context("GNU time reported no time")? - seconds).max(0.0),
    }))
}

/// The seconds and the bytes that wavelens logs last, less the seconds that it has logged for naga.
fn own_cost(stderr: &[u8]) -> Option<(f64, f64)> {
    let stderr = String::from_utf8_lossy(stderr);
    let words = stderr.rsplit_once("own cost: ")?.1.split(' ');
    let mut numbers = words.filter_map(|it| it.parse::<f64>().ok());
    let of_naga = stderr.split("naga's part: ").skip(1);
    let of_naga = of_naga.filter_map(|it| it.split(' ').next()?.parse::<f64>().ok());
    Some((
        numbers.next()? - of_naga.sum::<f64>(),
        numbers.next()? * 1024.0,
    ))
}

#[test]
fn the_last_line_of_the_log_has_the_cost() {
    let log =
        b"note: 3\n[INFO  wavelens::usage] own cost: 0.250000 s of CPU time, 2 kB at the peak\n";
    assert_eq!(own_cost(log), Some((0.25, 2048.0)));
    let parts = b"naga's part: 0.125 s\nnaga's part: 0.0625 s\n";
    assert_eq!(
        own_cost(&[&parts[..], log].concat()),
        Some((0.0625, 2048.0))
    );
    assert_eq!(own_cost(b"note: 3\n"), None);
}
