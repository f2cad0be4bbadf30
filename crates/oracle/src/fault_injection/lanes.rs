//! False descriptions of flags, shapes, assertions, addresses, shuffles and votes.

use wavelens_core::{
    Algebra, Assertion, BuiltIn, Function, InstKind, LaneAction, Meanings, Operator, Rule, Scope,
    ShuffleMode, Source,
};

use super::function::Faults;
use super::{Mutant, insts};

pub(super) fn inject(
    mutant: Mutant,
    function: &impl Function,
    meanings: &dyn Meanings,
    faults: &mut Faults,
) {
    let (mut geometry, mut operations) = (meanings.geometry(), meanings.lane_operations());
    let shuffles = operations
        .iter_mut()
        .filter_map(|it| match &mut it.1.action {
            LaneAction::Shuffle(shuffle) => Some(shuffle),
            _ => None,
        });
    match mutant {
        Mutant::WholeRows => {
            let rounded = geometry.required.0[0].zip(geometry.lanes);
            geometry.required.0[0] = rounded.map(|(size, lanes)| size.next_multiple_of(lanes));
        }
        Mutant::WholeGroups => geometry.may_be_partial = false,
        Mutant::ShiftsAreButterflies => shuffles
            .filter(|it| matches!(it.mode, ShuffleMode::Up | ShuffleMode::Down))
            .for_each(|it| it.mode = ShuffleMode::Xor),
        Mutant::NoSegments => shuffles.for_each(|it| it.clamp = None),
        Mutant::MissingLanes => shuffles.for_each(|it| it.is_undefined_if_missing = true),
        Mutant::VotesOnTheLane => {
            let mut values = insts(function).flat_map(|it| function.outputs(it.1));
            let lane = values.find(|&it| meanings.built_in(it) == Some(BuiltIn::Lane));
            for (_, vote) in &mut operations {
                if !matches!(vote.action, LaneAction::Shuffle(_)) {
                    vote.data = lane.map_or(vote.data, Source::Value);
                }
            }
        }
        Mutant::DoubleElements => faults.doubles_elements = true,
        _ => change_instructions(mutant, function, meanings, faults),
    }
    (faults.geometry, faults.lane_operations) = (Some(geometry), Some(operations));
}

fn change_instructions(
    mutant: Mutant,
    function: &impl Function,
    meanings: &dyn Meanings,
    faults: &mut Faults,
) {
    use Operator::{Add, Equal, Less, Multiply, ShiftLeft, Subtract};
    for (_, inst) in insts(function) {
        if mutant == Mutant::UndecidedGuards && function.kind(inst) == InstKind::Terminator {
            (faults.branch_rules).insert((inst, Scope::Subgroup), Rule::AlwaysUniform);
        }
        if let (Mutant::NegatedAssumptions, Some(Assertion::Holds(condition))) =
            (mutant, meanings.assertion(inst))
        {
            let is_it = |&(_, it): &(_, _)| function.outputs(it).any(|it| it == condition);
            let definition = insts(function).find(is_it).map(|it| it.1);
            if let Some((definition, mut test)) =
                definition.and_then(|it| Some((it, meanings.arithmetic(it)?)))
                && let Equal { negated } = &mut test.operator
            {
                *negated = !*negated;
                faults.arithmetic.insert(definition, test);
            }
        }
        let Some(mut operation) = meanings.arithmetic(inst) else {
            continue;
        };
        match (mutant, &mut operation.operator) {
            (Mutant::NoSignedWraps, Add | Subtract | Multiply | ShiftLeft) => {
                operation.is_exact_signed = true;
            }
            (Mutant::NoUnsignedWraps, Add | Subtract | Multiply | ShiftLeft) => {
                operation.is_exact_unsigned = true;
            }
            (Mutant::StrictBounds | Mutant::StrictGuards, Less { or_equal, .. }) => {
                *or_equal = false;
            }
            (Mutant::CommutativeDifferences, Subtract) => {
                faults.algebra.insert(inst, Algebra::Commutative);
                continue;
            }
            _ => continue,
        }
        faults.arithmetic.insert(inst, operation);
    }
}
