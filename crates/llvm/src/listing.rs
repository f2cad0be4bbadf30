//! How reports name and show the parts of a function.

use std::borrow::Cow;

use bstr::BStr;
use wavelens_core::{Block, Inst, Listing, Place, Value};

use crate::debug;
use crate::name::unquote;
use crate::opcode::Opcode;
use crate::spelling::respace;
use crate::subject::Subject;
use crate::types::{Shape, Type};

impl Listing for Subject<'_> {
    fn name(&self) -> Cow<'_, [u8]> {
        self.body.function.name()
    }

    fn arguments(&self) -> impl Iterator<Item = Value> {
        (0..self.body.parameter_numbers.len()).map(Value::new)
    }

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        match self.body.block_name(block) {
            Cow::Borrowed(spelling) => unquote(spelling),
            number => into_bytes(number),
        }
    }

    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        self.body.value_name(value).map(into_bytes)
    }

    #[inline]
    fn is_named(&self, value: Value) -> bool {
        match self.body.defining_inst(value) {
            Some(inst) => self.body.insts[inst.index()].has_result,
            None => value.index() < self.body.parameter_numbers.len(),
        }
    }

    fn callee_name(&self, inst: Inst) -> Option<Cow<'_, [u8]>> {
        let inst = self.body.instruction(inst);
        match inst.operand(0).filter(|_| inst.opcode().is_call())?.kind() {
            crate::body::OperandKind::Function(callee) => Some(callee.name()),
            _ => inst.declared_callee(),
        }
    }

    fn source_spelling(&self, inst: Inst) -> Option<String> {
        debug::source_spelling(self, inst)
    }

    fn write_argument(&self, argument: Value, out: &mut Vec<u8>) {
        let function = self.body.function;
        let ty = function.parameter_data()[argument.index()].ty;
        respace(ty.of(function.module.text), Opcode::Unreachable, out);
        out.push(b' ');
        out.extend_from_slice(&self.value_name(argument).unwrap_or_default());
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        if let Some(name) = self.value_name(self.body.instruction(inst).value()) {
            out.extend_from_slice(&name);
            out.extend_from_slice(b" = ");
        }
        let data = &self.body.insts[inst.index()];
        let operation =
            &self.body.function.module.text[data.keywords.start as usize..data.end as usize];
        respace(operation, data.opcode, out);
    }

    fn input_offset(&self, inst: Inst) -> Option<usize> {
        Some(self.body.instruction(inst).bytes().start)
    }

    fn own_input_offset(&self) -> Option<usize> {
        Some(self.body.function.bytes().start)
    }

    fn places(&self, inst: Inst) -> Vec<Place> {
        self.debug.places(&self.body, inst)
    }

    fn own_place(&self) -> Option<Place> {
        debug::own_place(self.body.function)
    }

    fn source_name(&self) -> Option<String> {
        debug::source_name(self.body.function)
    }

    fn variables(&self) -> Vec<(Value, String)> {
        debug::variables(&self.body)
    }

    fn source_reads(&self) -> Vec<(Value, String)> {
        debug::source_reads(self)
    }

    fn variable_name(&self, id: u32) -> Option<String> {
        crate::debug::variable_name(self.body.function(), id)
    }

    fn is_integer(&self, value: Value) -> bool {
        let is_integer = |ty: Type<'_>| matches!(ty.shape(), Shape::Integer(_));
        let Some(inst) = self
            .body
            .defining_inst(value)
            .map(|it| self.body.instruction(it))
        else {
            let function = self.body.function;
            let parameter = function.parameter_data().get(value.index());
            return parameter
                .is_some_and(|it| is_integer(Type::new(it.ty.of(function.module.text))));
        };
        match inst.opcode() {
            // These state the type of something other than their result.
            Opcode::Alloca | Opcode::GetElementPtr | Opcode::CmpXchg | Opcode::ICmp => false,
            _ => inst.has_result() && is_integer(inst.stated_type()),
        }
    }
}

fn into_bytes(text: Cow<'_, BStr>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text),
        Cow::Owned(text) => Cow::Owned(text.into()),
    }
}
