//! From paths, a project file and a build's commands to the compilations that they stand for.

mod builds;
mod database;
mod file;
mod flags;
pub(crate) mod folders;
pub(crate) mod paths;
mod variants;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use walkdir::WalkDir;
use wavelens_report::files::identity;
use wavelens_report::findings::{Levels, Unchecked};

use self::database::Database;
use self::file::{FILE_NAME, Options, Project};
use self::flags::Flags;
use self::folders::Role;
use self::variants::variants;
use crate::{Language, LeftOut, Settings};

/// The [kind](LeftOut::kind) of what a project file leaves out.
const EXCLUDED: &str = "excluded";

/// What the user asks to be read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// Files and folders. None stands for the build's files, or else for the project's folder.
    pub paths: Vec<PathBuf>,
    /// The folder of a `compile_commands.json`, in place of the project file's.
    pub build: Option<PathBuf>,
    /// The project file.
    pub project: ProjectFile,
    /// These override the project file's, which override the build's.
    pub settings: Settings,
    /// These override the project file's.
    pub levels: Levels,
}

/// Which `wavelens.toml` counts.
#[derive(Clone, Debug, Default)]
pub enum ProjectFile {
    /// For each file, the one in its folder or in the nearest above that.
    #[default]
    Nearest,
    /// The one at this path.
    At(PathBuf),
    /// None.
    Ignored,
}

/// One file under one set of macros and for one processor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The file.
    pub path: PathBuf,
    /// How to read it.
    pub settings: Settings,
    /// The levels of its findings.
    pub levels: Levels,
    /// What tells it from the other units of its file, if there are any.
    pub label: Option<String>,
    /// Whether a folder holds it. If it then turns out to be [`LeftOut`], that is no error.
    pub is_in_folder: bool,
    /// Whether it is one of [`Plan::headers`].
    pub is_header: bool,
    /// Why it cannot be read, if that is known already.
    pub(crate) fault: Option<String>,
}

/// The compilations that a [`Request`] stands for, in a stable order.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The programs. The units of one file lie together.
    pub units: Vec<Unit>,
    /// GPU code that counts as a program only if none of [`Self::units`] includes it.
    pub headers: Vec<Unit>,
    /// The files and folders that are left out, with the levels that hold for them.
    pub left_out: Vec<(PathBuf, LeftOut, Levels)>,
    /// The folder of the repository that holds the first path's project file, or else that file's.
    pub root: Option<PathBuf>,
    /// The baseline that that file names.
    pub baseline: Option<PathBuf>,
    project: Option<Arc<Project>>,
    /// The projects of which it has all files, each with the levels that hold for its project file.
    pub(crate) whole_projects: Vec<(Arc<Project>, Levels)>,
    /// The settings that were meant for some of its files, and reach none.
    pub(crate) idle_settings: Vec<(Unchecked, Levels)>,
}

impl Plan {
    /// Whether that project file excludes the file at `path`.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        self.project.as_ref().is_some_and(|it| it.excludes(path))
    }
}

impl Request {
    /// Lists the folders, and reads the project files and the compilation database.
    pub fn plan(&self) -> Result<Plan> {
        let mut planner = Planner::new(self);
        let here = [PathBuf::from(".")];
        let project = planner.project_of(self.paths.first().unwrap_or(&here[0]))?;
        planner.plan.root = project.as_ref().map(|it| repository_of(&it.root));
        planner.plan.project.clone_from(&project);
        planner.plan.baseline = project.as_ref().and_then(|it| it.baseline.clone());
        let build = planner.build_of(self.paths.first().unwrap_or(&here[0]))?;
        let database = build.map(|it| planner.require_database(it)).transpose()?;

        match (&self.paths[..], self.build.as_ref().and(database), project) {
            ([], Some(database), _) => planner.add_build(&database)?,
            ([], None, Some(project)) => planner.add_folder(&project.root)?,
            ([], None, None) => bail!(
                "there is nothing to read. Name files or folders, pass a build with `-p`, or write a {FILE_NAME}"
            ),
            (paths, ..) => {
                for path in paths {
                    match path != Path::new("-") && path.is_dir() {
                        true => planner.add_folder(path)?,
                        false => planner.add_named(path)?,
                    }
                }
            }
        }
        if self.paths.is_empty() || self.paths.iter().any(|it| it.is_dir()) {
            planner.note_builds_of_other_files()?;
        }
        Ok(planner.plan)
    }

    /// The first unit of the file at `path`, for a command that shows one program.
    pub fn unit(&self, path: &Path) -> Result<Unit> {
        ensure!(
            path == Path::new("-") || !path.is_dir(),
            "cannot read {}: it is a folder",
            path.display()
        );
        let paths = vec![path.to_owned()];
        Ok(Self {
            paths,
            ..self.clone()
        }
        .plan()?
        .units
        .swap_remove(0))
    }
}

