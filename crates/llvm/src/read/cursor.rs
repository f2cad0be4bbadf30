//! Tokens: words, names, strings and punctuation, with the space and comments between them.

use bstr::BStr;
use wavelens_core::SyntaxError;
use wavelens_core::text::Span;

use super::Result;
use super::shortcuts::{Window, leading_letters, leading_word_bytes, short_number};
use crate::name::decimal;

/// Ends the message for any syntax that we do not know.
pub(super) const NEWER_LLVM: &str = ". Is this from a newer LLVM than 22?";

const WORD: u8 = 1;
const GAP: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => WORD,
            b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => GAP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == WORD
}

#[inline(always)]
fn is_gap(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == GAP
}

/// Where the code goes on after the `;` or `/` at `mark`: after its comment, or at the next byte if
/// it opens none. `None` if the comment is never closed.
#[inline]
pub(crate) fn after_comment(text: &[u8], mark: usize) -> Option<usize> {
    let length = match &text[mark..] {
        rest @ [b';', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/")? + 4,
        _ => 1,
    };
    Some(mark + length)
}

/// A place in the text. Between calls it rests on the first byte of a token.
#[derive(Clone)]
pub(crate) struct Cursor<'t> {
    pub text: &'t [u8],
    pub pos: usize,
    /// Where the previous token ended.
    pub end: usize,
    /// The brackets that are open in the type or constant being read.
    pub(super) open: Vec<u8>,
}

impl<'t> Cursor<'t> {
    #[inline]
    pub fn new(text: &'t [u8], pos: usize) -> Self {
        let mut cursor = Self {
            text,
            pos,
            end: pos,
            open: Vec::new(),
        };
        cursor.advance_to(pos);
        cursor
    }

