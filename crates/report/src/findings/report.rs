//! Gathers the findings of all the files of one run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_core::check::{Answer, Lint};

use super::advice::Estimate;
use super::messages::without_template_arguments;
use super::races::{KernelRaces, RaceAnswer, UndecidedPair};
use super::summary::Summary;
use super::{Checked, Diagnostic, Format, Level, Levels, Location, Unchecked, json, sarif, text};
use crate::files::identity;
use crate::{Position, Site};

/// The label of a configuration that was given none.
const PLAIN_CONFIGURATION: &str = "the default settings";

#[derive(Default)]
pub(super) struct File {
    pub name: String,
    /// Whether it was opened to be checked, and is not just named by an `unchecked-code` finding.
    pub is_added: bool,
    pub entry_points: BTreeSet<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    pub failures: Vec<Failure>,
    /// By each kernel's name in the IR, with the worst answer that any shape or configuration gives.
    pub races: BTreeMap<Vec<u8>, KernelRaces>,
    configurations: BTreeSet<String>,
}

impl File {
    /// The configurations that have `diagnostic`, unless all do.
    pub fn only_in<'a>(&self, diagnostic: &'a Diagnostic) -> Option<&'a [String]> {
        let labels = &diagnostic.configurations[..];
        (1..self.configurations.len())
            .contains(&labels.len())
            .then_some(labels)
    }
}

#[derive(PartialEq)]
pub(super) struct Failure {
    pub message: String,
    pub line_and_column: Option<(usize, usize)>,
}

/// Findings with the same key are one.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    lint: Lint,
    fault: Location,
    /// Without its column, since copies of one condition can be divergent in different parts.
    guard: Option<Location>,
    /// Only for a finding that no analysis has made.
    message: String,
}

/// The findings of all the files of one run.
#[derive(Default)]
pub struct Report {
    pub(super) files: Vec<File>,
    /// The worst answer for each.
    pub(super) operations: HashMap<Location, Answer>,
    /// For a report of advice, each access, branch and loop, with a doubt if any path to it has one.
    pub(super) estimates: Option<HashMap<(Lint, Location), Estimate>>,
    /// The reason for each path.
    pub(super) skipped: BTreeMap<String, String>,
    pub(super) processors: BTreeSet<String>,
    pub(super) uses_conventions: bool,
    /// With a baseline, how many of its entries match nothing.
    pub(super) unmatched: Option<usize>,
    root: Option<PathBuf>,
    file_numbers: HashMap<String, usize>,
    last_added: usize,
    /// The number of each finding's file, and its own among those of the file.
    seen: HashMap<Key, (usize, usize)>,
    /// One header can be included under several paths. This has the resolved one for each.
    resolved: HashMap<Arc<str>, Arc<str>>,
}

impl Report {
    /// An empty report of [advice](super::Reader::diagnose_advice). The default is one of checks.
    pub fn of_advice() -> Self {
        Self {
            estimates: Some(HashMap::new()),
            ..Self::default()
        }
    }

    /// Whether `lint` is a rule of the command that this is a report of.
    pub(super) fn has_rule(&self, lint: Lint) -> bool {
        lint.is_advice() == self.estimates.is_some() || lint == Lint::UncheckedCode
    }

    /// The costs that are not known, in the order of their places.
    pub(super) fn unknown_costs(&self) -> Vec<&Estimate> {
        let all = self.estimates.iter().flat_map(HashMap::values);
        let mut unknown: Vec<_> = all.filter(|it| it.doubt.is_some()).collect();
        unknown.sort_by_key(|it| (&it.site.path, it.site.position, it.lint, it.doubt));
        unknown
    }

    /// How many kernels have this answer about their races.
    pub(super) fn count_kernels(&self, answer: RaceAnswer) -> usize {
        self.files
            .iter()
            .flat_map(|it| it.races.values())
            .filter(|it| it.answer == answer)
            .count()
    }

