//! What a whole template does: the data flow through its registers, from first statement to last.

use rustc_hash::FxHashMap;
use wavelens_core::Scope::{self, Dispatch, Subgroup, Workgroup};

use super::constraints::{has_hidden_operand, has_scalar_operand};
use super::intrinsics::register_intrinsic;
use super::opcodes::Action;
use super::state::{Predicate, Register};
use super::{Asm, Binding, Content, Dependence, Equivalent, Operand, Statement, Term, bindings};
use crate::effects::look_up_intrinsic;
use crate::needs::{Call, Need, Operation};
use crate::{Arch, CallSite, Effect, Subtarget};

/// After this many passes over a template, all that its loops carry is taken to be divergent.
const MAX_PASSES: usize = 8;

/// An instruction that does what an intrinsic does.
#[derive(Clone, Debug)]
pub struct IntrinsicCall {
    /// That of the intrinsic.
    pub name: String,
    /// In the intrinsic's order.
    pub arguments: Vec<Content>,
    /// What decides whether a thread runs it, unless all do.
    pub condition: Option<Dependence>,
    /// What decides whether a thread ends earlier in the template, if only some may.
    pub exits: Option<Dependence>,
}

/// What is known of an argument of the call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Argument {
    /// Its bits, if it is an integer constant.
    pub integer: Option<u128>,
    /// The address space whose rules hold for a load through it, if it is a pointer.
    pub address_space: Option<u32>,
}

/// What a call of inline asm does.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Of all its results together. The scope is no wider than that of any condition, or of an
    /// argument that fails to be as uniform as its instruction needs.
    pub results: Dependence,
    /// It is a function of its arguments, at any time and whichever threads are active.
    pub is_pure: bool,
    /// A result may come from memory that other threads write.
    pub loads: bool,
    /// It may order this thread after another, as taking a lock does.
    pub acquires: bool,
    /// After that, it lines up the threads of this scope.
    pub barrier: Option<Scope>,
    /// Every thread that gets to its end has trapped.
    pub traps: bool,
    /// It is one instruction without a predicate.
    pub is_one_instruction: bool,
    /// If all that it does is to read a special register, the intrinsic for that.
    pub only_register: Option<String>,
    /// In order.
    pub calls: Vec<IntrinsicCall>,
}

impl Subtarget {
    /// What the template `code` does, with these `constraints`.
    pub fn summarize_asm(
        self,
        code: &str,
        constraints: &str,
        argument: &dyn Fn(usize) -> Argument,
    ) -> Summary {
        let (asm, bindings) = (Asm::parse(self.arch(), code), bindings(constraints));
        let start = |binding: &Binding| match binding.argument.filter(|_| !binding.is_memory) {
            Some(position) => Register::holding(Content::Argument(position)),
            None => Register::UNKNOWN,
        };
        let mut registers: Vec<_> = bindings.iter().map(start).collect();
        // The last is PTX's carry flag.
        registers.resize(bindings.len() + asm.num_locals + 1, Register::UNKNOWN);
        let machine_with = |registers| Machine {
            subtarget: self,
            bindings: &bindings,
            argument,
            registers,
            region: None,
            branches: FxHashMap::default(),
            regions_of_calls: Vec::new(),
            is_lost: has_hidden_operand(constraints),
            may_be_out_of_step: false,
            summary: Summary {
                results: Dependence::CONSTANT,
                is_pure: self.arch() == Arch::Nvptx || !has_scalar_operand(constraints),
                loads: false,
                acquires: false,
                barrier: None,
                traps: false,
                is_one_instruction: matches!(&asm.statements[..], [only] if only.predicate.is_none()),
                only_register: match &asm.statements[..] {
                    [only] if only.predicate.is_none() => only.register_read(),
                    _ => None,
                },
                calls: Vec::new(),
            },
        };
        let regions = asm.regions(self.arch());
        // Each pass starts with what the last one found that loops carry, until that stays the same.
        let mut passes = 0;
        loop {
            let mut machine = machine_with(registers.clone());
            machine.run_all(&asm, &regions);
            passes += 1;
            let mut is_stable = true;
            for (start, end) in registers.iter_mut().zip(&machine.registers) {
                is_stable &= start.carried == end.carried;
                start.carried = match passes < MAX_PASSES {
                    true => end.carried,
                    false => end.carried.map(|it| it.and(Dependence::DIVERGENT)),
                };
            }
            if is_stable || passes > MAX_PASSES {
                return machine.finish();
            }
        }
    }
}

fn both(first: Option<Dependence>, second: Option<Dependence>) -> Option<Dependence> {
    first.into_iter().chain(second).reduce(Dependence::and)
}

