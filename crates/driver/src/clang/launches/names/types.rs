//! The types that a size can have.

use super::is_among;

pub const INTEGERS: &str = "int unsigned signed long size_t ssize_t ptrdiff_t uint ulong int32_t uint32_t int64_t uint64_t";
const NARROW_INTEGERS: &str = "char short uchar ushort int8_t uint8_t int16_t uint16_t";
const QUALIFIERS: &str = "const constexpr static inline extern volatile register std ::";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// With the greatest number that it surely holds.
    Integer(u32),
    Dim3,
    Auto,
    Other,
}

impl Type {
    /// The type that these words spell.
    pub fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let types = words
            .filter(|it| !is_among(QUALIFIERS, it))
            .map(|it| match it {
                "dim3" | "uint3" => Self::Dim3,
                "auto" => Self::Auto,
                _ if is_among(INTEGERS, it) => Self::Integer(i32::MAX as u32),
                _ if is_among(NARROW_INTEGERS, it) => Self::Integer(i8::MAX as u32),
                _ => Self::Other,
            });
        let joined = types.reduce(|a, b| match (a, b) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.min(b)),
            _ => Self::Other,
        });
        joined.unwrap_or(Self::Other)
    }
}
