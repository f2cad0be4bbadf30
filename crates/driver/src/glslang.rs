//! GLSL and HLSL, compiled by a glslang on PATH.

pub mod entry_points;
mod includes;
mod resource_index;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use wavelens_report::files::read_source;

use crate::compiled::{Compiled, Definition, Kind};
use crate::process::{self, Scratch};
use crate::{Settings, Source, tools};

/// glslang's names for the stages, which are the extensions of their files too.
pub const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall",
];
/// Direct3D's names, as in `blur.ps.hlsl`.
const DIRECT3D_STAGES: [(&str, &str); 6] = [
    ("vs", "vert"),
    ("hs", "tesc"),
    ("ds", "tese"),
    ("gs", "geom"),
    ("ps", "frag"),
    ("cs", "comp"),
];

/// Only in SPIR-V 1.6 does glslang write HLSL's `discard` as the demote that it is.
const VULKAN: &[&str] = &["-V", "--target-env", "vulkan1.3"];
const OPENGL: &[&str] = &["-G", "--target-env", "spirv1.3"];

/// The stage whose files have this extension.
pub fn stage_named(extension: &str) -> Option<&'static str> {
    STAGES
        .into_iter()
        .find(|stage| stage.eq_ignore_ascii_case(extension))
}

impl Settings {
    /// The stage in a name like `a.frag` or `a.frag.hlsl`, or else the chosen one.
    pub(crate) fn stage_of(&self, path: &Path) -> Option<&str> {
        let from_name = || {
            if let Some(stage) = stage_named(path.extension()?.to_str()?) {
                return Some(stage);
            }
            let inner = Path::new(path.file_stem()?).extension()?.to_str()?;
            let direct3d = DIRECT3D_STAGES
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(inner));
            stage_named(inner).or(direct3d.map(|&(_, stage)| stage))
        };
        from_name().or(self.stage.as_deref())
    }
}

/// One file on its way through glslang.
pub struct Compilation<'a> {
    pub settings: &'a Settings,
    pub path: &'a Path,
    pub source: &'a Source,
}

/// A module, or what glslang complains of.
type Outcome = Result<Compiled, String>;

