//! Gives every uniform value the same bits in all lanes, by defining what it is computed from.

use rustc_hash::{FxHashMap, FxHashSet};

use wavelens_core::{Copying, Function, Inst, Procedure, UndefinedValues, Uniformity, Value};
use wavelens_llvm::edit::{Draft, Source};
use wavelens_llvm::{Arch, Body, Instruction, Opcode, Operand, Shape, Subject, Type};

use super::{Llvm, calls, instructions, overload_suffix};
use crate::Analyses;

/// How many casts and offsets are followed from an address to its stack slot.
const MAX_OFFSETS: usize = 16;

/// The edits to one function. They own the new text, which a draft borrows.
pub(super) struct Definitions<'a> {
    body: &'a Body<'a>,
    /// An instruction, the position of an operand, and the constant to put there.
    constants: Vec<(Inst, usize, Vec<u8>)>,
    /// Those that are to lose any flag which can make them poison.
    flagged: Vec<Inst>,
    /// Each shuffle of uniform data, with that data, and that zeroed if it is an undefined constant.
    copies: Vec<(Inst, Operand<'a>, Option<Vec<u8>>)>,
    /// Each shuffle from one lane, with the `readlane` for its type.
    broadcasts: Vec<(Inst, String)>,
    /// The stack slots in which a load may read a part that nothing has written.
    blank_slots: FxHashSet<Inst>,
}

/// A function's data flow. One more value than it has stands for all its stack slots.
struct Flow<'a> {
    function: &'a Subject<'a>,
    verdicts: &'a Uniformity<'a>,
    undefined: UndefinedValues,
    slots: Value,
    /// Those that the analysis may follow.
    calls: FxHashSet<Inst>,
    is_kernel: bool,
    /// From an operand to its user.
    edges: Vec<(Value, Value)>,
}

fn writes_memory(inst: Instruction<'_>) -> bool {
    inst.opcode() == Opcode::Store || calls(inst, |name| name.starts_with(b"llvm.mem"))
}

impl<'a> Flow<'a> {
    fn new(function: &'a Subject<'a>, verdicts: &'a Uniformity<'a>) -> Self {
        let slots = Value::new(function.num_values());
        let mut edges = Vec::new();
        for inst in instructions(function.body()) {
            edges.extend(
                inst.operands()
                    .filter_map(|it| Some((it.value()?, inst.value()))),
            );
            edges.extend(writes_memory(inst).then_some((inst.value(), slots)));
            edges.extend((inst.opcode() == Opcode::Load).then_some((slots, inst.value())));
        }
        let undefined = UndefinedValues::new(function);
        let indirect = instructions(function.body()).filter(|it| {
            it.opcode() == Opcode::Call && it.operand(0).and_then(Operand::value).is_some()
        });
        Self {
            calls: (function
                .calls()
                .map(|it| it.0)
                .chain(indirect.map(|it| it.id())))
            .collect(),
            is_kernel: function.meanings().is_some_and(|it| it.starts_threads()),
            function,
            verdicts,
            undefined,
            slots,
            edges,
        }
    }

    fn may_be_undefined(&self, value: Value) -> bool {
        let body = self.function.body();
        value == self.slots
            || self.undefined.contains(value)
            || (body.defining_inst(value)).is_some_and(|it| writes_memory(body.instruction(it)))
    }

    /// Whether the operands of `inst` go to another function, where they may be uniform.
    fn leaves(&self, inst: Instruction<'_>) -> bool {
        inst.opcode() == Opcode::Ret || self.calls.contains(&inst.id())
    }

    /// Whether another function may read what this one writes to a stack slot.
    fn shares_slots(&self) -> bool {
        let body = self.function.body();
        let arguments = self
            .calls
            .iter()
            .flat_map(|&it| body.instruction(it).arguments());
        let parameters = body.function().parameters().map(|it| it.ty);
        let parameters = parameters.filter(|_| !self.is_kernel);
        (arguments.map(Operand::ty).chain(parameters)).any(may_hold_private)
    }

