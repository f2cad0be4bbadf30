//! The kinds of input that wavelens takes, and generated files of each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use super::programs::{self, Axis, Language};
use super::usage;
use crate::shaders::GLSLC;
use crate::{files, tools};

/// Each file's name has this length, so that a compiled file can be renamed inside.
const STEM: &str = "file00000";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Input {
    LlvmIr,
    MachineIr,
    Spirv,
    Wgsl,
    Opencl,
    Cuda,
    Hip,
    Glsl,
    Hlsl,
    Slang,
}

/// A generated file, or a folder of them.
pub struct Sample {
    pub path: PathBuf,
    /// The arguments that ask `explain` about the kernel's result.
    pub question: Vec<String>,
    /// What a compiler took to make it.
    pub compiler_seconds: f64,
}

impl Input {
    fn language(self) -> &'static Language {
        match self {
            Self::LlvmIr | Self::MachineIr | Self::Opencl => &programs::OPENCL,
            Self::Spirv | Self::Glsl => &programs::GLSL,
            Self::Wgsl => &programs::WGSL,
            Self::Cuda => &programs::CUDA,
            Self::Hip => &programs::HIP,
            Self::Hlsl => &programs::HLSL,
            Self::Slang => &programs::SLANG,
        }
    }

    /// Whether each run of wavelens starts a compiler.
    pub fn needs_compiler(self) -> bool {
        !matches!(
            self,
            Self::LlvmIr | Self::MachineIr | Self::Spirv | Self::Wgsl
        )
    }

    pub fn has(self, axis: Axis) -> bool {
        self.language().has(axis)
    }

    /// Its share of `size`, which is less where a compiler is slow, and more where a run would be
    /// too short to time.
    pub fn size(self, axis: Axis, size: usize) -> usize {
        let is_cheap = matches!(axis, Axis::Statements | Axis::Barriers | Axis::Globals);
        let divisor = match (axis, self) {
            (Axis::Files, _) if self.needs_compiler() => 125,
            // glslang compiles the whole file once for each entry point.
            (Axis::Kernels | Axis::SharedHelper, Self::Hlsl) => 125,
            (Axis::Files, _) => 2,
            (Axis::Kernels | Axis::SharedHelper, Self::MachineIr) => 25,
            // slangc refuses calls that nest much deeper than 100.
            (Axis::Depth | Axis::DeepAccesses, Self::Slang) => 25,
            (_, Self::MachineIr | Self::Slang) => 5,
            _ => 1,
        };
        (if is_cheap { 4 * size } else { size }).div_ceil(divisor)
    }

    /// For an IR, its extension and the command that makes it of a source.
    fn compiler(self) -> Result<Option<(&'static str, Command)>> {
        let clang = "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O0 -g -S";
        let (extension, tool, flags) = match self {
            Self::LlvmIr => ("ll", tools::CLANG, [clang, "-emit-llvm"]),
            Self::MachineIr => (
                "mir",
                tools::CLANG,
                [clang, "-mllvm -stop-after=finalize-isel"],
            ),
            Self::Spirv => ("spv", GLSLC, ["-g", "-O0"]),
            _ => return Ok(None),
        };
        let mut command = tool.command()?;
        command.args(flags.iter().flat_map(|it| it.split(' ')));
        Ok(Some((extension, command)))
    }

    /// Writes a program with `size` of what `axis` counts below `folder`.
    pub fn generate(self, axis: Axis, size: usize, folder: &Path) -> Result<Sample> {
        let language = self.language();
        let text = language.program(axis, size);
        let source = folder.join("sources").join(STEM);
        let source = source.with_extension(language.extension);
        files::write_atomically(&source, &text)?;
        let mut sample = Sample {
            path: source.clone(),
            question: vec![(text.lines().count() - 1).to_string()],
            compiler_seconds: 0.0,
        };
        if let Some((extension, mut compiler)) = self.compiler()? {
            fs::create_dir_all(folder.join("ir"))?;
            sample.path = folder.join("ir").join(STEM).with_extension(extension);
            compiler.arg(&source).arg("-o").arg(&sample.path);
            let usage = usage::measure(&compiler)?;
            let usage = usage.map_err(|why| anyhow!("{compiler:?} failed with {why}"))?;
            sample.compiler_seconds = usage.other_seconds;
        }
        if self == Self::MachineIr {
            sample.question = last_register(&files::read_text(&sample.path)?)
                .context("llc has written no register")?;
        }
        if axis == Axis::Files {
            // One more, since the start-up that is taken off is that of a run on one file.
            add_copies(&source, size)?;
            add_copies(&sample.path, size)?;
            sample.path.pop();
            sample.compiler_seconds = 0.0;
        }
        Ok(sample)
    }
}

/// Machine IR has no lines to ask about. This names the last register of its longest function.
fn last_register(text: &str) -> Option<Vec<String>> {
    let function = text.split("\nname:").skip(1).max_by_key(|it| it.len())?;
    let name = function.split_whitespace().next()?;
    let register = function
        .rsplit_once("\n    %")?
        .1
        .split([':', ' ', '.'])
        .next()?;
    Some(vec![format!("--function={name}"), format!("%{register}")])
}

/// Each copy names the source of its own number.
fn add_copies(file: &Path, count: usize) -> Result<()> {
    let mut bytes = fs::read(file)?;
    let names = (0..bytes.len()).filter(|&it| bytes[it..].starts_with(STEM.as_bytes()));
    let names = Vec::from_iter(names);
    for number in 1..=count {
        let stem = format!("file{number:05}");
        for &start in &names {
            bytes[start..][..STEM.len()].copy_from_slice(&stem.as_bytes()[..STEM.len()]);
        }
        let extension = file.extension().unwrap_or_default();
        fs::write(file.with_file_name(stem).with_extension(extension), &bytes)?;
    }
    Ok(())
}
