//! An update of the owned verdicts with a query after it, beside analysing again.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use wavelens_core::{
    Block, Edit, Function, Graph, Inst, InstKind, Operator, Precision, Rule, Value, Verdicts,
    WithPhis, analyze,
};
use wavelens_oracle::edits::{Editable, LANES, Meaning, Parameters, Setting};

const INSTS: usize = 10_000;
/// How many fresh analyses are timed in each run.
const ANALYSES: u32 = 5;

/// How a function is described.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Plain,
    /// Its blocks take parameters.
    Parameters,
    /// Each stretch starts from the index of the wave, and passes a value through a slot.
    Meanings,
}

impl Sort {
    fn title(self) -> &'static str {
        match self {
            Self::Plain => "Edit",
            Self::Parameters => "Edit under `WithPhis`",
            Self::Meanings => "Edit with meanings",
        }
    }
}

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
    /// The block after all stretches, which has a phi and uses a value of the first.
    after: Block,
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

    fn meant(&mut self, block: Block, meaning: Meaning, operands: &[Value]) -> Inst {
        let place = (block, self.function.insts(block).count() - 1);
        self.function.add_meant(place, meaning, operands)
    }

    /// A value that only the meanings show to be uniform.
    fn wave_through_slot(&mut self, id: Value) -> Value {
        let shift = Meaning::Compute(Operator::ShiftRight { signed: false }, LANES.ilog2().into());
        let wave = self.meant(self.block, shift, &[id]);
        let slot = self.meant(self.function.entry(), Meaning::Slot, &[]);
        let [wave, slot] = [wave, slot].map(|it| output(&self.function, it));
        self.meant(self.block, Meaning::Store, &[slot, wave]);
        let load = self.meant(self.block, Meaning::Load, &[slot]);
        output(&self.function, load)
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
        let first = match self.function.setting {
            Some(_) => self.wave_through_slot(id),
            None => size,
        };
        let (uniform, divergent) = (self.chain([first, size], 3), self.chain([id, size], 3));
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
            after: latch,
        }
    }
}

