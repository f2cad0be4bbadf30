//! A source file as it is written, split into its code and its macros.

use std::ops::Range;

use bstr::ByteSlice;

use crate::tokens::{Token, tokens};

/// The tokens of a file, with their lines counted from 1. Every arm of an `#if` is there, but for
/// that of an `#if 0`, which is as good as a comment.
#[derive(Default)]
pub struct Text<'t> {
    bytes: &'t [u8],
    line_starts: Vec<usize>,
    /// What lies outside the directives.
    pub code: Vec<Token<'t>>,
    /// For each token of the code, whether it lies under an `#if` other than an include guard.
    pub is_conditional: Vec<bool>,
    pub macros: Vec<Macro<'t>>,
    /// Whether it has a `#line`, after which clang counts lines in another way.
    pub is_renumbered: bool,
    /// Whether a pragma makes it a system header.
    pub is_system: bool,
}

pub struct Macro<'t> {
    pub name: &'t [u8],
    /// `None` unless it is function-like.
    pub parameters: Option<Vec<&'t [u8]>>,
    pub body: Vec<Token<'t>>,
    pub is_conditional: bool,
}

/// The arm of an `#if` that is open.
#[derive(Clone, Copy, PartialEq)]
enum Arm {
    IncludeGuard,
    Conditional,
    Never,
}

impl<'t> Text<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        let line_ends = bytes.find_iter("\n").map(|at| at + 1);
        let mut text = Self {
            bytes,
            line_starts: [0].into_iter().chain(line_ends).collect(),
            ..Self::default()
        };
        let all = tokens(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes));
        let from_one = |it: Token<'t>| Token {
            line: it.line + 1,
            ..it
        };
        let all: Vec<_> = all.map(from_one).collect();
        let lines = all.chunk_by(|a, b| b.line <= a.line + u32::from(a.is("\\")));
        let lines = lines.map(|line| line.iter().copied().filter(|it| !it.is("\\")));
        let lines: Vec<Vec<_>> = lines.map(Vec::from_iter).collect();
        let mut open = Vec::new();
        for (number, line) in lines.iter().enumerate() {
            let words: Vec<_> = line.iter().take(4).map(|it| it.text).collect();
            match words[..] {
                [b"#", b"if", b"0"] => open.push(Arm::Never),
                [b"#", b"ifndef", name] if number == 0 && defines(lines.get(1), name) => {
                    open.push(Arm::IncludeGuard)
                }
                [b"#", b"if" | b"ifdef" | b"ifndef", ..] => open.push(Arm::Conditional),
                [b"#", b"else" | b"elif" | b"elifdef" | b"elifndef", ..] => {
                    (open.last_mut().into_iter()).for_each(|it| *it = Arm::Conditional);
                }
                [b"#", b"endif", ..] => drop(open.pop()),
                _ if open.contains(&Arm::Never) => {}
                [b"#", b"define", _, ..] => {
                    (text.macros).push(Macro::new(&line[2..], open.contains(&Arm::Conditional)))
                }
                [b"#", b"pragma", _, b"system_header"] => text.is_system = true,
                [b"#", word, ..] => {
                    text.is_renumbered |= word == b"line" || word[0].is_ascii_digit()
                }
                _ => {
                    text.code.extend(line);
                    (text.is_conditional).resize(text.code.len(), open.contains(&Arm::Conditional));
                }
            }
        }
        text
    }

    /// The tokens from the one at this place to the end of the code, or else to the end of the
    /// macro that it lies in, with that macro.
    pub fn tail(&self, line: usize, column: usize) -> Option<(&[Token<'t>], Option<&Macro<'t>>)> {
        let offset = self.line_starts.get(line.checked_sub(1)?)? + column.checked_sub(1)?;
        // Clang counts a backslash that joins two lines as part of a token right after it.
        let rest = self.bytes.get(offset..)?;
        let rest = rest.trim_start_with(|it| matches!(it, '\\' | '\r' | '\n'));
        let address = rest.as_ptr();
        let find = |tokens: &[Token<'t>]| {
            (tokens.binary_search_by_key(&address, |it| it.text.as_ptr())).ok()
        };
        if let Some(at) = find(&self.code) {
            return Some((&self.code[at..], None));
        }
        let before = self.macros.partition_point(|it| it.name.as_ptr() < address);
        let within = self.macros[..before].last()?;
        Some((&within.body[find(&within.body)?..], Some(within)))
    }
}

