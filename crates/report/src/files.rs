//! Source files: how they are read, and paths that do not depend on how a file was named.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

/// An input can name any file, so a larger one is not taken for a source.
const MAX_SOURCE_BYTES: u64 = 32 << 20;

/// What the file at `path` holds, if it is a regular file of up to 32 MiB. Opening a pipe can block,
/// and a device can be endless.
pub fn read_source(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let mut bytes = Vec::new();
    let mut file = File::open(path).ok()?.take(metadata.len());
    file.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// One spelling for all the paths of a file: absolute, and without links. That of a missing file is
/// only tidied.
pub fn identity(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let tidied = || {
        Some(path_clean::clean(
            Path::new(".").canonicalize().ok()?.join(&path),
        ))
    };
    path.canonicalize().ok().or_else(tidied).unwrap_or(path)
}

/// The way from the folder `base` to `path`, each an [`identity`], with `/` between its parts.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let path = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    let parts = path.components().filter(|it| *it != Component::RootDir);
    let parts: Vec<_> = parts.map(|it| it.as_os_str().to_string_lossy()).collect();
    parts.join("/")
}
