//! What the verdicts need of a function, whether a client has described it or it lies in a module.
//!
//! The core's results borrow their function. These are copies that a handle can own.

use std::ffi::CString;
use std::sync::OnceLock;

use wavelens_core::{
    Block, Function, Inst, Listing, Scopes, Step, Stride, Topic, Uniformity, Value,
};

use crate::WavelensScope;
use crate::boundary::{Result, c_string};

/// A function that has been analysed. All but its table is worked out when it is first asked for.
pub(crate) trait Subject: Send + Sync {
    fn table(&self) -> &Table;
    fn widest(&self) -> Result<&Widest>;
    fn names(&self) -> Result<Names>;
    /// For each value, whether it may be undefined.
    fn undefined_values(&self) -> Result<Vec<bool>>;
    /// The steps from a source to `topic`, which is in range. Empty if that is uniform.
    fn chain(&self, topic: Topic) -> Result<Vec<WordedStep>>;
}

/// The verdicts within one scope.
pub(crate) struct Table {
    pub name: CString,
    pub num_insts: usize,
    pub divergent_values: Vec<bool>,
    pub divergent_branches: Vec<bool>,
    /// For each value, whether it may be uniform at some uses only.
    pub depends_on_use: Vec<bool>,
    /// The uniform uses of those values, sorted.
    pub uniform_uses: Vec<(Inst, Value)>,
}

/// The widest scopes, and the strides.
pub(crate) struct Widest {
    pub values: Vec<WavelensScope>,
    pub branches: Vec<WavelensScope>,
    pub blocks: Vec<WavelensScope>,
    pub strides: Vec<Option<Stride>>,
}

pub(crate) struct Names {
    pub values: Vec<CString>,
    pub blocks: Vec<CString>,
    pub spirv: Option<SpirvIds>,
}

/// Both lists are sorted by id.
pub(crate) struct SpirvIds {
    pub values: Vec<(u32, Value)>,
    pub blocks: Vec<(u32, Block)>,
}

pub(crate) struct WordedStep {
    pub step: Step,
    /// The number of its function among those with a body.
    pub definition: usize,
    pub message: String,
}

pub(crate) fn values(function: &impl Function) -> impl Iterator<Item = Value> {
    (0..function.num_values()).map(Value::new)
}

pub(crate) fn blocks(function: &impl Function) -> impl Iterator<Item = Block> {
    (0..function.num_blocks()).map(Block::new)
}

/// What `cell` holds, which `make` fills the first time. An error is kept like a result.
pub(crate) fn cached<T>(
    cell: &OnceLock<Result<T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    cell.get_or_init(make).as_ref().map_err(Clone::clone)
}

impl Table {
    pub fn new(function: &impl Listing, verdicts: &Uniformity<'_>) -> Self {
        let mut depends_on_use = vec![false; function.num_values()];
        let in_cycles = blocks(function).filter(|&it| verdicts.cycles().innermost(it).is_some());
        let outputs =
            (in_cycles.flat_map(|it| function.insts(it))).flat_map(|it| function.outputs(it));
        (outputs.chain(verdicts.temporal_uses().map(|it| it.value)))
            .for_each(|it| depends_on_use[it.index()] = true);
        let insts = blocks(function).flat_map(|it| function.insts(it));
        let uses = insts.flat_map(|user| function.operands(user).map(move |it| (user, it)));
        let mut uniform_uses =
            Vec::from_iter(uses.filter(|it| {
                depends_on_use[it.1.index()] && !verdicts.is_divergent_use(it.0, it.1)
            }));
        uniform_uses.sort_unstable();
        let branches = blocks(function).map(|it| verdicts.is_divergent_branch(it));
        Self {
            name: c_string(&function.name()),
            num_insts: function.num_insts(),
            divergent_values: Vec::from_iter(values(function).map(|it| verdicts.is_divergent(it))),
            divergent_branches: branches.collect(),
            depends_on_use,
            uniform_uses,
        }
    }
}

impl Widest {
    pub fn new(function: &impl Function, scopes: &Scopes<'_>) -> Self {
        let of = WavelensScope::of;
        Self {
            values: values(function).map(|it| of(scopes.value(it))).collect(),
            branches: blocks(function).map(|it| of(scopes.branch(it))).collect(),
            blocks: blocks(function).map(|it| of(scopes.block(it))).collect(),
            strides: Vec::from_iter(values(function).map(|it| scopes.stride(it).cloned())),
        }
    }
}

impl Names {
    pub fn new(function: &impl Listing) -> Self {
        let value_name = |it| c_string(&function.value_name(it).unwrap_or_default());
        let block_name = |it| c_string(&function.block_name(it));
        Self {
            values: values(function).map(value_name).collect(),
            blocks: blocks(function).map(block_name).collect(),
            spirv: None,
        }
    }
}
