//! Finds the comments that set levels, such as `// wavelens: allow(divergent-barrier)`.
//!
//! A string must never pass for a comment, so this lexes each language as far as its literals go.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Level, Levels};

const MARK: &str = "wavelens:";
/// C++ allows no longer delimiter in a raw string.
const MAX_RAW_DELIMITER: usize = 16;

/// One name in a comment such as `wavelens: allow(a, b) deny(c)`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Directive {
    /// `None` if another word stands in front of the parentheses. The name is then that word.
    pub level: Option<Level>,
    pub name: String,
}

/// The directives of one file, by the line of code that they are about.
#[derive(Default)]
pub(super) struct Comments {
    by_line: BTreeMap<u32, Vec<Directive>>,
    leading: Vec<Directive>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// C, C++ and the shading languages that look like them.
    C,
    Wgsl,
    LlvmIr,
    /// The debug information of Triton's and Numba's kernels names such sources.
    Python,
}

impl Syntax {
    /// That of the source at `path`. Standard input has no extension, so WGSL is also known by the
    /// attribute of an entry point.
    pub fn of(path: &str, text: &[u8]) -> Self {
        let extension = path.rsplit_once('.').map(|it| it.1.to_ascii_lowercase());
        let has = |word: &str| find(text, word.as_bytes()).is_some();
        match extension.as_deref() {
            Some("wgsl") => Self::Wgsl,
            Some("ll") => Self::LlvmIr,
            Some("py") => Self::Python,
            _ if has("fn ") && ["@compute", "@fragment", "@vertex"].into_iter().any(has) => {
                Self::Wgsl
            }
            _ => Self::C,
        }
    }
}

impl Comments {
    pub fn in_source(path: &str, text: &[u8]) -> Self {
        Self::new(text, || Syntax::of(path, text))
    }

    /// Whether any of them makes the rule called `name` a warning or an error.
    pub fn may_raise(&self, name: &str) -> bool {
        let mut all = self.by_line.values().flatten().chain(&self.leading);
        all.any(|it| {
            matches!(it.level, Some(Level::Warn | Level::Deny))
                && [name, "all"].contains(&&*it.name)
        })
    }

    pub fn in_llvm_ir(text: &[u8]) -> Self {
        Self::new(text, || Syntax::LlvmIr)
    }

    /// A comment is about the code on the line where it starts, or else on that where it ends. One
    /// that stands alone is about the next line of code, unless an empty line comes first.
    fn new(text: &[u8], syntax: impl FnOnce() -> Syntax) -> Self {
        let mut this = Self::default();
        if find(text, MARK.as_bytes()).is_none() {
            return this;
        }
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
        let (mut line, mut counted) = (1u32, 0);
        let mut line_of = |offset: usize| {
            let ends = (counted..offset).filter(|&at| ends_line(text, at)).count();
            (line, counted) = (line.saturating_add(ends as u32), offset);
            line
        };
        let (mut last_code, mut last_token, mut pending) = (0, 0, Vec::new());
        for (is_comment, bytes) in Lexer::new(text, syntax()) {
            let (first, last) = (line_of(bytes.start), line_of(bytes.end));
            if first - 1 > last_token {
                pending.clear();
            }
            last_token = last;
            let mut about = Some(first);
            if is_comment {
                let found = directives(&String::from_utf8_lossy(&text[bytes]));
                if last_code == 0 {
                    this.leading.extend_from_slice(&found);
                }
                pending.extend(found);
                about = about.filter(|&it| it == last_code);
            } else {
                last_code = last;
            }
            if let Some(line) = about.filter(|_| !pending.is_empty()) {
                this.by_line.entry(line).or_default().append(&mut pending);
            }
        }
        this
    }

    /// Those about this line.
    pub fn on(&self, line: u32) -> &[Directive] {
        self.by_line.get(&line).map_or(&[], |it| it)
    }

    /// Those that come before any code.
    pub fn leading(&self) -> &[Directive] {
        &self.leading
    }
}

/// The code of `line` without its comments, and with one space wherever it has any.
pub(super) fn code_of(line: &str, syntax: Syntax) -> String {
    let (mut code, mut end) = (Vec::new(), 0);
    for (_, bytes) in Lexer::new(line.as_bytes(), syntax).filter(|it| !it.0) {
        code.extend((bytes.start > end && !code.is_empty()).then_some(b' '));
        end = bytes.end;
        code.extend_from_slice(&line.as_bytes()[bytes]);
    }
    String::from_utf8_lossy(&code).into_owned()
}

