//! Finds the `if` statements that return, in any language that looks like C.
//!
//! This decides only between a warning and an error, so tokens and brackets are enough.

use std::ops::RangeInclusive;

use wavelens_core::Place;
use wavelens_core::check::Way;

/// A line and a column in bytes, both from 1.
type Spot = (u32, u32);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    If,
    Else,
    Loop,
    Switch,
    Return,
    Break,
    Open(u8),
    Close,
    Semicolon,
    /// One that cannot start a statement.
    Operator,
    Other,
}

struct Token {
    kind: Kind,
    spot: Spot,
    /// For an opening bracket, the position of its closing one. For any other token, its own.
    end: usize,
}

/// From a keyword to the end of its condition.
struct Header {
    span: RangeInclusive<Spot>,
    /// The arms that end in a `return`, each with that.
    returning: Vec<(RangeInclusive<Spot>, Spot)>,
    /// A `switch` with a `return` somewhere in it, of whose cases nothing is known.
    is_returning_switch: bool,
}

/// The headers of a file's `if`, `for`, `while`, `switch` and `break` statements, in order.
pub(super) struct Statements(Vec<Header>);

impl Statements {
    pub fn new(lines: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let tokens = Tokens::new(lines);
        Self(
            (0..tokens.0.len())
                .filter_map(|at| tokens.header(at))
                .collect(),
        )
    }

    pub fn other_way(&self, condition: &Place, onward: &[Place]) -> Way {
        let lies_in = |place: &Place, span: &RangeInclusive<Spot>| match place.column {
            0 => (span.start().0..=span.end().0).contains(&place.line),
            column => span.contains(&(place.line, column)),
        };
        let count = self
            .0
            .partition_point(|it| it.span.start().0 <= condition.line);
        // Without a column, every header on the line may be meant.
        let headers = self.0[..count].iter().rev().take(64);
        let mut way = Way::Unknown;
        for header in headers.filter(|it| lies_in(condition, &it.span) && !it.is_returning_switch) {
            let is_onward = |arm| {
                let mut places = onward.iter().filter(|it| it.file == condition.file);
                places.any(|it| lies_in(it, arm))
            };
            let mut arms = header.returning.iter();
            let Some(&(_, (line, column))) = arms.find(|(arm, _)| !is_onward(arm)) else {
                way = Way::GoesOn;
                continue;
            };
            let mut statement = condition.clone();
            (statement.line, statement.column) = (line, column);
            return Way::Returns(statement);
        }
        way
    }
}

struct Tokens(Vec<Token>);

impl Tokens {
    fn new(lines: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
        let (mut in_comment, mut in_directive) = (false, false);
        for (line, number) in lines.zip(1..) {
            let line = line.as_ref();
            if in_directive || (!in_comment && line.trim_start().starts_with('#')) {
                in_directive = line.ends_with('\\');
                continue;
            }
            let mut rest = line.as_bytes();
            while !rest.is_empty() {
                let (kind, length) = next_token(rest, &mut in_comment);
                if let Some(kind) = kind {
                    let (spot, end) =
                        ((number, (line.len() - rest.len() + 1) as u32), tokens.len());
                    match kind {
                        Kind::Open(_) => open.push(end),
                        Kind::Close => open.pop().into_iter().for_each(|it| tokens[it].end = end),
                        _ => {}
                    }
                    tokens.push(Token { kind, spot, end });
                }
                rest = &rest[length.min(rest.len())..];
            }
        }
        Self(tokens)
    }

    fn kind(&self, at: usize) -> Option<Kind> {
        Some(self.0.get(at)?.kind)
    }

    /// The tokens from `at` on that lie in no further brackets, up to the next keyword that has a
    /// header or the next closing bracket. So no token is passed more than a few times in all.
    fn level(&self, at: usize) -> impl Iterator<Item = usize> {
        let positions = std::iter::successors(Some(at), |&at| Some(self.0.get(at)?.end + 1));
        positions.take_while(|&at| {
            let ends = |kind| matches!(kind, Kind::Close | Kind::If | Kind::Loop | Kind::Switch);
            self.kind(at).is_some_and(|kind| !ends(kind))
        })
    }

    fn header(&self, keyword: usize) -> Option<Header> {
        let Token { kind, spot, .. } = self.0[keyword];
        if kind == Kind::Break {
            return Some(Header {
                span: spot..=spot,
                returning: Vec::new(),
                is_returning_switch: false,
            });
        }
        if !matches!(kind, Kind::If | Kind::Loop | Kind::Switch) {
            return None;
        }
        let after = self.0.get(keyword + 1)?.end + 1;
        let body = match (self.kind(keyword + 1)?, self.kind(after)?) {
            (Kind::Open(b'('), next) if next != Kind::Operator => after,
            // WGSL needs no parentheses, but braces.
            _ => (self.level(keyword + 1)).find(|&at| self.kind(at) == Some(Kind::Open(b'{')))?,
        };
        let mut returning = Vec::new();
        let mut arm = Some(body).filter(|_| kind == Kind::If);
        while let Some(start) = arm
            && let Some(end) = self.end_of_statement(start)
        {
            let span = self.0[start].spot..=self.0[end].spot;
            returning.extend(self.final_return(start).map(|it| (span, it)));
            arm = (start == body && self.kind(end + 1) == Some(Kind::Else)).then_some(end + 2);
        }
        Some(Header {
            span: self.0[keyword].spot..=self.0[body - 1].spot,
            returning,
            is_returning_switch: kind == Kind::Switch
                && self.0[body..=self.0[body].end]
                    .iter()
                    .any(|it| it.kind == Kind::Return),
        })
    }

