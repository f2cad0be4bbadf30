//! Reads what LLVM's `print<uniformity>` prints.
//!
//! Verdicts are matched with instructions by position, since LLVM respells and renumbers them.

use wavelens_core::Value;
use wavelens_llvm::Body;

use crate::{Subject, Subjects};

pub(crate) const HEADING: &str = "UniformityInfo for function '";

/// The verdicts on one function.
#[derive(Default)]
pub(crate) struct Printout<'t> {
    pub function: &'t str,
    is_all_uniform: bool,
    /// Each with its type in front.
    divergent_arguments: Vec<&'t str>,
    blocks: Vec<PrintedBlock>,
}

#[derive(Default)]
struct PrintedBlock {
    /// For each instruction with a result, whether it is divergent.
    results: Vec<bool>,
    is_branch_divergent: bool,
}

#[derive(Clone, Copy)]
enum Section {
    Arguments,
    Definitions,
    Terminators,
    Other,
}

pub(crate) fn parse(text: &str) -> Vec<Printout<'_>> {
    let mut printouts: Vec<Printout> = Vec::new();
    let mut section = Section::Other;
    for line in text.lines() {
        if let Some(rest) = line.strip_prefix(HEADING) {
            printouts.push(Printout {
                function: rest.strip_suffix("':").unwrap_or(rest),
                ..Printout::default()
            });
        }
        let Some(printout) = printouts.last_mut() else {
            continue;
        };
        if !line.starts_with([' ', '\t']) && !line.is_empty() {
            printout.is_all_uniform |= line == "ALL VALUES UNIFORM";
            if line.starts_with("BLOCK ") {
                printout.blocks.push(PrintedBlock::default());
            }
            section = match line {
                "DIVERGENT ARGUMENTS:" => Section::Arguments,
                "DEFINITIONS" => Section::Definitions,
                "TERMINATORS" => Section::Terminators,
                _ => Section::Other,
            };
            continue;
        }
        let marked = line.trim_start().strip_prefix("DIVERGENT:");
        let entry = marked.unwrap_or(line).trim();
        match (section, printout.blocks.last_mut()) {
            (Section::Arguments, _) if marked.is_some() => printout.divergent_arguments.push(entry),
            (Section::Definitions, Some(block)) if entry.starts_with('%') => {
                block.results.push(marked.is_some());
            }
            (Section::Terminators, Some(block)) => block.is_branch_divergent |= marked.is_some(),
            _ => {}
        }
    }
    printouts
}

impl Printout<'_> {
    /// What is claimed uniform, or what is wrong with the printout. The format gives no verdict on
    /// a terminator's result, so none is claimed.
    pub fn claims(&self, body: &Body) -> Result<Subjects, &'static str> {
        if self.is_all_uniform {
            return Ok(Subjects::unless_divergent(body, |_| false, |_| false));
        }
        if self.blocks.len() != body.blocks().len() {
            return Err("the wrong number of blocks");
        }
        let mut uniform = Subjects::default();
        let mut divergent_arguments = 0;
        for index in 0..body.function().parameters().len() {
            let name = body.value_name(Value::new(index)).unwrap_or_default();
            let mut printed = self
                .divergent_arguments
                .iter()
                .map(|entry| entry.as_bytes());
            match printed.any(|entry| entry.ends_with(&name)) {
                true => divergent_arguments += 1,
                false => uniform.insert(Subject::Value(index)),
            }
        }
        if divergent_arguments != self.divergent_arguments.len() {
            return Err("an unknown argument");
        }
        for (block, printed) in body.blocks().zip(&self.blocks) {
            let insts = body.instructions(block);
            let results = insts.filter(|inst| inst.has_result() && !inst.opcode().is_terminator());
            let results: Vec<_> = results.map(|i| Subject::Value(i.value().index())).collect();
            if results.len() != printed.results.len() {
                return Err("the wrong number of values");
            }
            let verdicts = results.into_iter().zip(&printed.results);
            uniform.extend(verdicts.filter_map(|(value, divergent)| (!divergent).then_some(value)));
            if !printed.is_branch_divergent {
                uniform.insert(Subject::Branch(block.index()));
            }
        }
        Ok(uniform)
    }
}
