//! HLSL, compiled by glslang and mended where that departs from HLSL 2021, or else by slangc.

mod attributes;
mod coherent;
mod compute_derivatives;
mod counters;
mod declarations;
mod entry_points;
mod flatten;
mod resource_index;
mod short_circuit;
mod signatures;

use anyhow::{Result, anyhow, bail};

use self::entry_points::BadChoice;
pub use self::entry_points::{
    EntryPoint, EntryPoints, has_entry_point, has_only_attributed_entry_points, is_hlsl,
};
use super::glsl::is_size_mode;
use super::glslang::{Glslang, HLSL, VULKAN};
use super::module::Module;
use super::slangc::Slangc;
use super::{Compilation, discard};
use crate::compiled::Compiled;
use crate::words::Words;
use crate::{Discard, LeftOut};

const NEWER_THAN_GLSLANG: &str = "glslang lacks much of Shader Model 6. With `slangc` on PATH, wavelens tries that too. Or pass the output of `dxc -spirv -Zi`";

impl Compilation<'_> {
    /// glslang comes first, since it takes a tenth of the time.
    pub fn hlsl(self) -> Result<Compiled> {
        let error = match Glslang::find() {
            Err(missing) if Slangc::find().is_none() => return Err(missing),
            Err(missing) => missing,
            Ok(program) => match self.hlsl_by_glslang(&Glslang::new(program, self)?) {
                Ok((compiled, module)) => return Ok(self.finish(compiled, module)),
                Err(error) if error.is::<LeftOut>() || error.is::<BadChoice>() => {
                    return Err(error);
                }
                Err(error) => error,
            },
        };
        let Some(program) = Slangc::find() else {
            bail!("{error:#}\n{NEWER_THAN_GLSLANG}");
        };
        match self.hlsl_by_slangc(&Slangc::new(program, self, "hlsl")?) {
            Ok((compiled, module)) => Ok(self.finish(compiled, module)),
            Err(second) if second.is::<LeftOut>() => Err(second),
            Err(second) => Err(anyhow!("{error:#}\n{second:#}")),
        }
    }

    fn hlsl_by_glslang(&self, glslang: &Glslang<'_>) -> Result<(Compiled, Module)> {
        let first_line = wavelens_glsl::first_line_of(self.source.name());
        let text = [&first_line, glslang.text(), "\n"].concat();
        let flags = [VULKAN, &[HLSL]].concat();
        // HLSL has no macro for the stage, so any will do.
        let preprocessed = glslang.preprocess("frag", &flags, &text)?;
        let preprocessed = preprocessed.map_err(|it| glslang.failure(&it, &[]))?;
        let EntryPoints {
            chosen,
            definitions,
        } = self.entry_points(&preprocessed)?;

        short_circuit::refuse_void_operands(&preprocessed)?;

        let macros = attributes::lower_case_macros(&preprocessed);
        let text = [resource_index::DEFINITION, &macros, &text].concat();
        let compile = |entry_point: &EntryPoint<'_>| {
            // `-Od` turns off legalisation, which would inline every function and drop the variables.
            let flags = [&flags[..], &["-Od", "-e", &entry_point.name]].concat();
            let compiled = glslang.compile(entry_point.stage, &flags, &text)?;
            let compiled = compiled.map_err(|it| glslang.failure(&it, &preprocessed))?;
            let mut words = Words::from_bytes(&compiled.module)?;
            if entry_point.stage == "comp" {
                compute_derivatives::restore(&mut words, &preprocessed, || {
                    let compiled = glslang.compile("frag", &flags, &text)?;
                    let compiled = compiled.map_err(|it| glslang.failure(&it, &preprocessed))?;
                    Words::from_bytes(&compiled.module)
                })?;
            }
            resource_index::decorate(&mut words);
            if !entry_point.has_size {
                words.instructions.retain(|it| !is_size_mode(it.parts()));
            }
            anyhow::Ok((compiled, Module::parse(&words.into_bytes())?))
        };
        let (compiled, mut module) = compile(&chosen[0])?;
        let others = chosen[1..].iter().map(|it| Ok(compile(it)?.1));
        module.link(others.collect::<Result<_>>()?);
        counters::complete_calls(&mut module);
        coherent::decorate(&mut module, &preprocessed);
        short_circuit::insert_branches(&mut module);
        Ok((
            Compiled {
                definitions,
                ..compiled
            },
            module,
        ))
    }

    fn hlsl_by_slangc(&self, slangc: &Slangc<'_>) -> Result<(Compiled, Module)> {
        let preprocessed = slangc.preprocess()?.map_err(|it| slangc.failure(&it))?;
        let EntryPoints {
            chosen,
            definitions,
        } = self.entry_points(&preprocessed)?;
        let compiled =
            (slangc.compile(&chosen, Discard::Demote)?).map_err(|it| slangc.failure(&it))?;
        let module = Module::parse(&compiled.module)?;
        Ok((
            Compiled {
                definitions,
                ..compiled
            },
            module,
        ))
    }

    /// Makes the changes that the modules of both compilers need.
    fn finish(&self, compiled: Compiled, mut module: Module) -> Compiled {
        if self.settings.discard == Some(Discard::Terminate) {
            discard::terminate(&mut module);
        }
        let demotes_may_terminate = self.settings.discard.is_none();
        flatten::run_both_sides(&mut module, demotes_may_terminate);
        Compiled {
            demotes_may_terminate,
            module: module.into_bytes(),
            ..compiled
        }
    }
}
