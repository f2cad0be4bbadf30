//! Puts a failed requirement into words.

use std::iter::successors;
use std::ops::Range;

use super::graph::{Cause, Label, Node};
use super::lists::{Ends, Lists};
use super::{Analysis, Requirement};
use crate::built_ins::{Collective, uniform_argument};
use crate::code::{Callee, Space};
use crate::{Remark, Violation};

/// The paths that failed requirements share.
pub(super) struct Paths<'a, 'm> {
    /// By the indices of requirements.
    calls: Lists<usize, &'a Requirement<'m>>,
    to_sources: Lists<Node, &'a Label<'m>>,
    /// By a node, and the requirement that it leads to.
    to_operations: Lists<(Node, usize), &'a Label<'m>>,
}

impl Paths<'_, '_> {
    pub fn new() -> Self {
        Self {
            calls: Lists::new(),
            to_sources: Lists::new(),
            to_operations: Lists::new(),
        }
    }
}

/// A remark on each of the items, and one where some are left out.
fn remarks<T>(items: &[(usize, T)], noun: &str, remark: impl Fn(&T) -> Remark) -> Vec<Remark> {
    let (mut remarks, mut previous) = (Vec::<Remark>::new(), 0);
    for (position, item) in items {
        let gap = position.abs_diff(std::mem::replace(&mut previous, *position));
        let omitted = remarks.last().filter(|_| gap > 1).map(|last| Remark {
            kind: "omitted",
            message: format!("{} {noun} are left out here", gap - 1),
            ..last.clone()
        });
        remarks.extend(omitted.into_iter().chain([remark(item)]));
    }
    remarks
}

impl<'m> Analysis<'m> {
    /// The steps from the source to the operation. Those that are more than control flow are marked.
    fn labels<'a>(
        &'a self,
        failed: &Requirement<'m>,
        paths: &mut Paths<'a, 'm>,
    ) -> Ends<&'a Label<'m>> {
        let is_control = |it: &Label<'_>| matches!(it.cause, Cause::Exit | Cause::NextIteration);
        let label = |node| self.graph.label(node).map(|it| (it, !is_control(it)));
        let inner = |it: &Requirement<'m>| it.inner.map(|it| (it.input, it.requirement));
        let next = |&(node, goal): &(Node, usize)| match self.graph.toward_requirement(node) {
            Some(next) => Some((next, goal)),
            None => inner(&self.requirements[goal]),
        };
        let onward = (paths.to_operations).ends(successors(inner(failed), next), |it| label(it.0));
        let back = (paths.to_sources).ends(self.graph.path_to_source(failed.node), label);
        back.reversed_before(onward)
    }

    pub(super) fn explain<'a>(&'a self, index: usize, paths: &mut Paths<'a, 'm>) -> Violation {
        let (all, failed) = (&self.requirements, &self.requirements[index]);
        // From the call that fails down to the built-in function.
        let calls = successors(Some(index), |&it| Some(all[it].inner?.requirement));
        let mut calls = paths.calls.ends(calls, |it| Some((&all[it], false))).items;
        calls.reverse();
        let last = calls[0].1;
        let name = self.callee(last);
        let kind = Collective::of(name).unwrap_or(Collective::Barrier);

        let labels = self.labels(failed, paths);
        let mut chain = remarks(&labels.items, "steps", |it| self.step(it));
        chain.dedup_by(|second, first| second.bytes == first.bytes && second.kind != "omitted");

        let argument = uniform_argument(name).filter(|_| last.argument.is_some());
        let need = match argument {
            Some((_, argument)) => format!("needs a uniform {argument}"),
            None => "needs uniform control flow".to_owned(),
        };
        let label = match (failed.inner, failed.argument) {
            (None, _) => need.clone(),
            (Some(_), None) => "this call may be in non-uniform control flow".to_owned(),
            (Some(_), Some(position)) => format!("argument {} may not be uniform", position + 1),
        };
        let mut notes = remarks(&calls[..calls.len() - 1], "calls", |call| {
            match call.inner {
                None => self.at_call("operation", format!("`{name}` {need}"), call),
                Some(_) => self.at_call(
                    "call",
                    format!("`{}` is called here", self.callee(call)),
                    call,
                ),
            }
        });
        // The condition nearest to the operation, unless only a value depends on it.
        let guard = labels.marked.map(|[_, last]| last);
        let guard = guard.filter(|it| matches!(it.cause, Cause::Condition) && argument.is_none());
        notes.extend(guard.map(|it| {
            let message = "WGSL does not take this condition for uniform".to_owned();
            self.remark("guard", message, it.function, &it.bytes)
        }));
        notes.extend(chain.first().map(|first| Remark {
            kind: "origin",
            message: format!("it starts here: {}", first.message),
            ..first.clone()
        }));
        let mut help = Vec::from_iter(
            labels
                .items
                .first()
                .and_then(|it| mend_source(it.1.cause, kind)),
        );
        let partial = labels.items.iter().find_map(|it| match it.1.cause {
            Cause::Assigned { name, is_partial } if is_partial => Some(name),
            _ => None,
        });
        help.extend(partial.map(|name| {
            format!(
                "WGSL judges `{name}` as a whole. Keep its uniform parts in variables of their own"
            )
        }));
        help.push(mend_operation(name, kind, argument.is_some()));
        Violation {
            message: match argument {
                Some((_, it)) => format!(
                    "browsers refuse this shader: WGSL cannot prove that the {it} of `{name}` is uniform"
                ),
                None => format!(
                    "browsers refuse this shader: WGSL cannot prove that `{name}` is in uniform control flow"
                ),
            },
            kind,
            site: self.at_call("call", label, failed),
            notes,
            chain,
            help,
        }
    }

    fn callee(&self, requirement: &Requirement<'m>) -> &'m str {
        match requirement.call.call().map(|it| &it.callee) {
            Some(Callee::BuiltIn(name)) => name,
            Some(Callee::Function(callee)) => &self.module.functions[*callee].name,
            _ => "",
        }
    }

    fn at_call(&self, kind: &'static str, message: String, call: &Requirement<'_>) -> Remark {
        self.remark(kind, message, call.function, &call.call.bytes)
    }

    fn remark(
        &self,
        kind: &'static str,
        message: String,
        function: usize,
        bytes: &Range<usize>,
    ) -> Remark {
        Remark {
            kind,
            message,
            function: self.module.functions[function].name.clone(),
            bytes: bytes.clone(),
        }
    }

    /// The kinds are those of the engine's chains.
    fn step(&self, label: &Label<'_>) -> Remark {
        let (kind, message) = match label.cause {
            Cause::Input {
                name,
                has_uniform_member: true,
            } => (
                "source",
                format!(
                    "`{name}` has a member that is not uniform, so none of them counts as uniform"
                ),
            ),
            Cause::Input { name, .. } => (
                "source",
                format!("the input `{name}` does not count as uniform"),
            ),
            Cause::Read(name, space) => {
                let memory = match space {
                    Space::Workgroup => "workgroup memory",
                    Space::WritableStorage => "`read_write` storage",
                    _ => "private memory at module scope",
                };
                (
                    "source",
                    format!("`{name}` is in {memory}, and no read of that counts as uniform"),
                )
            }
            Cause::BuiltInResult(name) => (
                "source",
                format!("the result of this `{name}` does not count as uniform"),
            ),
            Cause::Declared(name) => ("operand", format!("`{name}` depends on it")),
            Cause::Assigned {
                name,
                is_partial: true,
            } => (
                "store",
                format!("a part of `{name}` is assigned, so all of it depends on it"),
            ),
            Cause::Assigned { name, .. } => (
                "store",
                format!("`{name}` depends on it after this assignment"),
            ),
            Cause::Condition => ("operand", "this condition depends on it".to_owned()),
            Cause::Exit => (
                "exit-join",
                "some threads may leave here, so what follows depends on it".to_owned(),
            ),
            Cause::NextIteration => (
                "header-join",
                "the later iterations of this loop depend on it".to_owned(),
            ),
            Cause::Returned => ("result", "the result depends on it".to_owned()),
            Cause::Result(callee) => ("call", format!("the result of `{callee}` depends on it")),
            Cause::Written(name, callee) => (
                "store",
                format!("`{name}` depends on it after `{callee}` had a pointer to it"),
            ),
            Cause::Parameter(name) => ("parameter", format!("it is passed as `{name}`")),
        };
        self.remark(kind, message, label.function, &label.bytes)
    }
}