    /// How many kernels have a proof that assumes their unsigned strides to be small.
    pub(super) fn count_stride_proofs(&self) -> usize {
        let kernels = self.files.iter().flat_map(|it| it.races.values());
        kernels.filter(|it| it.rests_on_strides()).count()
    }

    /// The pairs of lines whose races are undecided, in order, each with the first kernel that has it.
    pub(super) fn undecided_races(&self) -> Vec<(&UndecidedPair, &str)> {
        let mut pairs = BTreeMap::new();
        for kernel in self.files.iter().flat_map(|it| it.races.values()) {
            for pair in &kernel.undecided {
                let line = |it: &Site| (it.path.clone(), it.line().ok_or(it.position));
                pairs
                    .entry((line(&pair.first), pair.second.as_ref().map(line)))
                    .or_insert((pair, &*kernel.name));
            }
        }
        pairs.into_values().collect()
    }

    /// Adds a file, or one more [configuration](Checked::with_configuration) of a file. A finding
    /// that another inlined copy, configuration or file has already is not added again.
    pub fn add(&mut self, name: &str, checked: Checked) {
        let number = self.file_number(name);
        self.last_added = number;
        self.uses_conventions |= checked.uses_conventions;
        let configuration = checked
            .configuration
            .as_deref()
            .unwrap_or(PLAIN_CONFIGURATION);
        let file = &mut self.files[number];
        file.is_added = true;
        file.entry_points.extend(checked.entry_points);
        file.configurations.insert(configuration.to_owned());
        for mut kernel in checked.races {
            if let Some(known) = file.races.remove(&kernel.symbol) {
                kernel.answer = kernel.answer.max(known.answer);
                kernel.assumes_small_strides = kernel
                    .assumes_small_strides
                    .union(known.assumes_small_strides);
                kernel.undecided.extend(known.undecided);
            }
            file.races.insert(kernel.symbol.clone(), kernel);
        }
        for header in &checked.vendors_headers {
            self.add_skipped(header, "a vendor's own kernels");
        }
        for (mut location, answer) in checked.operations {
            if location.point.is_some() {
                location.path = name.into();
            }
            location.path = self.resolve(&location.path);
            let worst = self.operations.entry(location).or_insert(answer);
            *worst = answer.max(*worst);
        }
        for (mut location, estimate) in checked.estimates {
            location.path = self.resolve(&if location.point.is_some() {
                name.into()
            } else {
                location.path
            });
            let (doubt, all) = (estimate.doubt, self.estimates.get_or_insert_default());
            let known = all.entry((estimate.lint, location)).or_insert(estimate);
            known.doubt = known.doubt.or(doubt);
        }
        let place = |it: &Diagnostic| Some(Location::new(it.fault.as_ref()?, it.point()));
        let shown = checked
            .diagnostics
            .iter()
            .filter(|it| it.level != Level::Allow);
        let shown: HashSet<_> = shown.map(|it| (it.lint, place(it))).collect();
        for diagnostic in checked.diagnostics {
            let graver = diagnostic.lint.graver();
            if !graver.is_some_and(|it| shown.contains(&(it, place(&diagnostic)))) {
                self.merge(number, diagnostic, Some(configuration));
            }
        }
    }

    /// Adds an `unchecked-code` finding for code that never came to be analysed.
    pub fn add_unchecked(&mut self, unchecked: Unchecked, levels: &Levels) {
        let number = self.file_number(&unchecked.path);
        self.merge(number, unchecked.diagnose(levels), None);
    }

    /// Notes a file that was left out. `reason` is a short phrase that is the same
    /// for all files of a kind, such as `host-only IR`: the summary counts by it.
    pub fn add_skipped(&mut self, path: &str, reason: &str) {
        self.skipped.insert(path.to_owned(), reason.to_owned());
    }

    /// Notes a processor that some file was checked for, such as `sm_80`.
    pub fn add_processor(&mut self, name: &str) {
        self.processors.insert(name.to_owned());
    }

    /// Sets the folder that the paths in SARIF and in a baseline are relative to. The default is
    /// the current folder.
    pub fn set_root(&mut self, root: impl Into<PathBuf>) {
        self.root = Some(root.into());
    }

