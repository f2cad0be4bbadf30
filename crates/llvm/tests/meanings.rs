//! What instructions are said to compute. The files under `meanings/` give the answers in comments.
//!
//! `; QUESTION: ANSWER` ends the line of an instruction, or of a `define` for the question
//! `geometry`. The answer `-` means that nothing is said.

use wavelens_core::{Assertion, Function, Inst, LaneAction, Meanings, Precision, Source};
use wavelens_llvm::{Module, Rules, Subject};

fn show(subject: &Subject<'_>, source: Source) -> String {
    match source {
        Source::Value(value) => subject.body().value_name(value).unwrap().to_string(),
        Source::Bits(bits) => bits.to_string(),
        other => format!("{other:?}"),
    }
}

fn lane_operation(subject: &Subject<'_>, inst: Inst) -> Option<String> {
    let (_, operation) = *subject.lane_operations().iter().find(|it| it.0 == inst)?;
    let part = |word, source: Option<Source>| {
        source.map_or(String::new(), |it| format!(" {word} {}", show(subject, it)))
    };
    let action = match operation.action {
        LaneAction::Shuffle(it) => {
            let (operand, clamp) = (show(subject, it.operand), part("clamp", it.clamp));
            let missing = [" defined", ""][usize::from(it.is_undefined_if_missing)];
            format!("{:?} {operand}{clamp}{missing}", it.mode)
        }
        action => format!("{action:?}"),
    };
    Some(action + &part("of", Some(operation.data)) + &part("among", operation.mask))
}

fn answer(subject: &Subject<'_>, inst: Inst, question: &str) -> Option<String> {
    Some(match question {
        "geometry" => {
            let it = subject.geometry();
            let groups = if it.may_be_partial {
                "partial"
            } else {
                "whole"
            };
            format!("{} {} {groups} {}", it.lanes?, it.required, it.max_threads?)
        }
        "built-in" => format!("{:?}", subject.built_in(subject.outputs(inst).next()?)?),
        "lanes" => lane_operation(subject, inst)?,
        "algebra" => format!("{:?}", subject.algebra(inst)),
        "operator" => format!("{:?}", subject.arithmetic(inst)?.operator),
        "exact" => {
            let it = subject.arithmetic(inst)?;
            format!("{} {}", it.is_exact_signed, it.is_exact_unsigned)
        }
        "assertion" => match subject.assertion(inst)? {
            Assertion::Holds(value) => show(subject, Source::Value(value)),
            other => format!("{other:?}"),
        },
        "indices" => {
            let mut indices = Vec::new();
            let width = subject.indices(inst, &mut indices);
            assert!(width.is_some() || indices.is_empty());
            (indices.iter()).fold(width?.to_string(), |text, &(value, step, width)| {
                format!(
                    "{text}, {step} * i{width} {}",
                    show(subject, Source::Value(value))
                )
            })
        }
        "key as above" => {
            let above = subject.operation_key(Inst::new(inst.index() - 1));
            (Some(subject.operation_key(inst)?) == above).to_string()
        }
        _ => panic!("`{question}` is no question"),
    })
}

fn check(text: &str) {
    let module = Module::parse(text).unwrap();
    let rules = Rules::new(&module, &module.target().unwrap(), Precision::Full);
    let mut checked = 0;
    for function in module.functions().filter(|it| it.is_definition()) {
        let subject = rules.apply(function.body().unwrap());
        let insts = (0..subject.num_insts()).map(Inst::new);
        let starts = insts.map(|it| (it, subject.body().instruction(it).bytes().start));
        for (inst, start) in starts.chain([(Inst::new(0), function.bytes().start)]) {
            let line = text[start..].lines().next().unwrap();
            let comment = line.split_once(" ; ").and_then(|it| it.1.split_once(": "));
            if let Some((question, expected)) = comment {
                let given = answer(&subject, inst, question);
                assert_eq!(given.as_deref().unwrap_or("-"), expected, "{line}");
                checked += 1;
            }
        }
    }
    assert_eq!(checked, text.matches(" ; ").count());
}

#[test]
fn nvptx() {
    check(include_str!("meanings/nvptx.ll"));
}

#[test]
fn amdgpu() {
    check(include_str!("meanings/amdgpu.ll"));
}

#[test]
fn opencl() {
    check(include_str!("meanings/opencl.ll"));
}

#[test]
fn any_target() {
    check(include_str!("meanings/generic.ll"));
}
