//! The threads that run, and where each stands in the launch.

use std::ops::Range;

use fastrand::Rng;

use super::launch::{Crew, Launch};
use super::memory::Viewer;
use crate::device::Device;
use crate::mix;
use crate::program::Query;

/// The workgroups that can run lie on a diagonal of the grid, and the second is its far corner.
const DIAGONAL: [u64; 4] = [0, 3, 1, 2];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// Counts the workgroups that run.
    pub workgroup: usize,
    /// The thread's number in its workgroup, with x varying fastest.
    pub flat: usize,
    /// Counts the subgroups that run.
    subgroup: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Subgroup {
    /// Its threads that run.
    pub threads: u64,
    /// Their lanes.
    pub lanes: u64,
    /// The lanes that hold a thread which does not run, and might be anywhere.
    pub absent: u64,
}

/// Threads are in the order of their places, so the threads of any scope are neighbours.
#[derive(Debug)]
pub(crate) struct Roster {
    pub places: Vec<Place>,
    pub(super) subgroups: Vec<Subgroup>,
    /// The threads that call the function. Only a kernel is sure to get them all.
    pub entering: u64,
    pub wave: usize,
    seed: u64,
    has_global_offset: bool,
    shape: [usize; 3],
    /// The shape of the workgroup in the far corner.
    corner: [usize; 3],
}

impl Roster {
    pub fn new(launch: &Launch, device: &Device) -> Self {
        let mut rng = Rng::with_seed(!launch.seed);
        let shape = launch.shape.map(|side| side.clamp(1, 4096));
        let is_cut = device.allows_partial_groups && launch.crew != Crew::First && rng.bool();
        let mut roster = Self {
            places: Vec::with_capacity(launch.threads.min(64)),
            subgroups: Vec::new(),
            entering: 0,
            wave: device.wave,
            seed: launch.seed,
            has_global_offset: launch.has_global_offset,
            shape,
            corner: shape.map(|side| if is_cut { rng.usize(1..=side) } else { side }),
        };
        let most = launch.threads.clamp(1, 64);
        match launch.crew {
            Crew::First => (0..most).for_each(|flat| roster.add(0, flat)),
            Crew::Subgroups => roster.add_subgroups(&mut rng, most),
            Crew::Borders => roster.add_borders(&mut rng),
        }
        roster.entering = u64::MAX >> (64 - roster.len());
        if launch.crew == Crew::First {
            roster.subgroups.iter_mut().for_each(|s| s.absent = 0);
        } else if !device.is_kernel && rng.bool() {
            roster.entering &= rng.u64(..) | rng.u64(..) | 1;
        }
        roster
    }

    fn add(&mut self, workgroup: usize, flat: usize) {
        let (wave, thread) = (self.wave, self.len());
        let continues = |p: &Place| p.workgroup == workgroup && p.flat / wave == flat / wave;
        if !self.places.last().is_some_and(continues) {
            let lanes = self.subgroup_around(workgroup, flat).len().max(1);
            self.subgroups.push(Subgroup {
                threads: 0,
                lanes: 0,
                absent: u64::MAX >> (64 - lanes),
            });
        }
        let subgroup = self.subgroups.len() - 1;
        let own = &mut self.subgroups[subgroup];
        own.threads |= 1 << thread;
        own.lanes |= 1 << (flat % wave);
        own.absent &= !own.lanes;
        self.places.push(Place {
            workgroup,
            flat,
            subgroup,
        });
    }

    /// One subgroup, often the last and partial one, and then whichever others fit.
    fn add_subgroups(&mut self, rng: &mut Rng, most: usize) {
        let size = self.size(0);
        let first = [rng.usize(..size), size - 1][usize::from(rng.u8(..3) == 0)];
        let mut wishes = [(0, first), (0, size - 1), (0, 0), (1, 0), (2, size - 1)];
        if rng.u8(..3) == 0 {
            wishes.swap(1, 3);
        }
        let (mut chosen, mut count) = (Vec::new(), 0);
        for (workgroup, flat) in wishes {
            let threads = self.subgroup_around(workgroup, flat);
            let key = (workgroup, threads.start, threads.end);
            if count == 0 || count + threads.len() <= most && !chosen.contains(&key) {
                count += threads.len();
                chosen.push(key);
            }
        }
        chosen.sort_unstable();
        for (workgroup, start, end) in chosen {
            (start..end).for_each(|flat| self.add(workgroup, flat));
        }
    }

