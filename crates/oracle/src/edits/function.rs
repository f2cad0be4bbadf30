//! An IR that is edited in place, and keeps a list of its edits.

use std::fmt;

use wavelens_core::{
    Block, Edit, Exchange, Function, Graph, Inst, InstKind, Meanings, Rule, Scope, Value,
};

use super::meanings::{Meaning, Setting};

/// An instruction of an [`Editable`].
#[derive(Clone, Debug)]
pub(super) struct Op {
    pub block: Option<Block>,
    pub kind: InstKind,
    pub branch_rule: Rule,
    pub operands: Vec<Value>,
    pub sources: Vec<Block>,
    pub outputs: Vec<Value>,
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct BasicBlock {
    pub insts: Vec<Inst>,
    pub successors: Vec<Block>,
}

/// A function whose instructions are their kinds, operands and rules, and perhaps a [`Meaning`]. The
/// numbers of what is erased are used again.
#[derive(Clone, Debug)]
pub struct Editable {
    pub(super) entry: Block,
    pub(super) blocks: Vec<BasicBlock>,
    pub(super) ops: Vec<Op>,
    pub(super) rules: Vec<Rule>,
    pub(super) inputs: Vec<Value>,
    pub(super) free_insts: Vec<Inst>,
    pub(super) free_values: Vec<Value>,
    /// Whether the opaque instructions with two operands are shuffles.
    pub(super) has_exchanges: bool,
    /// Whether a phi shows one entry for each predecessor, rather than for each edge.
    pub(super) merges_entries: bool,
    /// For a value, the last instruction that was added with it as an output.
    pub(super) definitions: Vec<Inst>,
    /// The inputs that are integer constants, with their bits.
    pub(super) constants: Vec<(Value, u64)>,
    pub(super) freezes: Vec<Inst>,
    pub(super) tokens: Vec<(Inst, Value)>,
    /// Present if it has meanings.
    pub setting: Option<Setting>,
    /// Whether its edits speak of parameters and arguments, and never of a phi.
    pub has_parameters: bool,
    /// What it gives for [`Function::is_verified`].
    pub is_verified: bool,
    /// What has been done since this was last cleared.
    pub edits: Vec<Edit>,
}

impl Default for Editable {
    /// One block, which returns.
    fn default() -> Self {
        let mut this = Self {
            entry: Block::new(0),
            blocks: Vec::new(),
            ops: Vec::new(),
            rules: Vec::new(),
            inputs: Vec::new(),
            free_insts: Vec::new(),
            free_values: Vec::new(),
            has_exchanges: false,
            merges_entries: false,
            definitions: Vec::new(),
            constants: Vec::new(),
            freezes: Vec::new(),
            tokens: Vec::new(),
            setting: None,
            has_parameters: false,
            is_verified: true,
            edits: Vec::new(),
        };
        this.add_block();
        this
    }
}

impl Editable {
    pub(super) fn all_blocks(&self) -> impl Iterator<Item = Block> + Clone + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    pub(super) fn op(&mut self, inst: Inst) -> &mut Op {
        &mut self.ops[inst.index()]
    }

    pub(super) fn phis(&self, block: Block) -> Vec<Inst> {
        let is_phi = |&inst: &Inst| self.kind(inst) == InstKind::Phi;
        self.insts(block).take_while(is_phi).collect()
    }

    /// Those of `items`, one for each operand of `inst`, that the analysis sees.
    fn shown<T: Copy>(&self, inst: Inst, items: &[T]) -> impl Iterator<Item = T> {
        let sources = &self.ops[inst.index()].sources;
        let is_twin = move |at| sources.get(at).is_some_and(|it| sources[..at].contains(it));
        let items = items.iter().enumerate();
        items.filter_map(move |(at, &it)| (!self.merges_entries || !is_twin(at)).then_some(it))
    }

    /// The last instruction of `block`.
    pub fn terminator(&self, block: Block) -> Inst {
        let insts = &self.blocks[block.index()].insts;
        *insts.last().expect("every block has one")
    }

    pub(super) fn new_value(&mut self, rule: Rule) -> Value {
        let value = self.free_values.pop().unwrap_or_else(|| {
            self.rules.push(rule);
            Value::new(self.rules.len() - 1)
        });
        self.rules[value.index()] = rule;
        value
    }

    /// Adds an argument or a constant.
    pub fn add_input(&mut self, rule: Rule) -> Value {
        let value = self.new_value(rule);
        self.inputs.push(value);
        self.edits.push(Edit::InputAdded(value));
        value
    }

    fn insert(&mut self, block: Block, position: usize, kind: InstKind) -> Inst {
        let op = Op {
            block: Some(block),
            kind,
            branch_rule: Rule::Operands,
            operands: Vec::new(),
            sources: Vec::new(),
            outputs: Vec::new(),
            meaning: None,
        };
        let inst = self.free_insts.pop().unwrap_or(Inst::new(self.ops.len()));
        match self.ops.get_mut(inst.index()) {
            Some(old) => *old = op,
            None => self.ops.push(op),
        }
        self.blocks[block.index()].insts.insert(position, inst);
        inst
    }

