//! An update of the owned verdicts with a query after it, beside analysing again.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use wavelens_core::{
    Block, Function, Graph, Inst, InstKind, Precision, Rule, Value, Verdicts, analyze,
};
use wavelens_oracle::edits::Editable;

const INSTS: usize = 10_000;
/// How many fresh analyses are timed in each run.
const ANALYSES: u32 = 20;

/// One of the stretches that a function is made of: two `if`s and a loop.
struct Stretch {
    /// The `if` on a thread's id: where it forks, its arm, and the phi at its join.
    fork: Block,
    arm: Block,
    phi: Inst,
    /// The branch of the `if` on a uniform value, and the phi at its join.
    uniform_branch: Inst,
    uniform_phi: Inst,
    /// Some threads leave it early in every other stretch.
    latch: Block,
    /// Two equal results, both divergent, and the user of the first.
    twins: [Value; 2],
    user: Inst,
    /// An instruction that nothing uses.
    unused: Inst,
    divergent: Value,
    uniform: Value,
}

struct Builder {
    function: Editable,
    block: Block,
}

fn output(function: &Editable, inst: Inst) -> Value {
    function.outputs(inst).next().expect("it has one")
}

impl Builder {
    fn inst(&mut self, kind: InstKind, operands: &[Value]) -> Inst {
        let place = (self.block, self.function.insts(self.block).count() - 1);
        (self.function).add_inst(place, kind, operands, &[Rule::Operands])
    }

    /// A chain of `length` instructions on `operands`, with a load in it.
    fn chain(&mut self, operands: [Value; 2], length: usize) -> Value {
        (0..length).fold(operands[0], |last, step| {
            let kind = [InstKind::Pure, InstKind::Opaque][usize::from(step == 1)];
            let inst = self.inst(kind, &[last, operands[1]]);
            output(&self.function, inst)
        })
    }

    fn next_block(&mut self) -> Block {
        let next = self.function.add_block();
        self.function.add_edge((self.block, 0), next, &[]);
        self.block = next;
        next
    }

    fn branch_on(&mut self, condition: Value) -> Inst {
        let branch = self.function.terminator(self.block);
        self.function.set_operands(branch, &[condition]);
        branch
    }

    /// `if (condition) value = f(value)`. Returns the fork, the arm and the phi.
    fn triangle(&mut self, condition: Value, value: Value) -> (Block, Block, Inst) {
        self.branch_on(condition);
        let (fork, arm) = (self.block, self.next_block());
        let changed = self.chain([value, value], 5);
        let join = self.next_block();
        self.function.add_edge((fork, 1), join, &[]);
        let phi = self
            .function
            .add_phi(join, &[(fork, value), (arm, changed)]);
        (fork, arm, phi)
    }

    fn stretch(&mut self, [id, size]: [Value; 2], sum: &mut Value, is_ragged: bool) -> Stretch {
        let (uniform, divergent) = (self.chain([size, size], 3), self.chain([id, size], 3));
        let twins = [(); 2].map(|()| self.chain([divergent, size], 1));
        let user = self.inst(InstKind::Pure, &[twins[0], *sum]);
        let unused = self.inst(InstKind::Pure, &[uniform]);
        let (fork, arm, phi) = self.triangle(divergent, uniform);
        let uniform_branch = self.function.terminator(self.block);
        let (.., uniform_phi) = self.triangle(uniform, size);

        let (before, latch) = (self.block, self.next_block());
        self.function.add_edge((latch, 0), latch, &[]);
        let counter = self
            .function
            .add_phi(latch, &[(before, size), (latch, size)]);
        let next = self.chain([output(&self.function, counter), size], 5);
        self.function.set_operands(counter, &[size, next]);
        let condition = self.chain([next, if is_ragged { id } else { size }], 1);
        self.branch_on(condition);
        self.next_block();
        let parts = [user, phi, uniform_phi].map(|it| output(&self.function, it));
        *sum = parts
            .into_iter()
            .fold(next, |all, it| self.chain([all, it], 1));
        Stretch {
            fork,
            arm,
            phi,
            uniform_branch,
            uniform_phi,
            latch,
            twins,
            user,
            unused,
            divergent,
            uniform,
        }
    }
}

/// Stretches in a row under a bounds check, each of which adds to one sum. If `is_nested`, all lie
/// in one loop.
fn build(is_nested: bool) -> (Editable, Vec<Stretch>) {
    let mut function = Editable::default();
    let inputs = [Rule::NeverUniform, Rule::Operands].map(|it| function.add_input(it));
    let (block, mut sum, mut stretches) = (Block::new(0), inputs[0], Vec::new());
    let mut builder = Builder { function, block };
    builder.branch_on(inputs[0]);
    let header = builder.next_block();
    while builder.function.num_insts() < INSTS {
        stretches.push(builder.stretch(inputs, &mut sum, stretches.len() % 2 == 0));
    }
    if is_nested {
        builder.function.add_edge((builder.block, 0), header, &[]);
        builder.branch_on(sum);
    }
    let end = builder.next_block();
    builder.function.add_edge((block, 1), end, &[]);
    builder.function.edits.clear();
    (builder.function, stretches)
}

