//! Looks for inputs under which two threads meet at a pair of accesses.

mod accesses;
mod bounds;
mod evaluate;
mod inputs;
mod memory;
mod needs;
mod run;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use self::inputs::{Inputs, Layout};
use self::memory::{Conflict, Touch};
use self::run::{Run, Stop};
use self::values::Taint;
use super::kernel::{Event, Kernel};
use super::{Assignment, Cell, Race, RacingAccess};
use crate::check::Location;
use crate::graph::Schedule;
use crate::slice::{Id, Memory, Operation};
use crate::{Block, Regions, Scope};

/// In operations of one thread: for one run, and for all those of a kernel until one shows a conflict.
const WORK_PER_RUN: usize = 3_000_000;
const WORK_PER_KERNEL: usize = 8_000_000;
/// The pairs in global memory get this part of those.
const PART_FOR_GLOBAL_MEMORY: usize = 12;
const MAX_RACES: usize = 32;

type Pair = (usize, usize);

/// The first conflict of each pair, with the shape under which it came.
type Found = BTreeMap<Pair, (Conflict, [u32; 3])>;

/// A valid run under one shape.
struct Trial {
    shape: [u32; 3],
    conflicts: BTreeMap<Pair, Conflict>,
    /// If it was cut short, how often each site has run.
    counts: Option<Vec<u32>>,
    uninitialized_read: Option<usize>,
    /// Whether it has one subgroup, and nothing shows that the kernel is meant for that.
    is_small: bool,
}

impl Trial {
    /// Whether it says something against a `conflict` of another run that it does not have.
    fn can_judge(&self, pair: Pair, conflict: &Conflict) -> bool {
        let has_seen = self
            .counts
            .as_ref()
            .is_none_or(|it| it[pair.0] > 1 && it[pair.1] > 1);
        // Subgroups that all write one cell at once are what a kernel for a single one looks like.
        let is_at_once = conflict.touches[0].time == conflict.touches[1].time;
        has_seen && (!self.is_small || conflict.regions == Regions::GLOBAL || is_at_once)
    }
}

struct Search<'a> {
    setup: (&'a Kernel<'a>, &'a Layout, &'a Schedule),
    shapes: Vec<[u32; 3]>,
    is_shape_assumed: bool,
    work_per_run: usize,
    work: usize,
    uses_inputs: bool,
    /// Whether a run has used up its work.
    is_slow: bool,
}

/// The races among the `open` pairs, which are taken out of that set.
pub(super) fn search(kernel: &Kernel<'_>, open: &mut BTreeSet<Pair>) -> Vec<Race> {
    let Some(schedule) = (!open.is_empty())
        .then(|| Schedule::new(&kernel.body.flow))
        .flatten()
    else {
        return Vec::new();
    };
    // Apart, the runs for shared memory need not compute what the kernel writes to global memory.
    let (mut shared, mut global): (BTreeSet<_>, BTreeSet<_>) = open
        .iter()
        .partition(|it| kernel.common_regions(it.0, it.1).overlaps(Regions::SHARED));
    let mut races = Vec::new();
    for (pairs, part) in [(&mut shared, 1), (&mut global, PART_FOR_GLOBAL_MEMORY)] {
        if !pairs.is_empty() {
            search_among((kernel, &schedule), pairs, part, &mut races);
        }
    }
    *open = &shared | &global;
    races
}

