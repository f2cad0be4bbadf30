//! The cost model: what AMDGPU's back end saves once it knows more values to be uniform.
//!
//! The unit is one vector instruction outside loops. Values that are computed from each other form a
//! web, which is scalarized as a whole or not at all.

use bstr::ByteSlice;
use wavelens_core::{Block, Cycles, Graph, Uniformity, Value};
use wavelens_llvm::{Body, Instruction, Opcode, Operand, Shape, Subject, Type};

use super::exits::may_mislead_llvm;
use crate::llvm::instructions;

/// For each register that `readfirstlane` fills: the instruction, and the wait for its result.
pub(super) const READ_COST: u32 = 2;
/// A scalar load frees the vector registers of an address and a result, and a slot in their queue.
const LOAD_SAVING: i64 = 4;
/// A uniform branch neither saves the mask of active lanes nor restores it.
const BRANCH_SAVING: i64 = 2;
/// How often a loop is taken to run, and how many levels of loops count.
const TRIPS: i64 = 4;
const MAX_DEPTH: usize = 3;

/// What LLVM calls divergent.
pub(super) struct View {
    values: Vec<bool>,
    branches: Vec<bool>,
    /// Whether LLVM itself may call more uniform than that, and be wrong.
    pub may_mislead: bool,
}

impl View {
    pub fn new(subject: &Subject<'_>, verdicts: &Uniformity<'_>) -> Self {
        let body = subject.body();
        let values = (0..body.num_values()).map(|it| verdicts.is_divergent(Value::new(it)));
        let branches = body.blocks().map(|it| verdicts.is_divergent_branch(it));
        Self {
            values: values.collect(),
            branches: branches.collect(),
            may_mislead: may_mislead_llvm(body, verdicts),
        }
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value.index()]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Gain {
    pub saving: i64,
    /// Whether a load or a branch becomes scalar. Arithmetic alone seldom repays a read.
    pub has_load_or_branch: bool,
}

/// The gain of each web.
pub(super) struct Gains {
    /// For each value, the one that stands for its web.
    webs: Vec<usize>,
    gains: Vec<Gain>,
}

impl Gains {
    /// `reads` are the values that stay in vector registers and are copied, each with the cost of that.
    pub fn new(
        body: &Body<'_>,
        cycles: &Cycles<'_>,
        [before, after]: [&View; 2],
        reads: &[(Value, u32)],
    ) -> Self {
        let is_gained = |value| before.is_divergent(value) && !after.is_divergent(value);
        let mut read_costs = vec![None; body.num_values()];
        (reads.iter()).for_each(|&(it, cost)| read_costs[it.index()] = Some(i64::from(cost)));
        let webs = webs(body, is_gained);
        let mut gains = vec![Gain::default(); body.num_values()];
        let mut add = |value: Value, saving: i64, is_load_or_branch: bool| {
            let gain = &mut gains[webs[value.index()]];
            gain.saving += saving;
            gain.has_load_or_branch |= is_load_or_branch;
        };
        let parameters = reads.iter().filter(|it| body.defining_inst(it.0).is_none());
        parameters.for_each(|&(value, cost)| add(value, -i64::from(cost), false));
        let may_follow_write = may_follow_write(body);
        // The uniform values that only the vector unit can compute.
        let mut is_vector = vec![false; body.num_values()];
        for block in body.blocks() {
            let depth = cycles.innermost(block).map_or(0, |it| cycles.depth(it));
            let weight = TRIPS.pow(depth.min(MAX_DEPTH) as u32);
            let mut is_after_write = may_follow_write[block.index()];
            for inst in body.instructions(block) {
                let value = inst.value();
                let operands = || inst.operands().filter_map(Operand::value);
                let is_scalar = !operands().any(|it| is_vector[it.index()])
                    && has_scalar_form(body, inst, is_after_write);
                is_after_write |= may_write_global(inst);
                if let Some(cost) = read_costs[value.index()] {
                    add(value, -cost * weight, false);
                    continue;
                }
                let moved = operands().filter(|&it| is_gained(it) && !is_vector[it.index()]);
                if needs_vector_operands(inst, after) {
                    moved.for_each(|it| add(it, -weight, false));
                }
                if inst.labels().len() > 1 && inst.opcode().is_terminator() {
                    let is_gain = before.branches[block.index()] && !after.branches[block.index()];
                    if let Some(condition) = operands().next().filter(|_| is_gain) {
                        add(condition, BRANCH_SAVING * weight, true);
                    }
                } else if inst.has_result() && is_gained(value) {
                    is_vector[value.index()] = !is_scalar;
                    let is_load = inst.opcode() == Opcode::Load;
                    let saving = if is_scalar { saving(inst) } else { 0 };
                    add(value, saving * weight, is_scalar && is_load);
                }
            }
        }
        Self { webs, gains }
    }

