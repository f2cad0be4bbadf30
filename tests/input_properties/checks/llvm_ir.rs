//! LLVM IR, from its text through the analysis and the passes back to text.

use wavelens_core::{Precision, ThisThread};
use wavelens_llvm::edit::Retargeting;
use wavelens_llvm::{Module, ModuleProgram, Rules, Target, without_comments};
use wavelens_passes::llvm::{
    self, ConditionalDiscard, RewriteUndefForPhi, Setup, UniformIntrinsicCombine,
    UnifyDivergentExitNodes, scalarize,
};
use wavelens_passes::{Pipeline, Settings, VerifyCycles};

use super::program::{accepted, at_every_scope, counts};

/// Checks `text` as LLVM IR.
pub fn llvm_ir(text: &[u8]) -> bool {
    let Some(module) = accepted(text, Module::parse_excerpt(text)) else {
        return false;
    };
    let inferred = || {
        Module::parse_excerpt(text)
            .ok()?
            .infer_triple()
            .map(str::to_owned)
    };
    let stated = (module.triple().or_else(inferred)).and_then(|it| Target::from_triple(&it));
    let target = stated.unwrap_or_else(|| Target::from_triple("amdgcn").unwrap());
    // The length stands in for the command line, so that one input does not pay for every flag.
    let flag = |bit: usize| text.len() >> bit & 1 == 1;

    let rules = Rules::new(&module, &target, Precision::Full);
    let program = ModuleProgram::new(&module, &rules).whole(flag(0));
    let Some(full) = counts(text, &program, Precision::Full) else {
        return false;
    };
    at_every_scope(text, &program, &full);

    if let Some(function) = module.functions().filter(|it| it.is_definition()).last() {
        let bytes = function.bytes();
        let first_cut = bytes.start + 1;
        let cut = first_cut + text.len() * 31 % (bytes.end - first_cut);
        let rest = Module::parse_excerpt(&text[..cut]);
        assert!(rest.is_err(), "a cut at byte {cut} went unnoticed");
    }

    // The passes take only whole modules.
    let is_readable =
        |it: &Module<'_>| (it.functions()).all(|it| !it.is_definition() || it.body().is_ok());
    let Some(module) = Module::parse(text).ok().filter(is_readable) else {
        return true;
    };
    let count = module.functions().filter(|it| it.is_definition()).count();
    let as_llvm = |text: &[u8]| {
        let module = Module::parse(text).unwrap();
        let rules = Rules::new(&module, &target, Precision::Llvm);
        counts(text, &ModuleProgram::new(&module, &rules), Precision::Llvm).unwrap()
    };
    assert_eq!(as_llvm(text).len(), count);
    let precision = [Precision::Llvm, Precision::Full][usize::from(flag(1))];
    let revised = transform(&module, &target, precision, flag(2));
    let revised = Module::parse(revised.as_deref().unwrap_or(text)).unwrap();
    let plan = scalarize::plan(&revised, &target, |_| vec![[64, 4, 1].into()], &ThisThread);
    let scalar = plan.unwrap().apply(&revised).unwrap();
    let revised = Module::parse(scalar.as_deref().unwrap_or(revised.text())).unwrap();
    let mut retargeting = Retargeting::default();
    retargeting.triple = flag(3).then(|| "amdgcn".to_owned());
    retargeting.cpu = flag(3).then(|| "gfx900".to_owned());
    retargeting.features = flag(4).then(|| "+wavefrontsize64".to_owned());
    let written = without_comments(&revised.retargeted(&retargeting));
    assert_eq!(as_llvm(&written).len(), count);
    true
}

fn transform(
    module: &Module<'_>,
    target: &Target,
    precision: Precision,
    demotes: bool,
) -> Option<Vec<u8>> {
    let mut settings = Settings::default();
    settings.options = precision.into();
    settings.verifies_each = true;
    let mut discard = ConditionalDiscard::default();
    (discard.is_enabled, discard.demotes) = (true, demotes);
    let mut pipeline = Pipeline::new(settings);
    pipeline.add(discard).unwrap();
    pipeline.add(UnifyDivergentExitNodes).unwrap();
    pipeline.add(VerifyCycles).unwrap();
    pipeline.add(RewriteUndefForPhi).unwrap();
    pipeline.add(UniformIntrinsicCombine).unwrap();
    let setup = Setup::new(target.clone());
    llvm::run(&pipeline, module, &setup).unwrap().revised
}
