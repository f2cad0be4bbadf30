//! Findings for people, as rustc would print them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer};

use super::{Diagnostic, Level, Report};

pub(super) fn write(report: &Report, out: &mut impl Write, color: bool) -> io::Result<()> {
    let renderer = match color {
        true => Renderer::styled(),
        false => Renderer::plain(),
    };
    for (file, diagnostic) in report.diagnostics().filter(|it| it.1.level != Level::Allow) {
        writeln!(
            out,
            "{}\n",
            renderer.render(&groups(&file.name, diagnostic))
        )?;
    }
    let kernels = report.files.iter().map(|it| it.checked.kernels).sum();
    let failed = report
        .files
        .iter()
        .filter(|it| !it.failures.is_empty())
        .count();
    write!(
        out,
        "Checked {} in {}: {}, {}",
        counted(kernels, "entry point"),
        counted(report.files.len(), "file"),
        counted(report.count(Level::Deny), "error"),
        counted(report.count(Level::Warn), "warning")
    )?;
    match report.count(Level::Allow) {
        0 => {}
        allowed => write!(out, ", {allowed} allowed")?,
    }
    match failed {
        0 => writeln!(out, "."),
        _ => writeln!(out, ", {}.", counted(failed, "bad file")),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn groups<'a>(file: &str, diagnostic: &'a Diagnostic) -> Vec<Group<'a>> {
    use annotate_snippets::Level as Shown;
    let level = match diagnostic.level {
        Level::Deny => Shown::ERROR,
        _ => Shown::WARNING,
    };
    let title = level.primary_title(&*diagnostic.message);
    let title = title.id(diagnostic.lint.name());
    let mut groups = vec![match &diagnostic.site {
        Some(site) => title.elements(site.elements(AnnotationKind::Primary, &diagnostic.label)),
        None => title.element(Origin::path(printable(file))),
    }];
    groups.extend(diagnostic.notes.iter().map(|note| {
        let title = Shown::NOTE.secondary_title(printable(&note.message));
        title.elements(note.site.elements(AnnotationKind::Primary, ""))
    }));
    let help = diagnostic.help.iter().map(|it| Shown::HELP.message(it));
    let last = groups.pop().map(|last| last.elements(help));
    groups.extend(last);
    groups
}

/// Names come from the input, and a terminal must not obey them.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
