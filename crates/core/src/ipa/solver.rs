//! The two passes over the units: up from the callees for summaries, then down from the callers for
//! parameters. Only the calls that are not inlined take part.

use rustc_hash::FxHashMap;

use super::summary::{Summary, summarize};
use super::{Analysis, Expansion, UnitRef};
use crate::body::Call;
use crate::scopes::{LockState, LockSummary, Locks, View};
use crate::support::Table;
use crate::{Func, Function, Inst, Program, Rule, Scope, Uniformity, Value, Workers};

/// One for each scope of the analysis.
pub(super) type Verdicts = Vec<Uniformity<'static>>;

/// What the jobs of one level read. It changes only between levels.
pub(crate) struct Solver<'a> {
    pub expansion: &'a Expansion,
    /// The quad, if it is among them, comes right after the subgroup.
    pub scopes: &'a [Scope],
    /// For some units, values that count as uniform in these runs alone.
    pub uniform_values: FxHashMap<Func, Vec<Value>>,
    /// For each function, one for each scope.
    summaries: Table<Vec<(Summary, LockSummary)>>,
    callers: Table<Callers>,
}

/// What is known so far of the calls of a function.
#[derive(Clone)]
enum Callers {
    /// No call has been recorded. If none is, the parameters keep their own rules.
    NotYetSeen,
    /// All the calls so far are seen. This is what they pass, within each scope.
    Known(Vec<Passed>),
    /// It is recursive or has its address taken, so any argument may be divergent.
    Unknown,
}

/// The worst that some calls pass.
#[derive(Clone)]
struct Passed {
    divergent_arguments: Vec<bool>,
    locks: LockState,
}

/// What the job for one unit found.
#[derive(Default)]
struct Found {
    summaries: Vec<(Summary, LockSummary)>,
    /// For the functions that it names and that follow their callers.
    sites: Vec<(Func, Callers)>,
}

impl<'a> Solver<'a> {
    pub fn new(expansion: &'a Expansion, scopes: &'a [Scope]) -> Self {
        let references = &expansion.references;
        // What a recursive call passes is not known until its callee has been analysed.
        let callers = |id| {
            let is_taken = expansion.is_taken(Func(id)) && references.declarations[id].is_private;
            match references.is_recursive[id] || is_taken {
                true => Callers::Unknown,
                false => Callers::NotYetSeen,
            }
        };
        let all = 0..references.declarations.count();
        Self {
            expansion,
            scopes,
            uniform_values: FxHashMap::default(),
            summaries: all.clone().map(|_| Vec::new()).collect(),
            callers: all.map(callers).collect(),
        }
    }

