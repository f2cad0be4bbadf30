//! A function as the analysis sees it.

mod accesses;
mod demands;
mod indices;
mod launch;
mod listing;
mod meanings;
mod operations;
mod reads;
mod sources;
mod uniform_indices;

use rustc_hash::FxHashMap;
use wavelens_core::{
    Access, Block, Demand, Exchange, Facts, Func, Function, Graph, IdBits, Inst, InstKind,
    Meanings, MemoryEvent, Needs, Procedure, Role, Rule, Scope, Source, Value,
};

use crate::lower::Flow;
use crate::module::{self, Flags, Module, Origin, Stages};
use crate::rules::{Exit, Reach};
use crate::words::Raw;

/// A function of a module with its body, which has been checked to be in SSA form.
///
/// Beside the module's own instructions it has [unlisted](wavelens_core::Listing::is_listed) ones
/// that describe those, such as the store of a variable's initial value.
pub struct Body<'m> {
    module: &'m Module,
    function: &'m module::Function,
    pub(crate) flow: Flow,
    /// The first instruction of each block, and then their number.
    pub(crate) block_starts: Vec<u32>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) operands: Vec<Value>,
    pub(crate) outputs: Vec<Value>,
    pub(crate) incoming: Vec<Block>,
    /// One for each of the function's definitions, and then the others.
    pub(crate) values: Vec<ValueData>,
    /// By definition: the values from outside the function.
    pub(crate) inputs: FxHashMap<u32, Value>,

    pub(crate) accesses: Vec<Access>,
    /// What is known of each thread id, and up to which scope.
    pub(crate) ids: Vec<(IdBits, Scope)>,
    /// Of each thread id that is loaded whole, the first of the three values in a row that are its axes.
    pub(crate) first_axes: Vec<Value>,
    /// The operations of a whole quad, subgroup or workgroup.
    pub(crate) group_operations: Vec<Inst>,
    pub(crate) calls: Vec<(Inst, Func)>,
    pub(crate) exchanges: Vec<(Inst, Exchange)>,
    pub(crate) tokens: Vec<(Inst, Value)>,
    pub(crate) events: Vec<(Inst, MemoryEvent)>,
    /// For each block in a case that several selectors lead to, the innermost such switch. Or empty.
    pub(crate) shared_cases: Vec<Option<Block>>,
    /// Whether its threads may move to another subgroup.
    pub(crate) may_repack: bool,
}

pub(crate) struct Node {
    /// The offset of the instruction that it is or describes.
    pub at: u32,
    pub origin: Origin,
    pub operands_end: u32,
    pub outputs_end: u32,
    pub kind: InstKind,
    pub detail: Detail,
    pub is_listed: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    /// Its words say what it computes.
    Computes(Role),
    /// Its parents start at `first` in `Body::incoming`.
    Phi {
        first: u32,
        role: Role,
    },
    /// Reserves what this definition points to.
    Slot(u32),
    /// A place in `Body::accesses`.
    Access(u32),
    /// A place in `Body::ids`.
    Id(u32),
    /// Puts its operands together as a vector.
    Axes,
    /// A terminator, which may be unknown.
    Exit(Option<Exit>),
}

#[derive(Clone, Copy)]
pub(crate) struct ValueData {
    pub reach: Reach,
    pub name: Name,
}

#[derive(Clone, Copy)]
pub(crate) enum Name {
    None,
    Id(u32),
    /// One component of the thread id in this variable. No operand can name it.
    Axis(u32),
}

impl<'m> Body<'m> {
    pub(crate) fn new(module: &'m Module, function: &'m module::Function) -> Self {
        let unknown = ValueData {
            reach: Reach::DIVERGENT,
            name: Name::None,
        };
        let num_words = function.words.len();
        let mut values = Vec::with_capacity(function.defs.len() + 16);
        values.resize(function.defs.len(), unknown);
        Self {
            module,
            function,
            flow: Flow::default(),
            block_starts: Vec::with_capacity(function.num_blocks as usize + 1),
            nodes: Vec::with_capacity(num_words / 4),
            operands: Vec::with_capacity(num_words / 2),
            outputs: Vec::with_capacity(function.defs.len()),
            incoming: Vec::new(),
            values,
            inputs: FxHashMap::default(),

            accesses: Vec::new(),
            ids: Vec::new(),
            first_axes: Vec::new(),
            group_operations: Vec::new(),
            calls: Vec::new(),
            exchanges: Vec::new(),
            tokens: Vec::new(),
            events: Vec::new(),
            shared_cases: Vec::new(),
            may_repack: module.may_repack && function.stages.include(Stages::RAY),
        }
    }

    /// The id by which the module's instructions refer to `value`, if they can.
    pub fn result_id(&self, value: Value) -> Option<u32> {
        match self.values[value.index()].name {
            Name::Id(id) => Some(id),
            Name::None | Name::Axis(_) => None,
        }
    }

    /// The id of the `OpLabel` that starts `block`.
    pub fn label(&self, block: Block) -> u32 {
        self.flow.blocks[block.index()].label
    }

    /// The value of one of the function's own definitions.
    #[inline]
    pub(crate) fn local(&self, def: u32) -> Value {
        Value::new((def - self.function.defs.start) as usize)
    }

