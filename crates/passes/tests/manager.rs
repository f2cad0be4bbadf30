//! The manager, with another compiler's IR and with passes that lie.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use wavelens_core::{Block, Function, Graph, Inst, InstKind, Rule, Value};
use wavelens_llvm::edit::{Draft, Source};
use wavelens_llvm::{Module, Target};
use wavelens_passes::llvm::{self, Llvm};
use wavelens_passes::{
    Analyses, Analysis, AnalysisId, Context, Fault, Ir, Outcome, Pass, PassError, Pipeline,
    Settings, Unit,
};

/// Each block is one branch, on the one value.
#[derive(Hash)]
struct Toy {
    targets: Vec<Vec<usize>>,
    is_divergent: bool,
}

impl Graph for Toy {
    fn num_blocks(&self) -> usize {
        self.targets.len()
    }
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.targets[block.index()].iter().map(|&it| Block::new(it))
    }
}

impl Function for Toy {
    fn num_insts(&self) -> usize {
        self.targets.len()
    }
    fn num_values(&self) -> usize {
        1
    }
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        [Inst::new(block.index())].into_iter()
    }
    fn kind(&self, _: Inst) -> InstKind {
        InstKind::Terminator
    }
    fn operands(&self, _: Inst) -> impl Iterator<Item = Value> {
        [Value::new(0)].into_iter()
    }
    fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> {
        std::iter::empty()
    }
    fn outputs(&self, _: Inst) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }
    fn rule(&self, _: Value) -> Rule {
        [Rule::Operands, Rule::NeverUniform][usize::from(self.is_divergent)]
    }
}

impl Unit for Toy {
    fn subject(&self) -> impl Function {
        self
    }
    fn name(&self) -> String {
        "toy".into()
    }
    fn verify(&self) -> Result<(), String> {
        let is_valid = self
            .targets
            .iter()
            .flatten()
            .all(|&it| it < self.targets.len());
        is_valid.then_some(()).ok_or("no such block".into())
    }
    fn fingerprint(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }
}

impl Ir for Toy {
    type Function<'f> = Toy;
}

type Id = AnalysisId<Toy>;

/// A pass's edit, what it reports, and what it claims to preserve.
struct Edit(fn(&mut Toy), Outcome, Vec<Id>);

impl Pass<Toy> for Edit {
    fn name(&self) -> &str {
        "edit"
    }
    fn preserves(&self) -> Vec<Id> {
        self.2.clone()
    }
    fn run(&self, context: Context<'_, '_, Toy>) -> Result<Outcome, String> {
        self.0(context.edit());
        Ok(self.1)
    }
}

/// How many cycles threads leave apart. It declares its dependency only if `IS_HONEST`.
#[derive(PartialEq)]
struct Ragged<const IS_HONEST: bool>(usize);

impl<const IS_HONEST: bool> Analysis<Toy> for Ragged<IS_HONEST> {
    const NAME: &'static str = "ragged";

    fn dependencies() -> Vec<Id> {
        IS_HONEST.then(Id::uniformity).into_iter().collect()
    }
    fn compute(analyses: Analyses<'_, '_, Toy>) -> Self {
        Self(analyses.uniformity().cycles_with_divergent_exit().count())
    }
}

struct PrintRagged;

impl Pass<Toy> for PrintRagged {
    fn name(&self) -> &str {
        "print"
    }
    fn run(&self, context: Context<'_, '_, Toy>) -> Result<Outcome, String> {
        let count = context.analyses().get::<Ragged<true>>().0;
        context.print(format!("{count}\n").into());
        Ok(Outcome::Unchanged)
    }
}

fn pipeline<I: Ir>(verifies_each: bool, logs: bool) -> Pipeline<I> {
    let mut settings = Settings::default();
    (settings.verifies_each, settings.logs) = (verifies_each, logs);
    Pipeline::new(settings)
}

/// What `pipeline` prints for a loop with a divergent exit.
fn run(pipeline: &Pipeline<Toy>) -> Result<String, PassError> {
    let mut toy = Toy {
        targets: vec![vec![1], vec![1, 2], vec![]],
        is_divergent: true,
    };
    Ok(String::from_utf8(pipeline.run(&mut toy)?.into_printed()).unwrap())
}

fn unroll(toy: &mut Toy) {
    toy.targets[1] = vec![2];
}

fn everything() -> Vec<Id> {
    let rest = vec![Id::uniformity(), Id::of::<Ragged<true>>()];
    [Id::of_control_flow(), rest].concat()
}

