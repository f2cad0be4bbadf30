//! What a caller can ask of the analysis.

/// How hard the analysis tries, and what it promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// LLVM 22's verdicts, except where LLVM calls a value uniform that is divergent under its own
    /// cycle hierarchy.
    Llvm,
    /// Sound under every cycle hierarchy, with every refinement.
    #[default]
    Full,
}

/// The settings of one analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// See [`Precision`].
    pub precision: Precision,
}

impl From<Precision> for Options {
    fn from(precision: Precision) -> Self {
        Self { precision }
    }
}
