//! Takes from a compiler's command line what bears on the meaning of its file.
//!
//! A command may come from a stranger. So each flag that is kept is on a list here, and is spelt
//! anew: none can load a plug-in, run a program or write a file.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use wavelens_report::files::read_source;

use super::paths::shortest;
use crate::{Language, Settings};

/// Options files can name each other, in a circle too.
const MAX_OPTIONS_FILES: usize = 64;

/// What nvcc's `-arch=all` is checked for: the generations that CUDA 12 and 13 both compile for.
const ALL_ARCHITECTURES: &str = "sm_75,sm_80,sm_90";

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Include,
    SystemInclude,
    /// A path for clang's own flag of this name.
    Path(&'static str),
    Define,
    Undefine,
    Standard,
    Language,
    Processor,
    Relocatable,
    OptionsFile,
    /// Flags for the host's compiler, whose preprocessor nvcc uses for the device too.
    HostFlags,
    Sdk,
    Ignored,
}

/// The flags that take a value, as nvcc, hipcc and clang spell them. The value follows a space or
/// `=`, or directly if the flag has one letter or is clang's for a path.
const WITH_VALUE: [(&str, Meaning); 15] = [
    ("-I --include-path --include-directory", Meaning::Include),
    ("-isystem --system-include", Meaning::SystemInclude),
    ("-iquote", Meaning::Path("-iquote")),
    ("-idirafter", Meaning::Path("-idirafter")),
    (
        "-include --include --pre-include",
        Meaning::Path("-include"),
    ),
    ("-imacros", Meaning::Path("-imacros")),
    ("-D --define-macro", Meaning::Define),
    ("-U --undefine-macro", Meaning::Undefine),
    ("-std --std -cl-std", Meaning::Standard),
    ("-x --x --language", Meaning::Language),
    (
        "-arch --gpu-architecture -gencode --generate-code --offload-arch --cuda-gpu-arch \
         --amdgpu-target -mcpu -march",
        Meaning::Processor,
    ),
    ("-rdc --relocatable-device-code", Meaning::Relocatable),
    ("-optf --options-file", Meaning::OptionsFile),
    (
        "-Xcompiler --compiler-options -Xpreprocessor",
        Meaning::HostFlags,
    ),
    ("--cuda-path --rocm-path --hip-path", Meaning::Sdk),
];

/// Other flags whose value is the next word, which must not be taken for a flag itself.
const IGNORED_WITH_VALUE: &str = "-o -MF -MT -MQ -MJ -Xclang -mllvm -Xarch_host -Xassembler -Xlinker \
    -Xptxas -Xnvlink -Xfatbin -Xcudafe -Xcuda-ptxas -Xoffload-linker --ptxas-options \
    --linker-options --nvlink-options -ccbin --compiler-bindir -include-pch -isysroot";

/// Flags without a value, and what clang gets for them.
const SWITCHES: [(&str, &str); 13] = [
    ("-fgpu-rdc -fcuda-rdc -dc --device-c", "-fgpu-rdc"),
    (
        "--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda",
        "-D__CUDACC_EXTENDED_LAMBDA__",
    ),
    (
        "--expt-relaxed-constexpr -expt-relaxed-constexpr",
        "-D__CUDACC_RELAXED_CONSTEXPR__",
    ),
    ("-mwavefrontsize64", "-mwavefrontsize64"),
    ("-mno-wavefrontsize64", "-mno-wavefrontsize64"),
    ("-funsigned-char", "-funsigned-char"),
    ("-fsigned-char", "-fsigned-char"),
    ("-fms-extensions", "-fms-extensions"),
    ("-fgpu-allow-device-init", "-fgpu-allow-device-init"),
    ("-fgpu-defer-diag", "-fgpu-defer-diag"),
    ("-cl-fast-relaxed-math", "-cl-fast-relaxed-math"),
    (
        "-cl-single-precision-constant",
        "-cl-single-precision-constant",
    ),
    ("-cl-uniform-work-group-size", "-cl-uniform-work-group-size"),
];

/// What a command line says about its file.
#[derive(Debug, Default)]
pub struct Flags {
    pub settings: Settings,
    pub cpus: Vec<String>,
    /// The words that had no effect.
    pub dropped: Vec<String>,
}

