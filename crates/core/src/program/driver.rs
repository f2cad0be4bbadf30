//! The two passes over a program: up from the callees, then down from the callers.

use super::callers::{Callers, Passed};
use super::summary::{Summary, summarize};
use super::{Declaration, Procedure, Program, Workers};
use crate::explain::{Notebook, Notes, Tracer};
use crate::graph::Levels;
use crate::sabotage::{Excess, allows};
use crate::scopes::{PartialBlocks, Prepared, Run, View};
use crate::table::{Lists, Table};
use crate::{Block, Explanations, Func, Function, Graph, Precision, Rule, Scope, Scopes};

/// What an analysis of a program is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The quad, if it is among them, comes right after the subgroup.
    pub scopes: &'a [Scope],
    pub wants_blocks: bool,
    pub excess: Option<Excess>,
}

/// What the jobs of one level read. It changes only between levels.
struct Driver<'a, P> {
    program: &'a P,
    request: Request<'a>,
    declarations: Table<Declaration>,
    /// Only those to definitions, in ascending order.
    references: Lists,
    is_referenced: Table<bool>,
    levels: Levels,
    /// For each function, one for each scope.
    summaries: Table<Vec<Option<Summary>>>,
    callers: Table<Callers>,
    /// Present if someone has asked for explanations.
    notebook: Option<Notebook>,
}

/// What the job for one function found.
struct Outcome<T> {
    summaries: Vec<Option<Summary>>,
    result: Option<T>,
    /// For the functions that it refers to and that follow their callers.
    sites: Vec<(Func, Callers)>,
    notes: Option<Box<Notes>>,
}

/// Returns what `visit` makes of each definition, in their order, or the error of the first that
/// cannot be loaded.
pub(crate) fn drive<P: Program, T: Send>(
    program: &P,
    request: Request<'_>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    Ok(drive_with(program, request, None, workers, visit)?.0)
}

