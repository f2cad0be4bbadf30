//! Judges what `check` says of generated kernels' races by their runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use wavelens_core::check::{Location, RaceCheck, check};
use wavelens_core::{Declaration, Func, Launches, Precision, Program, Regions, ThisThread};
use wavelens_llvm::{Module, ModuleProgram, Rules, Target};

use super::{RaceKernel, RaceSide};

/// What [`survey_races`] has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RaceTally {
    /// How many kernels are proved free of races.
    pub proved: u64,
    /// How many have a finding.
    pub reported: u64,
    /// How many race in the executor.
    pub racing: u64,
    /// How many of those have no finding.
    pub missed: u64,
    /// For each kernel with a witness that does not replay or a proved pair that races, that and its text.
    pub failures: Vec<String>,
}

impl fmt::Display for RaceTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} failures. {} proved, {} reported. {} race in the executor, {} of them without a finding.",
            self.failures.len(),
            self.proved,
            self.reported,
            self.racing,
            self.missed
        )
    }
}

/// Checks and runs the kernel of each seed, on all cores.
pub fn survey_races(seeds: Range<u64>) -> RaceTally {
    let answers: Vec<_> = seeds.into_par_iter().map(compare).collect();
    let mut tally = RaceTally::default();
    for answer in answers {
        match answer {
            Ok([is_proved, is_reported, races]) => {
                tally.proved += u64::from(is_proved);
                tally.reported += u64::from(is_reported);
                tally.racing += u64::from(races);
                tally.missed += u64::from(races && !is_reported);
            }
            Err(failure) => tally.failures.push(failure),
        }
    }
    tally
}

/// A program whose unknown shapes follow the conventions, as those of the command do.
struct Conventional<P>(P);

impl<P: Program> Program for Conventional<P> {
    type Function = P::Function;
    type Error = P::Error;

    fn num_functions(&self) -> usize {
        self.0.num_functions()
    }

    fn declaration(&self, function: Func) -> Declaration {
        self.0.declaration(function)
    }

    fn references(&self, function: Func) -> impl Iterator<Item = Func> {
        self.0.references(function)
    }

    fn launches(&self, _: Func, _: &P::Function) -> Launches {
        let mut launches = Launches::default();
        launches.follows_conventions = true;
        launches
    }

    fn load(&self, function: Func) -> Result<P::Function, P::Error> {
        self.0.load(function)
    }
}

/// What `check` says of `kernel`, and the number of the block of each instruction.
fn judge(kernel: &RaceKernel) -> (RaceCheck, impl Fn(&Location) -> usize) {
    let text = kernel.text(None);
    let module = Module::parse(&text).expect(&text);
    let target = Target::from_triple(if kernel.is_in_step {
        "amdgcn"
    } else {
        "nvptx64"
    })
    .unwrap();
    let rules = Rules::new(&module, &target, Precision::Full);
    let mut outcome = check(
        &Conventional(ModuleProgram::new(&module, &rules)),
        &(),
        &ThisThread,
    )
    .expect(&text);
    let (body, mut blocks) = (
        module.function("kernel").unwrap().body().unwrap(),
        BTreeMap::new(),
    );
    for (number, block) in body.blocks().enumerate() {
        blocks.extend(body.instructions(block).map(|it| (it.id(), number)));
    }
    (outcome.races.remove(0), move |location: &Location| {
        blocks[&location.at.inst]
    })
}

fn execute(
    kernel: &RaceKernel,
    arguments: [i64; 2],
    shape: [usize; 2],
    found: impl FnMut([RaceSide; 2]),
) {
    let text = kernel.text(Some(arguments));
    let module = Module::parse(&text).unwrap();
    kernel.races(
        &module.function("kernel").unwrap().body().unwrap(),
        shape,
        found,
    );
}

/// Says whether the kernel is proved, whether it has a finding, and whether it races in the executor.
fn compare(seed: u64) -> Result<[bool; 3], String> {
    let kernel = RaceKernel::generate(seed);
    let (answer, block_of) = judge(&kernel);
    let failure = |what: String| format!("Kernel {seed}: {what}\n{}", kernel.text(None));
    for race in &answer.races {
        let mut arguments = [0; 2];
        for assignment in &race.arguments {
            arguments[assignment.names.last().unwrap().1.index() - 1] = assignment.number;
        }
        let [x, y, _] = race.shape.map(|it| it as usize);
        let witness = race.accesses.each_ref().map(|it| RaceSide {
            block: block_of(&it.location),
            thread: it.thread[0] as usize + x * it.thread[1] as usize,
        });
        let mut replays = false;
        execute(&kernel, arguments, [x, y], |[a, b]| {
            replays |= [a, b] == witness || [b, a] == witness
        });
        if !replays {
            return Err(failure(format!(
                "{witness:?} with {arguments:?} in {x},{y} does not replay"
            )));
        }
    }
    let undecided = answer
        .undecided
        .iter()
        .map(|it| [&it.first, it.second.as_ref().unwrap()]);
    let open = undecided.chain(
        answer
            .races
            .iter()
            .map(|it| it.accesses.each_ref().map(|it| &it.location)),
    );
    let open: BTreeSet<_> = open
        .map(|it| it.map(&block_of))
        .flat_map(|[a, b]| [[a, b], [b, a]])
        .collect();
    let (mut rng, mut races) = (fastrand::Rng::with_seed(seed), false);
    for _ in 0..3 {
        let arguments = [(); 2].map(|()| {
            *rng.choice(&[-3, -1, 0, 1, 2, 5, 16, 32, 40, 64, 100])
                .unwrap()
        });
        let rows = if kernel.has_rows {
            1 << rng.usize(..4)
        } else {
            1
        };
        let shape = kernel.shape.unwrap_or([rng.usize(1..=2) * 32 / rows, rows]);
        let mut proved = None;
        execute(&kernel, arguments, shape, |pair| {
            races = true;
            proved = proved.or(Some(pair).filter(|it| !open.contains(&it.map(|it| it.block))));
        });
        if let Some(pair) = proved {
            return Err(failure(format!(
                "{pair:?} is proved, and races with {arguments:?} in {shape:?}"
            )));
        }
    }
    Ok([
        answer.is_proved(Regions::GLOBAL.union(Regions::SHARED)),
        !answer.races.is_empty(),
        races,
    ])
}
