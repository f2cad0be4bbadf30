//! Machine IR, from its text through the analysis.

use wavelens_core::{Precision, analyze};
use wavelens_mir::{Module, ModuleProgram, Rules, Spelling, Target};
use wavelens_report::llvm::Dialect;

use super::program::{accepted, at_every_scope, counts};

/// Checks `text` as Machine IR.
pub fn machine_ir(text: &[u8]) -> bool {
    let Some(module) = accepted(text, Module::parse(text)) else {
        return false;
    };
    accepted(text, module.check_end());
    let target = Target::from_triple("amdgcn").unwrap();
    let rules = Rules::new(&module, &target, Precision::Full);
    let program = ModuleProgram::new(&module, &rules);
    let Some(full) = counts(text, &program, Precision::Full) else {
        return false;
    };
    at_every_scope(text, &program, &full);

    let rules = Rules::new(&module, &target, Precision::Llvm);
    for function in module.functions() {
        let subject = rules.apply(function.body().unwrap(), Spelling::Debug);
        let verdicts = analyze(&subject, Precision::Llvm);
        Dialect::MachineIr.write_uniformity(&subject, &verdicts, &mut Vec::new());
    }
    module.write(&mut Vec::new());
    true
}
