//! The part of a kernel that a run must go through to judge some pairs.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::bounds::is_argument;
use crate::check::races::kernel::Kernel;
use crate::slice::{Id, Operation};
use crate::{Inst, Regions};

/// How often values are followed through memory, before all that may be needed are taken to be.
const MAX_ROUNDS: usize = 3;

pub(super) struct Needs {
    /// For each site, whether a run makes its accesses.
    pub is_run: Vec<bool>,
    /// For each site, whether it computes what is written there.
    pub has_value: Vec<bool>,
    /// For each definition, whether those or a branch rest on it.
    pub is_needed: Vec<bool>,
    /// The instructions whose results a branch rests on.
    pub tested: FxHashSet<Inst>,
}

/// The instructions whose results are among the chosen definitions.
fn insts_among(kernel: &Kernel<'_>, is_chosen: &[bool]) -> FxHashSet<Inst> {
    let chosen = kernel.definitions.iter().zip(is_chosen).filter(|it| *it.1);
    chosen.filter_map(|it| it.0.value.and(it.0.inst)).collect()
}

impl Needs {
    pub fn new(
        kernel: &Kernel<'_>,
        open: &BTreeSet<(usize, usize)>,
        is_shape_assumed: bool,
    ) -> Self {
        let (users, sites) = (kernel.users(), 0..kernel.sites.len());
        let resting_on = |is_root: &dyn Fn(Id) -> bool| {
            users.reached_from((0..kernel.definitions.len() as u32).filter(|&it| is_root(it as Id)))
        };
        let is_input =
            resting_on(&|it| is_argument(kernel, it) && kernel.definitions[it].regions.is_none());
        let is_costly = resting_on(&|it| {
            matches!(
                kernel.operation(it),
                Operation::Other(..) | Operation::Lanes(..)
            )
        });
        let is_shared = |site: usize| kernel.bases[site].regions.overlaps(Regions::SHARED);
        let is_write = |site: usize| kernel.sites[site].operation.is_write;
        // An access to shared memory can show that a shape or an argument does not suit.
        let may_object =
            |site: usize| is_shape_assumed || is_input[kernel.sites[site].address as u32];
        let mut is_run = Vec::from_iter(sites.clone().map(|it| is_shared(it) && may_object(it)));
        let mut has_value = Vec::from_iter(
            sites
                .clone()
                .map(|it| kernel.value(it).is_some_and(|it| !is_costly[it as u32])),
        );
        for &(a, b) in open {
            (is_run[a], is_run[b]) = (true, true);
            // Two writes race only if their values differ.
            (has_value[a], has_value[b]) =
                (has_value[a] || is_write(b), has_value[b] || is_write(b));
        }
        let conditions = kernel.blocks.iter().filter_map(|it| it.condition);
        let mut round = 0;
        loop {
            let operands = sites.clone().filter(|&it| is_run[it]).flat_map(|it| {
                let value = kernel.value(it).filter(|_| has_value[it]);
                kernel
                    .sizes(it)
                    .chain(value)
                    .chain([kernel.sites[it].address])
            });
            let events = kernel.events.iter().filter_map(|it| it.1.operand());
            let mut is_needed = kernel.sources_of(operands.chain(conditions.clone()).chain(events));
            let results = insts_among(kernel, &is_needed);
            let copies = sites
                .clone()
                .filter(|&it| is_run[it] && has_value[it] && kernel.stored_from[it].is_some());
            let copies = FxHashSet::from_iter(copies.map(|it| kernel.sites[it].inst));
            let is_read = |&site: &usize| {
                let inst = kernel.sites[site].inst;
                results.contains(&inst) || !is_write(site) && copies.contains(&inst)
            };
            let reads = Vec::from_iter(sites.clone().filter(is_read));
            let is_missing = |&site: &usize| {
                let is_seen = || {
                    reads
                        .iter()
                        .any(|&it| kernel.bases[it].may_meet(&kernel.bases[site]))
                };
                !(is_run[site] && has_value[site]) && (round == MAX_ROUNDS || is_seen())
            };
            let missing =
                Vec::from_iter(sites.clone().filter(|&it| is_write(it)).filter(is_missing));
            if missing.is_empty() {
                for site in &kernel.sites {
                    is_needed[site.address] |= results.contains(&site.inst);
                }
                let tested = insts_among(kernel, &kernel.sources_of(conditions));
                return Self {
                    is_run,
                    has_value,
                    is_needed,
                    tested,
                };
            }
            missing
                .into_iter()
                .for_each(|it| (is_run[it], has_value[it]) = (true, true));
            round += 1;
        }
    }
}
