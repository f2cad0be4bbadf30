//! Random sequences of edits, after each step of which [`Verdicts`] must agree with a fresh run.
//!
//! The fresh run is the truth here. The other campaigns judge whether that is sound.

mod editor;
mod function;
mod generate;

use std::fmt::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use editor::Editor;
pub use function::Editable;
use rayon::prelude::*;
use wavelens_core::{Function, Options, Precision, Scope, Uniformity, Value, Verdicts, analyze};

/// The most updates in a sequence.
const MAX_UPDATES: usize = 8;

/// What is done between two updates. Each may take further edits to stay in SSA form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    AddInst,
    EraseInst,
    ReplaceUses,
    ChangeInst,
    MoveInst,
    SplitBlock,
    SplitEdge,
    AddEdge,
    RemoveEdge,
    Several,
    Rewrite,
}

const KINDS: [(Kind, &str); 11] = [
    (Kind::AddInst, "instruction added"),
    (Kind::EraseInst, "instruction erased"),
    (Kind::ReplaceUses, "uses replaced"),
    (Kind::ChangeInst, "instruction changed"),
    (Kind::MoveInst, "instruction moved"),
    (Kind::SplitBlock, "block split"),
    (Kind::SplitEdge, "edge split"),
    (Kind::AddEdge, "edge added"),
    (Kind::RemoveEdge, "edge removed"),
    (Kind::Several, "several of those"),
    (Kind::Rewrite, "several, and renumbered"),
];

/// Some sequences or updates, of those that started from exact verdicts.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Count {
    /// All of them.
    pub all: u64,
    /// Those after which the verdicts said that they were exact.
    pub exact: u64,
    /// Those of the exact ones that took no analysis of the whole function.
    pub in_place: u64,
}

impl Count {
    fn note(&mut self, is_exact: bool, is_in_place: bool) {
        self.add(Self {
            all: 1,
            exact: is_exact.into(),
            in_place: (is_exact && is_in_place).into(),
        });
    }

    fn add(&mut self, other: Self) {
        self.all += other.all;
        self.exact += other.exact;
        self.in_place += other.in_place;
    }
}

/// What [`survey`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// The sequences that failed, in order. [`trace`] shows one.
    pub failures: Vec<u64>,
    /// The sequences with the default effort, and those with less. The functions are so small that
    /// the default is enough for nearly all, so the others stand for large functions.
    pub sequences: [Count; 2],
    /// How many sequences met an irreducible cycle.
    pub irreducible: u64,
    updates: [[Count; 2]; KINDS.len()],
}

impl Tally {
    /// For each kind of update, its name and the counts as in [`Self::sequences`].
    pub fn updates(&self) -> impl Iterator<Item = (&'static str, [Count; 2])> {
        KINDS.iter().map(|it| it.1).zip(self.updates)
    }

    fn merge(mut self, other: Self) -> Self {
        self.failures.extend(other.failures);
        self.irreducible += other.irreducible;
        let own = self
            .sequences
            .iter_mut()
            .chain(self.updates.as_flattened_mut());
        let others = other.sequences.iter().chain(other.updates.as_flattened());
        own.zip(others).for_each(|(own, other)| own.add(*other));
        self
    }
}

/// Runs the sequences with these numbers, on the threads of the current rayon pool.
pub fn survey(seed: u64, numbers: Range<u64>) -> Tally {
    let run = |mut tally: Tally, number| {
        let run = AssertUnwindSafe(|| sequence(seed, number, &mut tally, None));
        if !matches!(catch_unwind(run), Ok(Ok(()))) {
            tally.failures.push(number);
        }
        tally
    };
    let tallies = numbers.into_par_iter().fold(Tally::default, run);
    tallies.reduce(Tally::default, Tally::merge)
}

/// The function before and after the last update of a sequence, its edits, and what went wrong.
pub fn trace(seed: u64, number: u64) -> String {
    let mut text = String::new();
    let run = AssertUnwindSafe(|| sequence(seed, number, &mut Tally::default(), Some(&mut text)));
    let outcome = catch_unwind(run).unwrap_or(Err("it panicked".to_owned()));
    text + &outcome.err().unwrap_or_default()
}

