//! Files that a run leaves out.

/// Why a file is left out when a folder holds it. For a file that the user names, it is an error.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct LeftOut {
    /// A sentence that names the file.
    pub message: String,
    /// A short phrase for the file's kind, by which a summary counts.
    pub kind: &'static str,
    /// What to do about it, if the file may hide a bug.
    pub help: Option<String>,
    /// Whether another machine may well check it, since only a tool or the file's contents are missing.
    pub is_unavailable: bool,
}

impl LeftOut {
    /// A file that holds no GPU code.
    pub fn harmless(kind: &'static str, message: String) -> Self {
        let help = None;
        Self {
            message,
            kind,
            help,
            is_unavailable: false,
        }
    }

    /// A file that may hold GPU code.
    pub fn unchecked(kind: &'static str, message: String, help: impl Into<String>) -> Self {
        let help = Some(help.into());
        Self {
            message,
            kind,
            help,
            is_unavailable: false,
        }
    }

    /// Like [`Self::unchecked`], for a file that [is unavailable](Self::is_unavailable).
    pub fn unavailable(kind: &'static str, message: String, help: impl Into<String>) -> Self {
        Self {
            is_unavailable: true,
            ..Self::unchecked(kind, message, help)
        }
    }
}