fn search_among(
    (kernel, schedule): (&Kernel<'_>, &Schedule),
    open: &mut BTreeSet<Pair>,
    part: usize,
    races: &mut Vec<Race>,
) {
    let (shapes, is_shape_assumed) = inputs::shapes(kernel);
    let layout = Layout::new(kernel, open, is_shape_assumed);
    let mut search = Search {
        setup: (kernel, &layout, schedule),
        shapes,
        is_shape_assumed,
        work_per_run: WORK_PER_RUN / part,
        work: 0,
        uses_inputs: false,
        is_slow: false,
    };
    let mut by_chance = BTreeSet::new();
    let span = layout.bounds.values().map(|(low, high)| high - low).max();
    let sweep = (0..=u16::MAX).take_while(|&it| Some(u64::from(it)) <= span);
    for inputs in Inputs::ALL.into_iter().chain(sweep.map(Inputs::Swept)) {
        if inputs
            == if search.is_slow {
                Inputs::Large
            } else {
                Inputs::Brief
            }
        {
            continue;
        }
        let mut found = search.under_all_shapes(inputs, open);
        // Sizes in shared memory are bounded. What meets there under small and under large ones is no accident.
        found.retain(|&pair, (conflict, _)| match inputs {
            _ if !conflict.is_by_chance => true,
            Inputs::Small if conflict.regions == Regions::SHARED => !by_chance.insert(pair),
            _ => inputs == Inputs::Large && by_chance.contains(&pair),
        });
        let shown = Vec::from_iter(found.into_iter().take(MAX_RACES - races.len()));
        shown.iter().for_each(|it| _ = open.remove(&it.0));
        let shapes = BTreeSet::from_iter(shown.iter().map(|it| it.1.1));
        for shape in shapes {
            let own = shown.iter().filter(|it| it.1.1 == shape).map(|it| it.1.0);
            races.extend(search.describe(&Vec::from_iter(own), shape, inputs));
        }
        if open.is_empty() || !search.uses_inputs || search.work > WORK_PER_KERNEL / part {
            break;
        }
    }
}

impl Search<'_> {
    fn try_shape(
        &mut self,
        shape: [u32; 3],
        inputs: Inputs,
        open: &BTreeSet<Pair>,
    ) -> Option<Trial> {
        let (kernel, mut run) = (self.setup.0, Run::new(self.setup, shape, inputs));
        let result = run.run(self.work_per_run, |_| {});
        log::trace!(
            "races: {shape:?} with {inputs:?} gives {result:?} after {} steps, and {} conflicts",
            run.work,
            run.shadow.conflicts.len()
        );
        self.work += run.work;
        self.uses_inputs |= run.uses_inputs || result == Err(Stop::Invalid);
        self.is_slow |= run.work > self.work_per_run;
        let has_barrier = |wanted| {
            kernel.events.iter().any(|it| matches!(it.1, Event::Barrier { scope, regions: Some(_), .. } if scope == wanted))
        };
        let suits_one_subgroup =
            !has_barrier(Scope::Workgroup) && (kernel.is_in_step || has_barrier(Scope::Subgroup));
        let is_small = !suits_one_subgroup && run.count <= run.shadow.clocks.lanes.into();
        run.shadow.conflicts.retain(|pair, _| open.contains(pair));
        (result != Err(Stop::Invalid)).then(|| Trial {
            shape,
            conflicts: run.shadow.conflicts,
            counts: result.is_err().then_some(run.counts),
            uninitialized_read: run.uninitialized_read,
            is_small,
        })
    }

    /// The conflicts that come under each shape which the kernel may be meant for.
    fn under_all_shapes(&mut self, inputs: Inputs, open: &BTreeSet<Pair>) -> Found {
        let (mut trials, start) = (Vec::<Trial>::new(), self.work);
        for shape in self.shapes.clone() {
            let Some(trial) = self.try_shape(shape, inputs, open) else {
                continue;
            };
            let is_first = trials.iter().all(|it| it.conflicts.is_empty());
            let is_clean =
                trial.conflicts.is_empty() && trial.uninitialized_read.is_none() && !trial.is_small;
            if is_clean && (trial.counts.is_none() || is_first)
                || is_first && self.work - start > 2 * self.work_per_run
            {
                return Found::new();
            }
            trials.push(trial);
        }
        // Under a shape that it is not meant for, a kernel often reads what no thread has written.
        let reads = Vec::from_iter(trials.iter().filter_map(|it| it.uninitialized_read));
        let suits = |it: &Trial| {
            let has_passed = |counts: &Vec<u32>| reads.iter().all(|&it| counts[it] > 0);
            it.uninitialized_read.is_none()
                && !it.is_small
                && it.counts.as_ref().is_none_or(has_passed)
        };
        if trials.iter().any(suits) {
            trials.retain(|it| it.uninitialized_read.is_none());
        }
        let mut found = Found::new();
        for trial in &trials {
            for (&pair, &conflict) in &trial.conflicts {
                if trials
                    .iter()
                    .all(|it| it.conflicts.contains_key(&pair) || !it.can_judge(pair, &conflict))
                {
                    found.entry(pair).or_insert((conflict, trial.shape));
                }
            }
        }
        found
    }

    /// Runs again, to see the counters and the arguments at the time of each access.
    fn describe(&self, conflicts: &[Conflict], shape: [u32; 3], inputs: Inputs) -> Vec<Race> {
        let (kernel, layout, schedule) = self.setup;
        let conditions = kernel.sources_of(kernel.blocks.iter().filter_map(|it| it.condition));
        let (mut run, mut counters) = (Run::new(self.setup, shape, inputs), BTreeMap::new());
        let _ = run.run(self.work_per_run, |run| {
            for touch in conflicts
                .iter()
                .flat_map(|it| &it.touches)
                .filter(|it| it.time == run.time)
            {
                counters.insert(
                    (touch.time, touch.thread),
                    counters_of(run, touch, &conditions),
                );
            }
        });
        let race = |conflict: &Conflict| {
            let [first, second] = conflict.touches;
            let insts = conflict.touches.map(|it| kernel.sites[it.site].inst);
            let (base, offset) = layout.locate(first.address.bits.max(second.address.bits))?;
            let (base, blocks) = (
                layout.bases[base].0,
                insts.map(|it| kernel.body.block_of(it)),
            );
            // Two writes race only if their values differ.
            let stored = kernel.stored[first.site]
                .zip(kernel.stored[second.site])
                .map(<[Id; 2]>::from);
            let addresses = conflict.touches.map(|it| kernel.sites[it.site].address);
            let in_accesses = kernel.sources_of(stored.into_iter().flatten().chain(addresses));
            let is_argument = |&id: &Id| {
                let is_passed = matches!(
                    kernel.operation(id),
                    Operation::Argument | Operation::Load(_, Memory::Passed)
                );
                is_passed
                    && !layout.starts.contains_key(&id)
                    && run.registers[id].taint == Taint::ARGUMENT
            };
            let ids = 0..kernel.definitions.len();
            let arguments = ids
                .clone()
                .filter(|&it| in_accesses[it])
                .chain(ids.filter(|&it| conditions[it] && !in_accesses[it]));
            let mut reads = conflict
                .touches
                .iter()
                .filter(|it| !kernel.sites[it.site].operation.is_write);
            let location = |inst| Location::new(&kernel.body, inst);
            let place = |at: usize| {
                (
                    schedule.turn(kernel.body.flow.cfg.entry(), blocks[at]),
                    conflict.touches[at].site,
                )
            };
            Some(Race {
                accesses: conflict.touches.map(|it| RacingAccess {
                    location: location(kernel.sites[it.site].inst),
                    thread: run.place_of(it.thread),
                    is_write: kernel.sites[it.site].operation.is_write,
                    is_asynchronous: kernel.is_asynchronous(it.site),
                    counters: counters
                        .get(&(it.time, it.thread))
                        .cloned()
                        .unwrap_or_default(),
                }),
                cell: Cell {
                    regions: conflict.regions,
                    variable: match *kernel.operation(base) {
                        Operation::Variable(id) => Some(id),
                        _ => None,
                    },
                    pointer: kernel.names(base).collect(),
                    offset,
                },
                shape,
                is_shape_assumed: self.is_shape_assumed,
                arguments: arguments
                    .filter(is_argument)
                    .map(|it| assignment(&run, it, 0))
                    .collect(),
                depends_on_data: (first.taint | second.taint).intersects(Taint::ANY_DATA),
                is_in_one_subgroup: first.thread / run.shadow.clocks.lanes
                    == second.thread / run.shadow.clocks.lanes,
                is_at_once: first.time == second.time,
                is_loop_carried: first.time != second.time && place(1) <= place(0),
                weak_barrier: run
                    .barriers
                    .iter()
                    .find(|it| (first.time..second.time).contains(&it.0))
                    .map(|it| location(it.1)),
                guarded_barrier: reads
                    .find_map(|it| kernel.barrier_guarded_by(it.site))
                    .map(location),
            })
        };
        conflicts.iter().filter_map(race).collect()
    }
}

