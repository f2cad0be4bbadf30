//! Which uniform values have the same bits in every lane, and not only where they are defined.
//!
//! A pass that lets one lane stand for the others needs that: the lane may hold `undef` or `poison`
//! where the others do not. This is stricter than `UndefinedValues`, since it knows every way in
//! which LLVM makes poison, and more precise about the flags on arithmetic with a thread id.

mod bounds;
mod joins;

use std::cell::LazyCell;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use wavelens_core::{Function as _, GroupShape, Inst, Uniformity, Value};
use wavelens_llvm::{Instruction, Opcode, Operand, Shape, Subject, Target};

use self::bounds::Bounds;
pub(super) use self::bounds::IdBounds;
use self::joins::{Joins, forks};
use super::{calls, has_word_between, instructions};

/// The intrinsics that leave one result in a scalar register, whatever the lanes pass.
const SCALAR_RESULTS: [&str; 6] = [
    "llvm.amdgcn.ballot",
    "llvm.amdgcn.fcmp",
    "llvm.amdgcn.icmp",
    "llvm.amdgcn.readfirstlane",
    "llvm.amdgcn.readlane",
    "llvm.amdgcn.wave.reduce",
];

/// The intrinsics that are defined for all defined operands.
const TOTAL: [&str; 5] = [
    "llvm.amdgcn.mbcnt.",
    "llvm.smax.",
    "llvm.smin.",
    "llvm.umax.",
    "llvm.umin.",
];

/// In which of the converged lanes a value may be undefined.
#[derive(Clone, Copy, PartialEq)]
enum Undefined {
    Nowhere,
    /// It may be poison, but then in all of them.
    AllOrNone,
    InSomeLanes,
}

/// For each value of a function, whether it is uniform and defined in all lanes or in none.
pub(super) struct EqualInAllLanes {
    values: Vec<bool>,
    is_partial: Vec<bool>,
    /// Whether a `freeze` that the analysis calls uniform may not be. Then no value counts.
    pub has_doubtful_freeze: bool,
}

impl EqualInAllLanes {
    pub fn new(
        function: &Subject<'_>,
        verdicts: &Uniformity<'_>,
        target: &Target,
        ids: IdBounds,
    ) -> Self {
        let body = function.body();
        let is_partial = Flow::new(function, verdicts, target, ids).undefined_in_some_lanes();
        // Each lane freezes bits of its own. If the analysis has missed that, then any verdict may
        // rest on a branch or an address that is not uniform after all.
        let has_doubtful_freeze = instructions(body).any(|it| {
            it.opcode() == Opcode::Freeze
                && is_partial[it.value().index()]
                && !verdicts.is_divergent(it.value())
        });
        let is_equal = |(index, &is_partial): (usize, &bool)| {
            !is_partial && !has_doubtful_freeze && !verdicts.is_divergent(Value::new(index))
        };
        Self {
            values: is_partial.iter().enumerate().map(is_equal).collect(),
            is_partial,
            has_doubtful_freeze,
        }
    }

    /// Whether the lanes agree on `value` where it is defined.
    pub fn contains(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    /// Whether they agree on `operand` where `user` reads it, which may be after a loop.
    pub fn holds_at(&self, verdicts: &Uniformity<'_>, user: Inst, operand: Operand<'_>) -> bool {
        match operand.value() {
            Some(value) => self.contains(value) && !verdicts.is_divergent_use(user, value),
            None => !operand.has_undefined_part(),
        }
    }
}

/// For each value of `function`, whether it may be undefined in some lanes and not in others, or rest
/// on a `freeze` of such a value. One lane can stand for all in any other value that is uniform.
///
/// Every launch that runs `function` has one of the `shapes`, unless there are none.
pub fn unequal_values(
    function: &Subject<'_>,
    verdicts: &Uniformity<'_>,
    target: &Target,
    shapes: &[GroupShape],
) -> Vec<bool> {
    let equal = EqualInAllLanes::new(function, verdicts, target, IdBounds::new(function, shapes));
    Vec::from_iter((equal.is_partial.iter()).map(|&it| it || equal.has_doubtful_freeze))
}

/// Where undefined values start, and where they go.
struct Flow<'a> {
    function: &'a Subject<'a>,
    verdicts: &'a Uniformity<'a>,
    target: &'a Target,
    bounds: Bounds,
    exchanges: FxHashSet<Inst>,
    is_kernel: bool,
    /// Whether a flat pointer may lead to a stack slot.
    may_see_slots: bool,
}

