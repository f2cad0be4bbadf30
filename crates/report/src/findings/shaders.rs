//! The words for the operations of shaders, with the fix in each shader's own language.

use wavelens_core::ShaderOperation::{self, *};
use wavelens_core::ShadingLanguage::{self, Glsl, Hlsl, Slang, Wgsl};
use wavelens_core::check::{Finding, Lint, Reason};
use wavelens_core::{Binding, Demand, Resource, ShaderDetails};

/// How many resources one phrase names.
const MAX_NAMED: usize = 3;

pub(super) fn noun(operation: ShaderOperation) -> &'static str {
    match operation {
        Sample { .. } => "sample",
        Quad => "quad operation",
        Broadcast => "broadcast",
        Rotate => "rotation",
        Shuffle => "shuffle",
        Matrix => "matrix operation",
        MeshCounts => "mesh output call",
        PushConstantIndex => "array of push constants",
        LostMark => "descriptor",
        _ => "operation",
    }
}

/// Such as "`albedo` (set 0, binding 1)". A source's reader needs only the name.
fn resource(resource: &Resource, has_source: bool) -> String {
    let binding = resource.binding.map(|it| match it {
        Binding::Descriptor(set, binding) => (
            "the descriptor at ",
            format!("set {set}, binding {binding}"),
        ),
        Binding::Input(location) => ("the input at ", format!("location {location}")),
        _ => ("the ", "push constants".to_owned()),
    });
    match (&resource.name, binding) {
        (Some(name), Some((_, binding))) if !has_source => format!("`{name}` ({binding})"),
        (Some(name), _) => format!("`{name}`"),
        (None, Some((start, binding))) => format!("{start}{binding}"),
        (None, None) => "a variable".to_owned(),
    }
}

/// Nothing for an empty list.
pub(super) fn resources(resources: &[Resource], has_source: bool) -> Option<String> {
    let mut names: Vec<_> = (resources.iter().take(MAX_NAMED))
        .map(|it| resource(it, has_source))
        .collect();
    names.extend((resources.len() > MAX_NAMED).then(|| "another".to_owned()));
    (!names.is_empty()).then(|| names.join(" or "))
}

/// The label under the operation, if it is not the usual one for `demand`.
pub(super) fn label(operation: ShaderOperation, demand: Demand) -> Option<&'static str> {
    Some(match (operation, demand) {
        (MeshCounts, Demand::UniformArgument(..)) => {
            "takes those of the first thread, and ignores the rest"
        }
        (Broadcast | Quad, Demand::UniformArgument(..)) => "needs one lane for all of them",
        (Sample { .. }, Demand::UniformArgument(..)) => {
            "on some GPUs, gets a level of detail only if all four use one texture and one sampler"
        }
        (Rotate, _) => "needs one distance for all of them",
        (Quad, _) => "reads a neighbour, which may not be there",
        (Matrix | MeshCounts | Collective, Demand::Barrier(_)) => "needs all of them",
        _ => return None,
    })
}

/// What to do about `finding`, if the advice for kernels does not fit.
pub(super) fn advice(finding: &Finding, details: &ShaderDetails) -> Option<String> {
    let (lint, language) = (
        finding.condition.map_or(finding.lint, |it| it.1),
        details.language,
    );
    let subgroup_id = match language {
        Some(Glsl) => "`gl_SubgroupID`",
        Some(Wgsl) => "`subgroup_id`",
        _ => "the built-in id of the subgroup",
    };
    let advice = match (lint, details.operation) {
        _ if finding.reason.guard().is_some_and(|it| it.shares_case) => {
            "move it behind the `switch`, where the threads meet again"
        }
        (Lint::DivergentDerivative, operation) => {
            return Some(derivative(finding, operation, language));
        }
        (Lint::NonUniformIndex, operation) => mark(operation == Some(LostMark), language)?,
        (Lint::TruncatedBallot, _) => {
            "some GPUs have subgroups of 64, so read the other components too. Allow this if the host requires a size of 32 or less"
        }
        (Lint::NonUniformArgument, Some(Broadcast | Quad | Rotate)) => match language {
            Some(Glsl | Wgsl) => "use `subgroupShuffle`, which lets each thread name its own lane",
            _ => "use a shuffle, which lets each thread name its own lane",
        },
        (Lint::NonUniformArgument, Some(Sample { .. }) | None) => {
            "sample with an explicit level or gradients. Allow this if your devices have `quadDivergentImplicitLod`"
        }
        (Lint::NonUniformArgument, Some(MeshCounts)) => {
            "compute the counts for the whole workgroup, such as in shared memory before a barrier"
        }
        (Lint::NonUniformArgument, Some(PushConstantIndex)) => {
            "Vulkan allows only a dynamically uniform index here. Move the array to a uniform buffer"
        }
        (Lint::NonUniformArgument, Some(Matrix)) => {
            return Some(format!(
                "pass what describes the whole matrix. To give each subgroup its own, compute that from {subgroup_id}, and not from a thread's id"
            ));
        }
        (Lint::DivergentWarpSync, _) => {
            return Some(format!(
                "move the operation out of the branch, or make the condition the same for the whole subgroup, as one on {subgroup_id} is"
            ));
        }
        (Lint::DivergentBarrier, Some(_)) => {
            "let all threads reach it together, and guard only their own work"
        }
        _ => return None,
    };
    Some(advice.to_owned())
}