fn assignment(run: &Run<'_>, id: Id, thread: u16) -> Assignment {
    let bits = run.registers[id].get(thread).bits;
    Assignment {
        names: run.kernel.names(id).collect(),
        number: u32::try_from(bits).map_or(bits as i64, |it| (it as i32).into()),
    }
}

/// The phis of the loops around `touch` that are integers, and that are among the sources of some `conditions`.
fn counters_of(run: &Run<'_>, touch: &Touch, conditions: &[bool]) -> Vec<Assignment> {
    let (kernel, cycles) = (run.kernel, run.kernel.body.flow.cycles());
    let innermost = cycles.innermost(Block(kernel.body.block_of(kernel.sites[touch.site].inst)));
    let nest = Vec::from_iter(std::iter::successors(innermost, |&it| cycles.parent(it)));
    let phis = nest
        .iter()
        .rev()
        .flat_map(|&it| &kernel.blocks[cycles.header(it).index()].phis);
    let is_counter = |&&phi: &&Id| {
        let register = &run.registers[phi];
        conditions[phi]
            && kernel.operation(phi).operands().iter().any(|&it| {
                matches!(
                    kernel.operation(kernel.source(it)),
                    Operation::Arithmetic(..)
                )
            })
            && Taint::ARGUMENT.contains(register.taint)
            && run.layout.locate(register.get(touch.thread).bits).is_none()
    };
    phis.filter(is_counter)
        .map(|&it| assignment(run, it, touch.thread))
        .collect()
}
