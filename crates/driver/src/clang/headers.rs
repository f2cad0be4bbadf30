//! The headers of CUDA and HIP: an SDK's with our bridge to clang, or else the built-in ones.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::platform::Platform;
use crate::process::Scratch;
use crate::sdk::{CUDA, ROCM, Sdk, Vendor};
use crate::{Language, Settings};

/// What places and messages call the folder of our headers.
pub const SHOWN_FOLDER: &str = "<built-in>";

/// What every file includes first.
const PRELUDE: &str = "include/__wavelens/prelude.h";

/// Clang takes a release of CUDA that it does not know for a very old one, whose launches call a
/// function that is gone. Every clang knows this one, and launches have not changed since.
const NEWEST_NAMED_CUDA: (u32, u32) = (11, 0);

macro_rules! headers {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("include/", $name)))),*] };
}

/// Ours. They go into a folder of their own, so that they hide none of the user's.
const HEADERS: [(&str, &str); 13] = headers![
    "builtins.h",
    "maths.h",
    "warps.h",
    "runtime.h",
    "cuda_api.h",
    "hip_api.h",
    "half.h",
    "groups.h",
    "extremes.h",
    "nvcc.h",
    "hipcc.h",
    "openmp.h",
    "libc.h"
];

/// Each built-in header with the SDK's names that lead to it, apart by spaces.
const STAND_INS: [(&str, &str); 4] = [
    (
        "cuda_api.h",
        "builtin_types.h cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h
         device_atomic_functions.h device_functions.h device_launch_parameters.h driver_types.h
         math_functions.h vector_functions.h vector_types.h",
    ),
    (
        "hip_api.h",
        "hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h hip/hip_version.h",
    ),
    ("half.h", "cuda_fp16.h hip/hip_fp16.h"),
    (
        "groups.h",
        "cooperative_groups.h cooperative_groups/reduce.h hip/hip_cooperative_groups.h",
    ),
];

/// Headers that count only where no other folder has them. The vendors' compilers take `omp.h` from
/// the host's, and clang's CUDA wrapper includes a header of cuRAND only to hide its declarations.
const FALLBACKS: [(&str, &str); 2] = [
    ("omp.h", "#include <__wavelens/openmp.h>\n"),
    ("curand_mtgp32_kernel.h", ""),
];

/// Where one compilation gets the declarations of CUDA or HIP.
pub struct Headers {
    /// Whose SDK would serve. CUDA for AMDGPU and HIP for NVPTX have only the built-in headers.
    pub vendor: Option<&'static Vendor>,
    pub sdk: Option<Sdk>,
    is_nvptx: bool,
}

impl Headers {
    pub fn choose(platform: &Platform, settings: &Settings, warn: &dyn Fn(&str)) -> Result<Self> {
        let (cuda_path, rocm_path) = (settings.cuda_path.as_deref(), settings.rocm_path.as_deref());
        let (vendor, named) = match (platform.language, platform.is_nvptx) {
            (Language::Cuda, true) => (Some(&CUDA), cuda_path),
            (Language::Hip, false) => (Some(&ROCM), rocm_path),
            // Some projects keep HIP in `.cu` files.
            (Language::Cuda, false) if rocm_path.is_some() => (Some(&ROCM), rocm_path),
            _ => (None, None),
        };
        let sdk = vendor.map(|vendor| vendor.find(named, settings, warn));
        Ok(Self {
            vendor,
            sdk: sdk.transpose()?.flatten(),
            is_nvptx: platform.is_nvptx,
        })
    }