    /// That of a block or a simple statement.
    fn end_of_statement(&self, start: usize) -> Option<usize> {
        match self.kind(start)? {
            Kind::Open(b'{') => Some(self.0[start].end),
            _ => (self.level(start)).find(|&at| self.kind(at) == Some(Kind::Semicolon)),
        }
    }

    /// The `return` that the statement at `start` is, or that it ends with if it is a block.
    fn final_return(&self, start: usize) -> Option<Spot> {
        let mut last = start;
        if self.kind(start)? == Kind::Open(b'{') {
            let (mut at, mut starts_statement) = (start + 1, true);
            while at < self.0[start].end {
                let Token { kind, end, .. } = self.0[at];
                if starts_statement && kind != Kind::Semicolon {
                    last = at;
                }
                starts_statement = matches!(kind, Kind::Semicolon | Kind::Open(b'{'));
                at = end + 1;
            }
        }
        (self.kind(last)? == Kind::Return).then(|| self.0[last].spot)
    }
}

/// The token that `text` starts with, if any, and how many bytes to pass.
fn next_token(text: &[u8], in_comment: &mut bool) -> (Option<Kind>, usize) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let kind = match text {
        [b'*', b'/', ..] if *in_comment => {
            *in_comment = false;
            return (None, 2);
        }
        _ if *in_comment => return (None, 1),
        [b'/', b'*', ..] => {
            *in_comment = true;
            return (None, 2);
        }
        [b'/', b'/', ..] => return (None, text.len()),
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|byte| byte != quote) {
                at += 1 + usize::from(text[at] == b'\\');
            }
            return (Some(Kind::Other), at + 1);
        }
        [first, ..] if is_word(first) => {
            // C++ may group a number's digits with apostrophes.
            let goes_on = |byte: &&u8| is_word(byte) || (first.is_ascii_digit() && **byte == b'\'');
            let length = text.iter().take_while(goes_on).count();
            let kind = match &text[..length] {
                b"if" => Kind::If,
                b"else" => Kind::Else,
                b"for" | b"while" => Kind::Loop,
                b"switch" => Kind::Switch,
                b"return" => Kind::Return,
                b"break" => Kind::Break,
                _ => Kind::Other,
            };
            return (Some(kind), length);
        }
        [first, ..] if first.is_ascii_whitespace() => return (None, 1),
        [bracket @ (b'(' | b'[' | b'{'), ..] => Kind::Open(*bracket),
        [b')' | b']' | b'}', ..] => Kind::Close,
        [b';', ..] => Kind::Semicolon,
        [
            b'&' | b'|' | b'<' | b'>' | b'=' | b'%' | b'/' | b'^' | b'.',
            ..,
        ]
        | [b'!', b'=', ..] => Kind::Operator,
        _ => Kind::Other,
    };
    (Some(kind), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The branch is at the word `c`, and its other edge goes on to `barrier`.
    fn way(source: &str) -> &'static str {
        let place = |word: &str| {
            let mut lines = source.lines().zip(1..);
            let found = lines.find_map(|(line, number)| Some((number, line.find(word)?)));
            let (line, column) = found.unwrap();
            Place::new("file", line, column as u32 + 1)
        };
        match Statements::new(source.lines()).other_way(&place("c)"), &[place("barrier")]) {
            Way::Returns(statement) if statement == place("return;") => "returns",
            Way::GoesOn => "goes on",
            Way::Unknown => "unknown",
            _ => "another return",
        }
    }

    #[test]
    fn only_an_arm_that_ends_in_return_and_skips_the_barrier_returns() {
        let returning = [
            "if (c) return; barrier();",
            "if (a(\")\") ||\n c) /* { */\n{ for (;;) { x(); } *p = '}'; return; } barrier();",
            "if (c) { barrier(); } else { return; }",
            "if (a) x(); else if (c)\n#pragma (\nreturn;\nbarrier();",
            "if a < f(c) { return; } barrier();",
            "if (a) && (c) { return; } barrier();",
        ];
        returning
            .iter()
            .for_each(|it| assert_eq!(way(it), "returns", "{it}"));
        let going_on = [
            "if (c) { barrier(); } return;",
            "if (c) { barrier(); return; }",
            "if (c) { if (a) return; } else barrier();",
            "if (c) { if (a) { return; } } else barrier();",
            "if (c) { x(); // return;\n} else { barrier(); }",
            "for (;;) { if (c) break; barrier(); } return;",
            "while (c) { barrier(); } return;",
            "do { barrier(); } while (c); return;",
        ];
        going_on
            .iter()
            .for_each(|it| assert_eq!(way(it), "goes on", "{it}"));
        assert_eq!(way("GUARD(c); barrier(); return;"), "unknown");
        assert_eq!(way("barrier(); return; if (c)"), "unknown");
    }
}