impl<'a> Flow<'a> {
    fn new(
        function: &'a Subject<'a>,
        verdicts: &'a Uniformity<'a>,
        target: &'a Target,
        ids: IdBounds,
    ) -> Self {
        let body = function.body();
        let is_kernel = ["amdgpu_kernel", "ptx_kernel"]
            .iter()
            .any(|it| body.function().calling_convention() == *it);
        Self {
            function,
            verdicts,
            target,
            bounds: Bounds::new(function, ids),
            exchanges: function.exchanges().map(|it| it.0).collect(),
            is_kernel,
            may_see_slots: !is_kernel || instructions(body).any(|it| it.opcode() == Opcode::Alloca),
        }
    }

    fn undefined_in_some_lanes(&self) -> Vec<bool> {
        let body = self.function.body();
        // What each value adds to that of its operands. Those after the results are constants,
        // for which their phis answer.
        let mut own: Vec<_> = self.of_parameters().collect();
        // From an operand to its user, and whether lanes may differ in what they take along it.
        let mut edges = Vec::new();
        let joins = LazyCell::new(|| Joins::new(body, self.verdicts));
        let has_divergent_branch = body.blocks().any(|it| forks(body, self.verdicts, it));
        for block in body.blocks() {
            let is_join = LazyCell::new(|| has_divergent_branch && joins.may_be_join(block));
            for inst in body.instructions(block) {
                let (undefined, inherits) = self.of_result(inst);
                own.push(undefined);
                let lanes_choose = match inst.opcode() {
                    Opcode::Phi => *is_join,
                    Opcode::Select => inst.operand(0).is_some_and(|it| self.varies(inst, it)),
                    _ => false,
                };
                for operand in inst.operands().filter_map(Operand::value) {
                    let is_temporal = match self.verdicts.is_divergent(operand) {
                        true => has_divergent_branch && joins.is_from_loop(operand, block),
                        false => self.verdicts.is_divergent_use(inst.id(), operand),
                    };
                    edges.extend(inherits.then_some((
                        operand,
                        inst.value(),
                        lanes_choose || is_temporal,
                    )));
                }
            }
        }
        own.resize(body.num_values(), Undefined::Nowhere);
        edges.sort_unstable();
        let reached = |mut pending: Vec<Value>| {
            let mut is_reached = vec![false; own.len()];
            while let Some(value) = pending.pop() {
                if !std::mem::replace(&mut is_reached[value.index()], true) {
                    let from = edges[edges.partition_point(|it| it.0 < value)..].iter();
                    pending.extend(from.take_while(|it| it.0 == value).map(|it| it.1));
                }
            }
            is_reached
        };
        let those = |wanted| {
            let values = own.iter().zip((0..).map(Value::new));
            values.filter(move |it| *it.0 == wanted).map(|it| it.1)
        };
        let may_be_poison = reached(those(Undefined::AllOrNone).collect());
        let mixed = edges
            .iter()
            .filter(|it| it.2 && may_be_poison[it.0.index()]);
        let sources = those(Undefined::InSomeLanes).chain(mixed.map(|it| it.1));
        reached(sources.collect())
    }

