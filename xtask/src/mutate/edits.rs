//! The ways in which a file is damaged.

use fastrand::Rng;

/// Numbers at which arithmetic tends to go wrong.
const NUMBERS: [u64; 10] = [
    0,
    1,
    64,
    0xFFFF,
    0x10000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFF,
    1 << 32,
    u64::MAX,
];

/// Makes one to three edits. Those that keep to words and lines get furthest into the product.
pub fn mutate(bytes: &[u8], is_text: bool, random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..[1, 1, 2, 3][random.usize(..4)] {
        bytes = match (random.u8(..4), is_text) {
            _ if bytes.is_empty() => break,
            (0, _) => edit_byte(bytes, random),
            (1, true) => edit_pieces(bytes.split_inclusive(|&it| it == b'\n'), random),
            (2, true) => edit_pieces(bytes.split_inclusive(|&it| it == b' '), random),
            (_, true) => edit_decimal(&bytes, random),
            (1, false) => edit_pieces(bytes.chunks(4), random),
            (_, false) => edit_word(bytes, random),
        };
    }
    bytes
}

fn edit_byte(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let at = random.usize(..bytes.len());
    match random.u8(..4) {
        0 => drop(bytes.remove(at)),
        1 => bytes.insert(at, random.u8(..)),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
    bytes
}

fn edit_pieces<'b>(pieces: impl Iterator<Item = &'b [u8]>, random: &mut Rng) -> Vec<u8> {
    let mut pieces: Vec<_> = pieces.collect();
    let at = random.usize(..pieces.len());
    let near = random.usize(at.saturating_sub(40)..pieces.len().min(at + 40));
    match random.u8(..4) {
        0 => drop(pieces.remove(at)),
        1 => pieces.insert(at, pieces[near]),
        2 => pieces.swap(at, near),
        _ => pieces[at] = pieces[near],
    }
    pieces.concat()
}

/// A number next to `old`, which tends to name another value or block, or an extreme one.
fn other_number(old: u64, random: &mut Rng) -> u64 {
    match random.bool() {
        true => old.wrapping_add_signed(random.i64(-4..=4)),
        false => NUMBERS[random.usize(..NUMBERS.len())],
    }
}

fn edit_decimal(text: &[u8], random: &mut Rng) -> Vec<u8> {
    let (before, rest) = text.split_at(random.usize(..text.len()));
    let (gap, rest) = rest.split_at(rest.iter().take_while(|it| !it.is_ascii_digit()).count());
    let (digits, after) = rest.split_at(rest.iter().take_while(|it| it.is_ascii_digit()).count());
    let old = String::from_utf8_lossy(digits).parse().unwrap_or(0);
    let new = other_number(old, random).to_string();
    [before, gap, new.as_bytes(), after].concat()
}

fn edit_word(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let at = random.usize(..bytes.len()) & !3;
    if let Some(word) = bytes[at..].first_chunk_mut() {
        *word = (other_number(u32::from_le_bytes(*word).into(), random) as u32).to_le_bytes();
    }
    bytes
}
