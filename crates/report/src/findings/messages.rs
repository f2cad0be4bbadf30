//! The words of a finding.

use wavelens_core::check::{Finding, Lint, Reason};
use wavelens_core::{Demand, Exited, Scope, ShaderDetails, ShaderOperation, Topic};

use super::{lanes, shaders};
use crate::Site;

/// What a finding is about, and where it is shown.
pub(super) struct Words<'a> {
    pub finding: &'a Finding,
    /// The source's name for the operation, such as `__syncthreads`.
    pub name: Option<String>,
    /// If it is shown at a call, the function that is called.
    pub callee: Option<&'a str>,
    /// The function that the threads started in.
    pub kernel: &'a str,
    /// What the operation is, if it lies in a shader.
    pub shader: Option<ShaderDetails>,
    /// Whether the finding points into a source.
    pub has_source: bool,
}

/// `reduce` for `reduce<float, 256>`.
pub(super) fn without_template_arguments(name: &str) -> &str {
    match name.split_once('<') {
        Some((stem, _)) if !stem.is_empty() && !stem.ends_with("operator") => stem,
        _ => name,
    }
}

/// The function or macro that the source calls at `site`. A built-in whose header has no debug
/// information is known by nothing else.
pub(super) fn called_at(site: &Site) -> Option<&str> {
    let (line, name) = (site.text()?, site.marked_text()?);
    let rest = line.get(name.as_ptr().addr() - line.as_ptr().addr() + name.len()..)?;
    let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let is_keyword = matches!(
        name.trim_matches('_'),
        "asm" | "for" | "if" | "return" | "switch" | "while"
    );
    let is_call = rest.trim_start().starts_with('(');
    (site.is_in_source && is_name && !is_keyword && is_call).then_some(name)
}