/// Stretches in a row under a bounds check, each of which adds to one sum. If `is_nested`, all lie
/// in one loop.
fn build(sort: Sort, is_nested: bool) -> (Editable, Vec<Stretch>) {
    let mut function = Editable::default();
    let mut inputs = [Rule::NeverUniform, Rule::Operands].map(|it| function.add_input(it));
    function.has_parameters = sort == Sort::Parameters;
    if sort == Sort::Meanings {
        function.setting = Some(Setting::default());
        let id = function.add_meant((Block::new(0), 0), Meaning::Id, &[]);
        inputs[0] = output(&function, id);
    }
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
    let (last, after) = (builder.block, builder.next_block());
    let result = stretches[0].uniform;
    builder.function.add_phi(after, &[(last, result)]);
    builder.inst(InstKind::Opaque, &[inputs[0], result]);
    stretches.iter_mut().for_each(|it| it.after = after);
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

/// An update goes over what follows such an edge, to which each of them adds. So they are made only in
/// every so many stretches.
const EXIT_STEP: usize = 8;

/// Where all lies in one loop, these are new exits from it.
const EXITS: [(&str, Change); 2] = [
    ("edge added, past the last stretch", |function, it| {
        function.add_edge((it.arm, 1), it.after, &[it.uniform]);
        let branch = function.terminator(it.arm);
        function.set_operands(branch, &[it.divergent]);
        output(function, it.phi)
    }),
    ("edge added, to a new return", |function, it| {
        let end = function.add_block();
        function.add_inst((end, 0), InstKind::Opaque, &[it.uniform], &[]);
        function.add_edge((it.arm, 1), end, &[]);
        let branch = function.terminator(it.arm);
        function.set_operands(branch, &[it.divergent]);
        output(function, it.phi)
    }),
];

/// Of the same work in several runs. It is so short that one interruption would outweigh it.
fn least(seconds: Vec<f64>) -> f64 {
    seconds.into_iter().fold(f64::INFINITY, f64::min)
}

/// What a cell of the tables says.
struct Measured {
    /// The seconds that one fresh analysis takes, and each change with its update and its query.
    fresh: f64,
    updates: Vec<f64>,
    is_exact: bool,
    /// The share of a fresh run's uniform values that are still so after all the changes.
    kept: f64,
}

/// `edit` changes the function, and returns its edits and the value to ask about.
fn time<F: Function>(
    (mut function, stretches): (F, Vec<Stretch>),
    precision: Precision,
    edit: impl Fn(&mut F, &Stretch) -> (Vec<Edit>, Value),
) -> Result<Measured> {
    let analyse = |_| {
        let started = Instant::now();
        black_box(analyze(black_box(&function), precision).is_divergent(stretches[0].uniform));
        started.elapsed()
    };
    let fresh = (0..ANALYSES).map(analyse).min().unwrap_or_default();

    let mut verdicts = Verdicts::new(&function, precision);
    let mut updates = Vec::with_capacity(stretches.len());
    for stretch in &stretches {
        let started = Instant::now();
        let (edits, asked) = edit(&mut function, stretch);
        verdicts.update(&function, &edits);
        black_box(verdicts.is_divergent(asked));
        updates.push(started.elapsed().as_secs_f64());
    }
    ensure!(verdicts.check(&function).is_ok(), "an update went wrong");
    let last = analyze(&function, precision);
    let blocks = (0..function.num_blocks()).map(Block::new);
    let outputs = (blocks.flat_map(|it| function.insts(it))).flat_map(|it| function.outputs(it));
    let uniform: Vec<_> = outputs.filter(|&it| !last.is_divergent(it)).collect();
    let kept = uniform.iter().filter(|&&it| !verdicts.is_divergent(it));
    Ok(Measured {
        fresh: fresh.as_secs_f64(),
        updates,
        is_exact: verdicts.is_exact(),
        kept: kept.count() as f64 / uniform.len() as f64,
    })
}

fn measure(
    sort: Sort,
    is_nested: bool,
    precision: Precision,
    (change, step): (Change, usize),
) -> Result<Measured> {
    let (function, stretches) = build(sort, is_nested);
    let stretches = Vec::from_iter(stretches.into_iter().step_by(step));
    let edit = |function: &mut Editable, stretch: &Stretch| {
        let asked = change(function, stretch);
        (std::mem::take(&mut function.edits), asked)
    };
    if sort != Sort::Parameters {
        return time((function, stretches), precision, edit);
    }
    let wrapper = WithPhis::new(Parameters(function));
    time((wrapper, stretches), precision, |wrapper, stretch| {
        let mut asked = stretch.uniform;
        let edits = wrapper.edit(|own, edits| (*edits, asked) = edit(&mut own.0, stretch));
        (edits, asked)
    })
}

fn print_table(sort: Sort, precisions: &[Precision], runs: u32) -> Result<()> {
    let columns = [false, true].into_iter();
    let columns =
        Vec::from_iter(columns.flat_map(|it| precisions.iter().map(move |&own| (it, own))));
    print!("\n| {} |", sort.title());
    for &(is_nested, precision) in &columns {
        let name = if precision == Precision::Llvm {
            "llvm"
        } else {
            "full"
        };
        print!(
            " `{name}`{} |",
            if is_nested { ", all in a loop" } else { "" }
        );
    }
    println!("\n|---|{}", "--:|".repeat(columns.len()));
    let mut fresh_times = vec![Vec::new(); columns.len()];
    let exits = EXITS.map(|(name, change)| (name, (change, EXIT_STEP)));
    for (name, change) in CHANGES.map(|it| (it.0, (it.1, 1))).into_iter().chain(exits) {
        print!("| {name} |");
        for (&(is_nested, precision), all_fresh) in columns.iter().zip(&mut fresh_times) {
            let measured = (0..runs).map(|_| measure(sort, is_nested, precision, change));
            let measured = measured.collect::<Result<Vec<_>>>()?;
            let fresh = least(measured.iter().map(|run| run.fresh).collect());
            let count = measured[0].updates.len();
            let each =
                (0..count).map(|it| least(measured.iter().map(|run| run.updates[it]).collect()));
            let update = each.sum::<f64>() / count as f64;
            let digits = usize::from(fresh < 10.0 * update);
            print!(" {:.2} µs, {:.digits$}×", update * 1e6, fresh / update);
            match measured[0].is_exact {
                true => print!(" |"),
                false => print!(", {:.0}% |", (100.0 * measured[0].kept).floor()),
            }
            all_fresh.push(fresh);
        }
        println!();
    }
    let cells = (fresh_times.into_iter()).map(|it| format!("{:.0} µs", least(it) * 1e6));
    println!(
        "| analysing again | {} |",
        Vec::from_iter(cells).join(" | ")
    );
    Ok(())
}

pub fn run(runs: u32) -> Result<()> {
    println!(
        "\n### Edits\n\nA function of {INSTS} instructions in {} blocks. Each cell has the time of an \
         edit, its update and a query, and how many times as fast that is as analysing again. Where the \
         verdicts are no longer exact, it also has the share of the uniform values that they keep after \
         that edit has been made all over the function.",
        build(Sort::Plain, false).0.num_blocks()
    );
    print_table(Sort::Plain, &[Precision::Llvm, Precision::Full], runs)?;
    print_table(Sort::Parameters, &[Precision::Llvm, Precision::Full], runs)?;
    print_table(Sort::Meanings, &[Precision::Full], runs)
}
