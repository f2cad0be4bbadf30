//! The rules of full precision: scopes, built-ins, cross-lane operations and direct calls.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use wavelens_core::{Copying, Exchange, Func, Inst, InstKind, Refined, Rule, Scope, Value};
use wavelens_targets::{Behavior, CallSite, Effect, Lanes, Reach, Target};

use super::attributes::has_uniform_groups;
use super::calls::Callee;

use super::events::{copied_from, is_plain_copy, is_plain_load};
use super::shuffles::Shuffle;
use super::{Classes, Classifier};
use crate::body::{Instruction, Operand, OperandKind};
use crate::meaning::{DIMENSIONS, is_on_stack};
use crate::module::{Function, Module};
use crate::opcode::Opcode;
use crate::openmp::starts_spmd_kernel;
use crate::types::Shape;

const EXIT: &str = "llvm.nvvm.exit";

/// What only full precision asks of a function. Empty at LLVM's.
#[derive(Default)]
pub(crate) struct Extras {
    /// For each parameter and instruction.
    pub reaches: Vec<Reach>,
    /// In the order of the instructions.
    pub exchanges: Vec<(Inst, Exchange)>,
    pub calls: Vec<(Inst, Func)>,
    /// The results of unseen code that promises to add no divergence, in ascending order. It may
    /// still read the lanes of other quads.
    unseen: Vec<Value>,
    /// Each `memcpy` and `memmove` in order, with the reach of a load from its source.
    pub(super) copies: Vec<(Inst, Reach)>,
    pub freezes: Vec<Inst>,
    pub(super) shuffles: Vec<Shuffle>,
    /// Whether it is a kernel in which no call can end a thread. Only set if there are shuffles.
    pub(super) ends_only_by_return: bool,
    /// Each call with a convergence token, in order.
    pub tokens: Vec<(Inst, Value)>,
    /// The loads that are divergent only because lanes need not run them at the same time.
    pub read_in_turns: FxHashSet<Value>,
    /// The instructions that gain by what the core finds out about their operands, in order.
    pub refinable: Vec<Inst>,
    /// Whether some instruction changes which lanes are active, and whether a call may end some.
    changes_lanes: bool,
    may_end_lanes: bool,
}

impl Extras {
    /// What is left of `exchange` among the other instructions of its function.
    fn weaken(&self, mut exchange: Exchange) -> Exchange {
        // After a change of lanes, one that the control flow leaves out may offer data, or one that
        // it keeps may not. Nor does it show the lanes that a callee ends.
        if self.changes_lanes || self.may_end_lanes && exchange.copying == Copying::WhenTogether {
            exchange.copying = Copying::Never;
        }
        exchange
    }

    /// The widest scope whose threads all read the same, if they copy from one address.
    pub fn scope_of_copy(&self, copy: Inst) -> Option<Scope> {
        let position = self.copies.binary_search_by_key(&copy, |it| it.0).ok()?;
        let mut scopes = Scope::ALL.iter().copied().rev();
        scopes.find(|&scope| self.copies[position].1.rule(scope) == Rule::Operands)
    }
}

/// What a call of `function` is known to do without a look at any body.
pub(super) fn effect(target: &Target, function: Function<'_>) -> Option<Effect> {
    if function.is_definition() {
        return None;
    }
    effect_of_name(target, function.module, &function.name())
}

fn effect_of_name(target: &Target, module: &Module<'_>, name: &[u8]) -> Option<Effect> {
    let effect = target.effect(str::from_utf8(name).ok()?);
    effect.filter(|_| module.reserves(name))
}

/// Where the argument of `call` at `index` stands among the operands that have values, which are
/// all that the analysis sees. The inner `None` is for a constant.
pub(super) fn position_among_values(call: Instruction<'_>, index: usize) -> Option<Option<usize>> {
    let has_value = |operand: &Operand<'_>| operand.value().is_some();
    let before = || call.arguments().take(index).filter(has_value).count();
    Some(has_value(&call.arguments().nth(index)?).then(before))
}

impl Classes {
    #[inline]
    pub fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        let own = self.rules[value.index()];
        if scope == Scope::Subgroup || own == Rule::Undefined {
            return own;
        }
        let reach = match self.extras.reaches.get(value.index()) {
            Some(&reach) => reach,
            None if self.extras.reaches.is_empty() => Reach::NONE,
            // One of the phis' constants.
            None => Reach::follows(Scope::Dispatch),
        };
        match scope {
            Scope::Quad if self.extras.unseen.binary_search(&value).is_ok() => reach.rule(scope),
            Scope::Quad => better(own, reach.rule(scope)),
            _ => reach.rule(scope),
        }
    }
}

