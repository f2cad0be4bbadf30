//! What instructions do with private memory, components and the bits of integers.

mod arithmetic;
mod components;
mod data_layout;
mod layout;
mod memory;
pub(crate) mod origin;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wavelens_core::{
    Access, Arithmetic, IdBits, Inst, Meanings, Piece, Role, Scope, Source, Value,
};
use wavelens_targets::Subtarget;

use self::arithmetic::Ids;
use self::layout::{Layout, Layouts};
use crate::body::{Body, Instruction, Operand, OperandKind};
use crate::constant::double_bits;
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
}

impl Setting {
    pub fn new(layouts: &SharedLayouts, subtarget: Subtarget, assumes_whole_rows: bool) -> Self {
        Self {
            layouts: layouts.clone(),
            subtarget,
            assumes_whole_rows,
            ids: OnceLock::new(),
        }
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

impl Reader<'_> {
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
        _ if matches!(&**operand.text(), b"zeroinitializer" | b"null") => Source::Bits(0),
        _ => (bits(operand).or_else(|| float_bits(operand))).map_or(Source::Constant, Source::Bits),
    }
}

fn float_bits(operand: Operand<'_>) -> Option<u64> {
    let double = || double_bits(operand.text());
    match &**operand.ty().text() {
        b"double" => double(),
        // Narrowing need not keep the bits of a NaN.
        b"float" => {
            let number = Some(f64::from_bits(double()?)).filter(|it| !it.is_nan())?;
            Some((number as f32).to_bits().into())
        }
        _ => None,
    }
}

/// The bits of an integer constant, if they fit.
fn bits(operand: Operand<'_>) -> Option<u64> {
    operand.integer()?.try_into().ok()
}

/// The name of the function that `call` names, unless the module defines it.
fn declared_callee(call: Instruction<'_>) -> Option<Cow<'_, [u8]>> {
    match call.operand(0)?.kind() {
        OperandKind::Function(callee) if !callee.is_definition() => Some(callee.name()),
        OperandKind::UndeclaredIntrinsic(name) => Some(name),
        _ => None,
    }
}

impl Subject<'_> {
    fn read(&self, inst: Inst) -> Option<(Reader<'_>, Instruction<'_>)> {
        let (body, setting) = (&self.body, self.setting.as_ref()?);
        Some((Reader { body, setting }, body.instruction(inst)))
    }
}

impl Meanings for Subject<'_> {
    fn role(&self, inst: Inst) -> Role {
        let role = self
            .read(inst)
            .and_then(|(reader, inst)| match inst.opcode() {
                Opcode::Alloca => Some(Role::Slot),
                Opcode::Call if reader.is_known_id(inst) => Some(Role::ThreadId),
                _ => components::role(inst),
            });
        role.unwrap_or(Role::Other)
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        let (reader, inst) = self.read(inst)?;
        reader.access(inst)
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
}
