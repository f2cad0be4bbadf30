//! The names that must be found in some file.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

use super::{Assumption, StatedGuarantee, StatedShape};
use crate::Plan;
use crate::suggest::{did_you_mean, is_near};

/// The flag that has given a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flag {
    AssumeUniform,
    Assume,
    GroupShape,
    OneMipLevel,
}

impl Flag {
    /// Its name, and what it can name.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::AssumeUniform => ("--assume-uniform", "variable, value or call"),
            Self::Assume => ("--assume", "integer"),
            Self::GroupShape => ("--group-shape", "kernel"),
            Self::OneMipLevel => ("--one-mip-level", "texture"),
        }
    }
}

/// The assumptions that must name something, as those on a command line must. One that names
/// nothing is probably misspelt.
#[derive(Debug, Default)]
pub struct RequiredAssumptions {
    /// Those of the flags, and then those of project files.
    names: Vec<(Flag, String)>,
    /// For each of the latter, its place in [`Plan::whole_projects`].
    projects: Vec<usize>,
    /// One of the flags that need full precision, if there are any.
    any: Option<Flag>,
    found: Mutex<Found>,
    /// Whether a name that one file lacks may still be found in another. If so,
    /// [`Driver::check_found`](crate::Driver::check_found) must follow the last file.
    pub is_checked_later: bool,
}

#[derive(Debug, Default)]
struct Found {
    /// The positions of the names that were found.
    matched: BTreeSet<usize>,
    /// What each of the others could have been.
    candidates: BTreeSet<(usize, String)>,
}

impl RequiredAssumptions {
    /// Requires each of `assumptions`. They are made only where [`Settings`](crate::Settings) has them.
    pub fn new(assumptions: Vec<Assumption>) -> Self {
        let names = assumptions.iter().map(|it| Some(it.subject.spelling()));
        Self::default().with(Flag::AssumeUniform, names)
    }

    /// Requires the names of `guarantees` too.
    #[must_use]
    pub fn with_guarantees(self, guarantees: &[StatedGuarantee]) -> Self {
        self.with(
            Flag::Assume,
            guarantees.iter().map(|it| Some(it.subject.spelling())),
        )
    }

    /// Requires the kernels of `shapes` too.
    #[must_use]
    pub fn with_shapes(self, shapes: &[StatedShape]) -> Self {
        self.with(Flag::GroupShape, shapes.iter().map(|it| it.kernel.clone()))
    }

    /// Requires the [`textures` with one mip level](crate::Settings::one_mip_level) too.
    #[must_use]
    pub fn with_textures(mut self, textures: &[String]) -> Self {
        (self.names).extend(textures.iter().map(|it| (Flag::OneMipLevel, it.clone())));
        self
    }

    /// Also looks for the names in the project files, of each project that `plan` has whole.
    /// [`Driver::run_plan`](crate::Driver::run_plan) reports those that it has not found. Call this last.
    #[must_use]
    pub fn with_projects(mut self, plan: &Plan) -> Self {
        for (number, (project, _)) in plan.whole_projects.iter().enumerate() {
            for settings in project.all_settings() {
                let own = Self::new(settings.assumptions.clone())
                    .with_guarantees(&settings.guarantees)
                    .with_shapes(&settings.group_shapes)
                    .with_textures(&settings.one_mip_level);
                self.projects.extend(own.names.iter().map(|_| number));
                self.names.extend(own.names);
            }
        }
        self
    }

    /// Notes that a module has a texture of this name.
    pub(crate) fn note_texture(&self, own: &str) {
        for (flag, name) in self.names.iter().filter(|it| it.0 == Flag::OneMipLevel) {
            self.note(*flag, name, name == own, std::iter::once(own.to_owned()));
        }
    }

    fn with(mut self, flag: Flag, names: impl Iterator<Item = Option<String>>) -> Self {
        for name in names {
            self.any.get_or_insert(flag);
            self.names.extend(name.map(|it| (flag, it)));
        }
        self
    }

    pub(crate) fn any_flag(&self) -> Option<&'static str> {
        self.any.map(|it| it.words().0)
    }

    /// Fails if a name has been found in no program so far.
    pub(crate) fn check_found(&self) -> Result<()> {
        let mut missing = self.missing(0..self.names.len() - self.projects.len());
        let Some((position, hint)) = missing.next() else {
            return Ok(());
        };
        let (flag, name) = &self.names[position];
        let (flag, what) = flag.words();
        bail!("`{flag} {name}` names no {what}{hint}")
    }

    /// For each name of a project file that has been found in no program, its project's number and a message.
    pub(crate) fn missing_in_projects(&self) -> impl Iterator<Item = (usize, String)> {
        let first = self.names.len() - self.projects.len();
        (self.missing(first..self.names.len())).map(move |(position, hint)| {
            let (flag, name) = &self.names[position];
            let (key, what) = (flag.words().0.trim_start_matches('-'), flag.words().1);
            let message = format!("`{name}` in `{key}` names no {what} that was checked{hint}");
            (self.projects[position - first], message)
        })
    }

    /// Those of the names at `positions` that have not been found, each with what it could have been.
    fn missing(&self, positions: Range<usize>) -> impl Iterator<Item = (usize, String)> {
        let found = self.found();
        positions.filter_map(move |position| {
            let candidates = found.candidates.iter().filter(|it| it.0 == position);
            let hint = || did_you_mean(&self.names[position].1, candidates.map(|it| it.1.as_str()));
            (!found.matched.contains(&position)).then(|| (position, hint()))
        })
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes whether `name` was found in a function, which has `others`.
    pub(super) fn note(
        &self,
        flag: Flag,
        name: &str,
        is_match: bool,
        others: impl Iterator<Item = String> + Clone,
    ) {
        let all = self.names.iter().enumerate();
        for (position, _) in all.filter(|(_, it)| it.0 == flag && it.1 == name) {
            let mut found = self.found();
            if is_match {
                found.matched.insert(position);
            } else if !found.matched.contains(&position) {
                let near = others.clone().filter(|it| is_near(name, it));
                found.candidates.extend(near.map(|it| (position, it)));
            }
        }
    }
}
