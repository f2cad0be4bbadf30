//! What the manager objects to.

use std::fmt;

/// A pass that claims to preserve an analysis, but not all that the analysis depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The pass.
    pub pass: String,
    /// From the preserved analysis, through its dependencies, to one that is not preserved.
    pub chain: Vec<&'static str>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [kept, lost] = [self.chain.first(), self.chain.last()].map(|end| end.unwrap_or(&""));
        let (pass, chain) = (&self.pass, self.chain.join(" -> "));
        write!(
            f,
            "the pass `{pass}` preserves {kept} but not {lost}, on which that depends ({chain})"
        )
    }
}

impl std::error::Error for Refusal {}

/// A pass that went wrong on one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassError {
    /// The pass.
    pub pass: String,
    /// The function.
    pub function: String,
    /// What went wrong.
    pub fault: Fault,
}

/// How a pass can go wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It returned this error.
    Failed(String),
    /// It left IR that breaks this rule.
    InvalidIr(String),
    /// It changed the function, and said that it had not.
    HiddenChange,
    /// It claims to preserve this analysis, whose result it changed.
    NotPreserved(&'static str),
    /// It used an analysis that asked for another without declaring it.
    #[non_exhaustive]
    UndeclaredDependency {
        /// The analysis that asked.
        analysis: &'static str,
        /// What it asked for.
        dependency: &'static str,
    },
    /// The pipeline was to go on before the pass's edit had been applied.
    PendingEdit,
}

impl fmt::Display for PassError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pass `{}`, on `{}`, ", self.pass, self.function)?;
        match &self.fault {
            Fault::Failed(message) => write!(f, "failed: {message}"),
            Fault::InvalidIr(message) => write!(f, "left invalid IR: {message}"),
            Fault::HiddenChange => write!(f, "made a change and reported none"),
            Fault::NotPreserved(analysis) => {
                write!(f, "changed {analysis}, which it claims to preserve")
            }
            Fault::UndeclaredDependency {
                analysis,
                dependency,
            } => write!(
                f,
                "used {analysis}, which asks for {dependency} and does not declare it"
            ),
            Fault::PendingEdit => write!(f, "left an edit that was never applied"),
        }
    }
}

impl std::error::Error for PassError {}