    fn of_parameters(&self) -> impl Iterator<Item = Undefined> {
        self.function.body().function().parameters().map(|it| {
            if self.is_kernel || it.attributes.has("noundef") {
                Undefined::Nowhere
            } else if it.attributes.has("inreg") {
                Undefined::AllOrNone
            } else {
                Undefined::InSomeLanes
            }
        })
    }

    fn varies(&self, user: Instruction<'_>, operand: Operand<'_>) -> bool {
        (operand.value()).is_some_and(|it| self.verdicts.is_divergent_use(user.id(), it))
    }

    /// The same operands give poison in all lanes or in none.
    fn by_operands(&self, inst: Instruction<'_>) -> Undefined {
        let varies = self.verdicts.is_divergent(inst.value())
            || inst.operands().any(|it| self.varies(inst, it));
        match varies {
            true => Undefined::InSomeLanes,
            false => Undefined::AllOrNone,
        }
    }

    /// What `inst` adds, and whether it is undefined wherever an operand is.
    fn of_result(&self, inst: Instruction<'_>) -> (Undefined, bool) {
        let calls_one_of = |starts: &[&str]| {
            calls(inst, |name| {
                starts.iter().any(|it| name.starts_with_str(it))
            })
        };
        let opcode = inst.opcode();
        let own = match opcode {
            _ if !inst.has_result() => return (Undefined::Nowhere, false),
            Opcode::Alloca => Undefined::Nowhere,
            // An undefined address is undefined behaviour.
            Opcode::Load if !self.may_read_slot(inst) => return (self.by_operands(inst), false),
            Opcode::Call if self.bounds.is_id(inst) || has_noundef_result(inst, self.function) => {
                return (Undefined::Nowhere, false);
            }
            Opcode::Call if calls_one_of(&SCALAR_RESULTS) => return (Undefined::AllOrNone, false),
            _ if inst.operands().any(Operand::has_undefined_part) => Undefined::InSomeLanes,
            Opcode::Call if calls_one_of(&TOTAL) && !has_range(inst) => Undefined::Nowhere,
            Opcode::Call if self.keeps_to_its_lane(inst) => self.by_operands(inst),
            _ if opcode.is_pure() || matches!(opcode, Opcode::Phi | Opcode::Freeze) => {
                match self.bounds.may_make_poison(inst) {
                    true => self.by_operands(inst),
                    false => Undefined::Nowhere,
                }
            }
            _ => Undefined::InSomeLanes,
        };
        (own, true)
    }

    fn may_read_slot(&self, load: Instruction<'_>) -> bool {
        match load.operand(0).map(|it| it.ty().shape()) {
            Some(Shape::Pointer(Some(0))) => self.may_see_slots,
            Some(Shape::Pointer(Some(space))) => space == 5,
            _ => true,
        }
    }

    /// Whether `call` is of an intrinsic or a built-in that reads no other lane and no stack slot.
    fn keeps_to_its_lane(&self, call: Instruction<'_>) -> bool {
        let may_be_private = |it: Operand<'_>| match it.ty().shape() {
            Shape::Vector(_, element) => matches!(element.shape(), Shape::Pointer(_)),
            shape => matches!(shape, Shape::Pointer(None | Some(0 | 5))),
        };
        call.declared_callee().is_some()
            && !call.arguments().any(may_be_private)
            && !self.exchanges.contains(&call.id())
            && (self.function.exchanged_data(call.id(), self.target)).is_none()
    }
}

/// Whether `noundef` stands between the keywords of `call` and its callee.
fn has_noundef_result(call: Instruction<'_>, function: &Subject<'_>) -> bool {
    let ends = call.keywords().next().zip(call.operand(0));
    ends.is_some_and(|it| has_word_between(function.body(), [it.0, it.1.text()], "noundef"))
}

/// Whether `call` makes poison of a result or an argument outside some range.
fn has_range(call: Instruction<'_>) -> bool {
    [" range(", "!range"]
        .iter()
        .any(|it| call.text().contains_str(it))
}
