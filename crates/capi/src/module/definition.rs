//! One function of a module, as the subject of verdicts.

use std::sync::Arc;

use wavelens_core::{
    Func, Function, Listing, Precision, Program, RayonPool, Step, Topic, analyze_program,
    analyze_program_strides, explain_program,
};
use wavelens_passes::llvm::unequal_values;
use wavelens_report::Wording;

use super::Shared;
use super::program::{Ir, Launched, Llvm, with_program};
use crate::boundary::Result;
use crate::subject::{Names, SpirvIds, Subject, Table, Widest, WordedStep, blocks, cached, values};
use crate::undefined::{of_core, with_partial_arithmetic};

pub(super) struct Definition {
    pub module: Arc<Shared>,
    /// Its place among the functions with a body.
    pub number: usize,
    pub table: Arc<Table>,
}

impl Shared {
    /// The verdicts on each function with a body.
    pub(super) fn tables(&self) -> Result<&Vec<Arc<Table>>> {
        let options = self.settings.options;
        cached(&self.tables, || {
            with_program!(self, options.precision, |program| {
                analyze_program(&program, options, &RayonPool, |_, function, verdicts| {
                    Arc::new(Table::new(function, verdicts))
                })
            })
        })
    }

    /// For each function with a body, the values that the passes would not read from one lane. They know
    /// more ways to make poison than the core does.
    fn unequal_values(&self, llvm: &Llvm<'_>) -> Result<&Vec<Vec<bool>>> {
        let (settings, options) = (&self.settings, self.settings.options);
        let find = || {
            let own =
                wavelens_llvm::ModuleProgram::new(&llvm.module, llvm.rules(options.precision));
            let program = Launched::new(own.whole(settings.is_whole), settings);
            let found = analyze_program(&program, options, &RayonPool, |id, function, verdicts| {
                // A kernel that something calls runs in its caller's groups too.
                let starts_threads = function.meanings().is_some_and(|it| it.starts_threads());
                let shapes = starts_threads.then(|| program.launches(id, function).shapes);
                unequal_values(
                    function,
                    verdicts,
                    &llvm.target,
                    &shapes.unwrap_or_default(),
                )
            });
            found.map_err(|error| self.locate(&error))
        };
        cached(&self.unequal, || settings.on_threads(find))
    }
}

impl Definition {
    fn id(&self) -> Func {
        self.module.definitions[self.number]
    }

    fn spirv_ids(&self, spirv: &wavelens_spirv::Module) -> Result<SpirvIds> {
        let body = wavelens_spirv::ModuleProgram::new(spirv).load(self.id());
        let body = body.map_err(|error| self.module.locate(&error))?;
        let mut ids = SpirvIds {
            values: Vec::from_iter(values(&body).filter_map(|it| Some((body.result_id(it)?, it)))),
            blocks: blocks(&body).map(|it| (body.label(it), it)).collect(),
        };
        ids.values.sort_unstable();
        // A value comes before any that the front end has added under the same id.
        ids.values.dedup_by_key(|it| it.0);
        ids.blocks.sort_unstable();
        Ok(ids)
    }
}

impl Subject for Definition {
    fn table(&self) -> &Table {
        &self.table
    }

    fn widest(&self) -> Result<&Widest> {
        let all = cached(&self.module.widest, || {
            with_program!(&self.module, Precision::Full, |program| {
                analyze_program_strides(&program, &RayonPool, |_, function, scopes| {
                    Widest::new(function, scopes)
                })
            })
        });
        Ok(&all?[self.number])
    }

    fn names(&self) -> Result<Names> {
        let precision = self.module.settings.options.precision;
        let mut names = with_program!(&self.module, precision, |program| {
            program.load(self.id()).map(|it| Names::new(&it))
        })?;
        names.spirv = self.module.parsed.with_dependent(|_, ir| match ir {
            Ir::Spirv(spirv) => self.spirv_ids(spirv).map(Some),
            Ir::Llvm(_) => Ok(None),
        })?;
        Ok(names)
    }

    fn undefined_values(&self) -> Result<Vec<bool>> {
        let unequal = self.module.parsed.with_dependent(|_, ir| match ir {
            Ir::Llvm(llvm) => self.module.unequal_values(llvm).map(Some),
            Ir::Spirv(_) => Ok(None),
        })?;
        with_program!(&self.module, Precision::Full, |program| {
            program.load(self.id()).map(|function| match unequal {
                Some(all) => {
                    let both = of_core(&function).into_iter().zip(&all[self.number]);
                    both.map(|(own, &other)| own || other).collect()
                }
                None => with_partial_arithmetic(&function, &self.table),
            })
        })
    }

    fn chain(&self, topic: Topic) -> Result<Vec<WordedStep>> {
        let (module, options) = (&*self.module, self.module.settings.options);
        let explanations = cached(&module.explanations, || {
            with_program!(module, options.precision, |program| {
                explain_program(&program, options, &RayonPool, |_, _, _| ()).map(|it| it.1)
            })
        })?;
        let Some(steps) = explanations.chain(options.scope, self.id(), topic) else {
            return Ok(Vec::new());
        };
        with_program!(module, options.precision, |program| {
            worded(&program, &module.definitions, &steps)
        })
    }
}

fn worded<P: Program<Function: Listing>>(
    program: &P,
    definitions: &[Func],
    steps: &[Step],
) -> std::result::Result<Vec<WordedStep>, P::Error> {
    let mut worded = Vec::with_capacity(steps.len());
    for run in steps.chunk_by(|a, b| a.function == b.function) {
        let function = program.load(run[0].function)?;
        let wording = Wording::for_ir(&function);
        worded.extend(run.iter().map(|step| WordedStep {
            step: *step,
            definition: definitions.partition_point(|&it| it < step.function),
            message: wording.step(step),
        }));
    }
    Ok(worded)
}
