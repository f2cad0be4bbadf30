//! Random sequences of edits, after each step of which [`Verdicts`] must agree with a fresh run.
//!
//! The fresh run is the truth here. The other campaigns judge whether that is sound.

mod editor;
mod function;
mod generate;
mod meanings;
mod parameters;
mod recipes;

use std::fmt::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use editor::Editor;
pub use function::Editable;
pub use meanings::{LANES, Meaning, Setting};
pub use parameters::Parameters;
use parameters::is_up_to_date;
use rayon::prelude::*;
use wavelens_core::{
    Block, Function, Options, Precision, Scope, Uniformity, Value, Verdicts, WithPhis, analyze,
};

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

/// How much some updates at a low effort are worth.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Usefulness {
    /// All of them.
    pub updates: u64,
    /// Those that took no analysis of the whole function.
    pub in_place: u64,
    /// The outputs that a fresh run calls uniform after each.
    pub uniform: u64,
    /// Those of them that the updated verdicts do.
    pub kept: u64,
}

impl Usefulness {
    fn add(&mut self, other: Self) {
        self.updates += other.updates;
        self.in_place += other.in_place;
        self.uniform += other.uniform;
        self.kept += other.kept;
    }
}

const SORTS: [&str; 4] = ["plain", "parameters", "meanings", "meanings and parameters"];

/// What [`survey`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// The sequences that failed, in order. [`trace`] shows one.
    pub failures: Vec<u64>,
    /// The sequences without meanings that have the default effort, and those with less. The functions
    /// are so small that the default is enough for nearly all, so the others stand for large functions.
    pub sequences: [Count; 2],
    /// How many sequences met an irreducible cycle.
    pub irreducible: u64,
    updates: [[Count; 2]; KINDS.len()],
    sorts: [Usefulness; SORTS.len()],
}

impl Tally {
    /// For each kind of update, its name and the counts as in [`Self::sequences`].
    pub fn updates(&self) -> impl Iterator<Item = (&'static str, [Count; 2])> {
        KINDS.iter().map(|it| it.1).zip(self.updates)
    }

    /// For each sort of function, its name and what its updates are worth.
    pub fn sorts(&self) -> impl Iterator<Item = (&'static str, Usefulness)> {
        SORTS.into_iter().zip(self.sorts)
    }

