//! The part of YAML that Machine IR uses. A general parser takes several times as long as all the
//! rest of wavelens, and copies each body, which loses its place in the file.

use std::borrow::Cow;

use wavelens_core::text::Span;

use super::{Cursor, Result};

/// Where the text starts, after any byte order mark.
pub(crate) fn start_of(text: &[u8]) -> usize {
    let mark = b"\xEF\xBB\xBF";
    text.strip_prefix(mark).map_or(0, |_| mark.len())
}

/// The documents that are not empty, each from after its `---` up to the next one.
pub(crate) fn documents(text: &[u8]) -> Result<Vec<Span>> {
    let mut start = start_of(text);
    let first = text[start..].starts_with(b"---").then_some(start);
    let later = memchr::memmem::find_iter(text, b"\n---").map(|newline| newline + 1);
    let markers = first.into_iter().chain(later);
    let markers = markers.filter(|&at| text.get(at + 3).is_none_or(u8::is_ascii_whitespace));
    let mut documents = Vec::new();
    for end in markers.chain([text.len()]) {
        let document = Span::new(start, end);
        let mut cursor = Cursor::new(text, document);
        if !cursor.ends_document()? {
            documents.push(document);
        }
        start = end + 3;
    }
    Ok(documents)
}

/// The text of `value`, if it is a block that starts with `|`.
pub(crate) fn literal(text: &[u8], value: Span) -> Result<Option<Span>> {
    let mut cursor = Cursor::new(text, value);
    cursor.skip_filler();
    if !cursor.eat("|") {
        return Ok(None);
    }
    cursor.take_while(|byte| matches!(byte, b'+' | b'-' | b'1'..=b'9'));
    cursor.skip_spaces();
    if !matches!(cursor.peek(), b'\n' | b'#') {
        return Err(cursor.expected("a new line after `|`"));
    }
    let block = cursor.indented_lines(b"");
    match cursor.ends_document()? {
        true => Ok(Some(block)),
        false => Err(cursor.expected("an indented line or `...`")),
    }
}

/// Visits each key of the mapping that `document` holds, with all the text of its value.
pub(crate) fn for_each_key(
    text: &[u8],
    document: Span,
    mut visit: impl FnMut(Span, Span) -> Result<()>,
) -> Result<()> {
    let mut cursor = Cursor::new(text, document);
    while !cursor.ends_document()? {
        let start = cursor;
        let key = cursor.name();
        cursor.skip_spaces();
        if key.is_empty() || !start.at_line_start() || !cursor.eat(":") {
            return Err(start.expected("a key such as `name:` at the start of a line"));
        }
        let value = cursor.pos;
        cursor.indented_lines(b"-#]");
        visit(key, cursor.since(value))?;
    }
    Ok(())
}

/// Visits each mapping in the sequence `list`, in flow or block style, with the values of `keys`.
/// That of a missing key is empty, and lies where the mapping starts.
pub(crate) fn for_each_entry<const N: usize>(
    text: &[u8],
    list: Span,
    keys: [&str; N],
    mut visit: impl FnMut([Span; N]) -> Result<()>,
) -> Result<()> {
    let mut cursor = Cursor::new(text, list);
    let mut entry = None;
    loop {
        cursor.skip_filler();
        if cursor.at_end() {
            return entry.map_or(Ok(()), visit);
        }
        match cursor.peek() {
            b'-' | b'{' | b'}' => {
                entry.take().map_or(Ok(()), &mut visit)?;
                cursor.pos += 1;
            }
            b',' | b'[' | b']' => cursor.pos += 1,
            _ => {
                let key = cursor.scalar()?;
                cursor.skip_spaces();
                if key.is_empty() || !cursor.eat(":") {
                    return Err(cursor.expected("a key and its value"));
                }
                cursor.skip_filler();
                let value = cursor.scalar_or_list()?;
                let empty = Span::new(key.start as usize, key.start as usize);
                let values = entry.get_or_insert([empty; N]);
                if let Some(index) = keys.iter().position(|it| it.as_bytes() == key.of(text)) {
                    values[index] = value;
                }
            }
        }
    }
}