#[test]
fn preserving_uniformity_without_cycles_is_refused() {
    let add = |preserved| pipeline(false, false).add(Edit(unroll, Outcome::Changed, preserved));
    assert_eq!(
        add(vec![Id::uniformity(), Id::cfg()])
            .unwrap_err()
            .to_string(),
        "the pass `edit` preserves uniformity but not cycles, on which that depends \
         (uniformity -> cycles)"
    );
    let without_cfg = add(vec![
        Id::cycles(),
        Id::of::<Ragged<true>>(),
        Id::uniformity(),
    ]);
    assert_eq!(
        without_cfg.unwrap_err().chain,
        ["ragged", "uniformity", "cycles", "cfg"]
    );
    assert_eq!(add(vec![Id::uniformity(), Id::cycles(), Id::cfg()]), Ok(()));
}

#[test]
fn an_edit_drops_results_whatever_the_pass_reports() {
    for outcome in [Outcome::Changed, Outcome::Unchanged] {
        let mut pipeline = pipeline(false, false);
        pipeline.add(PrintRagged).unwrap();
        pipeline.add(Edit(unroll, outcome, Vec::new())).unwrap();
        pipeline.add(PrintRagged).unwrap();
        assert_eq!(run(&pipeline).unwrap(), "1\n0\n");
    }
}

#[test]
fn results_last_until_something_under_them_goes() {
    let mut pipeline = pipeline(true, true);
    pipeline.require(Id::dominators());
    pipeline.add(PrintRagged).unwrap();
    pipeline
        .add(Edit(|_| (), Outcome::Changed, everything()))
        .unwrap();
    pipeline.add(PrintRagged).unwrap();
    pipeline.invalidate(Some(Id::cycles()));
    pipeline.require(Id::dominators());
    let log = run(&pipeline).unwrap().replace(" on toy", "");
    let events: Vec<_> = log.lines().filter(|it| it.contains("analysis")).collect();
    let expected = [
        "Running analysis: domtree",
        "Running analysis: ragged",
        "Running analysis: uniformity",
        "Reusing analysis: ragged",
        "Invalidating analysis: uniformity",
        "Invalidating analysis: ragged",
        "Reusing analysis: domtree",
    ];
    assert_eq!(events, expected);
}

#[test]
fn verifying_each_pass_catches_lies() {
    use Outcome::{Changed, Unchanged};
    let calm: fn(&mut Toy) = |toy| toy.is_divergent = false;
    let lies = [
        (Edit(unroll, Unchanged, Vec::new()), Fault::HiddenChange),
        (
            Edit(unroll, Changed, vec![Id::cycles(), Id::cfg()]),
            Fault::NotPreserved("cycles"),
        ),
        (
            Edit(unroll, Changed, vec![Id::dominators(), Id::cfg()]),
            Fault::NotPreserved("cfg"),
        ),
        (
            Edit(calm, Changed, everything()),
            Fault::NotPreserved("uniformity"),
        ),
        (
            Edit(|toy| toy.targets[2].push(9), Changed, everything()),
            Fault::InvalidIr("no such block".into()),
        ),
    ];
    for (liar, fault) in lies {
        let mut pipeline = pipeline(true, false);
        pipeline.add(liar).unwrap();
        pipeline.add(PrintRagged).unwrap();
        let error = run(&pipeline).unwrap_err();
        assert_eq!(
            (&*error.pass, &*error.function, error.fault),
            ("edit", "toy", fault)
        );
    }
    let mut pipeline = pipeline(true, false);
    pipeline
        .add(Edit(calm, Changed, Id::of_control_flow()))
        .unwrap();
    assert!(run(&pipeline).is_ok());
}

/// Makes an edit through an editor, and tells of these.
struct Told(fn(&mut Toy), Vec<wavelens_core::Edit>);

impl Pass<Toy> for Told {
    fn name(&self) -> &str {
        "told"
    }
    fn run(&self, context: Context<'_, '_, Toy>) -> Result<Outcome, String> {
        context.editor().edit(|toy, edits| {
            self.0(toy);
            edits.extend(&self.1);
        });
        Ok(Outcome::Changed)
    }
}

