//! Findings tied to instructions, for a page that shows the IR too.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use wavelens_core::check::{Finding, Reason, check};
use wavelens_core::{Func, Inst, Listing, Program, Scope, Workers};

use super::{Diagnostic, Level, Levels, Reader, Report, diagnose};
use crate::{Position, Site, Sources};

/// What the checks find with their default levels, for a [`Page`](crate::Page).
#[derive(Clone, Debug, Default)]
pub struct Annotations(pub(crate) Vec<Annotation>);

#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub rule: &'static str,
    pub level: &'static str,
    pub scope: Scope,
    /// The function that the threads started in.
    pub start: Func,
    /// The finding itself, then its notes.
    pub remarks: Vec<Remark>,
    pub help: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub kind: &'static str,
    pub message: String,
    pub function: Func,
    pub inst: Inst,
    pub site: Site,
}

/// The instructions that a finding is about, by each of their sites.
type Points = HashMap<(Arc<str>, Position), (Func, Inst)>;

impl Annotations {
    /// Checks `program`. Fails with the error of the first body that cannot be loaded.
    pub fn new<P: Program<Function: Listing>>(
        program: &P,
        sources: &Sources<'_>,
        workers: &impl Workers,
    ) -> Result<Self, P::Error> {
        let outcome = check(program, &Reader::new(sources), workers)?;
        let mut report = Report::default();
        report.add(
            "",
            diagnose(program, sources, &outcome, &Levels::default())?,
        );
        let mut bodies = BTreeMap::new();
        let mut located = Vec::new();
        for finding in &outcome.findings {
            let mut points = Points::new();
            for (function, inst) in instructions(finding) {
                if let std::collections::btree_map::Entry::Vacant(entry) = bodies.entry(function) {
                    entry.insert(program.load(function)?);
                }
                let site = sources.site(&bodies[&function], inst);
                for frame in std::iter::once(&site).chain(&site.inlined_at) {
                    points.entry(key(frame)).or_insert((function, inst));
                }
            }
            located.push((finding, points));
        }
        let annotate = |diagnostic: &Diagnostic| {
            let site = diagnostic.site.as_ref()?;
            let mut alike = located.iter().filter(|it| it.0.lint == diagnostic.lint);
            let (finding, points) = alike.find(|it| it.1.contains_key(&key(site)))?;
            Some(annotation(diagnostic, site, finding, points))
        };
        let shown = (report.diagnostics().map(|it| it.1)).filter(|it| it.level != Level::Allow);
        Ok(Self(shown.filter_map(annotate).collect()))
    }
}

fn key(site: &Site) -> (Arc<str>, Position) {
    (site.path.clone(), site.position)
}

fn instructions(finding: &Finding) -> Vec<(Func, Inst)> {
    let mut points = vec![finding.at];
    points.extend(finding.reason.guard().map(|guard| guard.at));
    points.extend(&finding.calls);
    if let Reason::Discard { discard, calls, .. } = &finding.reason {
        points.extend(calls.iter().chain([discard]));
    }
    let steps = (finding.chain.iter()).filter_map(|step| Some((step.function, step.inst?)));
    let points = points.iter().map(|point| (point.function, point.inst));
    points.chain(steps).collect()
}

fn annotation(
    diagnostic: &Diagnostic,
    site: &Site,
    finding: &Finding,
    points: &Points,
) -> Annotation {
    let level = diagnostic.level.severity();
    let notes = diagnostic
        .notes
        .iter()
        .map(|it| (it.kind, &it.message, &it.site));
    // A note on no instruction, as on a `return` statement, stays at that of the note before it.
    let mut point = (finding.at.function, finding.at.inst);
    let remark = |(kind, message, site): (_, &String, &Site)| {
        point = points.get(&key(site)).copied().unwrap_or(point);
        Remark {
            kind,
            message: message.clone(),
            function: point.0,
            inst: point.1,
            site: site.clone(),
        }
    };
    let own = std::iter::once((level, &diagnostic.message, site));
    Annotation {
        rule: diagnostic.lint.name(),
        level,
        scope: finding.scope,
        start: finding.start,
        remarks: own.chain(notes).map(remark).collect(),
        help: diagnostic.help.clone(),
    }
}
