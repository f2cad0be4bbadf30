//! Runs a job on all the programs of a plan, and accounts for the code that none of them covers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use wavelens_core::Place;
use wavelens_report::files::identity;
use wavelens_report::findings::{Levels, Unchecked};

use crate::compiled::{Definition, HELP_FOR_GENERICS, Kind};
use crate::project::folders::without_stage;
use crate::{Driver, Language, LeftOut, Plan, Source, Unit};

/// What came of a [`Plan`].
#[non_exhaustive]
pub struct Batch<'p, T> {
    /// The job's result for each unit that is not left out, in the plan's order.
    pub results: Vec<(&'p Unit, Result<T>)>,
    /// What may hide a bug and was not looked at, with the levels that hold for it.
    pub unchecked: Vec<(Unchecked, &'p Levels)>,
    /// Each file or folder that was left out, with its [kind](LeftOut::kind).
    pub skipped: Vec<(PathBuf, &'static str)>,
    /// Those of them that are [unavailable](LeftOut::is_unavailable), each as its message.
    pub unavailable: Vec<String>,
    /// The processors that the programs are for.
    pub processors: BTreeSet<String>,
}

/// What one unit gave.
struct Outcome<'p, T> {
    unit: &'p Unit,
    result: Result<T>,
    included: Vec<PathBuf>,
    processors: BTreeSet<String>,
    /// With the finding for each that has no code.
    definitions: Vec<(Definition, Option<Unchecked>)>,
}

impl Driver {
    /// Reads the file of `unit`, and compiles it if it is a source.
    pub fn open_unit(&self, unit: &Unit) -> Result<Source> {
        match &unit.fault {
            Some(fault) => Err(anyhow!("cannot compile {}: {fault}", unit.path.display())),
            None => self.open(&unit.path, &unit.settings),
        }
    }

    /// Opens each unit and hands it to `job`, on all threads, and then each header that none of
    /// them includes, or of which they leave a function unused. `progress` is told how many units
    /// are done, of how many.
    ///
    /// Set [`Self::surveys`] and [`Self::keeps_unused`] first, or code that gets no IR goes unnoticed.
    pub fn run_plan<'p, T: Send>(
        &self,
        plan: &'p Plan,
        progress: impl Fn(usize, usize) + Sync,
        job: impl Fn(&Unit, &Source) -> Result<T> + Sync,
    ) -> Batch<'p, T> {
        let done = AtomicUsize::new(0);
        let run_all = |units: Vec<&'p Unit>| -> Vec<_> {
            let total = done.load(Relaxed) + units.len();
            let run = |unit| {
                let outcome = self.run_unit(unit, &job);
                progress(done.fetch_add(1, Relaxed) + 1, total);
                outcome
            };
            units.into_par_iter().with_max_len(1).map(run).collect()
        };
        let mut outcomes = run_all(plan.units.iter().collect());
        let included = included_by(&outcomes);
        let unused = uncompiled_definitions(&outcomes).into_keys();
        let unused = unused.filter(|it| it.1 == Kind::DeviceFunction);
        let has_unused: HashSet<_> = unused.map(|it| it.0).collect();
        let headers = plan.headers.iter().filter(|it| {
            let path = identity(&it.path);
            !included.contains(&path) || has_unused.contains(&path)
        });
        let headers = run_all(headers.collect());

        let mut batch = Batch {
            results: Vec::new(),
            unchecked: Vec::from_iter(plan.idle_settings.iter().map(|it| (it.0.clone(), &it.1))),
            skipped: Vec::new(),
            unavailable: Vec::new(),
            processors: BTreeSet::new(),
        };
        for (path, reason, levels) in &plan.left_out {
            batch.leave_out(path, reason, levels);
        }
        // One header may include another, which is then checked as a part of it.
        let included = &included | &included_by(&headers);
        // A file with the entry points of several shaders may need the macros of those that include it.
        outcomes.retain(|it| {
            let may_be_shared = matches!(
                Language::of(&it.unit.path),
                Some(Language::Hlsl | Language::Slang)
            );
            it.result.is_ok()
                || !(may_be_shared
                    && it.unit.is_in_folder
                    && included.contains(&identity(&it.unit.path)))
        });
        for mut outcome in headers {
            let is_covered = included.contains(&identity(&outcome.unit.path));
            if outcome.result.is_ok() || !is_covered {
                outcome.result = outcome
                    .result
                    .map_err(|error| unfit_header(outcome.unit, error));
                outcomes.push(outcome);
            }
        }
        let asked_for = plan.units.iter().chain(&plan.headers);
        let asked_for: HashSet<_> = asked_for.map(|it| identity(&it.path)).collect();
        for ((path, kind, _, name), (unchecked, levels)) in uncompiled_definitions(&outcomes) {
            // What a program does not use of another project's header cannot break it.
            let is_wanted =
                asked_for.contains(&path) || (kind == Kind::Kernel && !plan.excludes(&path));
            if is_wanted && self.selection.includes_name(name.as_bytes()) {
                batch.unchecked.push((unchecked.clone(), levels));
            }
        }
        for Outcome {
            unit,
            result,
            processors,
            ..
        } in outcomes
        {
            match result
                .as_ref()
                .err()
                .and_then(|it| it.downcast_ref::<LeftOut>())
            {
                Some(reason) if unit.is_in_folder => {
                    batch.leave_out(&unit.path, reason, &unit.levels)
                }
                _ => {
                    batch.processors.extend(processors);
                    batch.results.push((unit, result));
                }
            }
        }
        // A file that could not be read may be the one that has the name.
        if batch.results.iter().all(|it| it.1.is_ok()) && batch.unavailable.is_empty() {
            for (number, message) in self.required.missing_in_projects() {
                let (project, levels) = &plan.whole_projects[number];
                let unchecked = Unchecked {
                    path: project.name.clone(),
                    message,
                    help: "mend the name, or take it out".to_owned(),
                    ..Unchecked::default()
                };
                batch.unchecked.push((unchecked, levels));
            }
        }
        batch
    }

    fn run_unit<'p, T>(
        &self,
        unit: &'p Unit,
        job: &impl Fn(&Unit, &Source) -> Result<T>,
    ) -> Outcome<'p, T> {
        let lacks_stage = unit.is_in_folder && unit.settings.stage_of(&unit.path).is_none();
        let source = match unit.settings.language {
            Some(Language::Glsl) if lacks_stage => Err(without_stage(&unit.path).into()),
            _ => self.open_unit(unit),
        };
        let (mut included, mut processors, mut definitions) = Default::default();
        let result = source.and_then(|source| {
            let compiled = source.compilation();
            included = source.included().to_vec();
            let defined = compiled.iter().flat_map(|it| &it.definitions);
            let finding = |it: &Definition| (!it.is_compiled).then(|| uncompiled(it, &source));
            definitions = defined.map(|it| (it.clone(), finding(it))).collect();
            if unit.is_in_folder && source.has_no_device_code() {
                let message = format!("{} has no device code", source.name());
                return Err(LeftOut::harmless("no device code", message).into());
            }
            processors = source.processors(&unit.settings);
            job(unit, &source)
        });
        Outcome {
            unit,
            result,
            included,
            processors,
            definitions,
        }
    }
}

