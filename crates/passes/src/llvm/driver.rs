//! Takes a module through a pipeline, in rounds.
//!
//! In a round each function goes on, in parallel, until a pass revises it. The revisions then go
//! into the module's text, and only those functions are read again. So each pass sees text that
//! the reader has accepted, and rules that are true of the module as it now is.
//!
//! At full precision a function's verdicts rest on other functions too. Then a round is one pass,
//! and any revision makes every function's verdicts stale.

use rayon::prelude::*;
use wavelens_core::{
    Func, Function as _, Inst, Options, Precision, Procedure, Program, RayonPool, SyntaxError,
    Value, analyze_program,
};
use wavelens_llvm::edit::Revision;
use wavelens_llvm::{Function, Module, ModuleProgram, Rules, Target};

use super::{Definition, Llvm};
use crate::{AnalysisId, Fault, PassError, Pipeline, Run};

/// How a module is read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    target: Option<Target>,
    /// Take on trust that definitions dominate their uses.
    pub skips_verifier: bool,
}

impl Setup {
    /// Under the rules of `target`. [`Module::target`] gives the one that a module states.
    pub fn new(target: Target) -> Self {
        Self {
            target: Some(target),
            ..Self::without_target()
        }
    }

    /// As on a CPU, where nothing is divergent.
    pub fn without_target() -> Self {
        Self {
            target: None,
            skips_verifier: false,
        }
    }
}

/// What a pipeline made of a module. It is the same for any number of threads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// What was printed for each definition, in the order of the text.
    pub printed: Vec<Vec<u8>>,
    /// The module's new text, if a pass changed it.
    pub revised: Option<Vec<u8>>,
}

/// Why a pipeline stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A body of the given module is not valid.
    #[error(transparent)]
    Input(SyntaxError),
    /// A pass went wrong.
    #[error(transparent)]
    Pass(#[from] PassError),
    /// The passes' revisions do not make a module.
    #[error("the passes left a module that cannot be read: {0}")]
    Revised(SyntaxError),
}

/// Runs `pipeline` on each definition of `module`, on the threads of the current rayon pool.
pub fn run(pipeline: &Pipeline<Llvm>, module: &Module<'_>, setup: &Setup) -> Result<Output, Error> {
    let definitions = module.functions().filter(|it| it.is_definition());
    let mut runs: Vec<_> = definitions.map(|it| (it.index(), Run::new())).collect();
    let mut driver = Driver {
        pipeline,
        setup,
        is_first_text: true,
    };
    let mut revised = driver.until_revised(module, &mut runs)?;
    while let Some(text) = &revised
        && !are_finished(&runs)
    {
        let newer =
            driver.until_revised(&Module::parse(text).map_err(Error::Revised)?, &mut runs)?;
        revised = newer.or(revised);
    }
    Ok(Output {
        printed: runs
            .into_iter()
            .map(|(_, run)| run.into_printed())
            .collect(),
        revised,
    })
}

struct Driver<'a> {
    pipeline: &'a Pipeline<Llvm>,
    setup: &'a Setup,
    is_first_text: bool,
}

fn are_finished(runs: &[(usize, Run<Llvm>)]) -> bool {
    runs.iter().all(|(_, run)| run.is_finished())
}

impl Driver<'_> {
    fn crosses_calls(&self) -> bool {
        self.pipeline.settings().options.precision != Precision::Llvm
    }

    /// Runs rounds until there is a new text or nothing left to do. Of several errors in a round,
    /// the first in the text counts.
    fn until_revised(
        &mut self,
        module: &Module<'_>,
        runs: &mut [(usize, Run<Llvm>)],
    ) -> Result<Option<Vec<u8>>, Error> {
        let options = self.pipeline.settings().options;
        let rules = match &self.setup.target {
            Some(target) => Rules::new(module, target, options),
            None => Rules::without_target(),
        };
        let functions: Vec<_> = module.functions().collect();
        let program = ModuleProgram::new(module, &rules).verified(!self.setup.skips_verifier);
        let known = self.verdicts_across_calls(&program, options);
        while !are_finished(runs) {
            let mut open: Vec<_> = runs.iter_mut().filter(|it| !it.1.is_finished()).collect();
            // Functions differ vastly in size, so the pieces of work have to stay small.
            let results: Vec<_> = (open.par_iter_mut().with_max_len(16))
                .filter_map(|(index, run)| {
                    self.advance((&program, &rules), functions[*index], &known[*index], run)
                        .transpose()
                })
                .collect();
            let revisions = results.into_iter().collect::<Result<Vec<_>, _>>()?;
            if revisions.is_empty() {
                continue;
            }
            if self.crosses_calls() {
                runs.iter_mut()
                    .for_each(|(_, run)| run.invalidate(AnalysisId::uniformity()));
            }
            self.is_first_text = false;
            return Ok(Some(module.revised(&revisions)));
        }
        Ok(None)
    }

    /// For each function, the values that are uniform in the whole module, and the parameters and
    /// results of calls that are not. With those, the analysis of one function gives the verdicts of
    /// the program's.
    fn verdicts_across_calls(
        &self,
        program: &ModuleProgram<'_>,
        options: Options,
    ) -> Vec<Vec<(Value, bool)>> {
        let mut known = vec![Vec::new(); program.num_functions()];
        if !self.crosses_calls() {
            return known;
        }
        let found = analyze_program(program, options, &RayonPool, |id, subject, verdicts| {
            let calls = subject.calls().map(|(call, _)| call);
            let calls = calls.chain(subject.exchanges().map(|(call, _)| call));
            let results = calls.flat_map(|call| subject.outputs(call));
            let inputs = subject.parameters().flatten().chain(results);
            let insts = (0..subject.num_insts()).map(Inst::new);
            let outputs = insts.flat_map(|it| subject.outputs(it));
            let values = inputs.chain(outputs.filter(|&it| !verdicts.is_divergent(it)));
            (
                id,
                values.map(|it| (it, verdicts.is_divergent(it))).collect(),
            )
        });
        // A body that cannot be read is reported when its turn comes.
        for (id, values) in found.unwrap_or_default() {
            known[id.index()] = values;
        }
        known
    }

    fn advance(
        &self,
        (program, rules): (&ModuleProgram<'_>, &Rules),
        function: Function<'_>,
        known: &[(Value, bool)],
        run: &mut Run<Llvm>,
    ) -> Result<Option<Revision>, Error> {
        let mut subject = program.load(Func::new(function.index())).map_err(|error| {
            if self.is_first_text {
                return Error::Input(error);
            }
            let name = String::from_utf8_lossy(&function.name()).into_owned();
            let fault = Fault::InvalidIr(error.to_string());
            self.pipeline.blame(run, name, fault).into()
        })?;
        let scope = self.pipeline.settings().options.scope;
        for &(value, is_divergent) in known {
            match is_divergent {
                true => subject.assume_divergent(value),
                false => subject.assume_uniform(value, scope),
            }
        }
        let mut definition = Definition {
            subject,
            target: self.setup.target.as_ref(),
            wave_size: rules.subtarget(function).map(|it| it.wave_size()),
            is_verified: !self.setup.skips_verifier,
            revision: None,
        };
        match self.crosses_calls() {
            true => self.pipeline.advance_once(run, &mut definition)?,
            false => self.pipeline.advance(run, &mut definition)?,
        }
        Ok(definition.revision)
    }
}
