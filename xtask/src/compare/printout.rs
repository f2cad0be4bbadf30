//! Reads what `print<cycles>` and `print<uniformity>` print.

use std::borrow::Cow;

use anyhow::{Context, Result};

use super::syntax;

const DIVERGENT: &str = "  DIVERGENT: ";
const UNIFORM: &str = "             ";

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    /// Outer before inner. Empty unless `print<cycles>` ran first.
    pub cycles: Vec<Cycle<'a>>,
    pub divergent_arguments: Vec<&'a str>,
    /// Empty, like `instructions`, when the printout only says that all values are uniform.
    pub blocks: Vec<&'a str>,
    pub instructions: Vec<Instruction<'a>>,
}

pub struct Cycle<'a> {
    /// The header comes first.
    pub entries: Vec<&'a str>,
    pub other_blocks: Vec<&'a str>,
}

pub struct Instruction<'a> {
    pub text: Cow<'a, str>,
    pub block: usize,
    pub terminator: bool,
    pub divergent: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Cycles,
    Arguments,
    Definitions,
    Terminators,
    Other,
}

pub fn parse(text: &str) -> Result<Vec<Function<'_>>> {
    let mut functions: Vec<Function> = Vec::new();
    let mut cycles = Vec::new();
    let mut section = Section::Other;
    for (index, line) in text.lines().enumerate() {
        let unexpected = || format!("unexpected line {} in the printout: {line}", index + 1);
        if line.starts_with("CycleInfo for function: ") {
            section = Section::Cycles;
        } else if let Some(name) = line.strip_prefix("UniformityInfo for function '") {
            functions.push(Function {
                name: name.strip_suffix("':").with_context(unexpected)?,
                cycles: std::mem::take(&mut cycles),
                ..Function::default()
            });
            section = Section::Other;
        } else if section == Section::Cycles {
            cycles.push(parse_cycle(line).with_context(unexpected)?);
        } else if let Some(function) = functions.last_mut() {
            section = function.read(section, line).with_context(unexpected)?;
        }
    }
    // LLVM 22 turns these calls into debug records as it reads, and prints no verdict for them.
    for function in &mut functions {
        function
            .instructions
            .retain(|instruction| !instruction.text.contains("call void @llvm.dbg."));
    }
    Ok(functions)
}

impl<'a> Function<'a> {
    /// Takes one line, and says which section the next lies in.
    fn read(&mut self, section: Section, line: &'a str) -> Option<Section> {
        if !line.starts_with(' ') {
            self.blocks.extend(line.strip_prefix("BLOCK "));
            return Some(match line {
                "DIVERGENT ARGUMENTS:" => Section::Arguments,
                "DEFINITIONS" => Section::Definitions,
                "TERMINATORS" => Section::Terminators,
                _ => Section::Other,
            });
        }
        match section {
            Section::Arguments => {
                let argument = syntax::locals(line.strip_prefix(DIVERGENT)?).last()?;
                self.divergent_arguments.push(argument);
            }
            Section::Definitions | Section::Terminators => {
                if let Some(text) = line.strip_prefix(DIVERGENT).or(line.strip_prefix(UNIFORM)) {
                    self.instructions.push(Instruction {
                        text: text.trim().into(),
                        block: self.blocks.len().checked_sub(1)?,
                        terminator: section == Section::Terminators,
                        divergent: line.starts_with(DIVERGENT),
                    });
                } else {
                    // A `switch`, an `invoke` or a `landingpad` goes on over several lines.
                    let text = self.instructions.last_mut()?.text.to_mut();
                    text.push(' ');
                    text.push_str(line.trim());
                }
            }
            Section::Cycles | Section::Other => {}
        }
        Some(section)
    }
}

/// Reads `depth=1: entries(a b) c d`.
pub fn parse_cycle(line: &str) -> Option<Cycle<'_>> {
    let (entries, others) = line.split_once("entries(")?.1.split_once(')')?;
    Some(Cycle {
        entries: entries.split_whitespace().collect(),
        other_blocks: others.split_whitespace().collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_cycles_arguments_and_instructions_of_several_lines() {
        let text = "\
CycleInfo for function: f
    depth=1: entries(a b) c
UniformityInfo for function 'f':
DIVERGENT ARGUMENTS:
  DIVERGENT: %struct.S %x
CYCLES WITH DIVERGENT EXIT:
  depth=1: entries(a b) c

BLOCK a
DEFINITIONS
               call void @llvm.dbg.value(metadata i32 0, metadata !1, metadata !2)
               %u = add i32 1, 2
TERMINATORS
  DIVERGENT:   switch i32 %x, label %b [
    i32 0, label %c
  ]
END BLOCK
UniformityInfo for function 'g':
ALL VALUES UNIFORM
";
        let [f, g] = &parse(text).unwrap()[..] else {
            panic!("expected two functions");
        };
        assert_eq!(f.cycles.len(), 1);
        assert_eq!(f.cycles[0].entries, ["a", "b"]);
        assert_eq!(f.divergent_arguments, ["x"]);
        let read: Vec<_> = f
            .instructions
            .iter()
            .map(|i| (&*i.text, i.terminator, i.divergent))
            .collect();
        let switch = "switch i32 %x, label %b [ i32 0, label %c ]";
        assert_eq!(
            read,
            [("%u = add i32 1, 2", false, false), (switch, true, true)]
        );
        assert!(g.name == "g" && g.cycles.is_empty() && g.blocks.is_empty());
    }
}
