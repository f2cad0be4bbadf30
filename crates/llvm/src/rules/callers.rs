//! What a kernel cannot count on once other functions call it.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use wavelens_core::Func;
use wavelens_targets::{CallingConvention, Subtarget};

use super::TargetRules;
use crate::module::{Function, Module};
use crate::program::{named_functions, possible_callees};

/// Each has an entry for every function, and takes a look at every body. Few modules need them.
#[derive(Default)]
pub(super) struct Callers {
    scans: OnceLock<Vec<Scan>>,
    /// Set once every body has been scanned.
    has_scanned_all: OnceLock<()>,
    groups: OnceLock<Groups>,
}

/// What the scans of the bodies have shown of one function so far.
#[derive(Default)]
struct Scan {
    is_done: AtomicBool,
    is_named: AtomicBool,
}

/// For each function, in what groups its callers can run it.
struct Groups {
    have_other_shapes: Vec<bool>,
    are_partial: Vec<bool>,
}

/// All that a function says of its whole groups, with its `"nvvm.reqntid"`.
type Shape<'m> = (Subtarget, Option<Cow<'m, [u8]>>);

impl TargetRules {
    /// The [`possible_callees`]. All threads ask this early on, which leaves [`Self::may_be_called`] nothing to scan.
    pub(crate) fn callees(&self, function: Function<'_>) -> Vec<Func> {
        let (module, scans) = (function.module, self.scans(function.module));
        let callees = possible_callees(module, function.index(), |it| self.is_entry_point(it));
        let callees = Vec::from_iter(callees);
        for is_named in callees.iter().map(|it| &scans[it.index()].is_named) {
            // A store would take the cache line from the other threads.
            if !is_named.load(Relaxed) {
                is_named.store(true, Relaxed);
            }
        }
        scans[function.index()].is_done.store(true, Release);
        callees
    }

    pub(crate) fn may_be_called(&self, function: Function<'_>) -> bool {
        let scans = self.scans(function.module);
        self.callers.has_scanned_all.get_or_init(|| {
            let functions = function.module.functions();
            let left = functions.filter(|it| !scans[it.index()].is_done.load(Acquire));
            left.for_each(|it| drop(self.callees(it)));
        });
        scans[function.index()].is_named.load(Relaxed)
    }

    fn scans(&self, module: &Module<'_>) -> &[Scan] {
        let blank = || module.functions().map(|_| Scan::default()).collect();
        self.callers.scans.get_or_init(blank)
    }

    /// What is left of `stated`, which the attributes of `function` give. A required shape binds only
    /// a launch: a call runs the body in its caller's groups.
    pub(super) fn in_callers_groups(&self, function: Function<'_>, stated: Subtarget) -> Subtarget {
        if self.shape_of(function, stated).is_none() {
            return stated;
        }
        let groups = (self.callers.groups).get_or_init(|| self.find_groups(function.module));
        match groups.have_other_shapes[function.index()] {
            true => stated.in_any_shape(),
            false => stated.with_partial_groups(|| groups.are_partial[function.index()]),
        }
    }

    fn shape_of<'m>(&self, function: Function<'m>, stated: Subtarget) -> Option<Shape<'m>> {
        let is_ptx_kernel = self.attributes.convention(function) == CallingConvention::PtxKernel;
        let required = is_ptx_kernel.then(|| function.attributes().string("nvvm.reqntid"));
        let required = required.flatten();
        (stated.requires_shape() || required.is_some())
            .then(|| (stated.with_partial_groups(|| false), required))
    }

    fn find_groups(&self, module: &Module<'_>) -> Groups {
        let functions = module.functions();
        let stated: Vec<_> = functions.map(|it| self.stated_subtarget(it)).collect();
        let pairs = module.functions().zip(&stated);
        let shapes = pairs.map(|(it, &stated)| self.shape_of(it, stated));
        let shapes: Vec<_> = shapes.collect();
        let named = |caller: usize| {
            named_functions(module, module.functions[caller].body.range()).map(|it| it.index())
        };
        let reached_from = |mut open: Vec<usize>| {
            let mut is_reached = vec![false; shapes.len()];
            while let Some(function) = open.pop() {
                if !std::mem::replace(&mut is_reached[function], true) {
                    open.extend(named(function));
                }
            }
            is_reached
        };
        let mut misfits = Vec::new();
        for (caller, own) in shapes.iter().enumerate() {
            misfits.extend(named(caller).filter(|&it| shapes[it].is_some() && shapes[it] != *own));
        }
        let partial = (0..stated.len()).filter(|&it| stated[it].has_partial_groups());
        Groups {
            have_other_shapes: reached_from(misfits),
            are_partial: reached_from(partial.collect()),
        }
    }
}
