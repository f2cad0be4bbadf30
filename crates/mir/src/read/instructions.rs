//! Instructions and their operands.

use wavelens_core::text::Span;
use wavelens_targets::machine::{MachineOpcode, PhysicalRegister, Role};

use super::{Cursor, Reader, Result, verify};
use crate::body::{Flags, InstData, Operand, OperandKind};

impl Reader<'_> {
    /// Reads up to the end of the line, or to the brace of a bundle.
    pub(super) fn instruction(&mut self) -> Result<()> {
        let text = self.body.text;
        let (start, first_operand) = (self.cursor.pos, self.body.operands.len());
        self.results()?;
        let name = self.cursor.opcode()?;
        let entry = self.opcodes.entry(name.of(text));
        let opcode = *entry.or_insert_with_key(|name| {
            MachineOpcode::named(str::from_utf8(name).unwrap_or_default())
        });
        let mut end = self.cursor.pos;
        self.cursor.skip_blanks();
        if name.of(text) == b"CFI_INSTRUCTION" {
            // The registers in a directive such as `undefined $vgpr0` are no operands.
            let is_code = |byte| !matches!(byte, b';' | b'\r' | b'\n');
            end = self.cursor.take_while(is_code).end as usize;
            self.cursor.skip_blanks();
        }
        let mut has_more = !self.cursor.ends_operands();
        while has_more {
            let flags = self.cursor.register_flags();
            self.operand(flags)?;
            end = self.cursor.pos;
            has_more = self.cursor.eat_separator(",");
        }
        let mut memory = Span::default();
        if self.cursor.eat_separator("::") {
            memory = self.cursor.memory_operands()?;
            end = memory.end as usize;
        }
        if !matches!(self.cursor.peek(), b'\n' | b'{' | b'}') {
            return Err(self.cursor.expected("`,` or the end of the line"));
        }
        let operands = Span::new(first_operand, self.body.operands.len());
        if opcode.role != Role::Note {
            self.define_results(operands)?;
        }
        self.body.insts.push(InstData {
            text: Span::new(start, end),
            name,
            opcode,
            operands,
            memory,
        });
        Ok(())
    }

    /// Reads the registers before the `=`, if there are any.
    #[inline]
    fn results(&mut self) -> Result<()> {
        let start = self.cursor.pos;
        loop {
            let mut flags = self.cursor.register_flags();
            flags.is_def = true;
            let before = self.cursor;
            if before.pos == start && !matches!(before.peek(), b'%' | b'$' | b'_') {
                return Ok(());
            }
            if let OperandKind::Block(_) | OperandKind::Other = self.operand(flags)? {
                return Err(before.expected("a register"));
            }
            if self.cursor.eat_separator("=") {
                return Ok(());
            }
            if !self.cursor.eat_separator(",") {
                return Err(self.cursor.expected("`=`"));
            }
        }
    }

    #[inline]
    fn operand(&mut self, mut flags: Flags) -> Result<OperandKind> {
        let cursor = &mut self.cursor;
        let start = cursor.pos;
        let kind = match cursor.peek() {
            b'%' if cursor.at_virtual_register() => self.virtual_register(&mut flags)?,
            b'%' if cursor.eat("%bb.") => OperandKind::Block(cursor.block_number()?),
            b'$' => {
                cursor.pos += 1;
                let name = cursor.name();
                if name.is_empty() {
                    return Err(cursor.expected("the name of a register"));
                }
                if cursor.peek() == b'(' {
                    cursor.skip_bracketed()?;
                }
                OperandKind::Physical(PhysicalRegister::named(name.of(cursor.text)))
            }
            _ => {
                cursor.skip_other_operand()?;
                match cursor.since(start).of(cursor.text) {
                    b"_" => OperandKind::Physical(PhysicalRegister::Scalar),
                    _ => OperandKind::Other,
                }
            }
        };
        let text = self.cursor.since(start);
        self.body.operands.push(Operand { text, kind, flags });
        Ok(kind)
    }

    /// Such as `%1.sub0:vreg_64(s64)(tied-def 0)`.
    #[inline]
    fn virtual_register(&mut self, flags: &mut Flags) -> Result<OperandKind> {
        self.cursor.pos += 1;
        let name = self.cursor.required_name("the name of a register")?;
        let register = self.register(name);
        if self.cursor.eat(".") {
            self.cursor.required_name("a subregister")?;
            flags.has_subregister = true;
        }
        if !self.cursor.rest().starts_with(b"::") && self.cursor.eat(":") {
            self.cursor.skip_spaces();
            let class = self.cursor.required_name("a register class or bank")?;
            self.set_class(register, class)?;
        }
        loop {
            let mut ahead = self.cursor;
            ahead.skip_spaces();
            if ahead.peek() != b'(' {
                return Ok(OperandKind::Virtual(register));
            }
            self.cursor = ahead;
            self.cursor.skip_bracketed()?;
            if !ahead.eat("(tied-def") {
                ahead.pos += 1;
                ahead.skip_spaces();
                let ty = self.cursor.text[ahead.pos..self.cursor.pos - 1].trim_ascii_end();
                if !is_type(ty) {
                    return Err(ahead.expected("a type, such as `s32` or `p1`"));
                }
                self.set_type(register, Span::new(ahead.pos, ahead.pos + ty.len()))?;
            }
        }
    }

    #[inline]
    fn define_results(&mut self, operands: Span) -> Result<()> {
        let body = &mut self.body;
        for operand in operands.of(&body.operands) {
            let (OperandKind::Virtual(register), true) = (operand.kind, operand.flags.is_def)
            else {
                continue;
            };
            let definition = &mut body.registers[register as usize].definition;
            let reason = if operand.flags.has_subregister {
                "this defines only a part of a register"
            } else if definition.replace(body.insts.len() as u32).is_some() {
                "this register is defined a second time"
            } else {
                continue;
            };
            return Err(verify::not_ssa(&body.name, operand.text, reason));
        }
        Ok(())
    }
}

