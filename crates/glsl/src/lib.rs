//! Brings GLSL of any version into a form of which glslang makes SPIR-V.
//!
//! glslang wants at least version 330 or 310 es, and leaves out the compatibility profile. So the
//! version is raised, and a prelude supplies the names that later versions dropped.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

/// The stages that have the variable, its declaration's start, and its names after `gl_`.
/// The empty list of stages stands for all.
const VARIABLES: [(&[&str], &str, &str); 13] = [
    (&["vert"], "in vec4", "Vertex Color SecondaryColor"),
    (
        &["vert"],
        "in vec4",
        "MultiTexCoord0 MultiTexCoord1 MultiTexCoord2 MultiTexCoord3",
    ),
    (&["vert"], "in vec3", "Normal"),
    (&["vert"], "in float", "FogCoord"),
    (
        BEFORE_RASTER,
        "out vec4",
        "FrontColor BackColor FrontSecondaryColor BackSecondaryColor",
    ),
    (BEFORE_RASTER, "out vec4", "ClipVertex TexCoord[8]"),
    (BEFORE_RASTER, "out float", "FogFragCoord"),
    (&["frag"], "in vec4", "Color SecondaryColor TexCoord[8]"),
    (&["frag"], "in float", "FogFragCoord"),
    (&["frag"], "out vec4", "FragColor FragData[8]"),
    (
        &[],
        "uniform mat4",
        "ModelViewMatrix ProjectionMatrix ModelViewProjectionMatrix",
    ),
    (
        &[],
        "uniform mat4",
        "ModelViewMatrixInverse ProjectionMatrixInverse TextureMatrix[8]",
    ),
    (&[], "uniform mat3", "NormalMatrix"),
];
const BEFORE_RASTER: &[&str] = &["vert", "tese", "geom"];

