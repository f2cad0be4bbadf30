//! A position in the text, and the smallest pieces of the syntax.

use wavelens_core::SyntaxError;
use wavelens_core::text::Span;

use super::Result;

const NAME: u8 = 1;
const DOT: u8 = 2;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128_u8 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$') {
            classes[byte as usize] = NAME;
        }
        byte += 1;
    }
    classes[b'.' as usize] = DOT;
    classes
};

/// Positions count from the start of the file, and `text` ends where the reading must.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'t> {
    pub text: &'t [u8],
    pub pos: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(file: &'t [u8], span: Span) -> Self {
        Self {
            text: &file[..span.end as usize],
            pos: span.start as usize,
        }
    }

    /// The end of the text looks like the end of a line.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.get(self.pos).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub fn at_end(&self) -> bool {
        self.pos >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'t [u8] {
        &self.text[self.pos..]
    }

    #[inline]
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.pos)
    }

    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected.as_bytes());
        self.pos += if found { expected.len() } else { 0 };
        found
    }

    #[inline]
    pub fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> Span {
        let start = self.pos;
        let rest = self.rest();
        let end = rest.iter().position(|&byte| !is_wanted(byte));
        self.pos += end.unwrap_or(rest.len());
        self.since(start)
    }

    #[inline]
    pub fn name(&mut self) -> Span {
        self.take_while(|byte| CLASSES[byte as usize] == NAME)
    }

    #[inline]
    pub fn dotted_name(&mut self) -> Span {
        self.take_while(|byte| CLASSES[byte as usize] != 0)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u32> {
        let start = *self;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        decimal(digits.of(self.text)).ok_or_else(|| start.expected("a number of up to 9 digits"))
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
    }

    /// Skips spaces and comments, but stays on the line.
    #[inline]
    pub fn skip_blanks(&mut self) {
        self.skip_spaces();
        if matches!(self.peek(), b';' | b'/') {
            self.skip_comments();
        }
    }

    fn skip_comments(&mut self) {
        while self.rest().starts_with(b"/*") {
            let inside = &self.rest()[2..];
            let mut pairs = inside.windows(2).take_while(|pair| pair[0] != b'\n');
            let Some(length) = pairs.position(|pair| pair == b"*/") else {
                return;
            };
            self.pos += length + 4;
            self.skip_spaces();
        }
        if self.peek() == b';' {
            self.skip_to_line_end();
        }
    }

    #[inline]
    pub fn skip_to_line_end(&mut self) {
        self.pos += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    #[inline]
    pub fn skip_line(&mut self) {
        self.skip_to_line_end();
        self.eat("\n");
    }

    /// Skips the text between the quote that stands here and the next one of its kind.
    pub fn skip_quoted(&mut self) -> Result<()> {
        let (quote, inside) = (self.peek(), &self.rest()[1..]);
        match memchr::memchr2(quote, b'\n', inside) {
            Some(length) if inside[length] == quote => self.pos += length + 2,
            _ => return Err(self.here("this quote is not closed on its line")),
        }
        Ok(())
    }

    /// Skips from the bracket that stands here to its partner.
    pub fn skip_bracketed(&mut self) -> Result<()> {
        let start = *self;
        let mut depth = 0_usize;
        loop {
            match self.peek() {
                b'"' | b'`' => {
                    self.skip_quoted()?;
                    continue;
                }
                b'\n' => return Err(start.here("this bracket is not closed on its line")),
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth -= 1,
                _ => {}
            }
            self.pos += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    #[cold]
    pub fn here(&self, message: &str) -> SyntaxError {
        Span::new(self.pos, (self.pos + 1).min(self.text.len())).error(message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> SyntaxError {
        let mut token = *self;
        if matches!(self.peek(), b'\n' | b'\r') {
            let message = format!("expected {what}, found the end of the line");
            return self.since(self.pos).error(message);
        }
        token.pos += 1;
        token.dotted_name();
        let token = token.since(self.pos);
        let shown = token.of(self.text)[..token.range().len().min(80)].escape_ascii();
        token.error(format!("expected {what}, found `{shown}`"))
    }
}

/// The value of a short run of digits, if that is all that `text` holds.
#[inline]
pub(crate) fn decimal(text: &[u8]) -> Option<u32> {
    if text.is_empty() || text.len() > 9 {
        return None;
    }
    text.iter().try_fold(0, |number: u32, byte| {
        byte.is_ascii_digit()
            .then(|| number * 10 + u32::from(byte - b'0'))
    })
}