struct Machine<'a> {
    subtarget: Subtarget,
    bindings: &'a [Binding],
    argument: &'a dyn Fn(usize) -> Argument,
    /// Those of the placeholders, and then those that the template declares.
    registers: Vec<Register>,
    /// That of the current statement. See [`Asm::regions`].
    region: Option<usize>,
    /// By region, what its branches depend on.
    branches: FxHashMap<usize, Dependence>,
    regions_of_calls: Vec<Option<usize>>,
    /// After a branch or an unknown instruction, the flow from first to last says nothing of the
    /// registers that are written.
    is_lost: bool,
    may_be_out_of_step: bool,
    summary: Summary,
}

impl Machine<'_> {
    fn finish(mut self) -> Summary {
        let results = self.bindings.iter().filter(|it| it.result.is_some());
        let results = results.map(|it| match self.is_lost {
            true => Dependence::DIVERGENT,
            false => self.registers[it.register].content.dependence(),
        });
        self.summary.results = results.fold(self.summary.results, Dependence::and);
        let mut calls = Vec::from_iter(self.summary.calls.iter_mut().zip(self.regions_of_calls));
        let mut exits = None;
        for together in calls.chunk_by_mut(|a, b| a.1.is_some() && a.1 == b.1) {
            let branches = together[0].1.and_then(|it| self.branches.get(&it).copied());
            for (call, _) in together.iter_mut() {
                call.condition = both(call.condition, branches);
                if Operation::of(&call.name) == Some(Operation::Exit) {
                    exits = both(exits, call.condition);
                }
            }
            // Within a region, a branch may lead from after an exit to before it.
            together.iter_mut().for_each(|it| it.0.exits = exits);
        }
        for call in &self.summary.calls {
            let limit = call.condition.map_or(Some(Dispatch), |it| it.scope);
            self.summary.results.scope = self.summary.results.scope.min(limit);
        }
        self.summary
    }

    fn run_all(&mut self, asm: &Asm<'_>, regions: &[Option<usize>]) {
        for (position, (statement, &region)) in asm.statements.iter().zip(regions).enumerate() {
            self.region = region;
            let has_label = || {
                asm.labels
                    .binary_search_by_key(&position, |it| it.1)
                    .is_ok()
            };
            if region.is_some() && has_label() {
                self.registers.iter_mut().for_each(Register::join);
            }
            self.run(statement);
        }
    }

    fn run(&mut self, statement: &Statement<'_>) {
        let arch = self.subtarget.arch();
        let predicate = match &statement.predicate {
            Some(operand @ Operand::Plain(_)) if self.integer(self.content(operand)) == Some(1) => {
                None
            }
            predicate => predicate.as_ref().map(|it| self.predicate(it)),
        };
        self.summary.traps |= statement.is_trap() && predicate.is_none() && self.region.is_none();
        if let Some(equivalent) = statement.intrinsic(arch) {
            return self.call(statement, equivalent, predicate);
        }
        let action = statement.action(arch);
        let sources = statement.operands.get(1..).unwrap_or_default();
        self.summary.is_pure &= matches!(action, Action::Compute | Action::Accumulate);
        let result = match action {
            Action::Compute => self.compute(statement, sources, predicate),
            Action::Accumulate => self.compute(statement, &statement.operands, predicate),
            Action::InCluster => {
                let cluster = Dependence::within(Some(Workgroup));
                Content::Computed(self.dependence_of(sources).and(cluster))
            }
            Action::Load(space) => Content::Computed(self.load(statement, space, sources)),
            Action::Source => Content::UNKNOWN,
            Action::Nothing => return,
            Action::Branch => {
                let decides = match arch {
                    Arch::Nvptx if statement.opcode.starts_with("brx") => Dependence::DIVERGENT,
                    Arch::Nvptx => predicate.map_or(Dependence::CONSTANT, |it| it.dependence),
                    // A wave has one program counter.
                    _ => Dependence::within(Some(Subgroup)),
                };
                if let Some(region) = self.region {
                    let branches = self.branches.entry(region).or_insert(decides);
                    *branches = branches.and(decides);
                }
                self.is_lost = true;
                return;
            }
            Action::Clobber | Action::Unknown => {
                if action == Action::Unknown {
                    self.acquire();
                }
                self.is_lost = true;
                Content::UNKNOWN
            }
        };
        self.write_first(statement, result, predicate);
    }

    fn predicate(&self, operand: &Operand<'_>) -> Predicate {
        let register = operand.terms().next().and_then(|it| self.register(it));
        Predicate {
            dependence: self.dependence_of([operand]),
            value: register.map(|it| (it, self.registers[it].num_writes)),
            is_negated: matches!(operand, Operand::Not(_)),
        }
    }

    fn compute(
        &mut self,
        statement: &Statement<'_>,
        sources: &[Operand<'_>],
        predicate: Option<Predicate>,
    ) -> Content {
        let family = statement.opcode.split('.').next().unwrap_or_default();
        let mut names = sources.iter().flat_map(Operand::terms);
        self.summary.is_pure &= names.all(|term| match term {
            Term::Name(name) => matches!(self.special_register(name), Some(Effect::Pure(_))),
            _ => true,
        });
        if let ("mov", [source @ Operand::Plain(_)]) = (family, sources)
            && matches!(statement.operands[0], Operand::Plain(_))
        {
            return self.content(source);
        }
        let carry = self.registers.len() - 1;
        let mut dependence = self.dependence_of(sources);
        if matches!(family, "addc" | "subc" | "madc") {
            dependence = dependence.and(self.registers[carry].content.dependence());
        }
        if statement.has_qualifier("cc") {
            self.write(carry, Content::Computed(dependence), predicate);
        }
        Content::Computed(dependence)
    }

    fn load(&mut self, load: &Statement<'_>, space: u32, sources: &[Operand<'_>]) -> Dependence {
        let space = match (space, sources.first()) {
            (0, Some(&Operand::Address(base, _) | &Operand::Plain(base))) => {
                match self.read(base) {
                    Content::Argument(position) => {
                        (self.argument)(position).address_space.unwrap_or(0)
                    }
                    _ => 0,
                }
            }
            _ => space,
        };
        let is_plain = load.is_plain_load();
        let is_writable = !self.subtarget.is_constant_memory(space) && !load.has_qualifier("nc");
        self.summary.loads |= is_writable;
        let scope = match is_writable && (self.summary.acquires || self.may_be_out_of_step) {
            true => None,
            false => self.subtarget.load_reach(space, is_plain).widest(),
        };
        if !is_plain {
            self.acquire();
        }
        self.dependence_of(sources).and(Dependence::within(scope))
    }

    fn call(&mut self, statement: &Statement<'_>, call: Equivalent, predicate: Option<Predicate>) {
        let operand = |&position: &usize| statement.operands.get(position);
        let content = |position| operand(position).map_or(Content::UNKNOWN, |it| self.content(it));
        let arguments: Vec<_> = call.arguments.iter().map(content).collect();
        let integer = |position: usize| self.integer(*arguments.get(position)?);
        let all_but = |skipped: Option<usize>, scope| {
            let others = (arguments.iter().enumerate()).filter(|it| Some(it.0) != skipped);
            let others = others.map(|it| it.1.dependence());
            others.fold(Dependence::within(scope), Dependence::and)
        };
        let effect = look_up_intrinsic(self.subtarget.arch(), &call.name["llvm.".len()..]);
        let result = match effect {
            Some(Effect::Shared(scope)) => Dependence::within(Some(scope)),
            Some(Effect::Follows(scope)) => all_but(None, Some(scope)),
            Some(Effect::Exchange(lanes)) => {
                let exchange = self.subtarget.exchange(lanes, CallSite::default(), integer);
                all_but(exchange.data, exchange.one_source_within)
            }
            _ => Dependence::DIVERGENT,
        };
        let barrier = effect.and_then(|it| it.barrier(integer));
        if matches!(
            effect,
            Some(Effect::Waits | Effect::PartialBarrier | Effect::BarrierWait)
        ) {
            self.acquire();
        }
        // It may pair up with another instruction, so a later load of the template is not in step.
        let is_given = |it: &Content| self.integer(*it).is_some();
        if self.subtarget.loose_barrier(&call.name).is_some()
            && (predicate.is_some()
                || self.region.is_some()
                || !arguments.iter().take(1).all(is_given))
        {
            self.may_be_out_of_step = true;
        }
        let limit = self.scope_of_faulty_arguments(&call.name, &arguments);
        self.summary.results.scope = self.summary.results.scope.min(limit);
        if predicate.is_none() && self.region.is_none() {
            self.summary.barrier = self
                .summary
                .barrier
                .max(barrier.map(|it| it.min(Workgroup)));
        }
        self.summary.is_pure = false;
        self.summary.calls.push(IntrinsicCall {
            name: call.name,
            arguments,
            condition: predicate.map(|it| it.dependence),
            exits: None,
        });
        self.regions_of_calls.push(self.region);
        if call.has_result {
            self.write_first(statement, Content::Computed(result), predicate);
        }
    }

    /// An argument that the template computes is no value of the program. So where it is less uniform
    /// than the intrinsic `name` needs, the verdict on the template has to show that.
    fn scope_of_faulty_arguments(&self, name: &str, arguments: &[Content]) -> Option<Scope> {
        let site = Call {
            name,
            constant: &|position| self.integer(*arguments.get(position)?),
            max_threads: u32::MAX,
            counts_all: false,
            exited: None,
        };
        let needs = Operation::of(name).map(|it| self.subtarget.needs(it, site, arguments.len()));
        let faulty = needs.into_iter().flatten().filter_map(|need| match need {
            Need::Uniform(position, needed) => {
                let scope = arguments.get(position)?.dependence().scope;
                (scope < Some(needed)).then_some(scope)
            }
            _ => None,
        });
        faulty.min().unwrap_or(Some(Dispatch))
    }

    fn acquire(&mut self) {
        (self.summary.acquires, self.summary.barrier) = (true, None);
    }

    fn write_first(
        &mut self,
        statement: &Statement<'_>,
        content: Content,
        predicate: Option<Predicate>,
    ) {
        let written = statement.operands.first();
        let written = written.filter(|it| !matches!(it, Operand::Address(..)));
        let content = match written {
            // A write to a part, such as `$0.h0`, keeps the rest.
            Some(part @ Operand::Expression(_)) => {
                Content::Computed(content.dependence().and(self.dependence_of([part])))
            }
            _ => content,
        };
        for term in written.into_iter().flat_map(Operand::terms) {
            match (self.register(term), term) {
                (Some(register), _) => self.write(register, content, predicate),
                // A name such as `r$1` may be that of any register.
                (None, Term::Name(name)) if name.contains('$') => {
                    self.is_lost = true;
                    let outputs = self.bindings.iter().filter(|it| it.result.is_some());
                    let locals = self.bindings.len()..self.registers.len();
                    for register in outputs.map(|it| it.register).chain(locals) {
                        self.write(register, Content::UNKNOWN, None);
                    }
                }
                // A physical register of AMDGPU may be that of an operand.
                (None, Term::Name(_)) => self.is_lost |= self.subtarget.arch() != Arch::Nvptx,
                (None, _) => {}
            }
        }
    }

    fn write(&mut self, register: usize, content: Content, predicate: Option<Predicate>) {
        let register = &mut self.registers[register];
        match self.is_lost {
            true => register.write(Content::UNKNOWN, None),
            false => register.write(content, predicate),
        }
        if self.region.is_some() {
            register.carried = both(register.carried, Some(register.content.dependence()));
        }
    }

    fn register(&self, term: Term<'_>) -> Option<usize> {
        match term {
            Term::Placeholder(number) => Some(self.bindings.get(number)?.register),
            Term::Local(number) => Some(self.bindings.len() + number),
            _ => None,
        }
    }

    fn read(&self, term: Term<'_>) -> Content {
        match term {
            Term::Integer(value) => Content::Integer(value),
            Term::Float(_) => Content::Computed(Dependence::CONSTANT),
            // AMDGPU's word for an operand that is not there.
            Term::Name("off") if self.subtarget.arch() != Arch::Nvptx => Content::Integer(0),
            Term::Name(name) => {
                let scope = self
                    .special_register(name)
                    .and_then(|it| it.reach().widest());
                Content::Computed(Dependence::within(scope))
            }
            _ => (self.register(term)).map_or(Content::UNKNOWN, |it| self.registers[it].content),
        }
    }

    /// The effect of the intrinsic that reads a register such as `%ctaid.x`.
    fn special_register(&self, name: &str) -> Option<Effect> {
        // The driver sets these before the launch, for the grid or for each workgroup.
        if name.starts_with("%envreg") {
            return Some(Effect::Pure(Workgroup));
        }
        look_up_intrinsic(
            self.subtarget.arch(),
            &register_intrinsic(name)?["llvm.".len()..],
        )
    }

    fn content(&self, operand: &Operand<'_>) -> Content {
        match *operand {
            Operand::Plain(term) | Operand::Address(term, 0) => self.read(term),
            _ => Content::Computed(self.dependence_of([operand])),
        }
    }

    fn dependence_of<'o>(&self, operands: impl IntoIterator<Item = &'o Operand<'o>>) -> Dependence {
        let terms = operands.into_iter().flat_map(Operand::terms);
        let each = terms.map(|term| self.read(term).dependence());
        each.fold(Dependence::CONSTANT, Dependence::and)
    }

    fn integer(&self, content: Content) -> Option<u128> {
        match content {
            Content::Argument(position) => (self.argument)(position).integer,
            Content::Integer(value) => Some((value as u32).into()),
            Content::Computed(_) => None,
        }
    }
}
