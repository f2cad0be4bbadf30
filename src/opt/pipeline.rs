//! The text of `-passes=`.

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    PrintUniformity,
    PrintCycles,
    RequireUniformity,
    RequireCycles,
    RequireDominators,
    RequirePostDominators,
    /// Has nothing to do, since no pass changes a function and no result is kept.
    Nothing,
}

/// Reads a list of passes, which may be wrapped in `function(…)` and `module(…)`.
pub fn parse(pipeline: &str) -> Result<Vec<Pass>> {
    let mut passes = Vec::new();
    let mut depth = 0_usize;
    for piece in pipeline.split_inclusive([',', '(', ')']) {
        let name = piece.trim_end_matches([',', '(', ')']).trim();
        if piece.ends_with('(') {
            if !matches!(name, "function" | "module") {
                bail!("wavelens does not support the pass manager `{name}(…)`");
            }
            depth += 1;
            continue;
        }
        if !name.is_empty() {
            passes.push(pass_named(name)?);
        }
        if piece.ends_with(')') {
            let Some(outer) = depth.checked_sub(1) else {
                bail!("the pipeline `{pipeline}` has a `)` too many");
            };
            depth = outer;
        }
    }
    if depth > 0 {
        bail!("the pipeline `{pipeline}` lacks a `)`");
    }
    Ok(passes)
}

fn pass_named(name: &str) -> Result<Pass> {
    Ok(match name {
        "print<uniformity>" => Pass::PrintUniformity,
        "print<cycles>" => Pass::PrintCycles,
        "require<uniformity>" => Pass::RequireUniformity,
        "require<cycles>" | "verify<cycles>" => Pass::RequireCycles,
        "require<domtree>" => Pass::RequireDominators,
        "require<postdomtree>" => Pass::RequirePostDominators,
        "verify"
        | "no-op-function"
        | "no-op-module"
        | "invalidate<all>"
        | "invalidate<uniformity>"
        | "invalidate<cycles>"
        | "invalidate<domtree>"
        | "invalidate<postdomtree>" => Pass::Nothing,
        _ => bail!("wavelens does not support the pass `{name}`. `-help` lists those that it does"),
    })
}
