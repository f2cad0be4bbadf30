//! Findings as a log in SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavelens_core::check::Lint;

use super::fingerprint::Fingerprint;
use super::{Diagnostic, File, Level, Note, Report, rules, stream};
use crate::files::{identity, relative};
use crate::{Position, Site};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub refuses a log with more.
const MAX_RESULTS: usize = 25_000;
/// GitHub shows no more locations of a result. A code flow is held to the same, since the whole log
/// may have only 10 MB when compressed.
const MAX_LOCATIONS: usize = 100;

struct Writer {
    root: PathBuf,
    rules: Vec<Lint>,
    uris: HashMap<String, String>,
    /// How many results there are so far with each URI and hash.
    hashes: HashMap<(String, String), usize>,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer {
        root: report.root(),
        rules: Lint::ALL
            .iter()
            .copied()
            .filter(|&it| report.has_rule(it))
            .collect(),
        uris: HashMap::new(),
        hashes: HashMap::new(),
    };
    let mut notifications: Vec<_> = report
        .files
        .iter()
        .flat_map(|it| writer.failures(it))
        .collect();
    let is_successful = notifications.is_empty();
    notifications.extend(report.skipped.iter().map(|(path, reason)| {
        let text = message(&format!("skipped: {reason}"));
        json!({ "level": "note", "message": text, "locations": [writer.in_file(path)] })
    }));
    // GitHub ignores `suppressions`, so what is allowed or in the baseline is left out.
    let mut shown = report.shown();
    if shown.len() > MAX_RESULTS {
        let text = format!("only {MAX_RESULTS} of {} findings are listed", shown.len());
        notifications.push(json!({ "level": "warning", "message": message(&text) }));
        shown.sort_by_key(|it| std::cmp::Reverse(it.1.level));
        shown.truncate(MAX_RESULTS);
    }
    let rules: Value = writer.rules.iter().copied().map(rule).collect();
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "wavelens",
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": is_successful,
                "toolExecutionNotifications": notifications,
            }],
            "results": 0,
        }],
    });
    stream::write(out, &log, "results", &mut |_, position| {
        let (number, diagnostic) = shown.get(position)?;
        Some(writer.result(&report.files[*number], diagnostic))
    })
}

fn rule(lint: Lint) -> Value {
    let (name, description) = (lint.name(), rules::describe(lint));
    let level = Level::default_of(lint).severity();
    let tag = if lint.is_advice() {
        "performance"
    } else {
        "correctness"
    };
    let allow = match lint {
        Lint::NoEntryPoint => format!("pass `--allow {name}`"),
        _ => format!("add the comment `// wavelens: allow({name})` to its line"),
    };
    let help = format!(
        "{}\n\nIf the finding does no harm, {allow}.",
        description.help
    );
    json!({
        "id": name,
        "name": name,
        "shortDescription": { "text": description.short },
        "fullDescription": { "text": description.full },
        "help": { "text": help, "markdown": help },
        "defaultConfiguration": { "level": level },
        "properties": { "tags": [tag], "problem.severity": level },
    })
}

impl Writer {
    fn failures(&mut self, file: &File) -> Vec<Value> {
        let failures = file.failures.iter().map(|failure| {
            let mut location = self.in_file(&file.name);
            if let Some((line, column)) = failure.line_and_column {
                location["physicalLocation"]["region"] = region(line.max(1), column.max(1), 1);
            }
            json!({ "level": "error", "message": message(&failure.message), "locations": [location] })
        });
        failures.collect()
    }