    /// Writes ours into `scratch`.
    pub fn unpack(&self, scratch: &Scratch, settings: &Settings) -> io::Result<()> {
        let prelude = match (&self.sdk, self.is_nvptx) {
            (None, _) => "builtins.h",
            (Some(_), true) => "nvcc.h",
            (Some(_), false) => "hipcc.h",
        };
        scratch.write(PRELUDE, inclusion(prelude, settings).as_bytes())?;
        for (name, text) in HEADERS {
            scratch.write(format!("include/__wavelens/{name}"), text.as_bytes())?;
        }
        for (name, text) in FALLBACKS {
            scratch.write(format!("fallback/{name}"), text.as_bytes())?;
        }
        for (name, aliases) in STAND_INS.into_iter().filter(|_| self.sdk.is_none()) {
            let text = inclusion(name, settings);
            for alias in aliases.split_ascii_whitespace() {
                scratch.write(format!("include/{alias}"), text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// The flags that bring them in. They go before the user's include folders.
    pub fn flags(&self, scratch: &Path, settings: &Settings) -> Vec<OsString> {
        let renaming = [scratch.as_os_str(), OsStr::new(SHOWN_FOLDER)].join(OsStr::new("="));
        let mut flags = vec![[OsStr::new("-fdebug-prefix-map="), &renaming].join(OsStr::new(""))];
        let mut add = |flag: &str, path: PathBuf| flags.extend([flag.into(), path.into()]);

        // The built-in headers cannot be mixed with an SDK's, so they hide one that `-I` leads to.
        let has_sdk = |it: &PathBuf| [CUDA, ROCM].iter().any(|sdk| it.join(sdk.marker).is_file());
        let hides_sdk = self.sdk.is_none() && settings.includes.iter().any(has_sdk);
        add(
            if hides_sdk { "-I" } else { "-isystem" },
            scratch.join("include"),
        );
        for folder in self.sdk.iter().flat_map(|sdk| &sdk.folders) {
            // The C++ library's headers look for the C library's in the folders after their own.
            let has_libc = folder.join("stdlib.h").is_file();
            add(
                if has_libc { "-idirafter" } else { "-isystem" },
                folder.clone(),
            );
        }
        add("-idirafter", scratch.join("fallback"));
        add("-include", scratch.join(PRELUDE));

        // The version decides which function a launch calls, and which of its headers clang adds.
        match self.sdk.as_ref().map(|sdk| sdk.version) {
            Some(version) if self.is_nvptx => {
                let (major, minor) = version.min(NEWEST_NAMED_CUDA);
                flags.push("-Xclang".into());
                flags.push(format!("-target-sdk-version={major}.{minor}").into());
            }
            Some((major, minor)) => flags.push(format!("--hip-version={major}.{minor}.0").into()),
            None => {}
        }
        flags
    }

    /// What to do about `complaint`, if the headers may be its cause.
    pub fn help(&self, complaint: &str) -> Option<String> {
        let missing = complaint.lines().find_map(|line| {
            let (_, rest) = line.split_once("fatal error: '")?;
            rest.strip_suffix("' file not found")
        });
        let with_include = "If it is the project's or a library's, pass its folder with `-I`";
        let Some(vendor) = self.vendor else {
            return missing.map(|header| format!("`{header}` was not found. {with_include}"));
        };
        let (name, flag) = (vendor.name, vendor.flag);
        let get = format!("{}. Then pass `{flag} DIR`", vendor.installation);
        match (&self.sdk, missing) {
            (Some(sdk), Some(header)) => Some(format!(
                "`{header}` is not among the {name} headers in {}. If it is part of the SDK, install \
                 that part. {with_include}",
                sdk.folders[0].display()
            )),
            (Some(sdk), None) => Some(format!(
                "this was with the headers of {name} {}.{}, in {}. `{flag}` names others, and \
                 `--no-sdk` takes the built-in ones",
                sdk.version.0,
                sdk.version.1,
                sdk.folders[0].display()
            )),
            (None, Some(header)) => Some(format!(
                "`{header}` is not among the built-in headers, and no {name} SDK is in use. \
                 {with_include}. If it is the SDK's, {get}"
            )),
            (None, None) => {
                let signs = [
                    "undeclared",
                    "unknown type",
                    "no member",
                    "no matching",
                    "no template",
                ];
                signs.iter().any(|it| complaint.contains(it)).then(|| {
                    format!(
                        "the built-in headers declare only part of {name}'s. For the rest, {get}"
                    )
                })
            }
        }
    }
}

/// The text that includes our header `name`, hidden from the user's macros such as `N` or `T`.
///
/// The vendor's compiler includes less than clang does, so such a macro meets no parameter of that
/// name there. The macros that headers test all have an underscore, but for `NDEBUG`.
fn inclusion(name: &str, settings: &Settings) -> String {
    let is_plain = |it: &&str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric());
    let mut text = format!("#include <__wavelens/{name}>\n");
    for name in settings.macro_names().filter(is_plain) {
        if name != "NDEBUG" {
            text = format!(
                "#pragma push_macro(\"{name}\")\n#undef {name}\n{text}#pragma pop_macro(\"{name}\")\n"
            );
        }
    }
    text
}
