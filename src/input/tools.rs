//! Finds LLVM's programs on PATH, and runs them.

use std::cmp::Reverse;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// For one run of a compiler. A source's size says little about its time, so this is generous.
pub const COMPILE_TIME: Duration = Duration::from_secs(600);
/// Small, so that many tools at once fit under a cap on address space.
const PIPE_STACK_BYTES: usize = 128 << 10;

/// The programs called `name` or `name-N`, each with its N: the newest first, and then in the order
/// of PATH. One without a version in its name comes last.
pub fn releases_of(name: &str) -> Vec<(Option<u32>, PathBuf)> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path)
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let mut tools: Vec<_> = entries
        .filter_map(|entry| {
            let file_name = entry.file_name();
            let suffix = file_name
                .to_str()?
                .strip_prefix(name)?
                .strip_suffix(std::env::consts::EXE_SUFFIX)?;
            let version = match suffix {
                "" => None,
                _ => Some(suffix.trim_start_matches('-').parse().ok()?),
            };
            entry.path().is_file().then(|| (version, entry.path()))
        })
        .collect();
    tools.sort_by_key(|&(version, _)| Reverse(version));
    tools
}

/// Runs `command` with `input` on its standard input, and collects what it prints. Damaged input can
/// send a tool into an endless loop, so after `limit` it is killed, with [`io::ErrorKind::TimedOut`].
pub fn run_with_input(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let streams = exchange(&mut child, input.to_vec(), limit);
    if streams.is_err() {
        child.kill()?;
    }
    let status = child.wait()?;
    let (stdout, stderr) = streams?;
    Ok(Output {
        status,
        stdout,
        stderr,
    })
}

/// Writes `input` to `child`, and reads its standard output and error to their ends.
fn exchange(child: &mut Child, input: Vec<u8>, limit: Duration) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let start = Instant::now();
    let stdin = child.stdin.take();
    // If the tool stops reading, its exit status tells why.
    in_background(move || stdin.map(|mut stdin| stdin.write_all(&input)))?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let stdout = in_background(move || read_all(stdout))?;
    let stderr = in_background(move || read_all(stderr))?;
    let finish = |stream: Receiver<io::Result<Vec<u8>>>| {
        let left = limit.saturating_sub(start.elapsed());
        stream.recv_timeout(left).unwrap_or_else(|_| {
            let message = format!("it did not end within {} s", limit.as_secs());
            Err(io::Error::new(io::ErrorKind::TimedOut, message))
        })
    };
    Ok((finish(stdout)?, finish(stderr)?))
}

fn read_all(stream: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        stream.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The thread is never joined, since the children of a killed tool can keep its pipes open.
fn in_background<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
) -> io::Result<Receiver<T>> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(PIPE_STACK_BYTES);
    thread.spawn(move || sender.send(job()).is_ok())?;
    Ok(receiver)
}