impl Flags {
    /// Reads `words`, whose paths start from `folder`. In nvcc's flags, commas part several values.
    pub fn read(words: Vec<String>, folder: &Path, is_nvcc: bool) -> Result<Self> {
        let (mut flags, mut words) = (Self::default(), VecDeque::from(words));
        let mut options_files = 0;
        while let Some(word) = words.pop_front() {
            if let Some((_, flag)) = SWITCHES.iter().find(|it| lists(it.0, &word)) {
                flags.settings.build_flags.push(flag.into());
                continue;
            }
            let Some((meaning, value)) = classify(&word) else {
                flags.dropped.push(word);
                continue;
            };
            let value = value.map(str::to_owned).or_else(|| words.pop_front());
            let value = value.unwrap_or_default();
            let is_list = meaning == Meaning::HostFlags || (is_nvcc && !word.starts_with('@'));
            let (mut inserted, mut of_host) = (Vec::new(), Vec::new());
            for value in if is_list {
                split_list(&value)
            } else {
                vec![value]
            } {
                match meaning {
                    Meaning::OptionsFile => {
                        options_files += 1;
                        ensure!(
                            options_files <= MAX_OPTIONS_FILES,
                            "the options file {value} includes itself"
                        );
                        inserted.extend(read_options(&folder.join(&value))?);
                    }
                    Meaning::HostFlags => of_host.extend(shlex::Shlex::new(&value)),
                    _ if flags.take(meaning, &value, folder) => {}
                    _ => flags.dropped.push(word.clone()),
                }
            }
            inserted.extend(for_preprocessor(of_host));
            inserted
                .into_iter()
                .rev()
                .for_each(|it| words.push_front(it));
        }
        Ok(flags)
    }

    /// Returns whether `value` is one that `meaning` can have.
    fn take(&mut self, meaning: Meaning, value: &str, folder: &Path) -> bool {
        let path = || shortest(&folder.join(value));
        let settings = &mut self.settings;
        let mut add = |flag: String| settings.build_flags.push(flag.into());
        let is_macro = Settings::parse_definition(value).is_ok();
        let is_plain = |it: &str| {
            it.chars()
                .all(|it| it.is_ascii_alphanumeric() || "+-.:_".contains(it))
        };
        match meaning {
            Meaning::Include => settings.includes.push(path()),
            Meaning::SystemInclude => settings.system_includes.push(path()),
            Meaning::Sdk => settings.sdk_hints.push(path()),
            // Past the driver, which would take a precompiled header beside the file in its place.
            Meaning::Path(flag) => {
                let path = Path::new(".").join(path());
                let flags = [
                    "-Xclang".into(),
                    flag.into(),
                    "-Xclang".into(),
                    OsString::from(path),
                ];
                settings.build_flags.extend(flags);
            }
            Meaning::Define if is_macro => add(format!("-D{value}")),
            Meaning::Undefine if is_macro => add(format!("-U{value}")),
            Meaning::Standard if is_plain(value) && value.to_lowercase().starts_with("cl") => {
                add(format!("-cl-std={value}"));
            }
            Meaning::Standard if is_plain(value) && value.contains("++") => {
                add(format!("-std={value}"))
            }
            Meaning::Relocatable if value == "true" => add("-fgpu-rdc".to_owned()),
            Meaning::Language => {
                settings.language = match value {
                    "cu" | "cuda" => Some(Language::Cuda),
                    "hip" => Some(Language::Hip),
                    "cl" => Some(Language::OpenCl),
                    _ => None,
                };
            }
            Meaning::Processor => {
                let is_all = matches!(value, "all" | "all-major");
                let value = if is_all { ALL_ARCHITECTURES } else { value };
                // The source sees only the virtual architecture of `arch=compute_80,code=sm_86`.
                let cpus = value
                    .split(',')
                    .map(|it| it.strip_prefix("arch=").unwrap_or(it));
                let cpus = cpus.map(|it| it.replace("compute_", "sm_"));
                let is_cpu =
                    |it: &String| is_plain(it) && (it.starts_with("sm_") || it.starts_with("gfx"));
                for cpu in cpus.take_while(is_cpu) {
                    self.cpus
                        .extend(Some(cpu).filter(|it| !self.cpus.contains(it)));
                }
            }
            _ => return false,
        }
        true
    }
}

/// The macros and include folders among `words`, each joined to its flag.
fn for_preprocessor(words: Vec<String>) -> impl Iterator<Item = String> {
    let is_kept = |it: &String| ["-D", "-U", "-I"].iter().any(|flag| it.starts_with(flag));
    let mut words = words.into_iter();
    std::iter::from_fn(move || match words.find(is_kept)? {
        flag if flag.len() == 2 => Some(flag + &words.next()?),
        joined => Some(joined),
    })
}

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|it| it == name)
}

