//! What a kernel cannot count on once other functions call it.

use std::borrow::Cow;
use std::sync::OnceLock;

use wavelens_targets::internal::{CallingConvention, Subtarget};

use super::TargetRules;
use crate::module::{Function, Module};
use crate::program::named_functions;

/// Each has an entry for every function, and takes a look at every body. Few modules need them.
#[derive(Default)]
pub(super) struct Callers {
    is_named_in_bodies: OnceLock<Vec<bool>>,
    runs_in_other_shapes: OnceLock<Vec<bool>>,
}

/// All that a function says of its groups, with its `"nvvm.reqntid"`.
type Shape<'m> = (Subtarget, Option<Cow<'m, [u8]>>);

impl TargetRules {
    pub(super) fn is_named_in_bodies(&self, function: Function<'_>) -> bool {
        let module = function.module;
        self.callers.is_named_in_bodies.get_or_init(|| {
            let mut is_named = vec![false; module.functions.len()];
            let bodies = module.functions.iter().map(|it| it.body.range());
            (bodies.flat_map(|body| named_functions(module, body)))
                .for_each(|it| is_named[it.index()] = true);
            is_named
        })[function.index()]
    }

    /// Whether `function`, whose own attributes give `stated`, requires a shape and can run in
    /// another. The shape binds only a launch: a call runs the body in its caller's groups.
    pub(super) fn runs_in_other_shapes(&self, function: Function<'_>, stated: Subtarget) -> bool {
        let find = || self.find_other_shapes(function.module);
        self.shape_of(function, stated).is_some()
            && self.callers.runs_in_other_shapes.get_or_init(find)[function.index()]
    }

    fn shape_of<'m>(&self, function: Function<'m>, stated: Subtarget) -> Option<Shape<'m>> {
        let is_ptx_kernel = self.attributes.convention(function) == CallingConvention::PtxKernel;
        let required = is_ptx_kernel.then(|| function.attributes().string("nvvm.reqntid"));
        let required = required.flatten();
        (stated.requires_shape() || required.is_some()).then_some((stated, required))
    }

    fn find_other_shapes(&self, module: &Module<'_>) -> Vec<bool> {
        let shape = |it| self.shape_of(it, self.stated_subtarget(it));
        let shapes: Vec<_> = module.functions().map(shape).collect();
        let named = |caller: usize| {
            named_functions(module, module.functions[caller].body.range()).map(|it| it.index())
        };
        let mut open = Vec::new();
        for (caller, own) in shapes.iter().enumerate() {
            open.extend(named(caller).filter(|&it| shapes[it].is_some() && shapes[it] != *own));
        }
        let mut found = vec![false; shapes.len()];
        while let Some(function) = open.pop() {
            if !std::mem::replace(&mut found[function], true) {
                open.extend(named(function));
            }
        }
        found
    }
}