fn derivative(
    finding: &Finding,
    operation: Option<ShaderOperation>,
    language: Option<ShadingLanguage>,
) -> String {
    let is_discard = matches!(finding.reason, Reason::Discard { .. });
    let parting = if is_discard { "discard" } else { "branch" };
    let demote = if is_discard {
        ", or demote in place of discarding"
    } else {
        ""
    };
    let Some(Sample {
        compares, projects, ..
    }) = operation
    else {
        let verb = if operation == Some(Quad) {
            "read the neighbour"
        } else {
            "take the derivative"
        };
        return format!("{verb} before the {parting}{demote}");
    };
    let explicit = match (language, compares, projects) {
        (Some(Glsl), _, false) => "use `textureLod`, or `textureGrad` with derivatives from there",
        (Some(Glsl), _, true) => {
            "use `textureProjLod`, or `textureProjGrad` with derivatives from there"
        }
        (Some(Hlsl | Slang), false, _) => {
            "use `SampleLevel`, or `SampleGrad` with derivatives from there"
        }
        (Some(Hlsl | Slang), true, _) => "use `SampleCmpLevelZero`",
        (Some(Wgsl), false, _) => {
            "use `textureSampleLevel`, or `textureSampleGrad` with derivatives from there"
        }
        (Some(Wgsl), true, _) => "use `textureSampleCompareLevel`",
        _ => {
            "give an explicit level, as `textureLod` (GLSL), `SampleLevel` (HLSL) and `textureSampleLevel` (WGSL) do"
        }
    };
    format!("sample before the {parting}{demote}. Or {explicit}")
}

/// Nothing if the language is not known, and the index has no mark.
fn mark(is_lost: bool, language: Option<ShadingLanguage>) -> Option<&'static str> {
    Some(match (is_lost, language) {
        (true, Some(Glsl)) => {
            "the mark passes neither a constructor nor a call, so wrap what is sampled, as in `texture(nonuniformEXT(sampler2D(images[i], s)), uv)`"
        }
        (true, _) => {
            "Vulkan wants the mark on the image that is read. In GLSL, wrap that in `nonuniformEXT`. In another language, the compiler has dropped the mark"
        }
        (false, Some(Glsl)) => {
            "wrap the index in `nonuniformEXT`. If a constructor such as `sampler2D` adds the sampler, wrap that instead"
        }
        (false, Some(Hlsl | Slang)) => {
            "wrap the index in `NonUniformResourceIndex`, directly inside the brackets"
        }
        (false, Some(Wgsl)) => "keep the index in a `var`, so that naga marks it",
        _ => return None,
    })
}

/// How to state that the textures of a sample have one mip level. Nothing unless all have names.
pub(super) fn how_to_state_one_level(details: &ShaderDetails) -> Option<String> {
    matches!(details.operation, Some(Sample { .. })).then_some(())?;
    let is_identifier = |name: &&String| name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let names = details
        .resources
        .iter()
        .map(|it| Some(format!("'{}'", it.name.as_ref().filter(is_identifier)?)));
    let names = names
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())?;
    Some(format!(
        "if the texture has one mip level, state `one-mip-level = [{}]` in `wavelens.toml`",
        names.join(", ")
    ))
}

/// See [`Reason::Apart`].
pub(super) fn how_to_reconverge(is_nested: bool, language: Option<ShadingLanguage>) -> Vec<String> {
    let rewrite = match is_nested {
        true => {
            "move the operation before this branch, or the branch to where all the threads are together"
        }
        false => {
            "let all threads get to the end of the `if`: use an `else`, and give a function one `return`"
        }
    };
    let state = match language {
        Some(Glsl) => "`void main() [[maximally_reconverges]]`, of `GL_EXT_maximal_reconvergence`",
        Some(Hlsl) => "dxc's `-fspv-enable-maximal-reconvergence`",
        Some(Slang) => "`[MaximallyReconverges]` on the entry point",
        _ => "the execution mode `MaximallyReconvergesKHR`",
    };
    vec![rewrite.to_owned(), format!("or ask for it with {state}")]
}

pub(super) const HOW_TO_STATE_DISCARD: &str = "this is right in Direct3D, but in dxc's SPIR-V `discard` can end the thread. State what your build does: `discard = 'demote'` or `'terminate'` in `wavelens.toml`";

pub(super) fn how_to_get_lines(language: Option<ShadingLanguage>) -> String {
    let how = match language {
        Some(Glsl) => "`-g`",
        Some(Hlsl) => "`-Zi` (dxc) or `-g` (glslang)",
        Some(Slang) => "`-g1`",
        _ => "`-g` (glslang, glslc, clang), `-Zi` (dxc) or `-g1` (slangc)",
    };
    format!(
        "for lines of the source, check the source itself, or compile it with {how} and do not strip it"
    )
}
