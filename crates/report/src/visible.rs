//! The user's bytes as text that shows all of them.

use std::fmt::Write;

/// `bytes` on one line. Control characters, those that reorder text and bytes that are not UTF-8
/// appear as `\XX`. A tab stays.
pub(crate) fn visible(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    let escape = |text: &mut String, bytes: &[u8]| {
        for byte in bytes {
            // Writing to a string cannot fail.
            let _ = write!(text, "\\{byte:02X}");
        }
    };
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            match reorders || (character.is_control() && character != '\t') {
                true => escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes()),
                false => text.push(character),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// Like [`visible`], but for an instruction, whose line breaks are only layout.
pub(crate) fn joined(bytes: &[u8]) -> String {
    let lines = bytes.split(|&byte| byte == b'\n');
    let lines: Vec<_> = lines.map(|line| visible(line.trim_ascii())).collect();
    lines.join(" ")
}
