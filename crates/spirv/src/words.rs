//! From bytes to words, and from words to instructions.

use std::fmt::Display;
use std::ops::Range;

use rspirv::spirv::{MAGIC_NUMBER, Op};
use wavelens_core::SyntaxError;

use crate::Result;
use crate::grammar::{self, Entry};

pub(crate) const HEADER_WORDS: u32 = 5;
/// Keeps every offset, and every count that grows with the module, within 32 bits.
const MAX_BYTES: usize = 1 << 30;
const MAX_NAME_WORDS: usize = 256;

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// A fault in some words.
#[cold]
pub(crate) fn error(words: Range<u32>, message: impl Display) -> SyntaxError {
    let bytes = 4 * words.start as usize..4 * words.end as usize;
    SyntaxError::new(format!("{message}, at word {}", words.start), bytes)
}

/// The words of a module whose header is in order.
pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    if !is_spirv(bytes) {
        return Err(error(0..0, "expected the magic number of SPIR-V"));
    }
    if bytes.len() > MAX_BYTES {
        return Err(error(0..0, "the module is larger than 1 GiB"));
    }
    let (whole, rest) = bytes.as_chunks::<4>();
    let end = whole.len() as u32;
    if !rest.is_empty() {
        return Err(error(end..end, "the module ends inside a word"));
    }
    if end < HEADER_WORDS {
        return Err(error(end..end, "the module ends inside its header"));
    }
    let words: Vec<_> = match u32::from_le_bytes(whole[0]) {
        MAGIC_NUMBER => whole.iter().map(|&it| u32::from_le_bytes(it)).collect(),
        _ => whole.iter().map(|&it| u32::from_be_bytes(it)).collect(),
    };
    match words[1].to_be_bytes() {
        // A later minor version can only add instructions, which are then unknown.
        [0, 1, _, 0] => Ok(words),
        _ => Err(error(
            1..2,
            format_args!("{:#010x} is no version of SPIR-V 1", words[1]),
        )),
    }
}

/// An instruction as it stands in the module.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'m> {
    /// Its offset in words.
    pub at: u32,
    /// All of it, the opcode's word included.
    pub words: &'m [u32],
}

impl<'m> Raw<'m> {
    /// The instruction at an offset inside `words`.
    pub fn checked(words: &'m [u32], at: u32) -> Result<Self> {
        let count = words[at as usize] >> 16;
        match words[at as usize..].get(..count as usize) {
            Some([]) => Err(error(at..at + 1, "an instruction has a length of 0")),
            Some(words) => Ok(Self { at, words }),
            None => Err(error(at..at + 1, "the module ends inside an instruction")),
        }
    }

    /// The instruction at an offset where [`Self::checked`] has found one.
    #[inline]
    pub fn new(words: &'m [u32], at: u32) -> Self {
        let words = &words[at as usize..];
        let words = &words[..(words[0] >> 16) as usize];
        Self { at, words }
    }

    #[inline]
    pub fn opcode(self) -> u16 {
        self.words[0] as u16
    }

    #[inline]
    pub fn entry(self) -> Option<&'static Entry> {
        grammar::entry(self.opcode())
    }

    #[inline]
    pub fn op(self) -> Option<Op> {
        self.entry().map(|entry| entry.syntax.opcode)
    }

    #[inline]
    pub fn is(self, op: Op) -> bool {
        u32::from(self.opcode()) == op as u32
    }

    /// A missing word reads as 0, which is no id and an empty mask.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn words_from(self, index: usize) -> &'m [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    #[inline]
    pub fn end(self) -> u32 {
        self.at + self.words.len() as u32
    }

    /// The string that starts at word `index`.
    pub fn string(self, index: usize) -> Vec<u8> {
        let words = self.words_from(index).iter();
        let bytes = words.flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).collect()
    }

    /// The name that starts at word `index`, cut short if need be: it is copied for each use.
    pub fn text(self, index: usize) -> String {
        let words = &self.words[..self.words.len().min(index + MAX_NAME_WORDS)];
        String::from_utf8_lossy(&Self { words, ..self }.string(index)).into_owned()
    }

    /// What messages and listings call it.
    pub fn name(self) -> String {
        match self.entry() {
            Some(entry) => format!("Op{}", entry.syntax.opname),
            None => format!("OpUnknown({})", self.opcode()),
        }
    }

    /// A fault whose `predicate` follows the instruction's name.
    #[cold]
    pub fn error(self, predicate: impl Display) -> SyntaxError {
        let message = format_args!("{} {predicate}", self.name()).to_string();
        error(self.at..self.end(), message)
    }
}