    fn result(&mut self, file: &File, diagnostic: &Diagnostic) -> Value {
        let notes = diagnostic.notes.iter().chain(&diagnostic.others);
        let notes = ends(&Vec::from_iter(notes));
        // GitHub shows a related location only where the message links to it.
        let mut text = escape(&diagnostic.message);
        let mut related = Vec::new();
        for (id, note) in notes.into_iter().enumerate() {
            text += &format!("\nNote: [{}]({id})", escape(&note.message));
            related.push(self.noted(note));
            related[id]["id"] = json!(id);
        }
        if let Some(labels) = file.only_in(diagnostic) {
            text += &format!(
                "\nNote: found only with {}",
                escape(&labels.join(", and with "))
            );
        }
        (diagnostic.help.iter()).for_each(|it| text += &format!("\nHelp: {}", escape(it)));

        let location = match &diagnostic.site {
            Some(site) => self.location(site),
            None => {
                let mut location = self.in_file(&file.name);
                location["physicalLocation"]["region"] = region(1, 1, 1);
                location
            }
        };
        let hash = Fingerprint::new(diagnostic).without_spaces().hash();
        let uri = self.uri(diagnostic.site.as_ref().map_or(&file.name, |it| &it.path));
        let count = self.hashes.entry((uri, hash.clone())).or_default();
        *count += 1;
        let mut result = json!({
            "ruleId": diagnostic.lint.name(),
            "ruleIndex": self.rules.iter().position(|&it| it == diagnostic.lint),
            "level": diagnostic.level.severity(),
            "message": { "text": text },
            "locations": [location],
            "relatedLocations": related,
            // The only fingerprint that GitHub reads.
            "partialFingerprints": { "primaryLocationLineHash": format!("{hash}:{count}") },
        });
        if let Some(weight) = diagnostic.weight {
            result["properties"] =
                json!({ "factor": weight.factor, "loopDepth": weight.loop_depth });
        }
        if !diagnostic.chain.is_empty() {
            let steps = ends(&Vec::from_iter(&diagnostic.chain)).into_iter();
            let steps: Value = steps
                .map(|it| json!({ "location": self.noted(it) }))
                .collect();
            result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
        }
        result
    }

    fn noted(&mut self, note: &Note) -> Value {
        let mut location = self.location(&note.site);
        location["message"] = message(&note.message);
        location
    }

    fn in_file(&mut self, path: &str) -> Value {
        json!({ "physicalLocation": { "artifactLocation": { "uri": self.uri(path) } } })
    }

    fn location(&mut self, site: &Site) -> Value {
        let mut location = self.in_file(&site.path);
        let marked = site.marked_text().map_or(1, |it| it.chars().count());
        let whole_line = site.text().map_or(1, |it| it.chars().count());
        location["physicalLocation"]["region"] = match (site.position, site.line(), site.column()) {
            (Position::Byte(offset), ..) => json!({ "byteOffset": offset }),
            (_, Some(line @ 1..), None) => region(line as usize, 1, whole_line),
            (_, Some(line @ 1..), Some(column)) => region(line as usize, column as usize, marked),
            _ => region(1, 1, 1),
        };
        if let Some(function) = site.function.as_deref() {
            location["logicalLocations"] = json!([{ "name": function, "kind": "function" }]);
        }
        location
    }

    /// A file in the project gets a relative one, so that a viewer finds it in its own checkout.
    fn uri(&mut self, path: &str) -> String {
        let uri = self.uris.entry(path.to_owned()).or_insert_with(|| {
            let path = identity(Path::new(path));
            match path.starts_with(&self.root) {
                true => encode(&relative(&path, &self.root)),
                false => absolute_uri(&path.to_string_lossy()),
            }
        });
        uri.clone()
    }
}

/// All of `notes`, or if they are too many, the first and the last ones.
fn ends<'a>(notes: &[&'a Note]) -> Vec<&'a Note> {
    let mut notes = notes.to_vec();
    if notes.len() > MAX_LOCATIONS {
        notes.drain(MAX_LOCATIONS / 2..notes.len() - MAX_LOCATIONS / 2);
    }
    notes
}

fn region(line: usize, column: usize, length: usize) -> Value {
    json!({ "startLine": line, "startColumn": column, "endLine": line, "endColumn": column + length })
}

/// Braces would be placeholders, and brackets links.
fn escape(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
}

fn message(text: &str) -> Value {
    json!({ "text": escape(text) })
}

fn absolute_uri(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    match path.as_bytes() {
        [_, b':', b'/' | b'\\', ..] => {
            format!(
                "file:///{}{}",
                &path[..2],
                encode(&path[2..].replace('\\', "/"))
            )
        }
        _ => format!("file://{}", encode(path)),
    }
}

fn encode(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.bytes() {
        match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => uri.push(byte.into()),
            false => uri += &format!("%{byte:02X}"),
        }
    }
    uri
}

#[test]
fn paths_become_references() {
    assert_eq!(encode("src/a b#é.cl"), "src/a%20b%23%C3%A9.cl");
    assert_eq!(encode("a:b.cl"), "a%3Ab.cl");
    assert_eq!(absolute_uri("/src/a.cl"), "file:///src/a.cl");
    assert_eq!(absolute_uri(r"\\?\C:\src\a.cl"), "file:///C:/src/a.cl");
}
