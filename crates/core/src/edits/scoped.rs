//! A client's function under the rules of one scope.

use super::mirror::Use;
use super::pins::RuleTable;
use crate::support::NONE;
use crate::{
    Block, Function, Graph, Inst, InstKind, Meanings, Options, Precision, Rule, Scope, Value,
};

/// What the engine sees in [`analyze`](crate::analyze), unless the function is refined.
pub(super) struct Scoped<'a, F> {
    pub client: &'a F,
    pub options: Options,
    /// Whether `analyze` would run the engine on the client's function in place.
    pub is_in_place: bool,
    /// The rules that count in place of the client's.
    pub rules: Option<&'a RuleTable>,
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

    /// The meanings that `analyze` asks.
    pub fn refining(&self) -> Option<&'a dyn Meanings> {
        self.client.meanings().filter(|_| self.is_full())
    }

    /// Whether threads of the scope can take a lock in turns.
    pub fn heeds_locks(&self) -> bool {
        (self.refining())
            .is_some_and(|it| self.options.scope > Scope::Subgroup || it.has_independent_lanes())
    }

    /// Whether `inst` may have a memory event that bears on others.
    pub fn may_order_threads(&self, inst: Inst) -> bool {
        !matches!(self.kind(inst), InstKind::Pure | InstKind::Phi)
            && self.refining().is_some_and(|it| it.may_order_threads(inst))
    }

    /// A rule for an output of `inst` that is at least as divergent as any refinement makes `own`.
    pub fn cautious_rule(&self, inst: Inst, own: Rule, may_hold_lock: bool) -> Rule {
        let is_freeze =
            || (self.refining()).is_some_and(|it| it.freezes().binary_search(&inst).is_ok());
        let may_load = || !matches!(self.kind(inst), InstKind::Pure | InstKind::Phi);
        let tokens = self.client.convergence_tokens();
        match own {
            Rule::Operands if is_freeze() || (may_hold_lock && may_load()) => Rule::NeverUniform,
            _ if may_hold_lock && self.may_order_threads(inst) => Rule::NeverUniform,
            Rule::AlwaysUniform if tokens.binary_search_by_key(&inst, |it| it.0).is_ok() => {
                Rule::Operands
            }
            _ => own,
        }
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
            Some(rules) => rules.values[value.0],
            None if self.is_in_place => self.client.rule(value),
            None => self.client.rule_within(value, self.options.scope),
        }
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        match self.rules {
            Some(rules) => rules.branches[terminator.0],
            None if self.is_in_place => self.client.branch_rule(terminator),
            None => (self.client).branch_rule_within(terminator, self.options.scope),
        }
    }

    fn search_budget(&self) -> Option<u64> {
        self.client.search_budget()
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        self.client.is_custom_divergent(inst, output, operands)
    }
}
