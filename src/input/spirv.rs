//! From a SPIR-V module to its functions.

use anyhow::Result;
use wavelens_spirv::{Module, ModuleProgram};

use super::{InputArgs, Source, Task};

pub fn run<T: Task>(source: &Source, args: &InputArgs, task: T) -> Result<T::Output> {
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    task.run(
        source,
        &ModuleProgram::new(&module).whole(args.whole_program),
    )
}
