//! Debug information, explanations and checks, on a program that can be read.

use std::path::Component;

use wavelens_core::check::check;
use wavelens_core::{
    Block, Cause, Function, Graph, Listing, Place, Program, Scope, SyntaxError, ThisThread, Topic,
    Value, explain_program_scopes,
};
use wavelens_report::findings::{Format, Levels, Reader, Report, diagnose};
use wavelens_report::{Sources, Wording};

/// Everything divergent has a chain from a source, and every finding can be shown.
pub fn explain_and_check<P>(text: &[u8], program: &P)
where
    P: Program<Error = SyntaxError, Function: Listing>,
{
    let scope = Scope::ALL[text.len() % Scope::ALL.len()];
    let explained = explain_program_scopes(program, &ThisThread, |id, function, scopes| {
        let verdicts = scopes.within(scope);
        let values = (0..function.num_values()).map(Value::new);
        let values = values.filter(|&it| function.is_named(it) && verdicts.is_divergent(it));
        let branches = blocks(function).filter(|&it| verdicts.is_divergent_branch(it));
        let topics = values.map(Topic::Value).chain(branches.map(Topic::Branch));
        (
            id,
            topics.collect::<Vec<_>>(),
            names_only_files_here(function),
        )
    });
    let (functions, explanations) = explained.unwrap();
    for &(id, ref topics, _) in &functions {
        let function = program.load(id).unwrap();
        let wording = Wording::new(&function);
        for &topic in topics {
            let chain = explanations.chain(scope, id, topic);
            let chain = chain.unwrap_or_else(|| panic!("{topic:?} of {id:?} has no chain"));
            assert!(matches!(chain[0].cause, Cause::Source { .. }));
            let own = chain.iter().rfind(|step| step.function == id);
            assert!(own.is_none_or(|step| !wording.step(step).is_empty()));
        }
    }
    // A report opens the files that the input names, and a fuzzer is not to roam the machine.
    if !functions.iter().all(|it| it.2) {
        return;
    }
    let sources = Sources::new("file", text).with_program(program);
    let outcome = check(program, &Reader::new(&sources), &ThisThread).unwrap();
    let checked = diagnose(program, &sources, &outcome, &Levels::default()).unwrap();
    let mut report = Report::default();
    report.add("file", checked);
    for format in [Format::Text, Format::Json, Format::Sarif] {
        report.write(Vec::new(), format, false).unwrap();
    }
}

fn blocks(graph: &impl Graph) -> impl Iterator<Item = Block> {
    (0..graph.num_blocks()).map(Block::new)
}

fn names_only_files_here(function: &impl Listing) -> bool {
    let is_here = |place: Place| {
        let is_plain = |it: Component<'_>| matches!(it, Component::Normal(_) | Component::CurDir);
        place.path().components().all(is_plain)
    };
    let insts = blocks(function).flat_map(|block| function.insts(block));
    let places = insts.flat_map(|inst| function.places(inst));
    places.chain(function.own_place()).all(is_here)
}
