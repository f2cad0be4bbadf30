//! Attributes and calling conventions.

use wavelens_core::text::Span;

use super::keywords::{follows_header, is_attribute, is_calling_convention};
use super::types::is_type_keyword;
use super::{Cursor, Result};
use crate::name::decimal;

/// Consumes the attribute or group reference here, if there is one, and returns its key and its
/// value. Strings keep their quotes, and a value in parentheses loses them.
///
/// A word that we do not know counts as an attribute if `is_newer` says so.
#[inline]
pub(crate) fn next_attribute(
    cursor: &mut Cursor<'_>,
    is_newer: impl Fn(&Cursor<'_>) -> bool,
) -> Result<Option<(Span, Span)>> {
    let start = cursor.pos;
    match cursor.peek() {
        b'a'..=b'z' => {}
        b'#' if cursor.byte_at(start + 1).is_ascii_digit() => {
            cursor.bump();
            cursor.number()?;
            return Ok(Some((cursor.since(start), Span::default())));
        }
        b'"' if cursor.byte_at(cursor.string_end(start)?) != b':' => {
            let key = cursor.string()?;
            let value = cursor.eat(b'=').then(|| cursor.string()).transpose()?;
            return Ok(Some((key, value.unwrap_or_default())));
        }
        _ => return Ok(None),
    }
    let word = cursor.word();
    if !(is_attribute(word) || is_newer(cursor)) || cursor.byte_at(start + word.len()) == b':' {
        return Ok(None);
    }
    cursor.skip_word(word);
    let key = cursor.since(start);
    let mut value = Span::default();
    if cursor.peek() == b'(' {
        let opening = cursor.pos;
        cursor.skip_bracketed()?;
        value = Span::new(opening + 1, cursor.end - 1);
    } else if cursor.eat(b'=') || word == b"align" {
        let digits = cursor.pos;
        cursor.number()?;
        value = cursor.since(digits);
    }
    Ok(Some((key, value)))
}

/// `docs/reference/input.md` says where an attribute of a newer LLVM is skipped, and why that is
/// safe.
impl Cursor<'_> {
    /// Consumes all the attributes here that we know.
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<Span> {
        let start = self.pos;
        while !self.at_common_type_or_value() && next_attribute(self, |_| false)?.is_some() {}
        Ok(self.since(start))
    }

    /// Consumes all the attributes here, where any word is one.
    pub(super) fn any_attributes(&mut self) -> Result<Span> {
        let start = self.pos;
        while next_attribute(self, |_| true)?.is_some() {}
        Ok(self.since(start))
    }

    /// Consumes the attributes after a function's parameters. A word on the next line starts
    /// something else.
    pub(super) fn header_attributes(&mut self) -> Result<Span> {
        let start = self.pos;
        let is_newer = |it: &Cursor<'_>| {
            !follows_header(it.word()) && !it.text[it.end..it.pos].contains(&b'\n')
        };
        while next_attribute(self, is_newer)?.is_some() {}
        Ok(self.since(start))
    }

    /// Consumes the attributes in front of the type of a result.
    #[inline]
    pub(super) fn result_attributes(&mut self) -> Result<()> {
        let is_newer = |it: &Cursor<'_>| {
            !is_type_keyword(it.word())
                && !it.at_keyword("addrspace")
                && !matches!(it.byte_after_attribute(), b'@' | b'%' | b'*' | 0)
        };
        while !self.at_common_type_or_value() && next_attribute(self, is_newer)?.is_some() {}
        Ok(())
    }

    /// Consumes the attributes in front of an argument's value.
    #[inline]
    pub(super) fn argument_attributes(&mut self) -> Result<()> {
        let is_newer = |it: &Cursor<'_>| {
            !it.at_keyword_constant() && !matches!(it.byte_after_attribute(), b',' | b')' | 0)
        };
        while !self.at_common_type_or_value() && next_attribute(self, is_newer)?.is_some() {}
        Ok(())
    }

    /// What would come next if the word here were an attribute.
    #[cold]
    fn byte_after_attribute(&self) -> u8 {
        let mut ahead = self.clone();
        ahead.skip_word(ahead.word());
        match ahead.peek() != b'(' || ahead.skip_bracketed().is_ok() {
            true => ahead.peek(),
            false => 0,
        }
    }

    /// Consumes a calling convention, if one stands here.
    #[inline]
    pub(super) fn calling_convention(&mut self) -> Result<Span> {
        let start = self.pos;
        let word = if self.at_common_type_or_value() {
            b""
        } else {
            self.word()
        };
        match word {
            b"cc" => {
                self.skip_word(word);
                self.number()?;
            }
            [b'c', b'c', digits @ ..] if decimal(digits).is_some() => self.skip_word(word),
            _ if is_calling_convention(word) => {
                self.skip_word(word);
                if self.peek() == b'(' {
                    self.skip_bracketed()?;
                }
            }
            _ => {}
        }
        Ok(self.since(start))
    }
}
