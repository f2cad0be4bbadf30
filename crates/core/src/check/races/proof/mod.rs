//! Proves that two threads of a workgroup cannot meet at two accesses with no barrier between.

mod atoms;
mod bits;
mod conditions;
mod copies;
mod forms;
mod formula;
mod gates;
mod ids;
mod induction;
mod intervals;
mod magnitudes;
mod powers;
mod products;
mod questions;
mod signs;
mod solver;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::forms::Forms;
use self::formula::Formula;
use self::gates::Gates;
use self::intervals::{Bypasses, Intervals, Timing};
use self::questions::{Questions, Strides, Threads};
use super::kernel::{Event, Kernel};
use crate::graph::Schedule;
use crate::{Regions, Scope};

/// The solver's work, in rows that it looks at: for one question, and for all those about one region.
/// A region gets that a second time if all its pairs so far are proved.
const ROWS_PER_QUESTION: usize = 400_000;
const ROWS_PER_REGION: usize = 3_000_000;
/// The same for whether a branch can lead round a barrier.
const ROWS_PER_BYPASS: usize = 2_000;
/// What it costs to put a question, in those units.
const ROWS_TO_ASK: usize = 200;
/// So many segments are searched for the work of one row.
const SEGMENTS_PER_ROW: usize = 16;
/// A kernel with more pairs of a write and an access than this is undecided.
const MAX_PAIRS: usize = 1 << 20;

pub(super) struct Attempt {
    /// The pairs of sites that may race, as [keys](Kernel::pair).
    pub open: BTreeSet<(usize, usize)>,
    /// Where the proofs of the others [assume](Strides::Small) something of unsigned strides.
    pub assumes_small_strides: Regions,
}

impl FromIterator<(usize, usize)> for Attempt {
    fn from_iter<I: IntoIterator<Item = (usize, usize)>>(open: I) -> Self {
        Self {
            open: open.into_iter().collect(),
            assumes_small_strides: Regions::NONE,
        }
    }
}

pub(super) fn attempt(kernel: &Kernel<'_>) -> Attempt {
    let sites = 0..kernel.sites.len();
    let writes = sites
        .clone()
        .filter(|&it| kernel.sites[it].operation.is_write);
    if kernel.body.layout.bound(None) == 1 {
        return Attempt::from_iter([]);
    }
    if writes.clone().count().saturating_mul(sites.len()) > MAX_PAIRS {
        return writes.map(|it| (it, it)).collect();
    }
    let pairs = writes.flat_map(|a| sites.clone().map(move |b| (a, b)));
    let pairs: Vec<_> = pairs
        .filter(|&(a, b)| kernel.pair(a, b) == (a, b) && kernel.may_conflict(a, b))
        .collect();
    if pairs.is_empty() || Schedule::new(&kernel.body.flow).is_none() {
        return pairs.into_iter().collect();
    }
    let (mut attempt, lingers) = (Attempt::from_iter([]), copies::lingering(kernel));
    let mut prover = Prover {
        kernel,
        questions: Questions::new(Forms::new(kernel)),
        closed: FxHashMap::default(),
        answers: FxHashMap::default(),
        budget: 0,
        spare: None,
    };
    let syncs_lanes = |it: &(_, Event)| {
        matches!(
            it.1,
            Event::Barrier {
                scope: Scope::Subgroup,
                ..
            }
        )
    };
    let splits = kernel.body.layout.geometry.lanes.is_some()
        && (kernel.is_in_step
            || kernel.events.iter().any(syncs_lanes)
            || sites.clone().any(|it| kernel.group(it).is_some()));
    for region in [Regions::SHARED, Regions::GLOBAL] {
        let mut own = pairs
            .iter()
            .filter(|it| kernel.common_regions(it.0, it.1).overlaps(region))
            .peekable();
        if own.peek().is_none() {
            continue;
        }
        let mut in_workgroup = Intervals::new(kernel, Scope::Workgroup, region);
        let mut in_subgroup = splits.then(|| Intervals::new(kernel, Scope::Subgroup, region));
        let gates = LazyCell::new(|| Gates::new(kernel, region));
        (prover.budget, prover.spare) = (ROWS_PER_REGION, Some(ROWS_PER_REGION));
        let mut extra = ROWS_PER_REGION;
        attempt.open.extend(own.filter(|&&(a, b)| {
            if prover.budget < ROWS_PER_QUESTION {
                prover.budget += std::mem::take(&mut extra);
            }
            let mut proves =
                |intervals: &mut Intervals<'_>, threads| prover.proves([a, b], intervals, threads);
            // A write of unknown extent may be one that goes on after its instruction.
            let is_proved = kernel.bytes(a).is_some()
                && !lingers[a]
                && !lingers[b]
                && (proves(&mut in_workgroup, Threads::Any)
                    || gates.part([a, b])
                    || in_subgroup.as_mut().is_some_and(|it| {
                        proves(&mut in_workgroup, Threads::InDifferentSubgroups)
                            && proves(it, Threads::InOneSubgroup)
                    }));
            extra = if is_proved { extra } else { 0 };
            !is_proved
        }));
        if prover.spare.is_none() {
            attempt.assumes_small_strides = attempt.assumes_small_strides.union(region);
        }
    }
    attempt
}