/// How to make the source uniform for WGSL, where it is so in fact.
fn mend_source(source: Cause<'_>, kind: Collective) -> Option<String> {
    let share = match kind {
        Collective::Barrier => {
            "let one thread store it in a `var<workgroup>`, and read that with `workgroupUniformLoad`"
        }
        Collective::Subgroup => {
            "pass it to the shader in a uniform buffer, or in read-only storage"
        }
        Collective::Derivative => "pass it to the shader in a uniform buffer",
    };
    Some(match source {
        Cause::Read(name, Space::Workgroup) => {
            format!(
                "if all threads read the same part of `{name}`, read it with `workgroupUniformLoad`"
            )
        }
        Cause::Read(name, Space::WritableStorage) => format!(
            "if the shader never writes `{name}`, declare it `var<storage, read>`. Otherwise, if all threads are to use one value, {share}"
        ),
        Cause::Read(name, _) => {
            format!("make `{name}` a `const` or an `override`, or pass its value as an argument")
        }
        Cause::Input {
            name,
            has_uniform_member: true,
        } => {
            format!("take the uniform built-in values out of `{name}`, as parameters of their own")
        }
        _ if kind == Collective::Barrier => {
            format!("if the value is the same in all threads, {share}")
        }
        _ => return None,
    })
}

fn mend_operation(name: &str, kind: Collective, is_argument: bool) -> String {
    let off = |rule| format!("If it is right as it is, say so with `@diagnostic(off, {rule})`");
    match (kind, name) {
        (Collective::Barrier, _) if is_argument => {
            "pass a pointer whose indices are uniform".to_owned()
        }
        (Collective::Barrier, _) => {
            "let all threads reach it, and guard only their work".to_owned()
        }
        (Collective::Subgroup, _) if is_argument => format!(
            "`subgroupShuffle` takes a different lane in each thread. {}",
            off("subgroup_uniformity")
        ),
        (Collective::Subgroup, _) => format!(
            "let all threads call it, those that take no part with a neutral value. {}",
            off("subgroup_uniformity")
        ),
        (Collective::Derivative, _) => {
            let explicit = match name {
                "textureSampleCompare" => ", or use `textureSampleCompareLevel`",
                "textureSample" | "textureSampleBias" => {
                    ", or use `textureSampleLevel` or `textureSampleGrad`"
                }
                _ => "",
            };
            format!(
                "call it before the branch{explicit}. {}",
                off("derivative_uniformity")
            )
        }
    }
}