fn sequence(
    seed: u64,
    number: u64,
    tally: &mut Tally,
    mut trace: Option<&mut String>,
) -> Result<(), String> {
    let mut editor = Editor::new(fastrand::Rng::with_seed(crate::mix(seed, number)));
    editor.generate();
    editor.function.is_verified = editor.chance(90);
    editor.function.merges_entries = editor.chance(20);
    editor.function.has_exchanges = editor.chance(1);
    let mut options = Options::from([Precision::Llvm, Precision::Full][editor.rng.usize(..2)]);
    if editor.chance(10) {
        options.scope = Scope::ALL[editor.rng.usize(..Scope::ALL.len())];
    }
    let (mut verdicts, column) = (
        Verdicts::new(&editor.function, options),
        editor.rng.usize(..2),
    );
    if column == 1 {
        verdicts.set_effort(editor.rng.usize(..30));
    }
    let mut is_irreducible = false;
    for _ in 0..editor.rng.usize(1..=MAX_UPDATES) {
        let (was_exact, analyses) = (verdicts.is_exact(), verdicts.num_analyses());
        if let Some(text) = trace.as_deref_mut() {
            let function = &editor.function;
            *text = format!("{options:?}, exact: {was_exact}, before:\n{function}");
        }
        let row = editor.rng.usize(..KINDS.len());
        let (kind, mut origins) = (KINDS[row].0, None);
        editor.edit(kind);
        if let Kind::Several | Kind::Rewrite = kind {
            for _ in 0..editor.rng.usize(2..5) {
                let part = KINDS[editor.rng.usize(..KINDS.len() - 2)].0;
                editor.edit(part);
            }
            origins = (kind == Kind::Rewrite).then(|| editor.renumber());
        }
        let (edits, function) = (std::mem::take(&mut editor.function.edits), &editor.function);
        if let Some(text) = trace.as_deref_mut() {
            let _ = write!(text, "{kind:?} {edits:?}\nafter:\n{function}");
        }
        match origins {
            Some(origins) => verdicts.update_rewritten(function, &origins),
            None => verdicts.update(function, &edits),
        }
        is_irreducible |= compare(function, options, &verdicts)?;
        if was_exact && !edits.is_empty() {
            let is_in_place = analyses == verdicts.num_analyses();
            tally.updates[row][column].note(verdicts.is_exact(), is_in_place);
        }
    }
    tally.sequences[column].note(verdicts.is_exact(), verdicts.num_analyses() == 1);
    tally.irreducible += u64::from(is_irreducible);
    Ok(())
}

/// Returns whether the function is irreducible.
fn compare(function: &Editable, options: Options, verdicts: &Verdicts) -> Result<bool, String> {
    let fresh = analyze(function, options);
    let require = |own: bool, fresh: bool, subject: &dyn std::fmt::Debug| {
        let is_right = own == fresh || (own && !verdicts.is_exact());
        let message = || format!("{subject:?}: divergent is {own}, but {fresh} in a fresh run");
        is_right.then_some(()).ok_or_else(message)
    };
    let require_value = |it: Value| require(verdicts.is_divergent(it), fresh.is_divergent(it), &it);
    let (untold, cycles) = (Value::new(function.num_values()), fresh.cycles());
    for value in function.free_values.iter().chain([&untold]) {
        require(verdicts.is_divergent(*value), true, value)?;
    }
    function
        .inputs
        .iter()
        .copied()
        .try_for_each(require_value)?;
    for block in function.all_blocks() {
        let cycle = cycles.innermost(block);
        let headers = [cycle, cycle.and_then(|it| cycles.parent(it))];
        if [
            verdicts.innermost_header(block),
            verdicts.parent_header(block),
        ] != headers.map(|it| it.map(|it| cycles.header(it)))
            || verdicts.is_reducible(block) != cycle.is_none_or(|it| cycles.is_reducible(it))
        {
            return Err(format!("{block:?} lies in other cycles"));
        }
        require(
            verdicts.is_divergent_branch(block),
            fresh.is_divergent_branch(block),
            &block,
        )?;
        for inst in function.insts(block) {
            function.outputs(inst).try_for_each(require_value)?;
            for value in function.operands(inst) {
                let own = verdicts.is_divergent_use(inst, value);
                require(own, fresh.is_divergent_use(inst, value), &(inst, value))?;
            }
        }
    }
    if let Some(own) = verdicts.to_uniformity(function) {
        let lists = |it: &Uniformity<'_>| {
            let values = (0..function.num_values()).map(|value| it.is_divergent(Value::new(value)));
            let branches = function
                .all_blocks()
                .map(|block| it.is_divergent_branch(block));
            let mut exits: Vec<_> = it.cycles_with_divergent_exit().collect();
            exits.sort_unstable();
            let uses = Vec::from_iter(it.temporal_uses());
            (
                Vec::from_iter(values.chain(branches)),
                exits,
                uses,
                it.entangled_cycles().count(),
            )
        };
        if lists(&own) != lists(&fresh) {
            return Err(format!(
                "`to_uniformity` gives {:?}\nbut a fresh run {:?}",
                lists(&own),
                lists(&fresh)
            ));
        }
    }
    Ok(cycles.iter().any(|it| !cycles.is_reducible(it)))
}
