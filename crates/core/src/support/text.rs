//! What our readers of texts and symbols share.
//!
//! This is no part of the public interface, and can change in any release.

use std::fmt::Write;
use std::ops::Range;

use crate::SyntaxError;

/// A range of a file's bytes, or of a pool. A reader refuses texts whose offsets would not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first item.
    pub start: u32,
    /// The first item after it.
    pub end: u32,
}

impl Span {
    /// From `start` up to `end`.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    /// The same, for indexing.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether it has no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Its part of `items`.
    #[inline]
    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range()]
    }

    /// An error in these bytes.
    #[cold]
    pub fn error(self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(message, self.range())
    }

    /// An error that quotes these bytes, followed by `problem`.
    #[cold]
    pub fn complaint(self, text: &[u8], problem: &str) -> SyntaxError {
        let shown = &self.of(text)[..self.range().len().min(80)];
        self.error(format!("`{}` {problem}", shown.escape_ascii()))
    }
}

/// Splits a mangled name, which has its length in front, from what follows it.
pub fn split_name(mangled: &str) -> Option<(&str, &str)> {
    let rest = mangled.trim_start_matches(|it: char| it.is_ascii_digit());
    rest.split_at_checked(mangled[..mangled.len() - rest.len()].parse().ok()?)
}

/// The name in the source of a C++ or OpenCL function outside any namespace, static or not.
pub fn unmangled(symbol: &str) -> Option<&str> {
    let mangled = symbol.strip_prefix("_Z")?;
    Some(split_name(mangled.strip_prefix('L').unwrap_or(mangled))?.0)
}

#[test]
fn only_a_whole_name_outside_namespaces_is_unmangled() {
    let symbols = ["_Z3minii", "_ZL1fv", "_ZN1a1fEv", "_Z9short", "min"];
    let names = [Some("min"), Some("f"), None, None, None];
    assert_eq!(symbols.map(unmangled), names);
}

/// Whether all of `bytes` are printable ASCII.
#[inline]
pub fn is_printable(bytes: &[u8]) -> bool {
    let is_printable = |byte: &u8| (b' '..=b'~').contains(byte);
    // A chunk of a fixed size is tested in a few vector instructions. The last one overlaps the others.
    let all_in = |chunk: &[u8; 16]| chunk.iter().fold(true, |all, it| all & is_printable(it));
    match bytes.last_chunk() {
        Some(last) => all_in(last) && bytes.as_chunks().0.iter().all(all_in),
        None => bytes.iter().all(is_printable),
    }
}

/// `bytes` on one line. Control characters, those that reorder text and bytes that are not UTF-8
/// appear as `\XX`. A tab stays.
pub fn visible(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    let escape = |text: &mut String, bytes: &[u8]| {
        for byte in bytes {
            // Writing to a string cannot fail.
            let _ = write!(text, "\\{byte:02X}");
        }
    };
    for chunk in bytes.utf8_chunks() {
        if chunk.invalid().is_empty() && is_printable(chunk.valid().as_bytes()) {
            text.push_str(chunk.valid());
            continue;
        }
        for character in chunk.valid().chars() {
            let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            match reorders || (character.is_control() && character != '\t') {
                true => escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes()),
                false => text.push(character),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// Makes the lines of `text` from `start` on [`visible`], so that a terminal obeys nothing in them.
/// In a string of LLVM IR, `\XX` means the byte that it replaces.
pub fn escape_controls(text: &mut Vec<u8>, start: usize) {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) | (byte == b'\n') | (byte == b'\t');
    // Without an early exit, this loop is vectorised.
    if (text[start..].iter()).fold(true, |all, &byte| all & is_plain(byte)) {
        return;
    }
    for line in text.split_off(start).split_inclusive(|&byte| byte == b'\n') {
        let content = (line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"))).unwrap_or(line);
        text.extend_from_slice(visible(content).as_bytes());
        text.extend_from_slice(&line[content.len()..]);
    }
}
