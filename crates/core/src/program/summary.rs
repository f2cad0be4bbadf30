//! How a function's result depends on its arguments.

use super::Procedure;
use crate::sabotage::{Excess, allows};
use crate::scopes::{PartialBlocks, Prepared, View};
use crate::{Block, Function, Inst, InstKind, Rule, Scope, Uniformity, Value};

/// The most parameters that get a run of their own, to see whether the result depends on them.
const MAX_TRIALS: usize = 8;

/// Within one scope: the result is uniform if the arguments that are marked here are.
pub(super) struct Summary(pub Vec<bool>);

/// `None` if the result can be divergent though all the arguments are uniform.
///
/// Every summary is the outcome of a run with just the unmarked parameters divergent, so none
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
    let suffice = |uniform: &[bool]| {
        let mut view = new_view();
        for (parameter, &is_uniform) in function.parameters().zip(uniform) {
            let rule = match is_uniform {
                true => Rule::Operands,
                false => Rule::NeverUniform,
            };
            parameter.inspect(|&parameter| view.set_rule(parameter, rule));
        }
        is_result_uniform(prepared, &returns, &prepared.run(view, scope))
    };
    let likely = flow_into_result(function, &returns, scope);
    if suffice(&likely) {
        return Some(Summary(likely));
    }
    let mut needed = vec![true; likely.len()];
    if needed == likely || !suffice(&needed) {
        return None;
    }
    let doubtful: Vec<_> = (0..likely.len()).filter(|&at| !likely[at]).collect();
    if doubtful.len() > 1 {
        for &position in doubtful.iter().take(MAX_TRIALS) {
            needed[position] = false;
            needed[position] = !suffice(&needed);
        }
    }
    Some(Summary(needed))
}

fn returns(function: &impl Procedure) -> Vec<(Block, Inst)> {
    let blocks = (0..function.num_blocks()).map(Block::new);
    blocks
        .filter(|&block| function.successors(block).next().is_none())
        .filter_map(|block| Some((block, function.insts(block).last()?)))
        .filter(|&(_, inst)| function.is_return(inst))
        .collect()
}

/// A return lies in no cycle, so the threads that reach one are converged there. If there are
/// several, the threads must all take the same.
fn is_result_uniform<F: Function>(
    prepared: &Prepared<'_, F>,
    returns: &[(Block, Inst)],
    verdicts: &Uniformity<'_>,
) -> bool {
    let Prepared {
        function, excess, ..
    } = *prepared;
    let is_divergent = |inst, value| match allows(excess, Excess::TemporalResults) {
        true => verdicts.is_divergent(value),
        false => verdicts.is_divergent_use(inst, value),
    };
    let has_divergent_operand =
        |&(_, inst): &(Block, Inst)| function.operands(inst).any(|it| is_divergent(inst, it));
    if returns.iter().any(has_divergent_operand) {
        return false;
    }
    returns.len() == 1 || allows(excess, Excess::SeveralReturns) || {
        let partial = PartialBlocks::new(function, verdicts, excess);
        !returns.iter().any(|&(block, _)| partial.contains(block))
    }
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
