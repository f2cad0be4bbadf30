//! Slang.

use anyhow::{Context, Result};
use spirv::Op;

use super::hlsl::{self, EntryPoints};
use super::module::Module;
use super::slangc::Slangc;
use super::{Compilation, discard};
use crate::compiled::Compiled;
use crate::words::{Words, unpack_string};
use crate::{Discard, LeftOut};

impl Compilation<'_> {
    pub fn slang(self) -> Result<Compiled> {
        let program = Slangc::find().with_context(|| {
            let message = format!(
                "{} is in Slang, and `slangc` is not on PATH",
                self.source.name()
            );
            let help = "install slangc, or compile it to SPIR-V with `-g` and check that";
            LeftOut::unavailable("no slangc", message, help)
        })?;
        let slangc = Slangc::new(program, self, "slang")?;
        // That is what slangc makes of it, unless it is told of a GPU that can demote.
        let discard = self.settings.discard.unwrap_or(Discard::Terminate);
        let compile = |entry_points| {
            (slangc.compile(entry_points, discard)?).map_err(|complaint| slangc.failure(&complaint))
        };
        // Where slangc finds the entry points by itself, one run will do.
        let mut compiled = None;
        if self.settings.entry.is_none()
            && hlsl::has_only_attributed_entry_points(self.source.text())
        {
            compiled = slangc.compile(&[], discard)?.ok();
        }
        let mut compiled = match compiled {
            Some(mut compiled) => {
                let names = entry_point_names(&Words::from_bytes(&compiled.module)?);
                compiled.definitions = self.doubtful_entry_points(&names);
                compiled
            }
            None => {
                let text = slangc.preprocess()?.map_err(|it| slangc.failure(&it))?;
                let EntryPoints {
                    chosen,
                    definitions,
                } = self.entry_points(&text)?;
                Compiled {
                    definitions,
                    ..compile(&chosen)?
                }
            }
        };
        let words = Words::from_bytes(&compiled.module)?;
        let demotes =
            (words.instructions.iter()).any(|it| it.parts().0 == Op::DemoteToHelperInvocation);
        if demotes && discard == Discard::Terminate {
            let mut module = Module::parse(&compiled.module)?;
            discard::terminate(&mut module);
            compiled.module = module.into_bytes();
        }
        Ok(compiled)
    }
}

fn entry_point_names(words: &Words) -> Vec<String> {
    let names = words.instructions.iter().filter_map(|it| match it.parts() {
        (Op::EntryPoint, [_, _, name @ ..]) => Some(unpack_string(name)),
        _ => None,
    });
    names.collect()
}
