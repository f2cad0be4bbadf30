//! What instructions do with private memory, components and the bits of integers.

mod accesses;
mod addresses;
mod arithmetic;
mod calls;
mod components;
mod data_layout;
mod indices;
mod key;
mod launch;
mod layout;
mod memory;
mod offsets;
pub(crate) mod origin;

mod regions;
mod synchronization;
mod undefined;

use std::ops::Range;
use std::sync::Arc;

use wavelens_core::{
    Access, Address, Algebra, Arithmetic, Assertion, BuiltIn, Cost, Demand, Facts, Func, Geometry,
    Inst, LaneOperation, Meanings, MemoryEvent, MemoryOperation, MemorySystem, Piece, Procedure,
    Refined, Regions, Role, Source, Synchronization, Value, Variable,
};
use wavelens_targets::Subtarget;

pub(crate) use self::addresses::DYNAMIC_SHARED;
pub(crate) use self::arithmetic::{DIMENSIONS, max_threads};
pub(crate) use self::launch::Runtime;
use self::layout::Layout;
pub(crate) use self::layout::Layouts;
pub(crate) use self::memory::is_on_stack;
pub(crate) use self::regions::{of_constant, weakest_space};
use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::rules::{Classifier, TargetRules};
use crate::subject::Subject;
use crate::types::Type;

/// What the meanings of one function's instructions depend on, besides its body.
pub(crate) struct Setting {
    rules: Arc<TargetRules>,
    pub subtarget: Subtarget,
}

impl Setting {
    pub fn new(rules: Arc<TargetRules>, subtarget: Subtarget) -> Self {
        Self { rules, subtarget }
    }
}

/// The bits of an integer that is a constant, or that the core has found to be one.
pub(crate) fn integer(operand: Operand<'_>, facts: &dyn Facts) -> Option<u128> {
    match operand.kind() {
        OperandKind::Local(value) => facts.integer(value).map(u128::from),
        _ => operand.integer(),
    }
}

/// The flat and the private address space, through which a thread can reach its stack.
fn is_thread_memory(address_space: u32) -> bool {
    matches!(address_space, 0 | 5)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    body: &'a Body<'a>,
    setting: &'a Setting,
}

impl<'a> Reader<'a> {
    fn layouts(self) -> Option<&'a Layouts> {
        let (module, arch) = (self.body.function().module(), self.setting.subtarget.arch());
        let layouts = (self.setting.rules.layouts).get_or_init(|| Layouts::new(module, arch));
        layouts.as_ref()
    }

    fn layout(self, ty: Type<'_>) -> Option<Layout> {
        self.layouts()?.of(self.body.function().module(), ty)
    }

    /// Like [`source`], but it knows where a constant pointer leads.
    fn source(self, operand: Operand<'a>) -> Source {
        match (source(operand), operand.kind()) {
            (_, OperandKind::Function(it)) if it.is_definition() => {
                Source::Function(Func::new(it.index()))
            }
            (Source::Constant, _) => match self.pointer(operand) {
                Source::Pointer(_) if !addresses::is_flat(operand.ty()) => Source::Constant,
                source => source,
            },
            (source, _) => source,
        }
    }
}

fn source(operand: Operand<'_>) -> Source {
    match operand.kind() {
        OperandKind::Local(value) => Source::Value(value),
        OperandKind::Undefined => Source::Undefined,
        _ if operand.has_undefined_part() => Source::PartlyUndefined,
        _ if matches!(&**operand.text(), b"zeroinitializer" | b"null") => Source::Bits(0),
        _ => {
            (bits(operand).or_else(|| operand.float_bits())).map_or(Source::Constant, Source::Bits)
        }
    }
}

/// The bits of an integer constant, if they fit.
fn bits(operand: Operand<'_>) -> Option<u64> {
    operand.integer()?.try_into().ok()
}

impl Subject<'_> {
    fn reader(&self) -> Option<Reader<'_>> {
        let (body, setting) = (&self.body, self.setting.as_ref()?);
        Some(Reader { body, setting })
    }

    fn read(&self, inst: Inst) -> Option<(Reader<'_>, Instruction<'_>)> {
        Some((self.reader()?, self.body.instruction(inst)))
    }

    fn classifier<'a>(&'a self, facts: &'a dyn Facts) -> Option<Classifier<'a>> {
        let it = self.setting.as_ref()?;
        Some(Classifier::new(&it.rules, &self.body, it.subtarget, facts))
    }
}

