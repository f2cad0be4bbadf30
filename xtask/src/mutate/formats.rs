//! The real files of each format, and where their functions lie.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::{corpus, files, tools};

/// Larger files make a run longer and no more telling.
const MOST_BYTES: u64 = 300_000;
const MOST_SAMPLES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    LlvmIr,
    Bitcode,
    MachineIr,
    Spirv,
    Wgsl,
    /// OpenCL, CUDA and HIP.
    Kernels,
    /// GLSL and HLSL.
    Shaders,
}

pub struct Sample {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Sample {
    /// All that follows the first dot, as in `a.frag.hlsl`.
    pub fn extension(&self) -> &str {
        let name = self.path.file_name().and_then(|it| it.to_str());
        name.and_then(|it| it.split_once('.')).unwrap_or_default().1
    }
}

impl Format {
    pub fn samples(self) -> Result<Vec<Sample>> {
        match self {
            Self::LlvmIr => read(&corpus::llvm_corpora(), &["ll"]),
            Self::Bitcode => {
                // The newest LLVM does not read all the text of older ones.
                let samples = read(&["darktable-O0", "darktable-O2", "darktable-O2-g"], &["ll"])?;
                samples.into_iter().map(assemble).collect()
            }
            Self::MachineIr => read(&["mir-generic", "mir-banks", "mir-selected"], &["mir"]),
            Self::Spirv => read(&["shaders/plain", "shaders/optimised"], &["spv"]),
            Self::Wgsl => read(&[], &["wgsl"]),
            Self::Kernels => read(&[], &["cl", "cu", "hip"]),
            Self::Shaders => read(&[], &["comp", "frag", "hlsl"]),
        }
    }

    pub fn is_text(self) -> bool {
        !matches!(self, Self::Bitcode | Self::Spirv)
    }

    /// So many that starting the process costs little, and all of them fit in the time of one.
    pub fn files_per_run(self) -> usize {
        match self {
            Self::Kernels | Self::Shaders => 3,
            Self::Bitcode => 10,
            _ => 30,
        }
    }

    /// How many of the files go on to the other commands, if they are read. Each of those compiles
    /// a source again, which takes far longer than all the rest.
    pub fn num_followed(self) -> usize {
        match self {
            Self::Kernels | Self::Shaders => 1000,
            _ => usize::MAX,
        }
    }

    /// Whether the first `length` of `bytes` end inside a function. This shares nothing with the
    /// product's readers.
    pub fn is_in_function(self, bytes: &[u8], length: usize) -> bool {
        match self {
            Self::LlvmIr => is_between_lines(bytes, length, b"define ", b"}"),
            Self::MachineIr => is_between_lines(bytes, length, b"name:", b"..."),
            // The names of all the functions come last.
            Self::Bitcode => true,
            Self::Spirv => is_in_spirv_function(bytes, length),
            Self::Wgsl | Self::Kernels | Self::Shaders => is_in_braces(&bytes[..length]),
        }
    }
}

/// Files from these corpora and from the examples, evenly spread.
fn read(corpora: &[&str], extensions: &[&str]) -> Result<Vec<Sample>> {
    let own = ["examples", "tests/shaders"].map(|it| files::workspace_root().join(it));
    let mut folders = own.to_vec();
    for name in corpora {
        folders.push(corpus::built(name)?);
    }
    let mut paths = Vec::new();
    for folder in &folders {
        for extension in extensions {
            paths.extend(files::find(folder, extension)?);
        }
    }
    paths.retain(|path| path.metadata().is_ok_and(|it| it.len() <= MOST_BYTES));
    let step = paths.len().div_ceil(MOST_SAMPLES).max(1);
    let sample = |path| {
        Ok(Sample {
            bytes: fs::read(&path)?,
            path,
        })
    };
    paths.into_iter().step_by(step).map(sample).collect()
}

fn assemble(sample: Sample) -> Result<Sample> {
    let mut opt = tools::OPT.command()?;
    Ok(Sample {
        bytes: tools::run(opt.arg(&sample.path).args(["-o", "-"]))?.stdout,
        path: sample.path.with_extension("bc"),
    })
}

/// Whether a cut leaves some of a line that starts with `opening`, but not all of `closing`.
fn is_between_lines(text: &[u8], length: usize, opening: &[u8], closing: &[u8]) -> bool {
    let starts = (0..length).filter(|&at| at == 0 || text[at - 1] == b'\n');
    let last = starts.rev().find_map(|at| match () {
        () if text[at..].starts_with(opening) => Some(true),
        () => text[at..length].starts_with(closing).then_some(false),
    });
    last == Some(true)
}

fn is_in_braces(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let code = || text.lines().flat_map(|line| line.split("//").next());
    let count = |brace: char| code().flat_map(|line| line.matches(brace)).count();
    count('{') > count('}')
}

fn is_in_spirv_function(bytes: &[u8], length: usize) -> bool {
    const HEADER_BYTES: usize = 20;
    const OP_FUNCTION: u16 = 54;
    const OP_FUNCTION_END: u16 = 56;
    let (mut at, mut is_inside) = (HEADER_BYTES, false);
    while at < length {
        let half = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let (opcode, end) = (half(at), at + 4 * usize::from(half(at + 2)));
        is_inside =
            (is_inside || opcode == OP_FUNCTION) && (opcode != OP_FUNCTION_END || end > length);
        at = end;
    }
    is_inside
}