    /// The results that may be undefined, among those that `is_wanted`.
    fn undefined_results(&self, is_wanted: impl Fn(Value) -> bool) -> Vec<Value> {
        let results = instructions(self.function.body()).filter(|it| it.has_result());
        let results = results.map(|it| it.value());
        results
            .filter(|&it| self.undefined.contains(it) && is_wanted(it))
            .collect()
    }

    /// The divergent parameters and results of calls, which an edit of another function can make
    /// uniform.
    fn divergent_inputs(&self) -> Vec<Value> {
        let body = self.function.body();
        let has_known_callers = body.function().has_local_linkage();
        let parameters = (self.function.parameters().flatten()).filter(|_| has_known_callers);
        let calls = self.function.calls().map(|it| body.instruction(it.0));
        let inputs = parameters.chain(calls.filter(|it| it.has_result()).map(|it| it.value()));
        inputs
            .filter(|&it| self.verdicts.is_divergent(it))
            .collect()
    }

    /// For each value, whether the edits may make it uniform, as they do a freeze of what they define.
    /// `inputs` may become so by themselves.
    fn may_turn_uniform(&self, mut inputs: Vec<Value>) -> Vec<bool> {
        let body = self.function.body();
        let is_affected = |inst: &Instruction<'_>| match inst.opcode() {
            Opcode::Freeze => true,
            Opcode::Load => self.undefined.contains(inst.value()),
            _ => inst.operands().any(Operand::has_undefined_part),
        };
        inputs.extend(instructions(body).filter(is_affected).map(|it| it.value()));
        let mut affected = self.reached(inputs, self.edges.clone());
        // A branch that becomes uniform takes divergence from values that do not use its condition.
        let mut branches = body
            .blocks()
            .filter(|&it| self.verdicts.is_divergent_branch(it));
        let has_affected_branch = branches.any(|it| {
            let terminator = body.terminator(it);
            terminator.labels().len() > 1 && affected[terminator.value().index()]
        });
        if has_affected_branch {
            affected.fill(true);
        }
        affected
    }

    /// For each value, whether it may be undefined and goes into one that is or may become uniform.
    fn to_define(&self, has_other_edit: bool) -> Vec<bool> {
        let is_uniform = |value| !self.verdicts.is_divergent(value);
        let (mut roots, inputs) = (self.undefined_results(is_uniform), self.divergent_inputs());
        if has_other_edit || !roots.is_empty() || !inputs.is_empty() {
            let may_turn = self.may_turn_uniform(inputs);
            roots.extend(self.undefined_results(|it| may_turn[it.index()]));
        }
        let leaving = instructions(self.function.body()).filter(|&it| self.leaves(it));
        let leaving = leaving.flat_map(|it| it.operands().filter_map(Operand::value));
        roots.extend(leaving.filter(|&it| self.undefined.contains(it)));
        roots.extend(self.shares_slots().then_some(self.slots));
        let edges = self.edges.iter().filter(|it| self.may_be_undefined(it.0));
        let backwards: Vec<_> = edges.map(|&(operand, user)| (user, operand)).collect();
        self.reached(roots, backwards)
    }

    /// For each value, whether `edges` lead to it from one of those that are `pending`.
    fn reached(&self, mut pending: Vec<Value>, mut edges: Vec<(Value, Value)>) -> Vec<bool> {
        edges.sort_unstable();
        let mut is_reached = vec![false; self.slots.index() + 1];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_reached[value.index()], true) {
                let own = edges[edges.partition_point(|it| it.0 < value)..].iter();
                pending.extend(own.take_while(|it| it.0 == value).map(|it| it.1));
            }
        }
        is_reached
    }
}