    /// The value that stands for `id` among the operands.
    pub(crate) fn value_of(&self, id: u32) -> Option<Value> {
        let def = self.module.index(id)?;
        match self.function.defs.contains(&def) {
            true => Some(self.local(def)),
            false => self.inputs.get(&def).copied(),
        }
    }

    pub(crate) fn source(&self, value: Value) -> Source {
        match self.integer(value) {
            Some(bits) => Source::Bits(bits),
            None if self.values[value.index()].reach.is_undefined => Source::Undefined,
            None => Source::Value(value),
        }
    }

    #[inline]
    fn node(&self, inst: Inst) -> &Node {
        &self.nodes[inst.index()]
    }

    fn raw(&self, inst: Inst) -> Raw<'m> {
        self.module.raw(self.node(inst).at)
    }

    #[inline]
    fn run_of<'a>(&self, inst: Inst, pool: &'a [Value], end: impl Fn(&Node) -> u32) -> &'a [Value] {
        let previous = inst.index();
        let start = previous.checked_sub(1).map_or(0, |it| end(&self.nodes[it]));
        &pool[start as usize..end(self.node(inst)) as usize]
    }

    #[inline]
    fn operands_of(&self, inst: Inst) -> &[Value] {
        self.run_of(inst, &self.operands, |node| node.operands_end)
    }

    fn block_of(&self, inst: Inst) -> Block {
        let has_started = |&start: &u32| start as usize <= inst.index();
        Block::new(self.block_starts.partition_point(has_started) - 1)
    }

    /// Whether a parameter points to a copy of what its argument does.
    fn is_by_value(&self, parameter: u32) -> bool {
        (self.module.defs[parameter as usize].decorations.flags).has(Flags::BY_VALUE)
    }

    fn listed(&self) -> impl DoubleEndedIterator<Item = Inst> {
        let all = (0..self.nodes.len()).map(Inst::new);
        all.filter(|&inst| self.node(inst).is_listed)
    }
}

impl Graph for Body<'_> {
    fn num_blocks(&self) -> usize {
        self.flow.num_blocks()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.flow.successors(block)
    }

    fn loop_merge(&self, header: Block) -> Option<Block> {
        self.flow.loop_merge(header)
    }
}

impl Function for Body<'_> {
    fn num_insts(&self) -> usize {
        self.nodes.len()
    }

    fn num_values(&self) -> usize {
        self.values.len()
    }

    #[inline]
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let starts = &self.block_starts[block.index()..];
        (starts[0] as usize..starts[1] as usize).map(Inst::new)
    }

    #[inline]
    fn kind(&self, inst: Inst) -> InstKind {
        self.node(inst).kind
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.operands_of(inst).iter().copied()
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        let parents = match self.node(phi).detail {
            Detail::Phi { first, .. } => &self.incoming[first as usize..],
            _ => &[],
        };
        parents.iter().take(self.operands_of(phi).len()).copied()
    }

    #[inline]
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let outputs = self.run_of(inst, &self.outputs, |node| node.outputs_end);
        outputs.iter().copied()
    }

    #[inline]
    fn rule(&self, value: Value) -> Rule {
        self.rule_within(value, Scope::Subgroup)
    }

    #[inline]
    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        self.values[value.index()].reach.within(scope)
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        match self.node(terminator).detail {
            Detail::Exit(Some(Exit::Branch)) => Rule::Operands,
            Detail::Exit(Some(_)) => Rule::AlwaysUniform,
            _ => Rule::NeverUniform,
        }
    }

    fn branch_rule_within(&self, terminator: Inst, _: Scope) -> Rule {
        self.branch_rule(terminator)
    }

    /// The reader has checked it.
    fn is_verified(&self) -> bool {
        true
    }

    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        self.exchanges.iter().copied()
    }

    fn convergence_tokens(&self) -> &[(Inst, Value)] {
        &self.tokens
    }

    fn origin(&self, value: Value) -> Option<wavelens_core::Origin> {
        self.kind_of_source(value)
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        Some(self)
    }
}

impl Procedure for Body<'_> {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        (self.function.parameters()).map(|it| (!self.is_by_value(it)).then(|| self.local(it)))
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        self.calls.iter().copied()
    }

    fn call_arguments(&self, call: Inst) -> impl Iterator<Item = Option<Value>> {
        let arguments = self.operands(call).take(self.raw(call).words_from(4).len());
        arguments.map(Some)
    }

    fn is_return(&self, terminator: Inst) -> bool {
        let detail = self.node(terminator).detail;
        matches!(detail, Detail::Exit(Some(Exit::Return)))
    }

    fn is_discard(&self, terminator: Inst) -> bool {
        match self.node(terminator).detail {
            Detail::Exit(Some(exit)) => exit == Exit::Discard,
            // An unknown terminator that names no block may end the thread.
            Detail::Exit(None) => self.successors(self.block_of(terminator)).next().is_none(),
            _ => false,
        }
    }

    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        self.find_demands().into_iter()
    }

    fn needs(&self, _: &dyn Facts) -> Needs {
        self.find_needs()
    }

    /// Compilers lay a selection's blocks out between its header and its merge block.
    fn encloses(&self, branch: Inst, inst: Inst) -> Option<bool> {
        let (header, own) = (self.block_of(branch).index(), self.block_of(inst).index());
        let merge = self.flow.blocks[header].selection_merge?;
        let mut passed = self.flow.blocks.get(header + 1..=own)?.iter();
        passed.all(|it| it.label != merge).then_some(true)
    }
}