/// Both rules hold, so the one that promises more can be taken.
fn better(own: Rule, other: Rule) -> Rule {
    match (own, other) {
        (Rule::NeverUniform, _) | (_, Rule::AlwaysUniform) => other,
        _ => own,
    }
}

impl Classifier<'_> {
    /// Improves on LLVM's rules for the parameters and instructions, which `classes` must hold.
    pub(super) fn improve(&self, classes: &mut Classes) {
        let function = self.body.function();
        let convention = self.rules.attributes.convention(function);
        let site = LazyCell::new(|| self.site());
        let extras = &mut classes.extras;
        extras.reaches.reserve(classes.rules.len());
        let arguments = self.subtarget.argument_reach(convention);
        let count = function.parameters().len();
        extras.reaches.resize(count, arguments);
        let mut has_exit = false;
        for id in (0..self.body.num_insts()).map(Inst::new) {
            let inst = self.body.instruction(id);
            let rule = &mut classes.rules[inst.value().index()];
            if *rule == Rule::Operands && inst.has_result() && self.runs_unseen_code(inst) {
                // As an exchange, it keeps within a quad the verdict that it has in a subgroup.
                extras.exchanges.push((id, Exchange::default()));
                extras.unseen.push(inst.value());
            }
            if inst.opcode().is_call() {
                let token = inst.convergence_token();
                extras.tokens.extend(token.map(|it| (id, it)));
            }
            if inst.opcode() != Opcode::Call {
                match inst.opcode() {
                    // One in memory that threads share has to give each its own address.
                    Opcode::Alloca
                        if self.follows_own_stack_pointer(inst)
                            || is_on_stack(inst) != Some(true) =>
                    {
                        *rule = Rule::NeverUniform
                    }
                    Opcode::Load if *rule == Rule::Operands && self.is_read_in_turns(inst) => {
                        *rule = Rule::NeverUniform;
                        extras.read_in_turns.insert(inst.value());
                    }
                    Opcode::Load if self.is_flat_value(inst.operand(0)) => {
                        extras.refinable.push(id)
                    }
                    Opcode::Freeze => extras.freezes.push(id),
                    _ => {}
                }

                extras.reaches.push(self.reach(inst, *rule));
                continue;
            }
            if let Some(asm) = self.asm(inst) {
                let (reach, exchange) = self.asm_rules(inst, &asm, *site);
                if asm.is_pure && inst.has_result() && reach != Reach::NONE {
                    classes.kinds[id.index()] = InstKind::Pure;
                }
                let is_refinable = inst.has_result() && (asm.loads || !asm.calls.is_empty());
                extras.refinable.extend(is_refinable.then_some(id));
                extras.shuffles.extend(self.shuffle(inst, None, Some(&asm)));
                has_exit |= asm.calls.iter().any(|it| it.name == EXIT);

                *rule = better(*rule, reach.rule(Scope::Subgroup));
                extras.exchanges.extend(exchange.map(|it| (id, it)));
                extras.reaches.push(reach);
                continue;
            }
            let effect = self.effect(inst);
            let is_refinable = match effect {
                Some(Effect::Exchange(_)) => {
                    inst.arguments().filter(|it| it.value().is_some()).count() > 1
                }
                Some(Effect::Load) => inst.arguments().any(|it| self.is_flat_value(Some(it))),
                _ => {
                    inst.operand(0).is_some_and(|it| it.value().is_some())
                        || self.is_flat_value(copied_from(inst))
                }
            };
            extras.refinable.extend(is_refinable.then_some(id));
            extras.shuffles.extend(self.shuffle(inst, effect, None));
            has_exit |= (inst.operand(0))
                .is_some_and(|it| it.text().strip_prefix(b"@") == Some(EXIT.as_bytes()));

            extras.may_end_lanes |=
                effect.is_none() && !matches!(self.callee(inst), Callee::Intrinsic(_));
            if effect.is_some_and(Effect::reads_inactive_lanes) {
                *rule = Rule::NeverUniform;
            }
            if let Some(source) = copied_from(inst) {
                let reach = self.load_reach(source, is_plain_copy(inst));
                extras.copies.push((id, reach));
            }
            match effect {
                Some(Effect::Pure(_)) if inst.has_result() => {
                    classes.kinds[id.index()] = InstKind::Pure
                }
                Some(Effect::Exchange(lanes)) => {
                    let exchange = self.exchange(inst, lanes, *site);
                    extras.exchanges.extend(exchange.map(|it| (id, it)));
                }
                Some(Effect::ChangesLanes | Effect::Source) => extras.changes_lanes = true,
                Some(_) => {}
                None => extras
                    .calls
                    .extend(self.direct_callee(inst).map(|it| (id, it))),
            }
            let reach = self.call_reach(inst, effect, *rule);
            *rule = better(*rule, reach.rule(Scope::Subgroup));
            extras.reaches.push(reach);
        }
        extras.ends_only_by_return =
            !extras.shuffles.is_empty() && site.is_in_kernel && !extras.may_end_lanes && !has_exit;
        for position in 0..extras.exchanges.len() {
            extras.exchanges[position].1 = extras.weaken(extras.exchanges[position].1);
        }
        if self.subtarget.is_single_lane() {
            for reach in &mut classes.extras.reaches {
                *reach = reach.and_always(Scope::Workgroup);
            }
        }
    }

    fn site(&self) -> CallSite {
        let (function, mut site) = (self.body.function(), CallSite::default());
        site.is_in_kernel = self.subtarget.is_kernel(self.rules.convention(function));
        site.has_uniform_groups = has_uniform_groups(function) == Some(true);
        site
    }

    #[inline]
    fn is_flat_value(&self, operand: Option<Operand<'_>>) -> bool {
        operand.is_some_and(|it| it.value().is_some() && self.address_space(it.ty()) == Some(0))
    }

    /// See [`Meanings::refine`](wavelens_core::Meanings::refine).
    pub(crate) fn refine(&self, inst: Instruction<'_>, extras: &Extras) -> Refined {
        let (mut refined, first) = (Refined::default(), inst.operand(0));
        let (reach, exchange) = if inst.opcode() == Opcode::Load {
            let reach = first.map(|it| self.load_reach(it, is_plain_load(inst)));
            (reach, None)
        } else if let Some(source) = copied_from(inst) {
            (Some(self.load_reach(source, is_plain_copy(inst))), None)
        } else if let Some(pointer) = first.and_then(Operand::value) {
            let callee = self.facts.function(pointer);
            let callee = callee.map(|it| self.body.function().module.function_at(it.index()));
            refined.callee = callee.and_then(|it| matching_callee(inst, it));
            (None, None)
        } else if let Some(asm) = self.asm(inst) {
            let (reach, exchange) = self.asm_rules(inst, &asm, self.site());
            (Some(reach), exchange)
        } else if let Some(Effect::Exchange(lanes)) = self.effect(inst) {
            (None, self.exchange(inst, lanes, self.site()))
        } else {
            (Some(self.pointer_argument_reach(inst)), None)
        };
        refined.follows_within = reach.and_then(Reach::widest);
        refined.exchange = exchange.map(|it| extras.weaken(it));
        refined
    }

    /// Whether `alloca` lies wherever the earlier ones of its thread have ended. One of a constant
    /// size in the entry block is a part of the frame.
    fn follows_own_stack_pointer(&self, alloca: Instruction<'_>) -> bool {
        let is_in_entry = alloca.id().index() < self.body.blocks[0].insts.end as usize;
        let has_constant_size = alloca.operand(0).is_none_or(|it| it.integer().is_some());
        self.subtarget.has_stack_pointer_per_thread() && !(is_in_entry && has_constant_size)
    }

    #[inline]
    fn runs_unseen_code(&self, inst: Instruction<'_>) -> bool {
        inst.opcode().is_call()
            && match self.callee(inst) {
                Callee::Intrinsic(intrinsic) => intrinsic.behavior() == Behavior::Call,
                _ => true,
            }
    }

    /// For anything but a `call`. `rule` is that for a subgroup.
    #[inline]
    fn reach(&self, inst: Instruction<'_>, rule: Rule) -> Reach {
        match inst.opcode() {
            _ if rule == Rule::NeverUniform => Reach::NONE,
            Opcode::Load => {
                let is_plain = is_plain_load(inst);
                inst.operand(0)
                    .map_or(Reach::NONE, |it| self.load_reach(it, is_plain))
            }
            // Each wave has its own stack, and unseen code promises nothing of other waves.
            Opcode::Alloca
            | Opcode::Invoke
            | Opcode::CallBr
            | Opcode::CatchPad
            | Opcode::CleanupPad => Reach::NONE,
            _ => Reach::follows(Scope::Dispatch),
        }
    }

    fn load_reach(&self, pointer: Operand<'_>, is_plain: bool) -> Reach {
        self.memory_of(pointer).map_or(Reach::NONE, |space| {
            self.subtarget.load_reach(space, is_plain)
        })
    }

    #[inline]
    pub(super) fn effect(&self, call: Instruction<'_>) -> Option<Effect> {
        let Some(effect) = self.effect_of_callee(call) else {
            return starts_spmd_kernel(self.body.function().module, call)
                .then_some(Effect::Barrier);
        };
        match effect {
            Effect::BarrierWait if self.follows_arrival(call) => Some(Effect::Barrier),
            Effect::BarrierWait => Some(Effect::PartialBarrier),
            effect => Some(effect),
        }
    }

    /// Whether `wait` comes right after the first half of a barrier that the whole workgroup is in.
    fn follows_arrival(&self, wait: Instruction<'_>) -> bool {
        let is_in_block = |&index: &usize| !self.body.insts[index].opcode.is_terminator();
        let before = wait.id().index().checked_sub(1).filter(is_in_block);
        before.is_some_and(|index| {
            let arrival = self.body.instruction(Inst::new(index));
            let number = |it: Instruction<'_>| Some(it.arguments().next()?.integer()? as i16);
            let name = arrival.declared_callee().unwrap_or_default();
            name.starts_with(b"llvm.nvvm.barrier.cluster.arrive")
                || *name == *b"llvm.amdgcn.s.barrier.signal"
                    && [number(arrival), number(wait)] == [Some(-1); 2]
        })
    }

    #[inline]
    fn effect_of_callee(&self, call: Instruction<'_>) -> Option<Effect> {
        match call.operand(0)?.kind() {
            OperandKind::Function(callee) => self.rules.effects.as_ref()?[callee.index()],
            OperandKind::UndeclaredIntrinsic(name) | OperandKind::UndeclaredFunction(name) => {
                effect_of_name(&self.rules.target, self.body.function().module, &name)
            }
            _ => None,
        }
    }

    #[inline]
    fn call_reach(&self, call: Instruction<'_>, effect: Option<Effect>, rule: Rule) -> Reach {
        let everywhere = Reach::follows(Scope::Dispatch);
        match effect {
            Some(Effect::Id(dimension)) => {
                let axis = || usize::try_from(call.arguments().next()?.integer()?).ok();
                let dimension = dimension.or_else(|| DIMENSIONS.get(axis()?).copied());
                dimension.map_or(Reach::NONE, |it| self.subtarget.id_reach(it))
            }
            Some(Effect::Load) => self.pointer_argument_reach(call),
            Some(Effect::BufferLoad) => match call.arguments().last().and_then(Operand::integer) {
                Some(0) => everywhere,
                _ => Reach::NONE,
            },
            Some(effect) => effect.reach(),
            None if rule != Rule::Operands => Reach::NONE,
            None => match self.callee(call) {
                Callee::Intrinsic(_) if !call.has_result() => everywhere,
                Callee::Intrinsic(it) if it.behavior() == Behavior::AddressSpaceCast => everywhere,
                _ => Reach::NONE,
            },
        }
    }

    /// That of a plain load through the only pointer among the arguments.
    fn pointer_argument_reach(&self, call: Instruction<'_>) -> Reach {
        let is_pointer = |it: &Operand<'_>| matches!(self.shape(it.ty()), Shape::Pointer(_));
        let mut pointers = call.arguments().filter(is_pointer);
        match (pointers.next(), pointers.next()) {
            (Some(pointer), None) => self.load_reach(pointer, true),
            _ => Reach::NONE,
        }
    }

    fn exchange(&self, call: Instruction<'_>, lanes: Lanes, site: CallSite) -> Option<Exchange> {
        let constant = |position| self.integer(call.arguments().nth(position)?);
        let mut exchange = self.subtarget.exchange(lanes, site, constant);
        exchange.data = position_among_values(call, exchange.data?)?;
        Some(exchange)
    }

    fn direct_callee(&self, call: Instruction<'_>) -> Option<Func> {
        match call.operand(0)?.kind() {
            OperandKind::Function(callee) => matching_callee(call, callee),
            _ => None,
        }
    }
}

/// `callee`, if it is a definition and gets from `call` just the arguments that it expects.
fn matching_callee(call: Instruction<'_>, callee: Function<'_>) -> Option<Func> {
    let is_match = callee.is_definition()
        && super::calls::result_type(call) == callee.return_type()
        && (call.arguments().map(Operand::ty)).eq(callee.parameters().map(|it| it.ty));
    is_match.then(|| Func::new(callee.index()))
}