/// Like [`drive`]. With a `notebook` it explains its verdicts too.
pub(super) fn drive_with<P: Program, T: Send>(
    program: &P,
    request: Request<'_>,
    notebook: Option<Notebook>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<(Vec<T>, Explanations), P::Error> {
    let (mut driver, levels) = Driver::new(program, request, workers);
    driver.notebook = notebook.map(|it| it.with_levels(driver.levels.clone()));
    let mut results: Vec<_> = (0..program.num_functions()).map(|_| None).collect();
    let upward = levels.iter().map(|level| (level, true));
    for (level, is_upward) in upward.chain(levels.iter().rev().map(|level| (level, false))) {
        // A function that need not wait for its callers is loaded once.
        let mut level = level.clone();
        level.retain(|&function| match driver.follows_callers(function.0) {
            true => !is_upward || driver.needs_summary(function),
            false => is_upward,
        });
        let outcomes = workers.map(&level, |function| driver.job(function, is_upward, &visit));
        for (function, outcome) in level.into_iter().zip(outcomes) {
            match outcome {
                Ok(outcome) => results[function.index()] = driver.record(function, outcome).map(Ok),
                Err(error) => results[function.index()] = Some(Err(error)),
            }
        }
    }
    let results = results.into_iter().flatten().collect::<Result<_, _>>()?;
    Ok((
        results,
        driver
            .notebook
            .map(|it| it.explanations)
            .unwrap_or_default(),
    ))
}

impl<'a, P: Program> Driver<'a, P> {
    fn new(program: &'a P, request: Request<'a>, workers: &impl Workers) -> (Self, Vec<Vec<Func>>) {
        let count = program.num_functions() as u32;
        let mut declarations: Table<_> =
            (0..count).map(|it| program.declaration(Func(it))).collect();
        for declaration in declarations.iter_mut() {
            declaration.is_final |= allows(request.excess, Excess::ReplaceableBodies);
            declaration.is_private |= allows(request.excess, Excess::OutsideCallers);
            declaration.is_private &= !declaration.is_entry_point;
        }
        let is_defined = |function: &Func| declarations[function.0].has_body;
        let definitions: Vec<_> = (0..count).map(Func).filter(is_defined).collect();
        let named = workers.map(&definitions, |function| {
            let mut named: Vec<_> = program.references(function).filter(is_defined).collect();
            named.sort_unstable();
            named
        });
        let pairs = definitions.iter().zip(&named);
        let pairs = pairs.flat_map(|(from, named)| named.iter().map(|to| (from.0, to.0)));
        let references = Lists::group(count, pairs);
        let levels = Levels::new(&references);
        let groups = levels.group(definitions.into_iter());

        let mut is_referenced = Table::filled(count, false);
        let mut callers = Table::filled(count, Callers::None);
        for (from, to) in references.pairs() {
            is_referenced[to] = true;
            // What a recursive call passes is not known until its callee has been analysed.
            if levels.is_recursive(Func(from), Func(to))
                && !allows(request.excess, Excess::RecursiveCalls)
            {
                callers[to] = Callers::Unknown;
            }
        }
        let driver = Self {
            program,
            request,
            declarations,
            references,
            is_referenced,
            levels,
            summaries: (0..count).map(|_| Vec::new()).collect(),
            callers,
            notebook: None,
        };
        (driver, groups)
    }

    fn needs_summary(&self, function: Func) -> bool {
        let declaration = self.declarations[function.0];
        self.is_referenced[function.0] && declaration.has_result && declaration.is_final
    }

    fn follows_callers(&self, function: u32) -> bool {
        let declaration = self.declarations[function];
        declaration.is_private || (declaration.is_entry_point && self.is_referenced[function])
    }

    fn record<T>(&mut self, function: Func, outcome: Outcome<T>) -> Option<T> {
        if !outcome.summaries.is_empty() {
            self.summaries[function.0] = outcome.summaries;
        }
        for (callee, site) in outcome.sites {
            let callers = &mut self.callers[callee.0];
            if matches!(callers, Callers::None) || !self.request.allows(Excess::OtherCallSites) {
                callers.add(site);
            }
        }
        if let Some((notebook, notes)) = self.notebook.as_mut().zip(outcome.notes) {
            notebook.add(*notes);
        }
        outcome.result
    }

    fn job<T>(
        &self,
        id: Func,
        is_upward: bool,
        visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T,
    ) -> Result<Outcome<T>, P::Error> {
        let function = self.program.load(id)?;
        let assumed = self.program.assumptions(id, &function);
        let mut prepared =
            Prepared::assuming(&function, Precision::Full, self.request.excess, assumed);
        if self.is_referenced[id.0] {
            prepared.expect_missing_lanes();
        }
        let mut outcome = Outcome {
            summaries: Vec::new(),
            result: None,
            sites: Vec::new(),
            notes: None,
        };
        let mut tracer = self.notebook.as_ref().map(|it| Tracer::new(&prepared, it));
        if is_upward && self.needs_summary(id) {
            for &scope in self.request.scopes {
                let summary = summarize(&prepared, scope, || self.view(id, &prepared, scope));
                outcome.summaries.push(summary);
                if let Some(tracer) = &mut tracer {
                    tracer.trace_results(id, scope, |it| self.view(id, &prepared, it));
                }
            }
        }
        if !is_upward || !self.follows_callers(id.0) {
            let scopes = self.analyze(id, &prepared, tracer.as_mut());
            outcome.sites = self.sites(id, &function, &scopes);
            outcome.result = Some(visit(id, &function, &scopes));
        }
        outcome.notes = tracer.map(|it| Box::new(it.notes));
        Ok(outcome)
    }

    /// The function under the rules of one of the requested scopes, and its callees' summaries.
    fn view<'f>(
        &self,
        id: Func,
        prepared: &Prepared<'f, P::Function>,
        scope: Scope,
    ) -> View<'f, P::Function> {
        let number = self.request.scopes.iter().position(|&it| it == scope);
        let number = number.expect("the scope was requested");
        let mut view = prepared.view(scope);
        let ignored = usize::from(self.request.allows(Excess::FirstArgument));
        // A recursive callee's summary was not there when this function's own was made. Using it
        // now would let that summary rest on values which the verdicts call uniform.
        let calls = prepared.function.calls();
        for (call, callee) in calls.filter(|it| !self.levels.is_recursive(id, it.1)) {
            let mut add_reason = |output, needed: &[bool]| {
                let arguments = prepared.function.call_arguments(call).zip(needed);
                let needed = arguments.skip(ignored).filter(|&(_, &is_needed)| is_needed);
                view.add_reason_for(call, output, needed.filter_map(|(argument, _)| argument));
            };
            match self.summaries[callee.0].get(number) {
                Some(Some(Summary::Whole(needed))) => add_reason(None, needed),
                Some(Some(Summary::Each(results))) => {
                    for (output, needed) in prepared.function.outputs(call).zip(results) {
                        needed
                            .as_ref()
                            .inspect(|needed| add_reason(Some(output), needed));
                    }
                }
                _ => {}
            }
        }
        view
    }

    fn analyze<'f>(
        &self,
        id: Func,
        prepared: &Prepared<'f, P::Function>,
        mut tracer: Option<&mut Tracer<'_, 'f, P::Function>>,
    ) -> Scopes<'f> {
        let function = prepared.function;
        let is_entry_point = self.declarations[id.0].is_entry_point;
        let mut runs: Vec<Run<'f>> = Vec::with_capacity(self.request.scopes.len());
        for (number, &scope) in self.request.scopes.iter().enumerate() {
            let mut view = self.view(id, prepared, scope);
            let callers = &self.callers[id.0];
            let passed = callers.passed(number);
            let has_unknown_callers = matches!(callers, Callers::Unknown);
            let arguments = passed.into_iter().flat_map(|it| &it.divergent_arguments);
            let unknown = std::iter::repeat(&true).take_while(|_| has_unknown_callers);
            for (parameter, &is_divergent) in function.parameters().zip(arguments.chain(unknown)) {
                let Some(parameter) = parameter else { continue };
                match (is_entry_point, is_divergent) {
                    (false, false) => view.set_rule(parameter, Rule::Operands),
                    // Its own rule speaks only of what the host passes.
                    (true, true) if view.rule(parameter) == Rule::Operands => {
                        view.set_rule(parameter, Rule::NeverUniform);
                    }
                    _ => {}
                }
            }
            if let Some(subgroup) = runs.last().filter(|_| scope == Scope::Quad) {
                let calls = function.calls().map(|(call, _)| call);
                prepared.inherit(&mut view, &subgroup.verdicts, calls);
            }
            let verdicts = prepared.run_on(&mut view, scope);
            if let Some(tracer) = &mut tracer {
                let is_followed = |callee: Func| self.follows_callers(callee.0);
                tracer.trace_own(id, scope, &mut view, passed.is_some(), is_followed);
            }
            runs.push(Run {
                scope,
                is_entered_together: passed
                    .map_or(is_entry_point && !has_unknown_callers, |it| it.is_together),
                partial: match self.request.wants_blocks {
                    true => PartialBlocks::new(function, &verdicts, self.request.excess),
                    false => PartialBlocks::default(),
                },
                verdicts,
            });
        }
        Scopes { runs }
    }

    fn sites(&self, id: Func, function: &P::Function, scopes: &Scopes<'_>) -> Vec<(Func, Callers)> {
        let is_waiting = |callee: u32| self.follows_callers(callee);
        let references = &self.references[id.0];
        let mut sites = Vec::new();
        if !references.iter().copied().any(is_waiting) {
            return sites;
        }
        let mut block_of = Table(vec![function.entry(); function.num_insts()]);
        for block in (0..function.num_blocks()).map(Block::new) {
            function.insts(block).for_each(|it| block_of[it.0] = block);
        }
        for (call, callee) in function.calls().filter(|(_, it)| is_waiting(it.0)) {
            let passed = |run: &Run<'_>| {
                let is_divergent = |value| match self.request.allows(Excess::TemporalArguments) {
                    true => run.verdicts.is_divergent(value),
                    false => run.verdicts.is_divergent_use(call, value),
                };
                let arguments = function.call_arguments(call);
                Passed {
                    divergent_arguments: arguments.map(|it| it.is_some_and(is_divergent)).collect(),
                    is_together: run.is_entered_together && !run.partial.contains(block_of[call.0]),
                }
            };
            sites.push((
                callee,
                Callers::Known(scopes.runs.iter().map(passed).collect()),
            ));
        }
        let mut called: Vec<_> = sites.iter().map(|(callee, _)| callee.0).collect();
        called.sort_unstable();
        for same in references.chunk_by(|a, b| a == b) {
            let calls = called.partition_point(|&it| it <= same[0])
                - called.partition_point(|&it| it < same[0]);
            if self.declarations[same[0]].is_private
                && calls != same.len()
                && !self.request.allows(Excess::TakenAddresses)
            {
                sites.push((Func(same[0]), Callers::Unknown));
            }
        }
        sites
    }
}

impl Request<'_> {
    fn allows(self, excess: Excess) -> bool {
        allows(self.excess, excess)
    }
}
