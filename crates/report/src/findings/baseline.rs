//! The findings that a project has accepted for now. `docs/reference/findings.md` describes the
//! file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wavelens_core::check::Lint;

use super::fingerprint::Fingerprint;
use super::{Diagnostic, File, Level, Report};
use crate::files::{identity, relative};

const FORMAT: &str = "wavelens-baseline";
/// Goes up when an older release would misread a file.
const VERSION: u64 = 1;

/// Known findings, which no longer fail a run.
///
/// ```
/// use std::path::Path;
/// use wavelens_report::findings::{Baseline, Level, Levels, Report, Unchecked};
///
/// let mut report = Report::default();
/// let path = "a.cu".to_owned();
/// report.add_unchecked(Unchecked { path, ..Unchecked::default() }, &Levels::default());
/// let file = Path::new("baseline.json");
/// let text = report.baseline(file).to_string();
///
/// report.apply_baseline(&Baseline::parse(text.as_bytes())?, file);
/// assert_eq!(report.count(Level::Warn), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Baseline {
    /// The way from the file's folder to the one that the paths start in.
    root: String,
    entries: Vec<Entry>,
}

/// Why a file is no [`Baseline`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It has this version, which is not known yet.
    #[error("it has version {0}, and this wavelens reads version {VERSION}. Use a newer wavelens")]
    Newer(u64),
    /// With what is wrong, and where.
    #[error("it is damaged, or is no baseline: {0}")]
    Damaged(String),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Deserialize)]
struct Contents {
    root: String,
    findings: Vec<Entry>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Entry {
    path: String,
    function: String,
    rule: String,
    code: String,
    branch: String,
    count: usize,
}

impl Entry {
    fn key(&self) -> (String, Fingerprint) {
        let fingerprint = Fingerprint {
            function: self.function.clone(),
            rule: self.rule.clone(),
            code: self.code.clone(),
            branch: self.branch.clone(),
        };
        (self.path.clone(), fingerprint.without_spaces())
    }
}

impl Baseline {
    /// Reads the text that a baseline displays as.
    pub fn parse(text: &[u8]) -> Result<Self, BaselineError> {
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
        let damaged = |why: &dyn fmt::Display| BaselineError::Damaged(why.to_string());
        let header: Header = serde_json::from_slice(text).map_err(|it| damaged(&it))?;
        match header.version {
            _ if header.format != FORMAT => {
                Err(damaged(&format!("its `format` is not `{FORMAT}`")))
            }
            0 => Err(damaged(&"there is no version 0")),
            VERSION => {
                let contents: Contents = serde_json::from_slice(text).map_err(|it| damaged(&it))?;
                Ok(Self {
                    root: contents.root,
                    entries: contents.findings,
                })
            }
            newer => Err(BaselineError::Newer(newer)),
        }
    }

    /// The entries that are still whole, if `text` was once written as a baseline and a merge has
    /// damaged it since. Nothing for another version.
    pub fn salvage(text: &[u8]) -> Option<Self> {
        let start = String::from_utf8_lossy(&text[..text.len().min(256)]);
        let start: String = start.split_whitespace().collect();
        start
            .contains(&format!("{{\"format\":\"{FORMAT}\",\"version\":{VERSION},"))
            .then_some(())?;
        let text = String::from_utf8_lossy(text);
        let root = text
            .split_once("\"root\":")
            .and_then(|it| first_value(it.1));
        // Within a string a quote is escaped, so each of these is the first key of an entry.
        let keys = text.match_indices("\"path\"");
        let starts = keys.filter_map(|it| text[..it.0].trim_end().strip_suffix('{'));
        Some(Self {
            root: root.unwrap_or_else(|| ".".to_owned()),
            entries: starts
                .filter_map(|it| first_value(&text[it.len()..]))
                .collect(),
        })
    }

    /// The files that it has findings of such rules in, if it is stored at `file`.
    fn paths(&self, file: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let root = folder_of(file).join(&self.root);
        let mut paths: Vec<_> = self
            .entries
            .iter()
            .filter(|it| is_wanted(&it.rule))
            .map(|it| identity(&root.join(&it.path)))
            .collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }
}

/// Sorted, with one line for each entry, so that a diff shows what has come and gone.
impl fmt::Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},"
        )?;
        writeln!(out, "  \"root\": {},", serde_json::Value::from(&*self.root))?;
        write!(out, "  \"findings\": [")?;
        for (index, entry) in self.entries.iter().enumerate() {
            let entry = serde_json::to_string(entry).map_err(|_| fmt::Error)?;
            write!(out, "{}\n    {entry}", if index == 0 { "" } else { "," })?;
        }
        writeln!(out, "\n  ]\n}}")
    }
}

/// The JSON value that `text` starts with.
fn first_value<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()
}

fn folder_of(file: &Path) -> PathBuf {
    identity(file.parent().unwrap_or(file))
}

