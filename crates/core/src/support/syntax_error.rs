//! The error that every front end of a textual IR reports.

use std::fmt;
use std::ops::Range;

/// A fault in an input text, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError(Box<(String, Range<usize>)>);

impl SyntaxError {
    /// A fault in the given bytes of the text.
    #[cold]
    pub fn new(message: impl Into<String>, bytes: Range<usize>) -> Self {
        // A message may quote the input.
        let message = crate::text::visible(message.into().as_bytes());
        Self(Box::new((message, bytes)))
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.0
    }

    /// The offending bytes. The range is empty where something is missing.
    pub fn bytes(&self) -> Range<usize> {
        self.0.1.clone()
    }

    /// The line and the column (in characters) of the fault in `text`, both counted from 1.
    pub fn line_and_column(&self, text: &[u8]) -> (usize, usize) {
        let before = &text[..self.0.1.start.min(text.len())];
        let line = before.iter().filter(|&&byte| byte == b'\n').count();
        let last_line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or(&[]);
        let column = String::from_utf8_lossy(last_line).chars().count();
        (line + 1, column + 1)
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for SyntaxError {}