/// Edits a stretch, and returns the value to ask about.
type Change = fn(&mut Editable, &Stretch) -> Value;

const CHANGES: [(&str, Change); 10] = [
    ("instruction added", |function, it| {
        let operands = [it.uniform, it.divergent];
        let inst = function.add_inst((it.arm, 0), InstKind::Pure, &operands, &[Rule::Operands]);
        output(function, inst)
    }),
    ("instruction erased", |function, it| {
        function.erase(it.unused);
        it.uniform
    }),
    ("uses replaced", |function, it| {
        function.replace_uses(it.twins[0], it.twins[1], &[it.user]);
        output(function, it.user)
    }),
    ("phi made a copy", |function, it| {
        let old = function
            .operands(it.uniform_phi)
            .next()
            .expect("it has two");
        let new = function
            .operands(it.uniform_phi)
            .last()
            .expect("it has two");
        function.replace_uses(new, old, &[it.uniform_phi]);
        output(function, it.uniform_phi)
    }),
    ("branch made divergent", |function, it| {
        function.set_operands(it.uniform_branch, &[it.divergent]);
        output(function, it.uniform_phi)
    }),
    ("block split", |function, it| {
        function.split_block(it.latch, 3);
        output(function, it.phi)
    }),
    ("edge split", |function, it| {
        function.split_edge(it.fork, 1);
        output(function, it.phi)
    }),
    ("edge added", |function, it| {
        function.add_edge((it.arm, 1), it.arm, &[]);
        let branch = function.terminator(it.arm);
        function.set_operands(branch, &[it.uniform]);
        output(function, it.phi)
    }),
    ("edge added, to the return", |function, it| {
        let end = Block::new(function.num_blocks() - 1);
        function.add_edge((it.arm, 1), end, &[]);
        let branch = function.terminator(it.arm);
        function.set_operands(branch, &[it.uniform]);
        output(function, it.phi)
    }),
    ("edge removed", |function, it| {
        function.remove_edge(it.fork, 1);
        output(function, it.phi)
    }),
];

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

/// The seconds that one fresh analysis takes, and one change with its update and its query. Also
/// says whether the verdicts stayed exact.
fn measure(is_nested: bool, precision: Precision, change: Change) -> Result<([f64; 2], bool)> {
    let (mut function, stretches) = build(is_nested);
    let started = Instant::now();
    for _ in 0..ANALYSES {
        black_box(analyze(black_box(&function), precision).is_divergent(stretches[0].uniform));
    }
    let fresh = started.elapsed() / ANALYSES;

    let mut verdicts = Verdicts::new(&function, precision);
    let started = Instant::now();
    for stretch in &stretches {
        let asked = change(&mut function, stretch);
        verdicts.update(&function, &function.edits);
        function.edits.clear();
        black_box(verdicts.is_divergent(asked));
    }
    let update = started.elapsed() / stretches.len() as u32;
    ensure!(verdicts.check(&function).is_ok(), "an update went wrong");
    Ok((
        [fresh, update].map(|it| it.as_secs_f64()),
        verdicts.is_exact(),
    ))
}

pub fn run(runs: u32) -> Result<()> {
    println!(
        "\n### Edits\n\nA function of {INSTS} instructions in {} blocks. Each cell has the time of an \
         edit, its update and a query, and how many times as fast that is as analysing again. A star \
         marks verdicts that are no longer exact.\n",
        build(false).0.num_blocks()
    );
    println!("| Edit | `llvm` | `full` | `llvm`, all in a loop | `full`, all in a loop |");
    println!("|---|--:|--:|--:|--:|");
    let columns = [false, true].map(|it| [(it, Precision::Llvm), (it, Precision::Full)]);
    let mut fresh_times = [const { Vec::new() }; 4];
    for (name, change) in CHANGES {
        print!("| {name} |");
        for (&(is_nested, precision), all_fresh) in columns.iter().flatten().zip(&mut fresh_times) {
            let measured = (0..runs).map(|_| measure(is_nested, precision, change));
            let measured = measured.collect::<Result<Vec<_>>>()?;
            let [fresh, update] =
                [0, 1].map(|it| median(measured.iter().map(|run| run.0[it]).collect()));
            let star = if measured[0].1 { "" } else { " *" };
            let digits = usize::from(fresh < 10.0 * update);
            print!(
                " {:.2} µs, {:.digits$}×{star} |",
                update * 1e6,
                fresh / update
            );
            all_fresh.push(fresh);
        }
        println!();
    }
    let cells = fresh_times.map(|it| format!("{:.0} µs", median(it) * 1e6));
    println!("| analysing again | {} |", cells.join(" | "));
    Ok(())
}
