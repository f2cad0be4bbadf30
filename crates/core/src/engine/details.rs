//! What a run has found besides its verdicts, for those who go on from it after an edit.

use std::cell::RefCell;

use super::control::Control;
use super::index::Index;
use super::variance::Variance;
use super::{Marks, Uniformity, run_recording};
use crate::graph::ControlFlow;
use crate::{Function, Precision, Value};

/// How threads leave a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Leaving {
    /// No exit is divergent, among those that leave no cycle around it too.
    #[default]
    Together,
    /// Some of them may be, so it depends on where a use is.
    SomeExits,
    /// All of them are, so every use of what changes in the cycle is divergent outside it.
    AllExits,
    /// LLVM's rule marks every use outside the cycle, of any of its values.
    AllUses,
}

#[derive(Default)]
pub(crate) struct Details {
    /// The cycles that threads leave apart, each by its header.
    pub leaving: Vec<(u32, Leaving)>,
    /// Whether the marks are the union of those under several hierarchies.
    pub is_union: bool,
    /// Whether the marks depend on how much work the run was allowed.
    pub depends_on_limits: bool,
}

/// Like [`run`](super::run), with details.
#[inline]
pub(crate) fn run_in_detail(
    function: &impl Function,
    flow: &ControlFlow,
    precision: Precision,
) -> (Uniformity<'static>, Details) {
    let details = RefCell::default();
    let verdicts = run_recording(function, flow, precision, None, Some(&details));
    (verdicts, details.into_inner())
}

/// For each value, the innermost cycle of the hierarchy of `flow` in which it can change.
pub(crate) fn variance<F: Function>(
    function: &F,
    flow: &ControlFlow,
) -> impl Fn(Value) -> u32 + use<F> {
    let index = Index::new(function, &flow.cfg);
    let variance = Variance::new(&index, flow.hierarchy(), &index.copies());
    move |value| variance.of(value)
}

impl Details {
    /// `united` has the marks of each hierarchy, and `common` those of what all have in common.
    pub(super) fn compare(&mut self, united: &Marks, common: &Marks) {
        let uses = |marks: &Marks| {
            let uses = marks.temporal_uses.keys().copied();
            Vec::from_iter(uses.filter(|it| !marks.values[it.1.0]))
        };
        self.depends_on_limits |= *united.values != *common.values
            || *united.branches != *common.branches
            || uses(united) != uses(common);
    }
}

impl<F: Function> Control<'_, F> {
    /// Ends a run under one hierarchy.
    pub fn note_details(&self, details: &mut Details) {
        details.depends_on_limits |= self.budget.is_gone() || self.llvm.is_out_of_budget();
        for cycle in (1..self.hierarchy.count()).filter(|_| !details.is_union) {
            let exits = &self.flow.outgoing[self.flow.next[cycle]];
            let divergent = exits.iter().filter(|&&it| self.exits.is_divergent[it]);
            let leaving = match divergent.count() {
                _ if self.has_marked_all_uses(cycle) => Leaving::AllUses,
                0 => continue,
                count if count == exits.len() => Leaving::AllExits,
                _ => Leaving::SomeExits,
            };
            (details.leaving).push((self.hierarchy.cycles[cycle].header, leaving));
        }
    }
}
