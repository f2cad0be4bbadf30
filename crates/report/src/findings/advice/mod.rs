//! Turns [advice](wavelens_core::advise) into diagnostics on the user's own lines.

mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use wavelens_core::advise::{Advice, Detail, Doubt, Outcome};
use wavelens_core::check::{self, Context, Lint};
use wavelens_core::{Exited, Func, Listing, Program, Scope};

use self::words::Words;
use super::blame::{Entry, Stacks};
use super::describe::{call_notes, note};
use super::names::Names;
use super::reader::name_of;
use super::{Checked, Diagnostic, Levels, Location, Reader};
use crate::Site;

/// How much a piece of advice matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Weight {
    pub factor: f64,
    pub loop_depth: u32,
    pub rank: f64,
}

/// An access, a branch or a loop that was looked at.
#[derive(Clone, Debug)]
pub(super) struct Estimate {
    pub lint: Lint,
    pub site: Site,
    /// Why its cost is not known, if it is not.
    pub doubt: Option<Doubt>,
}

impl Estimate {
    pub fn is_access(&self) -> bool {
        matches!(self.lint, Lint::UncoalescedAccess | Lint::BankConflict)
    }
}

/// Its name in JSON, and what a cost with this doubt depends on.
pub(super) fn doubt_words(doubt: Doubt) -> (&'static str, &'static str) {
    match doubt {
        Doubt::Data => ("data", "data"),
        Doubt::Argument => ("argument", "an argument"),
        _ => ("code", "code that is not followed"),
    }
}

impl Reader<'_> {
    /// The diagnostics for `outcome`, which came of advising on `program`, with what matters most first.
    /// `context` says which functions the user has selected.
    pub fn diagnose_advice<P: Program<Function: Listing>>(
        &self,
        program: &P,
        context: &impl Context<P::Function>,
        outcome: &Outcome,
        levels: &Levels,
    ) -> Result<Checked, P::Error> {
        let all = (0..program.num_functions()).map(Func::new);
        let all = all.filter(|&it| context.has_selection() && program.declaration(it).has_body);
        let functions: BTreeSet<_> = all.chain(functions(outcome)).collect();
        let bodies = functions.into_iter().map(|id| Ok((id, program.load(id)?)));
        let bodies = bodies.collect::<Result<BTreeMap<_, _>, _>>()?;
        let selected = bodies
            .iter()
            .filter(|it| context.has_selection() && context.is_selected(it.1));
        let selected: HashSet<_> = selected.map(|it| *it.0).collect();
        let is_selected = |location: &check::Location| {
            let mut points = location.calls.iter().chain([&location.at]);
            // A call that is left out may be the selected one.
            !context.has_selection()
                || location.gap.is_some()
                || points.any(|it| {
                    let places = || bodies[&it.function].places(it.inst);
                    selected.contains(&it.function)
                        || places().iter().any(|it| context.is_selected_place(it))
                })
        };
        let mut checked = Checked::default();
        let mut vendors_kernels = HashSet::new();
        for &start in &outcome.starts {
            if self.add_entry_point(&bodies[&start], &mut checked) {
                vendors_kernels.insert(start);
            }
        }
        let mut stacks = Stacks::new(self, &bodies);
        // A vendor's kernel is nothing that the user can change.
        let mut users_stack = |location: &check::Location| {
            let stack = stacks.users_stack(location.at, &location.calls, location.gap);
            let start = location.calls.first().unwrap_or(&location.at).function;
            (stack[0].frame.is_users || !vendors_kernels.contains(&start)).then_some(stack)
        };
        for estimate in outcome
            .estimates
            .iter()
            .filter(|it| is_selected(&it.location))
        {
            checked
                .estimates
                .extend(users_stack(&estimate.location).map(|stack| {
                    let (lint, site, doubt) = (
                        estimate.lint,
                        stack[0].frame.site.clone(),
                        estimate.factor.err(),
                    );
                    (stack[0].location(), Estimate { lint, site, doubt })
                }));
        }
        let mut names = Names::new(self, &bodies);
        let (mut lines, mut causes) = (HashSet::new(), HashMap::new());
        for advice in outcome.advice.iter().filter(|it| is_selected(&it.location)) {
            let Some(stack) = users_stack(&advice.location) else {
                continue;
            };
            let cause = advice
                .dependence
                .scaled_at
                .as_ref()
                .and_then(&mut users_stack);
            let shown = shown_frame(&stack, cause.as_deref());
            let directives = stack
                .iter()
                .rev()
                .map(|it| (&it.frame.site, it.frame.directives()));
            let level = levels.with_comments(
                (advice.lint, Exited::default()),
                directives,
                &mut checked.unknown_rules,
            );
            let site = &stack[shown].frame.site;
            let line = site
                .line()
                .map(|it| (site.path.clone(), it))
                .ok_or(stack[shown].location());
            if !lines.insert((advice.lint, level, line)) {
                continue;
            }
            let words = Words::new(advice, &mut names);
            let mut it = Diagnostic::new(advice.lint, level, words.headline());
            (it.label, it.help) = (words.label(), words.help());
            it.notes
                .extend((shown > 0).then(|| note("operation", "the access is here", &stack[0])));
            it.notes.extend(call_notes(&stack[..shown], "call", ""));
            it.notes.extend(call_notes(&stack[shown..], "call", ""));
            let elsewhere = cause
                .as_ref()
                .map(|it| &it[0])
                .filter(|it| it.frame.site.line() != site.line());
            it.notes
                .extend(elsewhere.map(|it| note("origin", "the index is multiplied here", it)));
            it.operations = vec![stack[0].frame.site.clone()];
            it.scope = Some(Scope::Subgroup);
            (it.site, it.fault) = (Some(site.clone()), Some(site.clone()));
            it.kernel = Some(name_of(&bodies[&advice.start]));
            it.start_and_point = Some((advice.start, stack[shown].point));
            it.weight = Some(Weight {
                factor: (advice.factor * 100.0).round() / 100.0,
                loop_depth: advice.loop_depth,
                rank: advice.rank(),
            });
            // One change mends all the accesses of a function that lie apart for one reason.
            let reason = words.reason().filter(|_| words.has_index());
            let key = reason.map(|it| {
                (
                    advice.lint,
                    level,
                    site.path.clone(),
                    site.function.clone(),
                    it,
                )
            });
            let next = checked.diagnostics.len();
            match key.map_or(next, |key| *causes.entry(key).or_insert(next)) {
                first if first < next => checked.diagnostics[first].absorb(&it),
                _ => checked.diagnostics.push(it),
            }
        }
        Ok(checked)
    }
}