    /// Adds an instruction at `position` of `block`, with an output for each of `rules`.
    pub fn add_inst(
        &mut self,
        (block, position): (Block, usize),
        kind: InstKind,
        operands: &[Value],
        rules: &[Rule],
    ) -> Inst {
        let inst = self.insert(block, position, kind);
        self.op(inst).operands = operands.to_vec();
        self.op(inst).outputs = rules.iter().map(|&it| self.new_value(it)).collect();
        self.note_outputs(inst);
        self.tell(inst, Edit::InstAdded { inst, block });
        inst
    }

    pub(super) fn note_outputs(&mut self, inst: Inst) {
        self.definitions.resize(self.rules.len(), inst);
        (self.ops[inst.index()].outputs.iter()).for_each(|it| self.definitions[it.index()] = inst);
    }

    /// The block of `inst`, if that is a phi which stands for a parameter.
    fn parameter_block(&self, inst: Inst) -> Option<Block> {
        let op = &self.ops[inst.index()];
        (op.block).filter(|_| self.has_parameters && op.kind == InstKind::Phi)
    }

    /// Tells of an `edit` of `inst`.
    pub(super) fn tell(&mut self, inst: Inst, edit: Edit) {
        let block = self.parameter_block(inst);
        self.edits.push(block.map_or(edit, Edit::ParametersChanged));
    }

    /// Tells that `inst` has other operands.
    pub(super) fn tell_operands(&mut self, inst: Inst) {
        if self.parameter_block(inst).is_none() {
            return self.edits.push(Edit::InstChanged(inst));
        }
        for source in self.ops[inst.index()].sources.clone() {
            self.edits.push(Edit::InstChanged(self.terminator(source)));
        }
    }

    /// Adds a phi with these entries at the start of `block`.
    pub fn add_phi(&mut self, block: Block, entries: &[(Block, Value)]) -> Inst {
        let phi = self.add_inst((block, 0), InstKind::Phi, &[], &[Rule::Operands]);
        (self.op(phi).sources, self.op(phi).operands) = entries.iter().copied().unzip();
        phi
    }

    /// Erases an instruction whose outputs are not used.
    pub fn erase(&mut self, inst: Inst) {
        self.tell(inst, Edit::InstErased(inst));
        self.op(inst).meaning = None;
        let block = self.op(inst).block.take().expect("it is in a block");
        self.blocks[block.index()].insts.retain(|&it| it != inst);
        self.op(inst).operands.clear();
        let outputs = std::mem::take(&mut self.op(inst).outputs);
        self.free_values.extend(outputs);
        self.free_insts.push(inst);
    }

    /// Gives `inst` other operands. Those of a phi stay with their blocks.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.op(inst).operands = operands.to_vec();
        self.tell_operands(inst);
    }

    /// Has `users` read `new` where they read `old`.
    pub fn replace_uses(&mut self, old: Value, new: Value, users: &[Inst]) {
        for &user in users {
            let operands = self.op(user).operands.iter_mut();
            operands.filter(|it| **it == old).for_each(|it| *it = new);
        }
        self.edits.push(Edit::UsesReplaced(old));
    }

    /// Adds a block that returns. The edge that is added to it tells of it.
    pub fn add_block(&mut self) -> Block {
        let block = Block::new(self.blocks.len());
        self.blocks.push(BasicBlock::default());
        self.insert(block, 0, InstKind::Terminator);
        block
    }

    /// Moves the instructions from `position` on into a new block.
    pub fn split_block(&mut self, block: Block, position: usize) -> Block {
        let (new, old) = (
            Block::new(self.blocks.len()),
            &mut self.blocks[block.index()],
        );
        let end = BasicBlock {
            insts: old.insts.split_off(position),
            successors: std::mem::replace(&mut old.successors, vec![new]),
        };
        (end.insts.iter()).for_each(|&inst| self.op(inst).block = Some(new));
        self.blocks.push(end);
        self.insert(block, position, InstKind::Terminator);
        for target in self.blocks[new.index()].successors.clone() {
            for phi in self.phis(target) {
                let sources = self.op(phi).sources.iter_mut();
                sources.filter(|it| **it == block).for_each(|it| *it = new);
            }
        }
        self.edits.push(Edit::BlockSplit { block, new });
        new
    }

    /// Puts a new block on the edge at `position` among those of `from`.
    pub fn split_edge(&mut self, from: Block, position: usize) -> Block {
        let new = self.add_block();
        let to = std::mem::replace(&mut self.blocks[from.index()].successors[position], new);
        self.blocks[new.index()].successors.push(to);
        for phi in self.phis(to) {
            if let Some(source) = self.op(phi).sources.iter_mut().find(|it| **it == from) {
                *source = new;
            }
        }
        self.edits.push(Edit::EdgeSplit { from, to, new });
        new
    }

