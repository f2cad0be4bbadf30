//! All chains in linear space: each step is stored once, with a link to the one before it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use wavelens_core::{Explanations, Func, Listing, Program, Scope, Step, Workers};

use super::body::{Body, NONE, Numbered};
use crate::visible::visible;
use crate::{Wording, cause_name};

/// The steps that lie in one function.
#[derive(Default, Serialize)]
pub(super) struct Chains {
    phrases: Numbered<String>,
    /// Kind, words, row and topic, then the function and link of the previous step.
    links: Numbered<(usize, usize, usize, i64, i64, i64)>,
    /// For each scope and topic, the last link of its chain.
    why: Vec<Vec<i64>>,
}

/// Adds the chains to `bodies`. Keeps only the `wanted` ones, and those that chains lead through.
pub(super) fn link<P: Program<Function: Listing>>(
    program: &P,
    explanations: &Explanations,
    scopes: &[Scope],
    bodies: &mut BTreeMap<Func, Body>,
    wanted: BTreeSet<Func>,
    workers: &impl Workers,
) -> Result<(), P::Error> {
    let steps = gather(explanations, scopes, bodies, Vec::from_iter(wanted));
    bodies.retain(|id, _| steps.contains_key(id));
    let ids: Vec<_> = bodies.keys().copied().collect();
    let worded = workers.map(&ids, |id| {
        let function = program.load(id)?;
        let (for_source, for_ir) = (Wording::new(&function), Wording::for_ir(&function));
        let word = |step: &Step| {
            // With the IR at hand, its name says more than "this value".
            let is_nameless = bodies[&id].is_temporary(step.topic) && step.cause.branch().is_none();
            let wording = if is_nameless { &for_ir } else { &for_source };
            (*step, visible(wording.step(step).as_bytes()))
        };
        Ok(steps[&id].iter().map(word).collect::<Vec<_>>())
    });
    let worded = worded.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut worded: Vec<_> = worded.into_iter().flatten().collect();
    // With its predecessor stored first, a step that several scopes share is stored once.
    worded.sort_by_key(|(step, _)| step.length);
    let mut stored = HashMap::new();
    for (step, words) in worded {
        let (Ok(number), Some(body)) = (
            ids.binary_search(&step.function),
            bodies.get_mut(&step.function),
        ) else {
            continue;
        };
        let (row, topic) = body.locate(step.inst, Some(step.topic));
        let Chains { phrases, links, .. } = &mut body.chains;
        let kind = phrases.number(cause_name(step.cause).to_owned());
        let previous = step.previous.and_then(|id| stored.get(&id));
        let (function, link) = previous.copied().unwrap_or((NONE, NONE));
        let link = links.number((kind, phrases.number(words), row, topic, function, link));
        stored.insert(step.id, (number as i64, link as i64));
    }
    for (&id, body) in bodies {
        for &scope in scopes {
            let last = |&topic| explanations.step(scope, id, topic);
            let links = body.subjects.items.iter().map(last);
            let links = links.map(|step| step.map_or(NONE, |step| stored[&step.id].1));
            body.chains.why.push(links.collect());
        }
    }
    Ok(())
}

/// The steps to the topics of the `waiting` functions and of all that those steps lie in.
fn gather(
    explanations: &Explanations,
    scopes: &[Scope],
    bodies: &BTreeMap<Func, Body>,
    mut waiting: Vec<Func>,
) -> BTreeMap<Func, Vec<Step>> {
    let mut steps: BTreeMap<_, _> = waiting.iter().map(|&id| (id, Vec::new())).collect();
    let mut seen = HashSet::new();
    while let Some(id) = waiting.pop() {
        for &scope in scopes {
            for &topic in &bodies[&id].subjects.items {
                let last = explanations.step(scope, id, topic);
                let chain = std::iter::successors(last, |step| explanations.previous(step));
                for step in chain.take_while(|step| seen.insert(step.id)) {
                    let of_function = steps.entry(step.function).or_insert_with(|| {
                        waiting.push(step.function);
                        Vec::new()
                    });
                    of_function.push(step);
                }
            }
        }
    }
    steps
}
