//! What must hold of each kind of step.

use std::collections::BTreeMap;

use wavelens_core::{
    Access, Basis, Block, Cause, Declaration, Explanations, Func, Function, Graph, Inst, InstKind,
    Options, Origin, Precision, Procedure, Role, Rule, Source, Step, Topic, Value,
};
use wavelens_llvm::{Opcode, Operand, Subject};

use super::paths::Paths;

pub(super) struct Links<'a, 'm> {
    pub declaration: &'a dyn Fn(Func) -> Declaration,
    pub references: &'a dyn Fn(Func) -> Vec<Func>,
    pub bodies: &'a BTreeMap<Func, (Paths, Subject<'m>)>,
    pub verdicts: BTreeMap<Func, BTreeMap<Topic, bool>>,
    pub explanations: &'a Explanations,
    pub options: Options,
}

type Check = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Check {
    holds.then_some(()).ok_or(otherwise)
}

impl Links<'_, '_> {
    pub fn check(&self, step: &Step, previous: Option<&Step>) -> Check {
        let (paths, function) = &self.bodies[&step.function];
        let verdict = self.verdicts[&step.function].get(&step.topic);
        let is_inner = is_memory(step.topic) || matches!(step.topic, Topic::Return(_));
        require(is_inner || verdict == Some(&true), "it is not divergent")?;
        let is_placed = match (step.topic, step.inst) {
            (Topic::Value(value), inst) => paths.definition(value) == inst,
            (Topic::Branch(block), inst) => function.insts(block).last() == inst,
            (Topic::Use(user, _), inst) => Some(user) == inst,
            (Topic::Return(it), inst) => Some(it) == inst && function.is_return(it),
            (_, inst) => inst.is_some(),
        };
        require(is_placed, "it points at another instruction")?;
        require(
            step.length == previous.map_or(1, |it| it.length + 1),
            "its length is wrong",
        )?;
        let is_full = self.options.precision == Precision::Full;
        require(
            !is_full || step.basis != Basis::Llvm,
            "LLVM's rules are off",
        )?;

        let Some(previous) = previous else {
            let Cause::Source(origin) = step.cause else {
                return Err("it has no cause");
            };
            return require(self.is_source(step, origin), "it is no such source");
        };
        let home = match step.cause {
            Cause::Parameter { caller: other, .. } | Cause::Result { callee: other, .. } => other,
            _ => step.function,
        };
        if is_full && step.cause == Cause::Operand && self.is_atom_of(step, previous) {
            return Ok(());
        }
        if step.cause == Cause::CallerCycle {
            let follows = is_full && matches!(previous.topic, Topic::Branch(_));
            return require(
                follows && self.may_be_stranded(step),
                "threads return from there",
            );
        }
        // Memory carries divergence across calls without a step for each.
        let is_by_memory = is_full && (is_memory(previous.topic) || is_memory(step.topic));
        require(
            previous.function == home || is_by_memory,
            "its cause lies elsewhere",
        )?;
        match step.cause.branch() {
            Some(branch) => {
                require(
                    previous.topic == Topic::Branch(branch),
                    "it blames another branch",
                )?;
                require(
                    self.follows_from_branch(step, branch),
                    "the branch does not cause it",
                )
            }
            None => require(
                self.follows_from_data(step, previous),
                "no such data flows there",
            ),
        }
    }

