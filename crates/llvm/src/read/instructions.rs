//! The syntax of each instruction, from its opcode on.

use wavelens_core::text::Span;

use super::Result;
use super::body::BodyReader;
use super::keywords::{
    is_atomic_operation, is_flag, is_float_predicate, is_integer_predicate, is_ordering,
};
use super::shortcuts::{alignment, numbered_attachment};
use crate::body::{InstData, Referent};
use crate::opcode::Opcode;

impl BodyReader<'_> {
    /// Reads an instruction from its opcode to its last attachment.
    #[inline]
    pub(super) fn operation(&mut self, inst: &mut InstData) -> Result<()> {
        use Opcode::*;

        let keywords_start = self.cursor.pos;
        inst.opcode = self.opcode()?;
        self.flags(inst.opcode)?;
        inst.keywords = self.cursor.since(keywords_start);
        inst.has_result = !inst.opcode.is_terminator();
        match inst.opcode {
            Add | FAdd | Sub | FSub | Mul | FMul | UDiv | SDiv | FDiv | URem | SRem | FRem
            | Shl | LShr | AShr | And | Or | Xor | ICmp | FCmp => {
                inst.ty = self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.operand(inst.ty)?;
            }
            FNeg | Freeze => inst.ty = self.typed_operand()?,
            Trunc | ZExt | SExt | FPTrunc | FPExt | FPToUI | FPToSI | UIToFP | SIToFP
            | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => {
                self.typed_operand()?;
                self.cursor.expect_keyword("to")?;
                inst.ty = self.ty()?;
            }
            ExtractElement => inst.ty = self.typed_operands(2)?,
            Select | InsertElement | ShuffleVector => inst.ty = self.typed_operands(3)?,
            ExtractValue | InsertValue => {
                inst.ty = self.typed_operands(if inst.opcode == InsertValue { 2 } else { 1 })?;
                self.field_indices()?;
            }
            GetElementPtr => {
                inst.ty = self.ty()?;
                self.cursor.expect(b',')?;
                self.typed_operand()?;
                while self.eat_list_comma() {
                    self.typed_operand()?;
                }
            }
            Phi => inst.ty = self.phi()?,
            Call | Invoke | CallBr => self.call(inst)?,
            Alloca | Load | Store | Fence | CmpXchg | AtomicRmw => self.memory_operation(inst)?,
            VaArg => {
                self.typed_operand()?;
                self.cursor.expect(b',')?;
                inst.ty = self.ty()?;
            }
            Ret | Br | Switch | IndirectBr | Unreachable => self.branch(inst.opcode)?,
            Resume | LandingPad | CatchPad | CleanupPad | CleanupRet | CatchRet | CatchSwitch => {
                self.exception_handling(inst)?;
            }
        }
        while self.cursor.peek() == b',' {
            self.attachment()?;
        }
        Ok(())
    }

    /// Reads a comma and an attachment.
    #[inline]
    fn attachment(&mut self) -> Result<()> {
        let module = self.body.function.module;
        if let Some((length, node)) = self.cursor.window().and_then(numbered_attachment)
            && module.metadata.contains_key(&node.into())
        {
            self.cursor.take(length);
            return Ok(());
        }
        self.cursor.bump();
        module.check_metadata(self.cursor.attachment()?.1)
    }

    #[inline]
    fn opcode(&mut self) -> Result<Opcode> {
        let word = self.cursor.word();
        if matches!(word, b"tail" | b"musttail" | b"notail") {
            self.cursor.skip_word(word);
            return self.cursor.expect_keyword("call").map(|()| Opcode::Call);
        }
        let opcode =
            Opcode::from_keyword(word).ok_or_else(|| self.cursor.expected("an instruction"))?;
        self.cursor.skip_word(word);
        Ok(opcode)
    }

    /// Reads the flags, and the predicate or the atomic operation.
    #[inline]
    fn flags(&mut self, opcode: Opcode) -> Result<()> {
        let cursor = &mut self.cursor;
        if opcode.is_terminator() {
            return Ok(());
        }
        while !cursor.at_common_type_or_value() {
            let word = cursor.word();
            if !is_flag(word) {
                break;
            }
            cursor.skip_word(word);
        }
        match opcode {
            Opcode::ICmp => cursor.expect_word("a comparison, such as `eq`", is_integer_predicate),
            Opcode::FCmp => cursor.expect_word("a comparison, such as `oeq`", is_float_predicate),
            Opcode::AtomicRmw => cursor.expect_word("an atomic operation", is_atomic_operation),
            _ => Ok(()),
        }
    }

    /// Reads so many operands with their types, and returns the first type.
    #[inline]
    fn typed_operands(&mut self, count: usize) -> Result<Span> {
        let first = self.typed_operand()?;
        for _ in 1..count {
            self.cursor.expect(b',')?;
            self.typed_operand()?;
        }
        Ok(first)
    }

    /// Consumes a comma, unless it leads to an attachment.
    #[inline]
    fn eat_list_comma(&mut self) -> bool {
        let before = (self.cursor.pos, self.cursor.end);
        if self.cursor.eat(b',') && self.cursor.peek() != b'!' {
            return true;
        }
        (self.cursor.pos, self.cursor.end) = before;
        false
    }

    fn field_indices(&mut self) -> Result<()> {
        self.cursor.expect(b',')?;
        loop {
            let start = self.cursor.pos;
            self.cursor.number()?;
            self.push_operand(Span::default(), start, Referent::FieldIndex);
            if !self.eat_list_comma() {
                return Ok(());
            }
        }
    }

    fn phi(&mut self) -> Result<Span> {
        let ty = self.ty()?;
        // A block without predecessors has phis without entries.
        let mut more = self.cursor.peek() == b'[';
        while more {
            self.cursor.expect(b'[')?;
            self.operand(ty)?;
            self.cursor.expect(b',')?;
            self.label()?;
            self.cursor.expect(b']')?;
            more = self.eat_list_comma();
        }
        Ok(ty)
    }

    fn memory_operation(&mut self, inst: &mut InstData) -> Result<()> {
        let orderings = match inst.opcode {
            Opcode::Alloca => {
                inst.ty = self.ty()?;
                0
            }
            Opcode::Load => {
                inst.ty = self.ty()?;
                self.cursor.expect(b',')?;
                self.typed_operand()?;
                usize::from(self.is_atomic(inst))
            }
            Opcode::Store => {
                inst.ty = self.typed_operands(2)?;
                usize::from(self.is_atomic(inst))
            }
            Opcode::CmpXchg => self.typed_operands(3).map(|_| 2)?,
            Opcode::AtomicRmw => self.typed_operands(2).map(|_| 1)?,
            _ => 1,
        };
        inst.has_result = !matches!(inst.opcode, Opcode::Store | Opcode::Fence);
        if orderings > 0 && self.cursor.eat_keyword("syncscope") {
            self.cursor.skip_bracketed()?;
        }
        for _ in 0..orderings {
            self.cursor.expect_word("a memory ordering", is_ordering)?;
        }
        if let Some(length) = self.cursor.window().and_then(alignment) {
            self.cursor.take(length);
        }
        while self.eat_list_comma() {
            if self.cursor.eat_keyword("align") {
                self.cursor.number()?;
            } else if inst.opcode != Opcode::Alloca {
                return Err(self.cursor.expected("`align` or metadata"));
            } else if !self.cursor.address_space()? {
                self.typed_operand()?;
            }
        }
        Ok(())
    }

    #[inline]
    fn is_atomic(&self, inst: &InstData) -> bool {
        crate::body::has_keyword(self.cursor.text, inst.keywords, "atomic")
    }

    #[inline]
    fn branch(&mut self, opcode: Opcode) -> Result<()> {
        match opcode {
            Opcode::Ret => {
                let ty = self.ty()?;
                if ty.of(self.cursor.text) != b"void" {
                    self.operand(ty)?;
                }
            }
            Opcode::Br if self.cursor.at_keyword("label") => self.typed_label()?,
            Opcode::Br => {
                self.typed_operand()?;
                for _ in 0..2 {
                    self.cursor.expect(b',')?;
                    self.typed_label()?;
                }
            }
            Opcode::Switch => {
                self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.typed_label()?;
                self.cursor.expect(b'[')?;
                while !self.cursor.eat(b']') {
                    let ty = self.ty()?;
                    if self.cursor.peek() == b'%' {
                        return Err(self.cursor.expected("a constant"));
                    }
                    self.operand(ty)?;
                    self.cursor.expect(b',')?;
                    self.typed_label()?;
                }
            }
            Opcode::IndirectBr => {
                self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.label_list()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads `[label %a, label %b]`.
    pub(super) fn label_list(&mut self) -> Result<()> {
        self.list(b'[', b']', Self::typed_label)
    }

    /// Reads items with commas between them, in brackets.
    #[inline]
    pub(super) fn list(
        &mut self,
        opening: u8,
        closing: u8,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.cursor.expect(opening)?;
        if self.cursor.eat(closing) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cursor.eat(b',') {
                return self.cursor.expect(closing);
            }
        }
    }
}
