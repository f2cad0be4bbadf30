//! Puts findings into words, and points at the user's own lines.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use wavelens_core::check::{Finding, LaneFault, Lint, Operation, Outcome, Point, Reason, Remedy};
use wavelens_core::{Demand, Func, Listing, Program, ShaderOperation};

use super::blame::{Blame, Entry, Stacks, is_wrapper};
use super::messages::{Words, called_at, without_template_arguments};
use super::overview::Overview;
use super::reader::name_of;
use super::{Checked, Diagnostic, Level, Levels, Location, Note, Reader, shaders};
use crate::{Position, Sources, Wording};

/// The diagnostics for `outcome`, which came of checking `program`, in the order of their places.
/// [`Reader::diagnose`] does the same with the reader's own system folders.
pub fn diagnose<P: Program<Function: Listing>>(
    program: &P,
    sources: &Sources<'_>,
    outcome: &Outcome,
    levels: &Levels,
) -> Result<Checked, P::Error> {
    Reader::new(sources).diagnose(program, outcome, levels)
}

impl Reader<'_> {
    /// The diagnostics for `outcome`, which came of checking `program`, in the order of their places.
    pub fn diagnose<P: Program<Function: Listing>>(
        &self,
        program: &P,
        outcome: &Outcome,
        levels: &Levels,
    ) -> Result<Checked, P::Error> {
        let mut checked = Checked {
            uses_conventions: outcome.uses_conventions,
            ..Checked::default()
        };
        // A library such as CUB launches kernels of its own. The user can mend only the code of
        // theirs that such a kernel calls.
        let mut vendors_kernels = HashSet::new();
        let starts = outcome.starts.iter().copied();
        for start in starts.filter(|&it| program.declaration(it).is_entry_point) {
            if self.add_entry_point(&program.load(start)?, &mut checked) {
                vendors_kernels.insert(start);
            }
        }
        let is_vendors = |it: &Operation| {
            !vendors_kernels.is_empty() && it.place.as_ref().is_none_or(|it| self.is_not_users(it))
        };
        let operations = outcome.operations.iter().filter(|it| !is_vendors(it));
        checked.operations = operations
            .map(|it| (self.location(it), it.answer))
            .collect();

        let functions: BTreeSet<_> = outcome.findings.iter().flat_map(functions).collect();
        let bodies = functions.into_iter().map(|id| Ok((id, program.load(id)?)));
        let bodies = bodies.collect::<Result<BTreeMap<_, _>, _>>()?;
        let mut stacks = Stacks::new(self, &bodies);
        let blames: Vec<_> = outcome.findings.iter().map(|it| stacks.blame(it)).collect();
        let overview = Overview::new(self, outcome, &blames);
        let mut describer = Describer {
            reader: self,
            wordings: bodies
                .iter()
                .map(|(&id, it)| (id, Wording::new(it)))
                .collect(),
            bodies: &bodies,
            stacks,
        };
        // Unrolled loops and templates give many copies of one finding.
        let mut described = HashSet::new();
        for (finding, blame) in outcome.findings.iter().zip(&blames) {
            let has_users_code = blame.stack.iter().any(|it| it.frame.is_users);
            if vendors_kernels.contains(&finding.start) && !has_users_code {
                continue;
            }
            let milder =
                follows_ambiguous_discard(finding, &bodies).then(|| levels.milder(finding.lint));
            let levels = milder.as_ref().unwrap_or(levels);
            let level = overview.level(finding, blame, levels, &mut checked.unknown_rules);
            let frames = [
                blame.operation,
                blame.fault,
                blame.argument.unwrap_or(blame.fault),
            ];
            let frames = frames.map(|it| blame.stack[it].location());
            let guard = blame.guard.first().map(Entry::location);
            if described.insert((finding.lint, level, frames, guard)) {
                let shown = overview.shown_frame(blame);
                checked
                    .diagnostics
                    .push(describer.describe(finding, blame, shown, level));
            }
        }
        self.diagnose_races((program, outcome), &vendors_kernels, levels, &mut checked)?;
        if let Some(verdict) = self.sources.wgsl {
            verdict.apply(&mut checked, self.sources, levels);
        }
        let place = |it: &Diagnostic| it.site.as_ref().map(|it| (it.path.clone(), it.position));
        checked.diagnostics.sort_by_cached_key(place);
        if !outcome.has_entry_point {
            let level = levels.of(Lint::NoEntryPoint);
            checked
                .diagnostics
                .push(no_entry_point(level, outcome.starts.len()));
        }
        Ok(checked)
    }

    /// Counts `kernel` as checked or as skipped, and says whether it is skipped for being a vendor's.
    pub(super) fn add_entry_point(&self, kernel: &impl Listing, checked: &mut Checked) -> bool {
        let place = kernel.own_place().filter(|it| self.is_in_system_folder(it));
        match &place {
            Some(place) => _ = checked.vendors_headers.insert(self.sources.path(place)),
            None => checked.entry_points.push(kernel.name().into_owned()),
        }
        place.is_some()
    }

    /// All the inlined copies of an operation have one location.
    pub(super) fn location(&self, operation: &Operation) -> Location {
        match &operation.place {
            Some(place) => Location::new(&self.sources.site_of_place(place), None),
            None => Location {
                path: "".into(),
                position: Position::Unknown,
                point: Some(operation.at),
            },
        }
    }
}

