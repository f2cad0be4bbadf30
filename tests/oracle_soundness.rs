//! The analysis before the oracle.

use std::fs;
use std::process::Command;

use wavelens_core::{Options, Precision};
use wavelens_llvm::{Body, Module, OperandKind, Rules, Target};
use wavelens_oracle::fault_injection::{FlowMutant, without_budget};
use wavelens_oracle::{
    Analysis, Campaign, Effort, Error, Hierarchies, Kernel, Observation, Subjects, Trial, Truth,
};

#[test]
fn no_generated_kernel_refutes_either_precision() {
    for precision in ["llvm", "full"] {
        let mut fuzz = Command::new(env!("CARGO_BIN_EXE_wavelens"));
        fuzz.args(["fuzz", "--count=6000", "--precision", precision]);
        let output = fuzz.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{text}");
        assert!(text.contains("; 0 of 6000 kernels failed"), "{text}");
    }
}

struct WithoutBudget(Precision);

impl Analysis for WithoutBudget {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let options = Options::from(self.0);
        let rules = Rules::new(
            module,
            &Target::from_triple(Kernel::TRIPLE).unwrap(),
            options,
        );
        let claims = |body: &Body| {
            let subject = rules.apply(body.function().body()?);
            Ok(without_budget(&subject, self.0))
        };
        bodies.iter().map(claims).collect()
    }
}

#[test]
fn leaving_out_any_rule_gives_a_witness() {
    let record = |count: &mut usize, _, trial: &Trial| {
        let findings = trial.truth.refute(&trial.claims[0], Hierarchies::All);
        *count += findings.iter().filter(|f| f.witness.is_some()).count();
    };
    for mutant in FlowMutant::ALL {
        let analyses: [&dyn Analysis; 1] = [mutant];
        let campaign = Campaign::new(&analyses, Effort::GENERATED);
        let witnesses = |start| campaign.run(start..start + 96, record, |a, b| a + b);
        let mut starts = (0..10_000).step_by(96);
        assert!(starts.any(|at| witnesses(at).unwrap() > 0), "{mutant:?}");
    }
}

/// Only huge graphs use the budget up, so here there is none to begin with.
#[test]
fn giving_up_on_every_search_is_sound() {
    let promises = [
        (Precision::Llvm, Hierarchies::Llvm),
        (Precision::Full, Hierarchies::All),
    ];
    for (precision, hierarchies) in promises {
        let record = |refuted: &mut Vec<u64>, index, trial: &Trial| {
            if !trial.truth.refute(&trial.claims[0], hierarchies).is_empty() {
                refuted.push(index);
            }
        };
        let analyses: [&dyn Analysis; 1] = [&WithoutBudget(precision)];
        let campaign = Campaign::new(&analyses, Effort::GENERATED);
        assert_eq!(
            campaign
                .run(0..6000, record, |a, b| [a, b].concat())
                .unwrap(),
            []
        );
    }
}

/// The names in these files state verdicts, which this checks against execution.
#[test]
fn the_labels_of_the_cases_are_true() {
    let mut checked = 0;
    for folder in ["sound", "precise-flow"] {
        let folder = format!("{}/tests/cases/{folder}", env!("CARGO_MANIFEST_DIR"));
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let text = fs::read(&path).unwrap();
            let module = Module::parse(&text).unwrap();
            for function in module.functions().filter(|f| f.is_definition()) {
                let body = function.body().unwrap();
                let truth = Truth::new(&body, Effort::REAL);
                // The oracle cannot see a difference that rests on an undefined value.
                let insts = body.blocks().flat_map(|block| body.instructions(block));
                let mut operands = insts.flat_map(|inst| inst.operands());
                let has_undef = operands.any(|o| matches!(o.kind(), OperandKind::Undefined));
                for subject in truth.subjects() {
                    let name = truth.name(subject);
                    let seen = truth.observation(subject, Hierarchies::All);
                    let can_differ = truth.can_differ(subject, Hierarchies::All);
                    let holds = match (name.get(..5), seen) {
                        (_, Observation::NotExecuted) => continue,
                        (Some("%uni."), _) => {
                            seen == Observation::Agreed && can_differ != Some(true)
                        }
                        (Some("%div."), _) if !has_undef => {
                            seen == Observation::Differed || can_differ == Some(true)
                        }
                        _ => continue,
                    };
                    assert!(holds, "{name} in {}: {seen:?}", path.display());
                    checked += 1;
                }
            }
        }
    }
    assert!(checked >= 40, "{checked}");
}
