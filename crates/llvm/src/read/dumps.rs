//! What `-print-after` and its relatives print: modules or functions, each under a banner.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use wavelens_core::SyntaxError;

use super::Result;
use super::top_level::Piece;

/// Only a compiler's warnings can come before the first banner.
const MOST_PREAMBLE: usize = 1 << 14;
const MARK: &str = "*** IR ";

/// A banner and what follows it.
pub(super) struct Dump {
    banner: Range<usize>,
    pub content: Range<usize>,
}

/// The dumps that are not empty, if `text` starts with one.
pub(super) fn find(text: &[u8]) -> Option<Vec<Dump>> {
    let first = banners(&text[..text.len().min(MOST_PREAMBLE)]).next()?;
    if has_definition(&text[..first.start]) {
        return None;
    }
    let mut banners = banners(text).peekable();
    let dumps = std::iter::from_fn(|| {
        let banner = banners.next()?;
        let content = banner.end..banners.peek().map_or(text.len(), |next| next.start);
        Some(Dump { banner, content })
    });
    let is_filled = |dump: &Dump| !text[dump.content.clone()].trim_ascii().is_empty();
    Some(dumps.filter(is_filled).collect())
}

fn banners(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.lines_with_terminator().filter_map(move |line| {
        let start = end;
        end += line.len();
        let words = line.trim_start_with(|it| " \t;#\u{FEFF}".contains(it));
        (words.starts_with_str(MARK)).then(|| start..start + line.trim_ascii_end().len())
    })
}

fn has_definition(text: &[u8]) -> bool {
    let mut lines = text.lines();
    lines.any(|line| line.trim_ascii_start().starts_with(b"define"))
}

/// Reads dumps that show one state of a program: each function once, after the same pass.
pub(super) fn read<'t>(text: &'t [u8], dumps: &[Dump]) -> Result<Vec<Piece<'t>>> {
    let mut pieces = Vec::new();
    let mut defined = FxHashSet::default();
    for dump in dumps {
        dump.check_kind(text)?;
        let (start, end) = (dump.content.start, dump.content.end);
        let piece = Piece::read(&text[..end], start, end)?;
        for function in piece.functions.iter().filter(|it| !it.body.is_empty()) {
            let name = bstr::BStr::new(function.name.of(text));
            if !defined.insert(name) {
                return Err(dump.error(format!("`{name}` is dumped again here. Keep one dump")));
            }
        }
        if dump.pass(text) != dumps[0].pass(text) {
            return Err(dump.error("this dump is of another pass. Keep those of one pass"));
        }
        pieces.push(piece);
    }
    Ok(pieces)
}

impl Dump {
    /// The banner without the function or module that it is about.
    fn pass<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        let banner = &text[self.banner.clone()];
        let banner = &banner[banner.find(MARK).unwrap_or(0)..];
        &banner[..banner.rfind(" on ").unwrap_or(banner.len())]
    }

    fn check_kind(&self, text: &[u8]) -> Result<()> {
        let content = text[self.content.clone()].trim_ascii_start();
        if content.starts_with(b"# Machine code") {
            return Err(self.error(
                "this is a listing of machine code. Write Machine IR with `llc -stop-after=PASS`",
            ));
        }
        if !content.starts_with(b"; ModuleID") && !has_definition(content) {
            return Err(self.error(
                "this dump has only a loop or a region of its function. Add `-print-module-scope`",
            ));
        }
        Ok(())
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(message, self.banner.clone())
    }
}
