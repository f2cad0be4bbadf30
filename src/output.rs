//! Output files.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use wavelens_driver::{is_ir_file, is_source_file, process};

/// Writes `bytes` to `path`, or to standard output if that is `-`. A file is replaced whole or not
/// at all, and never if it is a source or IR: a shell's `*` can put one after `-o`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    ensure!(
        !(path.is_file() && is_ir_file(path)),
        "{} is IR, so it is not replaced. Name another file",
        path.display()
    );
    write_ir(path, bytes)
}

/// Like [`write()`], for IR, which may replace other IR.
pub fn write_ir(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_open_as = |stream: io::Result<Handle>| {
        path.is_file() && stream.is_ok_and(|it| Handle::from_path(path).is_ok_and(|own| own == it))
    };
    let failed = || format!("cannot write {}", path.display());
    if path == Path::new("-") || is_open_as(Handle::stdout()) {
        let mut stdout = io::stdout().lock();
        return Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?);
    }
    // A device or a pipe must not be renamed over, nor a file that the shell has opened for us.
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
    if is_descriptor || is_open_as(Handle::stderr()) || (path.exists() && !path.is_file()) {
        let stream = File::options().append(true).open(path);
        return (stream.and_then(|mut it| it.write_all(bytes))).with_context(failed);
    }
    // Replace what a link points to, rather than the link.
    let real = path.canonicalize().or_else(|_| std::path::absolute(path));
    let real = real.with_context(failed)?;
    ensure!(
        !(real.is_file() && (is_source_file(path) || is_source_file(&real))),
        "{} is a source, so it is not replaced. Name another file",
        path.display()
    );
    ensure!(
        !real.metadata().is_ok_and(|it| it.permissions().readonly()),
        "{} is read-only, so it is not replaced",
        path.display()
    );
    process::uninterrupted(|| replace(&real, bytes)).with_context(failed)
}

/// Fails if writing to `path` would replace the file `input`.
pub fn spare_input(path: &Path, input: &Path) -> Result<()> {
    let file = |path: &Path| {
        (path != Path::new("-") && path.is_file()).then(|| path.canonicalize().ok())?
    };
    ensure!(
        file(path).is_none() || file(path) != file(input),
        "{} is an input. Name another file with `-o`",
        path.display()
    );
    Ok(())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // Unlike tempfile's own, a file made this way gets the usual permissions.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = path.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
