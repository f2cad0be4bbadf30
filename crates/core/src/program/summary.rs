//! How a function's results depend on its arguments.

use std::cell::LazyCell;

use super::{Procedure, settled_results};
use crate::sabotage::{Excess, allows};
use crate::scopes::{PartialBlocks, Prepared, View};
use crate::{Block, Inst, InstKind, Rule, Scope, Uniformity, Value};

/// How many parameters get a run of their own, to see which results depend on them. Beyond the
/// first few, those runs may together cover so many instructions.
const TRIALS: std::ops::RangeInclusive<usize> = 8..=64;
const TRIAL_INSTS: usize = 1 << 17;

/// Within one scope: a result is uniform if the arguments that are marked for it are.
pub(super) enum Summary {
    /// For all the outputs of a call.
    Whole(Vec<bool>),
    /// For each output by itself. `None` if it can be divergent whatever the arguments.
    Each(Vec<Option<Vec<bool>>>),
}

/// `None` if no result is sure to be uniform though all the arguments are.
///
/// Every list of marks is the outcome of a run with just the unmarked parameters divergent, so none
/// rests on the guesses that pick them.
pub(super) fn summarize<'f, F: Procedure>(
    prepared: &Prepared<'f, F>,
    scope: Scope,
    new_view: impl Fn() -> View<'f, F>,
) -> Option<Summary> {
    let function = prepared.function;
    let returns = returns(function);
    // A body that never returns may do so in ways that we cannot see, such as inline asm.
    if returns.is_empty() {
        return None;
    }
    let settled = LazyCell::new(|| settled_results(function, &returns));
    let run = |uniform: &[bool]| {
        let mut view = new_view();
        for (parameter, &is_uniform) in function.parameters().zip(uniform) {
            let rule = match is_uniform {
                true => Rule::Operands,
                false => Rule::NeverUniform,
            };
            parameter.inspect(|&parameter| view.set_rule(parameter, rule));
        }
        uniform_results(prepared, &returns, &settled, &prepared.run(view, scope))
    };
    let trials = (TRIAL_INSTS / function.num_insts().max(1)).clamp(*TRIALS.start(), *TRIALS.end());
    if function.num_results() > 1 {
        return summarize_each(function.parameters().count(), trials, run).map(Summary::Each);
    }
    let likely = flow_into_result(function, &returns, scope);
    summarize_whole(likely, trials, |uniform| run(uniform)[0]).map(Summary::Whole)
}

/// Starts from the parameters that are `likely` to be needed.
fn summarize_whole(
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

/// `run` says which results are uniform if the marked parameters are.
fn summarize_each(
    num_parameters: usize,
    trials: usize,
    run: impl Fn(&[bool]) -> Vec<bool>,
) -> Option<Vec<Option<Vec<bool>>>> {
    let mut uniform = vec![true; num_parameters];
    let best = run(&uniform);
    if !best.contains(&true) {
        return None;
    }
    let mut guesses = vec![uniform.clone(); best.len()];
    for position in 0..num_parameters.min(trials) {
        uniform[position] = false;
        for (guess, stays_uniform) in guesses.iter_mut().zip(run(&uniform)) {
            guess[position] = !stays_uniform;
        }
        uniform[position] = true;
    }
    // A result that can do without either of two parameters may still need one of them, as that of
    // a shuffle does.
    let mut checked: Vec<(&[bool], Vec<bool>)> = Vec::new();
    let mut summary = Vec::with_capacity(best.len());
    for (result, guess) in guesses.iter().enumerate() {
        let was_tried = guess.iter().filter(|&&is_needed| !is_needed).count() <= 1;
        let is_new = !checked.iter().any(|it| it.0 == guess);
        if best[result] && !was_tried && is_new && checked.len() < trials {
            checked.push((guess, run(guess)));
        }
        let holds = was_tried || checked.iter().any(|it| it.0 == guess && it.1[result]);
        summary.push(best[result].then(|| if holds { guess } else { &uniform }.clone()));
    }
    Some(summary)
}

pub(crate) fn returns(function: &impl Procedure) -> Vec<(Block, Inst)> {
    let blocks = (0..function.num_blocks()).map(Block::new);
    blocks
        .filter(|&block| function.successors(block).next().is_none())
        .filter_map(|block| Some((block, function.insts(block).last()?)))
        .filter(|&(_, inst)| function.is_return(inst))
        .collect()
}

/// A return lies in no cycle, so the threads that reach one are converged there. If there are
/// several, the threads must all take the same, unless the result is settled before they part.
fn uniform_results<F: Procedure>(
    prepared: &Prepared<'_, F>,
    returns: &[(Block, Inst)],
    settled: &LazyCell<Vec<bool>, impl FnOnce() -> Vec<bool>>,
    verdicts: &Uniformity<'_>,
) -> Vec<bool> {
    let Prepared {
        function, excess, ..
    } = *prepared;
    let is_divergent = |inst, value| match allows(excess, Excess::TemporalResults) {
        true => verdicts.is_divergent(value),
        false => verdicts.is_divergent_use(inst, value),
    };
    let last = function.num_results().saturating_sub(1);
    let mut uniform = vec![true; last + 1];
    for &(_, inst) in returns {
        for (position, value) in function.operands(inst).enumerate() {
            uniform[position.min(last)] &= !is_divergent(inst, value);
        }
    }
    if uniform.contains(&true) && returns.len() > 1 && !allows(excess, Excess::SeveralReturns) {
        let partial = PartialBlocks::new(function, verdicts, excess);
        if returns.iter().any(|&(block, _)| partial.contains(block)) {
            let pairs = uniform.iter_mut().zip(settled.iter());
            pairs.for_each(|(is_uniform, is_settled)| *is_uniform &= is_settled);
        }
    }
    uniform
}

/// For each parameter, whether it reaches a return through arithmetic and phis. A run would almost
/// surely show that the result depends on it, so it is spared one.
fn flow_into_result(
    function: &impl Procedure,
    returns: &[(Block, Inst)],
    scope: Scope,
) -> Vec<bool> {
    let mut flows = vec![false; function.num_values()];
    let mark = |flows: &mut Vec<bool>, value: Value| flows[value.index()] = true;
    for &(_, inst) in returns {
        function.operands(inst).for_each(|it| mark(&mut flows, it));
    }
    // Definitions mostly come before their uses, so one backward sweep misses little.
    let mut insts = Vec::new();
    for block in (0..function.num_blocks()).rev().map(Block::new) {
        insts.extend(function.insts(block));
        while let Some(inst) = insts.pop() {
            let passes_on = |output: Value| {
                flows[output.index()] && function.rule_within(output, scope) == Rule::Operands
            };
            if matches!(function.kind(inst), InstKind::Pure | InstKind::Phi)
                && function.outputs(inst).any(passes_on)
            {
                function.operands(inst).for_each(|it| mark(&mut flows, it));
            }
        }
    }
    let parameters = function.parameters();
    parameters
        .map(|parameter| parameter.is_some_and(|it| flows[it.index()]))
        .collect()
}
