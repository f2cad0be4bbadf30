//! What a kernel shows of the numbers that it expects from the host.

use rustc_hash::FxHashMap;

use crate::check::races::kernel::{Event, Kernel};
use crate::domains::fold::number;
use crate::slice::{Id, Memory, Operation};
use crate::{Block, Guarantee, Operator};

/// The arguments that the kernel or its user bounds on both sides, each with the least and the most that it can
/// be. Any number in between is a valid input. Negative ones are left out.
pub(super) fn of_arguments(kernel: &Kernel<'_>) -> FxHashMap<Id, (u64, u64)> {
    let mut all = FxHashMap::<Id, (Option<i128>, Option<i128>)>::default();
    let mut state = |id, low: Option<i128>, high: Option<i128>| {
        if is_argument(kernel, id) {
            let known = all.entry(id).or_default();
            *known = (known.0.max(low), known.1.into_iter().chain(high).min());
        }
    };
    for (id, guarantees) in kernel.guarantees() {
        for guarantee in guarantees {
            match guarantee {
                Guarantee::AtLeast(bound) => state(id, Some(bound.into()), None),
                Guarantee::AtMost(bound) => state(id, None, Some(bound.into())),
                _ => {}
            }
        }
    }
    let flow = &kernel.body.flow;
    for &(inst, event) in &kernel.events {
        let (block, entry) = (Block(kernel.body.block_of(inst)), Block(flow.cfg.entry()));
        let Event::Assume(condition) = event else {
            continue;
        };
        if let Operation::Arithmetic(Operator::Less { signed, or_equal }, width, [a, b, _]) =
            *kernel.operation(kernel.source(condition))
            && flow.post_dominators().post_dominates(block, entry)
        {
            let bound = |id| {
                kernel
                    .constant(id)
                    .map(|it| number(it as u64, width, signed))
            };
            let gap = i128::from(!or_equal);
            state(kernel.source(a), None, bound(b).map(|it| it - gap));
            state(kernel.source(b), bound(a).map(|it| it + gap), None);
        }
    }
    let bounds = all.into_iter().filter_map(|(id, (low, high))| {
        Some((
            id,
            (u64::try_from(low?.max(0)).ok()?, u64::try_from(high?).ok()?),
        ))
    });
    bounds.filter(|(_, (low, high))| low <= high).collect()
}

/// How an argument bears on a branch, and so on how long a run is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Size {
    /// It is divided by another argument. If they were equal, a loop over the quotient would not go round.
    Dividend,
    /// It is divided by the product of two.
    Volume,
    /// It is multiplied with another, as the two numbers of a batch's rows are.
    Factor,
}

pub(super) fn sizes(kernel: &Kernel<'_>) -> FxHashMap<Id, Size> {
    let argument = |id| Some(kernel.source(id)).filter(|&it| is_argument(kernel, it));
    let factors = |id| match *kernel.operation(kernel.source(id)) {
        Operation::Arithmetic(Operator::Multiply, _, [a, b, _]) => argument(a).zip(argument(b)),
        _ => None,
    };
    let in_conditions = kernel.sources_of(kernel.blocks.iter().filter_map(|it| it.condition));
    let mut sizes = FxHashMap::default();
    for id in (0..in_conditions.len()).filter(|&it| in_conditions[it]) {
        if let Operation::Arithmetic(Operator::Divide { .. }, _, [a, b, _]) = *kernel.operation(id)
        {
            let size = (argument(b).map(|_| Size::Dividend)).or(factors(b).map(|_| Size::Volume));
            sizes.extend(argument(a).zip(size));
        }
        for factor in factors(id).into_iter().flat_map(<[Id; 2]>::from) {
            sizes.entry(factor).or_insert(Size::Factor);
        }
    }
    sizes
}

pub(super) fn is_argument(kernel: &Kernel<'_>, id: Id) -> bool {
    matches!(
        kernel.operation(id),
        Operation::Argument | Operation::Load(_, Memory::Passed)
    )
}
