//! Expands [recipes](super::recipes) into instructions.

use std::fmt::Write;

use fastrand::Rng;

use super::kinds::{constants, serves};
use super::recipes::Recipes;

const NEAR_BORDERS: &[i32] = &[
    0, 1, 2, 3, 4, 8, 16, 31, 32, 32, 33, 48, 63, 64, 64, 65, 96, 127, 128, 192, -1, -4, -32, -64,
];
const DIVISORS: &[i32] = &[2, 3, 4, 8, 12, 16, 32, 32, 48, 64, 64, 96, 128, 192, -64];

/// A value, which is called `%` with its kind and number.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub kind: u8,
    pub number: usize,
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "%{}{}", self.kind as char, self.number)
    }
}

pub(super) struct Writer {
    pub rng: Rng,
    pub is_nvptx: bool,
    /// Out of 8 times that any `i32` will do, how often it may come from a thread id.
    pub id_share: u8,
    /// Numbers values and blocks throughout the module.
    pub names: usize,
    /// The function's values, each with the block that defines it.
    pub values: Vec<(Name, usize)>,
    /// Those of its parameters that point into a caller's slot.
    pub references: Vec<Name>,
    /// The block that is being written, and the set of those that dominate it.
    pub block: usize,
    pub dominators: u64,
    pub out: String,
}

impl Writer {
    pub fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    pub fn fresh(&mut self, kind: u8) -> Name {
        self.names += 1;
        let number = self.names;
        Name { kind, number }
    }

    pub fn offer(&mut self, name: Name) {
        self.values.push((name, self.block));
    }

    /// An available value, with a taste for recent ones.
    pub fn pick(&mut self, kind: u8) -> Option<Name> {
        if kind == b'O' {
            let reference = self.rng.choice(&self.references).copied();
            return reference.or_else(|| self.pick(b'p'));
        }
        let shuns_ids = kind == b'i' && self.rng.u8(..8) >= self.id_share;
        let mut found = None;
        for &(name, block) in self.values.iter().rev() {
            let is_available = self.dominators >> block & 1 == 1 && serves(name.kind, kind);
            if is_available && !(shuns_ids && name.kind == b't') {
                found = Some(name);
                if self.rng.u8(..8) < 3 {
                    break;
                }
            }
        }
        found
    }

    pub fn follow_one(&mut self, recipes: Recipes) -> Option<Name> {
        let recipe = self.one_of(recipes);
        self.follow(recipe)
    }

    /// Gives the last result.
    pub fn follow(&mut self, recipe: &str) -> Option<Name> {
        let mut results = Vec::with_capacity(4);
        for line in recipe.split("; ").map(str::trim_start) {
            let (is_hidden, line) = (line.starts_with('~'), line.trim_start_matches('~'));
            let (result, text) = match line.as_bytes() {
                [kind, b' ', b':', ..] => {
                    results.push(self.pick(*kind));
                    continue;
                }
                [kind, b' ', b'=', ..] => (Some(self.fresh(*kind)), &line[1..]),
                _ => (None, line),
            };
            self.out.push_str("  ");
            self.show(result);
            self.expand(text, &results);
            self.out.push('\n');
            results.push(result);
            if let Some(name) = result.filter(|_| !is_hidden) {
                self.offer(name);
            }
        }
        results.pop().flatten()
    }

    fn show(&mut self, item: Option<impl std::fmt::Display>) {
        if let Some(item) = item {
            write!(self.out, "{item}").expect("writing to a string cannot fail");
        }
    }

    pub fn expand(&mut self, mut text: &str, results: &[Option<Name>]) {
        while let Some(at) = text.bytes().position(|byte| matches!(byte, b'$' | b'{')) {
            self.out.push_str(&text[..at]);
            if text.as_bytes()[at] == b'$' {
                self.placeholder(text.as_bytes()[at + 1], results);
                text = &text[at + 2..];
            } else {
                let (options, rest) = text[at + 1..].split_once('}').expect("braces are paired");
                let place = self.rng.usize(..options.split('|').count());
                self.expand(options.split('|').nth(place).unwrap_or(""), results);
                text = rest;
            }
        }
        self.out.push_str(text);
    }

    fn placeholder(&mut self, letter: u8, results: &[Option<Name>]) {
        let target = usize::from(self.is_nvptx);
        let text = match letter {
            b'0'..=b'9' => return self.show(results[usize::from(letter - b'0')]),
            b'K' | b'D' | b'R' => {
                let number = match letter {
                    b'K' => self.one_of(NEAR_BORDERS),
                    b'D' => self.one_of(DIVISORS),
                    _ => self.rng.i32(..) | 1,
                };
                return self.show(Some(number));
            }
            b'#' => "$",
            b'(' => "{",
            b')' => "}",
            b'P' => ["ptr addrspace(5)", "ptr"][target],
            b'A' => [", addrspace(5)", ""][target],
            b'Z' => ["12", "24"][target],
            b'M' => ["p5", "p0"][target],
            b'F' => ["addrspacecast", "bitcast"][target],
            kind => {
                let wants_constant =
                    matches!(kind, b'v' | b'w' | b's' | b'z') && self.rng.u8(..5) == 0;
                match self.pick(kind).filter(|_| !wants_constant) {
                    None => self.one_of(constants(kind)),
                    name => return self.show(name),
                }
            }
        };
        self.out.push_str(text);
    }
}