    fn is_source(&self, step: &Step, origin: Origin) -> bool {
        let (paths, function) = &self.bodies[&step.function];
        let scope = self.options.scope;
        let rule = |scope| match step.topic {
            Topic::Value(value) => Some(function.rule_within(value, scope)),
            Topic::Branch(_) => Some(function.branch_rule_within(step.inst?, scope)),
            _ => None,
        };
        let callee = function.calls().find(|it| Some(it.0) == step.inst);
        let callee = callee.map(|it| (self.declaration)(it.1));
        let is_full = self.options.precision == Precision::Full;
        let is_opaque = step
            .inst
            .is_some_and(|it| function.kind(it) == InstKind::Opaque);
        let has_parts = step
            .inst
            .zip(function.meanings())
            .is_some_and(|(inst, it)| it.role(inst) != Role::Other);
        let freezes = function.meanings().map_or(&[][..], |it| it.freezes());
        match (step.topic, origin) {
            // What a function copies in: from other memory, or as a parameter by value.
            (topic, _) if is_memory(topic) => is_opaque,
            (_, Origin::Freeze) => step.inst.is_some_and(|it| freezes.contains(&it)),
            // Locks, and where a pointer leads, depend on more than the instruction's own rule.
            (_, Origin::Scope(narrower)) if is_full && is_opaque => narrower < scope,
            // The address of a slot, as a part of a structure.
            (_, Origin::Scope(_) | Origin::Load) if has_parts && is_full => true,
            (_, Origin::IndependentLanes | Origin::Load) if is_full => is_opaque,
            // A kernel's rule speaks only of what the host passes.
            (Topic::Value(value), Origin::Parameter) if rule(scope) == Some(Rule::Operands) => {
                paths.definition(value).is_none()
                    && self.lead_to((self.references)(step.function), step.function)
            }
            _ if rule(scope) != Some(Rule::NeverUniform) => false,
            (_, Origin::Scope(narrower)) => {
                narrower < scope && rule(narrower) != Some(Rule::NeverUniform)
            }
            (Topic::Value(value), Origin::Parameter | Origin::ThreadInput) => {
                paths.definition(value).is_none()
            }
            (_, Origin::UndefinedCallee) => callee.is_none_or(|it| !it.has_body),
            (_, Origin::ReplaceableCallee) => callee.is_some_and(|it| !it.is_final),
            (_, Origin::RecursiveCallee) => self.is_recursive(step),
            (_, Origin::UnfollowedCallee) => true,
            _ => callee.is_none_or(|it| !it.has_body),
        }
    }

    /// Whether every way from `step` to a return passes a call, which need not come back.
    fn may_be_stranded(&self, step: &Step) -> bool {
        let (paths, function) = &self.bodies[&step.function];
        let is_call = |it| function.calls().any(|call| call.0 == it) || calls_pointer(function, it);
        let mut pending = Vec::from_iter(step.inst.map(|it| paths.block_of(it)));
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(block) = pending.pop() {
            if seen.insert(block) && !function.insts(block).any(is_call) {
                if function.insts(block).any(|it| function.is_return(it)) {
                    return false;
                }
                pending.extend(function.successors(block));
            }
        }
        !seen.is_empty()
    }

    fn is_recursive(&self, step: &Step) -> bool {
        let calls = self.bodies[&step.function].1.calls();
        let own = calls.filter(|it| Some(it.0) == step.inst);
        self.lead_to(own.map(|it| it.1).collect(), step.function)
    }

