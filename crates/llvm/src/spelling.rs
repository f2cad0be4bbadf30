//! Spaces an instruction as LLVM prints it, whatever spacing its author chose.

use crate::name::decimal;
use crate::opcode::Opcode;
use crate::read::Cursor;

const CONTINUATION: &[u8] = b"\n          ";

/// Appends `text`, which starts at the opcode, without its comments.
pub(crate) fn respace(text: &[u8], opcode: Opcode, out: &mut Vec<u8>) {
    let has_own_layout = matches!(opcode, Opcode::Switch | Opcode::LandingPad)
        || opcode == Opcode::Phi && !has_spaced_brackets(text)
        || opcode.is_call() && opcode != Opcode::Call;
    match !has_own_layout && is_plainly_spaced(text) {
        true => out.extend_from_slice(text),
        false => respace_tokens(text, opcode, out),
    }
}

/// For each byte, a bit for each kind of pair that it can start, and for each that it can end. Those are the
/// pairs whose spacing [`respace_tokens`] might change.
const PAIRS: [[u8; 2]; 256] = {
    let mut pairs = [[0; 2]; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        let is_special = matches!(byte, ..b' ' | b'"' | b';' | b'/' | b'{' | b'}' | 0x7f..);
        let takes_no_space = matches!(byte, b' ' | b',' | b'(' | b')' | b'*' | b'>');
        let gives_no_space = matches!(byte, b'(' | b'<' | b'!');
        let (is_space, is_comma) = (byte == b' ', byte == b',');
        pairs[index] = [
            1 | (is_space as u8) << 1 | (gives_no_space as u8) << 2 | (is_comma as u8) << 3,
            is_special as u8
                | (takes_no_space as u8) << 1
                | (is_space as u8) << 2
                | (!is_space as u8) << 3,
        ];
        index += 1;
    }
    pairs
};

/// Whether `text` surely has LLVM's spacing, as nearly all that a compiler has printed does.
fn is_plainly_spaced(text: &[u8]) -> bool {
    let (mut started, mut found) = (PAIRS[usize::from(b' ')][0], 0);
    for &byte in text {
        let [starts, ends] = PAIRS[usize::from(byte)];
        found |= started & ends;
        started = starts;
    }
    found == 0 && !text.ends_with(b" ")
}

/// Whether each square bracket has the spaces that it has around the entry of a phi.
fn has_spaced_brackets(text: &[u8]) -> bool {
    let is_space = |at: usize| text.get(at) == Some(&b' ');
    memchr::memchr2_iter(b'[', b']', text)
        .all(|at| is_space(at.wrapping_sub(1)) && (text[at] == b']' || is_space(at + 1)))
}

fn respace_tokens(text: &[u8], opcode: Opcode, out: &mut Vec<u8>) {
    let mut cursor = Cursor::new(text, 0);
    let mut previous: &[u8] = b"";
    let mut depth = 0_usize;
    // Whether the open bracket holds a phi's entry or a switch's cases, rather than a type.
    let mut in_list = false;
    let mut case_ended = false;
    let mut in_metadata = false;
    while !cursor.at_end() {
        let had_gap = cursor.pos > cursor.end;
        let token = cursor.token().map_or(&[][..], |span| &text[span.range()]);
        let Some(&first) = token.first() else {
            return out.extend_from_slice(&text[cursor.pos..]);
        };
        if matches!(first, b')' | b']' | b'}' | b'>') {
            depth = depth.saturating_sub(1);
        }
        let opens_list = first == b'['
            && depth == 0
            && matches!(opcode, Opcode::Phi | Opcode::Switch)
            && !opens_array(&cursor);
        let closes_list = first == b']' && depth == 0 && in_list;
        let is_switch = opcode == Opcode::Switch;
        let gap: &[u8] = match (previous, token) {
            (b"", _) => b"",
            _ if closes_list => {
                if is_switch {
                    b"\n  "
                } else {
                    b" "
                }
            }
            _ if in_list && is_switch && (case_ended || previous == b"[") => b"\n    ",
            (b"[", _) if in_list && depth == 1 => b" ",
            (_, b"to") if depth == 0 && opcode.is_call() => CONTINUATION,
            (_, b"cleanup" | b"catch" | b"filter") if opcode == Opcode::LandingPad => CONTINUATION,
            (_, b"," | b")" | b"*" | b">") | (b"(" | b"<" | b"!", _) | (b"{", b"}") => b"",
            (b"addrspace" | [b'@', ..], b"(") => b"",
            (b",", _) => b" ",
            (b"{", _) | (_, b"}") if !in_metadata => b" ",
            _ if had_gap || opens_list => b" ",
            _ => b"",
        };
        out.extend_from_slice(gap);
        out.extend_from_slice(token);
        in_list = (in_list || opens_list) && !closes_list;
        case_ended = previous == b"label";
        depth += usize::from(matches!(first, b'(' | b'[' | b'{' | b'<'));
        in_metadata |= previous == b"!" && first == b'{';
        previous = token;
    }
}

/// Whether the bracket just consumed is followed by `N x`.
fn opens_array(cursor: &Cursor<'_>) -> bool {
    let (mut ahead, word) = (cursor.clone(), cursor.word());
    ahead.skip_word(word);
    decimal(word).is_some() && ahead.at_keyword("x")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plainly_spaced_text_needs_no_change() {
        let tokens = [
            " ",
            ",",
            "(",
            ")",
            "<",
            ">",
            "[",
            "]",
            "{",
            "*",
            "!",
            "\t",
            "@f",
            "addrspace",
        ];
        let (mut texts, mut plain) = (vec![String::new()], 0);
        for _ in 0..4 {
            let longer = |text: &String| tokens.map(|it| format!("{text}{it}"));
            texts = texts.iter().flat_map(longer).collect();
            for text in texts.iter().filter(|it| is_plainly_spaced(it.as_bytes())) {
                let phi = has_spaced_brackets(text.as_bytes()).then_some(Opcode::Phi);
                for opcode in phi.into_iter().chain([Opcode::Call]) {
                    let mut out = Vec::new();
                    respace_tokens(text.as_bytes(), opcode, &mut out);
                    assert_eq!(String::from_utf8(out).unwrap(), *text);
                }
                plain += 1;
            }
        }
        assert!(plain > 1000);
    }
}
