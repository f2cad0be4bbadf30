//! The user's bytes as text that shows all of them.

pub(crate) use wavelens_core::text::{is_printable, visible};

/// Like [`visible`], but for an instruction, whose line breaks are only layout.
pub(crate) fn joined(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for line in bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        match str::from_utf8(line).ok().filter(|_| is_printable(line)) {
            Some(line) => text += line,
            None => text += &visible(line),
        }
        text.push(' ');
    }
    text.pop();
    text
}

/// What annotate-snippets has rendered, without the C1 control characters that it lets through.
pub(crate) fn without_c1_controls(rendered: &str) -> String {
    rendered.replace(|it| ('\u{80}'..='\u{9F}').contains(&it), "\u{FFFD}")
}
