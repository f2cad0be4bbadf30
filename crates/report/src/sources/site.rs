//! A spot that a report points at, with as much of its text as a snippet shows.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::text::{Lines, SourceText};

/// How much of a long line is kept on each side of the spot, in bytes.
const CONTEXT: usize = 1000;

/// Where in its file a [`Site`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Position {
    /// In a text.
    Line {
        /// Counted from 1.
        line: u32,
        /// Counted from 1, or 0 if it is not known. It counts characters, or bytes if the text is
        /// missing.
        column: u32,
    },
    /// At this offset in a binary input.
    Byte(usize),
    /// The front end cannot say.
    Unknown,
}

/// A spot that a report points at. It displays as `path:line:column`, or as `path, byte 0x1c`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The file, as reports name it.
    pub path: Arc<str>,
    /// Where in the file.
    pub position: Position,
    /// Whether the file is a source that debug information names, and not the input's IR.
    pub is_in_source: bool,
    /// The function that it lies in, by its name in the source if that is known.
    pub function: Option<Arc<str>>,
    /// The inlined calls that lead here, innermost first. Their own lists are empty.
    pub inlined_at: Vec<Site>,
    /// Shared, since many findings can have notes on one line.
    excerpt: Option<Arc<Excerpt>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    line: String,
    above: Option<String>,
    /// The bytes of `line` to underline.
    mark: Range<usize>,
    /// Whether the start of the line was left out.
    is_cut: bool,
}

impl Site {
    pub(super) fn new(path: Arc<str>, function: Option<Arc<str>>) -> Self {
        Self {
            path,
            position: Position::Unknown,
            is_in_source: false,
            function,
            inlined_at: Vec::new(),
            excerpt: None,
        }
    }

    /// The number of its line, if it is in a text.
    pub fn line(&self) -> Option<u32> {
        match self.position {
            Position::Line { line, .. } => Some(line),
            _ => None,
        }
    }

    /// Its [column](Position::Line), if that is known.
    pub fn column(&self) -> Option<u32> {
        match self.position {
            Position::Line { column, .. } => Some(column).filter(|&column| column > 0),
            _ => None,
        }
    }

    /// The text of its line, or of the instruction in a binary input. A very long line is cut.
    pub fn text(&self) -> Option<&str> {
        Some(&self.excerpt.as_ref()?.line)
    }

    /// The part of [that text](Self::text) that a snippet underlines.
    pub fn marked_text(&self) -> Option<&str> {
        let excerpt = self.excerpt.as_ref()?;
        Some(&excerpt.line[excerpt.mark.clone()])
    }

    /// What stands before that part, unless the start of the line was left out.
    pub(crate) fn text_before_mark(&self) -> Option<&str> {
        let excerpt = self.excerpt.as_ref().filter(|it| !it.is_cut)?;
        Some(&excerpt.line[..excerpt.mark.start])
    }

    /// The text of the line above.
    pub fn text_above(&self) -> Option<&str> {
        self.excerpt.as_ref()?.above.as_deref()
    }

    /// A note with this `title` that shows the site, with `label` under it.
    pub fn render(&self, title: &str, label: &str, color: bool) -> String {
        let elements = self.elements(AnnotationKind::Primary, label);
        let group = Level::NOTE.primary_title(title).elements(elements);
        match color {
            true => Renderer::styled().render(&[group]),
            false => Renderer::plain().render(&[group]),
        }
    }

