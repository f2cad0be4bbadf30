//! The spellings of paths.

use std::path::{Component, Path, PathBuf};

use wavelens_report::files::identity;

/// `path` as a report should show it: from the current folder if it lies below that.
pub fn shortest(path: &Path) -> PathBuf {
    // A link may give a file the name that tells its language, or the folder of its includes.
    let has_detour = path.components().any(|it| it == Component::ParentDir);
    let path = match has_detour {
        true => identity(path),
        false => path.components().collect(),
    };
    let here = std::env::current_dir().unwrap_or_default();
    match (path.strip_prefix(here).or_else(|_| path.strip_prefix("."))).unwrap_or(&path) {
        rest if rest.as_os_str().is_empty() => ".".into(),
        rest => rest.to_owned(),
    }
}
