//! Where claims come from: any analysis, in this process or in another.

use rustc_hash::FxHashMap;
use wavelens_core::{Block, Scope, Scopes, UndefinedValues, Value};
use wavelens_llvm::{Body, Module};

use crate::printout::{self, Printout};
use crate::{Error, Subject, Subjects};

/// Anything that says what is uniform.
pub trait Analysis: Sync {
    /// For each of `bodies`, which belong to `module`, what is claimed to be uniform.
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error>;
}

/// What an analysis calls uniform in one function, among the threads of one scope.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// The function's place in the module.
    pub function: usize,
    /// The scope.
    pub scope: Scope,
    /// The values, branches and blocks.
    pub uniform: Subjects,
}

impl Claim {
    /// The claim that `uniform`, which are subjects of `body`, hold within `scope`.
    pub fn new(body: &Body, scope: Scope, uniform: Subjects) -> Self {
        Self {
            function: body.function().index(),
            scope,
            uniform,
        }
    }

    /// What the widest scopes of the values, branches and blocks of `function` claim for each scope.
    /// A value that is not said to be undefined anywhere must hold the same bits in all threads.
    pub fn for_each_scope(function: &wavelens_llvm::Subject, scopes: &Scopes) -> Vec<Self> {
        Self::up_to_widest(function, |subject| subject.widest_scope(scopes))
    }

    /// Claims each subject of `function` for every scope up to the one that `widest` gives it.
    pub(crate) fn up_to_widest(
        function: &wavelens_llvm::Subject,
        widest: impl Fn(Subject) -> Option<Scope>,
    ) -> Vec<Self> {
        let (body, undefined) = (function.body(), UndefinedValues::new(function));
        let bits = Subject::all(body).filter_map(|subject| match subject {
            Subject::Value(value) if !undefined.contains(Value::new(value)) => {
                Some(Subject::Bits(value))
            }
            _ => None,
        });
        let blocks = body.blocks().map(Block::index);
        let arrivals = blocks.flat_map(|b| [Subject::Block(b), Subject::BlockInLaunch(b)]);
        let empty = |&scope| Self::new(body, scope, Subjects::default());
        let mut claims: Vec<_> = Scope::ALL.iter().map(empty).collect();
        for subject in Subject::all(body).chain(arrivals).chain(bits) {
            let widest = widest(subject);
            let within = claims.iter_mut().filter(|c| Some(c.scope) <= widest);
            within.for_each(|claim| claim.uniform.insert(subject));
        }
        claims
    }
}

impl Subject {
    /// The widest scope within which `scopes` calls it uniform.
    pub(crate) fn widest_scope(self, scopes: &Scopes) -> Option<Scope> {
        match self {
            Self::Value(value) | Self::Bits(value) => scopes.value(Value::new(value)),
            Self::Branch(block) => scopes.branch(Block::new(block)),
            Self::Block(block) => scopes.block_within_call(Block::new(block)),
            Self::BlockInLaunch(block) => scopes.block(Block::new(block)),
        }
    }
}

impl Subjects {
    /// The values and branches of `body` that are not divergent, going by two tests.
    pub fn unless_divergent(
        body: &Body,
        is_value_divergent: impl Fn(Value) -> bool,
        is_branch_divergent: impl Fn(Block) -> bool,
    ) -> Self {
        let insts = body.blocks().flat_map(|block| body.instructions(block));
        let results = insts.filter(|inst| inst.has_result()).map(|i| i.value());
        let arguments = (0..body.function().parameters().len()).map(Value::new);
        let values = arguments.chain(results).filter(|&v| !is_value_divergent(v));
        let blocks = body.blocks().filter(|&block| !is_branch_divergent(block));
        let values = values.map(|value| Subject::Value(value.index()));
        (values.chain(blocks.map(|block| Subject::Branch(block.index())))).collect()
    }
}

/// What a program has already printed, in the format of LLVM's `print<uniformity>`.
#[derive(Clone, Copy, Debug)]
pub struct Printed<'t> {
    program: &'t str,
    text: &'t str,
}

impl<'t> Printed<'t> {
    /// `program` is the name that errors blame.
    pub fn new(program: &'t str, text: &'t str) -> Self {
        Self { program, text }
    }

    /// Whether `text` has any function's uniformity in it.
    pub fn is_printout(text: &str) -> bool {
        text.contains(printout::HEADING)
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::Analysis(format!("`{}` {problem}", self.program))
    }
}

impl Analysis for Printed<'_> {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let mut printouts: FxHashMap<_, Vec<Printout>> = FxHashMap::default();
        for printout in printout::parse(self.text) {
            printouts
                .entry(printout.function)
                .or_default()
                .push(printout);
        }
        let claims = |body: &Body| {
            let name = body.function().name();
            let name = String::from_utf8_lossy(&name);
            // LLVM prints no name for a function that has only a number.
            let printout = printouts.get(&*name).map(|all| &all[0]).or_else(|| {
                let earlier = module.functions().take(body.function().index());
                let unnamed = earlier.filter(|f| f.is_definition() && is_number(&f.name()));
                let all = printouts.get("").filter(|_| is_number(name.as_bytes()))?;
                all.get(unnamed.count())
            });
            let missing = || self.error(format_args!("printed no uniformity for @{name}"));
            let wrong = |problem| self.error(format_args!("printed {problem} for @{name}"));
            printout.ok_or_else(missing)?.claims(body).map_err(wrong)
        };
        bodies.iter().map(claims).collect()
    }
}

fn is_number(name: &[u8]) -> bool {
    name.iter().all(u8::is_ascii_digit)
}
