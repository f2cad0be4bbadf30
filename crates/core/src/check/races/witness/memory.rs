//! Shadow memory: who has last accessed each word, and which of those accesses come before a thread's next.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::MAX_THREADS;
use super::values::{Number, Taint, Thread};
use crate::check::races::kernel::{Event, Kernel};
use crate::{Atomicity, Regions, Scope};

const WORD: u64 = 4;
/// How many reads of a word are kept.
const MAX_READS: usize = 3;

/// One access by one thread.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub site: usize,
    pub thread: Thread,
    /// How many accesses and barriers the workgroup has run.
    pub time: u32,
    pub address: Number,
    pub bytes: u32,
    /// That of its address. [`Taint::SCATTERED`] stands for a branch on such data that leads to it.
    pub taint: Taint,
    /// Whether data picks its cell, and no caller can be meant to keep that from another's.
    pub is_picked: bool,
}

struct Write {
    touch: Touch,
    /// `None` if it is not known.
    value: Option<Number>,
    taint: Taint,
    /// The threads that have written the same since, with their times.
    repeats: Vec<(Thread, u32)>,
}

#[derive(Default)]
struct Word {
    /// The last plain write.
    write: Option<Write>,
    /// The first and the last atomic write since the last barrier.
    atomics: Vec<Touch>,
    reads: Vec<Touch>,
    /// What it holds, if the last write was an atomic sum that is computed.
    count: Option<(Number, Taint)>,
}

/// Two unordered touches that overlap.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub touches: [Touch; 2],
    pub regions: Regions,
    /// Whether they would not meet under slightly different arguments.
    pub is_by_chance: bool,
}

/// What a read finds.
pub(super) enum Contents {
    Initial,
    Written(Number, Taint),
    Unknown,
}

/// The happens-before order of a workgroup that runs in lockstep.
pub(super) struct Clocks {
    pub lanes: Thread,
    is_in_step: bool,
    /// The time of the last barrier that covers global memory, and shared memory.
    barriers: [u32; 2],
    /// That of the last one of each whole subgroup.
    subgroups: Vec<u32>,
    /// For a thread that has met a part of its subgroup, the time of each lane that comes before its own.
    parts: FxHashMap<Thread, Vec<u32>>,
}

impl Clocks {
    pub fn new(threads: usize, lanes: u32, is_in_step: bool) -> Self {
        Self {
            lanes: lanes as Thread,
            is_in_step,
            barriers: [0; 2],
            subgroups: vec![0; threads.div_ceil(lanes as usize)],
            parts: FxHashMap::default(),
        }
    }

    pub fn meet_all(&mut self, regions: Regions, time: u32) {
        for (region, last) in [Regions::GLOBAL, Regions::SHARED]
            .into_iter()
            .zip(&mut self.barriers)
        {
            *last = if regions.overlaps(region) {
                time
            } else {
                *last
            };
        }
    }

    /// `threads` lie in one subgroup, and are all of it if `is_whole`.
    pub fn meet(&mut self, threads: &[Thread], is_whole: bool, time: u32) {
        if is_whole {
            self.subgroups[usize::from(threads[0] / self.lanes)] = time;
            return;
        }
        let mut joined = vec![0; self.lanes.into()];
        for known in threads.iter().filter_map(|it| self.parts.get(it)) {
            joined
                .iter_mut()
                .zip(known)
                .for_each(|(all, own)| *all = (*all).max(*own));
        }
        threads
            .iter()
            .for_each(|it| joined[usize::from(it % self.lanes)] = time);
        self.parts
            .extend(threads.iter().map(|&it| (it, joined.clone())));
    }

    fn orders(&self, (thread, time): (Thread, u32), later: &Touch, regions: Regions) -> bool {
        let in_subgroup = || {
            let known = self
                .parts
                .get(&later.thread)
                .map_or(0, |it| it[usize::from(thread % self.lanes)]);
            time < if self.is_in_step {
                later.time
            } else {
                known.max(self.subgroups[usize::from(thread / self.lanes)])
            }
        };
        thread == later.thread
            || time < self.barriers[usize::from(regions == Regions::SHARED)]
            || thread / self.lanes == later.thread / self.lanes && in_subgroup()
    }
}

pub(super) struct Shadow<'a> {
    kernel: &'a Kernel<'a>,
    pub clocks: Clocks,
    words: FxHashMap<u64, Word>,
    /// Whether volatile accesses may be the flags of a protocol.
    pub has_fence: bool,
    /// See [`Needs::tested`](super::needs::Needs::tested).
    tested: &'a FxHashSet<crate::Inst>,
    /// For each [pair](Kernel::pair) of sites, the first.
    pub conflicts: BTreeMap<(usize, usize), Conflict>,
}

