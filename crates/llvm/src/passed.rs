//! Where the flat pointers lead that a function's callers pass to it.

use wavelens_core::{Func, Procedure, Program};

use crate::meaning::Regions;
use crate::module::Function;
use crate::program::ModuleProgram;
use crate::rules::has_attribute;
use crate::types::Shape;

/// For each parameter, unless it may lead to a stack. Empty if nothing is known.
pub(crate) type Passed = Vec<Option<Regions>>;

impl ModuleProgram<'_> {
    pub(crate) fn passed_to(&self, function: Function<'_>) -> &[Option<Regions>] {
        if !self.follows_pointers(function) {
            return &[];
        }
        let all = self.passed.get_or_init(|| self.find_passed());
        all.get(function.index()).map_or(&[], Vec::as_slice)
    }

    fn follows_pointers(&self, function: Function<'_>) -> bool {
        self.rules.sees_through_calls()
            && (self.is_whole || function.has_local_linkage())
            && function
                .parameters()
                .any(|it| it.ty.shape() == Shape::Pointer(Some(0)))
            && self.declaration(Func::new(function.index())).is_private
            && !self.rules.is_entry_point(function)
    }

    /// Goes down from the callers. A function is settled once every mention of it has been seen to
    /// be a call, which never happens in a recursion or if its address is taken.
    fn find_passed(&self) -> Vec<Passed> {
        let functions: Vec<_> = self.module.functions().collect();
        // A library gains too little to read its bodies twice.
        if !functions.iter().any(|&it| self.rules.is_entry_point(it)) {
            return Vec::new();
        }
        let is_wanted: Vec<_> = (functions.iter().map(|&it| self.follows_pointers(it))).collect();
        let mut unseen = vec![0_usize; functions.len()];
        let mut is_caller = vec![false; functions.len()];
        for (id, is_caller) in is_caller.iter_mut().enumerate() {
            for callee in (self.references(Func::new(id))).filter(|it| is_wanted[it.index()]) {
                unseen[callee.index()] += 1;
                *is_caller = true;
            }
        }
        let mut so_far: Vec<Passed> = vec![Vec::new(); functions.len()];
        let mut settled = so_far.clone();
        let mut ready: Vec<_> = (0..functions.len()).filter(|&it| unseen[it] == 0).collect();
        while let Some(id) = ready.pop() {
            // A body with a fault is reported when the analysis loads it.
            let Some(Ok(body)) = is_caller[id].then(|| functions[id].body()) else {
                continue;
            };
            let caller = self.rules.apply_with(body, &settled[id]);
            for (call, callee) in caller.calls().filter(|(_, it)| is_wanted[it.index()]) {
                let (callee, arguments) =
                    (callee.index(), caller.body.instruction(call).arguments());
                so_far[callee].resize(arguments.len(), Some(Regions::NONE));
                let pairs = arguments.zip(functions[callee].parameters());
                for (all, (argument, parameter)) in so_far[callee].iter_mut().zip(pairs) {
                    let is_copy = has_attribute(parameter.attributes, "byval");
                    let own = caller.regions(argument).filter(|_| !is_copy);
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
}
