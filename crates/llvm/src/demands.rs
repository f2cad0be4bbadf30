//! What the calls of a function demand of its threads.

use std::cell::LazyCell;
use std::hash::BuildHasher;

use bstr::ByteSlice;
use rustc_hash::FxBuildHasher;
use wavelens_core::{Demand, Exited, Facts, Inst, Listing, Needs, Pairing, Scope, Terms, Value};
use wavelens_targets::asm::{Argument, Content, Dependence, IntrinsicCall};
use wavelens_targets::{Arch, Call, Need, Operation, Subtarget, is_cluster_uniform, is_known};

use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::copy_events::awaited_events;
use crate::debug::{GroupSync, group_sync, is_in_coalesced_group};
use crate::group_size::is_whole_group;
use crate::language::Language;
use crate::meaning::{integer, max_threads};
use crate::opcode::Opcode;
use crate::rules::asm::{asm_integer, summarize};
use crate::subject::Subject;

/// All that the checks ask of one function.
pub(crate) fn needs(subject: &Subject<'_>, facts: &dyn Facts) -> Needs {
    let (body, mut needs) = (&subject.body, Needs::default());
    // The calls of such a function are checked, and its parts would be judged without their masks.
    let setting = subject.setting.as_ref();
    let Some(setting) = setting.filter(|_| !body.function().is_checked_by_name()) else {
        return needs;
    };
    needs.captures.extend(body.function().captures());
    let has_worker_loop = LazyCell::new(|| body.function().has_worker_loop());
    let max_threads = max_threads(body.function(), setting.subtarget);
    for inst in (0..body.num_insts()).map(|index| body.instruction(Inst::new(index))) {
        if inst.opcode().is_call() {
            let reader = CallReader {
                subject,
                subtarget: setting.subtarget,
                facts,
                max_threads,
                has_worker_loop: &|| *has_worker_loop,
                inst,
                needs: &mut needs,
            };
            reader.read();
        }
    }
    needs
}

/// Whether `terminator` is the `unreachable` after a call that ends the thread.
pub(crate) fn ends_thread(subject: &Subject<'_>, terminator: Inst) -> bool {
    let before = terminator.index().checked_sub(1).map(Inst::new);
    subject.body.instruction(terminator).opcode() == Opcode::Unreachable
        && before.is_some_and(|call| {
            let discards = &subject.own_needs().discards;
            discards.binary_search_by_key(&call, |it| it.0).is_ok()
        })
}

/// At work on one call.
struct CallReader<'a> {
    subject: &'a Subject<'a>,
    subtarget: Subtarget,
    facts: &'a dyn Facts,
    max_threads: u32,
    has_worker_loop: &'a dyn Fn() -> bool,
    inst: Instruction<'a>,
    needs: &'a mut Needs,
}

impl<'a> CallReader<'a> {
    fn body(&self) -> &'a Body<'a> {
        &self.subject.body
    }

    fn read(mut self) {
        if let Some(asm) = summarize(self.subtarget, self.inst, |it| self.describe(it)) {
            let is_of_cluster = |name: &String| is_cluster_uniform(name);
            if asm.only_register.as_ref().is_some_and(is_of_cluster) {
                self.needs.cluster_values.push(self.inst.value());
            }
            (self.needs.traps).extend(asm.traps.then_some(self.inst.id()));
            let operations = asm.calls.iter();
            let operations = operations.filter_map(|it| Some((Operation::of(&it.name)?, it)));
            return operations.for_each(|(operation, call)| self.add(operation, call));
        }
        let name = self.subject.callee_name(self.inst.id()).unwrap_or_default();
        let name = name.to_str_lossy();
        let is_users =
            name.starts_with("_Z") && self.body().function().module.language() == Language::Other;
        let operation = match self.inst.declared_callee() {
            Some(_) => Operation::of(&name).filter(|_| !is_users),
            None if self.subtarget.arch() == Arch::Amdgcn => Operation::of_definition(&name),
            None => None,
        };
        if name == "llvm.trap" {
            self.needs.traps.push(self.inst.id());
        } else if is_cluster_uniform(&name) {
            self.needs.cluster_values.push(self.inst.value());
        } else if let Some(operation) = operation {
            let arguments = (0..self.inst.arguments().len()).map(Content::Argument);
            let call = IntrinsicCall {
                name: name.into_owned(),
                arguments: arguments.collect(),
                condition: None,
                exits: None,
            };
            self.add(operation, &call);
            if awaited_events(self.body(), self.inst).is_some() {
                let events = Demand::UniformArgument(self.inst.value(), Scope::Workgroup);
                self.push(events, Terms::default());
            }
        } else if (is_users || !is_known(&name)) && self.may_call_a_barrier() {
            self.push(Demand::Unknown, Terms::default());
        }
    }

    fn describe(&self, operand: Operand<'_>) -> Argument {
        Argument {
            integer: integer(operand, self.facts),
            address_space: None,
        }
    }

    fn constant(&self, content: Content) -> Option<u128> {
        asm_integer(self.inst, content, self.facts)
    }

    /// The value that `content` is, if it is an argument and no constant.
    fn value(&self, content: Content) -> Option<Value> {
        match content {
            Content::Argument(position) => self.inst.arguments().nth(position)?.value(),
            _ => None,
        }
    }

    /// The values that must be uniform within `scope` for something in the call to be.
    fn inputs(&self, dependence: Dependence, scope: Scope) -> Vec<Value> {
        // The call's own verdict is no better than that of anything which decides within it.
        if dependence.scope < Some(scope) {
            return vec![self.inst.value()];
        }
        let arguments = self.inst.arguments().enumerate();
        let arguments = arguments.filter(|it| dependence.has_argument(it.0));
        arguments.filter_map(|it| it.1.value()).collect()
    }

