//! Follows the calls from each start, breadth first, so that a finding has the shortest path.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_tree::CallTree;
use super::class::lint;
use super::context::Questions;
use super::finding::Divergent;
use super::instances::Instances;
use super::local::{After, Asked, CheckSite, SiteKind};
use super::outline::{Outline, Sketch};
use super::{Answer, Class, Family, Finding, Lint, Operation, Point, Reason};
use crate::{Demand, Func, GroupShape, Inst, Pairing, Topic};

/// How many sites are passed and calls are listed before paths are no longer told apart, besides
/// two passes of every site. Their number can grow exponentially with the depth of the calls.
const BUDGET: usize = 1 << 19;

/// What all the searches in a program read.
pub(super) struct CheckedProgram<'a> {
    pub outline: &'a Outline,
    pub instances: &'a Instances<'a>,
    pub questions: &'a dyn Questions,
    /// Those of the outline's that this analysis has.
    pub starts: Vec<Func>,
    /// The operations whose masks name exactly the lanes that come, each with its instance.
    pub proved_masks: FxHashSet<(usize, Inst)>,
    /// The functions that threads may enter in ways that we do not see.
    pub address_taken: Vec<Func>,
}

/// Who is missing, from the best case to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Missing {
    Nobody,
    /// Nobody, if the threads meet again earlier than is promised.
    Unmet,
    /// Only threads that may meet the others at another instruction, if the operation allows that.
    Elsewhere,
    /// Only threads that have ended.
    Ended,
    Running,
}

/// What tells one finding of an instruction from another.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Route {
    /// The faulty call or the instruction itself, and the branch that guards it.
    fault: Option<(Point, Option<Divergent>)>,
    /// The call whose argument makes that branch divergent.
    argument: Option<Point>,
    /// The number of the list of annotated calls on the way. The empty list has 0.
    annotations: usize,
    /// Whether the budget is spent, so that the fields above are not kept.
    is_merged: bool,
}

/// A way of being in a function. There are finitely many, so recursion comes to an end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    instance: usize,
    missing: Missing,
    /// What a thread that returns from it still has to do.
    after: After,
    /// Whether the way here leads through a selected function.
    is_selected: bool,

    /// In a built-in function, the user's call of it.
    user_call: Option<Point>,

    route: Route,
}

/// Why threads are missing.
#[derive(Clone)]
struct Fault {
    missing: Missing,
    reason: Reason,
    /// How many calls come before the threads part.
    depth: usize,
    route: Route,
}

struct Visit {
    state: State,
    /// How many calls come before the [user's](State::user_call).
    user_depth: Option<usize>,
    fault: Option<Fault>,
}

struct Search<'a> {
    class: Class,
    program: &'a CheckedProgram<'a>,
    /// The branches and operands of instances that their callers make divergent.
    from_callers: &'a FxHashSet<(usize, Topic)>,
    is_annotated: FxHashMap<Point, bool>,
    visits: Vec<Visit>,
    /// The path of each visit, under the same number.
    tree: CallTree,
    seen: FxHashSet<State>,
    /// The number of each list of annotated calls, by the list without its last call and that call.
    annotations: FxHashMap<(usize, Point), usize>,
    spent: usize,
    budget: usize,
    /// The gravest for each demand, user's call and route.
    findings: BTreeMap<(Point, Option<Point>, Route), (Missing, Finding)>,
    operations: BTreeSet<(Point, Answer)>,
}

pub(super) struct Paths {
    pub findings: Vec<Finding>,
    pub operations: Vec<Operation>,
}

/// `sites` has a list for each instance.
pub(super) fn search(
    class: Class,
    program: &CheckedProgram<'_>,
    sites: &[Vec<CheckSite>],
    from_callers: &FxHashSet<(usize, Topic)>,
) -> Paths {
    let mut search = Search {
        class,
        program,
        from_callers,
        is_annotated: FxHashMap::default(),
        budget: BUDGET + 2 * sites.iter().map(Vec::len).sum::<usize>(),
        visits: Vec::new(),
        tree: CallTree::default(),
        seen: FxHashSet::default(),
        annotations: FxHashMap::default(),
        spent: 0,
        findings: BTreeMap::new(),
        operations: BTreeSet::new(),
    };
    let mut next = 0;
    // A path from a kernel says more, so those come first.
    let (starts, taken) = (&program.starts, &program.address_taken);
    for (roots, is_address_taken) in [(starts, false), (taken, true)] {
        (roots.iter()).for_each(|&function| search.start(function, is_address_taken));
        while let Some(visit) = search.visits.get(next) {
            let own = sites[visit.state.instance].iter();
            own.for_each(|site| search.pass(next, site));
            next += 1;
        }
    }
    let operation = |(at, answer)| Operation {
        at,
        place: program.questions.users_place(at),
        answer,
    };
    Paths {
        findings: search.findings.into_values().map(|it| it.1).collect(),
        operations: search.operations.into_iter().map(operation).collect(),
    }
}

