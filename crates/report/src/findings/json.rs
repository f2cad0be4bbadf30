//! Findings as JSON. `docs/reference/findings.md` describes the fields.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::advice::doubt_words;
use super::races::RaceAnswer;
use super::summary::Summary;
use super::{Diagnostic, File, Note, Report, stream};
use crate::{Position, Site};

/// Goes up when a field changes its meaning or goes away.
const VERSION: u32 = 1;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (document, mut shown) = (document(report), vec![Vec::new(); report.files.len()]);
    for (number, diagnostic) in report.shown() {
        shown[number].push(diagnostic);
    }
    stream::write(out, &document, "findings", &mut |number, position| {
        Some(finding(&report.files[number], shown[number].get(position)?))
    })
}

/// Each file has its number in place of its findings.
fn document(report: &Report) -> Value {
    let summary = Summary::new(report);
    let skipped = report.skipped.iter();
    let skipped = skipped.map(|(path, reason)| json!({ "path": path, "reason": reason }));
    let baseline = summary
        .baseline
        .map(|it| json!({ "hidden": it.hidden, "unmatched": it.unmatched }));
    let mut document = json!({
        "version": VERSION,
        "files": report.files.iter().enumerate().map(file).collect::<Value>(),
        "errors": summary.errors,
        "warnings": summary.warnings,
        "allowed": summary.allowed,
        "checked_files": summary.files,
        "entry_points": summary.entry_points,
        "operations": {
            "total": summary.proved + summary.faulty + summary.not_checked,
            "proved": summary.proved,
            "with_finding": summary.faulty,
            "not_checked": summary.not_checked,
        },
        "processors": report.processors,
        "shape_conventions": report.uses_conventions,
        "skipped": skipped.collect::<Value>(),
        "baseline": baseline,
    });
    if let Some(estimates) = &report.estimates {
        let unknown = report.unknown_costs().into_iter().map(|it| {
            let reason = it.doubt.map(|it| doubt_words(it).0);
            json!({ "rule": it.lint.name(), "depends_on": reason, "location": location(&it.site) })
        });
        let unknown: Vec<_> = unknown.collect();
        document["operations"] =
            json!({ "total": estimates.len(), "known": estimates.len() - unknown.len() });
        document["unknown"] = unknown.into();
    } else {
        let counts = RaceAnswer::ALL.map(|it| (it.words().0, report.count_kernels(it)));
        let undecided = report.undecided_races().into_iter().map(|(pair, kernel)| {
            let memory = if pair.is_shared { "shared" } else { "global" };
            json!({ "entry_point": kernel, "memory": memory, "first": location(&pair.first), "second": pair.second.as_ref().map(location) })
        });
        document["races"] = Value::from_iter(counts);
        document["races"]["assuming_small_strides"] = report.count_stride_proofs().into();
        document["races"]["pairs"] = undecided.collect();
    }
    document
}

fn file((number, file): (usize, &File)) -> Value {
    let failures = file.failures.iter().map(|failure| {
        let (line, column) = failure.line_and_column.unzip();
        json!({ "message": failure.message, "line": line, "column": column })
    });
    json!({
        "path": file.name,
        "entry_points": file.entry_points.len(),
        "races": file.races.values().map(|it| json!({ "entry_point": it.name, "shared_memory": it.uses_shared_memory, "answer": it.answer.words().0 })).collect::<Value>(),
        "failures": failures.collect::<Value>(),
        "findings": number,
    })
}

fn finding(file: &File, diagnostic: &Diagnostic) -> Value {
    let mut finding = json!({
        "rule": diagnostic.lint.name(),
        "level": diagnostic.level.severity(),
        "message": diagnostic.message,
        "scope": diagnostic.scope.map(|it| it.name()),
        "entry_point": diagnostic.kernel,
        "location": diagnostic.site.as_ref().map(location),
        "operations": diagnostic.operations.iter().map(location).collect::<Value>(),
        "notes": diagnostic.notes.iter().chain(&diagnostic.others).map(note).collect::<Value>(),
        "chain": diagnostic.chain.iter().map(note).collect::<Value>(),
        "help": diagnostic.help,
        "configurations": file.only_in(diagnostic),
    });
    if let Some(weight) = diagnostic.weight {
        finding["factor"] = weight.factor.into();
        finding["loop_depth"] = weight.loop_depth.into();
    }
    finding
}

fn note(note: &Note) -> Value {
    json!({ "kind": note.kind, "message": note.message, "location": location(&note.site) })
}

fn location(site: &Site) -> Value {
    json!({
        "path": &*site.path,
        "line": site.line(),
        "column": site.column(),
        "byte": match site.position {
            Position::Byte(offset) => Some(offset),
            _ => None,
        },
        "function": site.function.as_deref(),
    })
}
