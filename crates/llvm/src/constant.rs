//! The values of scalar constants, however they are spelt.

use crate::body::OperandData;
use crate::types::{Shape, Type};

/// Equal for two constants of one type only if they are the same constant.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Key<'t> {
    Bits(u128),
    Spelling(&'t [u8]),
}

pub(crate) fn key<'t>(text: &'t [u8], operand: &OperandData) -> Key<'t> {
    let spelling = &text[operand.text.range()];
    let ty = Type::new(&text[operand.ty.range()]);
    let bits = match spelling {
        b"zeroinitializer" | b"null" => Some(0),
        _ if matches!(&**ty.text(), b"float" | b"double") => double_bits(spelling).map(u128::from),
        _ => integer_bits(ty, spelling),
    };
    bits.map_or(Key::Spelling(spelling), Key::Bits)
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
