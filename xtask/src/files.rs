//! Where things lie, and how they are written.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The root of the checkout.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies inside the workspace")
}

/// Replaces `path` in one step, so that an interrupted run leaves no partial file.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("the path has no folder")?;
        fs::create_dir_all(folder)?;
        // A plain file in a temporary folder gets the usual permissions; a temporary file does not.
        let staging = tempfile::tempdir_in(folder)?;
        let staged = staging.path().join("staged");
        fs::write(&staged, contents)?;
        Ok(fs::rename(staged, path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes what `make` returns to `output`, unless the same recipe and inputs made the file that is
/// there. Says whether it wrote.
pub fn refresh(
    output: &Path,
    recipe: &str,
    inputs: &[PathBuf],
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<bool> {
    let mut stamp = format!("{recipe}\n");
    for input in inputs {
        let metadata =
            fs::metadata(input).with_context(|| format!("cannot read {}", input.display()))?;
        writeln!(stamp, "{} {:?}", metadata.len(), metadata.modified()?)?;
    }
    let stamp_path = output.with_extension("stamp");
    if output.exists() && fs::read_to_string(&stamp_path).is_ok_and(|old| old == stamp) {
        return Ok(false);
    }
    write_atomically(output, make()?)?;
    write_atomically(&stamp_path, stamp)?;
    Ok(true)
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The files with this extension anywhere under `folder`, sorted.
pub fn find(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    find_by(folder, |actual| actual == extension)
}

/// The files with a wanted extension anywhere under `folder`, sorted.
pub fn find_by(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries =
            fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))?;
        for entry in entries {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                pending.push(path);
            } else if path
                .extension()
                .and_then(OsStr::to_str)
                .is_some_and(&is_wanted)
            {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}
