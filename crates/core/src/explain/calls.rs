//! Where the chains of a function start, and how they cross calls.
//!
//! The driver's order serves: a callee's returns are traced before its callers, and the arguments
//! of all its calls before its own values.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::search::{Link, Outside, find_chains};
use super::trace::{Context, End, Trace};
use super::{Basis, Cause, Explanations, Origin, Topic};
use crate::graph::Levels;
use crate::program::{returns, settled_results};
use crate::refine::Refinement;
use crate::scopes::{PartialBlocks, Prepared, View};
use crate::{
    Access, Block, Declaration, Func, Function, Inst, Precision, Procedure, Program, Role, Rule,
    Scope, Uniformity, Value,
};

/// What is known of the functions that are done.
#[derive(Default)]
pub(crate) struct Notebook {
    pub explanations: Explanations,
    declarations: Vec<Declaration>,
    results: BTreeMap<(Func, Scope), Results>,
    /// The nearest argument for each parameter, with the caller that passes it.
    arguments: BTreeMap<Parameter, (End, Func)>,
    follows_calls: bool,
    /// Empty unless calls are followed.
    levels: Levels,
}

/// The one at this position, within a scope.
type Parameter = (Func, Scope, usize);

/// The nearest return of each result that is divergent whatever the arguments.
type Results = Vec<Option<End>>;

/// What the job for one function adds to the [`Notebook`].
#[derive(Default)]
pub(crate) struct Notes {
    traces: Vec<Trace>,
    results: Vec<((Func, Scope), Results)>,
    arguments: Vec<(Parameter, (End, Func))>,
}

impl Notebook {
    pub fn new(program: &impl Program, precision: Precision, scopes: &[Scope]) -> Self {
        let functions = (0..program.num_functions()).map(Func::new);
        Self {
            explanations: Explanations::within(scopes),
            declarations: functions.map(|it| program.declaration(it)).collect(),
            follows_calls: precision == Precision::Full,
            ..Self::default()
        }
    }

    pub fn with_levels(self, levels: Levels) -> Self {
        Self { levels, ..self }
    }

    /// What `callee` returns, if a call of it by `caller` is followed.
    fn results(&self, caller: Func, callee: Func, scope: Scope) -> Option<&Results> {
        let results = self.results.get(&(callee, scope))?;
        (!self.levels.is_recursive(caller, callee)).then_some(results)
    }

    pub fn add(&mut self, notes: Notes) {
        (notes.traces.into_iter()).for_each(|trace| self.explanations.add(trace));
        self.results.extend(notes.results);
        for (parameter, argument) in notes.arguments {
            let nearest = self.arguments.entry(parameter).or_insert(argument);
            *nearest = argument.min(*nearest);
        }
    }

    /// Why the output at this `position` of a call is divergent, if it is whatever the arguments.
    fn result(&self, callee: Func, results: Option<&Results>, position: usize) -> Start {
        let declaration = self.declarations[callee.index()];
        let own = results.and_then(|it| *it.get(position)?);
        let origin = match own.or_else(|| results?.iter().flatten().min().copied()) {
            Some(end) => return (Link::Step(end), Some(Cause::Result { callee })),
            None if !declaration.has_body => Origin::UndefinedCallee,
            None if !self.follows_calls || results.is_some() => Origin::UnfollowedCallee,
            None if !declaration.is_final => Origin::ReplaceableCallee,
            None if !declaration.has_result => Origin::UnfollowedCallee,
            None => Origin::RecursiveCallee,
        };
        (Link::Source(origin), None)
    }
}

type Start = (Link, Option<Cause>);

/// What the program says of one function's values.
#[derive(Default)]
pub(super) struct Surroundings {
    /// Why each parameter and each result is divergent, in case it is so whatever the operands.
    starts: FxHashMap<Value, Start>,
    /// The calls whose callees have been looked into.
    callees: FxHashMap<Inst, Func>,
}

/// Traces the runs on one function.
pub(crate) struct Tracer<'a, 'f, F> {
    prepared: &'a Prepared<'f, F>,
    notebook: &'a Notebook,
    refinement: Refinement,
    pub notes: Notes,
}

impl<'a, 'f, F: Function> Tracer<'a, 'f, F> {
    pub fn new(prepared: &'a Prepared<'f, F>, notebook: &'a Notebook) -> Self {
        Self {
            prepared,
            notebook,
            refinement: Refinement::with_trail(
                prepared.function,
                prepared.precision,
                &prepared.assumed,
            ),
            notes: Notes::default(),
        }
    }

