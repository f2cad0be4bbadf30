//! An [`Editable`] whose blocks take parameters in place of its phis.

use wavelens_core::{
    Block, BlockParameters, Exchange, Function, Graph, Inst, InstKind, Meanings, Rule, Scope,
    Value, WithPhis,
};

use super::Editable;

/// Hides the phis of a function that [has parameters](Editable::has_parameters).
#[derive(Clone, Debug)]
pub struct Parameters(pub Editable);

impl Graph for Parameters {
    fn num_blocks(&self) -> usize {
        self.0.num_blocks()
    }

    fn entry(&self) -> Block {
        self.0.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.successors(block)
    }
}

impl Function for Parameters {
    fn num_insts(&self) -> usize {
        self.0.num_insts()
    }

    fn num_values(&self) -> usize {
        self.0.num_values()
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        (self.0.insts(block)).skip_while(|&it| self.0.kind(it) == InstKind::Phi)
    }

    fn kind(&self, inst: Inst) -> InstKind {
        self.0.kind(inst)
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.0.operands(inst)
    }

    fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> {
        std::iter::empty()
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.0.outputs(inst)
    }

    fn rule(&self, value: Value) -> Rule {
        self.0.rule(value)
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        self.0.branch_rule(terminator)
    }

    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        self.0.rule_within(value, scope)
    }

    fn is_verified(&self) -> bool {
        self.0.is_verified
    }

    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        self.0.exchanges()
    }

    fn convergence_tokens(&self) -> &[(Inst, Value)] {
        self.0.convergence_tokens()
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        self.0.meanings()
    }
}

impl Parameters {
    fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        (self.0.insts(block)).take_while(|&it| self.0.kind(it) == InstKind::Phi)
    }
}

impl BlockParameters for Parameters {
    fn block_parameters(&self, block: Block) -> impl Iterator<Item = Value> {
        self.phis(block).flat_map(|it| self.0.outputs(it))
    }

    fn edge_arguments(&self, block: Block, edge: usize) -> impl Iterator<Item = Value> {
        let target = self.0.blocks[block.index()].successors[edge];
        (self.phis(target)).filter_map(move |phi| entry(&self.0, phi, block))
    }
}

fn entry(function: &impl Function, phi: Inst, source: Block) -> Option<Value> {
    let mut entries = function.incoming_blocks(phi).zip(function.operands(phi));
    entries.find(|it| it.0 == source).map(|it| it.1)
}

/// Whether `edited` has the edges and the phis of a new wrapper, but for their numbers and order.
pub(super) fn is_up_to_date(edited: &WithPhis<Parameters>) -> bool {
    let outline = |it: &WithPhis<Parameters>| {
        let count = it.inner().num_blocks();
        let phis = |block| (it.insts(block)).take_while(|&phi| it.kind(phi) == InstKind::Phi);
        let edge = |from, next: Block| {
            let (source, to) = match next.index() < count {
                true => (from, Some(next)),
                false => (next, it.successors(next).next()),
            };
            let passed = |phi| {
                (
                    it.outputs(phi).next(),
                    entry(it, phi, source),
                    it.operands(phi).count(),
                )
            };
            (
                source == from,
                to,
                Vec::from_iter(to.into_iter().flat_map(phis).map(passed)),
            )
        };
        let blocks = || (0..it.num_blocks()).map(Block::new);
        let own = blocks().take(count).map(|from| {
            let edges = it.successors(from).map(|next| edge(from, next));
            (phis(from).count(), Vec::from_iter(edges))
        });
        (
            Vec::from_iter(own),
            blocks().flat_map(|from| it.successors(from)).count(),
        )
    };
    outline(edited) == outline(&WithPhis::new(edited.inner().clone()))
}
