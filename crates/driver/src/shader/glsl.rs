//! GLSL, compiled so that the result does not depend on the release of glslang.

use anyhow::{Context, Result};
use spirv::{ExecutionMode, Op};

use super::Compilation;
use super::glslang::{Glslang, OPENGL, VULKAN, first_fault};
use crate::Discard;
use crate::compiled::Compiled;
use crate::tokens::has_word;
use crate::words::Words;

const SIZE_QUALIFIERS: [&str; 6] = [
    "local_size_x",
    "local_size_y",
    "local_size_z",
    "local_size_x_id",
    "local_size_y_id",
    "local_size_z_id",
];

impl Compilation<'_> {
    /// A file does not say whether it is for Vulkan or for OpenGL, so both are tried.
    pub fn glsl(self) -> Result<Compiled> {
        let stage = (self.settings.stage_of(self.path))
            .context("its name gives no stage. Pass one, as in `--stage frag`")?;
        let glslang = Glslang::new(Glslang::find()?, self)?;
        let text_for = |flags| {
            let name = self.source.name();
            let text = wavelens_glsl::modernise(glslang.text(), name, stage, flags == OPENGL);
            self.with_definite_discard(text, stage)
        };
        let attempt = |flags| glslang.compile(stage, flags, &text_for(flags));
        let preprocess = |flags| glslang.preprocess(stage, flags, &text_for(flags));

        let suits_vulkan = wavelens_glsl::Version::of(glslang.text()).suits_vulkan();
        let (flags, outcome) = match suits_vulkan.then(|| attempt(VULKAN)).transpose()? {
            Some(Ok(compiled)) => (VULKAN, Ok(compiled)),
            None => (OPENGL, attempt(OPENGL)?),
            Some(Err(for_vulkan)) => match attempt(OPENGL)? {
                Err(for_opengl) if !is_for_opengl(&for_vulkan, &for_opengl) => {
                    (VULKAN, Err(for_vulkan))
                }
                outcome => (OPENGL, outcome),
            },
        };
        let mut compiled = match outcome {
            Ok(compiled) => compiled,
            Err(complaint) => {
                return Err(glslang.failure(&complaint, &preprocess(flags)?.unwrap_or_default()));
            }
        };
        // glslang gives a shader without a size that of one thread. An engine adds the real one.
        if ["comp", "task", "mesh"].contains(&stage) {
            let mut words = Words::from_bytes(&compiled.module)?;
            if may_have_default_size(&words)
                && !has_word(&preprocess(flags)?.unwrap_or_default(), &SIZE_QUALIFIERS)
            {
                (words.instructions).retain(|it| !is_size_mode(it.parts()));
                compiled.module = words.into_bytes();
            }
        }
        Ok(compiled)
    }

    /// `text` with a statement of one meaning in place of `discard`, which ends the thread in some
    /// releases of glslang and demotes it in others.
    fn with_definite_discard(&self, text: String, stage: &str) -> String {
        let (extension, statement) = match self.settings.discard {
            _ if stage != "frag" => return text,
            Some(Discard::Demote) => ("GL_EXT_demote_to_helper_invocation", "demote"),
            _ => ("GL_EXT_terminate_invocation", "terminateInvocation"),
        };
        let head = format!("\n#extension {extension} : enable\n#define discard {statement}\n");
        // The first line has the version.
        text.replacen('\n', &head, 1)
    }
}

/// The dialect that a file is written in gets further. A fault of the whole shader has no line, and
/// counts as the latest.
fn is_for_opengl(for_vulkan: &str, for_opengl: &str) -> bool {
    let line = |complaint| first_fault(complaint).map_or(u32::MAX, |it| it.1);
    !for_opengl.contains("only allowed when using GLSL for Vulkan")
        && (for_vulkan.contains("when using GLSL for Vulkan")
            || line(for_opengl) > line(for_vulkan))
}

/// Whether an instruction states the size of a workgroup.
pub fn is_size_mode(instruction: (Op, &[u32])) -> bool {
    let modes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].map(|it| it as u32);
    matches!(instruction, (Op::ExecutionMode | Op::ExecutionModeId, [_, mode, ..]) if modes.contains(mode))
}

/// Only a size that is the same along all axes can be the default, as numbers or as ids.
fn may_have_default_size(words: &Words) -> bool {
    let parts = words.instructions.iter().map(|it| it.parts());
    (parts.filter(|&it| is_size_mode(it)))
        .any(|it| matches!(it.1, [_, _, x, y, z] if x == y && y == z))
}
