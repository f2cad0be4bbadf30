//! The project file, `wavelens.toml`. No key of it names a program to run.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use toml::Spanned;
use wavelens_core::SyntaxError;
use wavelens_report::files::identity;
use wavelens_report::findings::{Level, Levels, Unchecked};

use super::flags::Flags;
use super::paths::shortest;
use crate::clang::platform::triple_of_cpu;
use crate::suggest::{did_you_mean, unknown_rule};
use crate::{
    Assumption, Discard, Language, Located, STAGES, Settings, StatedGuarantee, StatedShape, text,
};

/// What the project file is called.
pub const FILE_NAME: &str = "wavelens.toml";
/// The newest version of the format. A file that states none has version 1.
const VERSION: u32 = 1;

type Text = Spanned<String>;

/// The whole file or one `[[override]]`, as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    version: Option<Spanned<u32>>,
    build: Option<Text>,
    baseline: Option<Text>,
    #[serde(rename = "override")]
    overrides: Vec<Spanned<Table>>,

    files: Option<Vec<Text>>,
    exclude: Vec<Text>,
    language: Option<Text>,
    include: Vec<Text>,
    define: Vec<Text>,
    define_sets: Option<Vec<Vec<Text>>>,
    flags: Option<Spanned<Vec<String>>>,
    cuda_path: Option<Text>,
    rocm_path: Option<Text>,
    no_sdk: Option<bool>,
    target: Option<Text>,
    cpus: Option<Vec<Text>>,
    stage: Option<Text>,
    entry: Option<String>,
    discard: Option<Text>,
    one_mip_level: Vec<Text>,
    whole_program: Option<bool>,
    any_group_shape: Option<bool>,
    group_shape: Vec<Text>,
    assume: Vec<Text>,
    assume_uniform: Vec<Text>,
    allow: Vec<Text>,
    warn: Vec<Text>,
    deny: Vec<Text>,
}

/// What the file says about some of the project's files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub settings: Settings,
    pub levels: Levels,
    pub define_sets: Option<Vec<Vec<String>>>,
    pub cpus: Option<Vec<String>>,
    /// Whether a pattern gives these files their language, so that any extension will do.
    pub claims_language: bool,
}

#[derive(Debug)]
struct Layer {
    files: Option<GlobSet>,
    exclude: GlobSet,
    options: Options,
}

/// A project file that has been read.
#[derive(Debug)]
pub struct Project {
    /// Its path, as messages give it.
    pub name: String,
    text: String,
    /// The patterns of the whole project's `files`.
    taken: Vec<Text>,
    /// Those of the overrides' `files`.
    overridden: Vec<Text>,
    /// Its folder.
    pub root: PathBuf,
    pub build: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// The [`identity`] of its folder.
    pub real_root: PathBuf,
    general: Layer,
    overrides: Vec<Layer>,
}

impl Project {
    pub fn read(path: &Path) -> Result<Self> {
        let name = shortest(path).display().to_string();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let text = String::from_utf8_lossy(&text::cleaned(&bytes).unwrap_or(bytes)).into_owned();
        let root = shortest(&Path::new(".").join(path).with_file_name(""));
        Self::parse(&name, &text, root)
            .map_err(|it| Located::in_text(&name, text.as_bytes(), &it).into())
    }

