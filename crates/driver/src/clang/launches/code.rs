//! Tokens with whole operators, and the brackets and lists that they form.

use std::ops::Range;
use std::rc::Rc;

use crate::tokens;

/// A longer list of template arguments is not recognised.
const MAX_TEMPLATE_TOKENS: usize = 256;
const OPERATORS: [&str; 23] = [
    "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=", "::", "->",
];
/// These are read across spaces, which some formatters put into a launch's brackets.
const SPACED_OPERATORS: [&str; 3] = ["<<<", ">>>", "##"];

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: Rc<str>,
    /// Whether it lies under an `#if` whose condition is not known.
    pub is_doubtful: bool,
    /// Whether it stands in another file than the one that is compiled.
    pub is_in_header: bool,
    /// The use of a macro that it comes from, counted from 1.
    pub expansion: usize,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == '$')
}

pub fn is_adjacent(first: &tokens::Token<'_>, second: &tokens::Token<'_>) -> bool {
    first.text.as_ptr_range().end == second.text.as_ptr()
}

/// Joins the characters of each operator.
pub fn words(mut rest: &[tokens::Token<'_>]) -> Vec<Word> {
    let mut words = Vec::new();
    while let [first, ..] = rest {
        if !first.text[0].is_ascii_punctuation() || b"_()[]{},;".contains(&first.text[0]) {
            words.push(Word::new(&String::from_utf8_lossy(first.text)));
            rest = &rest[1..];
            continue;
        }
        let starts = |operator: &&&str| {
            let head = rest.get(..operator.len());
            head.is_some_and(|it| it.iter().zip(operator.bytes()).all(|(a, b)| a.text == [b]))
        };
        let is_whole = |it: &&&str| rest[..it.len()].is_sorted_by(is_adjacent);
        let operator = (SPACED_OPERATORS.iter().find(starts))
            .or_else(|| OPERATORS.iter().filter(starts).find(is_whole));
        words.push(match operator {
            Some(operator) => Word::new(operator),
            None => Word::new(&String::from_utf8_lossy(first.text)),
        });
        rest = &rest[operator.map_or(1, |it| it.len())..];
    }
    words
}

/// Words whose brackets are balanced.
pub struct Code {
    pub words: Vec<Word>,
    /// For each bracket the other of its pair, and for any other word its own position.
    partners: Vec<usize>,
    /// For each word, the innermost bracket that is open there.
    parents: Vec<Option<usize>>,
}

impl Code {
    pub fn new(words: Vec<Word>) -> Option<Self> {
        let mut partners: Vec<_> = (0..words.len()).collect();
        let (mut open, mut parents) = (Vec::new(), Vec::new());
        for (at, word) in words.iter().enumerate() {
            parents.push(open.last().copied());
            match &*word.text {
                "(" | "[" | "{" => open.push(at),
                close @ (")" | "]" | "}") => {
                    let start = open.pop()?;
                    let pair = (&*words[start].text, close);
                    matches!(pair, ("(", ")") | ("[", "]") | ("{", "}")).then_some(())?;
                    partners.swap(start, at);
                }
                _ => {}
            }
        }
        open.is_empty().then_some(Self {
            words,
            partners,
            parents,
        })
    }

    /// Empty outside the code.
    pub fn text(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |it| &it.text)
    }

    /// The word that lies `distance` before the one `at`.
    pub fn before(&self, at: usize, distance: usize) -> &str {
        self.text(at.wrapping_sub(distance))
    }

    pub fn partner(&self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        *self.parents.get(at)?
    }

    /// What lies between the bracket `at` and its partner.
    pub fn inside(&self, at: usize) -> Range<usize> {
        at + 1..self.partner(at)
    }

    /// The `>` that closes the template arguments which start `at`, if some do.
    pub fn template_end(&self, at: usize) -> Option<usize> {
        (self.text(at) == "<" && is_name(self.before(at, 1))).then_some(())?;
        let (mut depth, mut next) = (0_usize, at);
        while next < at + MAX_TEMPLATE_TOKENS {
            match self.text(next) {
                "<" => depth += 1,
                close @ (">" | ">>" | ">>>") => depth = depth.checked_sub(close.len())?,
                "" | ";" | "?" | "&&" | "||" | ")" | "]" | "{" | "}" | "<<<" => return None,
                _ => next = self.partner(next),
            }
            if depth == 0 {
                return Some(next);
            }
            next += 1;
        }
        None
    }

    /// The `<` that opens the template arguments which end `at`, if some do.
    pub fn template_start(&self, at: usize) -> Option<usize> {
        self.text(at).starts_with('>').then_some(())?;
        let earlier = (at.saturating_sub(MAX_TEMPLATE_TOKENS)..at).rev();
        (earlier.take_while(|&it| self.text(it) != ";"))
            .find(|&it| self.template_end(it) == Some(at))
    }

    /// The positions in `range` that lie within no brackets or template arguments.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| {
            let last = self.template_end(at + 1).unwrap_or(self.partner(at));
            Some(last.max(at) + 1)
        };
        let end = range.end.min(self.words.len());
        std::iter::successors(Some(range.start), next).take_while(move |&at| at < end)
    }

    /// The parts of a list between its commas.
    pub fn items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let commas = (self.outermost(list.clone())).filter(|&at| self.text(at) == ",");
        let mut start = list.start;
        let ends = commas.chain((!list.is_empty()).then_some(list.end));
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end)
            .collect()
    }

    /// The name of what the bracket `at` holds the arguments of. Empty if it only groups.
    pub fn callee(&self, at: usize) -> &str {
        let last = at.wrapping_sub(1);
        let name = self.before(self.template_start(last).unwrap_or(at), 1);
        let is_keyword = matches!(name, "else" | "do" | "return" | "case");
        if is_name(name) && !is_keyword {
            name
        } else {
            ""
        }
    }
}
