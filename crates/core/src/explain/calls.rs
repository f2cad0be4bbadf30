//! Where the chains of a unit start, and how they cross the calls that are not inlined.
//!
//! The solver's order serves: a callee's returns are traced before its callers, and the arguments
//! of all its calls before its own values.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Explanations;
use super::annotations::Annotations;
use super::search::{Link, Outside, find_chains};
use super::trace::{End, Trace, TraceId};
use crate::body::Body;
use crate::graph::PartialBlocks;
use crate::ipa::{Solver, UnitRef};
use crate::scopes::View;
use crate::{
    Access, Basis, Block, Cause, Func, Inst, Origin, Precision, Role, Rule, Scope, Topic, Value,
};

/// The traces of the units that are done, with the chains that leave them through calls.
pub(super) struct TraceStore<'a> {
    pub solver: &'a Solver<'a>,
    pub explanations: Explanations,
    results: BTreeMap<(Func, Scope), Results>,
    /// The nearest argument for each parameter, with the caller that passes it.
    arguments: BTreeMap<Parameter, (End, Func)>,
}

/// A function's parameter by its position, within one scope.
type Parameter = (Func, Scope, usize);

/// The nearest return of each result that is divergent whatever the arguments.
type Results = Vec<Option<End>>;

/// What the job for one unit adds to the [`TraceStore`].
#[derive(Default)]
pub(super) struct Traced {
    traces: Vec<(TraceId, Trace)>,
    results: Vec<((Func, Scope), Results)>,
    arguments: Vec<(Parameter, (End, Func))>,
}

/// Where the chain of a source comes from, and the cause of its step if that crosses a call.
type Start = (Link, Option<Cause>);

/// What the callers and callees of one unit contribute to its chains.
#[derive(Default)]
pub(super) struct Surroundings {
    /// Why each parameter and each result is divergent, in case it is so whatever the operands.
    starts: FxHashMap<Value, Start>,
    /// The calls whose callees have been looked into.
    callees: FxHashMap<Inst, Func>,
}

