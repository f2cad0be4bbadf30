//! From a module of LLVM IR to its functions, ready for the analysis.

use anyhow::Result;
use rayon::prelude::*;
use wavelens_core::{Options, SyntaxError};
use wavelens_llvm::{Function, Module, ModuleProgram, Rules};

use super::{InputArgs, Source, Task};

pub fn run<T: Task>(
    source: &Source,
    args: &InputArgs,
    options: Options,
    task: T,
) -> Result<T::Output> {
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let target = match args.selection.target(source, module.triple()) {
        Ok(target) => target,
        Err(error) => {
            // A fault in the file says more than its lack of a target.
            map_definitions(&module, |function| function.body().map(drop))
                .map_err(|error| source.locate(error))?;
            return Err(error);
        }
    };
    let rules =
        Rules::new(&module, Some(&target), options).with_whole_rows(args.assumes_whole_rows);
    let program =
        ModuleProgram::new(&module, &rules).whole(args.whole_program || source.is_compiled());
    task.run(source, &program)
}

/// Runs `job` on each definition in parallel. The results are in the order of the text, and so is
/// the error: it is the first, however the threads ran.
pub fn map_definitions<'m, T: Send>(
    module: &'m Module<'_>,
    job: impl Fn(Function<'m>) -> Result<T, SyntaxError> + Sync,
) -> Result<Vec<T>, SyntaxError> {
    let definitions: Vec<_> = module
        .functions()
        .filter(|function| function.is_definition())
        .collect();
    // Functions differ vastly in size, so the pieces of work have to stay small.
    let results: Vec<_> = definitions
        .into_par_iter()
        .with_max_len(16)
        .map(&job)
        .collect();
    results.into_iter().collect()
}