/// What the user knows the operation `name` as, if `stack[users]` is their call that leads to it.
/// Headers build one built-in from others, which stand in no manual.
fn users_name(name: String, stack: &[Entry], users: usize) -> Option<String> {
    let internal = [
        "__barrier_sync",
        "__builtin_",
        "__hmma_",
        "__imma_",
        "__nvvm_",
        "__ockl_",
        "__wl_",
    ];
    let is_internal = internal.iter().any(|it| name.contains(it));
    let Some(callee) = users.checked_sub(1).map(|it| &stack[it].frame.site) else {
        let written = called_at(&stack[0].frame.site).filter(|_| is_internal);
        return Some(written.map_or(name, str::to_owned));
    };
    let built_in = callee.function.as_deref().filter(|it| it.starts_with("__"));
    (built_in.map(str::to_owned)).or(Some(name).filter(|_| !is_internal))
}

fn no_entry_point(level: Level, starts: usize) -> Diagnostic {
    let help = match starts {
        0 => "it defines no function, so nothing was checked",
        _ => {
            "its outermost functions were checked as if all threads called them together. Check \
             the files that call them too"
        }
    };
    let message = "this file has no kernel and no shader".to_owned();
    let mut diagnostic = Diagnostic::new(Lint::NoEntryPoint, level, message);
    diagnostic.help.push(help.to_owned());
    diagnostic
}

/// Those that the words for `finding` point into.
fn functions(finding: &Finding) -> Vec<Func> {
    let mut points = finding.calls.clone();
    points.push(finding.at);
    points.extend(finding.reason.guard().map(|it| it.at));
    points.extend(other_point(finding).map(|it| it.2));
    if let Reason::Discard { discard, calls, .. } = &finding.reason {
        points.extend(calls.iter().chain([discard]));
    }
    if let Reason::Apart { calls, .. } = &finding.reason {
        points.extend(calls);
    }
    let steps = finding.chain.iter().map(|step| step.function);
    points
        .iter()
        .map(|it| it.function)
        .chain(steps)
        .chain(finding.remedy.map(|it| it.function))
        .collect()
}

/// Whether `finding` is a bug only if the compiler ends the thread at a `discard`, which it may not.
fn follows_ambiguous_discard(finding: &Finding, bodies: &BTreeMap<Func, impl Listing>) -> bool {
    let Reason::Discard { discard, .. } = finding.reason else {
        return false;
    };
    let details = bodies[&discard.function].shader_details(discard.inst);
    details.is_some_and(|it| it.operation == Some(ShaderOperation::AmbiguousDiscard))
}