impl<'p, T> Batch<'p, T> {
    fn leave_out(&mut self, path: &Path, reason: &LeftOut, levels: &'p Levels) {
        self.skipped.push((path.to_owned(), reason.kind));
        (self.unavailable).extend(reason.is_unavailable.then(|| reason.message.clone()));
        if let Some(help) = reason.help.clone() {
            let (path, message) = (path.display().to_string(), reason.message.clone());
            let unchecked = Unchecked {
                path,
                message,
                help,
                ..Unchecked::default()
            };
            self.unchecked.push((unchecked, levels));
        }
    }
}

/// The [`identity`] of each file that some unit includes.
fn included_by<T>(outcomes: &[Outcome<'_, T>]) -> HashSet<PathBuf> {
    let spellings: HashSet<_> = outcomes.iter().flat_map(|it| &it.included).collect();
    spellings.into_iter().map(|it| identity(it)).collect()
}

/// The [`identity`] of a definition's file, and its kind, line and name.
type Key<'o> = (PathBuf, Kind, u32, &'o str);

/// The definitions that no unit has compiled. One file may instantiate a template for all.
fn uncompiled_definitions<'o, 'p, T>(
    outcomes: &'o [Outcome<'p, T>],
) -> BTreeMap<Key<'o>, (&'o Unchecked, &'p Levels)> {
    let (mut findings, mut identities) = (BTreeMap::new(), HashMap::new());
    for outcome in outcomes {
        for (it, finding) in &outcome.definitions {
            let path = identities
                .entry(&it.path)
                .or_insert_with(|| identity(&it.path));
            let key = (path.clone(), it.kind, it.line, it.name.as_str());
            let finding = finding.as_ref().map(|it| (it, &outcome.unit.levels));
            (findings.entry(key).or_insert(finding)).take_if(|_| it.is_compiled);
        }
    }
    let findings = findings.into_iter();
    findings
        .filter_map(|(key, finding)| Some((key, finding?)))
        .collect()
}