    /// Whether any of `reached` leads to `function`, by calls or by naming a function otherwise.
    fn lead_to(&self, mut reached: Vec<Func>, function: Func) -> bool {
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            let named = (self.references)(id).into_iter();
            let new: Vec<_> = named.filter(|it| !reached.contains(it)).collect();
            reached.extend(new);
            next += 1;
        }
        reached.contains(&function)
    }

    /// Whether `step` is arithmetic or a phi that may be computed from `previous` through a polynomial,
    /// for which the steps in between are left out.
    fn is_atom_of(&self, step: &Step, previous: &Step) -> bool {
        let (paths, function) = &self.bodies[&step.function];
        let is_arithmetic = |inst| {
            function
                .meanings()
                .is_some_and(|it| it.arithmetic(inst).is_some())
        };
        let is_computed = |inst| is_arithmetic(inst) || function.kind(inst) == InstKind::Phi;
        let own = step.inst.filter(|&it| is_computed(it));
        let mut pending: Vec<_> = own
            .into_iter()
            .flat_map(|it| function.operands(it))
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(value) = pending.pop() {
            let is_it =
                matches!(previous.topic, Topic::Value(it) | Topic::Use(_, it) if it == value);
            let is_call =
                |inst| function.calls().any(|it| it.0 == inst) || calls_pointer(function, inst);
            match paths.definition(value) {
                _ if is_it && previous.function == step.function => return true,
                _ if !seen.insert(value) => {}
                Some(inst) if is_computed(inst) => pending.extend(function.operands(inst)),
                // The polynomial may go on through a slot, a component or a call.
                Some(inst)
                    if access(function, inst).is_some()
                        || is_call(inst)
                        || function
                            .meanings()
                            .is_some_and(|it| it.role(inst) == Role::Extract) =>
                {
                    return true;
                }
                None if previous.function != step.function
                    || matches!(previous.topic, Topic::ForeignContents | Topic::Return(_)) =>
                {
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    fn is_address_taken(&self, function: Func) -> bool {
        (self.declaration)(function).is_named_elsewhere
            || self.bodies.iter().any(|(&id, (_, body))| {
                let mentions = (self.references)(id).into_iter();
                let calls = body.calls().filter(|it| it.1 == function);
                mentions.filter(|&it| it == function).count() > calls.count()
            })
    }

    fn follows_from_data(&self, step: &Step, previous: &Step) -> bool {
        let (paths, function) = &self.bodies[&step.function];
        let Some(inst) = step.inst else {
            return matches!(step.cause, Cause::Parameter { .. }) && self.is_passed(step, previous);
        };
        let read = match previous.topic {
            Topic::Value(value) => Some(value),
            Topic::Use(user, value) if user == inst => Some(value),
            _ => None,
        };
        let is_read = |operand| {
            let is_address = |&it: &Value| base(paths, function, it) != it;
            let mut held = held(paths, function, operand).into_iter().flatten();
            Some(operand) == read || held.any(|it| Some(it) == read.filter(is_address))
        };
        let is_operand = function.operands(inst).any(is_read);
        let calls = |callee| {
            function.calls().any(|it| it == (inst, callee))
                || calls_pointer(function, inst) && self.is_address_taken(callee)
        };
        let (from, to) = match access(function, inst) {
            Some(Access::Load { address, .. }) => (Some(address), None),
            Some(Access::Store { address, .. } | Access::Fill { address, .. }) => {
                (None, Some(address))
            }
            Some(Access::Copy { to, from, .. }) => (from, to),
            _ => (None, None),
        };
        let leads_to = |address: Option<Value>, topic| {
            // An address that is not a slot's own may lead to any, also to one of another function.
            let is_slot = |it| {
                matches!(
                    paths.definition(it).and_then(|it| access(function, it)),
                    Some(Access::Reserve { .. })
                )
            };
            let base = address.map(|it| base(paths, function, it));
            match (topic, base) {
                (Topic::Contents(named), Some(it)) => {
                    named == it || !is_slot(named) || !is_slot(it)
                }
                (_, base) => is_memory(topic) && base.is_some(),
            }
        };
        let is_foreign =
            previous.function != step.function || previous.topic == Topic::ForeignContents;
        let reads_slot = match is_foreign {
            true => from.is_some() && is_memory(previous.topic),
            false => leads_to(from, previous.topic),
        };
        // A call copies an argument that is passed by value.
        let copies_argument =
            access(function, inst).is_none() && function.kind(inst) == InstKind::Opaque;
        match step.cause {
            Cause::Operand => is_operand,
            Cause::Load => reads_slot,
            Cause::Store if copies_argument => is_operand || is_memory(previous.topic),
            Cause::Store => leads_to(to, step.topic) && (is_operand || reads_slot),
            Cause::Argument { callee, .. } | Cause::Call { callee, .. } => {
                calls(callee) && is_operand && function.call_arguments(inst).any(|it| it == read)
            }
            Cause::Result { callee, .. } => {
                let steps =
                    std::iter::successors(Some(*previous), |it| self.explanations.previous(it));
                // What an earlier call has left in memory may come from that call's parameters.
                let mut steps = steps.take_while(|it| !is_memory(it.topic));
                let is_parameter = |it: Step| {
                    let mut own = self.bodies[&callee].1.parameters().flatten();
                    it.function == callee && own.any(|own| it.topic == Topic::Value(own))
                };
                calls(callee)
                    && matches!(previous.topic, Topic::Return(_))
                    && !steps.any(is_parameter)
            }
            _ => false,
        }
    }

    fn is_passed(&self, parameter: &Step, argument: &Step) -> bool {
        let (caller, callee) = (&self.bodies[&argument.function].1, parameter.function);
        let Topic::Use(call, passed) = argument.topic else {
            return false;
        };
        let mut pairs = caller
            .call_arguments(call)
            .zip(self.bodies[&callee].1.parameters());
        matches!(argument.cause, Cause::Argument { callee: it, .. } if it == callee)
            && pairs.any(|(it, own)| {
                it == Some(passed) && own.map(Topic::Value) == Some(parameter.topic)
            })
    }

    fn follows_from_branch(&self, step: &Step, branch: Block) -> bool {
        let (paths, function) = &self.bodies[&step.function];
        let Some(inst) = step.inst else { return false };
        let block = paths.block_of(inst);
        let is_exact = step.basis == Basis::Exact;
        let is_phi = matches!(step.topic, Topic::Value(_)) && function.kind(inst) == InstKind::Phi;
        // The step of a slot's phi points at a store, so its own block is not known.
        let is_slot = is_memory(step.topic);
        let meets = |is_join: &dyn Fn(Block) -> bool| match is_slot {
            true => paths.blocks().any(is_join),
            false => is_phi && is_join(block),
        };
        let is_after = |it| paths.reaches(branch, it);
        let is_cycle = |header| is_after(header) && paths.reaches(header, header);
        let returns_after = || {
            let ends = paths
                .blocks()
                .filter(|&it| is_after(it))
                .filter_map(|it| function.insts(it).last());
            ends.filter(|&it| function.is_return(it)).count()
        };
        match step.cause {
            // Threads that leave by different returns meet in the caller, with what they have stored.
            Cause::Join { .. } if is_slot && returns_after() > 1 => true,
            Cause::Join { .. } | Cause::HeaderJoin { .. } if !is_exact => meets(&is_after),
            Cause::Join { .. } => meets(&|it| paths.joins(branch, it)),
            Cause::HeaderJoin { .. } => meets(&|it| paths.joins(branch, it) && is_cycle(it)),
            Cause::ExitJoin { header, .. } => {
                is_cycle(header) && meets(&|it| paths.reaches(header, it))
            }
            Cause::Temporal { header, .. } => {
                let is_from_cycle = match step.topic {
                    Topic::Use(_, value) => (paths.definition(value))
                        .is_some_and(|it| paths.share_a_cycle(header, paths.block_of(it))),
                    _ => self.options.precision == Precision::Full,
                };
                is_cycle(header) && is_from_cycle && (is_slot || !is_exact || is_after(block))
            }
            Cause::Irreducible { header, .. } => {
                is_cycle(header)
                    && paths.lies_in_irreducible_cycle(header)
                    && (is_slot || paths.share_a_cycle(header, block))
            }
            Cause::ReturnChoice { .. } => is_after(block),
            _ => false,
        }
    }
}

fn access(function: &Subject<'_>, inst: Inst) -> Option<Access> {
    function.meanings()?.access(inst)
}

fn calls_pointer(function: &Subject<'_>, inst: Inst) -> bool {
    let inst = function.body().instruction(inst);
    inst.opcode() == Opcode::Call && inst.operand(0).and_then(Operand::value).is_some()
}

/// If `address` is loaded, the stored values that it may be.
fn held(paths: &Paths, function: &Subject<'_>, address: Value) -> Option<Vec<Value>> {
    let Access::Load { .. } = access(function, paths.definition(address)?)? else {
        return None;
    };
    let insts = paths.blocks().flat_map(|block| function.insts(block));
    let stored = insts.filter_map(|inst| match access(function, inst)? {
        Access::Store {
            value: Source::Value(value),
            ..
        } => Some(value),
        _ => None,
    });
    Some(stored.collect())
}

fn is_memory(topic: Topic) -> bool {
    matches!(topic, Topic::Contents(_) | Topic::ForeignContents)
}

/// What `address` is an offset from.
fn base(paths: &Paths, function: &Subject<'_>, mut address: Value) -> Value {
    let access = |address| access(function, paths.definition(address)?);
    while let Some(Access::Offset { base, .. }) = access(address) {
        address = base;
    }
    address
}
