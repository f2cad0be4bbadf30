//! From a SPIR-V module to its functions.

use anyhow::Result;
use wavelens_spirv::{Module, ModuleProgram};

use crate::program::Ir;
use crate::{RequiredAssumptions, Settings, Source};

pub fn run<T>(
    source: &Source,
    settings: &Settings,
    required: &RequiredAssumptions,
    job: impl FnOnce(Ir<'_>) -> Result<T>,
) -> Result<T> {
    let mut module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    module.assume_one_mip_level(|name| {
        required.note_texture(name);
        settings.one_mip_level.iter().any(|it| it == name)
    });
    if source
        .compilation()
        .is_some_and(|it| it.demotes_may_terminate)
    {
        module.assume_demotes_may_terminate();
    }
    if source.compilation().is_some() {
        module.follow_source_language();
    }
    if settings.supposes_threads_in_a_row {
        module.suppose_threads_in_a_row();
    }
    let program = ModuleProgram::new(&module).whole(settings.whole_program == Some(true));
    job(Ir::Spirv(program))
}