    fn parse(name: &str, text: &str, root: PathBuf) -> Result<Self, SyntaxError> {
        // The version comes first, since a newer one explains any unknown key.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<u32>>,
        }
        let versioned: Versioned = toml::from_str(text).map_err(syntax_error)?;
        if let Some(version) = versioned.version.filter(|it| *it.get_ref() != VERSION) {
            let message = format!(
                "this wavelens reads version {VERSION} of the project file. A later one needs a newer wavelens"
            );
            return Err(SyntaxError::new(message, version.span()));
        }
        let mut table: Table = toml::from_str(text).map_err(syntax_error)?;
        let overridden = table.overrides.iter().flat_map(|it| &it.get_ref().files);
        let overridden = overridden.flatten().cloned().collect();
        let overrides = std::mem::take(&mut table.overrides)
            .into_iter()
            .map(|table| {
                table.get_ref().check_as_override(table.span())?;
                table.into_inner().layer(&root)
            });
        let path = |it: &Option<Text>| Some(shortest(&root.join(it.as_ref()?.get_ref())));
        Ok(Self {
            name: name.to_owned(),
            text: text.to_owned(),
            taken: table.files.clone().unwrap_or_default(),
            overridden,
            overrides: overrides.collect::<Result<_, _>>()?,
            build: path(&table.build),
            baseline: path(&table.baseline),
            general: table.layer(&root)?,
            real_root: identity(&root),
            root,
        })
    }

    /// `path` from the project's folder. The file itself may be a link to anywhere.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let folder = identity(path.parent().unwrap_or(Path::new("")));
        let path = folder.join(path.file_name().unwrap_or_default());
        (path.strip_prefix(&self.real_root).map(Path::to_owned)).unwrap_or(path)
    }

    /// Whether `exclude` names the file or folder at `path`.
    pub fn excludes(&self, path: &Path) -> bool {
        self.general.exclude.is_match(self.relative(path))
    }

    /// Whether `files` and `exclude` let a folder run take the file at `path`.
    pub fn takes(&self, path: &Path) -> bool {
        self.general.applies_to(&self.relative(path))
    }

    /// Fails if a pattern of `files` matches none of those `found` in the whole project, which are
    /// [relative](Self::relative). A misspelt one would leave its files unchecked.
    pub fn check_files(&self, found: &[PathBuf]) -> Result<()> {
        let Some(idle) = self.taken.iter().find(|it| matches_none(it, found)) else {
            return Ok(());
        };
        let error = SyntaxError::new("this matches no kernel, shader or IR", idle.span());
        Err(Located::in_text(&self.name, self.text.as_bytes(), &error).into())
    }

    /// A finding for each such pattern of an override. That is no error, since its files may be yet
    /// to be generated. One that leads into a folder which was `found` and left out is meant.
    pub fn idle_overrides(&self, found: &[PathBuf]) -> Vec<Unchecked> {
        let is_beyond = |text: &Text| {
            let pattern = Path::new(from_root(text.get_ref()));
            found.iter().any(|it| pattern.starts_with(it))
        };
        let idle = (self.overridden.iter()).filter(|it| matches_none(it, found) && !is_beyond(it));
        let finding = |text: &Text| Unchecked {
            path: self.name.clone(),
            line: Some(self.text[..text.span().start].split('\n').count() as u32),
            text: Some(self.text.clone().into_bytes()),
            message: format!(
                "`{}` matches no kernel, shader or IR, so nothing is checked under this override",
                text.get_ref()
            ),
            help: "mend the pattern, or generate its files first".to_owned(),
        };
        idle.map(finding).collect()
    }

    /// Those at the top, and those of each override.
    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        let layers = std::iter::once(&self.general).chain(&self.overrides);
        layers.map(|it| &it.options.settings)
    }

    /// What holds for the file at `path`, with each override that matches applied in turn.
    pub fn options(&self, path: &Path) -> Options {
        let path = self.relative(path);
        let overrides = self.overrides.iter().filter(|it| it.applies_to(&path));
        overrides.fold(
            self.general.options.clone(),
            |earlier, Layer { options, .. }| Options {
                settings: earlier.settings.overridden_by(&options.settings),
                levels: earlier.levels.overridden_by(&options.levels),
                define_sets: options.define_sets.clone().or(earlier.define_sets),
                cpus: options.cpus.clone().or(earlier.cpus),
                claims_language: options.claims_language || earlier.claims_language,
            },
        )
    }
}

