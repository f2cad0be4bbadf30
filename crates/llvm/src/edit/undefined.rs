//! Edits that give an undefined value one set of bits.

use wavelens_core::Inst;

use super::draft::{Draft, DraftInst, Form, Source};
use super::uses::Side;
use crate::body::Operand;
use crate::opcode::{Opcode, POISON_FLAGS};
use crate::read::Cursor;
use crate::types::Type;

impl Operand<'_> {
    /// This constant with zero for each `undef` and `poison` in it. `None` if it has none, or if its
    /// type has no zero.
    pub fn zeroed(self) -> Option<Vec<u8>> {
        let (text, ty): (&[u8], &[u8]) = (self.text(), self.ty().text());
        (self.has_undefined_part() && !ty.is_empty() && has_zero(ty)).then_some(())?;
        let (mut cursor, mut zeroed) = (Cursor::new(text, 0), Vec::new());
        let (mut copied, mut previous): (_, &[u8]) = (0, b"");
        while !cursor.at_end() {
            let token = cursor.token().ok()?.range();
            if matches!(&text[token.clone()], b"undef" | b"poison") {
                zeroed.extend(&text[copied..token.start]);
                // The mask of a `shufflevector` is read as a list of numbers.
                let is_number = previous == b"i32";
                let zero = if is_number { "0" } else { "zeroinitializer" };
                zeroed.extend(zero.bytes());
                copied = token.end;
            }
            previous = &text[token];
        }
        zeroed.extend(&text[copied..]);
        (copied > 0).then_some(zeroed)
    }
}

fn has_zero(ty: &[u8]) -> bool {
    ty != b"token" && !ty.starts_with(b"target")
}

impl<'b> Draft<'b> {
    /// Takes from `inst` the flags that can make its result poison. Returns whether it had any.
    pub fn drop_poison_flags(&mut self, inst: Inst) -> bool {
        let has_flag = |flag: &&str| self.original(inst).is_some_and(|it| it.has_keyword(flag));
        let has_any = POISON_FLAGS.iter().any(has_flag);
        self.insts[inst.index()].drops_poison_flags = has_any;
        has_any
    }

    /// Stores so many zeros of a type through the result of `alloca`, whose type is `pointer`, right
    /// after `anchor`. The store shows only in the finished text. Returns whether the type has a zero.
    pub fn add_zero_store(
        &mut self,
        anchor: Inst,
        (count, ty): (u128, Type<'b>),
        pointer: Type<'b>,
        alloca: Inst,
    ) -> bool {
        if !has_zero(ty.text()) {
            return false;
        }
        let (open, close) = match count {
            1 => ("store ".to_owned(), " zeroinitializer, "),
            _ => (format!("store [{count} x "), "] zeroinitializer, "),
        };
        let (open, close) = (open.as_bytes(), close.as_bytes());
        let before: [&[u8]; 5] = [open, ty.text(), close, pointer.text(), b" "];
        let form = Form::Around(before.concat(), ", align 1");
        let mut store = DraftInst::new(form, Opcode::Store, self.block_of(anchor), Some(anchor));
        store.operands.push((0, Source::Result(alloca)));
        self.add_beside(anchor, Side::After, store);
        true
    }
}