    /// For each function with a unit, what `visit` makes of the verdicts on that within each scope.
    pub fn solve<P: Program, T: Send>(
        &mut self,
        analysis: &Analysis<'_, P>,
        workers: &impl Workers,
        visit: impl Fn(&P::Function, UnitRef<'_>, Verdicts) -> T + Sync,
    ) -> Vec<Option<Result<T, P::Error>>> {
        let references = &self.expansion.references;
        let mut results: Vec<_> = references.declarations.iter().map(|_| None).collect();
        for (mut level, is_upward) in references.up_and_down() {
            // A function that need not wait for its callers is loaded once.
            level.retain(|&id| {
                let is_due = references.follows_callers(id) != is_upward;
                analysis.has_unit(id) && (is_due || is_upward && self.is_followed(id))
            });
            let outcomes = workers.map(&level, |id| {
                analysis.with_unit(id, |function, unit| {
                    let (found, verdicts) = self.job(unit, is_upward);
                    (found, verdicts.map(|it| visit(function, unit, it)))
                })
            });
            for (id, outcome) in level.into_iter().zip(outcomes) {
                let result = outcome.map(|(found, result)| {
                    self.record(id, found);
                    result
                });
                results[id.index()] = result.transpose();
            }
        }
        results
    }

    /// Whether some call is judged by a summary of it.
    fn is_followed(&self, id: Func) -> bool {
        self.expansion.references.declarations[id.0].is_final && self.expansion.is_called(id)
    }

    pub fn has_followed_result(&self, id: Func) -> bool {
        self.is_followed(id) && self.expansion.references.declarations[id.0].has_result
    }

    pub fn has_known_callers(&self, id: Func) -> bool {
        matches!(self.callers[id.0], Callers::Known(_))
    }

    fn record(&mut self, id: Func, found: Found) {
        if !found.summaries.is_empty() {
            self.summaries[id.0] = found.summaries;
        }
        for (callee, site) in found.sites {
            match (&mut self.callers[callee.0], site) {
                (Callers::Unknown, _) => {}
                (Callers::Known(all), Callers::Known(own)) => {
                    for (all, own) in all.iter_mut().zip(own) {
                        all.locks = all.locks.meet(own.locks);
                        if all.divergent_arguments.len() != own.divergent_arguments.len() {
                            all.divergent_arguments.clear();
                        }
                        let known = all.divergent_arguments.iter_mut();
                        let pairs = known.zip(own.divergent_arguments);
                        pairs.for_each(|(all, own)| *all |= own);
                    }
                }
                (all, site) => *all = site,
            }
        }
    }

    fn job(&self, unit: UnitRef<'_>, is_upward: bool) -> (Found, Option<Verdicts>) {
        let mut found = Found::default();
        if is_upward && self.is_followed(unit.id) {
            let summary = |&scope| {
                let results = summarize(&unit.prepared.body, scope, || self.view(unit, scope));
                (results, self.locks(unit, scope).summary())
            };
            found.summaries = self.scopes.iter().map(summary).collect();
        }
        if self.expansion.references.follows_callers(unit.id) == is_upward {
            return (found, None);
        }
        let mut calls = unit.prepared.body.interface.calls.iter();
        let passes_on = calls.any(|it| self.expansion.references.follows_callers(it.callee));
        let mut locks = Vec::new();
        let verdicts = self.run(unit, |view| {
            locks.extend(passes_on.then(|| view.locks.at_calls()))
        });
        found.sites = self.sites(unit, &verdicts, &locks);
        (found, Some(verdicts))
    }

    /// The calls of `unit` that are followed, each with the summaries of its callee.
    fn summaries<'u>(
        &self,
        unit: UnitRef<'u>,
        scope: Scope,
    ) -> impl Iterator<Item = (&'u Call, &(Summary, LockSummary))> {
        let number = self.scopes.iter().position(|&it| it == scope);
        let number = number.expect("the scope was asked for");
        // A recursive callee's summary was not there when this function's own was made. Using it
        // now would let that summary rest on values which the verdicts call uniform.
        let levels = &self.expansion.references.levels;
        let calls = unit.prepared.body.interface.calls.iter();
        let calls = calls.filter(move |it| !levels.is_recursive(unit.id, it.callee));
        calls.filter_map(move |call| Some((call, self.summaries[call.callee.0].get(number)?)))
    }