impl<'a> Definitions<'a> {
    /// The phis that are `replaced` need nothing more.
    pub fn new(analyses: Analyses<'a, '_, Llvm>, replaced: &FxHashMap<Value, Value>) -> Self {
        let (function, body) = (analyses.function().subject(), analyses.function().body());
        let verdicts = analyses.uniformity();
        let flow = Flow::new(function, verdicts);
        let is_needed = flow.to_define(!replaced.is_empty());
        let mut edits = Self {
            body,
            constants: Vec::new(),
            flagged: Vec::new(),
            copies: Vec::new(),
            broadcasts: Vec::new(),
            blank_slots: slots_read(body, &is_needed),
        };
        if !flow.calls.is_empty() && flow.shares_slots() {
            edits.blank_slots.extend(slots_passed_on(body));
        }
        for inst in instructions(body).filter(|it| !replaced.contains_key(&it.value())) {
            let is_needed = is_needed[inst.value().index()];
            if is_needed || flow.leaves(inst) {
                let operands = inst.operands().enumerate();
                let zeroed = operands.filter_map(|(at, it)| Some((inst.id(), at, it.zeroed()?)));
                edits.constants.extend(zeroed);
            }
            edits.flagged.extend(is_needed.then_some(inst.id()));
        }
        let target = analyses.function().target();
        let has_readlane = target.is_some_and(|it| it.arch() == Arch::Amdgcn);
        for (shuffle, exchange) in function.exchanges() {
            let is_uniform = |value| !verdicts.is_divergent_use(shuffle, value);
            let inst = body.instruction(shuffle);
            let is_copy = match exchange.copying {
                Copying::Always => true,
                // Without a single source, it is uniform only if all lanes run it together.
                Copying::WhenTogether => {
                    exchange.one_source_within.is_none() && !verdicts.is_divergent(inst.value())
                }
                _ => false,
            };
            // The core knows only of operands that are no constants.
            let mut variables = inst.arguments().filter(|it| it.value().is_some());
            let data = match exchange.data {
                Some(position) => variables.nth(position),
                None => target.and_then(|it| function.exchanged_data(shuffle, it)),
            };
            if let Some(data) = data.filter(|it| is_copy && it.value().is_none_or(is_uniform)) {
                edits.copies.push((shuffle, data, data.zeroed()));
            } else if has_readlane && is_copy && exchange.one_source_within.is_some() {
                let lane = inst.arguments().nth(1).and_then(Operand::value);
                let callee = readlane(inst).filter(|_| lane.is_none_or(is_uniform));
                edits.broadcasts.extend(callee.map(|it| (shuffle, it)));
            }
        }
        edits
    }

    /// Returns whether there was anything to do.
    pub fn apply<'d>(&'d self, draft: &mut Draft<'d>) -> bool {
        for (id, position, zeroed) in &self.constants {
            let (inst, zeroed) = (self.body.instruction(*id), Source::Constant(zeroed));
            match inst
                .labels()
                .nth(*position)
                .filter(|_| inst.opcode() == Opcode::Phi)
            {
                Some(predecessor) => draft.set_incoming(*id, predecessor, zeroed),
                None => draft.set_operand(*id, *position, zeroed),
            }
        }
        for (shuffle, data, zeroed) in &self.copies {
            let source = match data.value() {
                Some(value) => draft.source(value),
                None => Source::Constant(zeroed.as_deref().unwrap_or(data.text())),
            };
            draft.replace(*shuffle, source);
        }
        // Even from an inactive lane, `readlane` gives all lanes one value.
        for (shuffle, callee) in &self.broadcasts {
            let data = self.body.instruction(*shuffle).arguments().next();
            let ty = data
                .map(|it| it.ty().text().to_string())
                .unwrap_or_default();
            draft.set_callee_returning(*shuffle, &ty, callee, &format!("{ty}, i32"));
        }
        let dropped = self
            .flagged
            .iter()
            .filter(|&&it| draft.drop_poison_flags(it))
            .count();
        let stores = self.zero_slots(draft);
        self.constants.len() + self.copies.len() + self.broadcasts.len() + dropped + stores > 0
    }

    /// Clears each blank slot wherever its life starts, and returns how many stores that takes.
    fn zero_slots<'d>(&'d self, draft: &mut Draft<'d>) -> usize {
        if self.blank_slots.is_empty() {
            return 0;
        }
        let body = self.body;
        let slot_of = |operand: Operand<'d>| {
            let inst = body.instruction(body.defining_inst(operand.value()?)?);
            self.blank_slots.contains(&inst.id()).then_some(inst)
        };
        let (mut pointers, mut starts) = (FxHashMap::default(), Vec::new());
        for inst in instructions(body) {
            let slots = inst
                .operands()
                .filter_map(|it| Some((slot_of(it)?.id(), it.ty())));
            pointers.extend(slots);
            if self.blank_slots.contains(&inst.id()) {
                starts.push((inst, inst));
            } else if calls(inst, |name| name.starts_with(b"llvm.lifetime.start")) {
                starts.extend(
                    inst.arguments()
                        .filter_map(slot_of)
                        .map(|slot| (inst, slot)),
                );
            }
        }
        let mut count = 0;
        for (start, slot) in starts {
            let length = slot.operand(0).map_or(Some(1), Operand::integer);
            if let Some((length, &pointer)) = length.zip(pointers.get(&slot.id())) {
                let (ty, start) = (slot.stated_type(), start.id());
                count += usize::from(draft.add_zero_store(start, (length, ty), pointer, slot.id()));
            }
        }
        count
    }
}

