//! Puts new bodies into a module's text.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavelens_core::Inst;

use super::mentions::{block_addresses, directives};
use crate::module::Module;
use crate::name::decimal;

/// The new text of one body, from [`Draft::finish`](super::Draft::finish).
#[derive(Clone, Debug)]
pub struct Revision {
    pub(super) function: usize,
    pub(super) text: Vec<u8>,
    /// The old and new numbers of the blocks that a `blockaddress` mentions.
    pub(super) block_numbers: FxHashMap<u64, u64>,
    pub(super) origins: Vec<Option<Inst>>,
    pub(super) callees: Vec<(String, String)>,
    pub(super) header_words: Vec<(usize, &'static str)>,
}

impl Revision {
    /// The body, from brace to brace.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// For each of its instructions, the number that it has in the old body, unless it is new.
    pub fn origins(&self) -> &[Option<Inst>] {
        &self.origins
    }
}

/// A range of a text, and what takes its place.
pub(super) type Splice<'a> = (Range<usize>, Cow<'a, [u8]>);

/// The ranges must not overlap. Insertions at one place keep their order.
pub(super) fn spliced(text: &[u8], mut splices: Vec<Splice<'_>>) -> Vec<u8> {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let added: usize = splices.iter().map(|(_, new)| new.len()).sum();
    let mut out = Vec::with_capacity(text.len() + added);
    let mut copied = 0;
    for (range, new) in splices {
        out.extend_from_slice(&text[copied..range.start]);
        out.extend_from_slice(&new);
        copied = range.end;
    }
    out.extend_from_slice(&text[copied..]);
    out
}

/// `word` with the spaces that it needs at the offset `at` of `text`.
pub(super) fn spaced(text: &[u8], at: usize, word: &str) -> Vec<u8> {
    let is_gap = |at: usize| text.get(at).is_none_or(|it| b" \t\r\n".contains(it));
    let gap = |is_there| if is_there { "" } else { " " };
    let (before, after) = (gap(is_gap(at.wrapping_sub(1))), gap(is_gap(at)));
    format!("{before}{word}{after}").into_bytes()
}

/// The line ending of a text, going by its first line.
pub(super) fn newline(text: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', text) {
        Some(end) if text[..end].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

impl Module<'_> {
    /// The module's text with these bodies, which were drafted from its own, in place of those.
    /// Of two for one function, the later counts. Functions keep their indices.
    ///
    /// Missing declarations are added and each `blockaddress` follows its block. A `uselistorder`
    /// goes if the number of uses that it orders may have changed.
    #[doc(hidden)]
    pub fn revised(&self, revisions: &[Revision]) -> Vec<u8> {
        let revisions: FxHashMap<_, _> = revisions.iter().map(|it| (it.function, it)).collect();
        let bodies = revisions.values().map(|revision| {
            let old = self.functions[revision.function].body.range();
            (old, Cow::from(&revision.text))
        });
        let mut splices: Vec<Splice<'_>> = bodies.collect();
        for &(at, word) in revisions.values().flat_map(|it| &it.header_words) {
            splices.push((at..at, spaced(self.text, at, word).into()));
        }
        let mut callees: Vec<_> = revisions.values().flat_map(|it| &it.callees).collect();
        callees.sort_unstable();
        callees.dedup_by(|a, b| a.0 == b.0);
        let end = self.functions.last().map_or(0, |it| it.span.end as usize);
        for (name, declaration) in callees {
            if self.function(name.trim_start_matches('@')).is_none() {
                let gap = newline(self.text).repeat(2);
                let line = format!("{gap}{declaration}");
                splices.push((end..end, line.into_bytes().into()));
            }
        }
        let text = spliced(self.text, splices);
        match self.repairs(&text, &revisions) {
            repairs if repairs.is_empty() || revisions.is_empty() => text,
            repairs => spliced(&text, repairs),
        }
    }

    fn repairs(&self, text: &[u8], revisions: &FxHashMap<usize, &Revision>) -> Vec<Splice<'_>> {
        let has_addresses = !self.addressed_blocks().is_empty();
        let mut dropped = directives(text);
        // Any function can use a constant, and a block's address counts as a use of the block.
        dropped.retain(|it| it.local.is_none() || (it.is_for_block && has_addresses));
        let mut repairs = Vec::new();
        for directive in &dropped {
            let start = directive.span.start as usize;
            let before = text[..start].iter();
            let indent = before.rev().take_while(|&&b| b == b' ').count();
            repairs.push((start - indent..directive.span.end as usize, Cow::default()));
        }
        if !has_addresses {
            return repairs;
        }
        for address in block_addresses(text) {
            let later = dropped.partition_point(|it| it.span.end < address.block.end);
            let is_dropped =
                (dropped.get(later)).is_some_and(|it| it.span.start < address.block.end);
            let number = || {
                let revision = revisions.get(&(address.function_index(text, self)? as usize))?;
                (revision.block_numbers).get(&decimal(&text[address.block.range()][1..])?)
            };
            if let Some(number) = number().filter(|_| !is_dropped) {
                let name = format!("%{number}").into_bytes();
                repairs.push((address.block.range(), name.into()));
            }
        }
        repairs
    }
}
