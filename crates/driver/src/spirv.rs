//! From a SPIR-V module to its functions.

use anyhow::Result;
use wavelens_spirv::{Module, ModuleProgram};

use crate::{Settings, Source, Task};

pub fn run<T: Task>(source: &Source, settings: &Settings, task: T) -> Result<T::Output> {
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let program = ModuleProgram::new(&module).whole(settings.whole_program == Some(true));
    task.run(source, &program)
}
