//! The language, GPU and processor that a source is compiled for.

use anyhow::{Result, bail};
use wavelens_llvm::Target;
use wavelens_mir::Arch;

use crate::{Language, Settings};

/// The first with every warp function that the built-in header declares.
const NVPTX_CPU: &str = "sm_80";
const AMDGPU_CPU: &str = "gfx900";
/// Clang would add the processor of such a flag to ours, and not replace it.
pub const CPU_FLAGS: [&str; 2] = ["--offload-arch=", "--cuda-gpu-arch="];

pub struct Platform {
    pub language: Language,
    pub is_nvptx: bool,
    triple: String,
    cpu: String,
    /// Whether the flags ask for waves of 64 lanes, where the processor has two sizes.
    asks_for_wave64: bool,
}

/// The triple that a processor's name implies.
pub fn triple_of_cpu(cpu: &str) -> Option<&'static str> {
    let known = [("sm_", "nvptx64"), ("gfx", "amdgcn")];
    let found = known.into_iter().find(|it| cpu.starts_with(it.0));
    found.map(|(_, triple)| triple)
}

impl Platform {
    /// CUDA and HIP share one header, so the target alone decides which of them clang is told.
    pub fn new(language: Language, settings: &Settings) -> Result<Self> {
        let in_flags = CPU_FLAGS.iter().find_map(|flag| settings.last_flag(flag));
        let asked_cpu = in_flags.or(settings.cpu.as_deref());
        let implied = asked_cpu.and_then(triple_of_cpu).unwrap_or(match language {
            Language::Cuda => "nvptx64",
            _ => "amdgcn",
        });
        let asked = settings.target.as_deref().unwrap_or(implied);
        let target = Target::from_triple(asked);
        let is_opencl = language == Language::OpenCl;
        let (is_nvptx, triple, cpu) = match target.as_ref().map(Target::arch) {
            Some(Arch::Nvptx) if is_opencl => (true, "nvptx64-nvidia-nvcl", NVPTX_CPU),
            Some(Arch::Nvptx) => (true, "nvptx64-nvidia-cuda", NVPTX_CPU),
            Some(Arch::Amdgcn) => (false, "amdgcn-amd-amdhsa", AMDGPU_CPU),
            Some(Arch::R600) if is_opencl => (false, "r600", "cypress"),
            _ => bail!("CUDA and HIP cannot be compiled for {asked}"),
        };
        let in_triple = target.as_ref().map(Target::cpu).filter(|it| !it.is_empty());
        let is_wave_flag = |it: &&str| matches!(*it, "-mwavefrontsize64" | "-mno-wavefrontsize64");
        let wave_flag = settings.flags_from_last().find(is_wave_flag);
        Ok(Self {
            language,
            is_nvptx,
            triple: triple.to_owned(),
            cpu: asked_cpu.or(in_triple).unwrap_or(cpu).to_owned(),
            asks_for_wave64: wave_flag == Some("-mwavefrontsize64"),
        })
    }

    pub fn is_opencl(&self) -> bool {
        self.language == Language::OpenCl
    }

    /// The flags for the source.
    pub fn source_flags(&self) -> Vec<String> {
        if self.is_opencl() {
            return [vec!["-xcl".to_owned()], self.target_flags()].concat();
        }
        let mut flags = match self.is_nvptx {
            true => [vec!["-xcuda"], self.ptx_flags()].concat(),
            // AMDGPU's `printf` would become a page of loops and calls.
            false => vec!["-xhip", "-fno-builtin-printf"],
        };
        flags.extend(["--cuda-device-only", "-nogpuinc", "-nogpulib", "-std=c++17"]);
        flags.push(match self.language {
            Language::Hip => "-D__WL_HIP",
            _ => "-D__WL_CUDA",
        });
        let mut flags: Vec<_> = flags.into_iter().map(str::to_owned).collect();
        flags.push(format!("--offload-arch={}", self.cpu));
        flags.push(format!("-D__WL_WARP_SIZE={}", self.warp_size()));
        flags
    }

    fn target_flags(&self) -> Vec<String> {
        let cpu = if self.is_nvptx { "-march" } else { "-mcpu" };
        let mut flags = vec![
            format!("--target={}", self.triple),
            format!("{cpu}={}", self.cpu),
            "-nogpulib".to_owned(),
        ];
        flags.extend(self.ptx_flags().into_iter().map(str::to_owned));
        flags
    }

    /// Clang is shown no SDK, so it picks a PTX too old for the processor and for the `_sync` functions.
    fn ptx_flags(&self) -> Vec<&'static str> {
        let digits = self.cpu.trim_matches(|it: char| !it.is_ascii_digit());
        let version = match digits.parse().unwrap_or(0) {
            _ if !self.is_nvptx => return Vec::new(),
            ..=80 => "+ptx70",
            81..=86 => "+ptx71",
            87 | 89 | 90 => "+ptx80",
            100 | 101 | 120 if !self.cpu.ends_with('f') => "+ptx87",
            88 | 110 => "+ptx90",
            _ => "+ptx88",
        };
        vec!["-Xclang", "-target-feature", "-Xclang", version]
    }

    fn warp_size(&self) -> u32 {
        let cpu = self.cpu.split(':').next().unwrap_or_default();
        if self.asks_for_wave64 && !self.is_nvptx {
            return 64;
        }
        let target = Target::from_triple(&self.triple).map(|it| it.with_cpu(cpu));
        target.map_or(32, |it| it.for_function(&Default::default()).wave_size())
    }
}
