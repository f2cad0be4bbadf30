//! The flat pointers that calls pass, for the core to follow from function to function.

use wavelens_core::describe::{Passed, Regions, passed_regions};
use wavelens_core::{Func, Procedure, Program};

use crate::module::Function;
use crate::program::ModuleProgram;
use crate::rules::has_attribute;
use crate::types::Shape;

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

    fn find_passed(&self) -> Vec<Passed> {
        let functions: Vec<_> = self.module.functions().collect();
        // A library gains too little to read its bodies twice.
        if !functions.iter().any(|&it| self.rules.is_entry_point(it)) {
            return Vec::new();
        }
        let is_wanted: Vec<_> = (functions.iter().map(|&it| self.follows_pointers(it))).collect();
        passed_regions(self, &is_wanted, |id, passed| {
            // A body with a fault is reported when the analysis loads it.
            let Ok(body) = functions[id.index()].body() else {
                return Vec::new();
            };
            let caller = self.rules.apply_with(body, passed, self.starts_locked(id));
            let calls = caller.calls().filter(|(_, it)| is_wanted[it.index()]);
            let describe = |(call, callee): (_, Func)| {
                let arguments = caller.body.instruction(call).arguments();
                let pairs = arguments.zip(functions[callee.index()].parameters());
                let regions = pairs.map(|(argument, parameter)| {
                    let is_copy = has_attribute(parameter.attributes, "byval");
                    caller.regions(argument).filter(|_| !is_copy)
                });
                (callee, regions.collect())
            };
            calls.map(describe).collect()
        })
    }
}
