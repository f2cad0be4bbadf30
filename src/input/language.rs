//! The languages that are compiled first.

use std::path::Path;

use super::glslang;

/// A language that is compiled first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[value(name = "opencl", alias = "cl")]
    OpenCl,
    #[value(alias = "cu")]
    Cuda,
    Hip,
    Glsl,
    Hlsl,
    Wgsl,
}

impl Language {
    /// The one that the extension of `path` stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "cl" => Some(Self::OpenCl),
            "cu" | "cuh" => Some(Self::Cuda),
            "hip" => Some(Self::Hip),
            "glsl" => Some(Self::Glsl),
            "hlsl" => Some(Self::Hlsl),
            "wgsl" => Some(Self::Wgsl),
            other => glslang::stage_named(other).map(|_| Self::Glsl),
        }
    }
}