    fn add(&mut self, mut operation: Operation, call: &IntrinsicCall) {
        if operation == Operation::TeamBarrier && (self.has_worker_loop)() {
            return;
        }
        let is_opencl = || self.body().function().module.language() == Language::OpenCl;
        let mut exited = None;
        if let Operation::BlockBarrier | Operation::CtaBarrier { .. } | Operation::SplitBarrier =
            operation
        {
            match group_sync(self.body(), self.inst.id(), self.facts) {
                Some(GroupSync::Grid { .. }) => {
                    operation = Operation::Collective(Scope::Dispatch, &[])
                }
                Some(GroupSync::Block) => exited = Some(Exited::Tolerated),
                None => exited = is_opencl().then_some(Exited::Forbidden),
            }
        }
        let content = |position: usize| call.arguments.get(position).copied();
        let has_count = matches!(operation, Operation::CtaBarrier { has_count, .. } if has_count);
        let count = content(1)
            .filter(|_| has_count)
            .and_then(|it| self.value(it));
        let axes = count.and_then(|it| self.facts.group_size(it));
        let site = Call {
            name: &call.name,
            constant: &|position| self.constant(content(position)?),
            max_threads: self.max_threads,
            counts_all: axes.is_some_and(|it| is_whole_group(self.subject, it)),
            exited,
        };
        for need in self.subtarget.needs(operation, site, call.arguments.len()) {
            let (demand, mut terms) = match need {
                Need::Plain(demand, terms) => (demand, terms),
                Need::Members(position, mut terms) => {
                    (self.members(content(position), &mut terms), terms)
                }
                Need::Uniform(position, scope) => {
                    let dependence = content(position).map(Content::dependence);
                    let inputs = dependence.map_or_else(Vec::new, |it| self.inputs(it, scope));
                    for value in inputs {
                        self.push(Demand::UniformArgument(value, scope), Terms::default());
                    }
                    continue;
                }
                Need::Exit(position) => {
                    let argument = position.and_then(content).map(Content::dependence);
                    let deciders = argument.into_iter().chain(call.condition);
                    let inputs = deciders.flat_map(|it| self.inputs(it, Scope::Dispatch));
                    let conditions: Vec<_> = inputs.map(Some).chain([None]).collect();
                    let inst = self.inst.id();
                    (self.needs.discards).extend(conditions.into_iter().map(|it| (inst, it)));
                    continue;
                }
            };
            let scope = match demand {
                Demand::Barrier(scope) => scope,
                Demand::ClusterBarrier => Scope::Dispatch,
                Demand::PartOfWorkgroup => Scope::Workgroup,
                _ => Scope::Subgroup,
            };
            let exits = call.exits.filter(|_| terms.exited != Exited::Excused);
            let deciders = call.condition.into_iter().chain(exits);
            terms.conditions = deciders.flat_map(|it| self.inputs(it, scope)).collect();
            self.push(demand, terms);
        }
    }

    fn members(&self, mask: Option<Content>, terms: &mut Terms) -> Demand {
        let (full, constant) = (
            u128::from(terms.full_mask),
            mask.and_then(|it| self.constant(it)),
        );
        terms.mask = constant
            .map(|it| (it & full) as u64)
            .filter(|&it| it != terms.full_mask);
        match (mask, constant) {
            (None, _) => Demand::FullMask,
            (_, Some(_)) if is_in_coalesced_group(self.body(), self.inst.id(), self.facts) => {
                Demand::PartialMask
            }
            (_, Some(bits)) if bits & full == full => Demand::FullMask,
            (Some(mask), None) => self
                .value(mask)
                .map_or(Demand::PartialMask, Demand::Members),
            _ => Demand::PartialMask,
        }
    }

    /// Several instructions of one template that demand the same become one, on the strictest terms.
    /// That pairs up with the same sequence in another template.
    fn push(&mut self, demand: Demand, terms: Terms) {
        let inst = self.inst.id();
        let own = self.needs.demands.iter_mut().rev();
        match own.take_while(|it| it.0 == inst).find(|it| it.1 == demand) {
            Some((.., earlier)) => {
                earlier.exited = earlier.exited.max(terms.exited);
                earlier.pairing = match (earlier.pairing, terms.pairing) {
                    (Pairing::InOrder(first), Pairing::InOrder(second)) => {
                        Pairing::InOrder(FxBuildHasher.hash_one(("then", first, second)))
                    }
                    _ => Pairing::Never,
                };
                earlier.conditions.extend(terms.conditions);
                earlier.mask = earlier.mask.filter(|_| earlier.mask == terms.mask);
            }
            None => self.needs.demands.push((inst, demand, terms)),
        }
    }

    /// Whether it calls code that the module does not show, and that may wait for other threads. One
    /// that never returns counts as a trap.
    fn may_call_a_barrier(&self) -> bool {
        let declared = match self.inst.operand(0).map(Operand::kind) {
            None | Some(OperandKind::InlineAsm(_)) => return false,
            Some(OperandKind::Function(function)) if function.is_definition() => return false,
            Some(OperandKind::Function(function)) => Some(function.attributes()),
            _ => None,
        };
        let attributes = || declared.into_iter().chain([self.inst.attributes()]);
        attributes().any(|it| it.has("convergent") || it.may_be_incomplete())
            && !attributes().any(|it| it.has("noreturn"))
    }
}
