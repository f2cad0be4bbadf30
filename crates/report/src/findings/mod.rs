//! The findings of [`check`](wavelens_core::check::check), as diagnostics in three formats.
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

mod annotations;
mod describe;
mod json;
mod levels;
mod reader;
mod returns;
mod sarif;
mod text;

use std::collections::HashSet;
use std::io::{self, Write};

pub use annotations::Annotations;
pub(crate) use annotations::{Annotation, Remark};
pub use describe::diagnose;
#[doc(hidden)]
pub use levels::UnknownRule;
pub use levels::{Level, Levels};
pub use reader::Reader;
use wavelens_core::Scope;
use wavelens_core::check::Lint;

use crate::{Position, Site};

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
}

/// One finding, in words.
#[derive(Clone, Debug)]
struct Diagnostic {
    lint: Lint,
    level: Level,
    scope: Option<Scope>,
    message: String,
    /// Only a finding about a whole file has none.
    site: Option<Site>,
    label: String,
    /// The function that the threads started in.
    kernel: Option<String>,
    notes: Vec<Note>,
    /// From the source of divergence to the branch or the index.
    chain: Vec<Note>,
    help: Vec<String>,
    is_allowed_by_comment: bool,
}

#[derive(Clone, Debug)]
struct Note {
    /// A stable name, such as `call`.
    kind: &'static str,
    message: String,
    site: Site,
}

/// What became of one file.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    kernels: usize,
    diagnostics: Vec<Diagnostic>,
    unknown_rules: Vec<UnknownRule>,
}

impl Checked {
    /// The names in the comments on its findings that are no rule's.
    #[doc(hidden)]
    pub fn unknown_rules(&self) -> &[UnknownRule] {
        &self.unknown_rules
    }
}

struct File {
    name: String,
    checked: Checked,
    failures: Vec<Failure>,
}

struct Failure {
    message: String,
    line_and_column: Option<(usize, usize)>,
}

/// The findings of all the files of one run.
#[derive(Default)]
pub struct Report {
    files: Vec<File>,
    seen: HashSet<(Lint, std::sync::Arc<str>, Position)>,
}

impl Report {
    /// Adds a file. A place that has a finding of some rule already, from another inlined copy or
    /// from another file that includes it, gets no second one.
    pub fn add(&mut self, name: &str, mut checked: Checked) {
        let key = |lint, it: &Diagnostic| {
            let site = it
                .site
                .as_ref()
                .filter(|it| it.position != Position::Unknown)?;
            Some((lint, site.path.clone(), site.position))
        };
        let shown = checked
            .diagnostics
            .iter()
            .filter(|it| it.level != Level::Allow);
        let shown: HashSet<_> = shown.filter_map(|it| key(it.lint, it)).collect();
        checked.diagnostics.retain(|it| {
            let graver = it.lint.graver().and_then(|graver| key(graver, it));
            !graver.is_some_and(|graver| shown.contains(&graver))
                && key(it.lint, it).is_none_or(|key| self.seen.insert(key))
        });
        self.files.push(File {
            name: name.to_owned(),
            checked,
            failures: Vec::new(),
        });
    }

    /// Notes an error in the file that was added last. Only JSON and SARIF show it.
    pub fn add_failure(&mut self, message: &str, line_and_column: Option<(usize, usize)>) {
        if let Some(file) = self.files.last_mut() {
            file.failures.push(Failure {
                message: message.to_owned(),
                line_and_column,
            });
        }
    }

    /// How many findings have this level.
    pub fn count(&self, level: Level) -> usize {
        self.diagnostics().filter(|it| it.1.level == level).count()
    }

    /// Prints the whole report. `color` counts only for text.
    pub fn write(&self, mut out: impl Write, format: Format, color: bool) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, &mut out, color)?,
            Format::Json => writeln!(out, "{:#}", json::document(self))?,
            Format::Sarif => writeln!(out, "{:#}", sarif::log(self))?,
        }
        out.flush()
    }

    fn diagnostics(&self) -> impl Iterator<Item = (&File, &Diagnostic)> {
        let files = self.files.iter();
        files.flat_map(|file| file.checked.diagnostics.iter().map(move |it| (file, it)))
    }
}

wavelens_core::opaque_debug!(Report, Reader<'_>);
