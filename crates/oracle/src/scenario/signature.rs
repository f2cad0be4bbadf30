//! The signatures of generated functions, and the recipes that call them.

use super::kinds::{serves, type_of};
use super::theme::Theme;
use super::writer::Writer;

/// A function's result and parameters. A pointer to global memory follows them.
#[derive(Clone, PartialEq)]
pub(super) struct Signature {
    pub result: Option<u8>,
    /// Each is a kind, or one of the other letters of [`passing`]. The first is an `i`.
    pub parameters: Vec<u8>,
}

/// The kind of the parameter that `letter` stands for, and its attributes.
pub(super) fn passing(letter: u8) -> (u8, &'static str) {
    match letter {
        b'B' => (b'a', " byval(%S) align 4"),
        b'V' => (b'e', " byval(%Closure)"),
        b'T' => (b'a', " sret(%S) align 4"),
        kind => (kind, ""),
    }
}

impl Signature {
    pub fn random(writer: &mut Writer, theme: &Theme) -> Self {
        let least = if theme.is_about_calls { 1 } else { 0 };
        let mut parameters = vec![b'i'];
        for _ in 0..writer.rng.usize(least..=least + 2) {
            parameters.push(match writer.one_of(&theme.parameter_kinds) {
                // LLVM allows `sret` only on one of the first two parameters.
                b'T' if parameters.len() > 1 => b'B',
                letter => letter,
            });
        }
        let has_reference = parameters.iter().any(|&it| serves(it, b'p'));
        let result = match writer.one_of(&theme.parameter_kinds) {
            _ if parameters.contains(&b'T') => None,
            // A pointer to the callee's own slot would dangle.
            b'p' => (has_reference && writer.rng.bool()).then_some(b'p'),
            b'a' | b'e' | b'd' | b'f' | b'Q' | b'B' | b'V' | b'T' => None,
            kind => Some(kind),
        };
        Self { result, parameters }
    }

    /// A recipe that starts with the lines `start`, calls `callee` with `first` and other
    /// arguments, and then loads from each slot that it has passed.
    pub fn call(&self, start: &[&str], callee: &str, first: &str) -> String {
        let mut lines: Vec<_> = start.iter().map(|&line| line.to_owned()).collect();
        let (mut rest, mut loads) = (String::new(), Vec::new());
        for &letter in &self.parameters[1..] {
            let (kind, attributes) = passing(letter);
            let argument = match kind {
                b'i' => "{$i|$i|$K}".to_owned(),
                b'c' => "{$c|true|false}".to_owned(),
                b'p' | b'a' => {
                    let choice = format!("${}", lines.len());
                    lines.push(format!("{0} := ${0}", kind as char));
                    loads.push(format!("i = load i32, $P {choice}, align 1"));
                    choice
                }
                _ => format!("${}", kind as char),
            };
            rest += &format!("{}{attributes} {argument}, ", type_of(kind));
        }
        let call = match self.result {
            Some(kind) => format!("{} = call {}", kind as char, type_of(kind)),
            None => "call void".to_owned(),
        };
        lines.push(format!(
            "{call} {callee}(i32 {first}, {rest}ptr addrspace(1) $g)"
        ));
        [lines, loads].concat().join("; ")
    }
}
