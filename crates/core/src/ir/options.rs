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

/// A group of threads over which a value can be uniform. Each lies within the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// Four neighbouring lanes, which take derivatives together.
    Quad,
    /// A wave or warp. LLVM knows only this scope.
    #[default]
    Subgroup,
    /// The threads that share a barrier and local memory.
    Workgroup,
    /// All the threads of one launch or draw.
    Dispatch,
}

impl Scope {
    /// Every scope, narrowest first.
    pub const ALL: &[Self] = &[Self::Quad, Self::Subgroup, Self::Workgroup, Self::Dispatch];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quad => "quad",
            Self::Subgroup => "subgroup",
            Self::Workgroup => "workgroup",
            Self::Dispatch => "dispatch",
        }
    }
}

/// The settings of one analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// See [`Precision`].
    pub precision: Precision,
    /// The threads among which the verdicts hold.
    pub scope: Scope,
}

impl From<Precision> for Options {
    fn from(precision: Precision) -> Self {
        Self {
            precision,
            ..Self::default()
        }
    }
}

impl Precision {
    pub(crate) fn require_rules(self, function: &impl crate::Function) {
        assert!(
            function.has_rules_for(self),
            "the function's rules were not made for `Precision::{self:?}`"
        );
    }
}
