//! A function as the analysis sees it: its body together with its target's rules.

use std::sync::OnceLock;

use wavelens_core::{
    Block, Exchange, Graph, Inst, InstKind, Meanings, Needs, Origin, Precision, Rule, Scope, Value,
};
use wavelens_targets::{Effect, Reach, Target};

use crate::body::{Body, Operand};
use crate::debug::DebugInfo;

use crate::meaning::Setting;
use crate::rules::Classes;

/// A function that is ready to be analysed. [`Rules::apply`](crate::Rules::apply) makes one.
pub struct Subject<'m> {
    pub(crate) body: Body<'m>,
    pub(crate) classes: Classes,
    pub(crate) setting: Option<Setting>,
    pub(crate) is_only_for_llvm: bool,
    pub(crate) debug: DebugInfo,
    pub(crate) needs: OnceLock<Box<Needs>>,
}

impl<'m> Subject<'m> {
    /// The function's body.
    pub fn body(&self) -> &Body<'m> {
        &self.body
    }

    /// What each lane offers to `call`, if that is one of an intrinsic or a built-in of `target` that
    /// passes data between lanes.
    pub fn exchanged_data(&self, call: Inst, target: &Target) -> Option<Operand<'_>> {
        let call = self.body.instruction(call);
        let name = call.library_callee()?;
        let Effect::Exchange(lanes) = target.effect(str::from_utf8(&name).ok()?)? else {
            return None;
        };
        call.arguments().nth(lanes.data())
    }

    /// What it needs in any context. Only the checks ask.
    pub(crate) fn own_needs(&self) -> &Needs {
        self.needs
            .get_or_init(|| Box::new(crate::demands::needs(self, &())))
    }

    /// Takes it as known that `value`, a parameter or a result, is uniform within `scope` where it
    /// is defined.
    pub fn assume_uniform(&mut self, value: Value, scope: Scope) {
        if scope >= Scope::Subgroup {
            self.classes.rules[value.index()] = Rule::AlwaysUniform;
        }
        if let Some(reach) = self.classes.extras.reaches.get_mut(value.index()) {
            *reach = reach.and_always(scope);
        }
    }

    /// Makes `value`, a parameter or the result of a call, a source of divergence in every scope.
    pub fn assume_divergent(&mut self, value: Value) {
        self.classes.rules[value.index()] = Rule::NeverUniform;
        let extras = &mut self.classes.extras;
        if let Some(reach) = extras.reaches.get_mut(value.index()) {
            *reach = Reach::NONE;
        }
        let inst = self.body.defining_inst(value);
        extras.refinable.retain(|&it| Some(it) != inst);
        let first = extras.exchanges.partition_point(|it| Some(it.0) < inst);
        let later = extras.exchanges[first..].iter_mut();
        for (_, exchange) in later.take_while(|it| Some(it.0) == inst) {
            *exchange = Exchange::default();
        }
    }
}

impl Graph for Subject<'_> {
    fn num_blocks(&self) -> usize {
        self.body.num_blocks()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.body.successors(block)
    }
}

impl wavelens_core::Function for Subject<'_> {
    fn num_insts(&self) -> usize {
        self.body.num_insts()
    }

    fn num_values(&self) -> usize {
        self.body.num_values()
    }

    #[inline]
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let indices = self.body.blocks[block.index()].insts.clone();
        indices.map(|index| Inst::new(index as usize))
    }

    #[inline]
    fn kind(&self, inst: Inst) -> InstKind {
        self.classes.kinds[inst.index()]
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let operands = self.body.instruction(inst).operand_data().iter();
        operands.filter_map(|operand| operand.value())
    }

    #[inline]
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.body.instruction(phi).labels()
    }

    /// LLVM gives a verdict to a store too, so every instruction but a plain terminator has one.
    #[inline]
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let inst = self.body.instruction(inst);
        let has_value = inst.has_result() || !inst.opcode().is_terminator();
        has_value.then(|| inst.value()).into_iter()
    }

    #[inline]
    fn rule(&self, value: Value) -> Rule {
        self.classes.rules[value.index()]
    }

    #[inline]
    fn branch_rule(&self, terminator: Inst) -> Rule {
        let own = self.classes.branch_rules.get(&terminator).copied();
        own.unwrap_or_else(|| self.rule(self.body.instruction(terminator).value()))
    }

    /// The reader has checked it, unless it was told not to.
    fn is_verified(&self) -> bool {
        true
    }

    fn has_rules_for(&self, precision: Precision) -> bool {
        precision == Precision::Llvm || !self.is_only_for_llvm
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        self.setting.as_ref().map(|_| self as _)
    }

    #[inline]
    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        self.classes.rule_within(value, scope)
    }

    #[inline]
    fn branch_rule_within(&self, terminator: Inst, scope: Scope) -> Rule {
        match scope {
            Scope::Quad | Scope::Subgroup => self.branch_rule(terminator),
            _ => self.rule_within(self.body.instruction(terminator).value(), scope),
        }
    }

    fn origin(&self, value: Value) -> Option<Origin> {
        if self.classes.extras.read_in_turns.contains(&value) {
            return Some(Origin::IndependentLanes);
        }
        crate::meaning::origin::origin(self.body.instruction(self.body.defining_inst(value)?))
    }

    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        self.classes.extras.exchanges.iter().copied()
    }

    fn convergence_tokens(&self) -> &[(Inst, Value)] {
        &self.classes.extras.tokens
    }

    fn is_custom_divergent(&self, _: Inst, _: Option<Value>, divergent_operands: &[bool]) -> bool {
        crate::rules::is_custom_divergent(divergent_operands)
    }
}
