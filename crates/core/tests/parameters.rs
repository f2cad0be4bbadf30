//! An IR with block parameters gets explanations, checks and reports, as one with phis does.

use std::borrow::Cow;
use std::convert::Infallible;

use wavelens_core::check::{Lint, check};
use wavelens_core::*;
use wavelens_report::findings::Annotations;
use wavelens_report::{Document, Format, Page, Sources, Style, render_dot};

const INSTS: [&str; 5] = [
    "brif v0, block1(v1), block1(v2)",
    "brif v3, block2, block3",
    "barrier",
    "jump block3",
    "trap",
];

/// `v0` is a thread's id, `v1` and `v2` are constants, and `v3` is the parameter of `block1`.
struct Kernel;

impl Graph for Kernel {
    fn num_blocks(&self) -> usize {
        4
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let targets: [&[usize]; 4] = [&[1, 1], &[2, 3], &[3], &[]];
        targets[block.index()].iter().copied().map(Block::new)
    }
}

impl Function for Kernel {
    fn num_insts(&self) -> usize {
        INSTS.len()
    }

    fn num_values(&self) -> usize {
        4
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let starts = [0, 1, 2, 4, 5];
        (starts[block.index()]..starts[block.index() + 1]).map(Inst::new)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        match INSTS[inst.index()] {
            "barrier" => InstKind::Opaque,
            _ => InstKind::Terminator,
        }
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        [0, 3]
            .get(inst.index())
            .copied()
            .map(Value::new)
            .into_iter()
    }

    fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> {
        std::iter::empty()
    }

    fn outputs(&self, _: Inst) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }

    fn rule(&self, value: Value) -> Rule {
        match value.index() {
            0 => Rule::NeverUniform,
            _ => Rule::Operands,
        }
    }

    fn rule_within(&self, value: Value, _: Scope) -> Rule {
        self.rule(value)
    }

    fn origin(&self, _: Value) -> Option<Origin> {
        Some(Origin::ThreadId)
    }
}

impl BlockParameters for Kernel {
    fn block_parameters(&self, block: Block) -> impl Iterator<Item = Value> {
        (block.index() == 1).then_some(Value::new(3)).into_iter()
    }

    fn edge_arguments(&self, block: Block, edge: usize) -> impl Iterator<Item = Value> {
        (block.index() == 0)
            .then_some(Value::new(1 + edge))
            .into_iter()
    }
}

impl Procedure for Kernel {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        std::iter::empty()
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        std::iter::empty()
    }

    fn call_arguments(&self, _: Inst) -> impl Iterator<Item = Option<Value>> {
        std::iter::empty()
    }

    fn is_return(&self, _: Inst) -> bool {
        false
    }

    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        std::iter::once((Inst::new(2), Demand::Barrier(Scope::Workgroup)))
    }
}

impl Listing for Kernel {
    fn name(&self) -> Cow<'_, [u8]> {
        b"kernel".into()
    }

    fn arguments(&self) -> impl Iterator<Item = Value> {
        std::iter::once(Value::new(0))
    }

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        let names = ["block0", "block1", "block2", "block3"];
        names[block.index()].as_bytes().into()
    }

    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        Some(format!("v{}", value.index()).into_bytes().into())
    }

    fn write_argument(&self, argument: Value, out: &mut Vec<u8>) {
        out.extend(format!("v{}: i32", argument.index()).bytes());
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        out.extend(INSTS[inst.index()].bytes());
    }
}

struct Module;

impl Program for Module {
    type Function = WithPhis<&'static Kernel>;
    type Error = Infallible;

    fn num_functions(&self) -> usize {
        1
    }

    fn declaration(&self, _: Func) -> Declaration {
        let mut declaration = Declaration::default();
        declaration.has_body = true;
        declaration.is_entry_point = true;
        declaration
    }

    fn references(&self, _: Func) -> impl Iterator<Item = Func> {
        std::iter::empty()
    }

    fn load(&self, _: Func) -> Result<Self::Function, Infallible> {
        Ok(WithPhis::new(&Kernel))
    }
}

#[test]
fn a_finding_leads_through_a_parameter_to_the_front_ends_origin() {
    let Ok(outcome) = check(&Module, &(), &ThisThread);
    let [finding] = &outcome.findings[..] else {
        panic!("{outcome:?}")
    };
    assert_eq!(
        finding.lint.graver().unwrap_or(finding.lint),
        Lint::DivergentBarrier
    );
    assert_eq!(finding.chain[0].cause, Cause::Source(Origin::ThreadId));
    assert_eq!(finding.chain[2].topic, Topic::Value(Value::new(3)));
}

#[test]
fn every_report_shows_the_parameter_and_the_added_block() {
    let function = WithPhis::new(&Kernel);
    let verdicts = analyze(&function, Precision::Full);
    let document = |format| {
        let (mut style, mut out) = (Style::default(), Vec::new());
        style.format = format;
        let mut document = Document::new(&mut out, style, Precision::Full).unwrap();
        (document.file("k", &[style.render(&function, &verdicts)])).unwrap();
        document.finish().unwrap();
        String::from_utf8(out).unwrap()
    };
    for report in [Format::Text, Format::Llvm, Format::Json].map(document) {
        assert!(
            report.contains("v3: i32") && report.contains("edge.0"),
            "{report}"
        );
    }
    assert!(render_dot(&function, &verdicts).contains("edge.0"));

    let sources = Sources::new("k", b"");
    let Ok(findings) = Annotations::new(&Module, &sources, &ThisThread);
    let mut page = Page::new("k");
    page.findings = Some(&findings);
    let Ok(page) = page.render(&Module, &sources, |_| true, &ThisThread);
    let page = String::from_utf8(page).unwrap();
    assert!(page.contains("v3: i32") && page.contains("edge.0"));
}

#[test]
#[should_panic = "the workgroup was not analysed"]
fn a_scope_that_was_not_explained_is_not_called_uniform() {
    let Ok((_, why)) = explain_program(&Module, Precision::Full, &ThisThread, |_, _, _| ());
    why.chain(Scope::Workgroup, Func::new(0), Topic::Value(Value::new(0)));
}