    fn locks<'u>(&self, unit: UnitRef<'u>, scope: Scope) -> Locks<'u> {
        let callees = self.summaries(unit, scope).map(|it| (it.0.inst, it.1.1));
        Locks::new(unit.prepared, scope, callees)
    }

    /// The unit under the rules of one of the scopes and its callees' summaries, with no lock held.
    pub fn view<'u>(&self, unit: UnitRef<'u>, scope: Scope) -> View<'u> {
        let body = &unit.prepared.body;
        let mut view = View::new(unit.prepared, unit.clients, scope);
        view.locks = self.locks(unit, scope);
        for &value in self.uniform_values.get(&unit.id).into_iter().flatten() {
            view.set_rule(value, Rule::AlwaysUniform);
        }
        for (call, (summary, _)) in self.summaries(unit, scope) {
            for (needed, &output) in summary.iter().zip(body.outputs(call.inst)) {
                let fits = |it: &&Vec<bool>| it.len() == call.arguments.len();
                let Some(needed) = needed.as_ref().filter(fits) else {
                    continue;
                };
                let arguments = call.values().zip(needed);
                let needed = arguments.filter_map(|it| it.0.filter(|_| *it.1));
                view.add_reason(call.inst, (summary.len() > 1).then_some(output), needed);
            }
        }
        view
    }

    /// The verdicts within each scope, given its callers. `look` gets each view after its run.
    pub fn run<'u>(&self, unit: UnitRef<'u>, mut look: impl FnMut(View<'u>)) -> Verdicts {
        let declaration = self.expansion.references.declarations[unit.id.0];
        let is_root = declaration.is_entry_point || self.expansion.roots.contains(&unit.id);
        let parameters = &unit.prepared.body.interface.parameters;
        let mut runs: Verdicts = Vec::with_capacity(self.scopes.len());
        let mut earlier = None;
        for (number, &scope) in self.scopes.iter().enumerate() {
            let mut view = self.view(unit, scope);
            (view.earlier, view.keeps_runs) = (earlier, number + 1 < self.scopes.len());
            let (passed, is_unknown) = match &self.callers[unit.id.0] {
                Callers::Known(scopes) => (Some(&scopes[number]), false),
                Callers::NotYetSeen => (None, false),
                Callers::Unknown => (None, true),
            };
            view.locks.start = match passed {
                Some(passed) => passed.locks,
                None if declaration.is_parallel_region || is_root && !is_unknown => LockState::FREE,
                None => LockState::of_unseen_caller(unit.prepared),
            };
            // A call with too many arguments or too few says nothing of any parameter.
            let known = passed.map(|it| &it.divergent_arguments);
            let known = known.filter(|it| it.len() == parameters.len());
            let may_be_any = is_unknown || passed.is_some() && known.is_none();
            let arguments = known.into_iter().flatten().copied();
            let arguments = arguments.chain(std::iter::repeat(true).take_while(|_| may_be_any));
            for (&parameter, is_divergent) in parameters.iter().zip(arguments) {
                let Some(parameter) = parameter else { continue };
                match (declaration.is_entry_point, is_divergent) {
                    (false, false) => view.set_rule(parameter, Rule::Operands),
                    // Its own rule speaks only of what the host passes.
                    (true, true) if view.rule(parameter) == Rule::Operands => {
                        view.set_rule(parameter, Rule::NeverUniform);
                    }
                    _ => {}
                }
            }
            if let Some(subgroup) = runs.last().filter(|_| scope == Scope::Quad) {
                view.inherit(subgroup);
            }
            runs.push(view.run());
            earlier = view.earlier.take();
            look(view);
        }
        runs
    }

    fn sites(
        &self,
        unit: UnitRef<'_>,
        verdicts: &[Uniformity<'_>],
        locks: &[FxHashMap<Inst, LockState>],
    ) -> Vec<(Func, Callers)> {
        let (references, body) = (&self.expansion.references, &unit.prepared.body);
        let calls = body.interface.calls.iter();
        let mut sites = Vec::new();
        for call in calls.filter(|it| references.follows_callers(it.callee)) {
            let passed = |(run, locks): (&Uniformity<'_>, &FxHashMap<_, _>)| {
                let is_divergent = |value| run.is_divergent_use(call.inst, value);
                let arguments = call.values().map(|it| it.is_some_and(is_divergent));
                Passed {
                    divergent_arguments: arguments.collect(),
                    locks: locks.get(&call.inst).copied().unwrap_or(LockState::FREE),
                }
            };
            let passed = verdicts.iter().zip(locks).map(passed).collect();
            sites.push((call.callee, Callers::Known(passed)));
        }
        // The expansion has seen to the addresses in the functions that it keeps.
        if !self.expansion.bodies.contains_key(&unit.id) {
            let mentions = references.mentions(body);
            let taken = mentions.hidden.into_iter().chain(mentions.followed);
            let taken = taken.filter(|it| references.declarations[it.0].is_private);
            sites.extend(taken.map(|it| (it, Callers::Unknown)));
        }
        sites
    }
}
