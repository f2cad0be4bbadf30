//! The analysis, and mutants of it, before a Vulkan driver.

use std::io::Write;

use wavelens_oracle::fault_injection::Mutant;
use wavelens_spirv::{Module, ModuleProgram};
use wavelens_vulkan::{Claims, Device, Features, Shader, Survey};

/// Those that one of the first few hundred shaders refutes on lavapipe.
const MUTANTS: [Mutant; 14] = [
    Mutant::AnyIndex,
    Mutant::SubgroupRulesBeyond,
    Mutant::WorkgroupRulesBeyond,
    Mutant::FirstArgument,
    Mutant::SeveralReturns,
    Mutant::OtherCallSites,
    Mutant::NoSlotJoins,
    Mutant::TotalWrites,
    Mutant::UniformIndices,
    Mutant::FirstComponents,
    Mutant::FirstOperands,
    Mutant::NoCarries,
    Mutant::AlignedBounds,
    Mutant::SubgroupIds,
];

/// Without a driver this says that the test is left out, or fails where `WAVELENS_REQUIRE_TOOLS`
/// is set.
fn device() -> Option<Device> {
    let is_required = std::env::var_os("WAVELENS_REQUIRE_TOOLS").is_some_and(|it| !it.is_empty());
    let left_out = |error: &anyhow::Error| {
        assert!(!is_required, "{error:#}");
        // The harness hides what `eprintln!` prints in a test that passes.
        let _ = writeln!(std::io::stderr(), "left out: {error:#}");
    };
    Device::open("").inspect_err(left_out).ok()
}

#[test]
fn generated_shaders_get_claims_at_every_scope() {
    let mut scopes = std::collections::BTreeSet::new();
    for seed in 0..20 {
        let shader = Shader::generate(
            seed,
            Features {
                subgroup_sizes: [32, 64],
                has_clusters: true,
                has_primitive_id: true,
            },
            &[],
        );
        let claims = Claims::of(&Module::parse(&shader.bytes()).unwrap()).unwrap();
        scopes.extend(claims.0.into_values());
    }
    assert_eq!(scopes.len(), 4);
}

#[test]
fn making_a_rule_too_generous_gives_a_witness() {
    let Some(device) = &mut device() else { return };
    for mutant in MUTANTS {
        let claimant = |module: &Module| {
            let program = ModuleProgram::new(module);
            let each = mutant.analyze(&program, |body, verdicts| {
                Claims::in_function(body, verdicts.scopes())
            })?;
            Ok(each.into_iter().collect())
        };
        let survey = Survey {
            seed: 0,
            claimant: &claimant,
        };
        let witness = (0..2000).find_map(|index| {
            let module = Module::parse(&survey.shader(device, index).bytes()).unwrap();
            let claims_more = claimant(&module).unwrap() != Claims::of(&module).unwrap();
            claims_more.then(|| survey.run(device, index).unwrap().witness)?
        });
        let witness = witness.unwrap_or_else(|| panic!("{mutant:?} gets no witness"));
        if mutant == MUTANTS[0] {
            let reduced = survey.reduce(device, &witness).unwrap();
            assert!(reduced.shader.bytes().len() < witness.shader.bytes().len());
            assert!(reduced.to_string().contains(" gets 0x"), "{reduced}");
        }
    }
}