impl Compilation<'_> {
    /// A file does not say whether it is for Vulkan or for OpenGL, so both are tried.
    pub fn glsl(&self) -> Result<Compiled> {
        let (stage, text) = (self.stage()?, String::from_utf8_lossy(self.source.text()));
        let attempt = |for_opengl| {
            let text = wavelens_glsl::modernise(&text, self.source.name(), stage, for_opengl);
            self.run(if for_opengl { OPENGL } else { VULKAN }, &text)
        };
        if !wavelens_glsl::Version::of(&text).suits_vulkan() {
            return attempt(true)?.map_err(failure);
        }
        let for_vulkan = match attempt(false)? {
            Ok(module) => return Ok(module),
            Err(complaint) => complaint,
        };
        attempt(true)?.map_err(|for_opengl| {
            // The dialect that the file is written in gets further.
            let is_for_opengl = for_vulkan.contains("when using GLSL for Vulkan")
                || first_faulty_line(&for_opengl) > first_faulty_line(&for_vulkan);
            failure(if is_for_opengl {
                for_opengl
            } else {
                for_vulkan
            })
        })
    }

    pub fn hlsl(&self) -> Result<Compiled> {
        let text = [
            resource_index::DEFINITION,
            &wavelens_glsl::first_line_of(self.source.name()),
            &String::from_utf8_lossy(self.source.text()),
            "\n",
        ];
        // `-Od` turns off legalisation, which would inline every function and drop the variables.
        let flags = [VULKAN, &["-D", "-Od", "-e", self.entry()]].concat();
        let mut compiled = self.run(&flags, &text.concat())?.map_err(failure)?;
        compiled.module = resource_index::decorate(&compiled.module)?;
        let definition = |(name, line): (String, u32)| Definition {
            kind: Kind::EntryPoint,
            is_compiled: name == self.entry(),
            name,
            path: self.path.to_owned(),
            line,
        };
        let entry_points = entry_points::in_hlsl(self.source.text());
        compiled.definitions = entry_points.into_iter().map(definition).collect();
        Ok(compiled)
    }

    fn entry(&self) -> &str {
        self.settings.entry.as_deref().unwrap_or("main")
    }

    fn stage(&self) -> Result<&str> {
        (self.settings.stage_of(self.path))
            .context("its name gives no stage. Pass one, as in `--stage frag`")
    }

    fn run(&self, flags: &[&str], text: &str) -> Result<Outcome> {
        let scratch = Scratch::new().context("cannot write to the temporary folder")?;
        let module = scratch.path().join("module.spv");
        let depfile = scratch.path().join("module.d");
        let glslang = find_glslang()?;
        let own_folder = self.path.parent().filter(|folder| *folder != Path::new(""));
        let includes = self.settings.includes.iter().map(PathBuf::as_path);
        let includes = (own_folder.into_iter().chain(includes))
            .map(|folder| OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
        let command = process::command(&glslang)
            .args(["--stdin", "-S", self.stage()?, "-g", "--quiet"])
            .args(flags)
            .args(["--auto-map-bindings", "--auto-map-locations", "-o"])
            .arg(&module)
            .arg("--depfile")
            .arg(&depfile)
            .args(includes)
            .args((self.settings.definitions.iter()).map(|definition| format!("-D{definition}")))
            .args(&self.settings.flags)
            .stdin(text.as_bytes().to_vec());

        let glslang = glslang.display();
        let output = process::run(command, tools::COMPILE_TIME);
        let output = output.with_context(|| format!("cannot run {glslang}"))?;
        let complaint =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // To glslang this is only a warning.
        if complaint.contains("Entry point not found") {
            bail!(
                "it has no function `{}`. Name the entry point with `--entry`",
                self.entry()
            );
        }
        if !output.exit_status.success() {
            ensure!(
                !complaint.trim().is_empty(),
                "{glslang} ended with {}",
                output.exit_status
            );
            return Ok(Err(complaint));
        }
        let module = fs::read(&module).with_context(|| format!("{glslang} wrote no module"))?;
        let mut included = includes::listed_in(&fs::read(depfile).unwrap_or_default());
        included.retain(|path| path != Path::new("stdin"));
        let names = included.iter().filter_map(|path| path.to_str());
        // The module embeds these texts too, but may have spoilt their bytes above 127.
        let text = |path: &PathBuf| Some((path.clone(), read_source(path)?));
        Ok(Ok(Compiled {
            module: includes::mend_names(module, names.chain([self.source.name()]))?,
            texts: included.iter().filter_map(text).collect(),
            included,
            ..Compiled::default()
        }))
    }
}

fn find_glslang() -> Result<PathBuf> {
    let mut found = ["glslangValidator", "glslang"]
        .into_iter()
        .flat_map(tools::releases_of);
    let (_, glslang) = found.next().context(
        "that takes `glslangValidator` or `glslang`, and neither is on PATH. Install one, or pass SPIR-V",
    )?;
    Ok(glslang)
}

/// The number in the first line of the form `ERROR: name:12: ...`. A fault of the whole shader has
/// none, and counts as the latest.
fn first_faulty_line(complaint: &str) -> u32 {
    let number = |line: &str| {
        line.strip_prefix("ERROR: ")?
            .split(": ")
            .next()?
            .rsplit(':')
            .next()?
            .parse()
            .ok()
    };
    complaint.lines().find_map(number).unwrap_or(u32::MAX)
}

fn failure(complaint: String) -> anyhow::Error {
    let is_noise = |line: &str| {
        ["", "stdin"].contains(&line.trim()) || line.starts_with("SPIR-V is not generated")
    };
    let lines: Vec<&str> = complaint
        .lines()
        .map(str::trim_end)
        .filter(|line| !is_noise(line))
        .collect();
    anyhow!("glslang says:\n{}", lines.join("\n"))
}
