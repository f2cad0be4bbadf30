//! Output files.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Writes `bytes` to `path`, or to standard output if that is `-`. A file is replaced whole or not
/// at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path == Path::new("-") {
        let mut stdout = io::stdout().lock();
        return Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?);
    }
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Fails if writing to `path` would replace the file `input`.
pub fn spare_input(path: &Path, input: &Path) -> Result<()> {
    let file = |path: &Path| {
        (path != Path::new("-") && path.is_file()).then(|| path.canonicalize().ok())?
    };
    ensure!(
        file(path).is_none() || file(path) != file(input),
        "{} is the input. Name another file with `-o`",
        path.display()
    );
    Ok(())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        // A device or a pipe must not be renamed over.
        return std::fs::write(path, bytes);
    }
    // Replace what a link points to, rather than the link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // Unlike tempfile's own, a file made this way gets the usual permissions.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
