//! OpenCL, CUDA and HIP, compiled by a clang on PATH.

mod headers;
mod inlining;
pub mod platform;
mod remedies;
mod survey;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use wavelens_report::files::{identity, read_source};

use self::headers::Headers;
use self::platform::{CPU_FLAGS, Platform};
use self::survey::Survey;
use crate::compiled::Compiled;
use crate::process::{self, Exec, Scratch};
use crate::tokens::has_word;
use crate::{Driver, Language, Settings, Source, tools};

const NO_SCRATCH: &str = "cannot write to the temporary folder";
/// Clang stops after 20 errors, so a file with many to remedy takes several rounds.
const MAX_REMEDIES: usize = 8;
/// The first errors say why a file failed, and the rest mostly follow from them.
const MAX_COMPLAINT_LINES: usize = 30;
/// In C, a function that is only `inline` has no body unless the optimiser inlines it.
const INLINE_KEYWORDS: [&str; 3] = ["inline", "__inline", "__inline__"];

/// One file on its way through clang.
struct Compilation<'a> {
    settings: &'a Settings,
    clang: PathBuf,
    platform: Platform,
    headers: Headers,
    path: &'a Path,
    text: &'a [u8],
    /// The texts that clang is to take in place of what the files hold.
    replaced: BTreeMap<PathBuf, Vec<u8>>,
    /// The flags that earlier attempts have shown the file to need.
    remedies: Vec<&'static str>,
    scratch: Scratch,
}

/// What clang printed, or what it complains of.
type Outcome = Result<Vec<u8>, String>;

/// Compiles `source`, the contents of the file at `path`, to LLVM IR.
pub fn compile(
    driver: &Driver,
    path: &Path,
    source: &Source,
    language: Language,
    settings: &Settings,
) -> Result<Compiled> {
    let platform = Platform::new(language, settings)?;
    let mut compilation = Compilation {
        settings,
        clang: find_clang(settings)?,
        headers: Headers::choose(&platform, settings, &|message| driver.warn(message))?,
        platform,
        path,
        text: source.text(),
        replaced: BTreeMap::new(),
        remedies: Vec::new(),
        scratch: Scratch::new().context(NO_SCRATCH)?,
    };
    if !source.is_as_saved() && !compilation.is_piped() {
        (compilation.replaced).insert(path.to_owned(), source.text().to_vec());
    }
    if language != Language::OpenCl {
        (compilation.headers.unpack(&compilation.scratch, settings)).context(NO_SCRATCH)?;
    }
    let mut compiled = Compiled::default();
    let mut module = compilation.translate()?;
    let has_no_kernel = !has_kernel(&module);
    if has_no_kernel {
        module = compilation.with_unused_functions()?.unwrap_or(module);
    }
    if driver.surveys {
        let preprocessed = compilation.run(compilation.source_command(&["-E"])?)?;
        let preprocessed = preprocessed.map_err(|complaint| compilation.failure(&complaint))?;
        let survey = Survey::new(&preprocessed, language == Language::OpenCl);
        compiled.definitions = survey.definitions(&module);
        if !has_no_kernel && compiled.definitions.iter().any(|it| survey.is_unused(it)) {
            module = compilation.with_unused_functions()?.unwrap_or(module);
            compiled.definitions = survey.definitions(&module);
        }
        (compiled.definitions).extend(survey.conditional_kernels(source.text()));
        compiled.included = survey.included();
    }
    // A `#line` can make an error name any file, so the checksum must show that clang has read it.
    let was_read = |text| module.contains_str(format!("{:x}", md5::compute(text)));
    let replaced = compilation.replaced.iter().filter(|it| was_read(it.1));
    let original = |name: &PathBuf| Some((name.clone(), compilation.original(name)?));
    compiled.texts = replaced.filter_map(|it| original(it.0)).collect();
    compiled.module = compilation.inline(module, &|name| {
        let is_assumed = |it: &crate::Assumption| it.names_function(name);
        driver.selection.names(name) || settings.assumptions.iter().any(is_assumed)
    })?;
    compiled.system_folders = compilation.system_folders();
    Ok(compiled)
}

