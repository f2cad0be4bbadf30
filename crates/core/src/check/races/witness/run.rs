//! Runs one workgroup in lockstep. Threads that part meet again as early as they can.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::inputs::{Inputs, Layout};
use super::memory::{Clocks, Shadow, Touch};
use super::values::{Register, Taint, Thread};
use crate::check::races::kernel::{Event, Kernel};
use crate::domains::per_lane::USUAL_LANES;
use crate::graph::Schedule;
use crate::slice::{Id, Operation, Step};
use crate::{Block, Guarantee, Inst, Regions, Scope};

/// Why a run ends before its threads do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// It traps, breaks an assumption or leaves an array. So these inputs are not meant, and show nothing.
    Invalid,
    /// What follows cannot be run in lockstep, or would take too long.
    Lost,
}

pub(super) struct Run<'a> {
    pub kernel: &'a Kernel<'a>,
    pub layout: &'a Layout,
    schedule: &'a Schedule,
    pub guarantees: FxHashMap<Id, Vec<Guarantee>>,
    pub shape: [u32; 3],
    pub inputs: Inputs,
    /// How many threads there are.
    pub count: usize,
    pub registers: Vec<Register>,
    pub shadow: Shadow<'a>,
    /// For each base, whether it has been written at an address that is not known.
    pub is_blurred: Vec<bool>,
    /// For each site, how often it has run.
    pub counts: Vec<u32>,
    /// The first site at which a thread has read shared memory that none has written.
    pub uninitialized_read: Option<usize>,
    /// Whether any branch or address has rested on a made-up input.
    pub uses_inputs: bool,
    /// How many accesses and barriers it has run.
    pub time: u32,
    pub work: usize,
    /// Each barrier of the workgroup that it has passed, with its time.
    pub barriers: Vec<(u32, Inst)>,
    /// The parts of the workgroup's copies that it has not waited for.
    pub copying: Vec<(Touch, Regions)>,
    /// What the latest access has given each thread, if it was an atomic sum that is computed.
    pub fetched: Option<Register>,
    /// Blocks by their turns, each with its threads.
    waiting: BTreeMap<u32, (u32, Vec<Thread>)>,
    /// What each phi will be when its block runs next.
    incoming: FxHashMap<Id, Register>,
    /// The taints of the branches whose threads have not met again, by the block where they do.
    guards: FxHashMap<Option<u32>, Taint>,
    /// Whether a branch has rested on an atomic since the last barrier.
    has_acquired: bool,
    /// What the fences since then cover.
    fenced: Regions,
}

impl<'a> Run<'a> {
    pub fn new(
        (kernel, layout, schedule): (&'a Kernel<'a>, &'a Layout, &'a Schedule),
        shape: [u32; 3],
        inputs: Inputs,
    ) -> Self {
        let count = shape.iter().product::<u32>() as usize;
        let lanes = kernel.body.layout.geometry.lanes.unwrap_or(USUAL_LANES);
        Self {
            kernel,
            layout,
            schedule,
            guarantees: kernel.guarantees(),
            shape,
            inputs,
            count,
            registers: vec![Register::new(0, Taint::empty()); kernel.definitions.len()],
            shadow: Shadow::new(
                kernel,
                &layout.needs.tested,
                Clocks::new(count, lanes, kernel.is_in_step),
            ),
            is_blurred: vec![false; layout.bases.len()],
            counts: vec![0; kernel.sites.len()],
            uninitialized_read: None,
            uses_inputs: false,
            time: 0,
            work: kernel.definitions.len(),
            barriers: Vec::new(),
            copying: Vec::new(),
            fetched: None,
            waiting: BTreeMap::new(),
            incoming: FxHashMap::default(),
            guards: FxHashMap::default(),
            has_acquired: false,
            fenced: Regions::NONE,
        }
    }

    pub fn place_of(&self, thread: Thread) -> [u32; 3] {
        let (index, [x, y, _]) = (u32::from(thread), self.shape);
        [index % x, index / x % y, index / x / y]
    }

    /// `watch` sees the run after each access.
    pub fn run(&mut self, max_work: usize, mut watch: impl FnMut(&Self)) -> Result<(), Stop> {
        let (kernel, all) = (self.kernel, Vec::from_iter(0..self.count as Thread));
        kernel.inputs().for_each(|it| self.define(it, &all, None));
        self.waiting.insert(0, (kernel.body.flow.cfg.entry(), all));
        while let Some((_, (block, mut threads))) = self.waiting.pop_first() {
            threads.sort();
            let (code, ended) = (
                &kernel.blocks[block as usize],
                self.guards.remove(&Some(block)).unwrap_or_default(),
            );
            for &phi in &code.phis {
                if let Some(mut value) = self.incoming.remove(&phi) {
                    value.taint |= ended;
                    self.set(phi, value, &threads);
                }
            }
            let mut last_access = None;
            for &step in &code.steps {
                match step {
                    Step::Define(id) if !self.layout.needs.is_needed[id] => {}
                    Step::Access(site) if !self.layout.needs.is_run[site] => {
                        (last_access, self.fetched) = (Some(site), None)
                    }
                    Step::Define(id) => {
                        let definition = &kernel.definitions[id];
                        let is_result = |&it: &usize| {
                            definition.value.is_some()
                                && definition.inst == Some(kernel.sites[it].inst)
                        };
                        self.define(id, &threads, last_access.filter(is_result));
                    }
                    Step::Access(site) => {
                        last_access = Some(site);
                        self.access(site, &threads)?;
                        watch(self);
                    }
                    Step::Marked(event) => self.pass(kernel.events[event], &threads)?,
                }
                (self.work <= max_work).then_some(()).ok_or(Stop::Lost)?;
            }
            self.work += 1 + threads.len() / 8;
            (self.work <= max_work).then_some(()).ok_or(Stop::Lost)?;
            self.leave(block, threads)?;
        }
        Ok(())
    }

