//! OpenCL, CUDA and HIP, compiled by a clang on PATH.

mod headers;
mod inlining;
mod platform;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::platform::Platform;
use super::{Language, Selection, Source, tools};
use crate::assume::AssumeArgs;

// The options for sources that are compiled first.
#[derive(clap::Args)]
pub struct CompileArgs {
    /// The language of the files, whatever their extensions
    #[arg(long, value_enum)]
    pub language: Option<Language>,

    /// Look for included files in this folder too (may be repeated)
    #[arg(short = 'I', value_name = "FOLDER")]
    pub includes: Vec<PathBuf>,

    /// Define a macro (may be repeated)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = parse_definition)]
    pub definitions: Vec<String>,

    /// The clang to use [default: $WAVELENS_CLANG, else `clang`, else the newest `clang-N`]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,

    /// More flags for the compiler
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<OsString>,
}

fn parse_definition(definition: &str) -> Result<String, &'static str> {
    let starts_as_name = definition.starts_with(|it: char| it.is_alphabetic() || "_$".contains(it));
    let definition = starts_as_name.then(|| definition.to_owned());
    definition.ok_or("it must start with the name of a macro")
}

/// One file on its way through clang.
struct Compilation<'a> {
    args: &'a CompileArgs,
    clang: PathBuf,
    platform: Platform,
    path: &'a Path,
    text: &'a [u8],
    is_as_saved: bool,
    /// Holds the built-in headers.
    folder: tempfile::TempDir,
}

impl CompileArgs {
    /// Compiles `source`, the contents of the file at `path`, to LLVM IR.
    pub fn compile(
        &self,
        path: &Path,
        source: &Source,
        language: Language,
        selection: &Selection,
        assume: &AssumeArgs,
    ) -> Result<Source> {
        let compile = || -> Result<_> {
            let compilation = Compilation {
                args: self,
                clang: self.clang()?,
                platform: Platform::new(language, selection)?,
                path,
                text: source.text(),
                is_as_saved: source.is_as_saved(),
                folder: headers::unpack().context("cannot write to the temporary folder")?,
            };
            let is_named = |name: &[u8]| selection.names(name) || assume.names_function(name);
            compilation.inline(compilation.translate()?, &is_named)
        };
        let module = compile().with_context(|| format!("cannot compile {}", source.name()))?;
        Ok(Source::compiled(path, module, Some(source.text().to_vec())))
    }

    fn clang(&self) -> Result<PathBuf> {
        let from_environment = || std::env::var_os("WAVELENS_CLANG").filter(|it| !it.is_empty());
        if let Some(chosen) = self
            .clang
            .clone()
            .or_else(|| Some(from_environment()?.into()))
        {
            return Ok(chosen);
        }
        let releases = tools::releases_of("clang");
        let plain = releases.iter().find(|(version, _)| version.is_none());
        let (_, clang) = plain.or(releases.first()).context(
            "that takes `clang` or `clang-N`, and neither is on PATH. Install one, name one with `--clang`, or pass LLVM IR",
        )?;
        Ok(clang.clone())
    }

    fn last_flag(&self, prefix: &str) -> Option<&str> {
        let mut flags = self.flags.iter().rev().filter_map(|flag| flag.to_str());
        flags.find_map(|flag| flag.strip_prefix(prefix))
    }

    fn optimizes(&self) -> bool {
        self.last_flag("-O").is_some_and(|level| level != "0")
    }
}

impl Compilation<'_> {
    fn translate(&self) -> Result<Vec<u8>> {
        let complaint = match self.translate_with(&[])? {
            Ok(module) => return Ok(module),
            Err(complaint) => complaint,
        };
        // An OpenCL file does not say which version it is written in.
        if !self.platform.is_opencl() || self.args.last_flag("-cl-std=").is_some() {
            return Err(self.failure(&complaint));
        }
        self.translate_with(&["-cl-std=CL2.0", "-Xclang", "-cl-ext=+all"])?
            .map_err(|newer| {
                let errors = |text: &str| text.matches("error:").count();
                let is_closer = errors(&newer) < errors(&complaint);
                self.failure(if is_closer { &newer } else { &complaint })
            })
    }

    fn translate_with(&self, extra: &[&str]) -> Result<Result<Vec<u8>, String>> {
        let mut command = self.command();
        command.args(self.platform.source_flags()).args(extra);
        command.args(["-g", "-fdebug-compilation-dir=."]);
        if !self.args.optimizes() {
            command.args(["-Xclang", "-disable-O0-optnone"]);
        }
        if !self.platform.is_opencl() {
            command.args(headers::flags(self.folder.path()));
        }
        for folder in &self.args.includes {
            command.arg("-I").arg(as_operand(folder));
        }
        for definition in &self.args.definitions {
            command.args(["-D", definition]);
        }
        command.args(&self.args.flags);
        let stdin = self.add_file(&mut command)?;
        self.run(&mut command, stdin)
    }

    /// Names the file in `command`, and returns what is to go to its standard input.
    fn add_file(&self, command: &mut Command) -> Result<&[u8]> {
        if self.path == Path::new("-") || !self.path.is_file() {
            command.arg("-");
            return Ok(self.text);
        }
        let path = as_operand(self.path);
        if !self.is_as_saved {
            let copy = self.folder.path().join("source");
            std::fs::write(&copy, self.text).context("cannot write to the temporary folder")?;
            let both = [path.as_os_str(), copy.as_os_str()].join(OsStr::new(";"));
            command
                .args(["-Xclang", "-remap-file", "-Xclang"])
                .arg(both);
        }
        // Clang passes the last part of the path on to itself, where `@name` would read flags.
        let name = self.path.file_name().unwrap_or_default();
        match name.as_encoded_bytes().starts_with(b"@") {
            true => command.arg("-include").arg(path).arg("-"),
            false => command.arg(path),
        };
        Ok(&[])
    }

    /// Has clang inline what [`inlining::mark`] picks, and nothing more.
    fn inline(&self, module: Vec<u8>, is_named: &dyn Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let Some(marked) = inlining::mark(&module, is_named, self.args.optimizes()) else {
            return Ok(module);
        };
        let mut command = self.command();
        command.args(self.platform.module_flags()).arg("-");
        self.run(&mut command, &marked)?
            .map_err(|complaint| self.failure(&complaint))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.args(["-S", "-emit-llvm", "-o", "-", "-O0", "-w"]);
        command.args(["-fno-discard-value-names", "-fno-crash-diagnostics"]);
        command
    }

    /// The module, or what clang complains of.
    fn run(&self, command: &mut Command, stdin: &[u8]) -> Result<Result<Vec<u8>, String>> {
        let clang = self.clang.display();
        let output = tools::run_with_input(command, stdin, tools::COMPILE_TIME);
        let output = output.with_context(|| format!("cannot run {clang}"))?;
        if output.status.success() {
            ensure!(!output.stdout.is_empty(), "{clang} printed no module");
            return Ok(Ok(output.stdout));
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        if complaint.trim().is_empty() {
            bail!("{clang} ended with {}", output.status);
        }
        Ok(Err(complaint.into_owned()))
    }

    fn failure(&self, complaint: &str) -> anyhow::Error {
        let folder = self.folder.path().to_string_lossy();
        let complaint = complaint
            .trim_end()
            .replace(&*folder, headers::SHOWN_FOLDER);
        let name = self.clang.file_name().unwrap_or_default();
        anyhow!("{} says:\n{complaint}", name.display())
    }
}

/// `path`, spelt so that clang takes it neither for a flag nor for a file of flags.
fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes().first() {
        Some(b'-' | b'@') => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
