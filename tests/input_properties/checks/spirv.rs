//! SPIR-V, from its words through the analysis.

use wavelens_core::Precision;
use wavelens_spirv::{Module, ModuleProgram};

use super::program::{accepted, at_every_scope, counts};

/// Checks `bytes` as SPIR-V.
pub fn spirv(bytes: &[u8]) -> bool {
    let Some(module) = accepted(bytes, Module::parse(bytes)) else {
        return false;
    };
    let program = ModuleProgram::new(&module).whole(bytes.len().is_multiple_of(8));
    let Some(full) = counts(bytes, &program, Precision::Full) else {
        return false;
    };
    at_every_scope(bytes, &program, &full);
    assert!(counts(bytes, &program, Precision::Llvm).is_some());
    true
}
