//! Where a finding is shown and how grave it is, given all the others of its file.

use std::collections::{HashMap, HashSet};

use wavelens_core::check::{Answer, Finding, Outcome};

use super::blame::Blame;
use super::{Level, Levels, Location, Reader, UnknownRule};

/// What one finding needs to know of the others.
#[derive(Default)]
pub(super) struct Overview {
    /// The lines of all the operations and calls.
    lines: HashSet<(std::sync::Arc<str>, Option<u32>)>,
    /// For each operation or faulty call, the calls whose arguments are to blame, and `None` if it is also proved
    /// right on some path.
    calls: HashMap<Location, HashSet<Option<Location>>>,
}

impl Overview {
    pub fn new(reader: &Reader<'_>, outcome: &Outcome, blames: &[Blame]) -> Self {
        let mut this = Self::default();
        let proved = outcome
            .operations
            .iter()
            .filter(|it| it.answer == Answer::Proved);
        let proved: Vec<_> = proved.filter(|_| !blames.is_empty()).collect();
        let points: HashSet<_> = proved.iter().map(|it| it.at).collect();
        let locations: HashSet<_> = proved.iter().map(|it| reader.location(it)).collect();
        for blame in blames {
            let sites = blame.stack.iter().map(|it| &it.frame.site);
            this.lines
                .extend(sites.map(|it| (it.path.clone(), it.line())));
            let fault = &blame.stack[blame.fault];
            let calls = this.calls.entry(fault.location()).or_default();
            calls.extend(blame.argument.map(|it| Some(blame.stack[it].location())));
            if points.contains(&fault.point) || locations.contains(&fault.location()) {
                calls.insert(None);
            }
        }
        this
    }

    /// A divergent argument may be the caller's fault or the callee's. If the callee has just this
    /// one call, the finding is shown in the callee.
    pub fn shown_frame(&self, blame: &Blame) -> usize {
        let has_other_calls = self.calls[&blame.stack[blame.fault].location()].len() > 1;
        blame
            .argument
            .filter(|_| has_other_calls)
            .unwrap_or(blame.fault)
    }

    /// The comment nearest to the operation counts. One on the branch counts for all that it
    /// guards, unless that line has an operation or a call of its own to be about.
    pub fn level(
        &self,
        finding: &Finding,
        blame: &Blame,
        levels: &Levels,
        unknown: &mut Vec<UnknownRule>,
    ) -> Level {
        let guard = blame.guard.first().filter(|guard| {
            let site = &guard.frame.site;
            !finding.is_merged && !self.lines.contains(&(site.path.clone(), site.line()))
        });
        let count = if finding.is_merged { 1 } else { usize::MAX };
        let stack = blame.stack[blame.operation..].iter().take(count);
        let frames = guard.into_iter().chain(stack.rev()).map(|it| &it.frame);
        levels.with_comments(
            (finding.lint, finding.exited),
            frames.map(|it| (&it.site, it.directives())),
            unknown,
        )
    }
}
