//! The findings of [`check`](wavelens_core::check::check) and of
//! [`advise`](wavelens_core::advise::advise), as diagnostics in four formats.
//!
//! A [`Reader`] answers the check's questions about the sources. [`diagnose`] then puts its
//! findings into words, and a [`Report`] gathers and prints those of all the files.
//!
//! ```
//! use wavelens_core::{Precision, ThisThread, check::check};
//! use wavelens_report::Sources;
//! use wavelens_report::findings::{Format, Level, Levels, Reader, Report, diagnose};
//! # use wavelens_llvm::{Module, ModuleProgram, Rules, Target};
//! #
//! # let module = Module::parse(
//! #     "define amdgpu_kernel void @kernel() {
//! #        %id = call i32 @llvm.amdgcn.workitem.id.x()
//! #        %is_first = icmp eq i32 %id, 0
//! #        br i1 %is_first, label %wait, label %end
//! #      wait:
//! #        call void @llvm.amdgcn.s.barrier()
//! #        br label %end
//! #      end:
//! #        store i32 %id, ptr addrspace(3) null
//! #        ret void
//! #      }",
//! # )?;
//! # let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
//! # let program = ModuleProgram::new(&module, &rules);
//!
//! // `program` is any `Program` whose functions implement `Listing`.
//! let sources = Sources::new("kernel.ll", b"").with_program(&program);
//! let outcome = check(&program, &Reader::new(&sources), &ThisThread)?;
//! let mut report = Report::default();
//! report.add("kernel.ll", diagnose(&program, &sources, &outcome, &Levels::default())?);
//! assert_eq!(report.count(Level::Deny), 1);
//! let mut out = Vec::new();
//! report.write(&mut out, Format::Text, false)?;
//! assert!(out.starts_with(b"error[divergent-barrier]"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
mod annotations;
mod baseline;
mod blame;
mod comments;
mod describe;
mod diagnostic;
mod fingerprint;
mod json;
mod lanes;
mod levels;
mod messages;
mod names;
mod overview;
mod races;
mod reader;
mod report;
mod rules;
mod sarif;
mod shaders;
mod steps;
mod stream;
mod summary;
mod text;
mod unchecked;
mod wgsl;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use annotations::Annotations;
pub(crate) use annotations::{Annotation, Remark};
pub use baseline::{Baseline, BaselineError};
pub use describe::diagnose;
use diagnostic::{Diagnostic, Location, Note};
pub use levels::UnknownRule;
pub use levels::{Level, Levels};
pub use reader::Reader;
use report::File;
pub use report::Report;
pub use unchecked::Unchecked;
use wavelens_core::check::{Answer, Lint};
pub use wgsl::{Refusal, Sentence, WgslVerdict};

/// A format for findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Diagnostics for people.
    #[default]
    Text,
    /// One JSON object for the whole run.
    Json,
    /// A log in SARIF 2.1.0.
    Sarif,
    /// One line for each finding, for editors.
    Short,
}

/// What became of one file.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// By their names in the IR.
    entry_points: Vec<Vec<u8>>,
    /// The headers whose kernels are left out.
    vendors_headers: BTreeSet<Arc<str>>,
    configuration: Option<String>,
    diagnostics: Vec<Diagnostic>,
    operations: Vec<(Location, Answer)>,
    estimates: Vec<(Location, advice::Estimate)>,
    races: Vec<races::KernelRaces>,
    unknown_rules: Vec<UnknownRule>,
    uses_conventions: bool,
}

impl Checked {
    /// Names the configuration that the file was compiled in, such as `-DTILE=16, sm_90`. A finding
    /// that only some configurations of a file have says which.
    #[must_use]
    pub fn with_configuration(mut self, label: impl Into<String>) -> Self {
        self.configuration = Some(label.into());
        self
    }

    /// Takes the file for a header, which is not expected to have an entry point.
    #[must_use]
    pub fn for_header(mut self) -> Self {
        self.diagnostics.retain(|it| it.lint != Lint::NoEntryPoint);
        self
    }

    /// The names in the comments on its findings that are no rule's.
    pub fn unknown_rules(&self) -> &[UnknownRule] {
        &self.unknown_rules
    }
}

wavelens_core::opaque_debug!(Report, Reader<'_>);
