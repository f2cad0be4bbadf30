//! The generator, the reducer, and the executor against the exact reference.

use wavelens_core::Scope;
use wavelens_llvm::{Body, Module};
use wavelens_oracle::{
    Analysis, Campaign, Claim, Effort, Entries, Error, Family, Hierarchies, Kernel, Observation,
    Subjects, Survey, Trial, module_text, program_text,
};

#[test]
fn the_generator_is_seeded_and_takes_the_families_in_turn() {
    assert_eq!(Kernel::generate(1, 7), Kernel::generate(1, 7));
    assert_ne!(Kernel::generate(1, 7), Kernel::generate(2, 7));
    let kernels: Vec<_> = (0..300).map(|index| Kernel::generate(0, index)).collect();
    for (kernel, family) in kernels.iter().zip(Family::ALL.iter().cycle()) {
        assert_eq!(kernel.family(), *family);
    }
    let text = module_text(&kernels);
    for feature in [
        "switch",
        "undef",
        "poison",
        "readfirstlane",
        "%own",
        "%flag,",
    ] {
        assert!(text.contains(feature), "{feature}");
    }
}

/// A campaign fails if a run shows what the reference rules out. This also checks the converse:
/// runs show most of what the reference allows.
#[test]
fn the_executor_and_the_reference_agree() {
    let mut effort = Effort::GENERATED;
    (effort.runs, effort.threads) = (32, 8);
    let record = |(seen, possible): &mut (usize, usize), _, trial: &Trial| {
        for subject in trial.truth.subjects() {
            let observation = trial.truth.observation(subject, Hierarchies::All);
            *seen += usize::from(observation == Observation::Differed);
            *possible += usize::from(trial.truth.can_differ(subject, Hierarchies::All).unwrap());
        }
    };
    let sum = |a: (usize, usize), b: (usize, usize)| (a.0 + b.0, a.1 + b.1);
    let (seen, possible) = Campaign::new(&[], effort).run(0..600, record, sum).unwrap();
    assert!(seen * 10 > possible * 8, "{seen} of {possible}");
}

/// Calls every phi uniform, and nothing else.
struct TrustsPhis;

impl Analysis for TrustsPhis {
    fn claims(&self, _: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let claims = |body: &Body| {
            let opcode = |value| Some(body.instruction(body.defining_inst(value)?).opcode());
            let is_divergent = |value| opcode(value) != Some(wavelens_llvm::Opcode::Phi);
            Subjects::unless_divergent(body, is_divergent, |_| true)
        };
        Ok(bodies.iter().map(claims).collect())
    }
}

#[test]
fn failures_shrink_to_a_few_blocks() {
    let campaign = Campaign::new(&[&TrustsPhis], Effort::GENERATED);
    let witness = |trial: &Trial| {
        let findings = trial.truth.refute(&trial.claims[0], Hierarchies::All);
        findings.into_iter().find_map(|finding| finding.witness)
    };
    let reduced = (0..24).filter_map(|index| campaign.reduce(index, witness).unwrap());
    let reduced: Vec<_> = reduced.collect();
    assert!(reduced.len() >= 8);
    for (kernel, witness) in reduced {
        assert!(kernel.num_blocks() <= 3, "{}", module_text(&[kernel]));
        assert_ne!(witness.values[0], witness.values[1]);
    }
}

/// Calls every load uniform, and nothing else.
fn trust_loads(_: &Module, bodies: &[Body]) -> Result<Vec<Claim>, Error> {
    let claim = |body: &Body| {
        let opcode = |value| Some(body.instruction(body.defining_inst(value)?).opcode());
        let is_divergent = |value| opcode(value) != Some(wavelens_llvm::Opcode::Load);
        let uniform = Subjects::unless_divergent(body, is_divergent, |_| true);
        Claim::new(body, Scope::Workgroup, uniform)
    };
    Ok(bodies.iter().map(claim).collect())
}

#[test]
fn failing_programs_shrink_to_a_fraction() {
    assert_eq!(program_text(1, 7), program_text(1, 7));
    assert_ne!(program_text(1, 7), program_text(2, 7));
    let survey = Survey::new(&trust_loads, Entries::Visible, Effort::PROGRAMS);
    let failures = survey.run(0..32).unwrap().failures;
    for &index in &failures[..6] {
        let (text, finding) = survey.reduce_failure(index).unwrap();
        let size = |text: &str| text.lines().filter(|l| l.starts_with("  ")).count();
        assert!(size(&text) * 3 <= size(&program_text(0, index)), "{text}");
        assert!(!finding.witness.unwrap().spans_workgroups);
    }
}
