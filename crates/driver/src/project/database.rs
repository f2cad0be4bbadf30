//! A build's `compile_commands.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use wavelens_report::files::identity;

use super::flags::Flags;
use super::paths::shortest;
use crate::{Language, sdk, text};

const FILE_NAME: &str = "compile_commands.json";
/// Programs that stand before the compiler in a command.
const LAUNCHERS: [&str; 6] = ["env", "ccache", "sccache", "distcc", "icecc", "buildcache"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// How a build compiles one file of GPU code.
pub struct Commands {
    pub path: PathBuf,
    /// One for each time that it is compiled, or what is wrong with that command.
    pub flags: Vec<Result<Flags, String>>,
}

/// The GPU code of a build, by each file's [`identity`].
pub struct Database {
    pub path: PathBuf,
    pub files: BTreeMap<PathBuf, Commands>,
}

impl Database {
    /// Reads the one in the folder `build`, or that file itself.
    pub fn read(build: &Path) -> Result<Self> {
        let path = match build.extension().is_some_and(|it| it == "json") && !build.is_dir() {
            true => build.to_owned(),
            false => build.join(FILE_NAME),
        };
        let bytes = std::fs::read(&path).with_context(|| {
            let cmake = "CMake writes with `-DCMAKE_EXPORT_COMPILE_COMMANDS=ON`";
            format!("cannot read {}, which {cmake}", path.display())
        })?;
        let entries: Vec<Entry> =
            serde_json::from_slice(&text::cleaned(&bytes).unwrap_or(bytes))
                .with_context(|| format!("{} is no compilation database", path.display()))?;
        let mut files = BTreeMap::new();
        for entry in entries {
            let folder = path.with_file_name("").join(&entry.directory);
            let file = shortest(&folder.join(&entry.file));
            let flags = match entry.flags(&folder, &file) {
                Ok(flags) if flags.settings.language.is_none() => continue,
                Err(_) if !Language::of(&file).is_some_and(Language::is_for_clang) => continue,
                flags => flags.map_err(|error| format!("in {}: {error:#}", path.display())),
            };
            let key = identity(&file);
            let (path, empty) = (file, Vec::new());
            let commands = files.entry(key).or_insert(Commands { path, flags: empty });
            commands.flags.push(flags);
        }
        Ok(Self { path, files })
    }

    /// The flags of the file that shares most of its path with `file`, for one that the build lacks.
    pub fn nearest(&self, file: &Path, language: Language) -> Option<&Flags> {
        let is_alike = |flags: &&Flags| {
            (flags.settings.language == Some(Language::OpenCl)) == (language == Language::OpenCl)
        };
        let candidates = self.files.iter().filter_map(|(other, commands)| {
            let shared = other.iter().zip(file).take_while(|(a, b)| a == b).count();
            Some((shared, commands.flags.iter().flatten().find(is_alike)?))
        });
        candidates.rev().max_by_key(|it| it.0).map(|it| it.1)
    }
}

impl Entry {
    /// Its language is that of GPU code, or none.
    fn flags(self, folder: &Path, file: &Path) -> Result<Flags> {
        let words = match (self.arguments, self.command) {
            (Some(words), _) => words,
            (None, Some(command)) => shlex::split(&command).context("a quote is not closed")?,
            (None, None) => anyhow::bail!("an entry has neither `command` nor `arguments`"),
        };
        let stem = |word: &str| Path::new(word).file_stem().unwrap_or_default().to_owned();
        let is_launcher = |word: &String| {
            let name = word.split_once('=').map(|it| it.0);
            let is_assignment = name.is_some_and(|it| !it.contains(['/', '-']));
            is_assignment || LAUNCHERS.iter().any(|it| stem(word) == *it)
        };
        let mut words = words.into_iter().skip_while(is_launcher);
        let compiler = words.next().unwrap_or_default();
        let mut flags = Flags::read(words.collect(), folder, stem(&compiler) == "nvcc")?;

        let by_name = Language::of(file).filter(|it| it.is_for_clang());
        // hipcc takes C++ and `.cu` files for HIP.
        let is_c = file.extension().is_some_and(|it| it == "c");
        let by_compiler = (stem(&compiler) == "hipcc" && !is_c).then_some(Language::Hip);
        let settings = &mut flags.settings;
        settings.language = settings.language.or(by_compiler).or(by_name);
        if Path::new(&compiler).is_absolute() {
            let is_vendors = ["nvcc", "hipcc", "amdclang++"]
                .iter()
                .any(|it| stem(&compiler) == *it);
            let prefixes = sdk::prefixes_of(Path::new(&compiler));
            settings.sdk_hints.extend(prefixes.filter(|_| is_vendors));
        }
        Ok(flags)
    }
}