    pub fn guard(&self) -> Taint {
        let acquired = if self.has_acquired {
            Taint::ACQUIRED
        } else {
            Taint::empty()
        };
        self.guards.values().fold(acquired, |all, &it| all | it)
    }

    fn pass(&mut self, (inst, event): (Inst, Event), threads: &[Thread]) -> Result<(), Stop> {
        self.time += 1;
        let all = Regions::GLOBAL.union(Regions::SHARED);
        let elsewhere = self
            .waiting
            .values()
            .filter(|it| self.kernel.has_work_ahead[it.0]);
        let mut elsewhere = elsewhere.flat_map(|it| &it.1).copied();
        match event {
            Event::Trap => return Err(Stop::Invalid),
            Event::Assume(condition)
                if threads
                    .iter()
                    .any(|&it| self.registers[condition].get(it).bits == 0) =>
            {
                return Err(Stop::Invalid);
            }
            Event::Assume(_) | Event::CommitCopies | Event::AwaitCopies { .. } => {}
            Event::Fence(regions) => self.fenced = self.fenced.union(regions),
            // The threads that are elsewhere may come to another barrier, which pairs up with this one.
            Event::Unknown
            | Event::Barrier {
                scope: Scope::Workgroup,
                ..
            } if elsewhere.next().is_some() => return Err(Stop::Lost),
            Event::Unknown => {
                self.shadow.clocks.meet_all(all, self.time);
                self.is_blurred.fill(true);
                self.copying.clear();
            }
            Event::Barrier {
                scope: Scope::Workgroup,
                regions,
                ..
            } => {
                self.shadow
                    .clocks
                    .meet_all(regions.unwrap_or(all).union(self.fenced), self.time);
                self.barriers.push((self.time, inst));
                match regions {
                    Some(_) => self.go_on_copying(),
                    // It may be the wait for those.
                    None => self.copying.clear(),
                }
                (self.has_acquired, self.fenced) = (false, Regions::NONE);
            }
            Event::Barrier { regions, mask, .. } => {
                let lanes = self.shadow.clocks.lanes;
                let mut absent = vec![0_u64; self.count.div_ceil(lanes.into())];
                elsewhere.for_each(|it| absent[usize::from(it / lanes)] |= 1 << (it % lanes));
                let known = mask
                    .map(|it| &self.registers[it])
                    .filter(|it| !it.taint.intersects(Taint::GUESS | Taint::ARGUMENT));
                let mask_of = |thread: Thread| known.map_or(u64::MAX, |it| it.get(thread).bits);
                for subgroup in threads.chunk_by(|a, b| a / lanes == b / lanes) {
                    let (absent, mut members) =
                        (absent[usize::from(subgroup[0] / lanes)], subgroup.to_vec());
                    members.sort_by_key(|&it| mask_of(it));
                    for group in members.chunk_by(|&a, &b| mask_of(a) == mask_of(b)) {
                        if regions.is_some()
                            && absent & mask_of(group[0]) != 0
                            && !self.kernel.is_in_step
                        {
                            return Err(Stop::Lost);
                        }
                        let is_whole = group.len() == subgroup.len() && absent == 0;
                        self.work += if is_whole {
                            group.len()
                        } else {
                            8 * group.len()
                        };
                        self.shadow.clocks.meet(group, is_whole, self.time);
                    }
                }
            }
        }
        Ok(())
    }

    fn leave(&mut self, block: u32, threads: Vec<Thread>) -> Result<(), Stop> {
        let body = self.kernel.body;
        let condition = match self.kernel.edges[block] {
            [] => return Ok(()),
            [to] => {
                self.send(block, to, threads);
                return Ok(());
            }
            _ => {
                &self.registers[self.kernel.blocks[block as usize]
                    .condition
                    .ok_or(Stop::Lost)?]
            }
        };
        self.uses_inputs |= !condition.taint.is_empty();
        self.has_acquired |= condition.taint.intersects(Taint::ACQUIRED | Taint::COUNTED);
        if condition.taint.intersects(Taint::DECISIVE) {
            let end = body
                .flow
                .post_dominators()
                .immediate(Block(block))
                .map(|it| it.0);
            *self.guards.entry(end).or_default() |=
                condition.taint & (Taint::DECISIVE - Taint::ACQUIRED);
        }
        let mut by_bits = BTreeMap::<_, Vec<_>>::new();
        match condition.varies(&threads) {
            true => threads
                .iter()
                .for_each(|&it| by_bits.entry(condition.get(it).bits).or_default().push(it)),
            false => _ = by_bits.insert(condition.get(threads[0]).bits, threads),
        }
        for (bits, threads) in by_bits {
            self.send(block, body.target(block, bits).ok_or(Stop::Lost)?, threads);
        }
        Ok(())
    }

    fn send(&mut self, from: u32, to: u32, threads: Vec<Thread>) {
        for &phi in &self.kernel.blocks[to as usize].phis {
            let (Operation::Phi(entries), true) =
                (self.kernel.operation(phi), self.layout.needs.is_needed[phi])
            else {
                continue;
            };
            if let Some(new) = entries
                .iter()
                .find(|it| it.1 == from)
                .map(|it| &self.registers[it.0])
            {
                self.incoming
                    .entry(phi)
                    .and_modify(|it| it.merge(new, &threads, self.count))
                    .or_insert_with(|| new.clone());
            }
        }
        let waiting = self.waiting.entry(self.schedule.turn(from, to));
        waiting.or_insert((to, Vec::new())).1.extend(threads);
    }
}