fn defines(line: Option<&Vec<Token<'_>>>, name: &[u8]) -> bool {
    matches!(line.map(Vec::as_slice), Some([_, word, it, ..]) if word.is("define") && it.text == name)
}

impl<'t> Macro<'t> {
    /// `tokens` start with its name.
    fn new(tokens: &[Token<'t>], is_conditional: bool) -> Self {
        let (name, rest) = (tokens[0].text, &tokens[1..]);
        let is_adjacent = |it: &Token<'_>| it.text.as_ptr() == name.as_ptr_range().end;
        let list = arguments(rest).filter(|_| rest.first().is_some_and(is_adjacent));
        let name_of = |it: &Range<usize>| match rest[it.clone()] {
            [first, ..] if first.is_name() => first.text,
            _ => b"__VA_ARGS__",
        };
        Self {
            name,
            parameters: (list.as_ref()).map(|it| it.0.iter().map(name_of).collect()),
            body: rest[list.map_or(0, |it| it.1)..].to_vec(),
            is_conditional,
        }
    }

    /// Whether `tail`, which starts with its name, goes on with the arguments that it needs.
    pub fn is_used_by(&self, tail: &[Token<'_>]) -> bool {
        self.parameters.is_none() || arguments(&tail[1..]).is_some()
    }

    /// Expands a use of it in `tail`, which starts with its name. Returns `part` of its body with
    /// the arguments in place of the parameters, and what follows the use.
    pub fn expand<'a>(
        &self,
        part: Vec<Token<'t>>,
        tail: &'a [Token<'t>],
    ) -> (Vec<Token<'t>>, &'a [Token<'t>]) {
        let rest = &tail[1..];
        let Some((parameters, (arguments, length))) = self.parameters.as_ref().zip(arguments(rest))
        else {
            return (part, rest);
        };
        let mut expanded = Vec::new();
        for token in part {
            let position = parameters.iter().position(|it| *it == token.text);
            match position.and_then(|it| arguments.get(it)) {
                Some(first) if token.is("__VA_ARGS__") => {
                    expanded.extend(&rest[first.start..length - 1])
                }
                Some(argument) => expanded.extend(&rest[argument.clone()]),
                None => expanded.push(token),
            }
        }
        (expanded, &rest[length..])
    }
}

/// The parts of the list in parentheses that `tokens` start with, and its length.
fn arguments(tokens: &[Token<'_>]) -> Option<(Vec<Range<usize>>, usize)> {
    tokens.first().filter(|it| it.is("("))?;
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, token) in tokens.iter().enumerate() {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        if depth == 0 || (depth == 1 && token.is(",")) {
            parts.push(start..at);
            start = at + 1;
        }
        if depth == 0 {
            return Some((parts, start));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(tokens: &[Token<'_>]) -> String {
        Vec::from_iter(tokens.iter().map(|it| it.text.to_str_lossy())).join(" ")
    }

    #[test]
    fn code_is_conditional_under_any_if_but_an_include_guard() {
        let text = Text::new(
            b"#ifndef GUARD\n#define GUARD\nplain\n#if 0\ndead\n#else\nother\n#endif
            #define M \\\n continued \\\n\nlast\n#endif",
        );
        assert_eq!(joined(&text.code), "plain other last");
        assert_eq!(text.is_conditional, [false, true, false]);
    }

    #[test]
    fn a_use_of_a_macro_gets_its_arguments() {
        let text = Text::new(b"#define M(a, ...) x a(__VA_ARGS__)\nM(f, (1, 2), 3) next");
        let (part, within) = text.tail(1, 19).unwrap();
        let (expanded, rest) = within
            .unwrap()
            .expand(part.to_vec(), text.tail(2, 1).unwrap().0);
        assert_eq!(joined(&expanded), "x f ( ( 1 , 2 ) , 3 )");
        assert_eq!(joined(rest), "next");
        assert!(text.tail(1, 2).is_none() && text.tail(9, 1).is_none());
    }
}