fn directives(comment: &str) -> Vec<Directive> {
    let mut found = Vec::new();
    let mut add = |level, name: &str| {
        let name = name.trim().to_owned();
        found.push(Directive { level, name });
    };
    for text in comment.split(MARK).skip(1) {
        let (mut rest, mut is_first) = (text, true);
        while let Some((word, after)) = rest.trim_start().split_once('(')
            && let Some((names, after)) = after.split_once(')')
        {
            let level = match word.trim_end() {
                "allow" => Level::Allow,
                "warn" => Level::Warn,
                "deny" => Level::Deny,
                // What follows the first directive may be prose.
                word => {
                    if is_first && !word.contains('\n') {
                        add(None, word);
                    }
                    break;
                }
            };
            names.split(',').for_each(|name| add(Some(level), name));
            (rest, is_first) = (after, false);
        }
        // A level and a rule are no prose, though they lack a parenthesis.
        let line = text.trim_start().lines().next().unwrap_or_default();
        let mut words = line.split([' ', '(', ',']).filter(|it| !it.is_empty());
        if !text.contains(')')
            && matches!(words.next(), Some("allow" | "warn" | "deny"))
            && words
                .next()
                .is_some_and(|it| Levels::default().set(it, Level::Allow))
        {
            add(None, line.trim_end_matches("*/"));
        }
    }
    found
}

fn find(text: &[u8], word: &[u8]) -> Option<usize> {
    memchr::memmem::find(text, word)
}

/// Whether the byte at `at` is the last of a line end, which is LF, CR LF or CR.
fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n')
}

/// Gives the bytes of each token, and whether it is a comment.
struct Lexer<'t> {
    text: &'t [u8],
    syntax: Syntax,
    at: usize,
}

impl<'t> Lexer<'t> {
    fn new(text: &'t [u8], syntax: Syntax) -> Self {
        Self {
            text,
            syntax,
            at: 0,
        }
    }

    /// The offset of the first byte from `at` on that is no part of a line continuation. Compilers
    /// allow spaces between the backslash and the end of the line.
    fn spliced(&self, mut at: usize) -> usize {
        while self.syntax == Syntax::C && self.text.get(at) == Some(&b'\\') {
            let rest = &self.text[at + 1..];
            let spaces = rest.iter().take_while(|it| b" \t".contains(it)).count();
            at += match rest[spaces..] {
                [b'\r', b'\n', ..] => spaces + 3,
                [b'\r' | b'\n', ..] => spaces + 2,
                _ => break,
            };
        }
        at
    }

    fn bump_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let at = self.spliced(self.at);
        let byte = self.text.get(at).copied().filter(|&it| is_wanted(it))?;
        self.at = at + 1;
        Some(byte)
    }

    fn bump(&mut self) -> Option<u8> {
        self.bump_if(|_| true)
    }

    fn bump_in_line(&mut self) -> Option<u8> {
        self.bump_if(|it| it != b'\n' && it != b'\r')
    }

    fn eat(&mut self, word: &[u8]) -> bool {
        let start = self.at;
        let is_there = word
            .iter()
            .all(|&byte| self.bump_if(|it| it == byte).is_some());
        if !is_there {
            self.at = start;
        }
        is_there
    }

    fn comment(&mut self) -> bool {
        let line_mark: &[u8] = match self.syntax {
            Syntax::C | Syntax::Wgsl => b"//",
            Syntax::LlvmIr => b";",
            Syntax::Python => b"#",
        };
        if self.eat(line_mark) {
            while self.bump_in_line().is_some() {}
            return true;
        }
        let mut depth = usize::from(self.syntax != Syntax::Python && self.eat(b"/*"));
        let is_comment = depth > 0;
        while depth > 0 {
            if self.eat(b"*/") {
                depth -= 1;
            } else if self.syntax == Syntax::Wgsl && self.eat(b"/*") {
                depth += 1;
            } else if self.bump().is_none() {
                break;
            }
        }
        is_comment
    }

    fn code(&mut self) {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let start = self.at;
        match (self.bump(), self.syntax) {
            (Some(b'"'), Syntax::LlvmIr) => while self.bump().is_some_and(|it| it != b'"') {},
            (Some(quote @ (b'"' | b'\'')), Syntax::Python) if self.eat(&[quote; 2]) => {
                while !self.eat(&[quote; 3])
                    && self
                        .bump()
                        .is_some_and(|it| it != b'\\' || self.bump().is_some())
                {}
            }
            // A literal that is not closed ends with its line, as in `#error don't`.
            (Some(quote @ (b'"' | b'\'')), Syntax::C | Syntax::Python) => {
                while let Some(byte) = self.bump_in_line().filter(|&it| it != quote) {
                    if byte == b'\\' {
                        self.bump();
                    }
                }
            }
            // An apostrophe between digits only groups them.
            (Some(b'0'..=b'9'), Syntax::C) => loop {
                let end = self.at;
                self.eat(b"'");
                if self.bump_if(|it| is_word(it) || it == b'.').is_none() {
                    self.at = end;
                    break;
                }
            },
            (Some(first), _) if is_word(first) => {
                while self.bump_if(is_word).is_some() {}
                let is_raw = matches!(
                    &self.text[start..self.at],
                    b"R" | b"LR" | b"uR" | b"UR" | b"u8R"
                );
                if is_raw && self.syntax == Syntax::C {
                    self.at = self.end_of_raw_string().unwrap_or(self.at);
                }
            }
            _ => {}
        }
    }

    /// If a raw string such as `"x(...)x"` starts here, the offset after it.
    fn end_of_raw_string(&self) -> Option<usize> {
        let rest = self.text[self.at..].strip_prefix(b"\"")?;
        let length = (rest.iter().take(MAX_RAW_DELIMITER + 1)).position(|&it| it == b'(')?;
        let end = [b")", &rest[..length], b"\""].concat();
        Some(find(rest, &end).map_or(self.text.len(), |at| self.at + 1 + at + end.len()))
    }
}