const TEXTURE_SHAPES: [&str; 7] = ["1D", "2D", "3D", "Cube", "2DRect", "1DArray", "2DArray"];
const TEXTURE_VARIANTS: [&str; 6] = ["", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad"];

/// Free for variables before version 130, and taken since.
const LATER_RESERVED: [&str; 5] = ["texture", "flat", "smooth", "layout", "uint"];

/// What a `#version` line says.
#[derive(Clone, Copy)]
pub struct Version {
    number: u32,
    is_es: bool,
}

impl Version {
    /// The version of `text`, which is 110 if it names none.
    pub fn of(text: &str) -> Self {
        directive(text).map_or(
            Self {
                number: 110,
                is_es: false,
            },
            |(_, version)| version,
        )
    }

    /// Whether GLSL for Vulkan has this version.
    pub fn suits_vulkan(self) -> bool {
        self.number >= if self.is_es { 310 } else { 140 }
    }
}

/// `text` under a new head. Its lines keep their numbers, and belong to the file `name`.
///
/// The names that Vulkan gave new meanings, such as `texture2D`, are restored only `for_opengl`.
pub fn modernise(text: &str, name: &str, stage: &str, for_opengl: bool) -> String {
    let version = Version::of(text);
    let mut body = text.to_owned();
    if let Some((line, _)) = directive(text) {
        body.replace_range(line, "");
    }
    // Version 100 is closer to desktop GLSL 330 than to any later ES.
    let stays_es = version.is_es && version.number >= 300;
    let lowest = match stage {
        _ if stays_es => 310,
        // glslang knows many of OpenGL's extensions only as parts of a later version.
        _ if for_opengl && !version.is_es && body.contains("#extension") => 460,
        "comp" => 430,
        _ => 330,
    };
    let profile = if stays_es { " es" } else { "" };
    let mut head = format!("#version {}{profile}\n", version.number.max(lowest));
    head += "#extension GL_GOOGLE_include_directive : enable\n";
    if for_opengl && !stays_es {
        if version.number < 130 {
            body = rename_reserved(&body);
        }
        body = relax_extensions(&body);
        head += &prelude(&body, stage);
    }
    format!("{head}{}{body}\n", first_line_of(name))
}

/// The directive after which lines count as those of the file `name`.
pub fn first_line_of(name: &str) -> String {
    // The directive knows no escapes.
    format!("#line 1 \"{}\"\n", name.replace(['"', '\n', '\r'], "_"))
}

/// Finds `#version`, which only comments may precede. The range ends before a trailing comment.
fn directive(text: &str) -> Option<(Range<usize>, Version)> {
    let mut rest = text.trim_start();
    while let Some((start, end)) = [("//", "\n"), ("/*", "*/")]
        .into_iter()
        .find(|(start, _)| rest.starts_with(start))
    {
        rest = rest[start.len()..].split_once(end)?.1.trim_start();
    }
    let line = rest.split(['\n', '\r', '/']).next()?;
    let after_keyword = line
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("version")?;
    let mut words = after_keyword.split_whitespace();
    let number = words.next()?.parse().ok()?;
    let is_es = number == 100 || words.next() == Some("es");
    let start = text.len() - rest.len();
    Some((start..start + line.len(), Version { number, is_es }))
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn rename_reserved(body: &str) -> String {
    let mut renamed = String::with_capacity(body.len());
    for line in body.split_inclusive('\n') {
        let is_include = line
            .trim_start_matches([' ', '\t', '#'])
            .starts_with("include");
        for piece in line.split_inclusive(|character| !is_in_word(character)) {
            let word = piece.trim_end_matches(|character| !is_in_word(character));
            renamed += word;
            if !is_include && LATER_RESERVED.contains(&word) {
                renamed.push('_');
            }
            renamed += &piece[word.len()..];
        }
    }
    renamed
}

/// Makes an extension that glslang does not know an error only where it is missed.
fn relax_extensions(body: &str) -> String {
    body.split_inclusive('\n')
        .map(|line| match line.trim_start().starts_with("#extension") {
            true => line.replace("require", "enable").into(),
            false => Cow::from(line),
        })
        .collect()
}

/// Definitions of the dropped names that `body` uses.
fn prelude(body: &str, stage: &str) -> String {
    let mut words: HashSet<&str> = body.split(|character| !is_in_word(character)).collect();
    let has_includes = words.contains("include");
    let mut prelude = String::new();
    if words.contains("ftransform") {
        prelude += "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n";
        words.extend(["gl_ModelViewProjectionMatrix", "gl_Vertex"]);
    }
    let mut define = |name: &str, parameters: &str, meaning: &str| {
        if has_includes || words.contains(name) {
            let _ = writeln!(prelude, "#define {name}{parameters} {meaning}");
        }
    };
    match stage {
        "vert" => {
            define("attribute", "", "in");
            define("varying", "", "out");
        }
        "frag" => define("varying", "", "in"),
        _ => {}
    }
    for shape in TEXTURE_SHAPES {
        for variant in TEXTURE_VARIANTS {
            for (suffix, kept) in [("", ""), ("ARB", ""), ("EXT", ""), ("Offset", "Offset")] {
                define(
                    &format!("texture{shape}{variant}{suffix}"),
                    "",
                    &format!("texture{variant}{kept}"),
                );
            }
        }
        for variant in ["", "Proj"] {
            define(
                &format!("shadow{shape}{variant}"),
                "(s, p)",
                &format!("vec4(texture{variant}(s, p))"),
            );
        }
    }
    for (stages, kind, names) in VARIABLES {
        for declarator in names.split(' ') {
            let name = declarator.trim_end_matches("[8]");
            if (stages.is_empty() || stages.contains(&stage))
                && words.contains(format!("gl_{name}").as_str())
            {
                // A shader may not declare names that start with `gl_`.
                let _ = writeln!(
                    prelude,
                    "#define gl_{name} GL{name}\n{kind} GL{declarator};"
                );
            }
        }
    }
    prelude
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_behind_comments_only() {
        let number = |text| Version::of(text).number;
        assert_eq!(
            number("// #version 120\n/* a\n#version 130 */ # version 450 core // b"),
            450
        );
        assert_eq!(number("void main() {}\n#version 450"), 110);
        assert_eq!(number("/* never closed #version 450"), 110);
        assert!(Version::of("#version 310 es").suits_vulkan());
        assert!(!Version::of("#version 300 es").suits_vulkan());
    }

    #[test]
    fn lines_keep_their_numbers() {
        let text =
            "// one\n#version 120\nuniform sampler2D texture;\nvec4 c = texture2D(texture, p);";
        let modern = modernise(text, "a.frag", "frag", true);
        let (head, body) = modern.split_once("#line 1 \"a.frag\"\n").unwrap();
        assert!(head.starts_with("#version 330\n") && head.contains("#define texture2D texture\n"));
        assert_eq!(
            body,
            "// one\n\nuniform sampler2D texture_;\nvec4 c = texture2D(texture_, p);\n"
        );
    }
}
