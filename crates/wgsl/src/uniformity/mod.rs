//! The uniformity analysis of the WGSL specification, which decides whether a shader is valid.
//!
//! Each function becomes a graph in which an edge says "this is uniform only if that is". A shader
//! is invalid if something that must be uniform reaches something that may not be. Callees come
//! first, and leave a [`Summary`], which the specification calls their tags.
//!
//! Only errors make a shader invalid, so a requirement that a filter lowers is left out.
//!
//! Where Chromium departs from the specification, this follows Chromium, and a comment says so.

mod calls;
mod explain;
mod graph;
mod lists;
mod statements;
mod values;

use std::collections::HashMap;

use self::graph::{Graph, Node};
use crate::code::{Callee, Module, Step, post_order};
use crate::{Scope, Violation};

/// Something that must be uniform for the sake of one call.
#[derive(Clone, Copy)]
struct Requirement<'m> {
    node: Node,
    function: usize,
    call: &'m Step,
    /// The position of the argument that must be uniform, or `None` for control flow.
    argument: Option<usize>,
    /// For a call of the shader's own function, the need that it passes on.
    inner: Option<Need>,
}

/// An input of a function that one of its requirements reaches.
#[derive(Clone, Copy)]
struct Need {
    input: Node,
    /// An index into [`Analysis::requirements`].
    requirement: usize,
}

/// What a result, or the memory behind a pointer parameter at the end, depends on.
#[derive(Clone, Default)]
struct Output {
    /// Its node, if it may be non-uniform whatever the arguments are.
    non_uniform: Option<Node>,
    /// The positions of parameters, each with whether it is the memory behind it that counts.
    parameters: Vec<(usize, bool)>,
}

/// All that a caller needs to know of a function.
#[derive(Clone, Default)]
struct Summary {
    control: Option<Need>,
    /// For each parameter, the need for it and that for the memory behind it.
    parameters: Vec<[Option<Need>; 2]>,
    result: Output,
    /// For each parameter that is a pointer, by its position.
    memory: Vec<(usize, Output)>,
}

/// The analysis of a module for one scope.
pub(crate) struct Analysis<'m> {
    module: &'m Module,
    widths: &'m HashMap<usize, usize>,
    scope: Scope,
    graph: Graph<'m>,
    requirements: Vec<Requirement<'m>>,
    summaries: Vec<Summary>,
    /// For each function, whether its behaviour lacks "Next".
    pub always_returns: Vec<bool>,
}

impl<'m> Analysis<'m> {
    pub fn new(module: &'m Module, widths: &'m HashMap<usize, usize>, scope: Scope) -> Self {
        let count = module.functions.len();
        let mut analysis = Self {
            module,
            widths,
            scope,
            graph: Graph::default(),
            requirements: Vec::new(),
            summaries: vec![Summary::default(); count],
            always_returns: vec![false; count],
        };
        let callees = |function: usize| {
            let calls = module.functions[function]
                .steps
                .iter()
                .filter_map(Step::call);
            calls.filter_map(|call| match call.callee {
                Callee::Function(callee) => Some(callee),
                _ => None,
            })
        };
        for function in post_order(0..count, callees) {
            statements::Walk::new(&mut analysis, function).run();
        }
        analysis
    }

    /// One for each call that fails.
    pub fn violations(&self) -> Vec<Violation> {
        let all = &self.requirements;
        let failed = (0..all.len()).filter(|&it| self.graph.is_non_uniform(all[it].node));
        let mut failed = Vec::from_iter(failed);
        failed.dedup_by(|second, first| std::ptr::eq(all[*first].call, all[*second].call));
        let mut paths = explain::Paths::new();
        (failed.into_iter().map(|it| self.explain(it, &mut paths))).collect()
    }
}
