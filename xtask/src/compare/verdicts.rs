//! Matches two printouts of one module, verdict by verdict.

use anyhow::{Context, Result};

use super::printout::{self, Function};
use super::tally::Tally;
use super::{additions, syntax};

/// `llvm` holds `print<cycles>` as well as `print<uniformity>`.
pub fn compare(file: &str, ours: &str, llvm: &str) -> Result<Tally> {
    let ours = printout::parse(ours).with_context(|| format!("wavelens on {file}"))?;
    let llvm = printout::parse(llvm).with_context(|| format!("opt-22 on {file}"))?;
    let mut tally = Tally {
        files: 1,
        functions: llvm.len(),
        ..Tally::default()
    };
    if ours.len() != llvm.len() {
        let (ours, llvm) = (ours.len(), llvm.len());
        let failure = format!("{file}: {ours} functions, where LLVM has {llvm}");
        tally.failures.push(failure);
        return Ok(tally);
    }
    for (ours, llvm) in ours.iter().zip(&llvm) {
        let place = format!("{file} @{}", llvm.name);
        if same_name(ours.name, llvm.name) && same_shape(ours, llvm) {
            compare_arguments(&place, ours, llvm, &mut tally);
            compare_instructions(&place, ours, llvm, &mut tally);
        } else {
            let failure = format!("{place}: does not line up with our @{}", ours.name);
            tally.failures.push(failure);
        }
    }
    Ok(tally)
}

/// A numbered function is printed with an empty name, except in a module that was split.
fn same_name(ours: &str, llvm: &str) -> bool {
    ours == llvm || (ours.is_empty() && llvm.parse::<u32>().is_ok())
}

fn same_shape(ours: &Function, llvm: &Function) -> bool {
    let position = |i: &printout::Instruction| (i.block, i.terminator);
    ours.blocks.is_empty()
        || llvm.blocks.is_empty()
        || (ours.instructions.iter().map(position)).eq(llvm.instructions.iter().map(position))
}

/// LLVM lists arguments in no fixed order, so they are matched by name.
fn compare_arguments(place: &str, ours: &Function, llvm: &Function, tally: &mut Tally) {
    tally.verdicts += llvm.divergent_arguments.len();
    tally.divergent_for_llvm += llvm.divergent_arguments.len();
    for (who, this, other) in [("LLVM", llvm, ours), ("wavelens", ours, llvm)] {
        for name in &this.divergent_arguments {
            if !other.divergent_arguments.contains(name) {
                let failure = format!("{place}: argument %{name} is divergent only for {who}");
                tally.failures.push(failure);
            }
        }
    }
}

fn compare_instructions(place: &str, ours: &Function, llvm: &Function, tally: &mut Tally) {
    let code = if llvm.blocks.is_empty() { ours } else { llvm };
    let locate = |index: usize| {
        let instruction = &code.instructions[index];
        let block = code.blocks[instruction.block];
        format!("{place}, block {block}: {}", instruction.text)
    };
    let mut added = Vec::new();
    for index in 0..code.instructions.len() {
        let divergent = |f: &Function| f.instructions.get(index).is_some_and(|i| i.divergent);
        tally.verdicts += 1;
        tally.divergent_for_llvm += usize::from(divergent(llvm));
        if divergent(llvm) && !divergent(ours) {
            let failure = format!("divergent only for LLVM: {}", locate(index));
            tally.failures.push(failure);
        } else if divergent(ours) && !divergent(llvm) {
            added.push(index);
        }
    }
    for (index, (ours, llvm)) in ours.instructions.iter().zip(&llvm.instructions).enumerate() {
        if ours.text != llvm.text && syntax::spelling(&ours.text).ne(syntax::spelling(&llvm.text)) {
            let both = format!("{}\n  as: {}", locate(index), ours.text);
            tally.respelt.push(both);
        }
    }
    if added.is_empty() {
        return;
    }
    for (&index, kind) in added.iter().zip(additions::explain(code, llvm, &added)) {
        match kind {
            Some(kind) => tally.additions.push((kind, locate(index))),
            None => {
                let failure = format!("unexplained addition: {}", locate(index));
                tally.failures.push(failure);
            }
        }
    }
}

#[cfg(test)]
mod tests;