impl<'a> TraceStore<'a> {
    pub fn new(solver: &'a Solver<'a>) -> Self {
        Self {
            solver,
            explanations: Explanations::within(solver.scopes),
            results: BTreeMap::new(),
            arguments: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, traced: Traced) {
        (traced.traces.into_iter()).for_each(|(id, trace)| self.explanations.add(id, trace));
        self.results.extend(traced.results);
        for (parameter, argument) in traced.arguments {
            let nearest = self.arguments.entry(parameter).or_insert(argument);
            *nearest = argument.min(*nearest);
        }
    }

    fn surroundings(&self, unit: UnitRef<'_>, scope: Scope) -> Surroundings {
        let (body, references) = (&unit.prepared.body, &self.solver.expansion.references);
        let mut surroundings = Surroundings::default();
        for call in &body.interface.calls {
            let (callee, declaration) = (call.callee, references.declarations[call.callee.0]);
            let results = self.results.get(&(callee, scope));
            let results = results.filter(|_| !references.levels.is_recursive(unit.id, callee));
            (surroundings.callees).extend(results.map(|_| (call.inst, callee)));
            let origin = match results {
                _ if !declaration.has_body => Origin::UndefinedCallee,
                _ if unit.prepared.precision == Precision::Llvm => Origin::UnfollowedCallee,
                None if !declaration.is_final => Origin::ReplaceableCallee,
                None if declaration.has_result => Origin::RecursiveCallee,
                _ => Origin::UnfollowedCallee,
            };
            for (position, &output) in body.outputs(call.inst).iter().enumerate() {
                let own = results.and_then(|it| *it.get(position)?);
                let start = match own.or_else(|| results?.iter().flatten().min().copied()) {
                    Some(end) => (Link::Step(end), Some(Cause::Result { callee })),
                    None => (Link::Source(origin), None),
                };
                surroundings.starts.insert(output, start);
            }
        }
        surroundings
    }

    /// Traces the unit's own verdicts.
    pub fn trace_own(&self, unit: UnitRef<'_>) -> Traced {
        let (annotations, mut traced) = (Annotations::new(unit.prepared), Traced::default());
        let (body, references) = (&unit.prepared.body, &self.solver.expansion.references);
        self.solver.run(unit, |view| {
            let (scope, id) = (view.scope, TraceId::own(unit.id, view.scope));
            let mut surroundings = self.surroundings(unit, scope);
            for (position, parameter) in body.interface.parameters.iter().enumerate() {
                let &Some(parameter) = parameter else {
                    continue;
                };
                let is_input = references.declarations[unit.id.0].is_entry_point
                    && body.rules[parameter.0].within(scope) != Rule::Operands;
                let argument = self.arguments.get(&(unit.id, scope, position));
                let start = match argument.filter(|_| self.solver.has_known_callers(unit.id)) {
                    _ if is_input => (Link::Source(Origin::ThreadInput), None),
                    Some(&(end, caller)) => (Link::Step(end), Some(Cause::Parameter { caller })),
                    None => (Link::Source(Origin::Parameter), None),
                };
                surroundings.starts.insert(parameter, start);
            }
            let mut trace = trace(&view, &annotations, id, &surroundings);
            for call in
                (body.interface.calls.iter()).filter(|it| references.follows_callers(it.callee))
            {
                let (callee, caller) = (call.callee, body.frames.of_inst(call.inst).function);
                let topics = call.values().map(|it| Some(Topic::Use(call.inst, it?)));
                for (position, topic) in topics.enumerate() {
                    if let Some((topic, end)) =
                        topic.and_then(|it| Some((it, trace.find(it)?.end())))
                    {
                        let why = (Cause::Argument { callee }, Basis::Exact);
                        let end = trace.add(Some(end), (topic, Some(call.inst)), why);
                        (traced.arguments).push(((callee, scope, position), (end, caller)));
                    }
                }
            }
            traced.traces.push((id, trace));
        });
        traced
    }

    /// Traces what the unit returns when all its arguments are uniform.
    pub fn trace_results(&self, unit: UnitRef<'_>) -> Traced {
        let (annotations, mut traced) = (Annotations::new(unit.prepared), Traced::default());
        let (body, mut wider) = (&unit.prepared.body, None);
        for &scope in self.solver.scopes {
            let mut view = self.solver.view(unit, scope);
            (body.interface.parameters.iter().flatten())
                .for_each(|&it| view.set_rule(it, Rule::Operands));
            // The unit's own verdicts inherit too, and no chain may blame what they call uniform.
            if let Some(subgroup) = wider.as_ref().filter(|_| scope == Scope::Quad) {
                view.inherit(subgroup);
            }
            let mut results = Results::new();
            if wider.insert(view.run()).has_divergence() {
                let id = TraceId {
                    is_for_callers: true,
                    ..TraceId::own(unit.id, scope)
                };
                let mut trace = trace(&view, &annotations, id, &self.surroundings(unit, scope));
                results = trace_returns(body, &mut trace);
                (traced.traces).extend(results.iter().any(Option::is_some).then_some((id, trace)));
            }
            traced.results.push(((unit.id, scope), results));
        }
        traced
    }
}

/// Traces a view that has been run.
pub(super) fn trace(
    view: &View<'_>,
    annotations: &Annotations,
    id: TraceId,
    surroundings: &Surroundings,
) -> Trace {
    let outside = Outside {
        start: &|topic, inst| start(view, topic, inst, surroundings),
        callee: &|call| surroundings.callees.get(&call).copied(),
    };
    let mut trace = Trace::new(id, view.body.body);
    find_chains(view, annotations, &outside, &mut trace);
    trace
}

/// Why `topic`, which `inst` defines, is divergent whatever its operands.
fn start(view: &View<'_>, topic: Topic, inst: Option<Inst>, around: &Surroundings) -> Start {
    let (body, scope) = (view.body, view.scope);
    let (rules, known, stated) = match (topic, inst) {
        (Topic::Value(value), _) => {
            let known = around.starts.get(&value).copied();
            (body.rules[value.0], known, body.origin(value))
        }
        (_, Some(terminator)) => (body.insts[terminator.0].branch_rules, None, None),
        _ => return (Link::Source(Origin::Target), None),
    };
    // A narrower scope in which only known bits make an id uniform is not named as its origin.
    let redefined = match topic {
        Topic::Value(value) => view.prepared.additions.redefined.get(value.index()),
        _ => None,
    };
    let can_be_uniform = |&narrower: &Scope| {
        narrower < scope
            && !matches!(rules.within(narrower), Rule::NeverUniform | Rule::Custom)
            && !redefined.is_some_and(|it| it.contains(narrower))
    };
    // A recursive kernel's parameters are sources in spite of their rule, and in every scope.
    let narrower = Scope::ALL.iter().copied().rfind(can_be_uniform);
    let narrower = narrower.filter(|_| rules.within(scope) != Rule::Operands);
    let asked = inst.and_then(|it| body.ask(it));
    let meaning = match asked.map(|(it, inst, _)| (it.role(inst), it.access(inst))) {
        Some((Role::ThreadId, _)) => Some(Origin::ThreadId),
        Some((_, Some(Access::Load { .. }))) => Some(Origin::Load),
        _ => None,
    };
    match (known, narrower.map(Origin::Scope).or(stated).or(meaning)) {
        // A front end can only say that a call is not followed. `known` also says why, so it wins.
        (Some(start @ (Link::Step(_), _)), _)
        | (Some(start), None | Some(Origin::UnfollowedCallee)) => start,
        (_, origin) => (Link::Source(origin.unwrap_or(Origin::Target)), None),
    }
}

fn trace_returns(body: &Body, trace: &mut Trace) -> Results {
    let choice = trace_choice(body, trace);
    let mut results = vec![choice];
    for (_, inst) in body.returns() {
        for (position, &value) in body.operands(inst).iter().enumerate() {
            results.resize(results.len().max(position + 1), choice);
            if let Some(end) = trace.find(Topic::Use(inst, value)).map(|it| it.end()) {
                let at = (Topic::Return(inst), Some(inst));
                let end = trace.add(Some(end), at, (Cause::Operand, Basis::Exact));
                results[position] = Some(results[position].map_or(end, |it| it.min(end)));
            }
        }
    }
    results
}

/// The chain to the nearest branch that keeps some threads from one of several returns.
fn trace_choice(body: &Body, trace: &mut Trace) -> Option<End> {
    let blocks = (0..body.num_blocks()).map(Block);
    let blocks = blocks.filter(|_| body.interface.returns.len() > 1);
    let branches =
        blocks.filter_map(|block| Some((trace.find(Topic::Branch(block))?.end(), block)));
    let mut branches: Vec<_> = branches.collect();
    branches.sort_unstable();
    // Each branch adds its own partial blocks, so the first that adds a return does so alone.
    let mut is_divergent = vec![false; body.num_blocks() as usize];
    let mut missed_up_to = |last: &(End, Block)| {
        (branches.iter()).for_each(|it| is_divergent[it.1.index()] = it <= last);
        let partial = PartialBlocks::new(&body.flow, &is_divergent);
        let missed = body.returns().find(|it| partial.contains(it.0));
        missed.map(|it| it.1)
    };
    let first = branches.get(branches.partition_point(|it| missed_up_to(it).is_none()))?;
    let (inst, (end, branch)) = (missed_up_to(first)?, *first);
    let why = (Cause::ReturnChoice { branch }, Basis::Exact);
    Some(trace.add(Some(end), (Topic::Return(inst), Some(inst)), why))
}
