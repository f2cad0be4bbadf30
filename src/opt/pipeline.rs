//! The names of passes, and the text of `-passes=`.

use anyhow::{Result, bail};
use wavelens_passes::llvm::{
    ConditionalDiscard, Llvm, RewriteUndefForPhi, UniformIntrinsicCombine, UnifyDivergentExitNodes,
    Verify, scalarize,
};
use wavelens_passes::{AnalysisId, Context, Outcome, Pass, Pipeline, VerifyCycles};
use wavelens_report::llvm::{write_cycles, write_uniformity};

/// The passes that change functions. They need a GPU target, and each is also a flag.
pub const TRANSFORMS: [&str; 5] = [
    "amdgpu-conditional-discard",
    "amdgpu-rewrite-undef-for-phi",
    "amdgpu-uniform-intrinsic-combine",
    "amdgpu-unify-divergent-exit-nodes",
    scalarize::NAME,
];

/// The names in a list of passes, which may be wrapped in `function(…)` and `module(…)`.
pub fn parse(pipeline: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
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
            names.push(name.to_owned());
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
    Ok(names)
}

/// Appends the function pass called `name`. A printer keeps to the functions whose names it `admits`.
pub fn add(
    pipeline: &mut Pipeline<Llvm>,
    name: &str,
    discard: ConditionalDiscard,
    admits: impl Fn(&[u8]) -> bool + Send + Sync + 'static,
) -> Result<()> {
    let analysis = |verb: &str| {
        let wanted = name
            .strip_prefix(verb)?
            .strip_prefix('<')?
            .strip_suffix('>')?;
        let mut known = AnalysisId::of_control_flow();
        known.push(AnalysisId::uniformity());
        known.into_iter().find(|id| id.name() == wanted)
    };
    match name {
        _ if name == discard.name() => pipeline.add(discard)?,
        _ if name == RewriteUndefForPhi.name() => pipeline.add(RewriteUndefForPhi)?,
        _ if name == UnifyDivergentExitNodes.name() => pipeline.add(UnifyDivergentExitNodes)?,
        _ if name == UniformIntrinsicCombine.name() => pipeline.add(UniformIntrinsicCombine)?,
        "print<uniformity>" => pipeline.add(Printer(Printed::Uniformity, admits))?,
        "print<cycles>" => pipeline.add(Printer(Printed::Cycles, admits))?,
        "verify" => pipeline.add(Verify)?,
        "verify<cycles>" => pipeline.add(VerifyCycles)?,
        "invalidate<all>" => pipeline.invalidate(None),
        "no-op-function" | "no-op-module" => {}
        _ => match (analysis("require"), analysis("invalidate")) {
            (Some(required), _) => pipeline.require(required),
            (_, stale @ Some(_)) => pipeline.invalidate(stale),
            _ => bail!(
                "wavelens does not support the pass `{name}`. `-help` lists those that it does"
            ),
        },
    }
    Ok(())
}

struct Printer<F>(Printed, F);

enum Printed {
    Uniformity,
    Cycles,
}

impl<F: Fn(&[u8]) -> bool + Send + Sync> Pass<Llvm> for Printer<F> {
    fn name(&self) -> &str {
        match self.0 {
            Printed::Uniformity => "print<uniformity>",
            Printed::Cycles => "print<cycles>",
        }
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let (function, analyses) = (context.function().subject(), context.analyses());
        if !(self.1)(&function.body().function().name()) {
            return Ok(Outcome::Unchanged);
        }
        let mut text = Vec::new();
        match self.0 {
            Printed::Uniformity => write_uniformity(function, analyses.uniformity(), &mut text),
            Printed::Cycles => write_cycles(function, analyses.cycles(), &mut text),
        }
        context.print(text);
        Ok(Outcome::Unchanged)
    }
}
