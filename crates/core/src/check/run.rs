//! One analysis of the program, and the findings for the classes of demands that it serves.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::chains::Chains;
use super::instances::DISCARDS;
use super::local::{CheckSite, SiteChecker};
use super::paths::{CheckedProgram, Paths, search};
use super::reconvergence::{Apart, GroupBranches, group_branches};
use super::waterfall::Waterfalls;
use super::{Class, Family, Outcome, Reason, discards};
use crate::explain::explain_units;
use crate::ipa::{Analysis, Expansion, Solver, UnitRef};
use crate::scopes::Purpose;
use crate::{Options, Program, Topic, Uniformity, Workers};

/// For each instance, its sites.
type Sites = Vec<Vec<CheckSite>>;

/// Branches and operands, each with its instance.
type Subjects = FxHashSet<(usize, Topic)>;

/// The classes in groups, of which each takes one analysis.
pub(super) fn by_analysis(classes: &[Class]) -> impl Iterator<Item = Vec<Class>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &class in classes {
        let key = (class.scope(), class.family == Family::ClusterBarrier);
        groups.entry(key).or_default().push(class);
    }
    groups.into_values()
}

/// Adds to `outcome` what is found for one such group.
pub(super) fn check_classes<P: Program>(
    analysis: &Analysis<'_, P>,
    program: &CheckedProgram<'_>,
    classes: &[Class],
    workers: &impl Workers,
    outcome: &mut Outcome,
) -> Result<(), P::Error> {
    let scope = classes[0].scope();
    let mut solver = solver(&analysis.expansion, program, classes[0]);
    // An operand has to be uniform only among the threads that come, whether or not they have met.
    let in_groups = match classes.iter().all(|it| it.is_about_operands()) {
        true => GroupBranches::default(),
        false => group_branches(analysis, program.instances, scope, workers)?,
    };
    let solved = solver.solve(analysis, workers, |_, unit, verdicts| {
        let verdicts = verdicts.last();
        verdicts.map(|it| sites_of_unit(program, unit, (it, &in_groups), classes))
    });
    let mut all: Vec<Sites> = classes.iter().map(|_| Vec::new()).collect();
    for of_unit in solved.into_iter().flatten() {
        (all.iter_mut().zip(of_unit?.into_iter().flatten())).for_each(|(all, own)| all.extend(own));
    }
    for (&class, sites) in classes.iter().zip(&mut all) {
        discards::mark_survivors(program.instances, sites);
        let mut paths = search(class, program, sites, &FxHashSet::default());
        let subjects = subjects(program, sites, &paths);
        // Recording the reasons takes another analysis, so only a unit with a finding gets one.
        if !subjects.is_empty() {
            let unit_of = |it: &(usize, Topic)| program.instances.list[it.0].unit.body.function();
            let units: FxHashSet<_> = subjects.iter().map(unit_of).collect();
            let explanations =
                explain_units(analysis, &solver, &|id| units.contains(&id), workers)?;
            let chains = Chains::new(&analysis.expansion, explanations, scope);
            paths = explain(class, program, sites, (paths, subjects), &chains);
        }
        outcome.findings.extend(paths.findings);
        outcome.operations.extend(paths.operations);
    }
    Ok(())
}

fn solver<'a>(expansion: &'a Expansion, program: &CheckedProgram<'_>, class: Class) -> Solver<'a> {
    let options = Options {
        scope: class.scope(),
        ..Options::default()
    };
    let mut solver = Solver::new(expansion, Purpose::of(options, true).scopes);
    if class.family == Family::ClusterBarrier {
        for instance in &program.instances.list {
            let (values, body) = (&instance.needs.cluster_values, &instance.unit.body);
            let uniform = solver.uniform_values.entry(body.function()).or_default();
            uniform.extend(values.iter().map(|&it| instance.frame.value(it)));
        }
    }
    solver
}

/// For each of `classes`.
fn sites_of_unit(
    program: &CheckedProgram<'_>,
    unit: UnitRef<'_>,
    (verdicts, in_groups): (&Uniformity<'_>, &GroupBranches),
    classes: &[Class],
) -> Vec<Sites> {
    let (instances, first) = (&program.instances.list, program.instances.first[&unit.id]);
    let (scope, numbers) = (
        classes[0].scope(),
        first..first + unit.prepared.body.frames.list.len(),
    );
    let waterfalls = &Waterfalls::new(unit, scope, verdicts);
    let own = (&instances[numbers.clone()], first);
    let apart = Apart::new(
        own,
        scope,
        &verdicts.marks.branches,
        in_groups.get(&unit.id),
    );
    let of_instance = |class: Class, number: usize| {
        let checker = SiteChecker {
            instances,
            number,
            instance: &instances[number],
            class,
            questions: program.questions,
            verdicts,
            waterfalls,
            apart: apart.as_ref(),
        };
        match instances[number].does & (class.bit() | DISCARDS) {
            0 => Vec::new(),
            _ => checker.run(),
        }
    };
    let of_class = |&class| numbers.clone().map(|it| of_instance(class, it)).collect();
    classes.iter().map(of_class).collect()
}

/// The branches and operands that the findings rest on, in each instance in which they are to blame.
fn subjects(program: &CheckedProgram<'_>, sites: &Sites, paths: &Paths) -> Subjects {
    let findings = paths.findings.iter();
    let blamed = FxHashSet::from_iter(findings.filter_map(|it| it.reason.divergent(it.at)));
    let mut subjects = FxHashSet::default();
    for number in (0..program.instances.list.len()).filter(|_| !blamed.is_empty()) {
        for site in &sites[number] {
            let subject = |reason: Reason| {
                let (_, topic) = reason.divergent(site.at).filter(|it| blamed.contains(it))?;
                Some((reason.instance_or(number), topic))
            };
            subjects.extend(site.reasons().filter_map(subject));
        }
    }
    subjects
}

/// A branch that a caller makes divergent is the fault of each call that does so.
fn explain(
    class: Class,
    program: &CheckedProgram<'_>,
    sites: &Sites,
    (mut paths, mut subjects): (Paths, Subjects),
    chains: &Chains<'_>,
) -> Paths {
    let instances = &program.instances.list;
    subjects.retain(|&(number, topic)| chains.comes_from_caller(&instances[number], topic));
    if !subjects.is_empty() {
        paths = search(class, program, sites, &subjects);
    }
    for finding in &mut paths.findings {
        if let Some((_, topic)) = finding.reason.divergent(finding.at) {
            finding.chain = chains.chain(&instances[finding.instance], topic);
            finding.remedy = chains.remedy(&instances[finding.instance], topic);
        }
    }
    paths
}
