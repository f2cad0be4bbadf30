//! A function's body: its blocks, and the names that tie its instructions together.

use wavelens_core::text::Span;
use wavelens_core::{Block, Inst, SyntaxError};

use super::locals::{Local, Locals};
use super::shortcuts::{numbered_name, plain_type, scalar_constant};
use super::verify::verify_structure;
use super::{Cursor, Result};
use crate::body::{BlockData, Body, InstData, Label, OperandData, Referent};
use crate::constant::Numbering;
use crate::module::{Function, Global};
use crate::name::Name;
use crate::opcode::Opcode;

/// A low guess at the length of an instruction's line, so that the tables seldom have to grow.
const BYTES_PER_INSTRUCTION: usize = 36;

/// More than the number of any name that [`numbered_name`] takes.
const UNNUMBERED: usize = 1 << 30;

pub(super) struct BodyReader<'m> {
    pub cursor: Cursor<'m>,
    pub body: Body<'m>,
    locals: Locals<'m>,
    /// The operands that name a value before its definition.
    forward_uses: Vec<u32>,
}

pub(crate) fn read_body(function: Function<'_>) -> Result<Body<'_>> {
    for (_, node) in function.attachments() {
        function.module.check_metadata(node)?;
    }
    let span = function.data.body;
    let capacity = span.range().len() / BYTES_PER_INSTRUCTION + 1;
    let mut reader = BodyReader {
        cursor: Cursor::new(function.module.text, span.start as usize + 1),
        body: Body::with_capacity(function, capacity),
        locals: Locals::with_capacity(capacity),
        forward_uses: Vec::new(),
    };
    for (index, parameter) in function.parameter_data().iter().enumerate() {
        let number = reader.define(parameter.name, 1, Local::Value(index as u32))?;
        reader.body.parameter_numbers.push(number);
    }
    loop {
        reader.block()?;
        while reader.cursor.use_list_order()? {}
        if reader.cursor.peek() == b'}' {
            break;
        }
    }
    if reader.cursor.pos + 1 != span.end as usize {
        return Err(reader.cursor.expected("an instruction"));
    }
    reader.resolve_names()?;
    reader.number_phi_constants();
    verify_structure(&reader.body)?;
    Ok(reader.body)
}

impl<'m> BodyReader<'m> {
    /// Gives `local` the name at `span`, or the next number if that is empty. Returns that number.
    fn define(&mut self, span: Span, sigil_length: usize, local: Local) -> Result<u32> {
        let number = self.locals.next_number();
        let name = match self.cursor.text[span.range()].get(sigil_length..) {
            None | Some([] | b"\"\"") => Name::Number(number),
            Some(spelling) => Name::new(spelling),
        };
        match self.locals.define(name, local) {
            Ok(()) => Ok(number as u32),
            Err(problem) => Err(self.cursor.bad_name(span, problem)),
        }
    }

    /// The label that stands here, without its colon.
    fn label_here(&self) -> Result<Option<Span>> {
        let cursor = &self.cursor;
        let end = match cursor.peek() {
            b'"' => cursor.string_end(cursor.pos)?,
            _ => cursor.word_end(cursor.pos),
        };
        Ok((end > cursor.pos && cursor.byte_at(end) == b':').then(|| Span::new(cursor.pos, end)))
    }

    fn block(&mut self) -> Result<()> {
        let start = self.cursor.pos;
        let name = self.label_here()?.unwrap_or(Span::new(start, start));
        if !name.is_empty() {
            self.cursor.advance_to(name.end as usize + 1);
        }
        let number = self.define(name, 0, Local::Block(self.body.blocks.len() as u32))?;
        let first_inst = self.body.insts.len() as u32;
        let mut is_past_phis = false;
        loop {
            match self.cursor.peek() {
                b'%' => {}
                b'#' => {
                    self.debug_record()?;
                    continue;
                }
                byte if byte == b'}' || self.label_here()?.is_some() => {
                    return Err(self.missing_terminator());
                }
                _ => {}
            }
            let opcode = self.instruction()?;
            if opcode.is_terminator() {
                break;
            }
            if opcode == Opcode::Phi && is_past_phis {
                let phi = self.body.instruction(Inst::new(self.body.insts.len() - 1));
                let message = "a phi must come before the other instructions of its block";
                return Err(SyntaxError::new(message, phi.bytes()));
            }
            is_past_phis = opcode != Opcode::Phi;
        }
        self.body.blocks.push(BlockData {
            name,
            number,
            insts: first_inst..self.body.insts.len() as u32,
        });
        Ok(())
    }

    #[cold]
    fn missing_terminator(&self) -> SyntaxError {
        let end = self.cursor.word_end(self.cursor.pos);
        let end = end.max(self.cursor.pos + 1);
        let message = "the block before this has no terminator, such as `br` or `ret`";
        SyntaxError::new(message, self.cursor.pos..end)
    }

    fn debug_record(&mut self) -> Result<()> {
        if !self.cursor.text[self.cursor.pos..].starts_with(b"#dbg_") {
            return Err(self.cursor.expected("an instruction"));
        }
        self.cursor.name()?;
        self.cursor.skip_bracketed()
    }

    #[inline]
    fn instruction(&mut self) -> Result<Opcode> {
        let start = self.cursor.pos;
        let mut name = Span::new(start, start);
        let mut number = None;
        if self.cursor.peek() == b'%' {
            if let Some(window) = self.cursor.window() {
                number = numbered_name(window);
            }
            name = match number {
                Some((length, _)) => self.cursor.take(length),
                None => self.cursor.name()?,
            };
            self.cursor.expect(b'=')?;
        }
        let mut inst = InstData::new(name, self.body.operands.len(), self.body.labels.len());
        self.operation(&mut inst)?;
        inst.end = self.cursor.end as u32;
        if inst.has_result {
            let value = self.body.parameter_numbers.len() + self.body.insts.len();
            let local = Local::Value(value as u32);
            if !number.is_some_and(|(_, number)| self.locals.define_next(number, local)) {
                inst.number = self.define(name, 1, local)?;
            }
        } else if !name.is_empty() {
            let problem = "names an instruction that has no result";
            return Err(self.cursor.bad_name(name, problem));
        }
        let opcode = inst.opcode;
        self.body.insts.push(inst);
        Ok(opcode)
    }

    /// Reads a type and a value.
    #[inline(never)]
    pub fn typed_operand(&mut self) -> Result<Span> {
        let ty = self.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// Reads a type, which must be defined if it is a name.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Span> {
        if let Some(window) = self.cursor.window()
            && let Some(length) = plain_type(window)
        {
            return Ok(self.cursor.take(length));
        }
        self.any_type()
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Span> {
        if self.cursor.peek() == b'%' && !self.body.function.module.is_excerpt {
            let name = self.cursor.clone().name()?;
            let types = &self.body.function.module.types;
            if !types.contains_key(&self.name_at(name)) {
                let problem = "is not a type that this module defines";
                return Err(self.cursor.bad_name(name, problem));
            }
        }
        self.cursor.any_type()
    }

    /// Reads a value whose type came earlier.
    #[inline(always)]
    pub fn operand(&mut self, ty: Span) -> Result<()> {
        let plain = match self.cursor.window() {
            Some(window @ [b'%', ..]) => numbered_name(window).and_then(|(length, number)| {
                Some((length, Referent::Local(self.locals.numbered_value(number)?)))
            }),
            Some(window) => scalar_constant(window).map(|length| (length, Referent::Constant)),
            None => None,
        };
        let Some((length, referent)) = plain else {
            return self.any_operand(ty);
        };
        let text = self.cursor.take(length);
        self.body.operands.push(OperandData { ty, text, referent });
        Ok(())
    }

    #[inline(never)]
    fn any_operand(&mut self, ty: Span) -> Result<()> {
        let start = self.cursor.pos;
        let module = self.body.function.module;
        let referent = match self.cursor.peek() {
            b'%' => {
                let name = self.cursor.name()?;
                match self.locals.get(&self.name_at(name)) {
                    Some(Local::Value(value)) => Referent::Local(value),
                    _ => {
                        self.forward_uses.push(self.body.operands.len() as u32);
                        Referent::Constant
                    }
                }
            }
            b'@' => match module.resolve_global(self.cursor.name()?)? {
                Some(Global::Function(index)) => Referent::Function(index),
                Some(Global::Variable(_)) => Referent::Variable,
                None => Referent::UndeclaredIntrinsic,
            },
            _ => {
                self.cursor
                    .constant(|name| module.resolve_global(name).map(drop))?;
                Referent::Constant
            }
        };
        self.push_operand(ty, start, referent);
        Ok(())
    }

    #[inline]
    pub fn push_operand(&mut self, ty: Span, start: usize, referent: Referent) {
        self.body.operands.push(OperandData {
            ty,
            text: self.cursor.since(start),
            referent,
        });
    }

    /// Reads `label %name`.
    #[inline]
    pub fn typed_label(&mut self) -> Result<()> {
        self.cursor.expect_keyword("label")?;
        self.label()
    }

    #[inline]
    pub fn label(&mut self) -> Result<()> {
        if self.cursor.peek() != b'%' {
            return Err(self.cursor.expected("the name of a block"));
        }
        let (text, number) = match self.cursor.window().and_then(numbered_name) {
            Some((length, number)) => (self.cursor.take(length), number as usize),
            None => (self.cursor.name()?, UNNUMBERED),
        };
        // Until the names are resolved, the label holds its number in place of a block.
        let block = Block::new(number);
        self.body.labels.push(Label { text, block });
        Ok(())
    }

    #[inline]
    fn name_at(&self, span: Span) -> Name<'m> {
        Name::new(&self.cursor.text[span.start as usize + 1..span.end as usize])
    }

    fn resolve_names(&mut self) -> Result<()> {
        let mut first_fault: Option<(Span, &str)> = None;
        for &index in &self.forward_uses {
            let name = self.body.operands[index as usize].text;
            match self.locals.get(&self.name_at(name)) {
                Some(Local::Value(value)) => {
                    self.body.operands[index as usize].referent = Referent::Local(value);
                    continue;
                }
                Some(Local::Block(_)) => first_fault = Some((name, "is a block, not a value")),
                None => first_fault = Some((name, "is not defined in this function")),
            }
            break;
        }
        for index in 0..self.body.labels.len() {
            let Label { text: name, block } = self.body.labels[index];
            let key = match block.index() {
                UNNUMBERED => self.name_at(name),
                number => Name::Number(number as u64),
            };
            let problem = match self.locals.get(&key) {
                Some(Local::Block(block)) => {
                    self.body.labels[index].block = Block::new(block as usize);
                    continue;
                }
                Some(Local::Value(_)) => "is a value, not a block",
                None => "is not a block of this function",
            };
            if first_fault.is_none_or(|(other, _)| name.start < other.start) {
                first_fault = Some((name, problem));
            }
            break;
        }
        first_fault.map_or(Ok(()), |(name, problem)| {
            Err(self.cursor.bad_name(name, problem))
        })
    }

    /// Gives each distinct constant among the phis' operands a value, so that they can be compared.
    fn number_phi_constants(&mut self) {
        let body = &mut self.body;
        let first_value = body.parameter_numbers.len() + body.insts.len();
        let mut numbering = Numbering::default();
        // A phi often repeats one constant.
        let mut last: Option<(OperandData, u32)> = None;
        for block in 0..body.blocks.len() {
            for inst in body.blocks[block].insts.clone() {
                if body.insts[inst as usize].opcode != Opcode::Phi {
                    break;
                }
                for index in body.operand_range(inst as usize) {
                    let operand = &mut body.operands[index];
                    if matches!(operand.referent, Referent::Local(_)) {
                        continue;
                    }
                    let next = (first_value + body.phi_constants.len()) as u32;
                    let text = self.cursor.text;
                    let is_same = |it: &(OperandData, u32)| {
                        it.0.ty == operand.ty && it.0.text.of(text) == operand.text.of(text)
                    };
                    let value = (last.filter(is_same).map(|it| it.1))
                        .unwrap_or_else(|| numbering.number(text, operand, next));
                    last = Some((*operand, value));
                    body.phi_constants
                        .extend((value == next).then_some(*operand));
                    operand.referent = Referent::PhiConstant(value);
                }
            }
        }
    }
}