/// The kind, the words and the place of the note that a fault among lanes has.
fn other_point(finding: &Finding) -> Option<(&'static str, &'static str, Point)> {
    match finding.reason {
        Reason::Lanes(LaneFault::MissingSource { user, .. }) => {
            Some(("use", "the result has an effect here", user))
        }
        Reason::Lanes(LaneFault::Truncated { ballot, .. }) => {
            Some(("ballot", "the ballot is taken here", ballot))
        }
        _ => None,
    }
}

/// Nothing if the source has no name for the integer.
fn how_to_guarantee(remedy: Remedy, function: &impl Listing) -> Option<String> {
    let mut names = function
        .source_reads()
        .into_iter()
        .chain(function.variables());
    let claim = remedy
        .guarantee
        .spelling(&names.find(|it| it.0 == remedy.value)?.1);
    Some(format!(
        "if the host guarantees it, state `--assume '{claim}'`, which makes this condition uniform"
    ))
}

pub(super) struct Describer<'a, F> {
    pub reader: &'a Reader<'a>,
    pub bodies: &'a BTreeMap<Func, F>,
    pub wordings: BTreeMap<Func, Wording<'a, F>>,
    pub stacks: Stacks<'a, F>,
}

pub(super) fn note(kind: &'static str, message: impl Into<String>, entry: &Entry) -> Note {
    Note {
        kind,
        message: message.into(),
        site: entry.frame.site.clone(),
        point: Some(entry.point),
    }
}

/// A note on each of the user's calls in `stack`.
pub(super) fn call_notes(stack: &[Entry], kind: &'static str, remark: &str) -> Vec<Note> {
    let has_users = stack.iter().any(|it| it.frame.is_users);
    let calls = stack.windows(2).filter(|it| !is_wrapper(&it[0], &it[1]));
    let calls = calls
        .filter(|it| it[1].frame.is_users || !has_users)
        .map(|pair| {
            if pair[1].omitted > 0 {
                let message = format!(
                    "this call leads there through {} more, which are left out",
                    pair[1].omitted
                );
                return note("omitted", message, &pair[1]);
            }
            let message = match &pair[0].frame.site.function {
                Some(name) => format!(
                    "`{}` is called here{remark}",
                    without_template_arguments(name)
                ),
                None => format!("its function is called here{remark}"),
            };
            note(kind, message, &pair[1])
        });
    calls.collect()
}

