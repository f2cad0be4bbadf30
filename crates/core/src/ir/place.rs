//! Places in the source files that a function was compiled from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Place {
    /// The file's path, as the compiler recorded it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// Counted in bytes from 1, or 0 if it is not known.
    pub column: u32,
    /// The name in the source of the function that the place lies in, if it is known.
    pub function: Option<Arc<str>>,
    /// The folder that the compiler ran in, if it recorded one.
    pub directory: Option<Arc<str>>,
    /// The checksum of the file as it was compiled, if the compiler recorded one.
    pub md5: Option<[u8; 16]>,
}

impl Place {
    /// A place in no known function.
    pub fn new(file: impl Into<Arc<str>>, line: u32, column: u32) -> Self {
        Self {
            file: file.into(),
            line,
            column,
            function: None,
            directory: None,
            md5: None,
        }
    }

    /// The file's path, from its [directory](Self::directory) if it is relative.
    pub fn path(&self) -> PathBuf {
        Path::new(self.directory.as_deref().unwrap_or_default()).join(&*self.file)
    }
}