/// A header need not compile by itself, so its failure is no error.
fn unfit_header(unit: &Unit, error: anyhow::Error) -> anyhow::Error {
    if error.is::<LeftOut>() {
        return error;
    }
    let cause = format!("{error:#}");
    let first_error = cause.lines().find(|line| {
        ["error: ", "ERROR: ", "error["]
            .iter()
            .any(|it| line.contains(it))
    });
    let cause = first_error.or(cause.lines().next()).unwrap_or_default();
    let name = unit.path.display();
    let message = format!("no checked file includes {name}, and it does not compile by itself");
    let help = format!("check a file that includes it, or mend this: {cause}");
    LeftOut::unchecked("header that does not compile", message, help).into()
}

fn uncompiled(definition: &Definition, source: &Source) -> Unchecked {
    let name = &definition.name;
    let (message, help) = match definition.kind {
        Kind::Kernel => (
            format!("the kernel template `{name}` is never instantiated, so it is not checked"),
            format!(
                "check it together with a file that launches it, or instantiate it: `template __global__ void {name}<…>(…);`"
            ),
        ),
        Kind::ConditionalKernel => (
            format!("the kernel `{name}` is removed by the preprocessor, so it is not checked"),
            "define its macro with `-D`, or check it too with `define-sets` or `cpus` in wavelens.toml"
                .to_owned(),
        ),
        Kind::DeviceFunction => (
            format!("the device function `{name}` is never used, so it is not checked"),
            "check it together with a file that calls it".to_owned(),
        ),
        Kind::EntryPoint => (
            format!("the entry point `{name}` is not checked"),
            format!("check it with `--entry {name}`, and with `--stage` if its text gives none"),
        ),
        Kind::GenericEntryPoint => (
            format!("the entry point `{name}` is generic, so it is not checked"),
            HELP_FOR_GENERICS.to_owned(),
        ),
        Kind::ConditionalEntryPoint => (
            format!("the entry point `{name}` is removed by the preprocessor, so it is not checked"),
            "define its macro with `-D`, or check it too with `define-sets` in wavelens.toml".to_owned(),
        ),
    };
    let path = Source::name_of(&definition.path);
    let text = source
        .quotable()
        .text(&Place::new(&*path, definition.line, 0));
    let text = text.map(|it| Vec::from_iter(it.lines()).join("\n").into_bytes());
    let line = Some(definition.line);
    Unchecked {
        path,
        line,
        text,
        message,
        help,
    }
}
