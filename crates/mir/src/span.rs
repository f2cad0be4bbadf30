//! Places in the text.

use std::ops::Range;

use wavelens_core::SyntaxError;

/// A range of the file's bytes, or of a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range()]
    }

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