impl Meanings for Subject<'_> {
    fn role(&self, inst: Inst) -> Role {
        let role = |(reader, inst): (Reader<'_>, Instruction<'_>)| match inst.opcode() {
            Opcode::Alloca => Some(Role::Slot),
            Opcode::Call if reader.built_in(inst).is_some_and(BuiltIn::is_thread_id) => {
                Some(Role::ThreadId)
            }
            _ => components::role(inst),
        };
        self.read(inst).and_then(role).unwrap_or(Role::Other)
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        let (reader, inst) = self.read(inst)?;
        let mut access = reader.access(inst)?;
        if let Access::Copy { shared_in, .. } = &mut access {
            *shared_in = self.classes.extras.scope_of_copy(inst.id());
        }
        Some(access)
    }

    fn pieces(&self, inst: Inst, pieces: &mut Vec<Piece>) -> bool {
        let read = self.read(inst);
        read.is_some_and(|(reader, inst)| reader.pieces(inst, pieces).is_some())
    }

    fn components(&self, inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool {
        let read = self.read(inst);
        read.is_some_and(|(reader, inst)| reader.components(inst, limit, components).is_some())
    }

    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        let (reader, inst) = self.read(inst)?;
        reader.arithmetic(inst)
    }

    fn integer(&self, input: Value) -> Option<u64> {
        match source(self.body.phi_constant(input)?) {
            Source::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    fn built_in(&self, value: Value) -> Option<BuiltIn> {
        let (reader, inst) = self.read(self.body.defining_inst(value)?)?;
        reader.built_in(inst)
    }

    fn geometry(&self) -> Geometry {
        self.reader().map(Reader::geometry).unwrap_or_default()
    }

    fn lane_operations(&self) -> Vec<(Inst, LaneOperation)> {
        self.reader().map_or_else(Vec::new, Reader::lane_operations)
    }

    fn may_end_threads(&self) -> bool {
        let needs = self.needs(&());
        !needs.discards.is_empty() || needs.demands.iter().any(|it| it.1 == Demand::Unknown)
    }

    fn indices(&self, inst: Inst, indices: &mut Vec<(Value, i64, u32)>) -> Option<u32> {
        let ((reader, inst), before) = (self.read(inst)?, indices.len());
        let width = reader.indices(inst, indices);
        if width.is_none() {
            indices.truncate(before);
        }
        width
    }

    fn address(&self, inst: Inst) -> Option<Address> {
        let (reader, inst) = self.read(inst)?;
        reader.address(inst)
    }

    fn memory_operations(&self, inst: Inst) -> Vec<MemoryOperation> {
        (self.read(inst)).map_or_else(Vec::new, |(reader, inst)| reader.memory_operations(inst))
    }

    fn synchronization(&self, inst: Inst, facts: &dyn Facts) -> Vec<Synchronization> {
        (self.read(inst)).map_or_else(Vec::new, |(reader, inst)| {
            reader.synchronization(inst, facts)
        })
    }

    fn input(&self, input: Value) -> Option<Source> {
        let source = self.reader()?.pointer(self.body.phi_constant(input)?);
        matches!(source, Source::Variable { .. }).then_some(source)
    }

    fn unsigned_parameters(&self) -> Vec<Value> {
        crate::debug::unsigned_parameters(self.body.function()).unwrap_or_default()
    }

    fn memory_system(&self) -> MemorySystem {
        (self.setting.as_ref())
            .map_or_else(MemorySystem::default, |it| it.subtarget.memory_system())
    }

    fn cost(&self, inst: Inst) -> Cost {
        accesses::cost(self.body.instruction(inst))
    }

    fn operation_key(&self, inst: Inst) -> Option<u64> {
        key::operation_key(self.body.instruction(inst))
    }

    fn algebra(&self, inst: Inst) -> Algebra {
        calls::algebra(self.body.instruction(inst))
    }

    fn assertion(&self, inst: Inst) -> Option<Assertion> {
        let (reader, inst) = self.read(inst)?;
        reader.assertion(inst)
    }

    fn edge_taken(&self, terminator: Inst, bits: u64) -> Option<usize> {
        let inst = self.body.instruction(terminator);
        let mut cases = inst.operands().skip(1);
        match inst.opcode() {
            Opcode::Br => Some(usize::from(bits == 0)),
            // A case that is no plain number may have these bits too.
            Opcode::Switch if inst.operands().skip(1).all(|it| it.integer().is_some()) => {
                let case = cases.position(|it| it.integer() == Some(bits.into()));
                Some(case.map_or(0, |it| it + 1))
            }
            _ => None,
        }
    }

    fn variables_at_entry(&self) -> Vec<Variable> {
        self.reader()
            .map_or_else(Vec::new, Reader::copied_arguments)
    }

    fn starts_threads(&self) -> bool {
        let function = self.body.function();
        let rules = self.setting.as_ref().map(|it| &it.rules);
        rules.is_some_and(|it| it.is_entry_point(function) && !it.may_be_called(function))
    }

    fn regions(&self, value: Value) -> Option<Regions> {
        self.reader()?.regions(value)
    }

    fn constant_operand(&self, inst: Inst, position: usize) -> Source {
        let source = self.read(inst).and_then(|(reader, inst)| {
            let first = usize::from(inst.opcode().is_call());
            Some(reader.source(inst.operand(first + position)?))
        });
        source.unwrap_or(Source::Constant)
    }

    fn call_context(&self, call: Inst) -> u32 {
        crate::debug::group_context(&self.body, call)
    }

    fn refinable(&self) -> &[Inst] {
        &self.classes.extras.refinable
    }

    fn refine(&self, inst: Inst, facts: &dyn Facts) -> Refined {
        let refine =
            |it: Classifier<'_>| it.refine(self.body.instruction(inst), &self.classes.extras);
        self.classifier(facts).map(refine).unwrap_or_default()
    }

    fn memory_events(&self, facts: &dyn Facts) -> Vec<(Inst, MemoryEvent)> {
        (self.classifier(facts)).map_or_else(Vec::new, |it| it.events(&self.classes.kinds))
    }

    fn has_independent_lanes(&self) -> bool {
        (self.setting.as_ref()).is_some_and(|it| it.subtarget.may_have_independent_lanes())
    }

    fn freezes(&self) -> &[Inst] {
        &self.classes.extras.freezes
    }

    fn may_make_poison(&self, inst: Inst) -> bool {
        undefined::may_make_poison(self.body.instruction(inst))
    }

    fn undefined_values(&self) -> Vec<Value> {
        undefined::sources(self)
    }
}
