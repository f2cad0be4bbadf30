//! Where claims come from: any analysis, in this process or in another.

use rustc_hash::FxHashMap;
use wavelens_core::check::LaneSet;
use wavelens_core::{Block, Factor, Func, Scope, Scopes, UndefinedValues, Value};
use wavelens_llvm::{Body, Module, Opcode, Shape, Type};

use crate::lower::result_type;
use crate::printout::{self, Printout};
use crate::{Error, Program, Subject, Subjects};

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
    expected: Expected,
}

/// The strides and the lane sets that the subjects of one function refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expected {
    pub strides: FxHashMap<usize, ClaimedStride>,
    /// For each block, or empty.
    pub lane_sets: Vec<LaneSet>,
}

impl Expected {
    fn merge(&mut self, other: Self) {
        self.strides.extend(other.strides);
        if self.lane_sets.is_empty() {
            self.lane_sets = other.lane_sets;
        }
    }
}

/// A [`Stride`](wavelens_core::Stride), with the widths of its value and of its factors.
#[derive(Clone, Debug)]
pub(crate) struct ClaimedStride {
    pub constant: i64,
    pub factors: Vec<(Factor, u32)>,
    pub width: u32,
}

impl Claim {
    /// The claim that `uniform`, which are subjects of `body`, hold within `scope`.
    pub fn new(body: &Body, scope: Scope, uniform: Subjects) -> Self {
        Self {
            function: body.function().index(),
            scope,
            uniform,
            expected: Expected::default(),
        }
    }

    /// What one answer of [`lane_sets`](wavelens_core::check::lane_sets) claims.
    pub fn of_lane_sets((function, lane_sets): (Func, Vec<LaneSet>)) -> Self {
        let subjects = lane_sets.iter().enumerate().flat_map(|(block, set)| {
            let all = set.is_exact.then_some(Subject::AllLanes(block));
            all.into_iter().chain([Subject::OnlyLanes(block)])
        });
        Self {
            function: function.index(),
            scope: Scope::Subgroup,
            uniform: subjects.collect(),
            expected: Expected {
                lane_sets,
                ..Expected::default()
            },
        }
    }

    /// Adds what `other` claims for the same function and scope.
    pub fn merge(&mut self, other: Self) {
        self.uniform.extend(other.uniform.iter());
        self.expected.merge(other.expected);
    }

    fn add_strides(&mut self, body: &Body, scopes: &Scopes) {
        let widths = widths(body);
        let with_width = |&factor: &Factor| match factor {
            Factor::Value { value, .. } => Some((factor, widths[value.index()]?)),
            _ => Some((factor, 64)),
        };
        let claimed = |value: usize| {
            let stride = scopes.stride(Value::new(value))?;
            let claimed = ClaimedStride {
                constant: stride.constant,
                factors: stride
                    .factors
                    .iter()
                    .map(with_width)
                    .collect::<Option<_>>()?,
                width: widths[value]?,
            };
            Some((value, claimed))
        };
        let strides = &mut self.expected.strides;
        strides.extend((0..widths.len()).filter_map(claimed));
        (self.uniform).extend(strides.keys().copied().map(Subject::Stride));
    }

    /// What the widest scopes of the values, branches and blocks of `function` claim for each scope.
    /// A value that is not said to be undefined anywhere must hold the same bits in all threads.
    pub fn for_each_scope(function: &wavelens_llvm::Subject, scopes: &Scopes) -> Vec<Self> {
        Self::up_to_widest(function, scopes, |subject| subject.widest_scope(scopes))
    }

    /// Claims each subject of `function` for every scope up to the one that `widest` gives it,
    /// and the strides that `scopes` has.
    pub(crate) fn up_to_widest(
        function: &wavelens_llvm::Subject,
        scopes: &Scopes,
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
        let subgroup = claims.iter_mut().filter(|it| it.scope == Scope::Subgroup);
        subgroup.for_each(|claim| claim.add_strides(body, scopes));
        claims
    }
}

/// For each scalar value, how many of its bits a stride is compared in.
fn widths(body: &Body) -> Vec<Option<u32>> {
    let has_long_pointers =
        !(body.function().module().triple()).is_some_and(|it| it.starts_with("nvptx-"));
    let width = |ty: Type| match ty.shape() {
        Shape::Integer(bits @ 1..=64) | Shape::Float(bits @ 1..=64) => Some(bits),
        // Flat, global and constant memory. Every pointer has 32 bits at least.
        Shape::Pointer(Some(0 | 1 | 4)) if has_long_pointers => Some(64),
        Shape::Pointer(_) => Some(32),
        _ => None,
    };
    let mut widths = vec![None; body.num_values()];
    for inst in body.blocks().flat_map(|block| body.instructions(block)) {
        // Some instructions do not state the type of their result, but each use does.
        for operand in inst.operands() {
            if let Some(value) = operand.value() {
                widths[value.index()] = width(operand.ty());
            }
        }
        let ty = match inst.opcode() {
            Opcode::GetElementPtr => inst.operand(0).map(|it| it.ty()),
            Opcode::ICmp | Opcode::FCmp | Opcode::Alloca | Opcode::Select => None,
            _ => inst.has_result().then(|| result_type(inst)),
        };
        if let Some(bits) = ty.and_then(width) {
            widths[inst.value().index()].get_or_insert(bits);
        }
    }
    widths
}

impl Program {
    /// Makes its runs compare the threads with the strides and the lane sets of `claims`.
    pub fn expect<'c>(&mut self, claims: impl IntoIterator<Item = &'c Claim>) {
        for claim in claims {
            if let Some(number) = self.routine_of(claim.function) {
                self.routines[number].expected.merge(claim.expected.clone());
            }
        }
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
            Self::Stride(_) | Self::OnlyLanes(_) | Self::AllLanes(_) => None,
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
