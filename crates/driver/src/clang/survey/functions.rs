//! Finds the definitions of functions among the tokens of C and C++, without parsing them.

use std::collections::HashSet;

use crate::tokens::Token;

/// Words that name no function, though parentheses may follow them.
const NO_NAMES: [&str; 14] = [
    "__align__",
    "__attribute__",
    "__cluster_dims__",
    "__declspec",
    "__device__",
    "__forceinline__",
    "__host__",
    "__launch_bounds__",
    "__maxnreg__",
    "__noinline__",
    "alignas",
    "decltype",
    "noexcept",
    "requires",
];

/// The names of the function-like macros.
pub type Macros<'t> = HashSet<&'t [u8]>;

/// A function with a body.
pub struct Function<'t> {
    pub name: Vec<u8>,
    /// The line of its name.
    pub line: u32,
    /// The line on which its body starts.
    pub body_line: u32,
    /// The names in its body.
    pub words: Vec<&'t [u8]>,
}

/// The functions that lie within no braces, as all those of OpenCL C do.
pub fn outermost<'t>(mut tokens: &[Token<'t>], macros: &Macros<'_>) -> Vec<Function<'t>> {
    let mut functions = Vec::new();
    while let Some(end) = tokens.iter().position(|it| it.is(";") || it.is("{")) {
        functions.extend(defined_by(tokens.iter().copied(), macros));
        let braced = tokens[end]
            .is("{")
            .then(|| in_braces(tokens[end + 1..].iter().copied()));
        tokens = &tokens[end + 1 + braced.map_or(0, Iterator::count)..];
    }
    functions
}

/// Of the tokens after a `{`, those through the `}` that closes it.
fn in_braces<'t>(tokens: impl Iterator<Item = Token<'t>>) -> impl Iterator<Item = Token<'t>> {
    tokens.scan(1, |depth, token| {
        let is_within = *depth > 0;
        *depth += i64::from(token.is("{")) - i64::from(token.is("}"));
        is_within.then_some(token)
    })
}

/// The function whose declaration `tokens` go on with, if it has a body.
pub fn defined_by<'t>(
    mut tokens: impl Iterator<Item = Token<'t>>,
    macros: &Macros<'_>,
) -> Option<Function<'t>> {
    // Each with its line.
    let (mut name, mut last_word) = (None, None::<(Vec<u8>, u32)>);
    // The word before the last parentheses is the name if a macro makes that, or if a `<` that
    // compares is never closed.
    let mut last_called = None;
    let (mut parentheses, mut angles) = (0_u32, 0_u32);
    let mut previous = None::<Token<'t>>;
    while let Some(token) = tokens.next() {
        let is_operator = last_word.as_ref().is_some_and(|it| it.0 == b"operator");
        let before = previous.replace(token);
        let is_pasted = before.is_some_and(|it| it.is("#"));
        match token.text {
            b"(" => {
                let word = match (parentheses, angles) {
                    (0, 0) => last_word.take(),
                    (0, _) => (before.filter(Token::is_name)).map(|it| (it.text.to_vec(), it.line)),
                    _ => None,
                };
                match word.filter(|it| !NO_NAMES.iter().any(|no| no.as_bytes() == it.0)) {
                    Some(word) if angles > 0 || macros.contains(&word.0[..]) => {
                        last_called = Some(word)
                    }
                    word => name = name.or(word),
                }
                parentheses += 1;
            }
            b")" => parentheses = parentheses.checked_sub(1)?,
            b";" => return None,
            _ if parentheses > 0 || (is_operator && name.is_none()) => {}
            b"{" => {
                let (name, line) = name.or(last_called)?;
                let words = in_braces(tokens).filter(Token::is_name);
                return Some(Function {
                    name,
                    line,
                    body_line: token.line,
                    words: words.map(|it| it.text).collect(),
                });
            }
            b"=" if angles == 0 && name.is_none() => return None,
            b"<" => angles += 1,
            b">" => angles = angles.saturating_sub(1),
            b"#" => {}
            _ if is_pasted => (last_word.iter_mut()).for_each(|it| it.0.extend(token.text)),
            _ if angles == 0 && token.is_name() => {
                last_word = Some((token.text.to_vec(), token.line))
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;
    use crate::tokens::tokens;

    #[test]
    fn only_definitions_have_a_name() {
        let macros = Macros::from([&b"BOUNDS"[..], b"NAME"]);
        for (text, name) in [
            ("void declared();", None),
            ("int variable = f(1);", None),
            ("__host__ (int lambda) {}", None),
            ("(int lambda) { f(); }", None),
            ("enable_if_t<N<4> compared(int a) { {} }", Some("compared")),
            (
                "pair<int, decltype(f(1))> paired() noexcept(true) {}",
                Some("paired"),
            ),
            ("void special<float, 4>(int a) {}", Some("special")),
            ("bool operator<(S, S) {}", Some("operator")),
            ("void BOUNDS(64) bounded() {}", Some("bounded")),
            ("void NAME(a)(int a) {}", Some("NAME")),
            ("void add_ ## 4 ## _wide() {}", Some("add_4_wide")),
        ] {
            let function = defined_by(tokens(text.as_bytes()), &macros);
            let found = function.as_ref().map(|it| it.name.to_str().unwrap());
            assert_eq!(found, name, "{text}");
        }
    }

    #[test]
    fn the_outermost_functions_are_found_among_other_declarations() {
        let text = b"typedef struct { int a; } S; constant int t[] = { f(1) }; void declared(void);
            static int helper(int a) { if (a) { g(); } } kernel __attribute__((x)) void k() {} }";
        let found = outermost(&Vec::from_iter(tokens(text)), &Macros::new());
        let found = Vec::from_iter(found.iter().map(|it| (it.name.as_bstr(), it.words.len())));
        assert_eq!(found, [("helper".into(), 3), ("k".into(), 0)]);
    }
}
