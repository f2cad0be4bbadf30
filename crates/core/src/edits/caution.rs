//! The rules that a refined function's verdicts follow from its first edit on.
//!
//! The refinements are neither local nor monotone: a store changes what distant loads are, and a new fact can cost
//! a fresh run a proof that the edit has not touched. So an update keeps none of their gains. It solves *cautious
//! rules*, which are the client's own, except where a refinement may find more divergence than those.

use super::Scoped;
use super::mirror::{Mirror, Queued};
use super::update::{Result, Update};
use crate::graph::ControlFlow;
use crate::support::{NONE, Table};
use crate::{
    Block, Function, Graph, Inst, InstKind, Meanings, Role, Rule, Scope, Uniformity, Value, engine,
};

/// What the cautious rules ask of a function as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Setting {
    has_meanings: bool,
    /// `None` unless locks matter.
    starts_threads: Option<bool>,
}

impl<'a, F: Function> Scoped<'a, F> {
    /// The meanings that `analyze` asks.
    fn refining(&self) -> Option<&'a dyn Meanings> {
        self.client.meanings().filter(|_| self.is_full())
    }

    /// The same, if threads of the scope can take a lock in turns.
    fn locking(&self) -> Option<&'a dyn Meanings> {
        (self.refining())
            .filter(|it| self.options.scope > Scope::Subgroup || it.has_independent_lanes())
    }

    pub fn setting(&self) -> Setting {
        Setting {
            has_meanings: self.refining().is_some(),
            starts_threads: self.locking().map(|it| it.starts_threads()),
        }
    }

    fn may_order_threads(&self, inst: Inst) -> bool {
        may_access_memory(self.kind(inst))
            && self.locking().is_some_and(|it| it.may_order_threads(inst))
    }

    /// The cautious rule for an output of `inst` whose own rule is `own`.
    pub fn cautious_rule(&self, inst: Inst, own: Rule, may_hold_lock: bool) -> Rule {
        let is_freeze =
            || (self.refining()).is_some_and(|it| it.freezes().binary_search(&inst).is_ok());
        let has_token = || {
            let tokens = self.client.convergence_tokens();
            tokens.binary_search_by_key(&inst, |it| it.0).is_ok()
        };
        match own {
            // A divergent address makes each load from the slot divergent, even one that follows its operands.
            _ if self
                .refining()
                .is_some_and(|it| it.role(inst) == Role::Slot) =>
            {
                Rule::NeverUniform
            }
            Rule::Operands if is_freeze() => Rule::NeverUniform,
            Rule::Operands if may_hold_lock && may_access_memory(self.kind(inst)) => {
                Rule::NeverUniform
            }
            _ if may_hold_lock && self.may_order_threads(inst) => Rule::NeverUniform,
            Rule::AlwaysUniform if has_token() => Rule::Operands,
            _ => own,
        }
    }
}

fn may_access_memory(kind: InstKind) -> bool {
    !matches!(kind, InstKind::Pure | InstKind::Phi)
}

impl Mirror {
    /// The solution of the cautious rules, and `refined` to answer until the first edit.
    pub fn cautious<F: Function>(function: &Scoped<'_, F>, refined: Uniformity<'static>) -> Self {
        let insts = || (0..function.num_blocks()).flat_map(|it| function.insts(Block::new(it)));
        let may_hold_lock = function.locking().is_some_and(|it| {
            !it.starts_threads() || insts().any(|inst| function.may_order_threads(inst))
        });
        let values = (0..function.num_values()).map(Value::new);
        let mut rules: Table<_> = values.map(|it| function.rule(it)).collect();
        for inst in insts() {
            for output in function.outputs(inst) {
                rules[output.0] = function.cautious_rule(inst, rules[output.0], may_hold_lock);
            }
        }
        for variable in function
            .refining()
            .map_or_else(Vec::new, |it| it.variables_at_entry())
        {
            rules[variable.address.0] = Rule::NeverUniform;
        }
        let cautious = Scoped {
            rules: Some(&rules),
            ..*function
        };
        let flow = ControlFlow::new(function);
        let (plain, details) = engine::run_in_detail(&cautious, &flow, function.options.precision);
        Self {
            cautious_in: Some(function.setting()),
            may_hold_lock,
            refined: Some(refined),
            ..Self::with_flow((&cautious, &flow), &plain, Some(&details))
        }
    }
}

impl<F: Function> Update<'_, F> {
    /// Any edit may take from what the refinements find, or add to it.
    pub fn drop_refinements(&mut self) -> Result {
        if self.mirror.cautious_in.is_some() {
            self.mirror.refined = None;
            self.give_up_exactness()?;
        }
        Ok(())
    }

    /// If `inst` is the first that may take a lock, every load has to be read again.
    pub fn heed_lock(&mut self, inst: Inst) -> Result {
        if self.mirror.may_hold_lock || !self.function.may_order_threads(inst) {
            return Ok(());
        }
        self.mirror.may_hold_lock = true;
        self.spend(self.mirror.insts.len() / 16)?;
        for inst in 0..self.mirror.insts.count() {
            let data = &self.mirror.insts[inst];
            if may_access_memory(data.kind) && data.first_output != NONE {
                self.enqueue(inst, Queued::UNREAD);
            }
        }
        Ok(())
    }
}
