//! Findings tied to instructions, for a page that shows the IR too.

use wavelens_core::advise::advise;
use wavelens_core::check::{Point, check};
use wavelens_core::{Func, Listing, Program, Scope, Workers};

use super::{Diagnostic, Levels, Reader, Report};
use crate::{Site, Sources};

/// What the checks find, and any [advice](Self::with_advice), for a [`Page`](crate::Page).
#[derive(Clone, Debug, Default)]
pub struct Annotations(pub(crate) Vec<Annotation>);

#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub rule: &'static str,
    pub level: &'static str,
    /// Its cost over the ideal. Only advice has one.
    pub factor: Option<f64>,
    pub scope: Option<Scope>,
    /// The function that the threads started in.
    pub start: Option<Func>,
    /// What it says of its own place.
    pub label: String,
    /// The finding itself, then its notes.
    pub remarks: Vec<Remark>,
    pub help: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub kind: &'static str,
    pub message: String,
    /// `None` in a finding that was made from the source's text.
    pub point: Option<Point>,
    pub site: Site,
}

impl Annotations {
    /// Checks `program`, with the default levels. Fails with the error of the first body that cannot be loaded.
    pub fn new<P: Program<Function: Listing>>(
        program: &P,
        sources: &Sources<'_>,
        workers: &impl Workers,
    ) -> Result<Self, P::Error> {
        Self::with_reader(program, &Reader::new(sources), &Levels::default(), workers)
    }

    /// Like [`Self::new`], with a reader that knows the [system folders](Reader::with_system_folders),
    /// and with the user's `levels`.
    pub fn with_reader<P: Program<Function: Listing>>(
        program: &P,
        reader: &Reader<'_>,
        levels: &Levels,
        workers: &impl Workers,
    ) -> Result<Self, P::Error> {
        let outcome = check(program, reader, workers)?;
        let mut report = Report::default();
        report.add("", reader.diagnose(program, &outcome, levels)?);
        Ok(Self(annotations(&report)))
    }

    /// Adds the advice on `program`, with what matters most first.
    pub fn with_advice<P: Program<Function: Listing>>(
        mut self,
        program: &P,
        reader: &Reader<'_>,
        levels: &Levels,
        workers: &impl Workers,
    ) -> Result<Self, P::Error> {
        let outcome = advise(program, workers)?;
        let advice = reader.diagnose_advice(program, reader, &outcome, levels)?;
        let mut report = Report::of_advice();
        report.add("", advice);
        self.0.extend(annotations(&report));
        Ok(self)
    }
}

fn annotations(report: &Report) -> Vec<Annotation> {
    let shown = report.shown();
    shown.iter().filter_map(|it| annotation(&it.1)).collect()
}

fn annotation(diagnostic: &Diagnostic) -> Option<Annotation> {
    let level = diagnostic.level.severity();
    let (start, mut point) = diagnostic.start_and_point.unzip();
    let kind = diagnostic.weight.map_or(level, |_| "advice");
    let own = (kind, &diagnostic.message, diagnostic.site.as_ref()?, None);
    // The page has the chains of our own analysis already, and no others.
    let chain = match point {
        Some(_) => &[][..],
        None => &diagnostic.chain,
    };
    let notes = diagnostic.notes.iter();
    let notes = notes.filter(|it| it.kind != "origin" || chain.is_empty());
    let notes = notes.chain(&diagnostic.others).chain(chain);
    let notes = notes.map(|it| (it.kind, &it.message, &it.site, it.point));
    // A note on no instruction, as on a `return` statement, stays at that of the note before it.
    let remark = |(kind, message, site, own): (_, &String, &Site, Option<_>)| {
        point = own.or(point);
        Remark {
            kind,
            message: message.clone(),
            point,
            site: site.clone(),
        }
    };
    Some(Annotation {
        rule: diagnostic.lint.name(),
        level,
        factor: diagnostic.weight.map(|it| it.factor),
        scope: diagnostic.scope,
        start,
        label: diagnostic.label.clone(),
        remarks: std::iter::once(own).chain(notes).map(remark).collect(),
        help: diagnostic.help.clone(),
    })
}
