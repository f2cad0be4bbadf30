//! Writes a module back as text.

use wavelens_core::text::escape_controls;

use crate::module::Module;

/// How the comments that LLVM itself prints begin.
const PRINTED_COMMENTS: [&[u8]; 9] = [
    b"; ModuleID = ",
    b"; Function Attrs: ",
    b"; preds = ",
    b"; No predecessors!",
    b"; Materializable",
    b"; Unknown intrinsic",
    b"; guid = ",
    b"; (%",
    b"; uselistorder directives",
];

impl Module<'_> {
    /// Appends the module as `opt -S` leaves it: without its author's comments, which FileCheck
    /// would take for output. What LLVM printed comes back byte for byte.
    pub fn write(&self, out: &mut Vec<u8>) {
        drop_comments(self.text, out);
    }
}

/// The text of a module as [`Module::write`] writes it.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    drop_comments(text, &mut out);
    out
}

fn drop_comments(mut rest: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    while let Some(mark) = memchr::memchr3(b';', b'"', b'/', rest) {
        out.extend_from_slice(&rest[..mark]);
        rest = &rest[mark..];
        let length = match rest {
            [b'"', after @ ..] => memchr::memchr(b'"', after).map(|inside| inside + 2),
            [b'/', b'*', after @ ..] => memchr::memmem::find(after, b"*/").map(|inside| inside + 4),
            [b'/', ..] => Some(1),
            _ => memchr::memchr2(b'\n', b'\r', rest),
        };
        let piece;
        (piece, rest) = rest.split_at(length.unwrap_or(rest.len()));
        if piece.starts_with(b"/*") {
            out.push(b' ');
        } else if piece[0] != b';' || PRINTED_COMMENTS.iter().any(|it| piece.starts_with(it)) {
            out.extend_from_slice(piece);
        } else {
            while out.len() > start && out.pop_if(|byte| matches!(byte, b' ' | b'\t')).is_some() {}
            if out.last().is_none_or(|&byte| byte == b'\n') {
                rest = rest.strip_prefix(b"\r").unwrap_or(rest);
                rest = rest.strip_prefix(b"\n").unwrap_or(rest);
            }
        }
    }
    out.extend_from_slice(rest);
    escape_controls(out, start);
}