    /// Its location and its line, underlined and labelled. `label` may be empty. Without a text
    /// there is only the location, and the label as a note.
    pub(crate) fn elements(&self, kind: AnnotationKind, label: &str) -> Vec<Element<'static>> {
        let label = (!label.is_empty()).then(|| printable(label));
        let mut origin = Origin::path(printable(&match self.position {
            Position::Byte(_) => self.to_string(),
            _ => self.path.to_string(),
        }));
        if let Some(line) = self.line() {
            origin = origin.line(line as usize);
        }
        if let Some(column) = self.column() {
            origin = origin.char_column(column as usize);
        }
        let Some(excerpt) = &self.excerpt else {
            let note = label.map(|label| Level::NOTE.message(label).into());
            return std::iter::once(origin.into()).chain(note).collect();
        };
        let snippet = Snippet::source(format!("{}\n", excerpt.line))
            .annotation(kind.span(excerpt.mark.clone()).label(label));
        match self.line().map(|line| line as usize) {
            // A snippet counts columns from its own start.
            Some(line) if excerpt.is_cut => vec![origin.into(), snippet.line_start(line).into()],
            Some(line) => vec![snippet.line_start(line).path(printable(&self.path)).into()],
            None => vec![origin.into(), snippet.line_numbering(false).into()],
        }
    }

    /// Shows the token at a place. One that is not in the text shows nothing: the file has changed.
    pub(super) fn show_source(&mut self, text: &SourceText, number: u32, column: u32) {
        let Some((line, mark_length)) = text.lines.line(&text.bytes, number) else {
            return;
        };
        let mark = match (column as usize).checked_sub(1) {
            None => line.len() - line.trim_ascii_start().len()..line.trim_ascii_end().len(),
            Some(start) => {
                let start = start.saturating_sub(mark_length);
                start..start + token_length(line.get(start..).unwrap_or_default())
            }
        };
        if !mark.is_empty() {
            let above = text.lines.line(&text.bytes, number - 1);
            self.show(line, above.map(|it| it.0), mark, number, column > 0);
        }
    }

    /// Shows the instruction that starts at `offset`, up to the end of its line.
    pub(super) fn show_input(&mut self, input: &[u8], lines: &Lines, offset: usize) {
        let (number, column) = lines.locate(offset);
        if let Some((line, mark_length)) = lines.line(input, number) {
            let start = (column - 1).saturating_sub(mark_length).min(line.len());
            let mark = start..line.trim_ascii_end().len().max(start);
            let above = lines.line(input, number - 1);
            self.show(line, above.map(|it| it.0), mark, number, true);
        }
    }

    /// Shows a text that stands in no file.
    pub(super) fn show_description(&mut self, text: &[u8]) {
        let line = decode(text).replace(['\n', '\r'], " ");
        self.excerpt = Some(Arc::new(Excerpt {
            mark: 0..line.len(),
            line,
            above: None,
            is_cut: false,
        }));
    }

    fn show(
        &mut self,
        line: &[u8],
        above: Option<&[u8]>,
        mark: Range<usize>,
        number: u32,
        has_column: bool,
    ) {
        let before = &line[..mark.start];
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        self.position = Position::Line {
            line: number,
            column: u32::try_from(column).map_or(0, |it| if has_column { it } else { 0 }),
        };
        let kept = before.len().saturating_sub(CONTEXT);
        let marked = mark.start..mark.end.min(mark.start + CONTEXT);
        let [before, marked, after] =
            [&before[kept..], &line[marked.clone()], &line[marked.end..]].map(decode);
        self.excerpt = Some(Arc::new(Excerpt {
            mark: before.len()..before.len() + marked.len(),
            line: before + &marked + &after,
            above: above.map(decode),
            is_cut: kept > 0,
        }));
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.path))?;
        match self.position {
            Position::Line { line, column: 0 } => write!(formatter, ":{line}"),
            Position::Line { line, column } => write!(formatter, ":{line}:{column}"),
            Position::Byte(offset) => write!(formatter, ", byte {offset:#x}"),
            Position::Unknown => Ok(()),
        }
    }
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(CONTEXT)]).into_owned()
}

/// With nothing in it that a terminal would obey.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// The length of the name, number or operator that `text` starts with. No token starts with a space
/// or inside a character.
pub(super) fn token_length(text: &[u8]) -> usize {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    match text {
        [] | [b' ' | b'\t' | 0x80..=0xBF, ..] => 0,
        [first, ..] if is_word(first) => text.iter().take_while(|byte| is_word(byte)).count(),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [first, second, ..] if first == second && b"+-&|<>".contains(first) => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        _ => 1,
    }
}