/// The file that the fault lies in.
fn path_of(file: &File, diagnostic: &Diagnostic) -> PathBuf {
    let path = diagnostic.fault.as_ref().map_or(&*file.name, |it| &it.path);
    identity(Path::new(path))
}

fn entry(file: &File, diagnostic: &Diagnostic, root: &Path) -> Entry {
    let fingerprint = Fingerprint::new(diagnostic);
    Entry {
        path: relative(&path_of(file, diagnostic), root),
        function: fingerprint.function,
        rule: fingerprint.rule,
        code: fingerprint.code,
        branch: fingerprint.branch,
        count: 1,
    }
}

impl Report {
    /// A baseline of all the errors and warnings, to be stored at `file`.
    pub fn baseline(&self, file: &Path) -> Baseline {
        // A run from a build folder still gets paths that start in the project.
        let (folder, own) = (folder_of(file), self.root());
        let holds_all = |root: &Path| self.resolved_files().all(|it| it.starts_with(root));
        let root = if !holds_all(&own) && holds_all(&folder) {
            &folder
        } else {
            &own
        };
        let mut entries = BTreeMap::<_, Entry>::new();
        for (file, diagnostic) in self.diagnostics().filter(|it| it.1.level != Level::Allow) {
            let entry = entry(file, diagnostic, root);
            entries
                .entry(entry.key())
                .and_modify(|it| it.count += 1)
                .or_insert(entry);
        }
        let root = Some(relative(root, &folder)).filter(|it| !it.is_empty());
        Baseline {
            root: root.unwrap_or_else(|| ".".to_owned()),
            entries: entries.into_values().collect(),
        }
    }

    /// Hides the findings that `baseline`, which is stored at `file`, has. Call this once, after
    /// all files have been added.
    pub fn apply_baseline(&mut self, baseline: &Baseline, file: &Path) {
        // The stored root is lost if the baseline and the project have moved apart.
        let stored = identity(&folder_of(file).join(&baseline.root));
        let own = self.root();
        let holds_any = |root: &Path| self.resolved_files().any(|it| it.starts_with(root));
        let root = if !holds_any(&stored) && holds_any(&own) {
            own
        } else {
            stored
        };
        let mut left = BTreeMap::<_, usize>::new();
        for entry in &baseline.entries {
            let count = left.entry(entry.key()).or_default();
            *count = count.saturating_add(entry.count);
        }
        for file in &mut self.files {
            let keys = file
                .diagnostics
                .iter()
                .map(|it| entry(file, it, &root).key());
            let keys: Vec<_> = keys.collect();
            let diagnostics = file.diagnostics.iter_mut().zip(keys);
            for (diagnostic, key) in diagnostics.filter(|it| it.0.level != Level::Allow) {
                match left.get_mut(&key) {
                    Some(0) => diagnostic.help.push(
                        "the baseline has fewer findings with this very text than the function now \
                         has, so the new one may be an earlier one"
                            .to_owned(),
                    ),
                    Some(count) => (*count, diagnostic.is_in_baseline) = (*count - 1, true),
                    None => {}
                }
            }
        }
        left.retain(|key, _| self.owns(&key.1.rule));
        self.unmatched = Some(left.into_values().fold(0, usize::saturating_add));
    }

    /// Whether the entries of `rule` are this report's to write. The checks and the advice share a baseline.
    fn owns(&self, rule: &str) -> bool {
        let is_advice = Lint::ALL
            .iter()
            .any(|it| it.is_advice() && it.name() == rule);
        is_advice == self.estimates.is_some()
    }

    /// Like [`Self::baseline`], to replace `old`. A report of checks keeps the advice that `old` has, and
    /// one of advice keeps the rest.
    pub fn baseline_replacing(&self, old: &Baseline, file: &Path) -> Baseline {
        let mut new = self.baseline(file);
        let [from, to] = [&old.root, &new.root].map(|it| identity(&folder_of(file).join(it)));
        let kept = old
            .entries
            .iter()
            .filter(|it| !self.owns(&it.rule))
            .map(|it| Entry {
                path: relative(&path_clean::clean(from.join(&it.path)), &to),
                ..it.clone()
            });
        let all = new.entries.into_iter().chain(kept).map(|it| (it.key(), it));
        new.entries = BTreeMap::from_iter(all).into_values().collect();
        new
    }

    /// Those of the files that `baseline`, which is stored at `file`, has findings in, that still
    /// exist and that this run has not seen. A new baseline would lose their entries.
    pub fn files_left_out(&self, baseline: &Baseline, file: &Path) -> Vec<PathBuf> {
        let mut paths = baseline.paths(file, |it| self.owns(it));
        paths.retain(|it| it.exists() && !self.has_seen(it));
        paths
    }

    fn resolved_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|it| identity(Path::new(&it.name)))
    }
}