struct Prover<'a> {
    kernel: &'a Kernel<'a>,
    questions: Questions<'a>,
    /// For a block and an edge, whether no workgroup both comes to the one and takes the other.
    closed: FxHashMap<(u32, (u32, u32)), bool>,
    answers: FxHashMap<Formula, bool>,
    budget: usize,
    /// The work that is left to show that the proofs hold for [any strides](Strides::Any). `None` once one may not.
    spare: Option<usize>,
}

impl Prover<'_> {
    fn proves(
        &mut self,
        sites: [usize; 2],
        intervals: &mut Intervals<'_>,
        threads: Threads,
    ) -> bool {
        let Some(timings) = self.timings(sites, intervals, Bypasses::NONE) else {
            return false;
        };
        let mut timings = timings.into_iter();
        let Some(open) = timings.find(|&it| !self.refutes_meeting(sites, it, intervals, threads))
        else {
            return true;
        };
        // That timing may rest on a way round a barrier that these threads cannot take.
        let closed = self.closed_bypasses(sites, intervals);
        self.timings(sites, intervals, closed).is_some_and(|left| {
            !left.contains(&open)
                && left
                    .iter()
                    .all(|&it| self.refutes_meeting(sites, it, intervals, threads))
        })
    }

    /// `None` if the work has run out.
    fn timings(
        &mut self,
        sites: [usize; 2],
        intervals: &mut Intervals<'_>,
        closed: Bypasses,
    ) -> Option<Vec<Timing>> {
        let timings = (self.budget > 0).then(|| intervals.timings(sites, closed));
        self.spend(std::mem::take(&mut intervals.work) / SEGMENTS_PER_ROW);
        timings
    }

    fn spend(&mut self, rows: usize) -> bool {
        self.budget = self.budget.saturating_sub(rows);
        self.budget > 0
    }

    fn refutes_meeting(
        &mut self,
        sites: [usize; 2],
        timing: Timing,
        intervals: &Intervals<'_>,
        threads: Threads,
    ) -> bool {
        // The lanes that load or store a matrix together share out its elements.
        let is_one_operation = sites[0] == sites[1]
            && (timing, threads) == (Timing::Together, Threads::InOneSubgroup)
            && self.kernel.group(sites[0]) == Some(Scope::Subgroup)
            && !intervals.is_partial(intervals.block_of(sites[0]));
        if is_one_operation {
            return true;
        }
        let ask = |this: &mut Self, strides| {
            this.questions
                .meeting(sites, timing, intervals, (threads, strides))
        };
        let is_refuted = self.spend(ROWS_TO_ASK)
            && ask(self, Strides::Small).is_some_and(|it| self.refutes(it, ROWS_PER_QUESTION));
        if let Some(spare) = self
            .spare
            .filter(|_| is_refuted && self.questions.has_strides(sites))
        {
            let budget = std::mem::replace(&mut self.budget, spare.saturating_sub(ROWS_TO_ASK));
            let holds_anyway =
                ask(self, Strides::Any).is_some_and(|it| self.refutes(it, ROWS_PER_QUESTION));
            self.spare = Some(std::mem::replace(&mut self.budget, budget)).filter(|_| holds_anyway);
        }
        is_refuted
    }

    fn closed_bypasses(&mut self, sites: [usize; 2], intervals: &Intervals<'_>) -> Bypasses {
        let mut is_closed = |block, edge| {
            if let Some(&known) = self.closed.get(&(block, edge)) {
                return known;
            }
            let is_closed = self.spend(ROWS_TO_ASK) && {
                let question = self.questions.passing(block, edge);
                self.refutes(question, ROWS_PER_BYPASS)
            };
            self.closed.insert((block, edge), is_closed);
            is_closed
        };
        intervals.such_bypasses(|edge| {
            sites
                .iter()
                .any(|&it| is_closed(intervals.block_of(it), edge))
        })
    }

    fn refutes(&mut self, question: Formula, most: usize) -> bool {
        *self.answers.entry(question).or_insert_with_key(|question| {
            let granted = self.budget.min(most);
            let mut left = granted;
            let is_refuted = solver::refutes(question, &mut left);
            self.budget -= granted - left;
            if !is_refuted && most == ROWS_PER_QUESTION {
                log::trace!("races: with {left} rows left, this is not refuted: {question}");
            }
            is_refuted
        })
    }
}