fn may_hold_private(ty: Type<'_>) -> bool {
    matches!(
        ty.shape(),
        Shape::Pointer(None | Some(0 | 5)) | Shape::Named | Shape::Array(..) | Shape::Struct { .. }
    )
}

/// What an instruction that only moves or casts an address starts from.
fn base_of<'a>(inst: Instruction<'a>) -> Option<Operand<'a>> {
    let is_offset = matches!(
        inst.opcode(),
        Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::GetElementPtr
    );
    inst.operand(0).filter(|_| is_offset)
}

/// The stack slot that `address` is an offset into.
fn slot_at(body: &Body<'_>, address: Operand<'_>) -> Option<Inst> {
    let definition =
        |operand: Operand<'_>| Some(body.instruction(body.defining_inst(operand.value()?)?));
    let bases = std::iter::successors(definition(address), |&it| definition(base_of(it)?));
    let root = bases.take(MAX_OFFSETS).last()?;
    (root.opcode() == Opcode::Alloca).then(|| root.id())
}

/// The stack slots whose addresses serve for more than loads and stores, so that a callee may get them.
fn slots_passed_on(body: &Body<'_>) -> Vec<Inst> {
    let passes_on = |it: &Instruction<'_>| {
        it.opcode() != Opcode::Load
            && base_of(*it).is_none()
            && !calls(*it, |name| {
                name.starts_with(b"llvm.lifetime") || name.starts_with(b"llvm.dbg")
            })
    };
    let operands = instructions(body).filter(passes_on).flat_map(|it| {
        it.operands().take(if it.opcode() == Opcode::Store {
            1
        } else {
            usize::MAX
        })
    });
    operands.filter_map(|it| slot_at(body, it)).collect()
}

/// The stack slots whose contents can come to a load that `is_needed`.
fn slots_read(body: &Body<'_>, is_needed: &[bool]) -> FxHashSet<Inst> {
    let is_needed_load =
        |it: &Instruction<'_>| it.opcode() == Opcode::Load && is_needed[it.value().index()];
    let addresses = instructions(body)
        .filter(is_needed_load)
        .filter_map(|it| it.operand(0));
    let may_be_private =
        |it: &Operand<'_>| matches!(it.ty().shape(), Shape::Pointer(None | Some(0 | 5)));
    let slot = |address| slot_at(body, address);
    let slots: Option<FxHashSet<_>> = addresses.filter(may_be_private).map(slot).collect();
    let copies = |inst| {
        calls(inst, |it| {
            it.starts_with(b"llvm.memcpy") || it.starts_with(b"llvm.memmove")
        })
    };
    match slots {
        Some(slots) if slots.is_empty() || !instructions(body).any(copies) => slots,
        _ => (instructions(body).filter(|it| it.opcode() == Opcode::Alloca))
            .map(|it| it.id())
            .collect(),
    }
}

/// The name of AMDGPU's `readlane` for the arguments of `shuffle`, if they are data and a lane.
fn readlane(shuffle: Instruction<'_>) -> Option<String> {
    let types: Vec<_> = shuffle.arguments().map(Operand::ty).collect();
    match types[..] {
        [data, lane] if lane.shape() == Shape::Integer(32) => {
            Some(format!("@llvm.amdgcn.readlane.{}", overload_suffix(data)?))
        }
        _ => None,
    }
}