impl Layer {
    fn applies_to(&self, path: &Path) -> bool {
        self.files.as_ref().is_none_or(|it| it.is_match(path)) && !self.exclude.is_match(path)
    }
}

fn syntax_error(error: toml::de::Error) -> SyntaxError {
    let mut message = error.message().to_owned();
    if message.starts_with("unknown field") {
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let key = quoted.next().unwrap_or_default();
        message = format!("there is no key `{key}`{}", did_you_mean(key, quoted));
    }
    SyntaxError::new(message, error.span().unwrap_or(0..0))
}

/// Reads one value with `parse`, and ties its complaint to the value.
fn parsed<T, E: ToString>(
    text: &Text,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<T, SyntaxError> {
    parse(text.get_ref()).map_err(|error| SyntaxError::new(error.to_string(), text.span()))
}

fn all_parsed<T, E: ToString>(
    texts: &[Text],
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, SyntaxError> {
    texts.iter().map(|text| parsed(text, &parse)).collect()
}

fn matches_none(pattern: &Text, paths: &[PathBuf]) -> bool {
    let set = patterns(std::slice::from_ref(pattern)).unwrap_or_default();
    !paths.iter().any(|it| set.is_match(it))
}

/// `pattern` without the `./` or `/` that stands for the project's folder.
fn from_root(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_start_matches('/')
}

/// As in `.gitignore`, a folder stands for all below it, and a name alone matches at any depth.
fn patterns(texts: &[Text]) -> Result<GlobSet, SyntaxError> {
    let mut set = GlobSetBuilder::new();
    for text in texts {
        let pattern = text.get_ref().trim_end_matches('/');
        let refuse = |message| Err(SyntaxError::new(message, text.span()));
        if pattern.starts_with('!') {
            return refuse("a pattern cannot be negated. Name the files that it is meant for");
        }
        if pattern.contains('\\') {
            return refuse("write `/` between folders, and `[*]` for a `*` in a name");
        }
        let pattern = match pattern.contains('/') {
            true => from_root(pattern).to_owned(),
            false if pattern == "." => "*".to_owned(),
            false => format!("**/{pattern}"),
        };
        for pattern in [format!("{pattern}/**"), pattern] {
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            set.add(glob.map_err(|error| SyntaxError::new(error.kind().to_string(), text.span()))?);
        }
    }
    let span = texts.first().map_or(0..0, Spanned::span);
    (set.build()).map_err(|error| SyntaxError::new(error.to_string(), span))
}

impl Table {
    fn check_as_override(&self, span: Range<usize>) -> Result<(), SyntaxError> {
        let misplaced = [
            self.version.as_ref().map(Spanned::span),
            self.build.as_ref().map(Spanned::span),
            self.baseline.as_ref().map(Spanned::span),
            self.overrides.first().map(Spanned::span),
        ];
        if let Some(span) = misplaced.into_iter().flatten().next() {
            let message =
                "this is about the whole project, so it belongs above the first `[[override]]`";
            return Err(SyntaxError::new(message, span));
        }
        match self.files {
            Some(_) => Ok(()),
            None => Err(SyntaxError::new("an override needs `files`", span)),
        }
    }

    fn layer(self, root: &Path) -> Result<Layer, SyntaxError> {
        let definitions = |texts: &Vec<Text>| all_parsed(texts, Settings::parse_definition);
        let define_sets = self
            .define_sets
            .as_ref()
            .map(|sets| sets.iter().map(definitions).collect());
        let cpu = |name: &str| {
            let known = triple_of_cpu(name).map(|_| name.to_owned());
            known.ok_or("a processor is named like `sm_80` or `gfx1100`")
        };
        let cpus = self.cpus.as_ref().map(|it| all_parsed(it, cpu));
        Ok(Layer {
            files: self.files.as_deref().map(patterns).transpose()?,
            exclude: patterns(&self.exclude)?,
            options: Options {
                settings: self.settings(root)?,
                levels: self.levels()?,
                define_sets: define_sets.transpose()?,
                claims_language: self.language.is_some() && self.files.is_some(),
                cpus: cpus.transpose()?,
            },
        })
    }

    fn settings(&self, root: &Path) -> Result<Settings, SyntaxError> {
        let folders = [&self.cuda_path, &self.rocm_path].into_iter().flatten();
        if let Some(home) = (folders.chain(&self.include)).find(|it| it.get_ref().starts_with("~/"))
        {
            let message = "only a shell expands `~`. Write the whole path, or pass it as a flag";
            return Err(SyntaxError::new(message, home.span()));
        }
        let path = |it: &Text| shortest(&root.join(it.get_ref()));
        let one_of = |names: &[&str]| format!("it must be one of {}", names.join(", "));
        let language = |name: &str| Language::named(name).ok_or_else(|| one_of(&Language::NAMES));
        let stage = |name: &str| {
            (STAGES.contains(&name).then(|| name.to_owned())).ok_or_else(|| one_of(&STAGES))
        };
        let discard = |name: &str| Discard::named(name).ok_or_else(|| one_of(&Discard::NAMES));
        let own = Settings {
            language: self
                .language
                .as_ref()
                .map(|it| parsed(it, language))
                .transpose()?,
            target: (self.target.as_ref())
                .map(|it| parsed(it, Settings::parse_target))
                .transpose()?,
            includes: self.include.iter().map(path).collect(),
            definitions: all_parsed(&self.define, Settings::parse_definition)?,
            cuda_path: self.cuda_path.as_ref().map(path),
            rocm_path: self.rocm_path.as_ref().map(path),
            no_sdk: self.no_sdk,
            stage: self
                .stage
                .as_ref()
                .map(|it| parsed(it, stage))
                .transpose()?,
            entry: self.entry.clone(),
            discard: (self.discard.as_ref())
                .map(|it| parsed(it, discard))
                .transpose()?,
            one_mip_level: all_parsed(&self.one_mip_level, Settings::parse_texture)?,
            whole_program: self.whole_program,
            any_group_shape: self.any_group_shape,
            assumptions: all_parsed(&self.assume_uniform, Assumption::parse)?,
            group_shapes: all_parsed(&self.group_shape, StatedShape::parse)?,
            guarantees: all_parsed(&self.assume, StatedGuarantee::parse)?,
            project_root: Some(root.to_owned()),
            ..Settings::default()
        };
        let Some(words) = &self.flags else {
            return Ok(own);
        };
        let fault = |message: String| SyntaxError::new(message, words.span());
        let flags = Flags::read(words.get_ref().clone(), root, false);
        let flags = flags.map_err(|error| fault(format!("{error:#}")))?;
        match (flags.dropped.first(), flags.cpus.is_empty()) {
            (Some(word), _) => Err(fault(format!(
                "`{word}` is not among the flags that a project file can pass on"
            ))),
            (None, false) => Err(fault("name processors with `cpus`".to_owned())),
            (None, true) => Ok(flags.settings.overridden_by(&own)),
        }
    }

    fn levels(&self) -> Result<Levels, SyntaxError> {
        let lists = [
            (Level::Allow, &self.allow),
            (Level::Warn, &self.warn),
            (Level::Deny, &self.deny),
        ];
        let (mut levels, mut seen) = (Levels::default(), Vec::new());
        for (level, name) in lists
            .iter()
            .flat_map(|it| it.1.iter().map(|name| (it.0, name)))
        {
            let (span, name) = (name.span(), name.get_ref());
            if !levels.set(name, level) {
                return Err(SyntaxError::new(unknown_rule(name), span));
            }
            if seen.contains(&name) {
                return Err(SyntaxError::new(
                    format!("`{name}` is given more than one level"),
                    span,
                ));
            }
            seen.push(name);
        }
        Ok(levels)
    }
}
