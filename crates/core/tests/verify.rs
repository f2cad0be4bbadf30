//! Each mistake of a front end is named, or does no harm.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelens_core::InstKind::{Call, Opaque, Phi, Pure, Terminator};
use wavelens_core::check::check;
use wavelens_core::*;

/// Instruction `i` defines value `i`.
#[derive(Clone)]
struct Op {
    block: usize,
    kind: InstKind,
    rule: Rule,
    operands: Vec<usize>,
    sources: Vec<usize>,
    callee: Option<usize>,
    is_barrier: bool,
    /// Whether it returns even if its block has successors.
    is_return: bool,
}

fn op(block: usize, kind: InstKind, operands: &[usize]) -> Op {
    Op {
        block,
        kind,
        rule: Rule::Operands,
        operands: operands.to_vec(),
        sources: Vec::new(),
        callee: None,
        is_barrier: false,
        is_return: false,
    }
}

#[derive(Clone)]
struct Toy {
    successors: Vec<Vec<usize>>,
    ops: Vec<Op>,
    parameters: Vec<usize>,
}

/// `5 = 0 ? 3 : 1`, where `0` is a thread's id.
fn triangle() -> Toy {
    let mut ops = vec![
        op(0, Opaque, &[]),
        op(0, Pure, &[]),
        op(0, Terminator, &[0]),
        op(1, Pure, &[1]),
        op(1, Terminator, &[]),
        op(2, Phi, &[1, 3]),
        op(2, Terminator, &[5]),
    ];
    (ops[0].rule, ops[5].sources) = (Rule::NeverUniform, vec![0, 1]);
    let successors = vec![vec![1, 2], vec![2], vec![]];
    Toy {
        successors,
        ops,
        parameters: Vec::new(),
    }
}

impl Graph for Toy {
    fn num_blocks(&self) -> usize {
        self.successors.len()
    }
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        (self.successors[block.index()].iter()).map(|&it| Block::new(it))
    }
}

/// It has rules for every scope, and leaves out `branch_rule_within`.
impl Function for Toy {
    fn num_insts(&self) -> usize {
        self.ops.len()
    }
    fn num_values(&self) -> usize {
        self.ops.len()
    }
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let all = 0..self.ops.len();
        (all.filter(move |&it| self.ops[it].block == block.index())).map(Inst::new)
    }
    fn kind(&self, inst: Inst) -> InstKind {
        self.ops[inst.index()].kind
    }
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        (self.ops[inst.index()].operands.iter()).map(|&it| Value::new(it))
    }
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        (self.ops[phi.index()].sources.iter()).map(|&it| Block::new(it))
    }
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let has_one = self.kind(inst) != Terminator;
        has_one.then(|| Value::new(inst.index())).into_iter()
    }
    fn rule(&self, value: Value) -> Rule {
        self.ops[value.index()].rule
    }
    fn rule_within(&self, value: Value, _: Scope) -> Rule {
        self.rule(value)
    }
}

impl Toy {
    fn each(&self) -> impl Iterator<Item = (Inst, &Op)> {
        (0..).map(Inst::new).zip(&self.ops)
    }
}

impl Procedure for Toy {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        self.parameters.iter().map(|&it| Some(Value::new(it)))
    }
    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        (self.each()).filter_map(|(inst, op)| Some((inst, Func::new(op.callee?))))
    }
    fn call_arguments(&self, _: Inst) -> impl Iterator<Item = Option<Value>> {
        std::iter::empty()
    }
    fn is_return(&self, terminator: Inst) -> bool {
        let op = &self.ops[terminator.index()];
        op.is_return || self.successors[op.block].is_empty()
    }
    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        let barriers = self.each().filter(|it| it.1.is_barrier);
        barriers.map(|it| (it.0, Demand::Barrier(Scope::Workgroup)))
    }
}

/// The last function is the entry point.
struct Toys {
    functions: Vec<Toy>,
    lists_references: bool,
}

impl Program for Toys {
    type Function = Toy;
    type Error = Infallible;

    fn num_functions(&self) -> usize {
        self.functions.len()
    }
    fn declaration(&self, id: Func) -> Declaration {
        let mut it = Declaration::default();
        (it.has_body, it.has_result, it.is_final) = (true, true, true);
        it.is_entry_point = id.index() + 1 == self.functions.len();
        it
    }
    fn references(&self, id: Func) -> impl Iterator<Item = Func> {
        let callees = self.functions[id.index()].calls().map(|it| it.1);
        callees.filter(|_| self.lists_references)
    }
    fn load(&self, id: Func) -> Result<Toy, Infallible> {
        Ok(self.functions[id.index()].clone())
    }
}

fn program(functions: Vec<Toy>) -> Toys {
    Toys {
        functions,
        lists_references: true,
    }
}

/// `callee`, and a function that returns its result. The call is left at `Rule::Operands`.
fn with_caller(callee: Toy) -> Toys {
    let mut ops = vec![op(0, Opaque, &[]), op(0, Terminator, &[0])];
    ops[0].callee = Some(0);
    let successors = vec![vec![]];
    program(vec![
        callee,
        Toy {
            successors,
            ops,
            parameters: Vec::new(),
        },
    ])
}

#[track_caller]
fn assert_panics<T>(message: &str, analysis: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(analysis)).err().unwrap();
    let found = payload.downcast_ref::<String>().unwrap();
    assert!(found.contains(message), "{found}");
}

fn assert_no_analysis_takes(toys: &Toys, message: &str) {
    let (full, workers) = (Precision::Full, &ThisThread);
    assert_panics(message, || {
        analyze_program(toys, full, workers, |_, _, _| ())
    });
    assert_panics(message, || {
        explain_program(toys, full, workers, |_, _, _| ())
    });
    assert_panics(message, || check(toys, &(), workers));
}

