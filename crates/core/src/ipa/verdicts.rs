//! From the verdicts on units to those on the client's functions. What is inlined in several places
//! is uniform if it is so in all of them.

use std::sync::atomic::{AtomicU8, Ordering};

use rustc_hash::FxHashMap;

use super::solver::Verdicts;
use super::{Analysis, Expansion, References, Solver};
use crate::body::Body;
use crate::graph::PartialBlocks;
use crate::scopes::{Prepared, Run, Strides};
use crate::{Block, Func, Program, Scope, Scopes, Uniformity, Workers};

/// For each function that is kept, what holds in all its frames so far.
type Merged = FxHashMap<Func, (Verdicts, Strides)>;

/// Returns what `visit` makes of each definition, in their order, or the error of the first that
/// cannot be loaded. Only an analysis of several scopes says which blocks are reached together.
pub(crate) fn visit_all<P: Program, T: Send>(
    analysis: &Analysis<'_, P>,
    solver: &mut Solver<'_>,
    workers: &impl Workers,
    visit: impl Fn(Func, &P::Function, &Scopes<'_>) -> T + Sync,
) -> Result<Vec<T>, P::Error> {
    let expansion = &analysis.expansion;
    let entries = Entries::new(&expansion.references, solver.scopes);
    let subgroup = solver.scopes.iter().position(|&it| it == Scope::Subgroup);
    let strides = |unit: &Prepared, verdicts: &Verdicts| {
        subgroup.map_or_else(Vec::new, |it| Strides::of_frames(unit, &verdicts[it]))
    };
    let solved = solver.solve(analysis, workers, |function, unit, verdicts| {
        let mut strides = strides(unit.prepared, &verdicts);
        if expansion.bodies.contains_key(&unit.id) {
            return Err((verdicts, strides));
        }
        let body = &unit.prepared.body;
        let own = verdicts.into_iter().map(|it| it.of_own_function(body));
        Ok(visit(
            unit.id,
            function,
            &entries.scopes(body, (own.collect(), strides.pop().unwrap_or_default())),
        ))
    });
    let (mut results, mut merged) = (Vec::with_capacity(solved.len()), FxHashMap::default());
    for (outcome, id) in solved.into_iter().zip(0..) {
        let outcome = outcome.transpose()?;
        let merge = |verdicts| merge(expansion, Func(id), verdicts, &mut merged);
        results.push(outcome.and_then(|it| it.map_err(merge).ok()));
    }
    for level in expansion.references.groups.iter().rev() {
        let functions = level.iter().copied();
        let kept: Vec<_> = functions.filter(|it| merged.contains_key(it)).collect();
        let visited = workers.map(&kept, |id| {
            let scopes = entries.scopes(&expansion.bodies[&id], merged[&id].clone());
            visit(id, &analysis.functions[&id], &scopes)
        });
        (kept.iter().zip(visited)).for_each(|(id, result)| results[id.index()] = Some(result));
    }
    Ok(results.into_iter().flatten().collect())
}

fn merge(
    expansion: &Expansion,
    unit: Func,
    (verdicts, strides): (Verdicts, Vec<Strides>),
    merged: &mut Merged,
) {
    let mut strides = strides.into_iter();
    let body = &expansion.units[&unit].body;
    for frame in &body.frames.list {
        let blank = || vec![Uniformity::blank(&expansion.bodies[&frame.function]); verdicts.len()];
        let own = strides.next().unwrap_or_default();
        let entry = merged
            .entry(frame.function)
            .and_modify(|it| it.1.intersect(&own));
        let (all, _) = entry.or_insert_with(|| (blank(), own));
        (all.iter_mut().zip(&verdicts)).for_each(|(all, own)| all.absorb(own, body, frame));
    }
}

/// Which functions the threads of each scope enter together.
struct Entries<'a> {
    references: &'a References,
    scopes: &'a [Scope],
    /// For each function, a bit for each scope whose threads may come apart. Its callers, which all
    /// have their turn before it, set those.
    apart: Vec<AtomicU8>,
}

impl<'a> Entries<'a> {
    fn new(references: &'a References, scopes: &'a [Scope]) -> Self {
        let declarations = references.declarations.iter();
        let apart = declarations.zip(0..).map(|(declaration, id)| {
            let has_known_callers = declaration.is_private && references.is_referenced[id];
            let is_known =
                (declaration.is_entry_point || has_known_callers) && !references.is_recursive[id];
            AtomicU8::new(if is_known { 0 } else { u8::MAX })
        });
        Self {
            references,
            scopes,
            apart: apart.collect(),
        }
    }

    /// Nothing is inlined in `body`.
    fn scopes(&self, body: &Body, (verdicts, strides): (Verdicts, Strides)) -> Scopes<'static> {
        let wants_blocks = self.scopes.len() == Scope::ALL.len();
        let part = |id: Func, scopes| self.apart[id.index()].fetch_or(scopes, Ordering::Relaxed);
        let apart = part(body.function(), 0);
        let mut runs: Vec<Run<'_>> = Vec::with_capacity(verdicts.len());
        for (&scope, verdicts) in self.scopes.iter().zip(verdicts) {
            let mut run = Run {
                scope,
                is_entered_together: apart >> scope as u8 & 1 == 0,
                partial: PartialBlocks::default(),
                verdicts,
            };
            if wants_blocks {
                let branches = &**run.verdicts.marks.branches;
                let same = runs
                    .last()
                    .filter(|it| **it.verdicts.marks.branches == *branches);
                run.partial = same.map_or_else(
                    || PartialBlocks::new(&body.flow, branches),
                    |it| it.partial.clone(),
                );
                for call in &body.interface.calls {
                    let block = Block(body.block_of(call.inst));
                    if !run.is_entered_together || run.partial.contains(block) {
                        part(call.callee, 1 << scope as u8);
                    }
                }
            }
            runs.push(run);
        }
        if wants_blocks {
            // The host launches a kernel by its address.
            let mentions = self.references.mentions(body);
            for id in mentions.hidden.into_iter().chain(mentions.followed) {
                if !self.references.declarations[id.0].is_entry_point {
                    part(id, u8::MAX);
                }
            }
        }
        Scopes { runs, strides }
    }
}
