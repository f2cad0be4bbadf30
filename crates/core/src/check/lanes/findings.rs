//! Runs the checks of lanes on each start, and makes findings of their faults.

use rustc_hash::FxHashSet;

use super::{check, has_questions};
use crate::check::instances::Instance;
use crate::check::paths::CheckedProgram;
use crate::check::{Answer, Finding, LaneFault, Lint, Location, Operation, Outcome, Point, Reason};
use crate::ipa::{Analysis, Solver};
use crate::{Demand, Exited, Func, GroupShape, Inst, Program, Scope, Workers};

/// Each with its start, and its instruction in the unit of that. `None` stands for a shuffle that is
/// neither proved right nor shown wrong.
pub(in crate::check) type Faults = Vec<(Func, Inst, Option<LaneFault>)>;

fn instances_of<'a>(program: &CheckedProgram<'a>, unit: Func) -> &'a [Instance<'a>] {
    let all = &program.instances.list[program.instances.first[&unit]..];
    &all[..all[0].unit.body.frames.list.len()]
}

/// Also tells `program` which masks are proved.
pub(in crate::check) fn check_starts<P: Program>(
    analysis: &Analysis<'_, P>,
    program: &mut CheckedProgram<'_>,
    workers: &impl Workers,
) -> Result<Faults, P::Error> {
    // A caller may leave lanes out.
    let is_wanted =
        |id: &Func| !analysis.expansion.is_called(*id) && has_questions(instances_of(program, *id));
    let wanted: FxHashSet<_> = program.starts.iter().copied().filter(is_wanted).collect();
    let mut faults = Faults::new();
    if wanted.is_empty() {
        return Ok(faults);
    }
    let solved = Solver::new(&analysis.expansion, &[Scope::Subgroup]).solve(
        analysis,
        workers,
        |_, unit, verdicts| {
            let body = unit.prepared.body.with_clients(unit.clients);
            wanted.contains(&unit.id).then(|| {
                (
                    unit.id,
                    check(instances_of(program, unit.id), body, &verdicts[0]),
                )
            })
        },
    );
    for result in solved.into_iter().flatten() {
        let Some((start, answers)) = result? else {
            continue;
        };
        let (first, frames) = (
            program.instances.first[&start],
            &analysis.expansion.units[&start].body.frames,
        );
        let in_instance = |&inst: &Inst| {
            (
                first + frames.number_of(inst),
                frames.of_inst(inst).client_inst(inst),
            )
        };
        program
            .proved_masks
            .extend(answers.proved.iter().map(in_instance));
        faults.extend(
            answers
                .faults
                .into_iter()
                .map(|(inst, fault)| (start, inst, fault)),
        );
    }
    Ok(faults)
}

/// Adds a finding for each line of the user's that has one of the `faults`, and no finding yet.
pub(in crate::check) fn report(
    faults: Faults,
    program: &CheckedProgram<'_>,
    outcome: &mut Outcome,
) {
    let mut reported: FxHashSet<_> = outcome.findings.iter().map(|it| it.operation).collect();
    for (start, inst, fault) in faults {
        let body = &instances_of(program, start)[0].unit.body;
        let frames = &body.frames;
        let point = |inst| Point {
            function: frames.of_inst(inst).function,
            inst: frames.of_inst(inst).client_inst(inst),
        };
        let (at, stack) = (point(inst), || frames.stack(inst).map(point));
        let sketch = |it: &Point| &program.outline.functions[it.function.index()];
        let operation = stack().find(|it| !sketch(it).is_built_in).unwrap_or(at);
        let is_selected =
            stack().any(|it| sketch(&it).is_selected || program.questions.is_in_selected(it));
        let mut answer = |answer| {
            let place = program.questions.users_place(operation);
            outcome.operations.push(Operation {
                at: operation,
                place,
                answer,
            });
        };
        let fault = match fault {
            Some(fault) if is_selected && reported.insert(operation) => fault,
            None if is_selected => {
                answer(Answer::NotChecked);
                continue;
            }
            _ => continue,
        };
        answer(Answer::Faulty);
        let Location { calls, gap, .. } = Location::new(body, inst);
        outcome.findings.push(Finding {
            lint: match fault {
                LaneFault::OutsideMask { .. } | LaneFault::Absent { .. } => Lint::WrongMask,
                LaneFault::MissingSource { .. } => Lint::MissingLane,
                LaneFault::Truncated { .. } => Lint::TruncatedBallot,
            },
            demand: Demand::PartialMask,
            exited: Exited::default(),
            scope: Scope::Subgroup,
            at,
            start,
            depth: calls.len(),
            calls,
            gaps: Vec::from_iter(gap),
            is_due_to_argument: false,
            is_merged: false,
            reason: Reason::Lanes(fault),
            chain: Vec::new(),
            shape: GroupShape::default(),
            condition: None,
            remedy: None,
            operation,
            instance: program.instances.first[&start] + frames.number_of(inst),
        });
    }
}
