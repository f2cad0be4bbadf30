//! How reports name and show the parts of a function.

use std::borrow::Cow;
use std::io::Write;

use wavelens_core::{Block, Inst, Listing, Value};
use wavelens_targets::machine::{Effect, Role};

use crate::body::{InstData, Operand, OperandKind};
use crate::read::{Cursor, decimal};
use crate::subject::Subject;

/// How registers, blocks and instructions are spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// As in the file.
    AsWritten,
    /// As in LLVM's debugging output: numbered afresh, and with a class on every register.
    ///
    /// The physical registers that an instruction writes count among its outputs, as they do for
    /// LLVM. They are never marked divergent, which says nothing about them.
    Debug,
}

impl Listing for Subject<'_> {
    fn name(&self) -> Cow<'_, [u8]> {
        self.body.name().into()
    }

    /// Arguments arrive in physical registers.
    fn arguments(&self) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }

    fn write_argument(&self, argument: Value, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.value_name(argument).unwrap_or_default());
    }

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        let (text, data) = (self.body.text, &self.body.blocks[block.index()]);
        if self.spelling == Spelling::AsWritten {
            return data.label.of(text).into();
        }
        let mut name = format!("bb.{}", block.index()).into_bytes();
        match data.ir_name.of(text) {
            b"" => {}
            number if decimal(number).is_some() => {
                name.extend([b" (%ir-block.", number, b")"].concat())
            }
            ir_name => name.extend([b".", ir_name].concat()),
        }
        name.into()
    }

    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        let Some(index) = value.index().checked_sub(self.body.registers.len()) else {
            let mut name = Vec::with_capacity(8);
            self.write_register_name(value.index(), &mut name);
            return self.is_named(value).then_some(name.into());
        };
        let name = self.model.physical_names[index];
        (!name.is_empty()).then(|| name.of(self.body.text).into())
    }

    #[inline]
    fn is_named(&self, value: Value) -> bool {
        match value.index().checked_sub(self.body.registers.len()) {
            None => self.body.registers[value.index()].definition.is_some(),
            Some(index) => !self.model.physical_names[index].is_empty(),
        }
    }

    #[inline]
    fn is_listed(&self, inst: Inst) -> bool {
        inst.index() < self.body.insts.len()
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        if !self.is_listed(inst) {
            out.extend_from_slice(b"each lane's bit of ");
        }
        let inst = self.origin(inst);
        match self.spelling {
            Spelling::AsWritten => out.extend_from_slice(inst.text.of(self.body.text)),
            Spelling::Debug => self.write_debug_inst(inst, out),
        }
    }

    fn input_offset(&self, inst: Inst) -> Option<usize> {
        Some(self.origin(inst).text.start as usize)
    }

    /// That of its first block.
    fn own_input_offset(&self) -> Option<usize> {
        Some(self.body.blocks.first()?.label.start as usize)
    }
}

impl Subject<'_> {
    fn write_register_name(&self, index: usize, out: &mut Vec<u8>) {
        let name = self.body.registers[index].name.of(self.body.text);
        out.push(b'%');
        if self.spelling == Spelling::Debug && name.first().is_some_and(u8::is_ascii_digit) {
            // Writing to a vector cannot fail.
            let _ = write!(out, "{index}");
        } else {
            out.extend_from_slice(name);
        }
    }

    /// Copies the text, and spells its virtual registers and blocks anew.
    fn write_debug_inst(&self, inst: &InstData, out: &mut Vec<u8>) {
        let text = self.body.text;
        let mut copied = inst.text.start as usize;
        let operands = self.body.operands(inst);
        for (position, operand) in operands.iter().enumerate() {
            if matches!(operand.kind, OperandKind::Physical(_) | OperandKind::Other) {
                continue;
            }
            out.extend_from_slice(&text[copied..operand.text.start as usize]);
            copied = operand.text.end as usize;
            match operand.kind {
                OperandKind::Virtual(index) => {
                    let is_implied = self.is_type_implied(inst, operand, &operands[..position]);
                    self.write_debug_register(index as usize, operand, is_implied, out);
                }
                OperandKind::Block(index) => drop(write!(out, "%bb.{index}")),
                _ => {}
            }
        }
        out.extend_from_slice(&text[copied..inst.text.end as usize]);
    }

    /// LLVM leaves out a type that the opcode ties to an earlier operand's. So does `llc` when it
    /// writes a file, which makes the text the best guide.
    fn is_type_implied(&self, inst: &InstData, operand: &Operand, earlier: &[Operand]) -> bool {
        let (text, opcode) = (self.body.text, inst.opcode);
        let ty = |operand| self.body.register(operand).map(|it| it.ty.of(text));
        // No generic opcode has more than a few fixed operands.
        let mut fixed = earlier.iter().take(8);
        opcode.is_generic
            && opcode.role != Role::Phi
            && opcode.effect != Effect::Intrinsic
            && !operand.text.of(text).ends_with(b")")
            && fixed.any(|other| ty(other) == ty(operand))
    }

    fn write_debug_register(&self, index: usize, at: &Operand, is_bare: bool, out: &mut Vec<u8>) {
        let (text, register) = (self.body.text, &self.body.registers[index]);
        self.write_register_name(index, out);
        let mut cursor = Cursor::new(text, at.text);
        cursor.pos += 1;
        cursor.name();
        out.extend_from_slice(cursor.dotted_name().of(text));
        out.push(b':');
        out.extend_from_slice(match register.class.of(text) {
            b"" => b"_",
            class => class,
        });
        let mut brackets = cursor.rest().split_inclusive(|&byte| byte == b'(');
        if let Some(tie) = brackets.find(|it| it.starts_with(b"tied-def")) {
            out.push(b'(');
            out.extend(tie.iter().take_while(|&&byte| byte != b')'));
            out.push(b')');
        }
        if !is_bare && !register.ty.is_empty() {
            out.push(b'(');
            out.extend_from_slice(register.ty.of(text));
            out.push(b')');
        }
    }
}
