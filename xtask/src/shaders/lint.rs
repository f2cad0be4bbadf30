//! What `spirv-lint` finds, and which of that is false.
//!
//! A finding is false if `spirv-lint` itself withdraws it once `spirv-opt` has put the same program
//! into a form that it understands better. Our verdict plays no part in that.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::layout::Layout;
use super::{SPIRV_LINT, SPIRV_OPT};
use crate::tools;

const FINDING: &str = "derivative with divergent control flow located in block %";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FalseAlarm {
    /// It takes every load of a local variable for divergent.
    Variable,
    /// It takes every parameter and every call's result for divergent.
    Call,
}

impl FalseAlarm {
    pub const ALL: [Self; 2] = [Self::Variable, Self::Call];

    pub fn name(self) -> &'static str {
        match self {
            Self::Variable => "a uniform value in a variable",
            Self::Call => "a uniform value through a call",
        }
    }
}

/// The block of each finding, or nothing if `spirv-lint` crashes.
pub fn findings(module: &Path) -> Result<Option<Vec<u32>>> {
    let output = tools::output(SPIRV_LINT.command()?.arg(module))?;
    let Some(status) = output.status.code() else {
        return Ok(None);
    };
    ensure!(
        status == 0,
        "spirv-lint rejects {}: {}",
        module.display(),
        tools::excerpt(&output.stderr)
    );
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let blocks = text
        .lines()
        .filter_map(|line| Some(line.split_once(FINDING)?.1.trim()));
    blocks
        .map(|block| {
            block
                .parse()
                .with_context(|| format!("spirv-lint names a block {block}"))
        })
        .collect::<Result<_>>()
        .map(Some)
}

/// The kind of the finding in each of `blocks`, if it can be shown to be false.
pub fn classify(module: &Path, blocks: &[u32]) -> Result<Vec<Option<FalseAlarm>>> {
    if blocks.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = tempfile::tempdir()?;
    let rewritten = scratch.path().join("rewritten.spv");
    let findings_after = |passes: &[&str]| {
        tools::run(
            SPIRV_OPT
                .command()?
                .args(passes)
                .arg(module)
                .arg("-o")
                .arg(&rewritten),
        )?;
        findings(&rewritten)?.context("spirv-lint crashed on the rewritten module")
    };
    // None of these passes removes or moves a derivative, and these keep the blocks and their ids.
    let to_ssa = [
        "--private-to-local",
        "--scalar-replacement=0",
        "--ssa-rewrite",
    ];
    let in_ssa = findings_after(&to_ssa)?;
    let layout = Layout::read(&rewritten)?;
    // Inlining makes new blocks, so it proves something only if no finding at all is left.
    let inline = [
        "--inline-entry-points-exhaustive",
        "--eliminate-dead-functions",
    ];
    let is_clean_inlined = findings_after(&[&inline[..], &to_ssa].concat())?.is_empty();
    let kind = |block: &u32| match layout.has_block(*block) && !in_ssa.contains(block) {
        true => Some(FalseAlarm::Variable),
        false => is_clean_inlined.then_some(FalseAlarm::Call),
    };
    Ok(blocks.iter().map(kind).collect())
}
