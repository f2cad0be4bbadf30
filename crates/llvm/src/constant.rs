//! The values of scalar constants, however they are spelt.

use rustc_hash::FxHashMap;

use crate::body::OperandData;
use crate::types::{Shape, Type};

/// Gives two constants one number only if they are the same constant.
#[derive(Default)]
pub(crate) struct Numbering<'t> {
    types: FxHashMap<&'t [u8], u32>,
    /// By type and bits. Most are here, where a key is small and does not point into the text.
    narrow: FxHashMap<[u32; 3], u32>,
    wide: FxHashMap<(u32, u128), u32>,
    spelt: FxHashMap<(u32, &'t [u8]), u32>,
}

impl<'t> Numbering<'t> {
    /// The number of `operand`, which is `next` if it has none yet.
    pub fn number(&mut self, text: &'t [u8], operand: &OperandData, next: u32) -> u32 {
        let (spelling, type_text) = (&text[operand.text.range()], &text[operand.ty.range()]);
        let bits = match spelling {
            b"zeroinitializer" | b"null" => Some(0),
            _ if matches!(type_text, b"float" | b"double") => double_bits(spelling).map(u128::from),
            _ => integer_bits(Type::new(type_text), spelling),
        };
        let num_types = self.types.len() as u32;
        let ty = *self.types.entry(type_text).or_insert(num_types);
        *match bits {
            Some(bits) if bits >> 64 == 0 => {
                let key = [ty, bits as u32, (bits >> 32) as u32];
                self.narrow.entry(key).or_insert(next)
            }
            Some(bits) => self.wide.entry((ty, bits)).or_insert(next),
            None => self.spelt.entry((ty, spelling)).or_insert(next),
        }
    }
}

/// The bits of an integer constant of at most 128 bits, extended with zeros.
pub(crate) fn integer_bits(ty: Type<'_>, spelling: &[u8]) -> Option<u128> {
    if !ty.text().starts_with(b"i") {
        return None;
    }
    let Shape::Integer(width @ 1..=128) = ty.shape() else {
        return None;
    };
    let spelling = std::str::from_utf8(spelling).ok()?;
    let bits = match spelling {
        "true" => 1,
        "false" | "zeroinitializer" => 0,
        _ if spelling.starts_with('-') => spelling.parse::<i128>().ok()? as u128,
        _ => match spelling.strip_prefix("u0x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok()?,
            None => spelling.parse().ok()?,
        },
    };
    Some(bits & (u128::MAX >> (128 - width)))
}

/// LLVM writes both `float` and `double` constants as doubles, in decimal or in hex.
pub(crate) fn double_bits(spelling: &[u8]) -> Option<u64> {
    let spelling = std::str::from_utf8(spelling).ok()?;
    match spelling.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => spelling.parse().ok().map(f64::to_bits),
    }
}
