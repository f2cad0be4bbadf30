//! The arguments with which clang compiles a source.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wavelens_report::files::identity;

use super::platform::CPU_FLAGS;
use super::survey::qualifiers;
use super::{Compilation, NO_SCRATCH};
use crate::Settings;
use crate::process::Exec;

/// In C, a function that is only `inline` has no body unless the optimiser inlines it.
const INLINE_KEYWORDS: [&str; 3] = ["inline", "__inline", "__inline__"];

impl Settings {
    /// The flags for clang that are text, each before those that it overrides.
    pub(super) fn flags_from_last(&self) -> impl Iterator<Item = &str> {
        let flags = self.build_flags.iter().chain(&self.flags);
        flags.rev().filter_map(|flag| flag.to_str())
    }

    pub(super) fn last_flag(&self, prefix: &str) -> Option<&str> {
        (self.flags_from_last()).find_map(|flag| flag.strip_prefix(prefix))
    }

    /// The names of the macros that the user defines.
    pub(super) fn macro_names(&self) -> impl Iterator<Item = &str> {
        let of_flags = self
            .flags_from_last()
            .filter_map(|it| it.strip_prefix("-D"));
        let definitions = self.definitions.iter().map(String::as_str).chain(of_flags);
        definitions.filter_map(|it| it.split(['=', '(']).next())
    }

    pub(super) fn optimizes(&self) -> bool {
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
    pub(super) fn system_folders(&self) -> Vec<PathBuf> {
        let of_sdk = self.headers.sdk.iter().flat_map(|sdk| &sdk.folders);
        let of_sdk = of_sdk.filter(|it| !identity(self.path).starts_with(identity(it)));
        of_sdk.chain(self.system_includes().1).cloned().collect()
    }

    pub(super) fn source_command(&self, action: &[OsString]) -> Result<Exec> {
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
        // These would also silence the warnings that the survey reads.
        let silences = |it: &OsString| it == "-w" || it == "--no-warnings";
        let mut command = command
            .args(settings.build_flags.iter().filter(|it| !silences(it)))
            .args((settings.definitions.iter()).map(|definition| format!("-D{definition}")))
            .args((settings.flags.iter()).filter(|it| !is_cpu(it) && !silences(it)));
        if self.surveys {
            command = command.args(qualifiers::FLAGS);
        }
        self.add_files(command)
    }

    /// What clang calls the file.
    pub(super) fn main_name(&self) -> PathBuf {
        match self.is_piped() {
            true => PathBuf::from("<stdin>"),
            false => as_operand(self.path),
        }
    }

    pub(super) fn is_piped(&self) -> bool {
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
}

/// `path`, spelt so that clang takes it neither for a flag nor for a file of flags.
fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes().first() {
        Some(b'-' | b'@') => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
