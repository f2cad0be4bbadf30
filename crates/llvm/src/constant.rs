//! The values of scalar constants, however they are spelt.

use rustc_hash::FxHashMap;

use crate::body::OperandData;
use crate::name::decimal;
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
            _ => integer_bits(Type::new(type_text), spelling)
                .or_else(|| float_bits(Type::new(type_text), spelling).map(u128::from)),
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
    let mask = u128::MAX >> (128 - width);
    if let Some(number) = decimal(spelling) {
        return Some(u128::from(number) & mask);
    }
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
    Some(bits & mask)
}

/// The bits of a `float` or a `double`. Up to LLVM 22, a `float` in hex is written as a double.
pub(crate) fn float_bits(ty: Type<'_>, spelling: &[u8]) -> Option<u64> {
    let is_double = match &**ty.text() {
        b"double" => true,
        b"float" => false,
        _ => return None,
    };
    let spelling = std::str::from_utf8(spelling).ok()?;
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    if let Some(digits) = spelling.strip_prefix("f0x") {
        return hex(digits);
    }
    let narrow = match (spelling.strip_prefix("0x"), is_double) {
        (Some(digits), true) => return hex(digits),
        (None, true) => return spelling.parse().ok().map(f64::to_bits),
        // Narrowing need not keep the bits of a NaN.
        (Some(digits), false) => {
            Some(f64::from_bits(hex(digits)?)).filter(|it| !it.is_nan())? as f32
        }
        (None, false) => spelling.parse().ok()?,
    };
    Some(narrow.to_bits().into())
}