    /// The byte at `pos`, or 0 past the end.
    #[inline(always)]
    pub fn byte_at(&self, pos: usize) -> u8 {
        self.text.get(pos).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.pos)
    }

    /// The next few bytes, unless the text is about to end.
    #[inline(always)]
    pub(super) fn window(&self) -> Option<&'t Window> {
        let bytes = self.text.get(self.pos..self.pos + size_of::<Window>())?;
        bytes.try_into().ok()
    }

    /// Consumes a token of this length.
    #[inline(always)]
    pub(super) fn take(&mut self, length: usize) -> Span {
        let start = self.pos;
        self.advance_to(start + length);
        Span::new(start, start + length)
    }

    /// Rules out, by two bytes, that a keyword other than a type stands here.
    #[inline(always)]
    pub(super) fn at_common_type_or_value(&self) -> bool {
        matches!(
            self.text.get(self.pos..self.pos + 2),
            Some([b'%' | b'-' | b'0'..=b'9' | b'<' | b'@', _] | [b'i', b'0'..=b'9'] | b"fl")
        )
    }

    pub fn at_end(&self) -> bool {
        self.pos >= self.text.len()
    }

    /// Ends the current token at `end` and moves to the next one.
    #[inline(always)]
    pub fn advance_to(&mut self, end: usize) {
        self.end = end;
        // Branches, rather than arithmetic, so that the processor can run ahead to the next token.
        match self.text.get(end..end + 4) {
            Some(&[b' ', next, ..]) if !is_gap(next) => self.pos = end + 1,
            Some(&[next, ..]) if !is_gap(next) => self.pos = end,
            Some(&[b'\n', b' ', b' ', next]) if !is_gap(next) => self.pos = end + 3,
            _ => self.skip_gap(end),
        }
    }

    #[inline(never)]
    fn skip_gap(&mut self, mut pos: usize) {
        loop {
            // LLVM pads a label to column 50 before its comment.
            while self.text.get(pos..pos + 8) == Some(b"        ") {
                pos += 8;
            }
            match self.byte_at(pos) {
                b' ' | b'\t' | b'\n' | b'\r' => pos += 1,
                b'/' if self.byte_at(pos + 1) != b'*' => break,
                b';' | b'/' => match after_comment(self.text, pos) {
                    Some(end) => pos = end,
                    None => break,
                },
                _ => break,
            }
        }
        self.pos = pos;
    }

    /// Consumes one byte of punctuation.
    #[inline(always)]
    pub fn bump(&mut self) {
        self.advance_to(self.pos + 1);
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.expected_byte(byte))
        }
    }

    #[inline(always)]
    pub fn word_end(&self, mut pos: usize) -> usize {
        while is_word_byte(self.byte_at(pos)) {
            pos += 1;
        }
        pos
    }

    /// The word here, which is empty if the token is of another kind.
    #[inline(always)]
    pub fn word(&self) -> &'t [u8] {
        let letters = self.window().map_or(0, leading_letters);
        &self.text[self.pos..self.word_end(self.pos + letters)]
    }

    /// Consumes what [`Self::word`] returned.
    #[inline(always)]
    pub fn skip_word(&mut self, word: &[u8]) {
        self.advance_to(self.pos + word.len());
    }

    /// Whether `keyword` stands here, and not as the name of a label.
    #[inline(always)]
    pub fn at_keyword(&self, keyword: &str) -> bool {
        let after = self.byte_at(self.pos + keyword.len());
        self.text[self.pos..].starts_with(keyword.as_bytes())
            && !is_word_byte(after)
            && after != b':'
    }

    #[inline(always)]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.skip_word(keyword.as_bytes());
        }
        found
    }

    #[inline(always)]
    pub fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) {
            Ok(())
        } else {
            Err(self.expected_keyword(keyword))
        }
    }

    /// Consumes a word that `accept` likes, or fails, saying that `what` was expected.
    #[inline]
    pub fn expect_word(&mut self, what: &str, accept: impl Fn(&[u8]) -> bool) -> Result<()> {
        let word = self.word();
        if !accept(word) {
            return Err(self.expected(what));
        }
        self.skip_word(word);
        Ok(())
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        if let Some((length, number)) = self.window().and_then(|it| short_number(it, 0)) {
            self.take(length);
            return Ok(number.into());
        }
        let word = self.word();
        let number = decimal(word).ok_or_else(|| self.expected("a number"))?;
        self.skip_word(word);
        Ok(number)
    }

    /// Where the string that opens at `quote` ends. A quote inside one is always escaped in hex.
    pub fn string_end(&self, quote: usize) -> Result<usize> {
        match memchr::memchr(b'"', &self.text[quote + 1..]) {
            Some(length) => Ok(quote + length + 2),
            None => Err(SyntaxError::new(
                "this string is never closed",
                quote..quote + 1,
            )),
        }
    }

    /// Consumes a string. The span includes the quotes.
    pub fn string(&mut self) -> Result<Span> {
        let start = self.pos;
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        self.advance_to(self.string_end(start)?);
        Ok(self.since(start))
    }

    /// Consumes a sigil, such as `%`, and the name after it. The span includes the sigil.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Span> {
        let start = self.pos;
        let mut end = start + 1;
        while let Some(&bytes) = self.text.get(end..).and_then(<[u8]>::first_chunk) {
            let length = leading_word_bytes(bytes);
            end += length;
            if length < 8 {
                break;
            }
        }
        end = self.word_end(end);
        if end == start + 1 {
            if self.byte_at(end) != b'"' {
                return Err(SyntaxError::new("expected a name after this", start..end));
            }
            end = self.string_end(end)?;
        }
        self.advance_to(end);
        Ok(Span::new(start, end))
    }

    /// Consumes any one token.
    pub fn token(&mut self) -> Result<Span> {
        let start = self.pos;
        match self.peek() {
            b'"' => return self.string(),
            b'%' | b'@' => return self.name(),
            _ if self.at_end() => return Err(self.expected("more")),
            _ => self.advance_to(self.word_end(start).max(start + 1)),
        }
        Ok(self.since(start))
    }

    /// Consumes the bracket here and everything up to its partner, without reading what is inside.
    pub fn skip_bracketed(&mut self) -> Result<()> {
        let start = self.pos;
        let (opening, closing) = match self.peek() {
            b'{' => (b'{', b'}'),
            b'(' => (b'(', b')'),
            _ => return Err(self.expected("`(`")),
        };
        let mut depth = 0_usize;
        let mut pos = start;
        while let Some(&byte) = self.text.get(pos) {
            pos += 1;
            if byte == opening {
                depth += 1;
            } else if byte == closing {
                depth -= 1;
                if depth == 0 {
                    self.advance_to(pos);
                    return Ok(());
                }
            } else if byte == b'"' {
                pos = self.string_end(pos - 1)?;
            } else if byte == b';' || byte == b'/' {
                let endless = || SyntaxError::new("this comment is never closed", pos - 1..pos + 1);
                pos = after_comment(self.text, pos - 1).ok_or_else(endless)?;
            }
        }
        let message = "this bracket is never closed";
        Err(SyntaxError::new(message, start..start + 1))
    }

    /// The tokens consumed since `start`.
    #[inline(always)]
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.end.max(start))
    }

    /// An error that says what should have stood here.
    #[cold]
    pub fn expected(&self, what: &str) -> SyntaxError {
        if self.at_end() {
            let message = format!("expected {what}, but the file ends here");
            return SyntaxError::new(message, self.end..self.end);
        }
        let sigil = usize::from(matches!(self.peek(), b'%' | b'@' | b'!' | b'#'));
        let end = self.word_end(self.pos + sigil);
        let end = end.clamp(self.pos + 1, self.pos + 80);
        let found = self.text[self.pos..end].escape_ascii();
        let message = format!("expected {what}, found `{found}`{NEWER_LLVM}");
        SyntaxError::new(message, self.pos..end)
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> SyntaxError {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    #[cold]
    fn expected_keyword(&self, keyword: &str) -> SyntaxError {
        self.expected(&format!("`{keyword}`"))
    }

    /// An error about the name at `span`: `problem` follows it in the message.
    #[cold]
    pub fn bad_name(&self, span: Span, problem: &str) -> SyntaxError {
        let name = BStr::new(span.of(self.text));
        SyntaxError::new(format!("`{name}` {problem}"), span.range())
    }
}
