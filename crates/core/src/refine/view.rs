//! A function and its additions, as one function for the engine.

use super::rewrite::{Additions, Derivation};
use crate::{Block, Function, Graph, Inst, InstKind, Rule, Scope, Value};

pub(super) struct View<'a, F> {
    pub function: &'a F,
    pub additions: &'a Additions,
    pub scope: Scope,
}

/// One of two iterators.
enum Either<A, B> {
    Original(A),
    Added(B),
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Either<A, B> {
    type Item = A::Item;

    #[inline]
    fn next(&mut self) -> Option<A::Item> {
        match self {
            Self::Original(items) => items.next(),
            Self::Added(items) => items.next(),
        }
    }
}

impl<F: Function> View<'_, F> {
    #[inline]
    fn is_redefined(&self, value: Value) -> bool {
        self.additions.redefined[value.0].contains(self.scope)
    }

    #[inline]
    fn rule_of_part(&self, whole: Value) -> Rule {
        match self.function.rule(whole) {
            Rule::AlwaysUniform => Rule::AlwaysUniform,
            _ => Rule::Operands,
        }
    }
}

impl<F: Function> Graph for View<'_, F> {
    fn num_blocks(&self) -> usize {
        self.function.num_blocks()
    }

    fn entry(&self) -> Block {
        self.function.entry()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.function.successors(block)
    }
}

impl<F: Function> Function for View<'_, F> {
    fn num_insts(&self) -> usize {
        self.additions.first_inst as usize + self.additions.insts.len()
    }

    fn num_values(&self) -> usize {
        self.additions.first_value as usize + self.additions.values.len()
    }

    #[inline]
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.additions.order[block.0].iter().map(|&inst| Inst(inst))
    }

    #[inline]
    fn kind(&self, inst: Inst) -> InstKind {
        match self.additions.get(inst) {
            Some(added) => added.kind,
            None => self.function.kind(inst),
        }
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        match self.additions.get(inst) {
            Some(added) => Either::Added(self.additions.entries(added).iter().map(|it| it.0)),
            None => Either::Original(self.function.operands(inst)),
        }
    }

    #[inline]
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        match self.additions.get(phi) {
            Some(added) => {
                Either::Added(self.additions.entries(added).iter().map(|it| Block(it.1)))
            }
            None => Either::Original(self.function.incoming_blocks(phi)),
        }
    }

    /// An instruction whose output is redefined stays as a user, so that its uses get verdicts.
    #[inline]
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        match self.additions.get(inst) {
            Some(added) => {
                let output = added.output;
                let defines = output.0 >= self.additions.first_value || self.is_redefined(output);
                Either::Added(defines.then_some(output).into_iter())
            }
            None => {
                let outputs = self.function.outputs(inst);
                Either::Original(outputs.filter(|&output| !self.is_redefined(output)))
            }
        }
    }

    #[inline]
    fn rule(&self, mut value: Value) -> Rule {
        while let Some(index) = value.0.checked_sub(self.additions.first_value) {
            match self.additions.values[index] {
                Derivation::Fixed(rule) => return rule,
                Derivation::PieceOfInput(input) => value = input,
                Derivation::PartOf(whole) => return self.rule_of_part(whole),
                Derivation::SharedIn(scope) if Some(self.scope) <= scope => return Rule::Operands,
                Derivation::SharedIn(_) => return Rule::NeverUniform,
            }
        }
        match self.is_redefined(value) {
            true => self.rule_of_part(value),
            false => self.function.rule(value),
        }
    }

    #[inline]
    fn branch_rule(&self, terminator: Inst) -> Rule {
        match self.additions.get(terminator) {
            Some(_) => Rule::AlwaysUniform,
            None => self.function.branch_rule(terminator),
        }
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, operands: &[bool]) -> bool {
        self.function.is_custom_divergent(inst, output, operands)
    }
}
