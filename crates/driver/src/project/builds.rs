//! Which build gives a file its flags, and what is said of a build that gives none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use wavelens_report::files::identity;
use wavelens_report::findings::Unchecked;

use super::database::Database;
use super::{Planner, ProjectFile, Unit, repository_of};
use crate::{Language, LeftOut};

/// The [kind](LeftOut::kind) of a build that cannot be read.
const MISSING: &str = "missing build";

impl Planner<'_> {
    /// The request's, or else that of the nearest project around `path` that names one.
    pub(super) fn build_of(&mut self, path: &Path) -> Result<Option<PathBuf>> {
        let mut build = self.request.build.clone();
        let mut project = self.project_of(path)?;
        while let Some(inner) = project.take().filter(|_| build.is_none()) {
            build.clone_from(&inner.build);
            if let (None, ProjectFile::Nearest) = (&build, &self.request.project)
                && let Some(above) = inner.real_root.parent()
            {
                project = self.project_of(above)?;
            }
        }
        Ok(build)
    }

    /// That of a `build` without which the run makes no sense.
    pub(super) fn require_database(&mut self, build: PathBuf) -> Result<Arc<Database>> {
        let database = Arc::new(Database::read(&build)?);
        self.databases.insert(build, Ok(database.clone()));
        Ok(database)
    }

    /// That of the build of `path`, if there is one and it can be read.
    pub(super) fn database_of(&mut self, path: &Path) -> Result<Option<Arc<Database>>> {
        let read = |build: &PathBuf| {
            Database::read(build)
                .map(Arc::new)
                .map_err(|it| format!("{it:#}"))
        };
        let build = self.build_of(path)?;
        Ok(build.and_then(|it| {
            self.databases
                .entry(it)
                .or_insert_with_key(read)
                .as_ref()
                .ok()
                .cloned()
        }))
    }

    /// Says once that the build of the source at `path` cannot be read. A project within the one
    /// that is checked need not have been configured.
    pub(super) fn note_missing_build(&mut self, path: &Path) -> Result<()> {
        if let Some(build) = self.build_of(path)?
            && let Some(Err(cause)) = self.databases.get(&build)
            && !(self.plan.left_out.iter().rev()).any(|it| it.1.kind == MISSING && it.0 == build)
        {
            let help = "configure that build, or exclude its project in wavelens.toml. Its sources are checked without its flags";
            let reason = LeftOut::unavailable(MISSING, cause.clone(), help);
            let levels = self.options_of(path)?.levels;
            self.plan.left_out.push((build, reason, levels));
        }
        Ok(())
    }

    /// Notes each database that gives its flags to sources of a checkout of which it has no file.
    pub(super) fn note_builds_of_other_files(&mut self) -> Result<()> {
        let is_built = |it: &&Unit| {
            let language = it.settings.language.or(Language::of(&it.path));
            matches!(language, Some(Language::Cuda | Language::Hip))
        };
        let sources = self.plan.units.iter().filter(is_built);
        // For each database one of those sources, unless it lists any.
        let mut strangers = BTreeMap::new();
        for path in Vec::from_iter(sources.map(|it| it.path.clone())) {
            if let Some(database) = self.database_of(&path)? {
                let is_listed = database.files.contains_key(&identity(&path));
                let entry = strangers.entry(database.path.clone());
                entry
                    .or_insert(Some((database, path)))
                    .take_if(|_| is_listed);
            }
        }
        for (database, source) in strangers.into_values().flatten() {
            let project = self.project_of(&source)?;
            let checkout = repository_of(project.as_ref().map_or(Path::new("."), |it| &it.root));
            if database.files.keys().any(|it| it.starts_with(&checkout)) {
                continue;
            }
            let path = database.path.display().to_string();
            let unchecked = Unchecked {
                message: format!(
                    "{path} compiles no GPU code of this checkout, so code under the build's macros may be left out"
                ),
                help: "configure the build here, with its GPU targets switched on".to_owned(),
                path,
                ..Unchecked::default()
            };
            let levels = self.options_of(&source)?.levels;
            self.plan.idle_settings.push((unchecked, levels));
        }
        Ok(())
    }
}