fn find_clang(settings: &Settings) -> Result<PathBuf> {
    let from_environment = || std::env::var_os("WAVELENS_CLANG").filter(|it| !it.is_empty());
    if let Some(chosen) = (settings.clang.clone()).or_else(|| Some(from_environment()?.into())) {
        return Ok(chosen);
    }
    let releases = tools::releases_of("clang");
    let plain = releases.iter().find(|(version, _)| version.is_none());
    let (_, clang) = plain.or(releases.first()).context(
        "that takes `clang` or `clang-N`, and neither is on PATH. Install one, name one with `--clang`, or pass LLVM IR",
    )?;
    Ok(clang.clone())
}

/// Older releases mark NVPTX's kernels in metadata, and not by their calling convention.
fn has_kernel(module: &[u8]) -> bool {
    [
        "amdgpu_kernel ",
        "ptx_kernel ",
        "spir_kernel ",
        "!\"kernel\", i32 1",
    ]
    .iter()
    .any(|mark| module.contains_str(mark))
}

impl Settings {
    /// The flags for clang that are text, each before those that it overrides.
    fn flags_from_last(&self) -> impl Iterator<Item = &str> {
        let flags = self.build_flags.iter().chain(&self.flags);
        flags.rev().filter_map(|flag| flag.to_str())
    }

    fn last_flag(&self, prefix: &str) -> Option<&str> {
        (self.flags_from_last()).find_map(|flag| flag.strip_prefix(prefix))
    }

    /// The names of the macros that the user defines.
    fn macro_names(&self) -> impl Iterator<Item = &str> {
        let of_flags = self
            .flags_from_last()
            .filter_map(|it| it.strip_prefix("-D"));
        let definitions = self.definitions.iter().map(String::as_str).chain(of_flags);
        definitions.filter_map(|it| it.split(['=', '(']).next())
    }

    fn optimizes(&self) -> bool {
        self.last_flag("-O").is_some_and(|level| level != "0")
    }
}