/// The position in `stack` of the innermost frame of the user's that also leads to the `cause`. A helper that
/// only follows a pointer is not to blame for where that leads.
fn shown_frame(stack: &[Entry], cause: Option<&[Entry]>) -> usize {
    let Some(cause) = cause else {
        return 0;
    };
    let calls =
        |stack: &[Entry]| Vec::<Location>::from_iter(stack[1..].iter().rev().map(Entry::location));
    let shared = calls(stack)
        .into_iter()
        .zip(calls(cause))
        .take_while(|it| it.0 == it.1)
        .count();
    let mut outwards = (0..stack.len() - shared).rev();
    outwards.find(|&it| stack[it].frame.is_users).unwrap_or(0)
}

/// Those that the words for `outcome` point into.
fn functions(outcome: &Outcome) -> impl Iterator<Item = Func> {
    let locations = outcome
        .advice
        .iter()
        .flat_map(|it| it.dependence.scaled_at.iter().chain([&it.location]));
    let locations = locations.chain(outcome.estimates.iter().map(|it| &it.location));
    let points = locations.flat_map(|it| it.calls.iter().chain([&it.at]));
    let values = outcome
        .advice
        .iter()
        .flat_map(|it| factors(it).iter().flatten().chain(&it.dependence.values));
    (points.map(|it| it.function))
        .chain(values.map(|it| it.0))
        .chain(outcome.starts.iter().copied())
}

/// The variables in the distance between the lanes of an access.
fn factors(advice: &Advice) -> &[Vec<(Func, wavelens_core::Value)>] {
    match &advice.detail {
        Detail::Segments { spacing, .. } | Detail::Banks { spacing, .. } => &spacing.product.1,
        _ => &[],
    }
}
