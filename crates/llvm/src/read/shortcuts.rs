//! The commonest tokens, recognised at a glance where they are spelt as LLVM prints them.
//!
//! Each function looks at the bytes at one place and consumes nothing. It answers only where the
//! general rule would give the same, and leaves the rest, errors included, to that rule.

use std::ops::RangeInclusive;

use super::cursor::is_word_byte;

/// More than any shortcut looks at. The last few tokens of a text get none.
pub(super) type Window = [u8; 32];

const ONES: u64 = u64::MAX / 255;
const TOPS: u64 = ONES * 0x80;

#[inline(always)]
fn eight(window: &Window, start: usize) -> u64 {
    let chunk = window[start..].first_chunk();
    chunk.map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// How many of the eight bytes are digits before one is not.
#[inline(always)]
fn leading_digits(bytes: u64) -> usize {
    // A carry can only spoil the bytes after one that is no digit.
    let values = bytes ^ (ONES * b'0' as u64);
    ((values.wrapping_add(ONES * 0x76) | values) & TOPS).trailing_zeros() as usize / 8
}

/// The top bit of each byte that lies in `range`. A carry can only spoil the bytes after one that
/// is not ASCII.
#[inline(always)]
fn within(bytes: u64, range: RangeInclusive<u8>) -> u64 {
    let at_least = |least: u8| bytes.wrapping_add(ONES * u64::from(0x80 - least));
    at_least(*range.start()) & !at_least(range.end() + 1) & !bytes & TOPS
}

/// How many of the first sixteen bytes are small letters before one is not.
#[inline(always)]
pub(super) fn leading_letters(window: &Window) -> usize {
    let from = |start| letters_from(window, start);
    if from(0) < 8 { from(0) } else { 8 + from(8) }
}

/// The same for the eight bytes from `start`.
#[inline(always)]
fn letters_from(window: &Window, start: usize) -> usize {
    (within(eight(window, start), b'a'..=b'z') ^ TOPS).trailing_zeros() as usize / 8
}

/// Whether all eight bytes are digits or capitals from `A` to `F`.
#[inline(always)]
fn are_hex(bytes: u64) -> bool {
    within(bytes, b'0'..=b'9') | within(bytes, b'A'..=b'F') == TOPS
}

/// A sigil and up to seven digits: their length together, and the number.
#[inline(always)]
pub(super) fn numbered_name(window: &Window) -> Option<(usize, u32)> {
    short_number(window, 1).map(|(length, number)| (1 + length, number))
}

/// Up to seven digits that are a whole word: their length, and the number.
#[inline(always)]
pub(super) fn short_number(window: &Window, start: usize) -> Option<(usize, u32)> {
    let bytes = eight(window, start);
    let length = leading_digits(bytes);
    if !(1..8).contains(&length) || is_word_byte(window[start + length]) {
        return None;
    }
    // Neighbouring digits are summed in pairs, then in fours, then all eight.
    let digits = (bytes & (ONES * 0x0F)) << (64 - 8 * length);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    let number = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    Some((length, number))
}

/// The length of `, align 4` or the like.
#[inline(always)]
pub(super) fn alignment(window: &Window) -> Option<usize> {
    let start = window.starts_with(b", align ").then_some(8)?;
    Some(start + short_number(window, start)?.0)
}

/// The length of an attachment such as `, !dbg !7`, and the number of its node.
#[inline(always)]
pub(super) fn numbered_attachment(window: &Window) -> Option<(usize, u32)> {
    let name = window
        .starts_with(b", !")
        .then(|| letters_from(window, 3))?;
    let start = 3 + name + 2;
    (name > 0 && window[start - 2..].starts_with(b" !")).then_some(())?;
    short_number(window, start).map(|(length, number)| (start + length, number))
}

/// How many of the eight bytes are letters, digits, `_` or `.` before one is not.
#[inline(always)]
pub(super) fn leading_word_bytes(bytes: [u8; 8]) -> usize {
    let bytes = u64::from_le_bytes(bytes);
    let letters = within(bytes | (ONES * 0x20), b'a'..=b'z');
    let marks = within(bytes, b'_'..=b'_') | within(bytes, b'.'..=b'.');
    ((letters | within(bytes, b'0'..=b'9') | marks) ^ TOPS).trailing_zeros() as usize / 8
}

/// The length of an integer, of a float such as `1.000000e+00` or of a double in hex, or of `poison`.
#[inline(always)]
pub(super) fn scalar_constant(window: &Window) -> Option<usize> {
    let start = usize::from(window[0] == b'-');
    let mut end = start + leading_digits(eight(window, start));
    if end == start + 8 {
        end += leading_digits(eight(window, end));
    } else if end == start {
        end = window.starts_with(b"poison").then_some(6)?;
    } else if window[end] == b'.' {
        let fraction = eight(window, end + 1);
        let is_usual = leading_digits(fraction) == 6
            && matches!(&(fraction >> 48).to_le_bytes()[..2], b"e+" | b"e-");
        end = (is_usual && leading_digits(eight(window, end + 9)) == 2).then_some(end + 11)?;
    } else if window.starts_with(b"0x") {
        end = (are_hex(eight(window, 2)) && are_hex(eight(window, 10))).then_some(18)?;
    }
    (!is_word_byte(window[end])).then_some(end)
}

/// The length of a scalar type, a pointer or a short vector, if no more of it can follow.
#[inline(always)]
pub(super) fn plain_type(window: &Window) -> Option<usize> {
    let start = match window {
        [b'<', b'1'..=b'9', b' ', b'x', b' ', ..] => 5,
        [b'<', b'1'..=b'9', b'0'..=b'9', b' ', b'x', b' ', ..] => 6,
        _ => 0,
    };
    let mut end = start
        + match window[start..] {
            [b'i', b'1'..=b'9', second, ..] => 2 + usize::from(second.is_ascii_digit()),
            [b'f', b'l', b'o', b'a', b't', ..] => 5,
            [b'd', b'o', b'u', b'b', b'l', b'e', ..] => 6,
            [b'h', b'a', b'l', b'f', ..] => 4,
            [b'p', b't', b'r', ref rest @ ..] => match rest.strip_prefix(b" addrspace(") {
                Some([b'0'..=b'9', b')', ..]) => 16,
                _ => 3,
            },
            _ => return None,
        };
    if start > 0 {
        end = (window[end] == b'>').then_some(end + 1)?;
    }
    // A suffix starts with `*`, `(` or `addrspace`, and more space or a comment could hide one.
    let is_whole = match window[end..] {
        [b',' | b')', ..] => true,
        [b' ', next, ..] | [b'\n', b' ', b' ', next, ..] => {
            next == b'%' || (next > b'/' && next != b';' && next != b'a')
        }
        _ => false,
    };
    is_whole.then_some(end)
}
