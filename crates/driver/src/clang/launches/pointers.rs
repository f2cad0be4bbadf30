//! The kernels that are launched through a local pointer.

use std::collections::{HashMap, HashSet};

use super::code::is_name;
use super::names::is_among;
use super::{Reader, Use, use_of};

/// How many pointers of a file are followed, and how many words an assignment to one may have on each side.
const MAX_POINTERS: usize = 64;
const MAX_WORDS: usize = 256;

impl Reader<'_> {
    /// For each word that puts a kernel into such a pointer, the words that launch the pointer.
    pub(super) fn pointers(&self) -> HashMap<usize, Vec<usize>> {
        let code = self.code;
        let words = || (0..code.words.len()).filter(|&it| is_name(code.text(it)));
        let launched = words().filter(|&it| matches!(use_of(code, it), Use::Launch(_)));
        let launched: HashSet<_> = launched.map(|it| code.text(it)).collect();
        let declared = words().filter(|&it| launched.contains(code.text(it)));
        let declared = declared.filter_map(|it| Some((it, self.scope_end(it)?)));
        let followed = declared
            .take(MAX_POINTERS)
            .filter_map(|(at, end)| self.follow(at, end));
        let mut all = HashMap::<_, Vec<_>>::new();
        for (kernels, launches) in followed {
            (kernels.into_iter()).for_each(|it| all.entry(it).or_default().extend(&launches));
        }
        all
    }

    /// The end of its block, if the word `at` declares a local `auto p` or `void (*p)(…)`.
    fn scope_end(&self, at: usize) -> Option<usize> {
        let code = self.code;
        let start = match [3, 2, 1].map(|it| code.before(at, it)) {
            ["void", "(", "*"] if code.text(at + 1) == ")" => at - 3,
            [_, _, "auto"] => at - 1,
            _ => return None,
        };
        let is_plain = is_among("; { } const constexpr", code.before(start, 1))
            && !self.hidden.contains(code.text(at));
        let block = code
            .parent(start)
            .filter(|it| is_plain && self.names.blocks.contains(it))?;
        Some(code.partner(block))
    }

    /// The words that are assigned to the pointer which is declared `at`, and those that launch it. `None` if it
    /// may go elsewhere, or if its launches differ, since it is not known which kernel gets which.
    fn follow(&self, at: usize, end: usize) -> Option<(Vec<usize>, Vec<usize>)> {
        let code = self.code;
        let sign = match code.text(at + 1) {
            ")" => code.partner(at + 2) + 1,
            _ => at + 1,
        };
        let (mut kernels, mut launches, mut shapes) = (self.assigned(sign), Vec::new(), None);
        for word in (at + 1..end).filter(|&it| code.text(it) == code.text(at)) {
            match use_of(code, word) {
                _ if self.scope_end(word).is_some() => return None,
                Use::Launch(launch) => {
                    let own = self.evaluator.shapes(launch.block);
                    (*shapes.get_or_insert(own.clone()) == own).then_some(())?;
                    launches.push(word);
                }
                Use::Harmless => {}
                Use::Other if self.starts_assignment(word) => {
                    kernels.extend(self.assigned(word + 1))
                }
                Use::Other => return None,
            }
        }
        (!launches.is_empty()).then_some((kernels, launches))
    }

    /// Whether the word `at` is assigned to by a statement whose value goes nowhere else.
    fn starts_assignment(&self, at: usize) -> bool {
        let code = self.code;
        let mut earlier = (1..MAX_WORDS).map(|it| code.before(at, it));
        let stop = earlier.find(|it| is_among("; { } = ? return", it));
        code.text(at + 1) == "="
            && is_among("; { } ) : else", code.before(at, 1))
            && stop.is_some_and(|it| is_among("; { }", it))
            && code.parent(at).is_some_and(|it| code.text(it) == "{")
    }

    /// The names after the `=` at `sign` that are the whole value, or a whole arm of it.
    fn assigned(&self, sign: usize) -> Vec<usize> {
        let code = self.code;
        let parts = code.outermost(sign + 1..code.words.len()).take(MAX_WORDS);
        let parts = Vec::from_iter(parts.take_while(|&it| !is_among("; , = }", code.text(it))));
        let next = |at: usize| code.template_end(at + 1).unwrap_or(code.partner(at)) + 1;
        let is_whole =
            code.text(sign) == "=" && parts.last().is_some_and(|&it| code.text(next(it)) == ";");
        let is_value = |&at: &usize| {
            let before = code.before(at, 1 + usize::from(code.before(at, 1) == "&"));
            is_whole && is_among("= ? :", before) && is_among("; :", code.text(next(at)))
        };
        parts.into_iter().filter(is_value).collect()
    }
}