    /// That of the web of `value`.
    pub fn of(&self, value: Value) -> Gain {
        self.gains[self.webs[value.index()]]
    }
}

fn webs(body: &Body<'_>, is_member: impl Fn(Value) -> bool) -> Vec<usize> {
    fn root(parents: &mut [usize], mut at: usize) -> usize {
        while parents[at] != at {
            parents[at] = parents[parents[at]];
            at = parents[at];
        }
        at
    }
    let mut parents: Vec<_> = (0..body.num_values()).collect();
    for inst in instructions(body).filter(|it| it.has_result() && is_member(it.value())) {
        for operand in inst.operands().filter_map(Operand::value) {
            if is_member(operand) {
                let own = root(&mut parents, inst.value().index());
                parents[own] = root(&mut parents, operand.index());
            }
        }
    }
    (0..parents.len())
        .map(|it| root(&mut parents, it))
        .collect()
}

/// What it saves to run `inst` on the scalar unit.
fn saving(inst: Instruction<'_>) -> i64 {
    match inst.opcode() {
        Opcode::Load => LOAD_SAVING,
        // A constant offset becomes a part of the access.
        Opcode::GetElementPtr if inst.operands().skip(1).all(|it| it.value().is_none()) => 0,
        // These mostly give a register another name.
        Opcode::ZExt
        | Opcode::Trunc
        | Opcode::BitCast
        | Opcode::PtrToInt
        | Opcode::IntToPtr
        | Opcode::Freeze
        | Opcode::ExtractElement
        | Opcode::ExtractValue => 0,
        _ => 1,
    }
}

fn address_space(pointer: Option<Operand<'_>>) -> Option<u32> {
    match pointer?.ty().shape() {
        Shape::Pointer(space) => space,
        _ => None,
    }
}

/// Most processors have no scalar arithmetic on floating-point numbers.
fn has_scalar_form(body: &Body<'_>, inst: Instruction<'_>, is_after_write: bool) -> bool {
    let is_float = |ty: Type<'_>| match ty.shape() {
        Shape::Vector(_, element) => matches!(element.shape(), Shape::Float(_)),
        shape => matches!(shape, Shape::Float(_)),
    };
    match inst.opcode() {
        Opcode::Load => is_scalar_load(body, inst, is_after_write),
        Opcode::Phi | Opcode::Select | Opcode::BitCast | Opcode::ExtractElement => true,
        Opcode::GetElementPtr | Opcode::Freeze => true,
        opcode if opcode.is_pure() || is_intrinsic(inst) => {
            !is_float(inst.stated_type()) && !inst.operands().any(|it| is_float(it.ty()))
        }
        _ => false,
    }
}

fn is_intrinsic(inst: Instruction<'_>) -> bool {
    (inst.declared_callee()).is_some_and(|name| name.starts_with(b"llvm."))
}

/// The scalar cache does not see stores, so it serves only memory that the kernel has not written.
fn is_scalar_load(body: &Body<'_>, load: Instruction<'_>, is_after_write: bool) -> bool {
    let is_narrow = matches!(
        load.stated_type().shape(),
        Shape::Integer(..32) | Shape::Float(..32)
    );
    if is_narrow || load.has_keyword("volatile") || load.has_keyword("atomic") {
        return false;
    }
    let has = |kind| load.text().contains_str(kind);
    let is_entry_point = body.function().calling_convention().starts_with(b"amdgpu_")
        && body.function().calling_convention() != "amdgpu_gfx";
    match address_space(load.operand(0)) {
        Some(4 | 6) => true,
        Some(1) if has("!invariant.load") => true,
        Some(1) => {
            is_entry_point
                && (!is_after_write || has("!amdgpu.noclobber") || is_restricted(body, load))
        }
        _ => false,
    }
}

/// Whether `load` reads a few offsets away from a parameter that is `noalias` and `readonly`.
fn is_restricted(body: &Body<'_>, load: Instruction<'_>) -> bool {
    let base = |&pointer: &Value| {
        let inst = body.instruction(body.defining_inst(pointer)?);
        (inst.opcode() == Opcode::GetElementPtr).then(|| inst.operand(0)?.value())?
    };
    let bases = std::iter::successors(load.operand(0).and_then(Operand::value), base);
    let root = bases.take(8).last();
    let parameter = root.and_then(|it| body.function().parameters().nth(it.index()));
    parameter.is_some_and(|it| it.attributes.has("noalias") && it.attributes.has("readonly"))
}

fn may_write_global(inst: Instruction<'_>) -> bool {
    let may_be_global = |it| !matches!(address_space(it), Some(3 | 5));
    match inst.opcode() {
        Opcode::Store => may_be_global(inst.operand(1)),
        Opcode::AtomicRmw | Opcode::CmpXchg => may_be_global(inst.operand(0)),
        opcode => opcode.is_call() && !is_intrinsic(inst),
    }
}

/// For each block, whether a write to global memory can come before it.
fn may_follow_write(body: &Body<'_>) -> Vec<bool> {
    let writes = |&block: &Block| body.instructions(block).any(may_write_global);
    let writers = body.blocks().filter(writes);
    let mut pending: Vec<_> = writers.flat_map(|it| body.successors(it)).collect();
    let mut is_reached = vec![false; body.num_blocks()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block.index()], true) {
            pending.extend(body.successors(block));
        }
    }
    is_reached
}

/// Whether a scalar operand of `inst` must first be copied to a vector register.
fn needs_vector_operands(inst: Instruction<'_>, view: &View) -> bool {
    match inst.opcode() {
        Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Ret => true,
        Opcode::Load => matches!(address_space(inst.operand(0)), Some(0 | 3)),
        Opcode::Phi => view.is_divergent(inst.value()),
        opcode => opcode.is_call() && !is_intrinsic(inst),
    }
}
