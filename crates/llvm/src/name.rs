//! Names and strings: what they mean, apart from how they are spelt.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

/// What a name refers to. `%"a"` and `%a` are the same, but `%"1"` is not `%1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'t> {
    Number(u64),
    Text(Cow<'t, [u8]>),
}

impl<'t> Name<'t> {
    /// Reads a name that has no sigil.
    #[inline]
    pub fn new(spelling: &'t [u8]) -> Self {
        match decimal(spelling) {
            Some(number) => Name::Number(number),
            None => Name::Text(unquote(spelling)),
        }
    }
}

/// A name that has been hashed while its text was in the cache, and by whichever thread read it.
#[derive(PartialEq, Eq)]
pub(crate) struct HashedName<'t> {
    hash: u64,
    pub name: Name<'t>,
}

impl<'t> From<Name<'t>> for HashedName<'t> {
    #[inline]
    fn from(name: Name<'t>) -> Self {
        Self {
            hash: FxBuildHasher.hash_one(&name),
            name,
        }
    }
}

impl Hash for HashedName<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// The value of a run of digits, if that is all that `text` holds and it fits.
#[inline]
pub(crate) fn decimal(text: &[u8]) -> Option<u64> {
    if text.is_empty() || text.len() > 19 {
        return None;
    }
    text.iter().try_fold(0, |number: u64, byte| {
        byte.is_ascii_digit()
            .then(|| number * 10 + u64::from(byte - b'0'))
    })
}

/// Removes the quotes, if there are any, and decodes `\\` and `\XX` between them.
#[inline]
pub(crate) fn unquote(spelling: &[u8]) -> Cow<'_, [u8]> {
    match spelling {
        [b'"', inner @ .., b'"'] if inner.contains(&b'\\') => Cow::Owned(unescape(inner)),
        [b'"', inner @ .., b'"'] => Cow::Borrowed(inner),
        _ => Cow::Borrowed(spelling),
    }
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return bytes,
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(*high) * 16 + digit(*low), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}
