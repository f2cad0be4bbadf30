//! Ballots of 64 lanes of which only the low half is kept.

use rustc_hash::FxHashMap;

use super::Kernel;
use super::sets::LaneSets;
use crate::domains::scalars::Form;
use crate::{Inst, LaneAction, Operator, Source, Value};

/// How many masks in a row a ballot is followed through.
const MAX_MASKS: usize = 4;

/// Each instruction that cuts a ballot to 32 bits or fewer, with that ballot and the upper lanes that can
/// vote in it. One that is also used in any other way is taken to be split into its halves.
pub(super) fn truncated(kernel: &Kernel<'_>, sets: &LaneSets<'_>) -> Vec<(Inst, Inst, u64)> {
    let (body, scalars) = (kernel.body, kernel.scalars);
    let ballots = body
        .lane_operations
        .iter()
        .filter(|it| it.1.action == LaneAction::Ballot && kernel.lanes == 64);
    let ballots: FxHashMap<_, _> = ballots
        .filter_map(|it| Some((body.output(it.0)?, it.0)))
        .collect();
    if ballots.is_empty() {
        return Vec::new();
    }
    // HIP's `__ballot_sync` applies its mask. One that has no upper lanes leaves nothing to lose.
    let behind = |value: Value| {
        let masked = |value: &Value| {
            let operation = scalars
                .operation(Source::Value(*value))
                .filter(|it| it.operator == Operator::And)?;
            let is_wide = scalars.constant(operation.operands[1])? >> 32 != 0;
            Some(scalars.source(operation.operands[0].as_value().filter(|_| is_wide)?))
        };
        let mut values = std::iter::successors(Some(scalars.source(value)), masked).take(MAX_MASKS);
        values.find_map(|it| ballots.get(&it).copied())
    };
    let (mut cuts, mut is_split) = (Vec::new(), Vec::new());
    for inst in body
        .all_insts()
        .filter(|&it| body.is_original(it) && kernel.unit.is_live(it))
    {
        let form = body.output(inst).and_then(|it| scalars.form(it));
        for ballot in body.operands(inst).iter().filter_map(|&it| behind(it)) {
            match form {
                Some(Form::Operation(it))
                    if matches!(it.operator, Operator::Resize { to: ..=32, .. }) =>
                {
                    cuts.extend((it.width == 64).then_some((inst, ballot)));
                }
                _ if body.output(inst).and_then(behind) == Some(ballot) => {}
                None if !kernel.is_work(inst) && body.kind(inst) != crate::InstKind::Pure => {}
                _ => is_split.push(ballot),
            }
        }
    }
    cuts.retain(|it| !is_split.contains(&it.1));
    let with_lanes = |(cut, ballot): (Inst, Inst)| {
        let lanes = sets
            .of_block(body.block_of(ballot))
            .lanes
            .into_iter()
            .fold(0, |all, it| all | it);
        (lanes >> 32 != 0).then_some((cut, ballot, lanes >> 32 << 32))
    };
    cuts.into_iter().filter_map(with_lanes).collect()
}
