//! Folds the ballots and lane reads of values on which all lanes agree.

use rustc_hash::FxHashMap;
use wavelens_core::{Inst, Precision, Value};
use wavelens_llvm::edit::{Draft, Revision, Source};
use wavelens_llvm::{Arch, Body, Instruction, Opcode, Operand, OperandKind, Shape};

use super::definedness::{EqualInAllLanes, IdBounds};
use super::{Llvm, calls, conclude, has_attribute, instructions};
use crate::{Analyses, AnalysisId, Context, Outcome, Pass};

/// `amdgpu-uniform-intrinsic-combine`. A `readlane` or `permlane64` of a uniform value is that
/// value, and the ballot of a uniform condition is zero just if the condition is false.
///
/// `readfirstlane` stays, as in LLVM: it is how a program asks for a scalar register.
#[derive(Clone, Copy, Debug)]
pub struct UniformIntrinsicCombine;

impl Pass<Llvm> for UniformIntrinsicCombine {
    fn name(&self) -> &str {
        "amdgpu-uniform-intrinsic-combine"
    }

    fn preserves(&self) -> Vec<AnalysisId<Llvm>> {
        AnalysisId::of_control_flow()
    }

    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let revision = combine(context.analyses());
        Ok(conclude(context, revision))
    }
}

/// Whether `inst` calls the intrinsic `name`, for any type.
fn calls_intrinsic(inst: Instruction<'_>, name: &str) -> bool {
    calls(inst, |own| {
        matches!(own.strip_prefix(name.as_bytes()), Some([] | [b'.', ..]))
    })
}

fn is_lane_read(inst: Instruction<'_>) -> bool {
    calls_intrinsic(inst, "llvm.amdgcn.readlane") || calls_intrinsic(inst, "llvm.amdgcn.permlane64")
}

/// A ballot with fewer bits than lanes is zero whenever only the other lanes are active.
fn is_whole_ballot(inst: Instruction<'_>, wave_size: u32) -> bool {
    calls_intrinsic(inst, "llvm.amdgcn.ballot")
        && matches!(inst.stated_type().shape(), Shape::Integer(bits) if bits >= wave_size)
}

/// Whether the back end must see for itself that something is uniform. It refuses an `inreg` argument
/// that it takes for divergent, and can put one for inline asm into the wrong kind of register.
fn needs_scalar_registers(body: &Body<'_>) -> bool {
    (instructions(body).filter(|it| it.opcode().is_call())).any(|call| {
        matches!(
            call.operand(0).map(Operand::kind),
            Some(OperandKind::InlineAsm(_))
        ) || call.arguments().any(|it| has_attribute(body, it, "inreg"))
    })
}

/// The value that `inst` compares with zero, and whether it asks for equality.
fn test_for_zero(inst: Instruction<'_>) -> Option<(Value, bool)> {
    let is_equality = inst.has_keyword("eq");
    (inst.opcode() == Opcode::ICmp && (is_equality || inst.has_keyword("ne"))).then_some(())?;
    let (a, b) = (inst.operand(0)?, inst.operand(1)?);
    let is_zero = |it: Operand<'_>| it.integer() == Some(0);
    let tested = if is_zero(b) {
        a
    } else {
        is_zero(a).then_some(b)?
    };
    Some((tested.value()?, is_equality))
}

/// Each decision rests on the verdicts for the function as it was. No edit changes what any lane
/// computes, so those stay true, and no verdict is ever needed for a new instruction.
fn combine(analyses: Analyses<'_, '_, Llvm>) -> Option<Revision> {
    let (function, body) = (analyses.function().subject(), analyses.function().body());
    let target = analyses.function().target()?;
    let wave_size = analyses.function().wave_size?;
    let is_candidate = |&it: &Instruction<'_>| is_lane_read(it) || is_whole_ballot(it, wave_size);
    let candidates: Vec<_> = instructions(body).filter(is_candidate).collect();
    if candidates.is_empty()
        || target.arch() != Arch::Amdgcn
        || body.function().attributes().has("optnone")
        || (analyses.options().precision == Precision::Full && needs_scalar_registers(body))
    {
        return None;
    }
    let verdicts = analyses.uniformity();
    let equal = EqualInAllLanes::new(function, verdicts, target, IdBounds::new(function, &[]));
    let mut draft = Draft::new(body);
    let mut has_changed = false;
    // Each ballot of a uniform condition, with that condition and whether it has a use.
    let mut ballots: FxHashMap<Value, (Inst, Source<'_>, bool)> = FxHashMap::default();
    for call in candidates {
        let data = call.arguments().next();
        let Some(data) = data.filter(|&it| equal.holds_at(verdicts, call.id(), it)) else {
            continue;
        };
        let source = (data.value()).map_or(Source::Constant(data.text()), |it| draft.source(it));
        if is_lane_read(call) {
            draft.replace(call.id(), source);
            has_changed = true;
        } else {
            ballots.insert(call.value(), (call.id(), source, false));
        }
    }
    for inst in instructions(body) {
        for operand in inst.operands().filter_map(Operand::value) {
            ballots.entry(operand).and_modify(|it| it.2 = true);
        }
        // A lane cannot compute the condition anew and then come here without passing the ballot.
        // So it has the condition of its own last ballot, even after a loop that lanes leave apart.
        if let Some((tested, is_equality)) = test_for_zero(inst)
            && let Some(&(_, condition, _)) = ballots.get(&tested)
        {
            let answer = match is_equality {
                true => draft.add_not_before(inst.id(), condition),
                false => condition,
            };
            draft.replace_uses(inst.id(), answer);
            has_changed = true;
        }
    }
    for &(ballot, ..) in ballots.values().filter(|it| !it.2) {
        draft.remove(ballot);
        has_changed = true;
    }
    has_changed.then(|| draft.finish())
}
