//! Runs a list of passes, in which a pass over the whole module ends a pipeline of function passes.

use std::io::{self, Write};

use anyhow::{Context, Result};
use wavelens_core::{Precision, RayonPool, SyntaxError};
use wavelens_driver::{Source, StatedShape};
use wavelens_llvm::{Arch, Module, ModuleProgram, Rules, Target};
use wavelens_passes::llvm::{self, ConditionalDiscard, Llvm, Setup, scalarize};
use wavelens_passes::{Pipeline, Settings};

use crate::llvm_flags::PrintFilter;

pub enum Stage {
    Functions(Pipeline<Llvm>),
    Scalarize,
}

/// The passes called `names`. The last stage is a pipeline even if it is empty, since that reads and
/// checks every body.
pub fn named(
    names: &[String],
    settings: Settings,
    discard: ConditionalDiscard,
    filter: &PrintFilter,
) -> Result<Vec<Stage>> {
    let (mut stages, mut pipeline) = (Vec::new(), None);
    for name in names {
        if name == scalarize::NAME {
            stages.extend(pipeline.take().map(Stage::Functions));
            stages.push(Stage::Scalarize);
        } else {
            let pipeline = pipeline.get_or_insert_with(|| Pipeline::new(settings));
            let filter = filter.clone();
            super::pipeline::add(pipeline, name, discard, move |it| filter.admits(it))?;
        }
    }
    stages.push(Stage::Functions(pipeline.unwrap_or_else(|| {
        // With no pass to run, nothing needs verdicts across calls.
        let mut settings = settings;
        settings.options = Precision::Llvm.into();
        Pipeline::new(settings)
    })));
    Ok(stages)
}

/// What the stages share.
pub struct Runner<'a> {
    pub source: &'a Source,
    pub target: Option<Target>,
    pub shapes: &'a [StatedShape],
    pub skips_verifier: bool,
    pub logs: bool,
}

impl Runner<'_> {
    /// Returns the new text of `module`, if a stage has changed it.
    pub fn run(&self, stages: &[Stage], module: &Module<'_>) -> Result<Option<Vec<u8>>> {
        let mut revised: Option<Vec<u8>> = None;
        let mut printed = Vec::new();
        for stage in stages {
            let reread = revised.as_ref().map(Module::parse).transpose();
            let reread = reread.context(UNREADABLE)?;
            let locate = |error| match reread {
                Some(_) => anyhow::Error::new(error).context(UNREADABLE),
                None => self.source.locate(error),
            };
            let module = reread.as_ref().unwrap_or(module);
            let newer = match stage {
                Stage::Functions(pipeline) => {
                    self.run_functions(pipeline, module, &mut printed, locate)?
                }
                Stage::Scalarize => {
                    let line = format!("Running pass: {} on [module]\n", scalarize::NAME);
                    printed.extend(self.logs.then(|| line.into_bytes()));
                    self.scalarize(module, locate)?
                }
            };
            revised = newer.or(revised);
        }
        let mut stderr = io::BufWriter::with_capacity(1 << 16, io::stderr().lock());
        printed.iter().try_for_each(|text| stderr.write_all(text))?;
        stderr.flush()?;
        Ok(revised)
    }

    fn run_functions(
        &self,
        pipeline: &Pipeline<Llvm>,
        module: &Module<'_>,
        printed: &mut Vec<Vec<u8>>,
        locate: impl Fn(SyntaxError) -> anyhow::Error,
    ) -> Result<Option<Vec<u8>>> {
        let mut setup = (self.target.clone()).map_or_else(Setup::without_target, Setup::new);
        setup.skips_verifier = self.skips_verifier;
        let output = llvm::run(pipeline, module, &setup).map_err(|error| match error {
            llvm::Error::Input(error) => locate(error),
            error => error.into(),
        })?;
        printed.extend(output.printed);
        Ok(output.revised)
    }

    fn scalarize(
        &self,
        module: &Module<'_>,
        locate: impl Fn(SyntaxError) -> anyhow::Error,
    ) -> Result<Option<Vec<u8>>> {
        let Some(target) = self.target.as_ref().filter(|it| it.arch() == Arch::Amdgcn) else {
            let name = scalarize::NAME;
            crate::failure::warn(format_args!("`{name}` does nothing, except for `amdgcn`"));
            return Ok(None);
        };
        let mut shapes = Vec::new();
        if !self.shapes.is_empty() {
            let rules = Rules::new(module, target, Precision::Full);
            let program = ModuleProgram::new(module, &rules);
            shapes = StatedShape::of_functions(self.shapes, &program, &locate)?;
        }
        let shapes_of = |it: wavelens_llvm::Function<'_>| shapes.get(it.index()).cloned();
        let plan = scalarize::plan(
            module,
            target,
            |it| shapes_of(it).unwrap_or_default(),
            &RayonPool,
        );
        plan.and_then(|it| it.apply(module)).map_err(locate)
    }
}

pub const UNREADABLE: &str = "cannot read what the passes left";
