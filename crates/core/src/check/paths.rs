//! Follows the calls from each start, breadth first, so that a finding has the shortest path.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::local::{Local, Mask, Stop, StopKind};
use super::outline::Outline;
use super::{Class, Finding, Point, Reason};
use crate::Func;

/// Who is missing, from the best case to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Missing {
    Nobody,
    /// Only threads that have ended.
    Ended,
    Running,
}

/// A way of being in a function. There are few, so recursion comes to an end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    function: Func,
    missing: Missing,
    /// Whether a thread that returns from it does nothing more.
    is_last: bool,
    /// A parameter that is known to be a full mask.
    full_mask: Option<usize>,
    /// In a built-in function, the user's call of it.
    user_call: Option<Point>,
}

struct Visit {
    state: State,
    /// The visit that made the call, and the call.
    caller: Option<(usize, Point)>,
    /// Why threads are missing.
    reason: Option<Reason>,
}

struct Search<'a> {
    class: Class,
    outline: &'a Outline,
    visits: Vec<Visit>,
    seen: FxHashSet<State>,
    /// The gravest for each demand and user's call.
    findings: BTreeMap<(Point, Option<Point>), (Missing, Finding)>,
}

pub(super) fn search(class: Class, outline: &Outline, locals: &[Local]) -> Vec<Finding> {
    let mut search = Search {
        class,
        outline,
        visits: Vec::new(),
        seen: FxHashSet::default(),
        findings: BTreeMap::new(),
    };
    let mut next = 0;
    // A path from a kernel says more, so those come first.
    for (roots, reason) in [
        (&outline.starts, None),
        (&outline.address_taken, Some(Reason::AddressTaken)),
    ] {
        for &function in roots {
            let state = State {
                function,
                missing: (reason.as_ref()).map_or(Missing::Nobody, |_| Missing::Running),
                is_last: reason.is_none() && outline.functions[function.index()].is_entry_point,
                full_mask: None,
                user_call: None,
            };
            search.enter(state, None, reason.clone());
        }
        while let Some(visit) = search.visits.get(next) {
            let stops = &locals[visit.state.function.index()].stops;
            stops.iter().for_each(|stop| search.pass(next, stop));
            next += 1;
        }
    }
    search.findings.into_values().map(|it| it.1).collect()
}

impl Search<'_> {
    fn enter(&mut self, state: State, caller: Option<(usize, Point)>, reason: Option<Reason>) {
        if self.seen.insert(state) {
            self.visits.push(Visit {
                state,
                caller,
                reason,
            });
        }
    }

    /// Who is missing at `stop` in this visit, and why. Of two equal reasons, the nearer counts.
    fn missing_at(&self, visit: &Visit, stop: &Stop) -> (Missing, Option<Reason>) {
        let mut fault = stop.fault.clone();
        let missing = match &mut fault {
            None => Missing::Nobody,
            Some(Reason::Return { ends_thread, .. }) if !visit.state.is_last => {
                *ends_thread = false;
                Missing::Running
            }
            Some(Reason::Return { .. } | Reason::Discard { .. }) => Missing::Ended,
            Some(_) => Missing::Running,
        };
        // An index has to be uniform only among the threads that come.
        match missing >= visit.state.missing || self.class == Class::Index {
            true => (missing, fault),
            false => (visit.state.missing, visit.reason.clone()),
        }
    }

    fn pass(&mut self, number: usize, stop: &Stop) {
        let state = self.visits[number].state;
        let (missing, reason) = self.missing_at(&self.visits[number], stop);
        let is_full = |mask: Mask| {
            mask == Mask::Full
                || state
                    .full_mask
                    .is_some_and(|it| mask == Mask::Parameter(it))
        };
        match (&stop.kind, reason) {
            (&StopKind::Demand(demand, mask), Some(reason)) if is_full(mask) => {
                let key = (stop.at, state.user_call);
                if self.findings.get(&key).is_none_or(|it| it.0 < missing) {
                    let (start, calls) = self.path(number);
                    let finding = Finding {
                        lint: self.class.lint(missing == Missing::Ended),
                        demand,
                        scope: self.class.scope(),
                        at: stop.at,
                        start,
                        calls,
                        reason,
                        chain: Vec::new(),
                    };
                    self.findings.insert(key, (missing, finding));
                }
            }
            (
                StopKind::Call {
                    callee,
                    is_last,
                    arguments,
                },
                reason,
            ) => {
                let is_built_in = self.outline.functions[callee.index()].is_built_in;
                let full = (0..arguments.len()).filter(|&it| is_full(arguments[it]));
                for full_mask in std::iter::once(None).chain(full.map(Some)) {
                    let state = State {
                        function: *callee,
                        missing,
                        is_last: state.is_last && *is_last,
                        full_mask,
                        user_call: is_built_in.then(|| state.user_call.unwrap_or(stop.at)),
                    };
                    self.enter(state, Some((number, stop.at)), reason.clone());
                }
            }
            _ => {}
        }
    }

    fn path(&self, mut number: usize) -> (Func, Vec<Point>) {
        let mut calls = Vec::new();
        while let Some((caller, call)) = self.visits[number].caller {
            calls.push(call);
            number = caller;
        }
        calls.reverse();
        (self.visits[number].state.function, calls)
    }
}