/// What the flag in `word` means, with its value if that is in the word too.
fn classify(word: &str) -> Option<(Meaning, Option<&str>)> {
    if let Some(file) = word.strip_prefix('@') {
        return Some((Meaning::OptionsFile, Some(file)));
    }
    if let Some(flags) = word.strip_prefix("-Wp,") {
        return Some((Meaning::HostFlags, Some(flags)));
    }
    if lists(IGNORED_WITH_VALUE, word) {
        return Some((Meaning::Ignored, None));
    }
    WITH_VALUE.iter().find_map(|&(names, meaning)| {
        names.split_ascii_whitespace().find_map(|name| {
            let rest = word.strip_prefix(name)?;
            let may_join = name.len() == 2 || matches!(name, "-isystem" | "-iquote" | "-idirafter");
            match rest.strip_prefix('=') {
                _ if rest.is_empty() => Some((meaning, None)),
                Some(value) => Some((meaning, Some(value))),
                None => may_join.then_some((meaning, Some(rest))),
            }
        })
    })
}

/// Splits at each comma that is not escaped, quoted or in brackets. `-gencode`'s `code=…` goes with
/// the `arch=…` before it.
fn split_list(list: &str) -> Vec<String> {
    if list.starts_with("arch=") {
        return vec![list.to_owned()];
    }
    let (mut values, mut value) = (Vec::new(), String::new());
    let (mut depth, mut is_quoted) = (0, false);
    for character in list.chars() {
        match character {
            ',' if value.ends_with('\\') => drop(value.pop()),
            ',' if depth == 0 && !is_quoted => {
                values.push(std::mem::take(&mut value));
                continue;
            }
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '"' => is_quoted = !is_quoted,
            _ => {}
        }
        value.push(character);
    }
    values.push(value);
    values
}

fn read_options(path: &Path) -> Result<Vec<String>> {
    let failed = || format!("cannot read the options file {}", path.display());
    let text = read_source(path).with_context(failed)?;
    let text = crate::text::cleaned(&text).unwrap_or(text);
    // The words of a shell end at a line feed, but not at a carriage return.
    let text = String::from_utf8_lossy(&text).replace('\r', "\n");
    shlex::split(&text)
        .context("a quote is not closed")
        .with_context(failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(command: &str, is_nvcc: bool) -> (String, Flags) {
        let flags = Flags::read(shlex::split(command).unwrap(), Path::new("/b"), is_nvcc).unwrap();
        let kept = flags.settings.build_flags.join(" ".as_ref());
        (kept.into_string().unwrap(), flags)
    }

    #[test]
    fn nvcc_has_lists_and_names_of_its_own() {
        let (kept, flags) = read(
            r#"-DA=1,B '-DC=x\,y' '-DF(a,b)=a' --include-path i,j -isystem=/s --std c++20 -rdc=true
            -gencode arch=compute_80,code=sm_86 "--generate-code=arch=compute_90a,code=[sm_90,sm_90a]"
            -arch=native -Xcompiler -fPIC,-DH -Xptxas -DP -x cu -O3 --use_fast_math"#,
            true,
        );
        assert_eq!(
            kept,
            "-DA=1 -DB -DC=x,y -DF(a,b)=a -std=c++20 -fgpu-rdc -DH"
        );
        assert_eq!(flags.cpus, ["sm_80", "sm_90a"]);
        assert_eq!(flags.settings.includes, ["/b/i", "/b/j"].map(Path::new));
        assert_eq!(flags.settings.system_includes, [Path::new("/s")]);
        assert_eq!(flags.settings.language, Some(Language::Cuda));
        assert!(
            read("-arch=all-major", true)
                .1
                .cpus
                .contains(&"sm_90".into())
        );
    }

    #[test]
    fn clang_has_no_lists_but_of_processors() {
        let (kept, flags) = read(
            "-D A=1,2 -UB -xhip --offload-arch=gfx90a:xnack-,gfx1100 -march=x86-64 \
             -Xarch_host -DHOST -Xarch_device -DDEVICE -Wp,-DC,-D,D -Xpreprocessor -DE \
             -mwavefrontsize64",
            false,
        );
        assert_eq!(kept, "-DA=1,2 -UB -DDEVICE -DC -DD -DE -mwavefrontsize64");
        assert_eq!(flags.cpus, ["gfx90a:xnack-", "gfx1100"]);
    }

    #[test]
    fn nothing_that_loads_runs_or_writes_is_kept() {
        let (kept, flags) = read(
            "-fplugin=p.so -fpass-plugin=p.so -Xclang -load -Xclang p.so -B bin --config c.cfg \
             -o out -MD -MF deps -save-temps -ftime-trace -Wp,-MD,deps -fmodules -ccbin sh \
             -Xcompiler -fplugin=p.so -mllvm -DX -D @file -std=@file --offload-arch=gfx9/../x \
             -Xclang -include-pch -Xclang a.pch -include-pch a.pch --ptxas-path=sh",
            true,
        );
        assert_eq!((kept.as_str(), flags.cpus.len()), ("", 0));
        assert_eq!(flags.settings, Settings::default());
    }
}
