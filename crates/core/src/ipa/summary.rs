//! How a function's results depend on its arguments.

use crate::body::Body;
use crate::graph::PartialBlocks;
use crate::scopes::View;
use crate::{InstKind, Rule, Scope, Uniformity, Value};

/// How many parameters get a run of their own, to see which results depend on them. Beyond the
/// first few, those runs may together cover so many instructions.
const TRIALS: std::ops::RangeInclusive<usize> = 8..=64;
const TRIAL_INSTS: usize = 1 << 17;

/// How many results get a verdict of their own. If there are more, they share one.
const MAX_RESULTS: usize = 16;

/// Within one scope, for each result: it is uniform if the arguments that are marked for it are.
/// `None` if it can be divergent whatever they are. A single entry speaks of all the outputs.
pub(super) type Summary = Vec<Option<Vec<bool>>>;

/// Every list of marks is the outcome of a run with just the unmarked parameters divergent, so none
/// rests on the guesses that pick them.
pub(super) fn summarize<'a>(body: &Body, scope: Scope, new_view: impl Fn() -> View<'a>) -> Summary {
    // A body that never returns may do so in ways that we cannot see, such as inline asm.
    if body.interface.returns.is_empty() || body.interface.num_results == 0 {
        return Summary::new();
    }
    let count = body.interface.num_results;
    let count = if count <= MAX_RESULTS { count } else { 1 };
    let trials =
        (TRIAL_INSTS / (count * body.insts.len()).max(1)).clamp(*TRIALS.start(), *TRIALS.end());
    let of_result = |position: usize| {
        let results = body.returns().flat_map(|(_, inst)| {
            let operands = body.operands(inst).iter().enumerate();
            let operands = operands.filter(move |it| count == 1 || it.0 == position);
            operands.map(move |it| (inst, *it.1))
        });
        let likely = flow_into(body, results.clone().map(|it| it.1), scope);
        needed_parameters(likely, trials, |uniform| {
            let mut view = new_view();
            for (parameter, &is_uniform) in body.interface.parameters.iter().zip(uniform) {
                let rule = if is_uniform {
                    Rule::Operands
                } else {
                    Rule::NeverUniform
                };
                parameter.inspect(|&parameter| view.set_rule(parameter, rule));
            }
            let verdicts = view.run();
            let mut uses = results.clone();
            !uses.any(|it| verdicts.is_divergent_use(it.0, it.1))
                && take_one_return(body, &verdicts)
        })
    };
    (0..count).map(of_result).collect()
}

/// Starts from the parameters that are `likely` to be needed.
fn needed_parameters(
    likely: Vec<bool>,
    trials: usize,
    suffice: impl Fn(&[bool]) -> bool,
) -> Option<Vec<bool>> {
    if suffice(&likely) {
        return Some(likely);
    }
    let mut needed = vec![true; likely.len()];
    if needed == likely || !suffice(&needed) {
        return None;
    }
    let doubtful: Vec<_> = (0..likely.len()).filter(|&at| !likely[at]).collect();
    if doubtful.len() > 1 {
        for &position in doubtful.iter().take(trials) {
            needed[position] = false;
            needed[position] = !suffice(&needed);
        }
    }
    Some(needed)
}

/// A return lies in no cycle, so the threads that reach one are converged there. If there are
/// several, the threads must all take the same.
fn take_one_return(body: &Body, verdicts: &Uniformity<'_>) -> bool {
    body.interface.returns.len() == 1 || {
        let partial = PartialBlocks::new(&body.flow, &verdicts.marks.branches);
        !body.returns().any(|(block, _)| partial.contains(block))
    }
}

/// For each parameter, whether it reaches one of `results` through arithmetic and phis. A run would
/// almost surely show that the result depends on it, so it is spared one.
fn flow_into(body: &Body, results: impl Iterator<Item = Value>, scope: Scope) -> Vec<bool> {
    let mut flows = vec![false; body.rules.len()];
    results.for_each(|it| flows[it.index()] = true);
    // Definitions mostly come before their uses, so one backward sweep misses little.
    let backwards = (0..body.num_blocks()).rev();
    for inst in backwards.flat_map(|it| body.insts(it).rev()) {
        let passes_on =
            |it: &Value| flows[it.index()] && body.rules[it.0].within(scope) == Rule::Operands;
        if matches!(body.kind(inst), InstKind::Pure | InstKind::Phi)
            && body.outputs(inst).iter().any(passes_on)
        {
            (body.operands(inst).iter()).for_each(|it| flows[it.index()] = true);
        }
    }
    let parameters = body.interface.parameters.iter();
    let flowing = parameters.map(|it| it.is_some_and(|it| flows[it.index()]));
    flowing.collect()
}
