//! Where the flat pointers lead that a function's callers pass to it.

use super::Regions;
use crate::{Func, Program};

/// For each parameter, unless it may lead to a stack. Empty if nothing is known.
pub type Passed = Vec<Option<Regions>>;

/// What is passed to each function that `is_wanted`, which only the program itself may call.
///
/// `calls` gives the calls that a function makes of those, given what is passed to it.
///
/// This goes down from the callers. A function is settled once every mention of it has been seen to
/// be a call, which never happens in a recursion or if its address is taken.
pub fn passed_regions(
    program: &impl Program,
    is_wanted: &[bool],
    calls: impl Fn(Func, &Passed) -> Vec<(Func, Passed)>,
) -> Vec<Passed> {
    let count = program.num_functions();
    let mut unseen = vec![0_usize; count];
    let mut is_caller = vec![false; count];
    for (id, is_caller) in is_caller.iter_mut().enumerate() {
        for callee in (program.references(Func::new(id))).filter(|it| is_wanted[it.index()]) {
            unseen[callee.index()] += 1;
            *is_caller = true;
        }
    }
    let mut so_far = vec![Passed::new(); count];
    let mut settled = so_far.clone();
    let mut ready: Vec<_> = (0..count).filter(|&it| unseen[it] == 0).collect();
    while let Some(id) = ready.pop() {
        if !is_caller[id] {
            continue;
        }
        for (callee, arguments) in calls(Func::new(id), &settled[id]) {
            let callee = callee.index();
            so_far[callee].resize(arguments.len(), Some(Regions::NONE));
            for (all, own) in so_far[callee].iter_mut().zip(arguments) {
                *all = all.zip(own).map(|(all, own)| all.union(own));
            }
            unseen[callee] -= 1;
            if unseen[callee] == 0 {
                settled[callee] = std::mem::take(&mut so_far[callee]);
                ready.push(callee);
            }
        }
    }
    settled
}
