//! The values of a function that may be undefined in some threads.

use wavelens_core::{Access, Arithmetic, Function, Operator, Source, UndefinedValues, Value};

use crate::subject::{Table, blocks, values};

/// For each value, whether the core finds that.
pub(crate) fn of_core(function: &impl Function) -> Vec<bool> {
    let undefined = UndefinedValues::new(function);
    values(function).map(|it| undefined.contains(it)).collect()
}

/// The same, with what comes from arithmetic that is undefined for some operands without any flag. That
/// hits all threads or none, until it meets something divergent.
pub(crate) fn with_partial_arithmetic(function: &impl Function, table: &Table) -> Vec<bool> {
    let mut undefined = of_core(function);
    let Some(meanings) = function.meanings() else {
        return undefined;
    };
    // One more node stands for all memory.
    let memory = function.num_values();
    let (mut users, mut sources) = (vec![Vec::new(); memory + 1], Vec::new());
    let mut meets_divergence = vec![false; memory + 1];
    for inst in blocks(function).flat_map(|it| function.insts(it)) {
        let mut from: Vec<_> = function.operands(inst).map(Value::index).collect();
        let mut to: Vec<_> = function.outputs(inst).map(Value::index).collect();
        let varies = |&it: &usize| table.divergent_values[it] || table.depends_on_use[it];
        let is_mixed = from.iter().any(varies) || to.iter().any(|&it| table.divergent_values[it]);
        to.iter().for_each(|&it| meets_divergence[it] = is_mixed);
        match meanings.access(inst) {
            Some(Access::Load { .. }) => from = vec![memory],
            Some(Access::Store { .. } | Access::Fill { .. }) => to.push(memory),
            _ => {}
        }
        let integer = |source| match source {
            Source::Bits(bits) => Some(bits),
            Source::Value(value) => meanings.integer(value),
            _ => None,
        };
        if (meanings.arithmetic(inst)).is_some_and(|it| is_partial(&it, integer)) {
            sources.extend(&to);
        }
        from.iter().for_each(|&it| users[it].extend(&to));
    }
    // Only some threads may store.
    meets_divergence[memory] = true;
    let reached = |mut pending: Vec<usize>| {
        let mut is_reached = vec![false; users.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                pending.extend(&users[node]);
            }
        }
        is_reached
    };
    let anywhere = reached(sources);
    let mixed = (0..users.len()).filter(|&it| anywhere[it] && meets_divergence[it]);
    (undefined.iter_mut().zip(reached(mixed.collect()))).for_each(|(own, other)| *own |= other);
    undefined
}

/// Whether `operation` may be undefined, given what is a constant `integer`.
fn is_partial(operation: &Arithmetic, integer: impl Fn(Source) -> Option<u64>) -> bool {
    let second = integer(operation.operands[1]);
    match operation.operator {
        Operator::ShiftLeft | Operator::ShiftRight { .. } => {
            second.is_none_or(|it| it >= operation.width.into())
        }
        Operator::Divide { .. } | Operator::Remainder { .. } => second.is_none_or(|it| it == 0),
        Operator::TrailingZeros | Operator::LeadingZeros => true,
        _ => false,
    }
}
