//! A chain in rustc's manner.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer};
use wavelens_core::Scope;

use super::{Answer, ShownStep, cause_name};

/// How many folded lines are shown at each end of a long chain.
const KEPT_LINES: usize = 50;

pub(super) fn render(answer: &Answer, scope: Scope, every_step: bool, color: bool) -> String {
    let Answer {
        function,
        subject,
        steps,
    } = answer;
    let renderer = match color {
        true => Renderer::styled(),
        false => Renderer::plain(),
    };
    let (scope, at) = (scope.name(), format!("{subject} in `{function}`"));
    let title = match steps.is_empty() {
        true => Level::HELP.with_name("uniform").primary_title(format!(
            "the threads of a {scope} that run {at} together agree on it"
        )),
        false => Level::WARNING
            .with_name("divergent")
            .primary_title(format!("the threads of a {scope} can disagree on {at}")),
    };
    let mut text = renderer.render(&[Group::with_title(title)]) + "\n";
    let lines = match every_step {
        true => steps.iter().map(|step| vec![step]).collect(),
        false => ShownStep::fold(steps),
    };
    let middle = match every_step || lines.len() <= 2 * KEPT_LINES + 1 {
        true => 0..0,
        false => KEPT_LINES..lines.len() - KEPT_LINES,
    };
    let omitted = (!middle.is_empty()).then(|| {
        let title = format!(
            "{} notes are left out here, which `--ir` shows",
            middle.len()
        );
        Group::with_title(Level::NOTE.with_name("omitted").primary_title(title))
    });
    let group = |line: &Vec<_>| group(line, every_step);
    let early = lines[..middle.start].iter().map(group).chain(omitted);
    // One report for all would take time that is quadratic in a long chain.
    for group in early.chain(lines[middle.end..].iter().map(group)) {
        text += "\n";
        text += &renderer.render(&[group]);
        text += "\n";
    }
    crate::visible::without_c1_controls(&text)
}

fn group(line: &[&ShownStep], shows_instruction: bool) -> Group<'static> {
    let level = |step: &ShownStep| Level::NOTE.with_name(cause_name(step.step.cause));
    let (first, site) = (line[0], line[0].visible_site());
    let mut group = Group::with_title(level(first).primary_title(first.message.clone()));
    if let Some(site) = site {
        group = group.elements(site.elements(AnnotationKind::Primary, ""));
    }
    let note = |name, text: &str| Level::NOTE.with_name(name).message(printable(text));
    let whole = first.site.as_ref().filter(|&whole| Some(whole) == site);
    // clang inlines an OpenCL kernel's twin into it, which the source does not show.
    if let Some(call) = whole.and_then(|it| {
        it.inlined_at
            .iter()
            .find(|call| call.function != it.function)
    }) {
        group = group.element(note("inlined", &format!("at {call}")));
    }
    if let Some(instruction) = &first.instruction
        && shows_instruction
        && site.is_none_or(|it| it.is_in_source)
    {
        group = group.element(note("ir", instruction));
    }
    let later = line[1..].iter();
    group.elements(later.map(|step| note(cause_name(step.step.cause), &step.message)))
}

/// The renderer trusts all but its primary titles and snippets.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
