//! A client's function under the rules of one scope.

use super::mirror::Use;
use crate::support::{NONE, Table};
use crate::{Block, Function, Graph, Inst, InstKind, Options, Precision, Rule, Value};

/// What the engine sees in [`analyze`](crate::analyze), unless the function is refined.
pub(super) struct Scoped<'a, F> {
    pub client: &'a F,
    pub options: Options,
    /// Whether `analyze` would run the engine on the client's function in place.
    pub is_in_place: bool,
    /// For each value, the rule that counts in place of the client's.
    pub rules: Option<&'a Table<Rule>>,
}

impl<'a, F: Function> Scoped<'a, F> {
    pub fn new(client: &'a F, options: Options) -> Self {
        Self {
            client,
            options,
            is_in_place: options == Options::from(Precision::Llvm),
            rules: None,
        }
    }

    pub fn can_follow_edits(&self) -> bool {
        self.client.keeps_numbers() && self.client.search_budget().is_none()
    }

    pub fn is_full(&self) -> bool {
        self.options.precision == Precision::Full
    }

    /// Whether `analyze` does more than run the engine on the function's own rules.
    pub fn is_refined(&self) -> bool {
        let client = self.client;
        let is_described = || client.meanings().is_some() || client.exchanges().next().is_some();
        (self.is_full() && is_described())
            || !(self.is_in_place || client.convergence_tokens().is_empty())
    }

    /// The operands of `inst`, which is of this `kind`.
    pub fn uses(&self, inst: Inst, kind: InstKind) -> impl Iterator<Item = Use> {
        let mut sources = (kind == InstKind::Phi).then(|| self.incoming_blocks(inst));
        self.operands(inst).map(move |value| {
            let source = sources.as_mut().and_then(Iterator::next);
            Use::new(inst.0, value.0, source.map_or(NONE, |it| it.0))
        })
    }

    /// Whether `block` has no phis and reads no value.
    pub fn is_bare(&self, block: u32) -> bool {
        let is_bare = |it| self.kind(it) != InstKind::Phi && self.operands(it).count() == 0;
        (block as usize) < self.num_blocks() && self.insts(Block(block)).all(is_bare)
    }

    pub fn phis(&self, block: u32) -> impl Iterator<Item = Inst> {
        (self.insts(Block(block))).take_while(|&it| self.kind(it) == InstKind::Phi)
    }
}

impl<F: Function> Graph for Scoped<'_, F> {
    fn num_blocks(&self) -> usize {
        self.client.num_blocks()
    }

    fn entry(&self) -> Block {
        self.client.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.client.successors(block)
    }
}

impl<F: Function> Function for Scoped<'_, F> {
    fn num_insts(&self) -> usize {
        self.client.num_insts()
    }

    fn num_values(&self) -> usize {
        self.client.num_values()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.client.insts(block)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.client.kind(inst)
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.client.operands(inst)
    }

    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.client.incoming_blocks(phi)
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.client.outputs(inst)
    }

    fn rule(&self, value: Value) -> Rule {
        match self.rules {
            Some(rules) => rules[value.0],
            None if self.is_in_place => self.client.rule(value),
            None => self.client.rule_within(value, self.options.scope),
        }
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        match self.is_in_place {
            true => self.client.branch_rule(terminator),
            false => (self.client).branch_rule_within(terminator, self.options.scope),
        }
    }

    fn search_budget(&self) -> Option<u64> {
        self.client.search_budget()
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        self.client.is_custom_divergent(inst, output, operands)
    }
}