#[test]
fn each_mistake_is_named_and_no_analysis_goes_on() {
    type Mistake = fn(&mut Toy);
    let mistakes: [(Mistake, &str); 14] = [
        (
            |it| (it.ops[5].operands, it.ops[5].sources) = (vec![1], vec![0]),
            "instruction 5, a phi of block 2, has no entry for the edge from block 1",
        ),
        (
            |it| it.ops[6].operands = vec![3],
            "instruction 6 uses value 3, whose definition by instruction 3 does not dominate",
        ),
        (
            |it| it.ops[5].operands = vec![3, 3],
            "instruction 5 uses value 3",
        ),
        (
            |it| it.ops[3].operands = vec![3],
            "instruction 3 uses value 3",
        ),
        (|it| it.ops[5].operands = vec![3], "but has 1 for 2"),
        (
            |it| it.ops[5].sources = vec![0, 2],
            "an entry for block 2, which is no predecessor",
        ),
        (
            |it| (it.ops[5].operands, it.ops[5].sources) = (vec![1, 3, 1], vec![0, 1, 1]),
            "different values for the edges from block 1",
        ),
        (|it| it.ops[3].block = 2, "must come before the other"),
        (|it| it.ops[3].block = 0, "follows a terminator of block 0"),
        (|it| it.ops[2].kind = Opaque, "block 0 has several"),
        (|it| it.ops[3].kind = Call, "a result of the call"),
        (
            |it| (it.ops[1].block, it.ops[1].rule) = (9, Rule::Custom),
            "value 1 has `Rule::Custom`",
        ),
        (
            |it| it.ops[3].operands = vec![7],
            "`operands` gives 7, but `num_values` is 7",
        ),
        (
            |it| it.successors[1] = vec![3],
            "`successors` gives 3, but `num_blocks` is 3",
        ),
    ];
    assert_eq!(verify(&triangle()), Ok(()));
    for (mistake, message) in mistakes {
        let mut toy = triangle();
        mistake(&mut toy);
        let error = verify(&toy).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_panics(message, || analyze(&toy, Precision::Llvm));
        assert_panics(message, || analyze(&toy, Precision::Full));
        assert_panics(message, || explain(&toy, Precision::Full));
        assert_panics(message, || Scopes::new(&toy));
        assert_no_analysis_takes(&program(vec![toy]), message);
    }
}

#[test]
fn dead_code_may_break_the_rules_of_dominance() {
    let mut toy = triangle();
    toy.successors[0] = vec![2];
    toy.ops[3].operands = vec![3];
    assert_eq!(verify(&toy), Ok(()));
    (toy.ops[5].operands, toy.ops[5].sources) = (vec![1], vec![0]);
    assert_eq!(verify(&toy), Ok(()));
}

#[test]
fn a_call_that_is_left_at_operands_goes_by_its_callee() {
    let is_divergent = |toys: &Toys, precision| {
        let Ok(all) = analyze_program(toys, precision, &ThisThread, |_, _, verdicts| {
            verdicts.is_divergent(Value::new(0))
        });
        all[1]
    };
    let mut toys = with_caller(triangle());
    assert!(is_divergent(&toys, Precision::Full) && is_divergent(&toys, Precision::Llvm));
    let error = verify_procedure(&toys, Func::new(1), &toys.functions[1]);
    assert!(matches!(
        error,
        Err(VerifyError::CallFollowsOperands { .. })
    ));

    toys.functions[0].ops[0].rule = Rule::Operands;
    assert!(!is_divergent(&toys, Precision::Full) && is_divergent(&toys, Precision::Llvm));
    toys.functions[1].ops[0].kind = Pure;
    assert!(!is_divergent(&toys, Precision::Llvm));
}

#[test]
fn a_call_that_lacks_an_argument_is_not_followed() {
    // `1` is a parameter, and the result.
    let mut callee = triangle();
    callee.ops[2].operands = vec![1];
    (callee.ops[1].block, callee.parameters) = (usize::MAX, vec![1]);
    let mut toys = with_caller(callee);
    toys.functions[1].ops[0].rule = Rule::NeverUniform;
    let is_divergent = |toys: &Toys| {
        let Ok(all) = analyze_program(toys, Precision::Full, &ThisThread, |_, _, verdicts| {
            verdicts.is_divergent(Value::new(0))
        });
        all[1]
    };
    assert!(is_divergent(&toys));
    toys.functions[0].parameters.clear();
    assert!(!is_divergent(&toys));
}

#[test]
fn a_return_ends_its_function() {
    let mut toy = triangle();
    toy.ops[4].is_return = true;
    assert_no_analysis_takes(
        &program(vec![toy]),
        "instruction 4, whose block has successors",
    );
}

#[test]
fn forgotten_references_are_named() {
    let mut toys = with_caller(triangle());
    toys.lists_references = false;
    let message = "function 1 calls function 0 more often than `Program::references` lists it";
    assert_no_analysis_takes(&toys, message);
}

#[test]
fn a_branch_follows_its_operands_in_every_scope_by_default() {
    let findings = |condition| {
        let mut toy = triangle();
        toy.ops[2].operands = vec![condition];
        (toy.ops[3].kind, toy.ops[3].is_barrier) = (Opaque, true);
        let Ok(outcome) = check(&program(vec![toy]), &(), &ThisThread);
        outcome.findings.len()
    };
    assert_eq!([0, 1].map(findings), [1, 0]);
}
