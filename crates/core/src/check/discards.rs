//! Threads that an instruction or a callee ends are missing from all that the rest go on to.

use super::exits::spread;
use super::instances::Instances;
use super::local::{CheckSite, SiteKind};
use super::{Point, Reason};
use crate::support::{Lists, NONE};

/// The most calls that a reason lists. The innermost are the more telling.
const MAX_CALLS: usize = 32;

/// Gives a fault to each site that can follow one which ends only some of the threads.
/// `sites` has a list for each instance.
pub(super) fn mark_survivors(instances: &Instances<'_>, sites: &mut [Vec<CheckSite>]) {
    // For each instance, some discard that it can reach.
    let discards = settle(&instances.callers, |number, known: &[Option<Point>]| {
        let mut own = sites[number].iter();
        let own = own.find(|it| matches!(it.kind, SiteKind::Discard));
        (own.map(|it| it.at)).or_else(|| sites[number].iter().find_map(|it| known[callee(it)?]))
    });
    if discards.iter().all(Option::is_none) {
        return;
    }
    // For each instance, why a call of it ends some of the threads that make it together.
    let partings = settle(&instances.callers, |number, known: &[Option<Reason>]| {
        (sites[number].iter()).find_map(|site| parting(site, &discards, known))
    });
    for (instance, sites) in instances.list.iter().zip(sites) {
        let all = sites.iter();
        let reasons: Vec<_> = all.map(|it| parting(it, &discards, &partings)).collect();
        if reasons.iter().any(Option::is_some) {
            mark_after(sites, &instance.body.flow.cfg.successors, &reasons);
        }
    }
}

fn callee(site: &CheckSite) -> Option<usize> {
    match site.kind {
        SiteKind::Call { callee, .. } => Some(callee),
        _ => None,
    }
}

/// An answer for each instance, where one may rest on those of its callees.
fn settle<T: Clone>(
    callers: &Lists,
    answer: impl Fn(usize, &[Option<T>]) -> Option<T>,
) -> Vec<Option<T>> {
    let mut known = vec![None; callers.num_keys() as usize];
    let mut pending: Vec<_> = (0..callers.num_keys()).collect();
    while let Some(function) = pending.pop() {
        if known[function as usize].is_none()
            && let Some(found) = answer(function as usize, &known)
        {
            known[function as usize] = Some(found);
            pending.extend(&callers[function]);
        }
    }
    known
}

/// Why `site` can end some of the threads that entered its function together, and not all.
fn parting(
    site: &CheckSite,
    discards: &[Option<Point>],
    partings: &[Option<Reason>],
) -> Option<Reason> {
    let discard = match site.kind {
        SiteKind::Discard => site.at,
        _ => discards[callee(site)?]?,
    };
    let guard = site.fault.as_ref().and_then(Reason::guard);
    if let Some(guard) = guard.or(site.condition) {
        return Some(Reason::Discard {
            guard,
            discard,
            calls: Vec::new(),
        });
    }
    let mut reason = partings[callee(site)?].clone()?;
    if let Reason::Discard { calls, .. } = &mut reason
        && calls.len() < MAX_CALLS
    {
        calls.insert(0, site.at);
    }
    Some(reason)
}

/// `reasons` has an entry for each site.
fn mark_after(sites: &mut [CheckSite], successors: &Lists, reasons: &[Option<Reason>]) {
    let parting = sites.iter().zip(0..);
    let parting = parting.filter(|&(_, number)| reasons[number as usize].is_some());
    let seeds = parting.flat_map(|(site, number)| {
        let successors = successors[site.block].iter();
        successors.map(move |&successor| (successor, number))
    });
    let mut earlier = spread(successors, seeds);
    for (site, number) in sites.iter_mut().zip(0..) {
        if site.fault.is_none() && earlier[site.block] != NONE {
            site.fault
                .clone_from(&reasons[earlier[site.block] as usize]);
        }
        if reasons[number as usize].is_some() {
            earlier[site.block] = number;
        }
    }
}