impl<'a> Shadow<'a> {
    pub fn new(kernel: &'a Kernel<'a>, tested: &'a FxHashSet<crate::Inst>, clocks: Clocks) -> Self {
        Self {
            kernel,
            clocks,
            tested,
            words: FxHashMap::default(),
            has_fence: kernel
                .events
                .iter()
                .any(|it| matches!(it.1, Event::Fence(_))),
            conflicts: BTreeMap::new(),
        }
    }

    /// Whether `site` is meant to meet the accesses of other threads.
    pub fn is_atomic(&self, site: usize) -> bool {
        let atomicity = self.kernel.sites[site].operation.atomicity;
        atomicity == Atomicity::Atomic || atomicity == Atomicity::Volatile && self.has_fence
    }

    pub fn contents(&self, address: Number, bytes: u32) -> Contents {
        let Some(word) = self.words.get(&(address.bits / WORD)) else {
            return Contents::Initial;
        };
        let Some(write) = &word.write else {
            return if word.atomics.is_empty() {
                Contents::Initial
            } else {
                Contents::Unknown
            };
        };
        let is_last = word.atomics.iter().all(|it| it.time < write.touch.time);
        // What a barrier has handed on tells its readers nothing of each other.
        let is_settled = self.clocks.barriers.iter().any(|&it| write.touch.time < it);
        match write.value.filter(|_| {
            is_last && (write.touch.address.bits, write.touch.bytes) == (address.bits, bytes)
        }) {
            Some(value) if is_settled => {
                Contents::Written(value, write.taint - Taint::ACQUIRED - Taint::COUNTED)
            }
            Some(value) => Contents::Written(value, write.taint),
            None => Contents::Unknown,
        }
    }

    /// Adds `amount` to the word of `touch`, and gives what that held. `initial` is what it holds at first.
    pub fn add(
        &mut self,
        touch: Touch,
        regions: Regions,
        amount: u64,
        initial: Number,
    ) -> Option<(Number, Taint)> {
        let key = touch.address.bits / WORD;
        let old = self.words.get(&key).and_then(|it| it.count);
        let old = old.or_else(|| match self.contents(touch.address, touch.bytes) {
            Contents::Initial => Some((initial, Taint::DATA)),
            Contents::Written(number, taint) => Some((number, taint)),
            Contents::Unknown => None,
        });
        self.write(touch, regions, None, Taint::empty());
        self.words.get_mut(&key)?.count = old.map(|(number, taint)| {
            let bits = (number.bits as u32).wrapping_add(amount as u32).into();
            (Number { bits, ..number }, taint)
        });
        old
    }

    pub fn read(&mut self, touch: Touch, regions: Regions) {
        for key in words(&touch) {
            let (clocks, word) = (&self.clocks, self.words.entry(key).or_default());
            // Once a thread has written the value itself, further writes of that change nothing for it.
            let is_unordered = |it: &&Write| {
                let mut writers = [(it.touch.thread, it.touch.time)]
                    .into_iter()
                    .chain(it.repeats.iter().copied());
                !writers.any(|it| clocks.orders(it, &touch, regions))
            };
            let atomics = word
                .atomics
                .iter()
                .copied()
                .filter(|it| !clocks.orders((it.thread, it.time), &touch, regions));
            let earlier = Vec::from_iter(
                word.write
                    .as_ref()
                    .filter(is_unordered)
                    .map(|it| it.touch)
                    .into_iter()
                    .chain(atomics),
            );
            let since = clocks.barriers[usize::from(regions == Regions::SHARED)];
            word.reads
                .retain(|it| it.time > since && it.thread != touch.thread);
            let is_new = |it: &Touch| it.thread / clocks.lanes != touch.thread / clocks.lanes;
            if word.reads.len() < MAX_READS - 1
                || word.reads.len() < MAX_READS && word.reads.iter().all(is_new)
            {
                word.reads.push(touch);
            }
            earlier
                .into_iter()
                .for_each(|it| self.note([it, touch], regions));
        }
    }

