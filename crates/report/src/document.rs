//! The output of one run: files, each with its functions.

use std::cell::Cell;
use std::io::{self, IoSlice, Write};

use wavelens_core::{Listing, Options, Scope, Scopes, Uniformity};

use crate::counts::Counts;
use crate::{SourceView, json, llvm, text};

/// A high guess at the length of an instruction's line. A page that is never written costs nothing.
const BYTES_PER_INST: usize = 192;
const MOST_DRAFT_BYTES: usize = 1 << 18;
/// Systems take about a thousand buffers in one write.
const PARTS_PER_WRITE: usize = 1024;

thread_local! {
    /// The buffer in which this thread renders a small function.
    static DRAFT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// A format for verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A listing for people.
    #[default]
    Text,
    /// What LLVM's `print<uniformity>` prints.
    Llvm,
    /// One JSON object for the whole run.
    Json,
}

/// How verdicts are shown.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// See [`Format`].
    pub format: Format,
    /// Only the counts of each function. LLVM's format has none, so it gives way to text.
    pub summary: bool,
    /// Whether text has ANSI colours.
    pub color: bool,
    /// Which of LLVM's printers [`Format::Llvm`] follows.
    pub dialect: llvm::Dialect,
}

/// One function's part of a [`Document`].
pub struct Rendered {
    bytes: Vec<u8>,
    counts: Counts,
}

impl Style {
    /// Renders the verdicts on one function.
    pub fn render(self, function: &impl Listing, verdicts: &Uniformity<'_>) -> Rendered {
        self.render_with(function, verdicts, None)
    }

    /// Whether this style has a place for the widest scopes. If not, one scope's verdicts will do.
    pub fn shows_scopes(self) -> bool {
        !self.summary && self.format != Format::Llvm
    }

    /// Renders the verdicts within `scope`, and the widest scope of each value and block.
    pub fn render_scopes(
        self,
        function: &impl Listing,
        scopes: &Scopes<'_>,
        scope: Scope,
    ) -> Rendered {
        self.render_with(function, scopes.within(scope), Some(scopes))
    }

    fn render_with(
        self,
        function: &impl Listing,
        verdicts: &Uniformity<'_>,
        scopes: Option<&Scopes<'_>>,
    ) -> Rendered {
        let counts = Counts::new(function, verdicts);
        let mut bytes = DRAFT.take();
        bytes.reserve(usize::from(!self.summary) * function.num_insts() * BYTES_PER_INST);
        match self.format {
            Format::Json => {
                json::write_function(function, verdicts, scopes, counts, self.summary, &mut bytes)
            }
            _ if self.summary => {
                text::write_counts(&function.name(), counts, self.color, &mut bytes)
            }
            Format::Text => {
                text::write_function(function, verdicts, scopes, counts, self.color, &mut bytes)
            }
            Format::Llvm => self
                .dialect
                .write_uniformity(function, verdicts, &mut bytes),
        }
        // Thousands of small functions would waste the room that each has left.
        if bytes.capacity() <= MOST_DRAFT_BYTES {
            let copy = bytes.clone();
            bytes.clear();
            DRAFT.set(std::mem::replace(&mut bytes, copy));
        }
        Rendered { bytes, counts }
    }
}

/// Writes the files of one run. Call [`Self::finish`] after the last.
pub struct Document<W> {
    out: W,
    style: Style,
    options: Options,
    has_files: bool,
}

impl<W: Write> Document<W> {
    /// Starts a document of verdicts that were reached with `options`.
    pub fn new(mut out: W, style: Style, options: impl Into<Options>) -> io::Result<Self> {
        let options = options.into();
        if style.format == Format::Json {
            json::begin_document(options, &mut out)?;
        }
        Ok(Self {
            out,
            style,
            options,
            has_files: false,
        })
    }

    /// Adds a file with its functions, which were rendered in this document's style.
    pub fn file(&mut self, path: &str, functions: &[Rendered]) -> io::Result<()> {
        let mut total = Counts::default();
        functions
            .iter()
            .for_each(|function| total += function.counts);
        let parts = functions.iter().map(|function| &function.bytes[..]);
        let is_first = !std::mem::replace(&mut self.has_files, true);
        if self.style.format == Format::Json {
            json::write_file(path, total, parts, is_first, &mut self.out)?;
        } else {
            write_parts(parts, &mut self.out)?;
            if self.style.format == Format::Text || self.style.summary {
                self.out
                    .write_all(&text::total(path, functions.len(), total, self.style.color))?;
            }
        }
        self.out.flush()
    }

    /// Adds a source file, shown as its own lines. That is for [`Format::Text`] without a summary.
    pub fn source_file(&mut self, path: &str, view: SourceView) -> io::Result<()> {
        let text = view.into_text(path, self.options, self.style.color);
        self.out.write_all(text.as_bytes())?;
        self.out.flush()
    }

    /// Notes that a file could not be read, in a format that has a place for that.
    pub fn failed_file(
        &mut self,
        path: &str,
        message: &str,
        line_and_column: Option<(usize, usize)>,
    ) -> io::Result<()> {
        if self.style.format != Format::Json {
            return Ok(());
        }
        let is_first = !std::mem::replace(&mut self.has_files, true);
        json::write_failure(path, message, line_and_column, is_first, &mut self.out)
    }

    /// Ends the document.
    pub fn finish(mut self) -> io::Result<()> {
        if self.style.format == Format::Json {
            json::end_document(&mut self.out)?;
        }
        self.out.flush()
    }
}

/// Writes all the `parts`, without copying them into a buffer first.
fn write_parts<'a>(parts: impl Iterator<Item = &'a [u8]>, out: &mut impl Write) -> io::Result<()> {
    let mut all = Vec::from_iter(parts.filter(|it| !it.is_empty()).map(IoSlice::new));
    for mut rest in all.chunks_mut(PARTS_PER_WRITE) {
        while !rest.is_empty() {
            match out.write_vectored(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut rest, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}
