//! Spaces an instruction as LLVM prints it, whatever spacing its author chose.

use crate::opcode::Opcode;
use crate::read::Cursor;

const CONTINUATION: &[u8] = b"\n          ";

/// Appends `text`, which starts at the opcode, without its comments.
pub(crate) fn respace(text: &[u8], opcode: Opcode, out: &mut Vec<u8>) {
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
    let mut ahead = cursor.clone();
    ahead.number().is_ok() && ahead.at_keyword("x")
}
