//! What may be changed: the analysis of the whole module at full precision.

use bstr::ByteSlice;
use wavelens_core::{
    Declaration, Func, GroupShape, Launches, Precision, Procedure, Program, SyntaxError,
    Uniformity, Workers, analyze_program,
};
use wavelens_llvm::{Function, Module, ModuleProgram, Opcode, Rules, Subject, Target};

use crate::llvm::definedness::{EqualInAllLanes, IdBounds};
use crate::llvm::{has_attribute, instructions};

/// Parts of the names of what turns on inactive lanes. The first lane may then be one of those.
const WHOLE_WAVE: [&str; 4] = [".wwm", ".wqm", "whole.wave", "whole_wave"];

/// Each of these says how an argument is passed, so none can go with `inreg`.
const CONVENTIONS: [&str; 10] = [
    "byref",
    "byval",
    "inalloca",
    "inreg",
    "nest",
    "preallocated",
    "sret",
    "swiftasync",
    "swifterror",
    "swiftself",
];

type Shapes<'a> = &'a (dyn Fn(Function<'_>) -> Vec<GroupShape> + Sync);

/// What holds of one function in all its calls.
pub(super) struct Facts {
    /// For each value, whether it is uniform where it is defined.
    pub is_uniform: Vec<bool>,
    pub equal: EqualInAllLanes,
    /// For each parameter, whether every call can pass it in a scalar register.
    pub allows_inreg: Vec<bool>,
    calls: Vec<Call>,
    /// Whether it does nothing that rules out all edits.
    is_regular: bool,
}

struct Call {
    callee: Func,
    /// For each argument, whether the caller knows that it is equal in all lanes.
    is_equal: Vec<bool>,
    /// The positions of the arguments that have one of the [`CONVENTIONS`].
    has_convention: Vec<usize>,
}

pub(super) struct Survey {
    /// For each function.
    facts: Vec<Option<Facts>>,
    /// For each function, those that name it, once for each mention.
    mentions: Vec<Vec<Func>>,
}

impl Survey {
    pub fn new(
        module: &Module<'_>,
        target: &Target,
        shapes: Shapes<'_>,
        workers: &impl Workers,
    ) -> Result<Self, SyntaxError> {
        let rules = Rules::new(module, target, Precision::Full);
        let inner = ModuleProgram::new(module, &rules);
        let all = || (0..module.functions().len()).map(Func::new);
        let mut mentions = vec![Vec::new(); inner.num_functions()];
        for id in all().filter(|&it| inner.declaration(it).has_body) {
            (inner.references(id)).for_each(|named| mentions[named.index()].push(id));
        }
        let program = Launched {
            inner,
            shapes,
            mentions: &mentions,
        };
        let found = analyze_program(&program, Precision::Full, workers, |id, body, verdicts| {
            let ids = IdBounds::new(body, &program.launches(id, body).shapes);
            (id, Facts::new(body, verdicts, target, ids))
        })?;
        let mut facts = Vec::from_iter(mentions.iter().map(|_| None));
        let mut calls = Vec::from_iter(mentions.iter().map(|_| Vec::new()));
        let mut callees = vec![Vec::new(); mentions.len()];
        for (named, callers) in mentions.iter().enumerate() {
            (callers.iter()).for_each(|it| callees[it.index()].push(Func::new(named)));
        }
        let doubtful = found.iter().filter(|it| it.1.equal.has_doubtful_freeze);
        let gets_doubtful_result = reached(&mentions, doubtful.map(|it| it.0).collect());
        for (id, mut own) in found {
            (own.calls.drain(..)).for_each(|it| calls[it.callee.index()].push(it));
            facts[id.index()] = Some(own);
        }
        // The analysis follows some calls through pointers, which nothing here could make convergent.
        let has_indirect_calls = |id: Func| {
            program.declaration(id).is_private
                && calls[id.index()].len() != mentions[id.index()].len()
        };
        let irregular = all().filter(|&id| {
            facts[id.index()].as_ref().is_some_and(|it| !it.is_regular)
                || gets_doubtful_result[id.index()]
                || has_indirect_calls(id)
        });
        // What is in doubt for a function is so for its callees' parameters too.
        let is_irregular = reached(&callees, irregular.collect());
        for ((function, facts), calls) in module.functions().zip(&mut facts).zip(&calls) {
            let id = Func::new(function.index());
            if is_irregular[id.index()] || function.attributes().has("optnone") {
                *facts = None;
            }
            let are_all_known = program.declaration(id).is_private && !calls.is_empty();
            if let Some(facts) = facts.as_mut().filter(|_| are_all_known) {
                facts.allow_inreg(function, calls);
            }
        }
        Ok(Self { facts, mentions })
    }

    /// `None` for a function that must stay as it is.
    pub fn facts(&self, id: Func) -> Option<&Facts> {
        self.facts[id.index()].as_ref()
    }

    /// For each function, whether it is one of `functions` or leads to one.
    pub fn with_callers(&self, functions: Vec<Func>) -> Vec<bool> {
        reached(&self.mentions, functions)
    }
}

/// For each function, whether `edges` lead to it from one of those that are `pending`.
fn reached(edges: &[Vec<Func>], mut pending: Vec<Func>) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(&edges[id.index()]);
        }
    }
    is_reached
}

