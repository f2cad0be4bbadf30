//! A chain as JSON.

use serde::Serialize;
use wavelens_core::{Basis, Cause, Options, Origin, Precision, Topic};

use super::{Answer, ShownStep, cause_name};
use crate::{Position, Site};

/// Fields may be added within a version. None is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    path: &'a str,
    precision: &'static str,
    scope: &'static str,
    answers: Vec<AnswerRecord<'a>>,
}

#[derive(Serialize)]
struct AnswerRecord<'a> {
    function: &'a str,
    subject: &'a str,
    divergent: bool,
    steps: Vec<StepRecord<'a>>,
}

#[derive(Serialize)]
struct StepRecord<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'static str>,
    basis: &'static str,
    message: &'a str,
    function: &'a str,
    topic: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<&'a str>,
    instruction: Option<&'a str>,
    location: Option<SiteRecord<'a>>,
}

#[derive(Serialize)]
struct SiteRecord<'a> {
    path: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    byte: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inlined_at: Vec<SiteRecord<'a>>,
}

pub(super) fn render(answers: &[Answer], path: &str, options: Options) -> String {
    let answers = answers.iter().map(|answer| AnswerRecord {
        function: &answer.function,
        subject: &answer.subject,
        divergent: !answer.steps.is_empty(),
        steps: answer.steps.iter().map(step).collect(),
    });
    let document = Document {
        version: VERSION,
        path,
        precision: match options.precision {
            Precision::Llvm => "llvm",
            _ => "full",
        },
        scope: options.scope.name(),
        answers: answers.collect(),
    };
    serde_json::to_string(&document).expect("it has only strings and numbers") + "\n"
}

fn step(shown: &ShownStep) -> StepRecord<'_> {
    StepRecord {
        kind: cause_name(shown.step.cause),
        origin: match shown.step.cause {
            Cause::Source(origin) => Some(origin_name(origin)),
            _ => None,
        },
        basis: match shown.step.basis {
            Basis::Llvm => "llvm",
            Basis::Budget => "budget",
            _ => "exact",
        },
        message: &shown.message,
        function: &shown.function,
        topic: match shown.step.topic {
            Topic::Branch(_) => "branch",
            Topic::Use(..) => "use",
            Topic::Contents(_) | Topic::ForeignContents => "contents",
            Topic::Return(_) => "return",
            _ => "value",
        },
        value: shown.value.as_deref(),
        branch: shown.branch.as_deref(),
        header: shown.header.as_deref(),
        instruction: shown.instruction.as_deref(),
        location: shown.site.as_ref().map(site),
    }
}

fn site(it: &Site) -> SiteRecord<'_> {
    SiteRecord {
        path: &it.path,
        line: it.line(),
        column: it.column(),
        byte: match it.position {
            Position::Byte(offset) => Some(offset),
            _ => None,
        },
        inlined_at: it.inlined_at.iter().map(site).collect(),
    }
}

fn origin_name(origin: Origin) -> &'static str {
    match origin {
        Origin::ThreadId => "thread-id",
        Origin::Scope(_) => "narrower-scope",
        Origin::Load => "load",
        Origin::Atomic => "atomic",
        Origin::Parameter => "parameter",
        Origin::ThreadInput => "thread-input",
        Origin::UndefinedCallee => "undefined-callee",
        Origin::ReplaceableCallee => "replaceable-callee",
        Origin::RecursiveCallee => "recursive-callee",
        Origin::UnfollowedCallee => "unfollowed-callee",
        Origin::Limit => "limit",
        Origin::Freeze => "freeze",
        Origin::IndependentLanes => "independent-lanes",
        _ => "target",
    }
}
