//! What one [simulation](super::simulation) saw of masks and shuffles, and the faults that follow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Meeting, lanes_in};
use crate::Inst;
use crate::support::NONE;

/// How the lanes of one subgroup go wrong, in the numbers of the unit.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    OutsideMask {
        lanes: u64,
        mask: u64,
    },
    Absent {
        lanes: u64,
        mask: u64,
    },
    Read {
        reader: u32,
        source: Option<u32>,
        user: Inst,
    },
}

/// A shuffle's read of a lane that does not run it.
pub(super) struct MissingRead {
    inst: Inst,
    reader: u32,
    /// Nothing if it lies beyond the subgroup.
    source: Option<u32>,
    /// The last call before it, if the source is in its mask and so may come by another instruction.
    call: Option<usize>,
}

impl MissingRead {
    pub fn new(inst: Inst, reader: u32, source: Option<u32>, is_named: bool) -> Self {
        let call = is_named.then_some(0);
        Self {
            inst,
            reader,
            source,
            call,
        }
    }
}

/// A call of some lanes with one mask, which names others too.
struct Call {
    inst: Inst,
    lanes: u64,
    mask: u64,
    time: usize,
    /// If it can pair up with other instructions: its key, and which of its kind it is for these lanes.
    rank: Option<(u64, u32)>,
}

pub(super) struct Trace {
    /// Whether every lane has ended.
    pub is_complete: bool,
    present: u64,
    time: usize,
    /// For each lane, when it last did anything that outlasts it, or waited.
    last_work: [usize; 64],
    /// By a key and a mask, how many such calls each lane has made.
    counts: FxHashMap<(u64, u64), [u32; 64]>,
    /// The keys of the calls whose masks are not known.
    unknown_keys: FxHashSet<u64>,
    calls: Vec<Call>,
    reads: Vec<MissingRead>,
    /// For each read whose result is used, the first user.
    uses: FxHashMap<u32, Inst>,
    faults: Vec<(Inst, Fault)>,
}

impl Trace {
    pub fn new(present: u64) -> Self {
        Self {
            is_complete: false,
            present,
            time: 0,
            last_work: [0; 64],
            counts: FxHashMap::default(),
            unknown_keys: FxHashSet::default(),
            calls: Vec::new(),
            reads: Vec::new(),
            uses: FxHashMap::default(),
            faults: Vec::new(),
        }
    }

    /// Forgets a run on inputs that the kernel refuses, and ends it.
    pub fn discard(&mut self) -> Option<()> {
        *self = Self::new(self.present);
        None
    }

    /// `masks` has one for each of the `active` lanes, if they are known.
    pub fn meet(&mut self, inst: Inst, meeting: &Meeting, active: u64, masks: Option<Vec<u64>>) {
        self.time += 1;
        lanes_in(active).for_each(|lane| self.last_work[lane as usize] = self.time);
        let Some(masks) = masks else {
            return self.unknown_keys.extend(meeting.key);
        };
        let mut groups = Vec::<(u64, u64)>::new();
        for (lane, mask) in lanes_in(active).zip(masks) {
            match groups.iter_mut().find(|it| it.0 == mask & meeting.all) {
                Some(group) => group.1 |= 1 << lane,
                None => groups.push((mask & meeting.all, 1 << lane)),
            }
        }
        for (mask, lanes) in groups {
            if lanes & !mask != 0 {
                let lanes = lanes & !mask;
                self.faults.push((inst, Fault::OutsideMask { lanes, mask }));
            }
            let rank = meeting.key.map(|key| {
                let counts = self.counts.entry((key, mask)).or_insert([0; 64]);
                lanes_in(lanes).for_each(|lane| counts[lane as usize] += 1);
                (key, counts[lanes.trailing_zeros() as usize])
            });
            if mask & self.present & !lanes != 0 {
                let time = self.time;
                self.calls.push(Call {
                    inst,
                    lanes,
                    mask,
                    time,
                    rank,
                });
            }
        }
    }

    /// Returns the number of the read.
    pub fn miss(&mut self, mut read: MissingRead) -> u32 {
        let mut own = self
            .calls
            .iter()
            .enumerate()
            .rev()
            .take_while(|it| it.1.time == self.time);
        let call = own.find(|it| it.1.inst == read.inst && it.1.lanes >> read.reader & 1 != 0);
        read.call = read.call.and(call.map(|it| it.0));
        self.reads.push(read);
        self.reads.len() as u32 - 1
    }

    /// `lane` does something at `inst` that outlasts it, with what comes from the read `fault`.
    pub fn work(&mut self, inst: Inst, lane: u32, fault: u32) {
        self.last_work[lane as usize] = self.time;
        if fault != NONE {
            self.uses.entry(fault).or_insert(inst);
        }
    }

    /// The lanes that `call` names, and that make no such call anywhere.
    fn never_come(&self, call: &Call) -> u64 {
        let missing = lanes_in(call.mask & self.present & !call.lanes);
        let may_come = |lane: &u32| {
            call.rank.is_some_and(|(key, rank)| {
                !self.is_complete
                    || self.unknown_keys.contains(&key)
                    || self.counts[&(key, call.mask)][*lane as usize] >= rank
            })
        };
        missing
            .filter(|it| !may_come(it))
            .fold(0, |all, lane| all | 1 << lane)
    }

    /// Those of masks come first.
    pub fn faults(&self) -> Vec<(Inst, Fault)> {
        let mut faults = self.faults.clone();
        for call in &self.calls {
            // Nobody waits for a lane that only ends.
            let live = lanes_in(self.never_come(call))
                .filter(|&it| self.last_work[it as usize] >= call.time);
            let lanes = live.fold(0, |all, lane| all | 1 << lane);
            faults.extend((lanes != 0).then_some((
                call.inst,
                Fault::Absent {
                    lanes,
                    mask: call.mask,
                },
            )));
        }
        let mut uses = Vec::from_iter(&self.uses);
        uses.sort_unstable();
        for (&number, &user) in uses {
            let MissingRead {
                inst,
                reader,
                source,
                call,
            } = self.reads[number as usize];
            let is_paired = |(call, source): (usize, u32)| {
                self.present & !self.never_come(&self.calls[call]) & 1 << source != 0
            };
            if !call.zip(source).is_some_and(is_paired) {
                faults.push((
                    inst,
                    Fault::Read {
                        reader,
                        source,
                        user,
                    },
                ));
            }
        }
        faults
    }
}