/// The string that `value` spells.
pub(crate) fn string(text: &[u8], value: Span) -> Result<Cow<'_, [u8]>> {
    let mut cursor = Cursor::new(text, value);
    cursor.skip_filler();
    let (start, quote) = (cursor, cursor.peek());
    if !matches!(quote, b'\'' | b'"') {
        cursor.skip_to_line_end();
        let line = cursor.since(start.pos).of(text);
        let comment = line.windows(2).position(|pair| pair == b" #");
        return Ok(line[..comment.unwrap_or(line.len())].trim_ascii().into());
    }
    let mut string = Vec::new();
    let mut rest = &cursor.rest()[1..];
    let hex = |digits: [u8; 2]| u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok();
    loop {
        let (byte, length) = match (quote, rest) {
            (_, [] | [b'\n', ..]) => return Err(start.here("this quote is not closed on its line")),
            (b'\'', [b'\'', b'\'', ..]) => (Some(b'\''), 2),
            (b'"', [b'\\', b'x', high, low, ..]) => (hex([*high, *low]), 4),
            (b'"', [b'\\', byte @ (b'\\' | b'"'), ..]) => (Some(*byte), 2),
            (b'"', [b'\\', b'n', ..]) => (Some(b'\n'), 2),
            (b'"', [b'\\', b't', ..]) => (Some(b'\t'), 2),
            (b'"', [b'\\', ..]) => (None, 1),
            (_, [byte, ..]) if *byte == quote => return Ok(string.into()),
            (_, [byte, ..]) => (Some(*byte), 1),
        };
        string.push(byte.ok_or_else(|| start.here("wavelens cannot read this string's escapes"))?);
        rest = &rest[length..];
    }
}

impl Cursor<'_> {
    fn at_line_start(&self) -> bool {
        self.pos == start_of(self.text) || self.text[self.pos - 1] == b'\n'
    }

    /// Skips white space and comments.
    #[inline]
    fn skip_filler(&mut self) {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if self.peek() != b'#' {
                return;
            }
            self.skip_to_line_end();
        }
    }

    /// Skips filler, and says whether that was the rest of the document.
    fn ends_document(&mut self) -> Result<bool> {
        self.skip_filler();
        let mut is_closed = false;
        while !self.at_end() && self.at_line_start() && self.eat("...") {
            self.skip_filler();
            is_closed = true;
        }
        if is_closed && !self.at_end() {
            return Err(self.expected("`---`"));
        }
        Ok(self.at_end())
    }

    /// Skips this line, and takes those after it that start with white space or one of `others`.
    fn indented_lines(&mut self, others: &[u8]) -> Span {
        self.skip_line();
        let start = self.pos;
        while !self.at_end() && (self.peek().is_ascii_whitespace() || others.contains(&self.peek()))
        {
            self.skip_line();
        }
        self.since(start)
    }

    /// A short string, without its quotes.
    #[inline]
    fn scalar(&mut self) -> Result<Span> {
        let start = self.pos;
        if matches!(self.peek(), b'\'' | b'"') {
            self.skip_quoted()?;
            return Ok(Span::new(start + 1, self.pos - 1));
        }
        self.eat("%");
        self.dotted_name();
        Ok(self.since(start))
    }

    fn scalar_or_list(&mut self) -> Result<Span> {
        let start = *self;
        if self.eat("[") {
            self.take_while(|byte| byte != b']');
            if !self.eat("]") {
                return Err(start.here("this bracket is not closed"));
            }
            return Ok(self.since(start.pos));
        }
        if self.eat("- ") {
            // The items of a list in block style stand in one column.
            let column = |cursor: &Self| {
                let before = cursor.text[..cursor.pos].iter().rev();
                before.take_while(|&&byte| byte == b' ').count()
            };
            self.pos = start.pos;
            let first = column(&start);
            while self.peek() == b'-' && column(self) == first {
                self.skip_to_line_end();
                self.skip_filler();
            }
            return Ok(self.since(start.pos));
        }
        self.scalar()
    }
}