impl Facts {
    fn new(
        function: &Subject<'_>,
        verdicts: &Uniformity<'_>,
        target: &Target,
        ids: IdBounds,
    ) -> Self {
        let (body, header) = (function.body(), function.body().function());
        let text = &header.module().text()[header.bytes()];
        // The back end turns a pixel shader's helper lanes on and off where it sees fit.
        let has_whole_waves = header.calling_convention() == "amdgpu_ps"
            || WHOLE_WAVE.iter().any(|it| text.contains_str(it));
        // Such a call must follow its caller's convention, and a `ret` must follow it.
        let has_musttail =
            instructions(body).any(|it| it.opcode() == Opcode::Call && it.has_keyword("musttail"));
        // The back end gives such a cycle a new header, and lanes may then meet as under no hierarchy.
        let cycles = verdicts.cycles();
        let is_reducible = cycles.iter().all(|it| cycles.is_reducible(it));
        let equal = EqualInAllLanes::new(function, verdicts, target, ids);
        let calls = function.calls().map(|(call, callee)| {
            let arguments = || body.instruction(call).arguments();
            let has_convention = arguments()
                .enumerate()
                .filter(|it| (CONVENTIONS.iter()).any(|word| has_attribute(body, it.1, word)));
            Call {
                callee,
                is_equal: Vec::from_iter(arguments().map(|it| equal.holds_at(verdicts, call, it))),
                has_convention: has_convention.map(|it| it.0).collect(),
            }
        });
        let values = (0..body.num_values()).map(wavelens_core::Value::new);
        Self {
            is_uniform: values.map(|it| !verdicts.is_divergent(it)).collect(),
            allows_inreg: vec![false; header.parameters().len()],
            calls: calls.collect(),
            is_regular: !has_whole_waves && !has_musttail && is_reducible,
            equal,
        }
    }

    /// `calls` are all that there are of `function`.
    fn allow_inreg(&mut self, function: Function<'_>, calls: &[Call]) {
        let convention = function.calling_convention();
        if !matches!(&**convention, b"" | b"ccc" | b"fastcc" | b"amdgpu_gfx") {
            return;
        }
        for (position, parameter) in function.parameters().enumerate() {
            let has = |keyword: &str| parameter.attributes.has(keyword);
            let is_equal = |call: &Call| call.is_equal.get(position) == Some(&true);
            self.allows_inreg[position] = self.is_uniform[position]
                && !CONVENTIONS.into_iter().any(has)
                && !calls.iter().any(|it| it.has_convention.contains(&position))
                && (has("noundef") || calls.iter().all(is_equal));
        }
    }
}

/// A module whose kernels are launched with stated shapes.
struct Launched<'a> {
    inner: ModuleProgram<'a>,
    shapes: Shapes<'a>,
    mentions: &'a [Vec<Func>],
}

impl<'a> Program for Launched<'a> {
    type Function = Subject<'a>;
    type Error = SyntaxError;

    fn num_functions(&self) -> usize {
        self.inner.num_functions()
    }

    fn declaration(&self, id: Func) -> Declaration {
        self.inner.declaration(id)
    }

    fn references(&self, id: Func) -> impl Iterator<Item = Func> {
        self.inner.references(id)
    }

    fn launches(&self, id: Func, function: &Subject<'a>) -> Launches {
        let mut launches = Launches::default();
        // A kernel that is called runs in its caller's groups.
        if self.declaration(id).is_entry_point && self.mentions[id.index()].is_empty() {
            launches.shapes = (self.shapes)(function.body().function());
        }
        launches
    }

    fn load(&self, id: Func) -> Result<Subject<'a>, SyntaxError> {
        self.inner.load(id)
    }
}