    /// Adds an edge at `position` among those of `from`. `values` has one for each phi of `to`.
    pub fn add_edge(&mut self, (from, position): (Block, usize), to: Block, values: &[Value]) {
        self.blocks[from.index()].successors.insert(position, to);
        for (phi, &value) in self.phis(to).into_iter().zip(values) {
            let op = self.op(phi);
            let twin = op.sources.iter().position(|&it| it == from);
            op.operands.push(twin.map_or(value, |it| op.operands[it]));
            op.sources.push(from);
        }
        self.edits.push(Edit::EdgeAdded { from, to });
    }

    /// Removes the edge at `position` among those of `from`, with its phis' entries.
    pub fn remove_edge(&mut self, from: Block, position: usize) {
        let to = self.blocks[from.index()].successors.remove(position);
        for phi in self.phis(to) {
            let op = self.op(phi);
            if let Some(entry) = op.sources.iter().position(|&it| it == from) {
                op.sources.remove(entry);
                op.operands.remove(entry);
            }
        }
        self.edits.push(Edit::EdgeRemoved { from, to });
    }
}

impl Graph for Editable {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.blocks[block.index()].successors.iter().copied()
    }
}

impl Function for Editable {
    fn num_insts(&self) -> usize {
        self.ops.len()
    }

    fn num_values(&self) -> usize {
        self.rules.len()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.blocks[block.index()].insts.iter().copied()
    }

    fn kind(&self, inst: Inst) -> InstKind {
        let op = &self.ops[inst.index()];
        assert!(op.block.is_some(), "{inst:?} was erased");
        op.kind
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.shown(inst, &self.ops[inst.index()].operands)
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.shown(phi, &self.ops[phi.index()].sources)
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.ops[inst.index()].outputs.iter().copied()
    }

    fn rule(&self, value: Value) -> Rule {
        self.rules[value.index()]
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.ops[terminator.index()].branch_rule
    }

    /// What is always uniform is so only within a subgroup.
    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        match self.rule(value) {
            Rule::AlwaysUniform if scope > Scope::Subgroup => Rule::Operands,
            rule => rule,
        }
    }

    fn branch_rule_within(&self, terminator: Inst, _: Scope) -> Rule {
        self.branch_rule(terminator)
    }

    fn is_verified(&self) -> bool {
        self.is_verified
    }

    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        let mut shuffle = Exchange::default();
        (shuffle.data, shuffle.one_source_within) = (Some(0), Some(Scope::Subgroup));
        let ops = self.ops.iter().take_while(|_| self.has_exchanges).zip(0..);
        let shuffles = ops.filter(|(op, _)| op.kind == InstKind::Opaque && op.operands.len() == 2);
        (shuffles.map(move |(_, inst)| (Inst::new(inst), shuffle))).chain(self.shuffles())
    }

    fn convergence_tokens(&self) -> &[(Inst, Value)] {
        &self.tokens
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        self.setting.map(|_| self as _)
    }

    /// Like a shuffle: uniform if any operand is.
    fn is_custom_divergent(&self, _: Inst, _: Option<Value>, operands: &[bool]) -> bool {
        !operands.is_empty() && operands.iter().all(|&it| it)
    }
}

impl fmt::Display for Editable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let defined = |it: &Value| match self.rule(*it) {
            Rule::Operands => format!("v{} ", it.index()),
            rule => format!("v{}:{rule:?} ", it.index()),
        };
        let inputs: String = self.inputs.iter().map(defined).collect();
        writeln!(f, "entry b{}, inputs {inputs}", self.entry.index())?;
        if let Some(setting) = self.setting {
            writeln!(f, "{setting:?}, constants {:?}", self.constants)?;
        }
        for (block, data) in self.blocks.iter().enumerate() {
            writeln!(f, "b{block}:")?;
            for inst in &data.insts {
                let op = &self.ops[inst.index()];
                let outputs: String = op.outputs.iter().map(defined).collect();
                write!(f, "  i{}: {outputs}= {:?}", inst.index(), op.kind)?;
                op.meaning.map_or(Ok(()), |it| write!(f, " {it:?}"))?;
                for (position, value) in op.operands.iter().enumerate() {
                    write!(f, " v{}", value.index())?;
                    if let Some(source) = op.sources.get(position) {
                        write!(f, "@b{}", source.index())?;
                    }
                }
                if op.branch_rule != Rule::Operands {
                    write!(f, " {:?}", op.branch_rule)?;
                }
                if Some(inst) == data.insts.last() {
                    (data.successors.iter()).try_for_each(|it| write!(f, " -> b{}", it.index()))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