impl Words<'_> {
    fn shader_operation(&self) -> Option<ShaderOperation> {
        self.shader.as_ref()?.operation
    }

    /// The line of a source shows what most operations use, but not which texture a helper is given.
    fn noun(&self) -> String {
        let (noun, operation) = (self.bare_noun(), self.shader_operation());
        let is_sample = matches!(operation, Some(ShaderOperation::Sample { .. }));
        let shader = self
            .shader
            .as_ref()
            .filter(|_| is_sample || !self.has_source);
        match shader.and_then(|it| shaders::resources(&it.resources, self.has_source)) {
            Some(resources) if is_sample => format!("{noun} of {resources}"),
            Some(resources) if self.is_index() => format!("{noun} in {resources}"),
            Some(resources) => format!("{noun} on {resources}"),
            None => noun,
        }
    }

    fn is_index(&self) -> bool {
        matches!(self.finding.demand, Demand::UniformIndex(_))
            || self.shader_operation() == Some(ShaderOperation::PushConstantIndex)
    }

    fn bare_noun(&self) -> String {
        let name = self.name.as_ref().filter(|_| !self.is_index());
        if let (None, Some(operation)) = (name, self.shader_operation()) {
            return shaders::noun(operation).to_owned();
        }
        match (name, self.finding.demand) {
            (_, Demand::UniformIndex(_)) => "descriptor".to_owned(),
            (Some(name), Demand::Unknown) => format!("call of `{name}`"),
            (None, Demand::Unknown) => "call".to_owned(),
            (Some(name), _) => format!("`{}`", without_template_arguments(name)),
            (None, Demand::Barrier(_) | Demand::ClusterBarrier) => "barrier".to_owned(),
            (None, Demand::UniformArgument(..)) => "operation".to_owned(),
            (None, Demand::Derivative) => "derivative".to_owned(),
            (None, _) => "warp operation".to_owned(),
        }
    }

    /// Such as "this barrier" or "the `__syncthreads` in `reduce`".
    fn operation(&self) -> String {
        match self.callee.filter(|&it| Some(it) != self.name.as_deref()) {
            Some(callee) => format!(
                "the {} in `{}`",
                self.noun(),
                without_template_arguments(callee)
            ),
            None => format!("this {}", self.noun()),
        }
    }

    /// The threads that must be together, and the group that they form.
    fn threads(&self) -> (&'static str, &'static str) {
        match self.finding.demand {
            Demand::FullMask | Demand::Members(_) if self.shader.is_none() => ("lanes", "warp"),
            Demand::UniformArgument(_, Scope::Dispatch) if self.shader.is_some() => {
                ("threads", "draw")
            }
            Demand::ClusterBarrier => ("threads", "cluster"),
            Demand::Barrier(Scope::Dispatch) => ("threads", "grid"),
            _ => ("threads", self.finding.scope.name()),
        }
    }

    fn is_about_unseen_callers(&self) -> bool {
        self.finding.lint == Lint::UncheckedCode && self.finding.demand != Demand::Unknown
    }

    pub fn headline(&self) -> String {
        let ((threads, group), it) = (self.threads(), self.operation());
        if let Reason::Lanes(fault) = self.finding.reason {
            return lanes::headline(fault, &it);
        }
        if let Some((condition, _)) = self.finding.condition {
            return format!(
                "{it} is correct only if a group {}",
                lanes::condition(condition)
            );
        }
        if self.finding.lint == Lint::UnpromisedReconvergence {
            return format!(
                "SPIR-V does not promise that the {threads} of the {group} meet again before {it}"
            );
        }
        if self.is_about_unseen_callers() {
            let function = without_template_arguments(self.kernel);
            return format!(
                "{it} is correct only for some arguments of `{function}`, which no kernel of this file calls"
            );
        }
        match (self.finding.demand, self.finding.lint.graver()) {
            _ if self.shader_operation() == Some(ShaderOperation::LostMark) => {
                format!(
                    "the index of {it} is not uniform, and its `NonUniform` does not reach the image that is read"
                )
            }
            _ if self.shader_operation() == Some(ShaderOperation::PushConstantIndex) => {
                format!("the {threads} of the {group} may use different indices into {it}")
            }
            (Demand::UniformArgument(..), _)
                if self.shader_operation() == Some(ShaderOperation::MeshCounts) =>
            {
                format!("the {threads} of the {group} may pass different counts to {it}")
            }
            (Demand::UniformArgument(..), _)
                if matches!(
                    self.shader_operation(),
                    Some(ShaderOperation::Sample { .. })
                ) =>
            {
                format!("the {threads} of the {group} may use different descriptors for {it}")
            }
            (Demand::UniformIndex(_), _) => {
                format!("the index of {it} is not uniform, and not marked `NonUniform`")
            }
            (Demand::UniformArgument(..), _) => {
                format!("the {threads} of the {group} may pass different arguments to {it}")
            }
            (Demand::Unknown, _) => {
                let through = self.callee.map(without_template_arguments);
                let through = through.map_or(String::new(), |it| format!(" through `{it}`"));
                let (callee, why) = match &self.name {
                    Some(name) => (format!("`{name}`"), "its body is not in this file"),
                    None => ("a function".to_owned(), "its body is not known"),
                };
                format!("only some {threads} of the {group} may call {callee}{through}, and {why}")
            }
            (_, Some(_)) if self.finding.exited == Exited::Excused => {
                format!("some {threads} of the {group} may skip {it}, and run on until they end")
            }
            (_, Some(_)) => {
                format!("some {threads} of the {group} may have left the kernel before {it}")
            }
            (_, None) => format!("not all {threads} of the {group} may reach {it} together"),
        }
    }

    /// What the operation does, as the label under it.
    pub fn label(&self) -> String {
        if let Reason::Lanes(fault) = self.finding.reason {
            return lanes::label(fault);
        }
        let (threads, group) = self.threads();
        let label = match self.finding.demand {
            Demand::Barrier(_) | Demand::ClusterBarrier => "waits for all of them",
            Demand::UniformArgument(..) => "needs the same from all of them",
            Demand::Derivative => "needs the values of all four",
            Demand::UniformIndex(_) => "can be another one in each thread of a subgroup",
            Demand::Unknown => "may wait for all of them",
            _ if self.finding.exited == Exited::Forbidden => "needs all of them",
            _ => "names all of them",
        };
        let own = self
            .shader_operation()
            .and_then(|it| shaders::label(it, self.finding.demand));
        let label = own.unwrap_or(label);
        match self.finding.condition.is_some() || self.is_about_unseen_callers() {
            true => label.replace("of them", &format!("the {threads} of the {group}")),
            false => label.to_owned(),
        }
    }

    /// The note on the operation of a finding that is shown at a call.
    pub fn operation_note(&self) -> String {
        format!("this {} {}", self.noun(), self.label())
    }

    pub fn guard_note(&self) -> String {
        let (threads, group) = self.threads();
        let what = match self.finding.reason {
            Reason::Branch(guard) if guard.shares_case => {
                "have different selectors here, and then need not meet in a case that they share"
            }
            Reason::Branch(guard) if guard.leaves_loop => {
                "leave the loop here in different iterations"
            }
            Reason::Branch(guard) if !matches!(guard.topic, Topic::Branch(_)) => {
                "differ in the predicate or the convergence token here"
            }
            Reason::Apart {
                is_nested: true, ..
            } => {
                "go different ways here, and need not meet again, because the threads around them have parted before"
            }
            Reason::Apart { .. } => {
                "go different ways here, and need not meet again, because some leave by `return` or `continue`"
            }
            _ => "go different ways here",
        };
        format!("the {threads} of a {group} can {what}")
    }

    /// `is_call_guarded` says whether the branch guards a call that leads to the operation.
    pub fn help(&self, is_call_guarded: bool) -> Vec<String> {
        let mut help = self.fixes(is_call_guarded);
        if let Some(shader) = &self.shader {
            help.extend(shaders::how_to_state_one_level(shader));
            help.extend((!self.has_source).then(|| shaders::how_to_get_lines(shader.language)));
        }
        help
    }

    fn fixes(&self, is_call_guarded: bool) -> Vec<String> {
        let (finding, has_source) = (self.finding, self.has_source);
        let leaves_loop = finding.reason.guard().is_some_and(|it| it.leaves_loop);
        let lint = finding.condition.map_or(finding.lint, |it| it.1);
        let advice = match (lint, &finding.reason) {
            (_, &Reason::Lanes(fault)) => lanes::advice(fault),
            (_, &Reason::Apart { is_nested, .. }) => {
                return shaders::how_to_reconverge(
                    is_nested,
                    self.shader.as_ref().and_then(|it| it.language),
                );
            }
            (_, Reason::AddressTaken) => {
                "call the function directly, or allow this if all threads make each call together"
            }
            _ if self.is_about_unseen_callers() => {
                "check a file that includes both this function and its callers, or state the arguments that are uniform with `--assume-uniform`"
            }
            (Lint::UncheckedCode, _) if self.name.is_some() => {
                "include its definition. If it has no barrier and no warp operation, add `// wavelens: allow(unchecked-code)`"
            }
            (Lint::UncheckedCode, _) => {
                "let all threads make the call. If no possible callee has a barrier or a warp operation, add `// wavelens: allow(unchecked-code)`"
            }
            (lint, _) if lint.graver().is_some() && finding.exited == Exited::Forbidden => {
                "the specification needs every thread here, those that would return too. Keep them running, and guard only their work"
            }
            (lint, _) if lint.graver().is_some() && finding.exited == Exited::Excused => {
                "the others wait here until those have ended, and nothing orders the work that those still do. Let all threads come, or let the rest return at once"
            }
            (Lint::BarrierAfterReturn, _) => {
                "the GPU does not wait for threads that have ended, but what they would have written is missing. Keep them running, and guard only their work"
            }
            (Lint::NonUniformArgument, _) => {
                "the threads make this call as one, so pass what describes it for all of them, and not each thread's own part"
            }
            (Lint::WarpSyncAfterReturn, _) => {
                "lanes that have ended are not waited for, but data read from them is undefined"
            }
            (Lint::DivergentDerivative, Reason::Discard { .. }) => {
                "take the derivative first, or demote in place of discarding"
            }
            (Lint::DivergentDerivative, _) => {
                "take the derivative before the branch, or sample with an explicit level or gradients"
            }
            (Lint::NonUniformIndex, _) => {
                "wrap the index in `nonuniformEXT` (GLSL) or `NonUniformResourceIndex` (HLSL). In WGSL, keep it in a `var`"
            }
            _ if leaves_loop => {
                "let all threads run the same iterations, and guard only their work"
            }
            _ if is_call_guarded => "let all threads make the call, and guard only their work",
            (Lint::DivergentWarpSync, _) if finding.exited == Exited::Forbidden => {
                "move the operation out of the branch, or make the condition the same for the whole warp"
            }
            (Lint::DivergentWarpSync, _) => {
                "take a mask with `__ballot_sync` before the branch, or move the operation out of it"
            }
            _ => "let all threads reach the barrier, and guard only their work",
        };
        let own = (self.shader.as_ref()).and_then(|it| shaders::advice(finding, it));
        let advice = own.as_deref().unwrap_or(advice);
        if let Some((condition, _)) = finding.condition {
            return vec![
                lanes::how_to_state(condition, without_template_arguments(self.kernel)),
                format!("otherwise: {advice}"),
            ];
        }
        let mut help = vec![advice.to_owned()];
        // Only where a subgroup is not simply a part of one row.
        if let Some([x, y, z]) = finding.shape.sizes().filter(|it| {
            it[0] % 32 != 0 && finding.scope == Scope::Subgroup && self.shader.is_none()
        }) {
            help.push(format!("its groups have the shape {x},{y},{z}"));
        }
        let may_be_return = matches!(finding.reason, Reason::Branch(_)) && !leaves_loop;
        let would_be_milder = finding.exited == Exited::Tolerated;
        if may_be_return && would_be_milder && finding.lint == Lint::DivergentBarrier && !has_source
        {
            let hint = "without debug information, an early `return` can look like this too. Compile with `-g`";
            help.push(hint.to_owned());
        }
        help
    }
}
