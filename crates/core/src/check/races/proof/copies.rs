//! The asynchronous copies that count as ordinary accesses.
//!
//! Only barriers order two threads. So a copy that its thread waits for before it comes to any barrier is
//! concurrent with just what an access at its instruction would be.

use rustc_hash::FxHashSet;

use crate::check::races::kernel::{Event, Kernel};
use crate::slice::Step;

/// How many steps and blocks are searched for the waits of all the copies of a kernel.
const MAX_STEPS: usize = 1 << 20;

/// For each site, whether it is a copy that may still go on when its thread comes to a barrier, ends, reads
/// what it copies to, or writes what it copies from.
pub(super) fn lingering(kernel: &Kernel<'_>) -> Vec<bool> {
    let mut budget = MAX_STEPS;
    let lingers =
        |site| kernel.is_asynchronous(site) && is_awaited(kernel, site, &mut budget).is_none();
    (0..kernel.sites.len()).map(lingers).collect()
}

fn is_awaited(kernel: &Kernel<'_>, copy: usize, budget: &mut usize) -> Option<()> {
    (kernel.group(copy).is_none() && !kernel.is_in_step).then_some(())?;
    let is_write = |site: usize| kernel.sites[site].operation.is_write;
    let is_too_early = |site| is_write(site) != is_write(copy) && kernel.may_conflict(copy, site);
    let home = kernel.body.block_of(kernel.sites[copy].inst);
    let steps = |block: u32| &kernel.blocks[block as usize].steps;
    let start = steps(home)
        .iter()
        .position(|&it| it == Step::Access(copy))?;
    let (mut pending, mut seen) = (vec![(home, start + 1, false)], FxHashSet::default());
    'paths: while let Some((block, start, mut is_committed)) = pending.pop() {
        *budget = budget.checked_sub(1 + steps(block).len())?;
        for &step in &steps(block)[start..] {
            match step {
                Step::Access(other) if is_too_early(other) => {
                    return None;
                }
                Step::Marked(event) => match kernel.events[event].1 {
                    Event::CommitCopies => is_committed = true,
                    Event::AwaitCopies { commits } if commits || is_committed => continue 'paths,
                    Event::Trap => continue 'paths,
                    Event::Barrier { .. } | Event::Unknown => return None,
                    Event::AwaitCopies { .. } | Event::Fence(_) | Event::Assume(_) => {}
                },
                Step::Access(_) | Step::Define(_) => {}
            }
        }
        // A callee's return has an edge, and an exit is unseen code. So a dead end there is never reached.
        let is_inlined = |end| kernel.body.frames.of_inst(end).call.is_some();
        (!kernel.edges[block].is_empty() || kernel.body.terminator(block).is_some_and(is_inlined))
            .then_some(())?;
        let next = kernel.edges[block].iter().map(|&it| (it, 0, is_committed));
        pending.extend(next.filter(|&it| seen.insert(it)));
    }
    Some(())
}