struct Planner<'a> {
    request: &'a Request,
    /// By the path that names the build, its database or why that cannot be read.
    databases: BTreeMap<PathBuf, Result<Arc<Database>, String>>,
    /// The project of each folder.
    projects: HashMap<PathBuf, Option<Arc<Project>>>,
    /// The files that folders have given, so that two paths to one file count once.
    seen: HashSet<PathBuf>,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn new(request: &'a Request) -> Self {
        Self {
            request,
            databases: BTreeMap::new(),
            projects: HashMap::new(),
            seen: HashSet::new(),
            plan: Plan::default(),
        }
    }

    fn project_of(&mut self, path: &Path) -> Result<Option<Arc<Project>>> {
        let folder = match &self.request.project {
            ProjectFile::Ignored => return Ok(None),
            ProjectFile::At(_) => Path::new(""),
            ProjectFile::Nearest if path.is_dir() => path,
            ProjectFile::Nearest => path.parent().unwrap_or(Path::new("")),
        };
        if let Some(known) = self.projects.get(folder) {
            return Ok(known.clone());
        }
        let file = match &self.request.project {
            ProjectFile::At(file) => Some(file.clone()),
            _ => {
                (identity(folder).ancestors().map(|it| it.join(FILE_NAME))).find(|it| it.is_file())
            }
        };
        let project = file
            .map(|file| Project::read(&file).map(Arc::new))
            .transpose()?;
        self.projects.insert(folder.to_owned(), project.clone());
        Ok(project)
    }

    /// What the project file says about `path`, with the request's levels applied.
    fn options_of(&mut self, path: &Path) -> Result<Options> {
        let mut options = (self.project_of(path)?.map(|it| it.options(path))).unwrap_or_default();
        options.levels = options.levels.overridden_by(&self.request.levels);
        Ok(options)
    }

    fn add_named(&mut self, path: &Path) -> Result<()> {
        let options = self.options_of(path)?;
        let units = self.units_of(path, &options, None, false)?;
        self.plan.units.extend(units);
        Ok(())
    }

    fn add_build(&mut self, database: &Database) -> Result<()> {
        let name = database.path.display();
        ensure!(
            !database.files.is_empty(),
            "{name} compiles no CUDA, HIP or OpenCL"
        );
        (database.files.values()).try_for_each(|commands| self.add_found(&commands.path))?;
        ensure!(
            !self.plan.units.is_empty(),
            "`files` or `exclude` in {FILE_NAME} leaves out all that {name} compiles"
        );
        Ok(())
    }

    /// A link to a file counts as that file. A link to a folder is not followed, so there is no loop.
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let count = |plan: &Plan, seen: &HashSet<_>| {
            seen.len()
                + plan
                    .left_out
                    .iter()
                    .filter(|it| it.1.help.is_some())
                    .count()
        };
        let before = count(&self.plan, &self.seen);
        let (mut has_known, first_left_out) = (false, self.plan.left_out.len());
        let mut entries = WalkDir::new(folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let cause = error.io_error().map_or(String::new(), ToString::to_string);
                    let message = format!("cannot list {}: {cause}", path.display());
                    ensure!(error.depth() > 0, message);
                    let help = "make it readable, or exclude it in wavelens.toml";
                    self.leave_out(&path, LeftOut::unavailable("unreadable", message, help))?;
                    continue;
                }
            };
            // A folder that the user has not spelt needs no `./` before its files.
            let path = match entry.path().strip_prefix(".") {
                Ok(short) if self.request.paths.is_empty() => short,
                _ => entry.path(),
            };
            if entry.path_is_symlink() && path.is_dir() {
                let reason = self.reason_to_skip(path)?;
                if let Some(reason) = reason.or_else(|| folders::link_outside(path, folder)) {
                    self.leave_out(path, reason)?;
                }
            } else if !entry.file_type().is_dir() {
                has_known |= self.seen.contains(&identity(path));
                self.add_found(path)?;
            } else if entry.file_name() == ".git" {
                entries.skip_current_dir();
            } else if let Some(reason) = self.reason_to_skip(path)? {
                entries.skip_current_dir();
                self.leave_out(path, reason)?;
            }
        }
        if let Some(project) = self.project_of(folder)?
            && identity(&project.root) == identity(folder)
        {
            let units = self.plan.units.iter().chain(&self.plan.headers);
            let left_out = self.plan.left_out.iter().map(|it| &it.0);
            let found = units.map(|it| &it.path).chain(left_out);
            let found = Vec::from_iter(found.map(|it| project.relative(it)));
            project.check_files(&found)?;
            let idle = project.idle_overrides(&found);
            let levels = self.options_of(Path::new(&project.name))?.levels;
            (self.plan.idle_settings).extend(idle.into_iter().map(|it| (it, levels.clone())));
            self.plan.whole_projects.push((project, levels));
        }
        let mut left_out = self.plan.left_out[first_left_out..].iter();
        let hint = match left_out.any(|it| it.1.kind == EXCLUDED) {
            true => format!(" that {FILE_NAME} takes"),
            false => String::new(),
        };
        ensure!(
            has_known || count(&self.plan, &self.seen) > before,
            "the folder {} holds no kernel, shader or IR{hint}",
            folder.display()
        );
        Ok(())
    }

    fn reason_to_skip(&mut self, folder: &Path) -> Result<Option<LeftOut>> {
        let project = self.project_of(folder.parent().unwrap_or(folder))?;
        Ok(match project.is_some_and(|it| it.excludes(folder)) {
            true => Some(excluded(folder)),
            false => folders::reason_to_skip(folder),
        })
    }

    fn leave_out(&mut self, path: &Path, reason: LeftOut) -> Result<()> {
        let levels = self.options_of(path)?.levels;
        self.plan.left_out.push((path.to_owned(), reason, levels));
        Ok(())
    }

    /// Adds a file that a folder or the build holds.
    fn add_found(&mut self, path: &Path) -> Result<()> {
        let options = self.options_of(path)?;
        let database = self.database_of(path)?;
        let is_built = database.is_some_and(|it| it.files.contains_key(&identity(path)));
        let settings = (options.settings.clone()).overridden_by(&self.request.settings);
        let role = match is_built {
            true => Role::Program,
            false => folders::role_of(path, &settings, options.claims_language),
        };
        match role {
            Role::Unrelated => {}
            _ if self.project_of(path)?.is_some_and(|it| !it.takes(path)) => {
                self.leave_out(path, excluded(path))?;
            }
            Role::LeftOut(reason) => self.leave_out(path, reason)?,
            _ if !self.seen.insert(identity(path)) => {}
            Role::Program => {
                let units = self.units_of(path, &options, None, true)?;
                self.plan.units.extend(units);
            }
            Role::Header(language) => {
                let units = self.units_of(path, &options, Some(language), true)?;
                self.plan.headers.extend(units);
            }
        }
        Ok(())
    }

    /// At least one unit. A header has the `guessed` language that its text suggests.
    fn units_of(
        &mut self,
        path: &Path,
        options: &Options,
        guessed: Option<Language>,
        is_in_folder: bool,
    ) -> Result<Vec<Unit>> {
        let database = self.database_of(path)?;
        let own = (options.settings.clone()).overridden_by(&self.request.settings);
        let language = own.language.or(Language::of(path)).or(guessed);
        if database.is_none() && language.is_some_and(Language::is_for_clang) {
            self.note_missing_build(path)?;
        }
        let none = Flags::default();
        let commands: Vec<Result<&Flags, &String>> = match database
            .as_ref()
            .map(|it| (it, it.files.get(&identity(path))))
        {
            Some((_, Some(commands))) => commands.flags.iter().map(Result::as_ref).collect(),
            Some((database, None)) => {
                let nearest = language
                    .filter(|it| it.is_for_clang())
                    .and_then(|it| database.nearest(&identity(path), it));
                vec![Ok(nearest.unwrap_or(&none))]
            }
            None => vec![Ok(&none)],
        };
        let mut units: Vec<Unit> = Vec::new();
        for (number, flags) in commands.iter().enumerate() {
            let of_build = flags.unwrap_or(&none);
            let mut settings = of_build.settings.clone().overridden_by(&own);
            settings.language = settings.language.or(guessed);
            let last_macros = self.request.settings.definitions.len();
            let variants = variants(settings, last_macros, path, options, &of_build.cpus);
            for (settings, mut labels) in variants {
                if commands.len() > 1 {
                    labels.insert(0, format!("the build's command {}", number + 1));
                }
                let unit = Unit {
                    path: path.to_owned(),
                    settings,
                    levels: options.levels.clone(),
                    label: Some(labels.join(", ")).filter(|it| !it.is_empty()),
                    is_in_folder,
                    is_header: guessed.is_some(),
                    fault: flags.err().cloned(),
                };
                if !(units.iter()).any(|it| it.settings == unit.settings && it.fault == unit.fault)
                {
                    units.push(unit);
                }
            }
        }
        if let [only] = &mut units[..] {
            only.label = None;
        }
        Ok(units)
    }
}

fn repository_of(folder: &Path) -> PathBuf {
    let folder = identity(folder);
    let repository = folder.ancestors().find(|it| it.join(".git").exists());
    repository.unwrap_or(&folder).to_owned()
}

fn excluded(path: &Path) -> LeftOut {
    let message = format!("{FILE_NAME} leaves out {}", path.display());
    LeftOut::harmless(EXCLUDED, message)
}