    /// Traces a view that has been [run](Prepared::run_on).
    pub(super) fn trace(
        &self,
        view: &mut View<'f, F>,
        context: Context,
        surroundings: &Surroundings,
    ) -> Trace {
        let function = self.prepared.function;
        let flat = (self.refinement).flatten(function, view.finish(), context.scope);
        let outside = Outside {
            start: &|topic, inst| self.start(topic, inst, context.scope, surroundings),
            callee: &|call| surroundings.callees.get(&call).copied(),
        };
        let mut trace = Trace::new(context, function.num_values(), function.num_blocks());
        find_chains(&flat, self.prepared.precision, &outside, &mut trace);
        trace
    }

    fn start(
        &self,
        topic: Topic,
        inst: Option<Inst>,
        scope: Scope,
        around: &Surroundings,
    ) -> Start {
        let function = self.prepared.function;
        let rule = |scope| match (topic, inst) {
            (Topic::Value(value), _) => function.rule_within(value, scope),
            (_, Some(terminator)) => function.branch_rule_within(terminator, scope),
            _ => Rule::NeverUniform,
        };
        let (known, stated) = match topic {
            Topic::Value(value) => (around.starts.get(&value).copied(), function.origin(value)),
            _ => (None, None),
        };
        let can_be_uniform = |&narrower: &Scope| {
            narrower < scope && !matches!(rule(narrower), Rule::NeverUniform | Rule::Custom)
        };
        // A recursive kernel's parameters are sources in spite of their rule, and in every scope.
        let narrower = Scope::ALL.iter().copied().rfind(can_be_uniform);
        let narrower = narrower.filter(|_| rule(scope) != Rule::Operands);
        let meaning = inst.zip(function.meanings()).and_then(|(inst, meanings)| {
            match (meanings.role(inst), meanings.access(inst)) {
                (Role::ThreadId, _) => Some(Origin::ThreadId),
                (_, Some(Access::Load { .. })) => Some(Origin::Load),
                _ => None,
            }
        });
        let origin = match (known, narrower.map(Origin::Scope).or(stated).or(meaning)) {
            (Some(start @ (Link::Step(_), _)), _) | (Some(start), None) => return start,
            // The program knows better why.
            (Some(start), Some(Origin::UnfollowedCallee)) => return start,
            (_, Some(origin)) => origin,
            (None, None) => Origin::Target,
        };
        (Link::Source(origin), None)
    }
}

