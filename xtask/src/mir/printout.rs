//! Reads what `print-machine-cycles` and `print-machine-uniformity` print.

use anyhow::{Context, Result};

use crate::compare::printout::{Cycle, parse_cycle};

const DIVERGENT: &str = "  DIVERGENT: ";
const UNIFORM: &str = "             ";

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    /// Empty unless `print-machine-cycles` ran first.
    pub cycles: Vec<Cycle<'a>>,
    /// Empty, like `verdicts`, when the printout only says that all values are uniform.
    pub blocks: Vec<&'a str>,
    pub verdicts: Vec<Verdict<'a>>,
}

/// On a virtual register, or else on a terminator.
pub struct Verdict<'a> {
    pub register: Option<&'a str>,
    pub text: &'a str,
    pub block: usize,
    pub divergent: bool,
}

/// Shortens each `bb.1 (%ir-block.7)` to `bb.1`, so that a list of blocks splits at its spaces.
pub fn without_ir_blocks(text: &str) -> String {
    let mut pieces = text.split(" (%ir-block.");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    result.extend(pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, rest)| rest)));
    result
}

pub fn parse(text: &str) -> Result<Vec<Function<'_>>> {
    let mut functions: Vec<Function> = Vec::new();
    let mut cycles = Vec::new();
    let mut heading = "";
    for (line, number) in text.lines().zip(1..) {
        let unexpected = || format!("unexpected line {number} in the printout: {line}");
        let mut line = skip_bare_names(line);
        if let Some(name) = line.strip_prefix("MachineUniformityInfo for function: @") {
            functions.push(Function {
                name,
                cycles: std::mem::take(&mut cycles),
                ..Function::default()
            });
        }
        if !line.starts_with(' ') {
            heading = line;
            if let Some(block) = line.strip_prefix("BLOCK ") {
                functions
                    .last_mut()
                    .with_context(unexpected)?
                    .blocks
                    .push(block);
            }
        } else if heading.starts_with("MachineCycleInfo") {
            cycles.push(parse_cycle(line).with_context(unexpected)?);
        } else if heading == "DEFINITIONS" || heading == "TERMINATORS" {
            let function = functions.last_mut().with_context(unexpected)?;
            let divergent = line.starts_with(DIVERGENT);
            line = line.get(DIVERGENT.len()..).with_context(unexpected)?;
            let mut register = None;
            if heading == "DEFINITIONS" {
                let (name, text) = line.split_once(": ").with_context(unexpected)?;
                (register, line) = (Some(name), text);
            }
            if register.is_none_or(|name| name.starts_with('%')) {
                function.verdicts.push(Verdict {
                    register,
                    text: line,
                    block: function
                        .blocks
                        .len()
                        .checked_sub(1)
                        .with_context(unexpected)?,
                    divergent,
                });
            }
        }
    }
    Ok(functions)
}

/// LLVM prints a physical register that has several definitions by its name alone, and goes on in
/// the same line.
fn skip_bare_names(mut line: &str) -> &str {
    while let Some(name) = line
        .strip_prefix(UNIFORM)
        .and_then(|it| it.strip_prefix('$'))
    {
        let rest = name.trim_start_matches(|c: char| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        if rest.starts_with(':') {
            break;
        }
        line = rest;
    }
    line
}

impl<'a> Verdict<'a> {
    /// The opcode, and the operands after it.
    fn parts(&self) -> (&'a str, &'a str) {
        let start = self
            .text
            .split(' ')
            .take_while(|word| !word.starts_with(char::is_uppercase));
        let start: usize = start.map(|word| word.len() + 1).sum();
        let rest = self.text.get(start..).unwrap_or_default();
        let (opcode, operands) = rest.split_once(' ').unwrap_or((rest, ""));
        (opcode, operands.split(" :: ").next().unwrap_or_default())
    }

    pub fn opcode(&self) -> &'a str {
        self.parts().0
    }

    /// The operands that it reads, without their flags.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let operands = self.parts().1.split(", ").filter(|it| !it.contains("def "));
        operands.map(|it| {
            it.trim_start_matches("killed ")
                .trim_start_matches("undef ")
        })
    }

    /// What follows the name of its register, such as `vgpr_32` or `sgpr(s1)`.
    pub fn class(&self) -> &'a str {
        let after = || self.text.split_once(&format!("{}:", self.register?));
        after()
            .and_then(|(_, rest)| rest.split([' ', ',']).next())
            .unwrap_or_default()
    }
}

/// The virtual register that an operand such as `implicit %3.sub0:vreg_64` names.
pub fn register_in(operand: &str) -> Option<&str> {
    let (name, _) = operand[operand.find('%')?..].split_once(':')?;
    name.split('.').next()
}
