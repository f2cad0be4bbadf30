//! What LLVM IR cannot show: several outputs, several terminators, and rules of a target's own.

use wavelens_core::{Block, Function, Graph, Inst, InstKind, Precision, Rule, Value, analyze};

struct Op {
    block: usize,
    kind: InstKind,
    operands: &'static [usize],
    outputs: &'static [usize],
}

struct Program {
    successors: Vec<Vec<usize>>,
    ops: Vec<Op>,
    rules: Vec<Rule>,
}

fn op(block: usize, operands: &'static [usize], outputs: &'static [usize]) -> Op {
    Op {
        block,
        kind: InstKind::Opaque,
        operands,
        outputs,
    }
}

fn terminator(block: usize, operands: &'static [usize], outputs: &'static [usize]) -> Op {
    Op {
        block,
        kind: InstKind::Terminator,
        operands,
        outputs,
    }
}

impl Graph for Program {
    fn num_blocks(&self) -> usize {
        self.successors.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.index()]
            .iter()
            .copied()
            .map(Block::new)
    }
}

impl Function for Program {
    fn num_insts(&self) -> usize {
        self.ops.len()
    }

    fn num_values(&self) -> usize {
        self.rules.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        (0..self.ops.len())
            .filter(move |&inst| self.ops[inst].block == block.index())
            .map(Inst::new)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.ops[inst.index()].kind
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.ops[inst.index()]
            .operands
            .iter()
            .copied()
            .map(Value::new)
    }

    /// The only phis here are those of blocks that loop to themselves.
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        std::iter::once(Block::new(self.ops[phi.index()].block))
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.ops[inst.index()]
            .outputs
            .iter()
            .copied()
            .map(Value::new)
    }

    fn rule(&self, value: Value) -> Rule {
        self.rules[value.index()]
    }

    /// Like a shuffle: uniform if either operand is.
    fn is_custom_divergent(&self, _: Inst, _: Option<Value>, divergent_operands: &[bool]) -> bool {
        divergent_operands.iter().all(|&is_divergent| is_divergent)
    }
}

impl Program {
    fn divergent_values(&self) -> Vec<usize> {
        let [llvm, full] = [Precision::Llvm, Precision::Full].map(|precision| {
            let verdicts = analyze(self, precision);
            (0..self.rules.len())
                .filter(|&value| verdicts.is_divergent(Value::new(value)))
                .collect::<Vec<_>>()
        });
        assert_eq!(llvm, full);
        full
    }
}

use Rule::{AlwaysUniform, Custom, NeverUniform, Operands};

#[test]
fn divergence_spreads_only_along_divergent_outputs() {
    let program = Program {
        successors: vec![vec![]],
        ops: vec![op(0, &[0], &[1, 2]), op(0, &[1], &[3]), op(0, &[2], &[4])],
        rules: vec![NeverUniform, AlwaysUniform, Operands, Operands, Operands],
    };
    assert_eq!(program.divergent_values(), [0, 2, 4]);
}

#[test]
fn one_divergent_terminator_makes_the_branch_divergent() {
    let program = Program {
        successors: vec![vec![1, 2], vec![], vec![]],
        ops: vec![
            terminator(0, &[], &[1]),
            terminator(0, &[0], &[2]),
            op(1, &[1], &[3]),
            op(2, &[2], &[4]),
        ],
        rules: vec![NeverUniform, Operands, Operands, Operands, Operands],
    };
    assert_eq!(program.divergent_values(), [0, 2, 4]);
    assert!(analyze(&program, Precision::Full).is_divergent_branch(Block::new(0)));
}

#[test]
fn a_custom_rule_sees_each_operand_as_it_is_at_the_use() {
    // Value 2 is uniform in a loop with a divergent exit, and so divergent after it.
    let program = Program {
        successors: vec![vec![1], vec![1, 2], vec![]],
        ops: vec![
            op(1, &[], &[2]),
            op(1, &[0, 2], &[3]),
            terminator(1, &[0], &[]),
            op(2, &[0, 2], &[4]),
            op(2, &[1, 2], &[5]),
        ],
        rules: vec![
            NeverUniform,
            Operands,
            AlwaysUniform,
            Custom,
            Custom,
            Custom,
        ],
    };
    assert_eq!(program.divergent_values(), [0, 4]);
}

#[test]
fn a_phi_in_the_entry_block_is_no_copy_of_its_only_entry() {
    let phi = Op {
        kind: InstKind::Phi,
        ..op(0, &[2], &[1])
    };
    let step = Op {
        kind: InstKind::Pure,
        ..op(0, &[1], &[2])
    };
    let program = Program {
        successors: vec![vec![0, 1], vec![]],
        ops: vec![phi, step, terminator(0, &[0], &[]), op(1, &[2], &[3])],
        rules: vec![NeverUniform, Operands, Operands, Operands],
    };
    assert_eq!(program.divergent_values(), [0, 3]);
}