    pub fn write(&mut self, touch: Touch, regions: Regions, value: Option<Number>, taint: Taint) {
        let is_atomic = self.is_atomic(touch.site);
        for key in words(&touch) {
            let mut word = self.words.remove(&key).unwrap_or_default();
            word.count = None;
            let is_unordered =
                |it: &Touch| !self.clocks.orders((it.thread, it.time), &touch, regions);
            let same_cell = word.write.as_mut().filter(|it| {
                (it.touch.address.bits, it.touch.bytes) == (touch.address.bits, touch.bytes)
            });
            let may_be_same = |it: &&mut Write| {
                // Data can be other than it is here, but the arguments are a part of the witness.
                let (taints, bits) = (
                    it.taint | taint,
                    [it.value, value].map(|it| it.map(|it| it.bits)),
                );
                let is_equal = bits[0] == bits[1] && Taint::ARGUMENT.contains(taints);
                let is_unknown =
                    bits.contains(&None) || (it.taint & taint).contains(Taint::OPAQUE) || is_equal;
                !is_atomic
                    && (it.value == value && value.is_some()
                        || is_unknown && is_unordered(&it.touch))
            };
            if let Some(write) = same_cell.filter(may_be_same) {
                let is_kept =
                    write.repeats.len() < MAX_THREADS as usize && is_unordered(&write.touch);
                write
                    .repeats
                    .extend(is_kept.then_some((touch.thread, touch.time)));
            } else {
                let earlier = word
                    .reads
                    .iter()
                    .chain(&word.atomics)
                    .chain(word.write.iter().map(|it| &it.touch));
                for it in Vec::from_iter(earlier.copied().filter(is_unordered)) {
                    self.note([it, touch], regions);
                }
                if is_atomic {
                    word.atomics.retain(|it| {
                        it.time > self.clocks.barriers[usize::from(regions == Regions::SHARED)]
                    });
                    word.atomics.truncate(1);
                    word.atomics.push(touch);
                } else {
                    word.write = Some(Write {
                        touch,
                        value,
                        taint,
                        repeats: Vec::new(),
                    });
                }
            }
            self.words.insert(key, word);
        }
    }

    fn note(&mut self, touches @ [a, b]: [Touch; 2], regions: Regions) {
        let overlaps = a.address.bits < b.address.bits + u64::from(b.bytes)
            && b.address.bits < a.address.bits + u64::from(a.bytes);
        // With a fence, what an atomic sum gives may tell a thread whose data is ready.
        let is_doubtful = self.has_fence && (a.taint | b.taint).contains(Taint::COUNTED)
            || (a.taint | b.taint).intersects(Taint::GUESS | Taint::ACQUIRED)
            || (a.taint & b.taint).contains(Taint::SCATTERED);
        if !overlaps || is_doubtful || self.is_atomic(a.site) && self.is_atomic(b.site) {
            return;
        }
        // It is not known which lane has which element of a matrix.
        let lanes = self.clocks.lanes;
        let is_matrix = |it: &Touch| self.kernel.group(it.site) == Some(Scope::Subgroup);
        if a.thread / lanes == b.thread / lanes && touches.iter().any(is_matrix) {
            return;
        }
        // A loop of compare-and-swap starts from a plain read, and a test may save an atomic. Both can be stale.
        let (body, site) = (self.kernel.body, |it: &Touch| &self.kernel.sites[it.site]);
        let is_first_look = |read: &Touch, atomic: &Touch| {
            let [from, to] = [read, atomic].map(|it| body.block_of(site(it).inst));
            !site(read).operation.is_write
                && self.is_atomic(atomic.site)
                && body.flow.dominators().dominates(from, to)
                && (from != to || read.site < atomic.site)
                && (self.tested.contains(&site(read).inst)
                    || body.flow.cycles().innermost(crate::Block(to)).is_some())
        };
        if is_first_look(&a, &b) || is_first_look(&b, &a) {
            return;
        }
        // Data that picks one cell can pick any that the other access goes through.
        let is_free = |picked: &Touch, other: &Touch| {
            picked.is_picked && !other.is_picked && !other.taint.contains(Taint::DATA)
        };
        let is_by_chance =
            a.address.slope != b.address.slope && !is_free(&a, &b) && !is_free(&b, &a);
        if is_by_chance && (a.is_picked || b.is_picked || (a.taint | b.taint).contains(Taint::DATA))
        {
            return;
        }
        let conflict = Conflict {
            touches,
            regions,
            is_by_chance,
        };
        let known = self
            .conflicts
            .entry(self.kernel.pair(a.site, b.site))
            .or_insert(conflict);
        // Threads of different subgroups race on every device, so they make the better witness.
        let rank = |it: &Conflict| {
            (
                it.is_by_chance,
                it.touches[0].thread / lanes == it.touches[1].thread / lanes,
            )
        };
        if rank(&conflict) < rank(known) {
            *known = conflict;
        }
    }
}

fn words(touch: &Touch) -> std::ops::Range<u64> {
    touch.address.bits / WORD..(touch.address.bits + u64::from(touch.bytes)).div_ceil(WORD)
}
