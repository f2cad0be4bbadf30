//! What instructions do with private memory, components and the bits of integers.

mod arithmetic;
mod components;
mod data_layout;
mod layout;
mod memory;
pub(crate) mod origin;
mod pointers;
mod regions;
mod undefined;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use wavelens_core::describe::{Provenance, Regions};
use wavelens_core::{
    Access, Arithmetic, IdBits, Inst, InstKind, Meanings, Piece, Role, Scope, Source, Value,
};
use wavelens_targets::Subtarget;

use self::arithmetic::Ids;
pub(crate) use self::arithmetic::max_threads;
use self::layout::{Layout, Layouts};
pub(crate) use self::pointers::may_hold_flat;
pub(crate) use self::regions::weakest_space;
use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::opcode::Opcode;
use crate::subject::Subject;
use crate::types::Type;

/// The layouts of one module's types, worked out when a function first needs one.
#[derive(Clone, Default)]
pub(crate) struct SharedLayouts(Arc<OnceLock<Option<Layouts>>>);

/// What the meanings of one function's instructions depend on, besides its body.
pub(crate) struct Setting {
    layouts: SharedLayouts,
    subtarget: Subtarget,
    assumes_whole_rows: bool,
    ids: OnceLock<Option<Box<Ids>>>,
    /// Where the flat pointers in each argument lead. Empty if that is known of none.
    arguments: Vec<Option<Regions>>,
    /// Whether any flat pointer can be known to lead elsewhere than to a stack.
    has_provenance: OnceLock<bool>,
    provenance: OnceLock<Box<Provenance>>,
}

impl Setting {
    pub fn new(
        layouts: &SharedLayouts,
        subtarget: Subtarget,
        assumes_whole_rows: bool,
        arguments: Vec<Option<Regions>>,
    ) -> Self {
        Self {
            layouts: layouts.clone(),
            subtarget,
            assumes_whole_rows,
            ids: OnceLock::new(),
            arguments,
            has_provenance: OnceLock::new(),
            provenance: OnceLock::new(),
        }
    }

    /// Where `pointer`, a flat one in `body`, can lead, unless that may be a stack.
    pub fn regions(&self, body: &Body<'_>, pointer: Operand<'_>) -> Option<Regions> {
        let function = body.function();
        let has_provenance = self.has_provenance.get_or_init(|| {
            self.arguments.iter().any(Option::is_some)
                || function.module.text[function.bytes()].contains_str("addrspacecast")
                || self.is_given_constant_memory(body)
        });
        let reader = Reader {
            body,
            setting: self,
        };
        has_provenance.then(|| reader.provenance().regions(reader.input(pointer)))?
    }

    fn is_given_constant_memory(&self, body: &Body<'_>) -> bool {
        let mut spaces =
            (body.function().parameters()).filter_map(|it| memory::address_space(it.ty));
        spaces.any(|space| self.subtarget.is_constant_memory(space))
    }

    pub fn subtarget(&self) -> Subtarget {
        self.subtarget
    }

    /// The bits of an integer `operand` in `body` that is a constant, perhaps by way of slots.
    pub fn integer(&self, body: &Body<'_>, operand: Operand<'_>) -> Option<u128> {
        let OperandKind::Local(value) = operand.kind() else {
            return operand.integer();
        };
        // Optimised code has its constants in place, and mostly no slots.
        let has_slots = body.insts[0].opcode == Opcode::Alloca;
        let reader = Reader {
            body,
            setting: self,
        };
        has_slots.then(|| reader.provenance().integer(value).map(u128::from))?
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
    fn provenance(self) -> &'a Provenance {
        let trace = || Box::new(self.pointers().map(|it| it.trace()).unwrap_or_default());
        self.setting.provenance.get_or_init(trace)
    }

    fn layout(self, ty: Type<'_>) -> Option<Layout> {
        let (module, arch) = (self.body.function().module(), self.setting.subtarget.arch());
        let layouts = (self.setting.layouts.0).get_or_init(|| Layouts::new(module, arch));
        layouts.as_ref()?.of(module, ty)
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
    fn read(&self, inst: Inst) -> Option<(Reader<'_>, Instruction<'_>)> {
        let (body, setting) = (&self.body, self.setting.as_ref()?);
        Some((Reader { body, setting }, body.instruction(inst)))
    }

    /// Where an operand can lead, if it is a flat pointer and that is not to a stack.
    pub(crate) fn regions(&self, operand: Operand<'_>) -> Option<Regions> {
        let is_flat = memory::address_space(operand.ty()) == Some(0);
        (self.setting.as_ref().filter(|_| is_flat)?).regions(&self.body, operand)
    }
}

impl Meanings for Subject<'_> {
    fn role(&self, inst: Inst) -> Role {
        let role = self
            .read(inst)
            .and_then(|(reader, inst)| match inst.opcode() {
                Opcode::Alloca => Some(Role::Slot),
                Opcode::Freeze if self.classes.kinds[inst.id().index()] == InstKind::Opaque => None,
                Opcode::Call if reader.is_known_id(inst) => Some(Role::ThreadId),
                _ => components::role(inst),
            });
        role.unwrap_or(Role::Other)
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
        arithmetic::describe(self.body.instruction(inst))
    }

    fn integer(&self, input: Value) -> Option<u64> {
        bits(self.body.phi_constant(input)?)
    }

    fn id_bits(&self, inst: Inst, scope: Scope) -> Option<IdBits> {
        let (reader, inst) = self.read(inst)?;
        reader.id_bits(inst, scope)
    }

    fn freezes(&self) -> &[Inst] {
        &self.classes.extras.freezes
    }

    fn undefined_values(&self) -> Vec<Value> {
        undefined::sources(self)
    }
}
