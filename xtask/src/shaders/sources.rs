//! The GLSL of glmark2 and piglit, completed as those programs complete it.

use std::collections::HashSet;
use std::env;
use std::fs;
use std::hash::BuildHasher;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::files;

/// Each stage's extension, and the heading of its section in a `.shader_test` file.
const STAGES: [(&str, &str); 6] = [
    ("vert", "[vertex shader]"),
    ("tesc", "[tessellation control shader]"),
    ("tese", "[tessellation evaluation shader]"),
    ("geom", "[geometry shader]"),
    ("frag", "[fragment shader]"),
    ("comp", "[compute shader]"),
];

/// What glmark2 puts in the place of its markers, in the simplest of its configurations.
const GLMARK2_MARKERS: [(&str, &str); 7] = [
    ("HIGHP_OR_DEFAULT", "highp"),
    ("MEDIUMP_OR_DEFAULT", "mediump"),
    ("$NLOOPS$", "5"),
    ("$MAIN$", ""),
    ("$PROCESS$", ""),
    ("$CONVOLUTION$", ""),
    ("$DO_LIGHTS$", ""),
];
/// The constants that glmark2 adds to shaders.
const GLMARK2_CONSTANTS: [(&str, &str); 8] = [
    ("vec4", "LightSourcePosition"),
    ("vec3", "LightSourceHalfVector"),
    ("vec4", "MaterialDiffuse"),
    ("float", "PI"),
    ("float", "TextureStepX"),
    ("float", "TextureStepY"),
    ("float", "RefractiveIndex"),
    ("vec2", "TextureSize"),
];

/// A shader as its package has it.
pub struct Original {
    stem: String,
    stage: &'static str,
    text: String,
    hash: u64,
    is_glmark2: bool,
}

/// A shader as glslang gets it.
pub struct Shader {
    /// The original's name, a hash of the text, and the stage's extension.
    pub name: String,
    pub text: String,
}

impl Original {
    /// Whether a sample of one in `rate` holds this shader. It holds all of glmark2's, and all
    /// that can have a derivative or a barrier.
    pub fn is_in_sample(&self, rate: u64) -> bool {
        let telling_words: &[&str] = match self.stage {
            "frag" => &["dFd", "fwidth", "texture", "shadow"],
            _ => &["barrier(", "dFd"],
        };
        self.is_glmark2
            || self.hash.is_multiple_of(rate)
            || telling_words.iter().any(|word| self.text.contains(word))
    }

    pub fn prepare(&self) -> Shader {
        let text = wavelens_glsl::modernise(&self.text, "shader", self.stage, true);
        let hash = FxBuildHasher.hash_one((self.hash, &text));
        let name = format!("{}.{hash:016x}.{}", self.stem, self.stage);
        Shader { name, text }
    }
}

/// Every distinct shader, in a fixed order.
pub fn all() -> Result<Vec<Original>> {
    let piglit = format!("/usr/lib/{}-linux-gnu/piglit", env::consts::ARCH);
    let mut shaders = Vec::new();
    for (folder, package) in [
        ("/usr/share/glmark2/shaders", "glmark2-data"),
        (&piglit, "piglit"),
    ] {
        let folder = Path::new(folder);
        ensure!(
            folder.is_dir(),
            "{} is missing: install the Debian package {package}",
            folder.display()
        );
        let is_wanted =
            |extension: &str| extension == "shader_test" || stage_of(extension).is_some();
        let found: Vec<Vec<Original>> = files::find_by(folder, is_wanted)?
            .par_iter()
            .map(|path| read(path, package != "piglit"))
            .collect::<Result<_>>()?;
        shaders.extend(found.into_iter().flatten());
    }
    let mut seen = HashSet::new();
    shaders.retain(|shader| seen.insert(shader.hash));
    Ok(shaders)
}

fn stage_of(extension: &str) -> Option<&'static str> {
    STAGES
        .iter()
        .map(|&(stage, _)| stage)
        .find(|&stage| stage == extension)
}

fn read(path: &Path, is_glmark2: bool) -> Result<Vec<Original>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    let stage = path
        .extension()
        .and_then(|extension| stage_of(extension.to_str()?));
    let texts = match stage {
        Some(stage) if is_glmark2 => vec![(stage, complete_for_glmark2(&text))],
        Some(stage) => vec![(stage, text.into_owned())],
        None => sections(&text),
    };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let original = |(stage, text)| Original {
        stem: stem.chars().take(100).collect(),
        hash: FxBuildHasher.hash_one((stage, &text)),
        stage,
        text,
        is_glmark2,
    };
    Ok(texts.into_iter().map(original).collect())
}

fn complete_for_glmark2(text: &str) -> String {
    let mut text = text.to_owned();
    for (marker, meaning) in GLMARK2_MARKERS {
        text = text.replace(marker, meaning);
    }
    for (kind, name) in GLMARK2_CONSTANTS {
        if text.contains(name) && !text.contains(&format!("{kind} {name}")) {
            text.insert_str(0, &format!("const {kind} {name} = {kind}(0.5);\n"));
        }
    }
    text
}

/// The shaders of a `.shader_test` file. One without a version gets the one that the test requires.
fn sections(test: &str) -> Vec<(&'static str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    let mut is_in_shader = false;
    let mut version = String::new();
    for line in test.lines() {
        if line.starts_with('[') {
            let stage = STAGES.iter().find(|(_, heading)| line.starts_with(heading));
            is_in_shader = stage.is_some();
            sections.extend(stage.map(|&(stage, _)| (stage, String::new())));
        } else if let Some((_, text)) = sections.last_mut().filter(|_| is_in_shader) {
            text.extend([line, "\n"]);
        } else if let Some((language, number)) = line.split_once(">=")
            && language.starts_with("GLSL")
        {
            let number = number.trim().replace('.', "");
            let profile = if language.contains("ES") && number != "100" {
                " es"
            } else {
                ""
            };
            version = format!("#version {number}{profile}\n");
        }
    }
    for (_, text) in &mut sections {
        if !text.contains("#version") {
            text.insert_str(0, &version);
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_gets_the_required_version_unless_it_has_one() {
        let test = "[require]\nGLSL ES >= 3.00\n[vertex shader passthrough]\n[vertex shader]\na\n\
                    [fragment shader]\n#version 130\nb\n[test]\ndraw\n";
        let expected = [
            ("vert", "#version 300 es\na\n"),
            ("frag", "#version 130\nb\n"),
        ];
        assert_eq!(
            sections(test),
            expected.map(|(stage, text)| (stage, text.to_owned()))
        );
    }
}
