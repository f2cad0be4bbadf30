//! The error of campaigns and surveys.

/// Why claims could not be judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The analysis failed, or its answer could not be understood.
    #[error("{0}")]
    Analysis(String),
    /// A function could not be read.
    #[error(transparent)]
    Syntax(#[from] wavelens_llvm::SyntaxError),
    /// The oracle caught itself in a mistake.
    #[error("bug in the oracle: {0}")]
    Internal(String),
}
