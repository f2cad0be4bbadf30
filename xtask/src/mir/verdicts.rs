//! Matches two printouts of one file, verdict by verdict.

use anyhow::{Context, Result};

use super::additions;
use super::printout::{self, Function, Verdict};
use crate::compare::tally::Tally;

/// `llvm` holds the cycles as well as the verdicts.
pub fn compare(file: &str, ours: &str, llvm: &str) -> Result<Tally> {
    let [ours, llvm] = [ours, llvm].map(printout::without_ir_blocks);
    let mut ours = printout::parse(&ours).with_context(|| format!("wavelens on {file}"))?;
    let mut llvm = printout::parse(&llvm).with_context(|| format!("llc-22 on {file}"))?;
    // LLVM visits functions in the order of the embedded module, not of the file.
    ours.sort_by_key(|function| function.name);
    llvm.sort_by_key(|function| function.name);
    let mut tally = Tally {
        files: 1,
        functions: llvm.len(),
        ..Tally::default()
    };
    if llvm.is_empty()
        || ours
            .iter()
            .map(|it| it.name)
            .ne(llvm.iter().map(|it| it.name))
    {
        tally
            .failures
            .push(format!("{file}: the functions are not LLVM's"));
        return Ok(tally);
    }
    for (ours, llvm) in ours.iter().zip(&llvm) {
        let place = format!("{file} @{}", llvm.name);
        if same_shape(ours, llvm) {
            compare_function(&place, ours, llvm, &mut tally);
        } else {
            tally
                .failures
                .push(format!("{place}: the blocks or registers are not LLVM's"));
        }
    }
    Ok(tally)
}

fn same_shape(ours: &Function, llvm: &Function) -> bool {
    fn position<'a>(verdict: &Verdict<'a>) -> (usize, Option<&'a str>) {
        (verdict.block, verdict.register)
    }
    ours.blocks.is_empty()
        || llvm.blocks.is_empty()
        || (ours.blocks == llvm.blocks
            && ours
                .verdicts
                .iter()
                .map(position)
                .eq(llvm.verdicts.iter().map(position)))
}

fn compare_function(place: &str, ours: &Function, llvm: &Function, tally: &mut Tally) {
    let code = if llvm.blocks.is_empty() { ours } else { llvm };
    let locate = |index: usize| {
        let verdict = &code.verdicts[index];
        format!(
            "{place}, block {}: {}",
            code.blocks[verdict.block], verdict.text
        )
    };
    let mut added = Vec::new();
    for index in 0..code.verdicts.len() {
        let divergent = |f: &Function| f.verdicts.get(index).is_some_and(|it| it.divergent);
        tally.verdicts += 1;
        tally.divergent_for_llvm += usize::from(divergent(llvm));
        if divergent(llvm) && !divergent(ours) {
            tally
                .failures
                .push(format!("divergent only for LLVM: {}", locate(index)));
        } else if divergent(ours) && !divergent(llvm) {
            added.push(index);
        }
    }
    for (index, (ours, llvm)) in ours.verdicts.iter().zip(&llvm.verdicts).enumerate() {
        if ours.text != llvm.text {
            tally
                .respelt
                .push(format!("{}\n  as: {}", locate(index), ours.text));
        }
    }
    if added.is_empty() {
        return;
    }
    for (&index, kind) in added.iter().zip(additions::explain(code, llvm, &added)) {
        match kind {
            Some(kind) => tally.additions.push((kind, locate(index))),
            None => tally
                .failures
                .push(format!("unexplained addition: {}", locate(index))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::additions::Kind;

    /// One block, in which the lines that start with `mark` are divergent.
    fn printout(lines: &[&str], marks: &[char]) -> String {
        let mut text =
            "MachineUniformityInfo for function: @f\n\nBLOCK bb.0\nDEFINITIONS\n".to_owned();
        for line in lines {
            let margin = if line.starts_with(marks) {
                "DIVERGENT:"
            } else {
                ""
            };
            let name = line[1..].split(':').next().unwrap();
            text += &format!("             $vgpr0{margin:>12} {name}: {}\n", &line[1..]);
        }
        text + "             $sccTERMINATORS\nEND BLOCK\n"
    }

    /// `*` marks what both call divergent, `+` what only we do, and `-` what only LLVM does.
    fn judge(lines: &[&str]) -> Tally {
        compare(
            "t",
            &printout(lines, &['*', '+']),
            &printout(lines, &['*', '-']),
        )
        .unwrap()
    }

    const SELECT: &str =
        "+%2:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, killed %1:sreg_64, implicit $exec";

    #[test]
    fn a_select_is_explained_by_a_mask_that_can_differ() {
        let tally = judge(&[
            "*%0:vgpr_32 = COPY $vgpr0",
            " %1:sreg_64 = V_CMP_EQ_U32_e64 %0:vgpr_32, 0, implicit $exec",
            SELECT,
            "+%3:vgpr_32 = COPY %2:vgpr_32",
        ]);
        let kinds: Vec<_> = tally.additions.iter().map(|it| it.0).collect();
        assert_eq!(kinds, [Kind::LaneMask, Kind::FollowsByOperand]);
        assert!(tally.failures.is_empty());
    }

    #[test]
    fn other_differences_are_failures() {
        let uniform_mask = " %1:sreg_64 = S_CSELECT_B64 -1, 0, implicit $scc";
        for lines in [
            &[uniform_mask, SELECT][..],
            &["-%0:vgpr_32 = COPY $vgpr0"],
            &["+%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"],
            &[
                "+%0:vgpr_32 = DS_READ_ADDTID_B32 0, 0",
                "+%1:sreg_32 = COPY %0:vgpr_32",
            ],
        ] {
            assert_eq!(judge(lines).failures.len(), 1, "{lines:?}");
        }
    }
}