    fn merge(mut self, other: Self) -> Self {
        self.failures.extend(other.failures);
        self.irreducible += other.irreducible;
        (self.sorts.iter_mut().zip(other.sorts)).for_each(|(own, other)| own.add(other));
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

/// The function that a sequence starts from, and the options of its analysis.
fn start(seed: u64, number: u64) -> (Editor, Options) {
    let mut editor = Editor::new(fastrand::Rng::with_seed(crate::mix(seed, number)));
    let has_meanings = editor.chance(35);
    if has_meanings {
        editor.function.setting = Some(Setting {
            starts_threads: editor.chance(70),
            has_independent_lanes: editor.chance(30),
        });
    }
    editor.function.has_parameters = editor.chance(20);
    editor.generate();
    editor.function.is_verified = editor.chance(90);
    editor.function.merges_entries = editor.chance(20);
    editor.function.has_exchanges = editor.chance(1) && !has_meanings;
    let is_full = editor.chance(if has_meanings { 97 } else { 50 });
    let mut options = Options::from(if is_full {
        Precision::Full
    } else {
        Precision::Llvm
    });
    if editor.chance(if has_meanings { 25 } else { 10 }) {
        options.scope = Scope::ALL[editor.rng.usize(..Scope::ALL.len())];
    }
    (editor, options)
}

fn sequence(
    seed: u64,
    number: u64,
    tally: &mut Tally,
    mut trace: Option<&mut String>,
) -> Result<(), String> {
    let (mut editor, options) = start(seed, number);
    let (has_meanings, has_parameters) = (editor.has_meanings(), editor.function.has_parameters);
    let mut wrapper = has_parameters.then(|| WithPhis::new(Parameters(editor.function.clone())));
    let mut verdicts = match &wrapper {
        Some(wrapper) => Verdicts::new(wrapper, options),
        None => Verdicts::new(&editor.function, options),
    };
    // At the default effort, most functions with meanings are so small that they are analysed again.
    let column = usize::from(editor.chance(if has_meanings { 90 } else { 50 }));
    if column == 1 {
        verdicts.set_effort(editor.rng.usize(..30));
    }
    let compare = |function: &Editable, wrapper: Option<&_>, verdicts: &_| match wrapper {
        Some(wrapper) if !is_up_to_date(wrapper) => Err("the wrapper is out of date".to_owned()),
        Some(wrapper) => compare(wrapper, function, options, verdicts),
        None => compare(function, function, options, verdicts),
    };
    if let Some(text) = trace.as_deref_mut() {
        *text = format!("{options:?}, at the start:\n{}", editor.function);
    }
    let mut last = compare(&editor.function, wrapper.as_ref(), &verdicts)?;
    let mut is_irreducible = last.is_irreducible;
    for _ in 0..editor.rng.usize(1..=MAX_UPDATES) {
        let (was_exact, analyses) = (verdicts.is_exact(), verdicts.num_analyses());
        if let Some(text) = trace.as_deref_mut() {
            let function = &editor.function;
            *text = format!("{options:?}, exact: {was_exact}, before:\n{function}");
        }
        // The wrapper needs a function that keeps its numbers.
        let row = editor
            .rng
            .usize(..KINDS.len() - usize::from(has_parameters));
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
        match (&mut wrapper, origins) {
            (Some(wrapper), _) => {
                let edits =
                    wrapper.edit(|own, told| (own.0, *told) = (function.clone(), edits.clone()));
                verdicts.update(wrapper, &edits);
            }
            (None, Some(origins)) => verdicts.update_rewritten(function, &origins),
            (None, None) => verdicts.update(function, &edits),
        }
        last = compare(function, wrapper.as_ref(), &verdicts)?;
        is_irreducible |= last.is_irreducible;
        let is_in_place = analyses == verdicts.num_analyses();
        if was_exact && !edits.is_empty() && !has_meanings {
            tally.updates[row][column].note(verdicts.is_exact(), is_in_place);
        }
        if column == 1 && !edits.is_empty() && kind != Kind::Rewrite {
            tally.sorts[usize::from(has_meanings) * 2 + usize::from(has_parameters)].add(
                Usefulness {
                    updates: 1,
                    in_place: is_in_place.into(),
                    ..last.usefulness
                },
            );
        }
    }
    if !has_meanings {
        tally.sequences[column].note(verdicts.is_exact(), verdicts.num_analyses() == 1);
    }
    tally.irreducible += u64::from(is_irreducible);
    Ok(())
}

struct Comparison {
    is_irreducible: bool,
    usefulness: Usefulness,
}

/// `function` is `edited`, or a wrapper around it.
fn compare(
    function: &impl Function,
    edited: &Editable,
    options: Options,
    verdicts: &Verdicts,
) -> Result<Comparison, String> {
    let fresh = analyze(function, options);
    let require = |own: bool, fresh: bool, subject: &dyn std::fmt::Debug| {
        let is_right = own == fresh || (own && !verdicts.is_exact());
        let message = || format!("{subject:?}: divergent is {own}, but {fresh} in a fresh run");
        is_right.then_some(()).ok_or_else(message)
    };
    let require_value = |it: Value| require(verdicts.is_divergent(it), fresh.is_divergent(it), &it);
    let (untold, cycles) = (Value::new(function.num_values()), fresh.cycles());
    // The parameter of a block without edges is an input, and no edit says that an input has gone.
    let erased = edited.free_values.iter().filter(|_| !edited.has_parameters);
    for value in erased.chain([&untold]) {
        require(verdicts.is_divergent(*value), true, value)?;
    }
    edited.inputs.iter().copied().try_for_each(require_value)?;
    let all_blocks = || (0..function.num_blocks()).map(Block::new);
    let mut usefulness = Usefulness::default();
    for block in all_blocks() {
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
            for output in function.outputs(inst) {
                require_value(output)?;
                usefulness.uniform += u64::from(!fresh.is_divergent(output));
                usefulness.kept += u64::from(!verdicts.is_divergent(output));
            }
            for value in function.operands(inst) {
                let own = verdicts.is_divergent_use(inst, value);
                require(own, fresh.is_divergent_use(inst, value), &(inst, value))?;
            }
        }
    }
    if let Some(own) = verdicts.to_uniformity(function) {
        let lists = |it: &Uniformity<'_>| {
            let values = (0..function.num_values()).map(|value| it.is_divergent(Value::new(value)));
            let branches = all_blocks().map(|block| it.is_divergent_branch(block));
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
    let is_irreducible = cycles.iter().any(|it| !cycles.is_reducible(it));
    Ok(Comparison {
        is_irreducible,
        usefulness,
    })
}