impl<'f, F: Procedure> Tracer<'_, 'f, F> {
    fn surroundings(&self, id: Func, scope: Scope) -> Surroundings {
        let (function, notebook) = (self.prepared.function, self.notebook);
        let mut surroundings = Surroundings::default();
        for (call, callee) in function.calls() {
            let results = notebook.results(id, callee, scope);
            if results.is_some() {
                surroundings.callees.insert(call, callee);
            }
            for (position, output) in function.outputs(call).enumerate() {
                let start = notebook.result(callee, results, position);
                surroundings.starts.insert(output, start);
            }
        }
        surroundings
    }

    /// Traces the function's own verdicts, which a run on `view` has given. `is_followed` says
    /// whether a function's parameters follow its calls, and `has_known_callers` whether these do.
    pub fn trace_own(
        &mut self,
        id: Func,
        scope: Scope,
        view: &mut View<'f, F>,
        has_known_callers: bool,
        is_followed: impl Fn(Func) -> bool,
    ) {
        let (function, notebook) = (self.prepared.function, self.notebook);
        let mut surroundings = self.surroundings(id, scope);
        let is_entry_point = notebook.declarations[id.index()].is_entry_point;
        for (position, parameter) in function.parameters().enumerate() {
            let Some(parameter) = parameter else { continue };
            let argument = notebook.arguments.get(&(id, scope, position));
            let start = match argument.filter(|_| has_known_callers) {
                _ if is_entry_point && function.rule_within(parameter, scope) != Rule::Operands => {
                    (Link::Source(Origin::ThreadInput), None)
                }
                Some(&(end, caller)) => (Link::Step(end), Some(Cause::Parameter { caller })),
                None => (Link::Source(Origin::Parameter), None),
            };
            surroundings.starts.insert(parameter, start);
        }
        let mut trace = self.trace(view, Context::own(id, scope), &surroundings);
        for (call, callee) in function.calls().filter(|&(_, it)| is_followed(it)) {
            for (position, argument) in function.call_arguments(call).enumerate() {
                let Some(topic) = argument.map(|it| Topic::Use(call, it)) else {
                    continue;
                };
                if let Some(end) = trace.find(topic).map(|step| step.end()) {
                    let why = (Cause::Argument { callee }, Basis::Exact);
                    let end = trace.add(Some(end), (topic, Some(call)), why);
                    (self.notes.arguments).push(((callee, scope, position), (end, id)));
                }
            }
        }
        self.notes.traces.push(trace);
    }

    /// Traces what the function returns when all its arguments are uniform.
    /// `new_view` gives the function under the rules of a scope.
    pub fn trace_results(
        &mut self,
        id: Func,
        scope: Scope,
        new_view: impl Fn(Scope) -> View<'f, F>,
    ) {
        let function = self.prepared.function;
        let with_uniform_arguments = |scope| {
            let mut view = new_view(scope);
            (function.parameters().flatten()).for_each(|it| view.set_rule(it, Rule::Operands));
            view
        };
        let mut view = with_uniform_arguments(scope);
        // The function's own verdicts inherit too, and no chain may blame what they call uniform.
        if scope == Scope::Quad {
            let subgroup = with_uniform_arguments(Scope::Subgroup);
            let subgroup = self.prepared.run(subgroup, Scope::Subgroup);
            let calls = function.calls().map(|(call, _)| call);
            self.prepared.inherit(&mut view, &subgroup, calls);
        }
        let verdicts = self.prepared.run_on(&mut view, scope);
        let returns = returns(function);
        let mut results = Results::new();
        if verdicts.has_divergence() {
            let context = Context {
                is_for_callers: true,
                ..Context::own(id, scope)
            };
            let surroundings = self.surroundings(id, scope);
            let mut trace = self.trace(&mut view, context, &surroundings);
            let choice = self.trace_choice(&returns, verdicts, &mut trace);
            let settled = choice.map_or(Vec::new(), |_| settled_results(function, &returns));
            let by_choice = |result| choice.filter(|_| settled.get(result) != Some(&true));
            results.push(by_choice(0));
            for &(_, inst) in &returns {
                for (position, value) in function.operands(inst).enumerate() {
                    results.extend((results.len()..=position).map(by_choice));
                    let Some(end) = trace.find(Topic::Use(inst, value)).map(|it| it.end()) else {
                        continue;
                    };
                    let at = (Topic::Return(inst), Some(inst));
                    let end = trace.add(Some(end), at, (Cause::Operand, Basis::Exact));
                    results[position] = Some(results[position].map_or(end, |it| it.min(end)));
                }
            }
            if results.iter().any(Option::is_some) {
                self.notes.traces.push(trace);
            }
        }
        self.notes.results.push(((id, scope), results));
    }

    /// The chain to the nearest branch that keeps some threads from one of several `returns`.
    fn trace_choice(
        &self,
        returns: &[(Block, Inst)],
        mut verdicts: Uniformity<'_>,
        trace: &mut Trace,
    ) -> Option<End> {
        if returns.len() < 2 {
            return None;
        }
        let function = self.prepared.function;
        let blocks = (0..function.num_blocks()).map(Block::new);
        let mut branches: Vec<_> = blocks
            .filter_map(|block| Some((trace.find(Topic::Branch(block))?.end(), block)))
            .collect();
        branches.sort_unstable();
        // Each branch adds its own partial blocks, so the first that adds a return does so alone.
        let mut missed_up_to = |last: &(End, Block)| {
            (branches.iter()).for_each(|it| verdicts.marks.branches[it.1.0] = it <= last);
            let partial = PartialBlocks::new(function, &verdicts, None);
            returns
                .iter()
                .find(|it| partial.contains(it.0))
                .map(|it| it.1)
        };
        let first = branches.get(branches.partition_point(|it| missed_up_to(it).is_none()))?;
        let (inst, (end, branch)) = (missed_up_to(first)?, *first);
        let why = (Cause::ReturnChoice { branch }, Basis::Exact);
        Some(trace.add(Some(end), (Topic::Return(inst), Some(inst)), why))
    }
}