impl<F: Listing> Describer<'_, F> {
    /// `shown` is the position in the stack of the frame to show it at.
    fn describe(
        &mut self,
        finding: &Finding,
        blame: &Blame,
        shown: usize,
        level: Level,
    ) -> Diagnostic {
        let stack = &blame.stack;
        let site = &stack[shown].frame.site;
        let spelling = || self.bodies[&finding.at.function].source_spelling(finding.at.inst);
        let name = match finding.demand {
            Demand::Unknown => spelling(),
            // The reader sees the IR, and there the intrinsic's own name.
            _ if !site.is_in_source => None,
            _ => spelling().or_else(|| Some(called_at(&stack[0].frame.site)?.to_owned())),
        };
        let name = name.and_then(|name| match site.is_in_source {
            true => users_name(name, stack, blame.operation),
            false => Some(name),
        });
        let callee = shown
            .checked_sub(1)
            .filter(|_| stack[shown].omitted == 0)
            .map(|it| &stack[it].frame.site);
        let kernel = name_of(&self.bodies[&finding.start]);
        let words = Words {
            finding,
            name,
            kernel: &kernel,
            callee: callee.and_then(|it| it.function.as_deref()),
            shader: self.bodies[&finding.at.function].shader_details(finding.at.inst),
            has_source: site.is_in_source,
        };
        let mut it = Diagnostic::new(finding.lint, level, words.headline());
        it.label = match shown {
            _ if shown == blame.operation => words.label(),
            _ if shown == blame.fault && finding.lint == Lint::UnpromisedReconvergence => {
                "they may make this call apart".to_owned()
            }
            _ if shown == blame.fault => "only some of them may make this call".to_owned(),
            _ => "passes a value that can differ between them".to_owned(),
        };
        if shown > blame.operation {
            it.notes.push(note(
                "operation",
                words.operation_note(),
                &stack[blame.operation],
            ));
        }
        it.notes
            .extend(call_notes(&stack[blame.operation..shown], "call", ""));
        it.notes.extend(call_notes(&stack[shown..], "call", ""));
        it.notes.extend(
            blame
                .guard
                .first()
                .map(|it| note("guard", words.guard_note(), it)),
        );
        it.notes.extend(self.reason(finding));
        let origin;
        (it.chain, origin) = self.chain(&finding.chain);
        it.notes.extend(match site.is_in_source {
            true => Vec::from_iter(origin),
            false => self.with_resources(origin, &finding.chain),
        });
        it.help = words.help(blame.fault > 0);
        if follows_ambiguous_discard(finding, self.bodies) {
            it.help.insert(0, shaders::HOW_TO_STATE_DISCARD.to_owned());
        }
        it.help.extend(
            finding
                .remedy
                .and_then(|it| how_to_guarantee(it, &self.bodies[&it.function])),
        );
        it.operations = vec![stack[blame.operation].frame.site.clone()];
        it.scope = Some(finding.scope);
        it.site = Some(site.clone());
        it.kernel = Some(kernel);
        it.start_and_point = Some((finding.start, stack[shown].point));
        it.fault = Some(
            stack[blame.argument.unwrap_or(blame.fault)]
                .frame
                .site
                .clone(),
        );
        it.guard = blame.guard.first().map(|it| it.frame.site.clone());
        it.is_due_to_argument = blame.argument.is_some();
        it
    }

    fn reason(&mut self, finding: &Finding) -> Vec<Note> {
        let on_no_instruction = |kind, message: &str, site| Note {
            kind,
            message: message.to_owned(),
            site,
            point: None,
        };
        let sources = self.reader.sources;
        match &finding.reason {
            Reason::Return {
                statement: Some(statement),
                ends_thread,
                ..
            } => {
                let message = match ends_thread {
                    true => "some of them return here",
                    false => "some of them return here, and go on in the caller",
                };
                vec![on_no_instruction(
                    "return",
                    message,
                    sources.site_of_place(statement),
                )]
            }
            Reason::Discard {
                guard,
                discard,
                calls,
                ..
            } => {
                // A library function such as Slang's `clip` has no lines, so its call stands for it.
                let outer = Vec::from_iter(
                    calls
                        .iter()
                        .copied()
                        .filter(|_| guard.at.function == discard.function),
                );
                let discard = self.stacks.users_stack(*discard, &outer, None);
                let mut notes = vec![note("discard", "some of them end here", &discard[0])];
                let branch = self.stacks.users_stack(guard.at, calls, None);
                notes.retain(|it| it.site.is_in_source || !branch[0].frame.site.is_in_source);
                if !calls.is_empty() {
                    notes.extend(call_notes(
                        &branch,
                        "discarding-call",
                        ", and only the rest return",
                    ));
                }
                notes
            }
            Reason::Apart {
                guard, calls, gap, ..
            } => {
                let branch = self.stacks.users_stack(guard.at, calls, *gap);
                call_notes(&branch, "parting-call", ", and they may return apart")
            }
            Reason::AddressTaken => {
                let message =
                    "the address of this function is taken, and calls through it are not followed";
                vec![on_no_instruction(
                    "address",
                    message,
                    sources.own_site(&self.bodies[&finding.start]),
                )]
            }
            _ => {
                let other = other_point(finding);
                Vec::from_iter(other.map(|(kind, words, at)| {
                    note(kind, words, &self.stacks.users_stack(at, &[], None)[0])
                }))
            }
        }
    }
}
