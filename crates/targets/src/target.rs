//! The target of a module.

use crate::intrinsics::{self, Intrinsic};
use crate::{FunctionAttributes, Subtarget};

/// A family of GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arch {
    /// AMD's GPUs from GCN on: `amdgcn` or `amdgpu`.
    Amdgcn,
    /// AMD's GPUs before GCN: `r600`.
    R600,
    /// NVIDIA's GPUs: `nvptx` or `nvptx64`.
    Nvptx,
}

/// A GPU architecture, with the processor and features that the command line asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    arch: Arch,
    cpu: String,
    features: String,
}

impl Target {
    /// The target that a triple or its first part names, if it is a GPU that we know.
    ///
    /// A versioned name implies a processor: `amdgpu9.08` is `gfx908`.
    pub fn from_triple(triple: &str) -> Option<Self> {
        let (arch, cpu) = match triple.split('-').next()? {
            "amdgcn" | "amdgpu" => (Arch::Amdgcn, String::new()),
            "r600" => (Arch::R600, String::new()),
            "nvptx" | "nvptx64" => (Arch::Nvptx, String::new()),
            other => (Arch::Amdgcn, implied_cpu(other.strip_prefix("amdgpu")?)?),
        };
        let features = String::new();
        Some(Self {
            arch,
            cpu,
            features,
        })
    }

    /// Sets the processor of the functions that name none, like `-mcpu`. An empty name changes
    /// nothing.
    #[must_use]
    pub fn with_cpu(mut self, cpu: &str) -> Self {
        if !cpu.is_empty() {
            cpu.clone_into(&mut self.cpu);
        }
        self
    }

    /// Adds features such as `+wavefrontsize64,-xnack`, like `-mattr`. They override a function's
    /// own and those added earlier.
    #[must_use]
    pub fn with_features(mut self, features: &str) -> Self {
        self.features.push(',');
        self.features.push_str(features);
        self
    }

    /// The family of GPUs.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The processor of the functions that name none. It may be empty.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// What is known of the function called `name`, or `None` if that is no intrinsic's name.
    ///
    /// This costs a few hash lookups, so keep the answer for each callee.
    pub fn intrinsic(&self, name: &str) -> Option<Intrinsic> {
        Some(intrinsics::look_up(self.arch, name.strip_prefix("llvm.")?))
    }

    /// The target as it is for a function with these attributes.
    pub fn for_function(&self, attributes: &FunctionAttributes<'_>) -> Subtarget {
        let cpu = attributes.cpu.unwrap_or(&self.cpu);
        let features = [attributes.features, &self.features];
        Subtarget::new(self.arch, cpu, features, attributes)
    }
}

/// `9.08` is one processor, while `9.4` and `9` are families.
fn implied_cpu(version: &str) -> Option<String> {
    let (major, minor) = version.split_once('.').unwrap_or((version, ""));
    let major: u8 = major.parse().ok()?;
    if !minor.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    match minor.len() {
        0 => Some(format!("gfx{major}-generic")),
        1 => Some(format!("gfx{major}-{minor}-generic")),
        2 => Some(format!("gfx{major}{minor}")),
        _ => None,
    }
}