#[test]
fn an_editor_preserves_uniformity_and_a_plain_edit_does_not() {
    let (from, to) = (Block::new(1), Block::new(1));
    let mut pipeline = pipeline(true, true);
    pipeline.add(PrintRagged).unwrap();
    let removed = wavelens_core::Edit::EdgeRemoved { from, to };
    pipeline.add(Told(unroll, vec![removed])).unwrap();
    pipeline.add(PrintRagged).unwrap();
    pipeline.add(Told(|_| (), Vec::new())).unwrap();
    let roll: fn(&mut Toy) = |toy| toy.targets[1] = vec![1, 2];
    pipeline
        .add(Edit(roll, Outcome::Changed, Vec::new()))
        .unwrap();
    pipeline.add(PrintRagged).unwrap();
    let log = run(&pipeline)
        .unwrap()
        .replace(" analysis: uniformity on toy", "");
    let events: Vec<_> = log.lines().filter(|it| !it.contains(':')).collect();
    let expected = "Running 1 Updating Reusing 0 Reusing Updating Invalidating Running 1";
    assert_eq!(events.join(" "), expected);
}

#[test]
fn verifying_each_pass_catches_an_edit_that_goes_untold() {
    let mut pipeline = pipeline(true, false);
    pipeline.add(Told(unroll, Vec::new())).unwrap();
    let fault = run(&pipeline).unwrap_err().fault;
    assert_eq!(fault, Fault::NotPreserved("uniformity"));
}

#[test]
fn rewriting_undefs_preserves_uniformity() {
    let module = Module::parse(
        "define amdgpu_ps i32 @f(i32 inreg %n, i1 %c) {
         entry: br i1 %c, label %arm, label %join
         arm: br label %join
         join:
           %kept = phi i32 [ %n, %entry ], [ undef, %arm ]
           %chosen = phi i32 [ 1, %entry ], [ 2, %arm ]
           %sum = add i32 %kept, %chosen
           ret i32 %sum
         }",
    )
    .unwrap();
    let mut settings = Settings::default();
    settings.options = wavelens_core::Precision::Llvm.into();
    (settings.verifies_each, settings.logs) = (true, true);
    let mut pipeline = Pipeline::new(settings);
    pipeline.add(llvm::RewriteUndefForPhi).unwrap();
    pipeline.require(AnalysisId::uniformity());
    let setup = llvm::Setup::new(Target::from_triple("amdgcn").unwrap());
    let output = llvm::run(&pipeline, &module, &setup).unwrap();
    let log = String::from_utf8(output.printed.concat()).unwrap();
    assert!(output.revised.is_some());
    assert_eq!(
        log.matches("Running analysis: uniformity").count(),
        1,
        "{log}"
    );
}

#[test]
fn an_analysis_must_declare_what_it_asks_for() {
    let mut pipeline = pipeline(false, false);
    pipeline.require(Id::of::<Ragged<false>>());
    let message = run(&pipeline).unwrap_err().to_string();
    assert!(
        message.contains("ragged, which asks for uniformity"),
        "{message}"
    );
}

/// Edits LLVM IR, reports this, and claims to preserve the control flow.
struct LlvmLiar(fn(&mut Draft<'_>), Outcome);

impl Pass<Llvm> for LlvmLiar {
    fn name(&self) -> &str {
        "liar"
    }
    fn preserves(&self) -> Vec<AnalysisId<Llvm>> {
        AnalysisId::of_control_flow()
    }
    fn run(&self, context: Context<'_, '_, Llvm>) -> Result<Outcome, String> {
        let mut draft = Draft::new(context.function().body());
        self.0(&mut draft);
        let revision = draft.finish();
        context.edit().revise(revision);
        Ok(self.1)
    }
}

#[test]
fn verifying_each_pass_catches_lies_about_llvm_ir() {
    let module =
        Module::parse("define void @f() { br label %spin  spin: br label %spin }").unwrap();
    let setup = llvm::Setup::new(Target::from_triple("amdgcn").unwrap());
    let stop: fn(&mut Draft<'_>) = |draft| draft.set_return(Block::new(1), Source::POISON);
    let restart: fn(&mut Draft<'_>) = |draft| draft.set_branch(Block::new(1), Block::new(0));
    let lies = [
        (
            LlvmLiar(stop, Outcome::Changed),
            "changed cfg, which it claims to preserve",
        ),
        (
            LlvmLiar(stop, Outcome::Unchanged),
            "made a change and reported none",
        ),
        (
            LlvmLiar(restart, Outcome::Changed),
            "left invalid IR: nothing may branch to the entry block",
        ),
    ];
    for (liar, expected) in lies {
        let mut pipeline = pipeline(true, false);
        pipeline.add(liar).unwrap();
        let error = llvm::run(&pipeline, &module, &setup).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("the pass `liar`, on `f`, {expected}")
        );
    }
}
