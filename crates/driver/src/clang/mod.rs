//! OpenCL, CUDA and HIP, compiled by a clang on PATH.

mod arguments;
mod headers;
pub mod launches;
pub mod platform;
mod remedies;
mod survey;
mod unused;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::{ByteSlice, ByteVec};
use wavelens_report::files::{identity, read_source};

use self::headers::Headers;
use self::launches::SourceLaunches;
use self::platform::Platform;
use self::survey::qualifiers;
use crate::compiled::{Compiled, Definition, Kind};
use crate::process::{self, Exec, Scratch};
use crate::tokens::has_word;
use crate::{Driver, Language, Settings, Source, tools};

const NO_SCRATCH: &str = "cannot write to the temporary folder";
/// Clang stops after 20 errors, so a file with many to remedy takes several rounds.
const MAX_REMEDIES: usize = 8;
/// The first errors say why a file failed, and the rest mostly follow from them.
const MAX_COMPLAINT_LINES: usize = 30;
/// The file in the scratch folder in which clang lists the headers that are not system ones.
const HEADER_LIST: &str = "headers.txt";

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
    /// Whether clang is to emit the functions of the file that nothing calls.
    keeps_unused: bool,
    /// Whether clang is to report the [`qualifiers`] that it sees.
    surveys: bool,
    scratch: Scratch,
}

/// What clang printed in a run that succeeded.
struct Output {
    module: Vec<u8>,
    diagnostics: String,
}

/// What clang printed, or what it complains of.
type Outcome = Result<Output, String>;

