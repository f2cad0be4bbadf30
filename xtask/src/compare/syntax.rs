//! The little that the comparison needs to know about the text of an instruction.

/// Splits a name, quoted or not, from the start of the text after its sigil.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').unwrap_or((quoted, ""));
    }
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c);
    text.split_at(text.find(ends_name).unwrap_or(text.len()))
}

/// Each name with this sigil outside strings, and the text before it back to the last such name.
fn names(mut text: &str, sigil: char) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        loop {
            let (before, rest) = text.split_at(text.find([sigil, '"'])?);
            if let Some(rest) = rest.strip_prefix(sigil) {
                let (name, rest) = split_name(rest);
                text = rest;
                return Some((before, name));
            }
            text = split_name(rest).1;
        }
    })
}

/// The names of values, blocks and types, which share a sigil.
pub fn locals(text: &str) -> impl Iterator<Item = &str> {
    names(text, '%').map(|(_, name)| name)
}

pub fn first_global(text: &str) -> Option<&str> {
    names(text, '@').next().map(|(_, name)| name)
}

pub fn labels(text: &str) -> impl Iterator<Item = &str> {
    names(text, '%')
        .filter(|(before, _)| before.trim_end().ends_with("label"))
        .map(|(_, name)| name)
}

/// The name that an instruction defines, and what follows the `=`.
pub fn split_result(text: &str) -> (Option<&str>, &str) {
    match text.strip_prefix('%').map(split_name) {
        Some((name, rest)) => (Some(name), rest.trim_start_matches([' ', '='])),
        None => (None, text),
    }
}

pub fn opcode(text: &str) -> &str {
    let mut words = split_result(text).1.split(' ');
    words
        .find(|word| !["tail", "musttail", "notail"].contains(word))
        .unwrap_or_default()
}

/// The function that a direct call names.
pub fn callee(text: &str) -> Option<&str> {
    let name = first_global(text).filter(|_| opcode(text) == "call")?;
    text.contains(&format!("@{name}(")).then_some(name)
}

/// A phi's values as they are spelt, each with the name of its block.
pub fn incoming(phi: &str) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    let (mut depth, mut start) = (0, 0);
    for (at, bracket) in phi.match_indices(['[', ']']) {
        depth += if bracket == "[" { 1 } else { -1 };
        if bracket == "[" && depth == 1 {
            start = at + 1;
        } else if depth == 0
            // An array type is in brackets too, but does not end in a block.
            && let Some((value, block)) = phi[start..at].rsplit_once(',')
            && let Some(block) = block.trim().strip_prefix('%')
        {
            pairs.push((value.trim(), split_name(block).0));
        }
    }
    pairs
}

/// The words of an instruction, less the numbers of attribute groups and the metadata, which
/// change when a module is split.
pub fn spelling(text: &str) -> impl Iterator<Item = &str> {
    let instruction = text.split_once(", !").map_or(text, |(before, _)| before);
    instruction
        .split(' ')
        .map(|word| match word.chars().next() {
            Some('#' | '!') => &word[..1],
            _ => word,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unquoted_and_strings_are_skipped() {
        let text = r#"%"a b" = tail call i32 asm "mov %0", "=v"(i32 %x.1, ptr @g)"#;
        assert_eq!(locals(text).collect::<Vec<_>>(), ["a b", "x.1"]);
        assert_eq!(split_result(text).0, Some("a b"));
        assert_eq!((opcode(text), callee(text)), ("call", None));
        assert_eq!(callee("call void @f(ptr @g)"), Some("f"));
        let branch = "br i1 %label, label %a, label %7";
        assert_eq!(labels(branch).collect::<Vec<_>>(), ["a", "7"]);
    }

    #[test]
    fn a_phi_may_hold_arrays() {
        let phi = "%p = phi [2 x i8] [ [i8 1, i8 2], %a ], [ %v, %b ]";
        assert_eq!(incoming(phi), [("[i8 1, i8 2]", "a"), ("%v", "b")]);
    }

    #[test]
    fn spelling_ignores_only_what_splitting_renumbers() {
        assert!(spelling("call void @f() #3, !dbg !7").eq(spelling("call void @f() #0")));
        assert!(spelling("load i8, ptr %p").ne(spelling("load i8, ptr %p, align 1")));
    }
}