#[inline]
fn is_type(text: &[u8]) -> bool {
    match text {
        [b'<', .., b'>'] => true,
        [b's' | b'p' | b'i' | b'f', digits @ ..] | [b'b', b'f', digits @ ..] => {
            super::decimal(digits).is_some()
        }
        _ => false,
    }
}

impl Cursor<'_> {
    #[inline]
    fn required_name(&mut self, what: &str) -> Result<Span> {
        let name = self.name();
        if name.is_empty() {
            return Err(self.expected(what));
        }
        Ok(name)
    }

    /// Skips blanks, and then `separator` and more blanks if it stands there.
    #[inline]
    fn eat_separator(&mut self, separator: &str) -> bool {
        self.skip_blanks();
        let found = self.eat(separator);
        self.skip_blanks();
        found
    }

    #[inline]
    fn ends_operands(&self) -> bool {
        matches!(self.peek(), b'\n' | b'{' | b'}') || self.rest().starts_with(b"::")
    }

    /// Whether the `%` that stands here starts a register.
    #[inline]
    fn at_virtual_register(&self) -> bool {
        const OTHERS: [&str; 8] = [
            "bb.",
            "subreg.",
            "stack.",
            "fixed-stack.",
            "const.",
            "jump-table.",
            "ir.",
            "ir-block.",
        ];
        let name = &self.rest()[1..];
        name.first().is_some_and(u8::is_ascii_digit)
            || !OTHERS.iter().any(|it| name.starts_with(it.as_bytes()))
    }

    #[inline]
    fn register_flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        while matches!(self.peek(), b'i' | b'k' | b'd' | b'u' | b'e' | b'r') {
            let mut ahead = *self;
            match ahead.name().of(self.text) {
                b"implicit" => flags.is_implicit = true,
                b"implicit-def" => (flags.is_implicit, flags.is_def) = (true, true),
                b"def" => flags.is_def = true,
                b"undef" => flags.is_undef = true,
                b"killed" | b"dead" | b"internal" | b"early-clobber" | b"debug-use"
                | b"renamable" => {}
                _ => break,
            }
            *self = ahead;
            self.skip_blanks();
        }
        flags
    }

    /// Skips flags such as `nsw`, and reads the opcode.
    #[inline]
    fn opcode(&mut self) -> Result<Span> {
        let start = *self;
        while self.peek().is_ascii_lowercase() {
            self.name();
            self.skip_blanks();
        }
        if !self.peek().is_ascii_uppercase() {
            return Err(start.expected("an opcode"));
        }
        Ok(self.name())
    }

    /// Skips an operand that is neither a register nor a block, up to its last character.
    fn skip_other_operand(&mut self) -> Result<()> {
        let start = *self;
        let mut end = self.pos;
        loop {
            match self.peek() {
                b'(' => self.skip_bracketed()?,
                b'!' if self.rest().starts_with(b"!{") => {
                    self.pos += 1;
                    self.skip_bracketed()?;
                }
                b'"' | b'`' => self.skip_quoted()?,
                // What follows is a register that must not get lost, or is no operand at all.
                b'%' if self.at_virtual_register() => break,
                b'$' if self.pos > end => break,
                b',' | b')' | b'=' | b';' | b'/' => break,
                _ if self.ends_operands() => break,
                _ => self.pos += 1,
            }
            end = self.pos;
            self.skip_spaces();
        }
        self.pos = end;
        if end == start.pos {
            return Err(start.expected("an operand"));
        }
        Ok(())
    }

    /// Skips a list such as `(load (s32)), (store (s32))`, and the blanks after it.
    fn memory_operands(&mut self) -> Result<Span> {
        let start = self.pos;
        loop {
            if self.peek() != b'(' {
                return Err(self.expected("a memory operand in brackets"));
            }
            self.skip_bracketed()?;
            let list = self.since(start);
            if !self.eat_separator(",") {
                return Ok(list);
            }
        }
    }
}