    /// Notes an error in the file that was [added](Self::add) last. Only JSON and SARIF show it.
    pub fn add_failure(&mut self, message: &str, line_and_column: Option<(usize, usize)>) {
        let failure = Failure {
            message: message.to_owned(),
            line_and_column,
        };
        let file = self.files.get_mut(self.last_added);
        if let Some(file) = file.filter(|it| !it.failures.contains(&failure)) {
            file.failures.push(failure);
        }
    }

    /// Whether some file has had [an error](Self::add_failure).
    pub fn has_failures(&self) -> bool {
        self.files.iter().any(|it| !it.failures.is_empty())
    }

    /// How many findings have this level, apart from those that a baseline hides. All the errors or
    /// warnings under one branch count as one.
    pub fn count(&self, level: Level) -> usize {
        match level {
            Level::Allow => self.diagnostics().filter(|it| it.1.level == level).count(),
            _ => self
                .grouped(|it| it.level == level && !it.is_in_baseline)
                .len(),
        }
    }

    /// The lines that end the text format: what was checked, and with what result.
    pub fn summary(&self) -> impl fmt::Display {
        Summary::new(self)
    }

    /// Prints the whole report. `color` counts only for text.
    pub fn write(&self, mut out: impl Write, format: Format, color: bool) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, &mut out, color)?,
            Format::Short => text::write_short(self, &mut out)?,
            Format::Json => json::write(self, &mut out)?,
            Format::Sarif => sarif::write(self, &mut out)?,
        }
        out.flush()
    }

    /// The file and the line of each operation that is neither proved right nor shown wrong, in order.
    pub(super) fn lines_not_checked(&self) -> Vec<(&str, u32)> {
        let mut spellings = Vec::from_iter(self.resolved.iter().map(|it| (it.1, it.0)));
        spellings.sort_unstable();
        let open = (self.operations.iter()).filter(|it| *it.1 == Answer::NotChecked);
        let lines = open.filter_map(|(location, _)| {
            let Position::Line { line, .. } = location.position else {
                return None;
            };
            let first = spellings.partition_point(|it| *it.0 < location.path);
            Some((&**spellings.get(first)?.1, line))
        });
        Vec::from_iter(BTreeSet::from_iter(lines))
    }

    pub(super) fn root(&self) -> PathBuf {
        identity(self.root.as_deref().unwrap_or(Path::new(".")))
    }

    /// Whether the file at this resolved path was checked, or has an operation or a finding.
    pub(super) fn has_seen(&self, path: &Path) -> bool {
        self.resolved.values().any(|it| Path::new(&**it) == path)
    }

    /// The errors and warnings to print, each with the number of its file. Advice is ranked across files.
    pub(super) fn shown(&self) -> Vec<(usize, Diagnostic)> {
        let mut shown = self.grouped(|it| it.level != Level::Allow && !it.is_in_baseline);
        shown.sort_by(|a, b| b.1.rank().total_cmp(&a.1.rank()));
        shown
    }

    /// The wanted findings, with all those under one branch joined into the first of them. A call
    /// whose argument makes the branch divergent stays apart from other such calls. A kernel
    /// has one `shape-dependent`.
    pub(super) fn grouped(
        &self,
        is_wanted: impl Fn(&Diagnostic) -> bool,
    ) -> Vec<(usize, Diagnostic)> {
        let (mut groups, mut numbers) = (Vec::<(usize, Diagnostic)>::new(), HashMap::new());
        let mut by_kernel = HashMap::new();
        for (number, file) in self.files.iter().enumerate() {
            for it in file.diagnostics.iter().filter(|it| is_wanted(it)) {
                let place = |site: &Site| (self.resolved.get(&site.path), site.position);
                let guard = it
                    .guard
                    .as_ref()
                    .filter(|it| it.position != Position::Unknown);
                let call = it.fault.as_ref().filter(|_| it.is_due_to_argument);
                let key =
                    guard.map(|guard| (it.lint, it.level, it.scope, place(guard), call.map(place)));
                let first = match it
                    .kernel
                    .as_deref()
                    .filter(|_| it.lint == Lint::ShapeDependent)
                {
                    Some(kernel) => {
                        let key = (number, it.level, without_template_arguments(kernel));
                        Some(*by_kernel.entry(key).or_insert(groups.len()))
                    }
                    None => key.map(|key| *numbers.entry(key).or_insert(groups.len())),
                };
                match first {
                    Some(first) if first < groups.len() => {
                        let (owner, group) = &mut groups[first];
                        group.absorb(it);
                        add_configurations(group, (*owner == number).then_some(&it.configurations));
                    }
                    _ => groups.push((number, it.clone())),
                }
            }
        }
        groups
    }

    pub(super) fn diagnostics(&self) -> impl Iterator<Item = (&File, &Diagnostic)> {
        let files = self.files.iter();
        files.flat_map(|file| file.diagnostics.iter().map(move |it| (file, it)))
    }

    fn file_number(&mut self, name: &str) -> usize {
        self.resolve(&name.into());
        *self.file_numbers.entry(name.to_owned()).or_insert_with(|| {
            self.files.push(File {
                name: name.to_owned(),
                ..File::default()
            });
            self.files.len() - 1
        })
    }

    fn resolve(&mut self, path: &Arc<str>) -> Arc<str> {
        let resolved = || identity(Path::new(&**path)).to_string_lossy().into();
        self.resolved
            .entry(path.clone())
            .or_insert_with(resolved)
            .clone()
    }

    fn key(&mut self, number: usize, diagnostic: &Diagnostic) -> Key {
        let whole_file = Location {
            path: self.files[number].name.as_str().into(),
            position: Position::Unknown,
            point: None,
        };
        let location =
            |site: &Option<Site>| Some(Location::new(site.as_ref()?, diagnostic.point()));
        let mut fault = location(&diagnostic.fault).unwrap_or(whole_file);
        fault.path = self.resolve(&fault.path);
        let mut guard = location(&diagnostic.guard);
        if let Some(guard) = &mut guard {
            guard.path = self.resolve(&guard.path);
            if let Position::Line { column, .. } = &mut guard.position {
                *column = 0;
            }
        }
        Key {
            lint: diagnostic.lint,
            fault,
            guard,
            message: diagnostic
                .point()
                .map_or_else(|| diagnostic.message.clone(), |_| String::new()),
        }
    }

    /// Of equal findings the gravest counts: one path may be allowed, and another not.
    fn merge(&mut self, number: usize, mut diagnostic: Diagnostic, configuration: Option<&str>) {
        diagnostic
            .configurations
            .extend(configuration.map(str::to_owned));
        let key = self.key(number, &diagnostic);
        let new = (number, self.files[number].diagnostics.len());
        let (owner, index) = *self.seen.entry(key).or_insert(new);
        let Some(known) = self.files[owner].diagnostics.get_mut(index) else {
            return self.files[number].diagnostics.push(diagnostic);
        };
        let labels = (owner == number).then(|| diagnostic.configurations.clone());
        if diagnostic.level > known.level {
            *known = diagnostic;
        } else if diagnostic.level < known.level {
            return;
        } else if diagnostic.rank() > known.rank() {
            diagnostic.configurations = std::mem::take(&mut known.configurations);
            *known = diagnostic;
        } else if known.guard.is_some() {
            known.absorb(&diagnostic);
        }
        add_configurations(known, labels.as_ref());
    }
}

/// `None` stands for another file. A finding that several files have names no configuration.
fn add_configurations(diagnostic: &mut Diagnostic, labels: Option<&Vec<String>>) {
    let own = &mut diagnostic.configurations;
    match labels.filter(|it| !it.is_empty() && !own.is_empty()) {
        Some(labels) => own.extend(Vec::from_iter(
            labels.iter().filter(|it| !own.contains(it)).cloned(),
        )),
        None => own.clear(),
    }
}