/// Compiles `source`, the contents of the file at `path`, to LLVM IR.
///
/// Clang reads the file once, unless that fails and other flags or a remedy may help, or unless the
/// flags ask for optimisation and the survey finds a function unused.
pub fn compile(
    driver: &Driver,
    path: &Path,
    source: &Source,
    language: Language,
    settings: &Settings,
) -> Result<Compiled> {
    let platform = Platform::new(language, settings)?;
    // A file without a kernel is a library, and has only unused functions to show.
    let is_library = !has_kernel(source.text(), language);
    let mut compilation = Compilation {
        settings,
        clang: find_clang(settings)?,
        headers: Headers::choose(&platform, settings, &|message| driver.warn(message))?,
        platform,
        path,
        text: source.text(),
        replaced: BTreeMap::new(),
        remedies: Vec::new(),
        // The optimiser would keep a copy of each function that it has inlined.
        keeps_unused: is_library || (driver.keeps_unused && !settings.optimizes()),
        surveys: driver.surveys,
        scratch: Scratch::new().context(NO_SCRATCH)?,
    };
    if !source.is_as_saved() && !compilation.is_piped() {
        (compilation.replaced).insert(path.to_owned(), source.text().to_vec());
    }
    if language != Language::OpenCl {
        (compilation.headers.unpack(&compilation.scratch, settings)).context(NO_SCRATCH)?;
    }
    let mut compiled = compilation.compile()?;
    let main = compilation.main_name();
    let is_unused =
        |it: &Definition| it.kind == Kind::DeviceFunction && !it.is_compiled && it.path == main;
    if driver.keeps_unused
        && settings.optimizes()
        && !is_library
        && compiled.definitions.iter().any(is_unused)
    {
        compilation.keeps_unused = true;
        compiled = compilation.compile()?;
    }
    let mut module = std::mem::take(&mut compiled.module);
    if compilation.keeps_unused && !is_library {
        module = unused::unmark_called(module);
    }
    // A `#line` can make an error name any file, so the checksum must show that clang has read it.
    let was_read = |text| module.contains_str(format!("{:x}", md5::compute(text)));
    let replaced = compilation.replaced.iter().filter(|it| was_read(it.1));
    let original = |name: &PathBuf| Some((name.clone(), compilation.original(name)?));
    compiled.texts = replaced.filter_map(|it| original(it.0)).collect();
    compiled.module = module;
    compiled.system_folders = compilation.system_folders();
    if language != Language::OpenCl {
        compiled.launches = compilation.launches(&compiled.included);
    }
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

/// Whether `text` itself spells out a kernel's qualifier.
fn has_kernel(text: &[u8], language: Language) -> bool {
    match language {
        Language::OpenCl => has_word(text, &["kernel", "__kernel"]),
        _ => has_word(text, &["__global__"]),
    }
}

impl Compilation<'_> {
    /// The module, and what clang has read for it.
    fn compile(&mut self) -> Result<Compiled> {
        let output = self.translate()?;
        let included = self.included()?;
        let definitions = self.surveys.then(|| self.survey(&included, &output));
        Ok(Compiled {
            module: output.module,
            included,
            definitions: definitions.unwrap_or_default(),
            ..Compiled::default()
        })
    }

    fn translate(&mut self) -> Result<Output> {
        let translate = match self.platform.is_opencl() {
            true => Self::translate_opencl,
            false => Self::translate_with_remedies,
        };
        let mut outcome = translate(self)?;
        while self.surveys && self.disarm_pragmas()? {
            outcome = translate(self)?;
        }
        // A member that is never used need not be valid. The survey then lists what has no code.
        let may_be_unused = |complaint: &String| !complaint.contains("' file not found");
        if self.keeps_unused && outcome.as_ref().is_err_and(may_be_unused) {
            self.keeps_unused = false;
            outcome = translate(self)?;
        }
        outcome.map_err(|complaint| self.failure(&complaint))
    }

    fn translate_with_remedies(&mut self) -> Result<Outcome> {
        let mut outcome = self.translate_once()?;
        for _ in 0..MAX_REMEDIES {
            match &outcome {
                Err(complaint) if self.remedy(complaint) => outcome = self.translate_once()?,
                _ => break,
            }
        }
        Ok(outcome)
    }

    /// An OpenCL file does not say which version it is written in, so both are tried. One that asks
    /// whether there are subgroups would lose its code for them under the older.
    fn translate_opencl(&mut self) -> Result<Outcome> {
        if self.settings.last_flag("-cl-std=").is_some() {
            return self.translate_once();
        }
        let mut versions = [vec![], vec!["-cl-std=CL2.0", "-Xclang", "-cl-ext=+all"]];
        if has_word(self.text, &["cl_khr_subgroups"]) {
            versions.reverse();
        }
        let mut complaints = Vec::new();
        for flags in versions {
            self.remedies = flags;
            match self.translate_once()? {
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

    /// Replaces each file of the last run that has a pragma about the warning which the survey
    /// reads. Returns whether there was any.
    fn disarm_pragmas(&mut self) -> Result<bool> {
        let main = match self.is_piped() {
            true => self.main_name(),
            false => self.path.to_owned(),
        };
        let mut has_changed = false;
        for path in [main].into_iter().chain(self.included()?) {
            if let Some(text) = self.text_of(&path).and_then(qualifiers::without_pragmas) {
                self.replaced.insert(path, text);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// The text that clang gets for the file that it calls `name`.
    fn text_of(&self, name: &Path) -> Option<Vec<u8>> {
        let is_main = name == self.main_name() && !self.is_piped();
        let name = if is_main { self.path } else { name };
        (self.replaced.get(name).cloned()).or_else(|| self.original(name))
    }

    /// The text of the file that clang calls `name`, without any remedy.
    fn original(&self, name: &Path) -> Option<Vec<u8>> {
        match name == self.path || name == Path::new("<stdin>") {
            true => Some(self.text.to_vec()),
            false => read_source(name),
        }
    }

    fn translate_once(&self) -> Result<Outcome> {
        let mut flags = vec!["-S", "-emit-llvm", "-g", "-fdebug-compilation-dir=."];
        // Only this version records the checksums that let a report quote the headers.
        flags.extend(["-Xclang", "-dwarf-version=5"]);
        if !self.settings.optimizes() {
            flags.extend(["-Xclang", "-disable-O0-optnone"]);
        }
        flags.extend(["-Xclang", "-header-include-file", "-Xclang"]);
        let mut flags: Vec<_> = flags.into_iter().map(OsString::from).collect();
        let write = |name, text: &str| {
            self.scratch
                .write(name, text.as_bytes())
                .context(NO_SCRATCH)
        };
        // Clang appends to the list, so each attempt empties it.
        flags.push(write(HEADER_LIST, "")?.into());
        for (is_wanted, name, text) in [
            (self.keeps_unused, "unused.h", unused::HEADER),
            (self.surveys, "qualifiers.h", qualifiers::HEADER),
        ] {
            if is_wanted {
                flags.extend(["-include".into(), write(name, text)?.into()]);
            }
        }
        self.run(self.source_command(&flags)?)
    }

    /// The user's headers that the last run has read, as clang names them.
    fn included(&self) -> Result<Vec<PathBuf>> {
        let list = std::fs::read(self.scratch.path().join(HEADER_LIST));
        let list = list.context("cannot read clang's list of headers")?;
        let unescaped = |line: &[u8]| line.replace("\\\\", "\\").replace("\\\"", "\"");
        let paths = list.lines().map(|it| unescaped(it).into_path_buf_lossy());
        let paths: BTreeSet<_> = paths
            .filter(|it| !it.starts_with(self.scratch.path()))
            .collect();
        Ok(paths.into_iter().collect())
    }

    /// The kernels and the device functions of the file and of the headers that it has `included`.
    fn survey(&self, included: &[PathBuf], output: &Output) -> Vec<Definition> {
        let main = self.main_name();
        survey::definitions(&survey::Run {
            is_opencl: self.platform.is_opencl(),
            files: [&main]
                .into_iter()
                .chain(included)
                .map(PathBuf::as_path)
                .collect(),
            read: &|name| self.text_of(name),
            diagnostics: &output.diagnostics,
            module: &output.module,
        })
    }

    /// The launches in the file and in the headers that it has `included`.
    fn launches(&self, included: &[PathBuf]) -> SourceLaunches {
        let headers = included
            .iter()
            .filter(|it| identity(it) != identity(self.path));
        let names = [self.path].into_iter().chain(headers.map(PathBuf::as_path));
        let files: Option<Vec<_>> = names
            .map(|it| Some((it.to_owned(), self.original(it)?)))
            .collect();
        files.map_or_else(SourceLaunches::default, |it| {
            SourceLaunches::read(&it, self.settings)
        })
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
        let diagnostics = output.stderr_str();
        if output.success() {
            ensure!(!output.stdout.is_empty(), "{clang} printed no module");
            let module = output.stdout;
            return Ok(Ok(Output {
                module,
                diagnostics,
            }));
        }
        let complaint = qualifiers::without_uses(&diagnostics);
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
