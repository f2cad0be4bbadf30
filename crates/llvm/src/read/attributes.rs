//! Attributes and calling conventions.

use wavelens_core::text::Span;

use super::keywords::{is_attribute, is_calling_convention};
use super::{Cursor, Result};
use crate::name::decimal;

/// Consumes the attribute or group reference here, if there is one, and returns its key and its
/// value. Strings keep their quotes, and a value in parentheses loses them.
#[inline]
pub(crate) fn next_attribute(cursor: &mut Cursor<'_>) -> Result<Option<(Span, Span)>> {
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
            let value = if cursor.eat(b'=') {
                cursor.string()?
            } else {
                Span::default()
            };
            return Ok(Some((key, value)));
        }
        _ => return Ok(None),
    }
    let word = cursor.word();
    if !is_attribute(word) || cursor.byte_at(start + word.len()) == b':' {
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

impl Cursor<'_> {
    /// Consumes all the attributes here.
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<Span> {
        let start = self.pos;
        while !self.at_common_type_or_value() && next_attribute(self)?.is_some() {}
        Ok(self.since(start))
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