impl<'a> Search<'a> {
    fn function(&self, instance: usize) -> Func {
        self.program.instances.list[instance].frame.function
    }

    fn sketch(&self, instance: usize) -> &'a Sketch {
        &self.program.outline.functions[self.function(instance).index()]
    }

    fn start(&mut self, function: Func, is_address_taken: bool) {
        let Some(&instance) = self.program.instances.first.get(&function) else {
            return;
        };
        let sketch = self.sketch(instance);
        let fault = is_address_taken.then(|| Fault {
            missing: Missing::Running,
            reason: Reason::AddressTaken,
            depth: 0,
            route: Route::default(),
        });
        let state = State {
            instance,
            missing: fault.as_ref().map_or(Missing::Nobody, |it| it.missing),
            after: match sketch.is_last && !is_address_taken {
                // That the caller of an export does nothing more is a guess, which excuses nobody.
                true if self.class.excuses_exits && !sketch.is_entry_point => After::Work,
                true => After::Nothing,
                false => After::Anything,
            },
            is_selected: is_address_taken || sketch.is_selected,

            user_call: None,
            route: Route::default(),
        };
        if self.seen.insert(state) {
            self.tree.add_start();
            self.visits.push(Visit {
                state,
                user_depth: None,
                fault,
            });
        }
    }

    /// The reasons why threads are missing at `site` in this visit: its own, then the callers'.
    fn faults_at(&self, number: usize, site: &CheckSite) -> Vec<Fault> {
        let (visit, reasons) = (&self.visits[number], site.reasons());
        let own = reasons.filter_map(|reason| self.own_fault(number, site, reason));
        // An operand has to be uniform only among the threads that come.
        let inherited = visit.fault.clone();
        let inherited = inherited.filter(|_| !self.class.is_about_operands());
        let mut faults: Vec<_> = own.chain(inherited).collect();
        if faults.iter().any(|it| it.missing > Missing::Unmet) {
            faults.retain(|it| it.missing > Missing::Unmet);
        }
        faults
    }

    fn own_fault(&self, number: usize, site: &CheckSite, mut reason: Reason) -> Option<Fault> {
        let (visit, divergent) = (&self.visits[number], reason.divergent(site.at));
        let mut route = Route {
            fault: Some((site.at, divergent)),
            argument: None,
            ..visit.state.route
        };
        let instance = reason.instance_or(visit.state.instance);
        let is_passed = divergent.is_some_and(|it| self.from_callers.contains(&(instance, it.1)));
        if is_passed && instance == visit.state.instance && !route.is_merged {
            route.argument = self.tree.last_call(number);
        }
        let missing = match &mut reason {
            Reason::Return { ends_thread, .. } if visit.state.after == After::Anything => {
                *ends_thread = false;
                Missing::Running
            }
            Reason::Return {
                shares_work: false, ..
            } if self.class.excuses_exits && visit.state.after == After::Nothing => {
                return None;
            }
            Reason::Discard { .. } if self.class.excuses_exits => return None,
            Reason::Return { .. } | Reason::Discard { .. } => Missing::Ended,
            Reason::Apart { .. } => Missing::Unmet,
            _ if site.may_pair_up => Missing::Elsewhere,
            _ => Missing::Running,
        };
        Some(Fault {
            missing,
            reason,
            depth: self.tree.depth(number),
            route,
        })
    }

    fn pass(&mut self, number: usize, site: &CheckSite) {
        self.spent += 1;
        let faults = self.faults_at(number, site);
        match site.kind {
            SiteKind::Demand(asked) => self.judge(number, site, asked, faults),
            SiteKind::Call { .. } if faults.is_empty() => self.call(number, site, None),
            SiteKind::Call { .. } => {
                (faults.into_iter()).for_each(|fault| self.call(number, site, Some(fault)))
            }
            SiteKind::Discard => {}
        }
    }

    /// `route`, unless the budget is spent.
    fn within_budget(&self, route: Route) -> Route {
        match route.is_merged || self.spent > self.budget {
            true => Route {
                is_merged: true,
                ..Route::default()
            },
            false => route,
        }
    }

    fn judge(&mut self, number: usize, site: &CheckSite, asked: Asked, mut faults: Vec<Fault>) {
        let demand = asked.demand;
        let is_full = !matches!(demand, Demand::Members(_) | Demand::PartialMask);
        let Visit {
            state, user_depth, ..
        } = self.visits[number];
        let operation = state.user_call.unwrap_or(site.at);
        let is_unknown = self.class.family == Family::Unknown;
        if !(state.is_selected || site.is_selected) || is_unknown && faults.is_empty() {
            return;
        }
        let is_proved = faults.is_empty() && is_full
            || self
                .program
                .proved_masks
                .contains(&(state.instance, site.at.inst));
        faults.retain(|fault| {
            let may_pair = fault.missing == Missing::Elsewhere && asked.pairing != Pairing::Never;
            is_full && demand != Demand::PartOfWorkgroup && !may_pair
        });
        let answer = match is_proved {
            true => Answer::Proved,
            false if is_unknown || faults.is_empty() => Answer::NotChecked,
            false => Answer::Faulty,
        };
        self.operations.insert((operation, answer));
        for fault in faults {
            let route = self.within_budget(fault.route);
            let key = (site.at, state.user_call, route);
            if (self.findings.get(&key)).is_some_and(|it| it.0 >= fault.missing) {
                continue;
            }
            let start = self.function(self.visits[self.tree.start(number)].state.instance);
            let path = (self.tree).excerpt(number, (fault.depth, user_depth), !route.is_merged);
            self.spent += path.calls.len();
            let finding = Finding {
                lint: match fault.missing {
                    Missing::Unmet => Lint::UnpromisedReconvergence,
                    missing => lint(demand, missing == Missing::Ended),
                },
                demand,
                exited: asked.exited,
                scope: self.class.scope(),
                at: site.at,
                start,
                calls: path.calls,
                gaps: path.gaps,
                depth: path.parting,
                is_due_to_argument: route.argument.is_some(),
                is_merged: route.is_merged,
                instance: fault.reason.instance_or(state.instance),
                reason: fault.reason,
                chain: Vec::new(),
                shape: GroupShape::default(),
                condition: None,
                remedy: None,
                operation,
            };
            self.findings.insert(key, (fault.missing, finding));
        }
    }

    fn call(&mut self, number: usize, site: &CheckSite, fault: Option<Fault>) {
        let SiteKind::Call { callee, after } = site.kind else {
            return;
        };
        let Visit {
            state, user_depth, ..
        } = self.visits[number];
        let mut route = fault.as_ref().map_or(state.route, |it| it.route);
        let ask = || self.program.questions.is_annotated(site.at);
        let is_annotated = *self.is_annotated.entry(site.at).or_insert_with(ask);
        if is_annotated && !self.is_on_path(number, site.at) {
            let new = self.annotations.len() + 1;
            let list = self.annotations.entry((route.annotations, site.at));
            route.annotations = *list.or_insert(new);
        }
        let route = self.within_budget(route);
        let sketch = self.sketch(callee);
        let state = State {
            instance: callee,
            missing: fault.as_ref().map_or(Missing::Nobody, |it| it.missing),
            after: state.after.max(after),
            is_selected: state.is_selected || site.is_selected || sketch.is_selected,
            user_call: (sketch.is_built_in).then(|| state.user_call.unwrap_or(site.at)),
            route,
        };
        if self.seen.insert(state) {
            self.tree.add_call(number, site.at, is_annotated);
            self.visits.push(Visit {
                state,
                user_depth: (sketch.is_built_in)
                    .then(|| user_depth.unwrap_or(self.tree.depth(number))),
                fault: fault.map(|fault| Fault { route, ..fault }),
            });
        }
    }

    /// Whether the annotated `call` is on the way to this visit already, which is so in a recursion.
    fn is_on_path(&mut self, number: usize, call: Point) -> bool {
        let mut calls = self.tree.annotated_calls(number).take_while(|_| {
            self.spent += 1;
            self.spent <= self.budget
        });
        calls.any(|it| it.1 == call)
    }
}