    fn add_borders(&mut self, rng: &mut Rng) {
        let size = self.size(0);
        let mut chosen = Vec::with_capacity(12);
        for lanes in [5, 2] {
            let threads = self.subgroup_around(0, rng.usize(..size));
            let quad = rng.usize(threads.clone()) & !3;
            let (start, last) = (threads.start, threads.end - 1);
            let picks = [start, last, quad, quad + 3, start + 1];
            chosen.extend(picks[..lanes].iter().map(|&flat| (0, flat.min(last))));
        }
        chosen.extend([
            (0, 0),
            (0, size - 1),
            (1, 0),
            (1, rng.usize(..self.size(1))),
        ]);
        chosen.push((1, self.subgroup_around(1, 0).end - 1));
        chosen.sort_unstable();
        chosen.dedup();
        for (workgroup, flat) in chosen {
            self.add(workgroup, flat);
        }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    fn shape_of(&self, workgroup: usize) -> [usize; 3] {
        match workgroup {
            1 => self.corner,
            _ => self.shape,
        }
    }

    pub fn size(&self, workgroup: usize) -> usize {
        let sides = self.shape_of(workgroup).into_iter();
        sides.fold(1, usize::saturating_mul)
    }

    fn subgroup_around(&self, workgroup: usize, flat: usize) -> Range<usize> {
        let start = flat - flat % self.wave;
        start..self.size(workgroup).min(start + self.wave)
    }

    pub fn lane(&self, thread: usize) -> usize {
        self.places[thread].flat & (self.wave - 1)
    }

    pub fn subgroup_number(&self, thread: usize) -> usize {
        self.places[thread].subgroup
    }

    pub(super) fn subgroup(&self, thread: usize) -> &Subgroup {
        &self.subgroups[self.places[thread].subgroup]
    }

    pub(super) fn viewer(&self, thread: usize) -> Viewer {
        Viewer {
            thread,
            workgroup: self.places[thread].workgroup,
        }
    }

    /// The scopes that hold both threads, as a bit for each from the quad up.
    pub fn shared_scopes(&self, first: usize, second: usize) -> u8 {
        let (a, b) = (&self.places[first], &self.places[second]);
        match (a.workgroup == b.workgroup, a.subgroup == b.subgroup) {
            (false, _) => 0b1000,
            (true, false) => 0b1100,
            _ if a.flat / 4 != b.flat / 4 => 0b1110,
            _ => 0b1111,
        }
    }

    pub fn answer(&self, query: Query, axis: u64, thread: usize) -> u64 {
        let Place {
            workgroup, flat, ..
        } = self.places[thread];
        let shape = self.shape_of(workgroup);
        let ask = |query, axis| self.answer(query, axis, thread);
        let side = |shape: [usize; 3]| shape[axis as usize] as u64;
        let origin = || mix(self.seed, mix(1, axis)) % 4;
        match query {
            Query::LocalLinearId => flat as u64,
            Query::GlobalLinearId => (0..3).rev().fold(0, |id, axis| {
                let along = ask(Query::GlobalId, axis) - ask(Query::GlobalOffset, axis);
                id * ask(Query::GlobalSize, axis) + along
            }),
            Query::SubgroupId => (flat / self.wave) as u64,
            Query::SubgroupSize => self.subgroup_around(workgroup, flat).len() as u64,
            Query::MaxSubgroupSize => self.wave as u64,
            Query::NumSubgroups => self.size(workgroup).div_ceil(self.wave) as u64,

            // OpenCL defines these for any axis.
            Query::LocalSize
            | Query::EnqueuedLocalSize
            | Query::GlobalSize
            | Query::NumWorkgroups
                if axis > 2 =>
            {
                1
            }
            _ if axis > 2 => 0,

            Query::LocalId => {
                let stride: usize = shape[..axis as usize].iter().product();
                (flat / stride) as u64 % side(shape)
            }
            Query::WorkgroupId => origin() + DIAGONAL[workgroup],
            Query::GlobalId => {
                let start = ask(Query::WorkgroupId, axis) * side(self.shape);
                ask(Query::GlobalOffset, axis) + start + ask(Query::LocalId, axis)
            }
            Query::GlobalOffset if !self.has_global_offset => 0,
            Query::GlobalOffset => mix(self.seed, mix(2, axis)) % 4 * 5,
            Query::LocalSize => side(shape),
            Query::EnqueuedLocalSize => side(self.shape),
            Query::NumWorkgroups => origin() + 4,
            Query::GlobalSize => (origin() + 3) * side(self.shape) + side(self.corner),
        }
    }
}
