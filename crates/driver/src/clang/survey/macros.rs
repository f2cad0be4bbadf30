//! Expands the user's macros in a declaration, where the text leaves no doubt about them.

use std::collections::HashMap;

use super::text::Macro;
use crate::tokens::Token;

/// Macros can be recursive, and can double a text in each round.
const MAX_ROUNDS: usize = 16;
const MAX_TOKENS: usize = 4096;

/// The macros that have one definition, which lies under no `#if`.
pub struct Certain<'t>(HashMap<&'t [u8], Option<&'t Macro<'t>>>);

impl<'t> Certain<'t> {
    pub fn new(macros: impl Iterator<Item = &'t Macro<'t>>) -> Self {
        let mut by_name = HashMap::new();
        for it in macros {
            let first = (!it.is_conditional).then_some(it);
            (by_name.entry(it.name).and_modify(|known| *known = None)).or_insert(first);
        }
        Self(by_name)
    }

    /// `tokens`, expanded up to the first `{` or `;`.
    pub fn expand_head(
        &self,
        tokens: impl Iterator<Item = Token<'t>>,
    ) -> impl Iterator<Item = Token<'t>> {
        let mut tokens = tokens.peekable();
        let in_head = || tokens.next_if(|it| !it.is("{") && !it.is(";"));
        let mut head: Vec<_> = std::iter::from_fn(in_head).take(MAX_TOKENS).collect();
        for _ in 0..MAX_ROUNDS {
            match self.expand_once(&head) {
                Some(expanded) if expanded != head => head = expanded,
                _ => break,
            }
        }
        head.into_iter().chain(tokens)
    }

    /// `None` if the result is too long.
    fn expand_once(&self, mut rest: &[Token<'t>]) -> Option<Vec<Token<'t>>> {
        let mut expanded = Vec::new();
        while let [first, after @ ..] = rest {
            let used = self.0.get(first.text).copied().flatten();
            let (part, after) = match used.filter(|it| it.is_used_by(rest)) {
                Some(it) => it.expand(it.body.clone(), rest),
                None => (vec![*first], after),
            };
            let line = first.line;
            expanded.extend(part.into_iter().map(|it| Token { line, ..it }));
            rest = after;
            if expanded.len() > MAX_TOKENS {
                return None;
            }
        }
        Some(expanded)
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::super::text::Text;
    use super::*;

    fn expanded(source: &str) -> String {
        let text = Text::new(source.as_bytes());
        let macros = Certain::new(text.macros.iter());
        let tokens = macros.expand_head(text.code.iter().copied());
        Vec::from_iter(tokens.map(|it| it.text.to_str_lossy())).join(" ")
    }

    #[test]
    fn only_a_certain_macro_in_the_head_is_expanded() {
        let macros = "#define A(x) B x\n#define B b\n#define TWICE 1\n#define TWICE 2
            #if C\n#define MAYBE 3\n#endif\n";
        let found = expanded(&format!("{macros}A(c) A TWICE MAYBE {{ B }}"));
        assert_eq!(found, "b c A TWICE MAYBE { B }");
    }

    #[test]
    fn a_recursive_macro_comes_to_an_end() {
        assert!(expanded("#define A A A A\nA").len() <= 2 * MAX_TOKENS);
    }
}