impl Compilation<'_> {
    /// The `-isystem` folders of the project's own, and the others. A build may mark its own headers
    /// as system ones, to be rid of their warnings.
    fn system_includes(&self) -> (Vec<&PathBuf>, Vec<&PathBuf>) {
        let root = self.settings.project_root.as_deref();
        let project = identity(root.unwrap_or(Path::new(".")));
        let of_sdk = self.headers.sdk.iter().flat_map(|sdk| &sdk.folders);
        let of_sdk: Vec<_> = of_sdk.map(|it| identity(it)).collect();
        let file = identity(self.path);
        self.settings.system_includes.iter().partition(|folder| {
            let folder = identity(folder);
            !of_sdk.iter().any(|it| folder.starts_with(it))
                && (folder.starts_with(&project) || file.starts_with(&folder))
        })
    }

    /// The folders of code that is not the user's.
    fn system_folders(&self) -> Vec<PathBuf> {
        let of_sdk = self.headers.sdk.iter().flat_map(|sdk| &sdk.folders);
        let of_sdk = of_sdk.filter(|it| !identity(self.path).starts_with(identity(it)));
        of_sdk.chain(self.system_includes().1).cloned().collect()
    }

    fn translate(&mut self) -> Result<Vec<u8>> {
        let mut outcome = match self.platform.is_opencl() {
            true => self.translate_opencl()?,
            false => self.translate_with(&[])?,
        };
        for _ in 0..MAX_REMEDIES {
            match &outcome {
                Err(complaint) if !self.platform.is_opencl() && self.remedy(complaint) => {
                    outcome = self.translate_with(&[])?
                }
                _ => break,
            }
        }
        outcome.map_err(|complaint| self.failure(&complaint))
    }

    /// An OpenCL file does not say which version it is written in, so both are tried. One that asks
    /// whether there are subgroups would lose its code for them under the older.
    fn translate_opencl(&mut self) -> Result<Outcome> {
        if self.settings.last_flag("-cl-std=").is_some() {
            return self.translate_with(&[]);
        }
        let mut versions = [vec![], vec!["-cl-std=CL2.0", "-Xclang", "-cl-ext=+all"]];
        if has_word(self.text, &["cl_khr_subgroups"]) {
            versions.reverse();
        }
        let mut complaints = Vec::new();
        for flags in versions {
            self.remedies = flags;
            match self.translate_with(&[])? {
                Err(complaint) => complaints.push(complaint),
                module => return Ok(module),
            }
        }
        let fewest = (complaints.into_iter()).min_by_key(|it| it.matches("error:").count());
        Ok(Err(fewest.unwrap_or_default()))
    }

    /// Changes the flags or the text so that an error in `complaint` goes, if nvcc would not have
    /// it. Returns whether anything has changed.
    fn remedy(&mut self, complaint: &str) -> bool {
        let mut has_changed = self.remedies.is_empty() && remedies::launches_from_device(complaint);
        for remedy in remedies::for_errors(complaint) {
            let known = self.replaced.get(&remedy.path).cloned();
            if let Some(mut text) = known.or_else(|| self.original(&remedy.path))
                && remedy.apply(&mut text)
            {
                self.replaced.insert(remedy.path, text);
                has_changed = true;
            }
        }
        if has_changed {
            self.remedies = remedies::FLAGS.to_vec();
        }
        has_changed
    }

    /// The text of the file that clang calls `name`, without any remedy.
    fn original(&self, name: &Path) -> Option<Vec<u8>> {
        match name == self.path || name == Path::new("<stdin>") {
            true => Some(self.text.to_vec()),
            false => read_source(name),
        }
    }

    /// The module with the functions that nothing calls, as all in a library's header are.
    fn with_unused_functions(&self) -> Result<Option<Vec<u8>>> {
        let flags = match self.platform.is_opencl() {
            true => &[
                "-femit-all-decls",
                "-Uinline",
                "-Dinline=__attribute__((used))",
            ][..],
            false => &["-include", "__wavelens/keep.h"],
        };
        // A member that is never used need not be valid. The survey then lists what has no code.
        Ok(self.translate_with(flags)?.ok())
    }

    fn translate_with(&self, extra: &[&str]) -> Result<Outcome> {
        let mut flags = vec!["-S", "-emit-llvm", "-g", "-fdebug-compilation-dir=."];
        // Only this version records the checksums that let a report quote the headers.
        flags.extend(["-Xclang", "-dwarf-version=5"]);
        if !self.settings.optimizes() {
            flags.extend(["-Xclang", "-disable-O0-optnone"]);
        }
        self.run(self.source_command(&[&flags, extra].concat())?)
    }

    fn source_command(&self, action: &[&str]) -> Result<Exec> {
        let settings = self.settings;
        let mut command = self.command().args(self.platform.source_flags());
        if !self.platform.is_opencl() {
            command = command.args(self.headers.flags(self.scratch.path(), settings));
        } else if !(settings.last_flag("-cl-std=")).is_some_and(|it| it.contains("++")) {
            command = command.args(INLINE_KEYWORDS.map(|keyword| format!("-D{keyword}=")));
            // A driver defines this as its device's version, which is no older than the language's.
            command = command.arg("-D__OPENCL_VERSION__=__OPENCL_C_VERSION__");
        }
        command = command.args(&self.remedies).args(action);
        let (own, others) = self.system_includes();
        let includes = settings.includes.iter().chain(own).collect();
        for (flag, folders) in [("-I", includes), ("-isystem", others)] {
            for folder in folders {
                command = command.arg(flag).arg(as_operand(folder));
            }
        }
        let is_cpu = |it: &OsString| {
            CPU_FLAGS
                .iter()
                .any(|flag| it.to_string_lossy().starts_with(flag))
        };
        let command = command
            .args(&settings.build_flags)
            .args((settings.definitions.iter()).map(|definition| format!("-D{definition}")))
            .args(settings.flags.iter().filter(|flag| !is_cpu(flag)));
        self.add_files(command)
    }

    fn is_piped(&self) -> bool {
        self.path == Path::new("-") || !self.path.is_file()
    }

    /// Names the file in `command`, and the texts that stand in for files.
    fn add_files(&self, mut command: Exec) -> Result<Exec> {
        let stdin = Path::new("<stdin>");
        let files = self.replaced.iter().filter(|it| it.0 != stdin);
        for (number, (path, text)) in files.enumerate() {
            let copy = (self.scratch.write(format!("source{number}"), text)).context(NO_SCRATCH)?;
            let both = [as_operand(path).as_os_str(), copy.as_os_str()].join(OsStr::new(";"));
            command = command
                .args(["-Xclang", "-remap-file", "-Xclang"])
                .arg(both);
        }
        if self.is_piped() {
            let text = self.replaced.get(stdin).map_or(self.text, Vec::as_slice);
            return Ok(command.arg("-").stdin(text.to_vec()));
        }
        let path = as_operand(self.path);
        // Clang passes the last part of the path on to itself, where `@name` would read flags.
        let name = self.path.file_name().unwrap_or_default();
        Ok(match name.as_encoded_bytes().starts_with(b"@") {
            true => command.arg("-include").arg(path).arg("-"),
            false => command.arg(path),
        })
    }

    /// Has clang inline what [`inlining::mark`] picks, and nothing more.
    fn inline(&self, module: Vec<u8>, is_named: &dyn Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let Some(marked) = inlining::mark(&module, is_named, self.settings.optimizes()) else {
            return Ok(module);
        };
        let command =
            (self.command().args(["-S", "-emit-llvm"])).args(self.platform.module_flags());
        self.run(command.arg("-").stdin(marked))?
            .map_err(|complaint| self.failure(&complaint))
    }

    fn command(&self) -> Exec {
        process::command(&self.clang)
            // Unlike `-w`, this lets through what the vendors' compilers only warn of, such as
            // `register` or a pointer of another type.
            .args(["-o", "-", "-O0", "-Wno-everything"])
            .args(["-fno-discard-value-names", "-fno-crash-diagnostics"])
    }

    fn run(&self, command: Exec) -> Result<Outcome> {
        let clang = self.clang.display();
        let output = process::run(command, tools::COMPILE_TIME);
        let output = output.with_context(|| format!("cannot run {clang}"))?;
        if output.success() {
            ensure!(!output.stdout.is_empty(), "{clang} printed no module");
            return Ok(Ok(output.stdout));
        }
        let complaint = output.stderr_str();
        if complaint.trim().is_empty() {
            bail!("{clang} ended with {}", output.exit_status);
        }
        Ok(Err(complaint))
    }

    fn failure(&self, complaint: &str) -> anyhow::Error {
        let folder = self.scratch.path().to_string_lossy();
        let complaint = (complaint.trim_end()).replace(&*folder, headers::SHOWN_FOLDER);
        let mut lines: Vec<_> = complaint.lines().collect();
        // The lines before the first error say which file includes which, and can be many.
        let first_error = lines.iter().position(|line| line.contains("error: "));
        let shown = first_error.unwrap_or(0) + MAX_COMPLAINT_LINES;
        let omission = format!("… and {} more lines", lines.len().saturating_sub(shown));
        if lines.len() > shown + 1 {
            lines.splice(shown.., [omission.as_str()]);
        }
        let help = missing_macro(&complaint).or_else(|| self.headers.help(&complaint));
        let help = help.map_or(String::new(), |help| format!("\nhelp: {help}"));
        let name = self.clang.file_name().unwrap_or_default();
        anyhow!("{} says:\n{}{help}", name.display(), lines.join("\n"))
    }
}

/// What to do if the first error is about a name that looks like a macro of the build's.
fn missing_macro(complaint: &str) -> Option<String> {
    let (_, first) = complaint.split_once("error: ")?;
    let (name, _) = (first.strip_prefix("use of undeclared identifier '")?).split_once('\'')?;
    let is_vendors = ["CU", "HIP", "ROC", "_"]
        .iter()
        .any(|it| name.starts_with(it));
    (!is_vendors && !name.contains(char::is_lowercase)).then(|| {
        format!("if the build defines `{name}`, pass it with `-D`, or list its values in `define-sets` of wavelens.toml")
    })
}

/// `path`, spelt so that clang takes it neither for a flag nor for a file of flags.
fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes().first() {
        Some(b'-' | b'@') => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