impl Iterator for Lexer<'_> {
    type Item = (bool, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        while self.bump_if(|it| it.is_ascii_whitespace()).is_some() {}
        let start = Some(self.spliced(self.at)).filter(|&it| it < self.text.len())?;
        self.at = start;
        let is_comment = self.comment();
        if !is_comment {
            self.code();
        }
        Some((is_comment, start..self.at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that have a directive, where `@` stands for one.
    fn lines(path: &str, text: &str) -> Vec<u32> {
        let text = text.replace('@', "wavelens: allow(all)");
        let comments = Comments::in_source(path, text.as_bytes());
        comments.by_line.into_keys().collect()
    }

    #[test]
    fn a_literal_is_no_comment() {
        let cases = [
            ("a.cu", r#"f(); g("// @");"#),
            ("a.cu", r#"f("\" // @");"#),
            ("a.cu", r#"f('"', " // @");"#),
            ("a.cu", r#"f('\'', '"', "/* @ */");"#),
            ("a.cu", r#"f(1'000, "'// @");"#),
            ("a.cu", "f(R\"x(\n)\" // @\n)x\");"),
            ("a.cu", "f(u8R\"(\" // @)\");"),
            ("a.cu", "f(\"a\\\r\n// @\");"),
            ("a.cu", "/* a */ f(\"@\"); // b"),
            ("a.cu", "f(); int x; @"),
            ("a.ll", r#"call void asm "a; @", ""()"#),
            ("a.py", "f('''\n# @\n''', '# @')"),
        ];
        for (path, text) in cases {
            assert_eq!(lines(path, text), [0; 0], "{text}");
        }
    }

    #[test]
    fn a_comment_is_about_its_own_line_or_the_next() {
        let cases: [(_, _, &[u32]); 15] = [
            ("a.cu", "f(); // @\ng();", &[1]),
            ("a.cu", "/* @ */ f();\ng();", &[1]),
            ("a.cu", "\u{FEFF}// @\r\n// since\r\nf();\r\ng();", &[3]),
            ("a.cu", "/*\n * @\n */\nf();", &[4]),
            ("a.cu", "// @\n\nf();", &[]),
            ("a.cu", "// @ \\\nf();\ng();", &[3]),
            ("a.cu", "f(); /\\\n/ @", &[1]),
            ("a.cu", "f(1'000); // @", &[1]),
            ("a.cu", "f('\"', \"\\\\\", BAR\"(\"); // @", &[1]),
            ("a.cu", "#error don't\nf(); // @", &[2]),
            ("a.cu", "/* /* */ f(); /* @ */\ng();", &[1]),
            ("a.wgsl", "/* /* */ f(); @ */\ng();", &[2]),
            ("a.wgsl", "// a \\\nf(); // @", &[2]),
            ("a.ll", "f(c\"\\\") ; @", &[1]),
            ("a.py", "f(a // b) # @", &[1]),
        ];
        for (path, text, expected) in cases {
            assert_eq!(lines(path, text), expected, "{text}");
        }
    }

    #[test]
    fn code_loses_its_comments_and_its_indentation() {
        assert_eq!(
            code_of("\tf(a,  /* b */ \"//\"); // c", Syntax::C),
            "f(a, \"//\");"
        );
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_lexed(text in r#"([R"'()/*\\#;1 é\r\n]|wavelens: allow\(all\))*"#) {
            for path in ["a.cu", "a.wgsl", "a.ll", "a.py"] {
                let count = text.split(['\r', '\n']).count() as u32;
                proptest::prop_assert!(lines(path, &text).iter().all(|it| (1..=count).contains(it)));
            }
        }
    }
}
