//! The address spaces of loads and casts.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use wavelens_core::{Rule, Value};
use wavelens_llvm::Shape;

use super::Classifier;
use crate::body::{InstData, Operand};
use crate::read::{Cursor, decimal};

/// What a memory operand has if nothing else is known. It may be private, so this is safe.
const FLAT: u32 = 0;
const CONSTANT: u32 = 4;

/// The address space of each pointer that the function's LLVM IR takes or uses, by its name with
/// its sigil. Found when first needed, since `llc` states every address space but the flat one.
#[derive(Default)]
pub(super) struct PointerSpaces(OnceCell<FxHashMap<Vec<u8>, u32>>);

impl Classifier<'_> {
    /// A load that does not say what it reads may read anything.
    pub(super) fn load_rule(&self, load: &InstData) -> Rule {
        let mut cursor = Cursor::new(self.body.text, load.memory);
        let mut rule = Rule::NeverUniform;
        while cursor.peek() == b'(' {
            let mut operand = cursor;
            let space = cursor.skip_bracketed().ok().and_then(|()| {
                operand.text = &operand.text[..cursor.pos - 1];
                self.address_space(operand)
            });
            rule = self.subtarget.load_rule(space.unwrap_or(FLAT));
            if rule == Rule::NeverUniform {
                break;
            }
            cursor.skip_blanks();
            cursor.eat(",");
            cursor.skip_blanks();
        }
        rule
    }

    /// That of the memory operand whose opening bracket `cursor` is at.
    fn address_space(&self, mut cursor: Cursor<'_>) -> Option<u32> {
        let mut pointer = None;
        cursor.pos += 1;
        while !cursor.at_end() {
            match cursor.peek() {
                b'(' => cursor.skip_bracketed().ok()?,
                b'"' | b'`' => cursor.skip_quoted().ok()?,
                b'%' | b'@' | b'!' => {
                    cursor.pos += 1;
                    cursor.dotted_name();
                }
                _ => {
                    let word = cursor.name().of(cursor.text);
                    cursor.pos += usize::from(word.is_empty());
                    cursor.skip_spaces();
                    match word {
                        b"addrspace" => return cursor.number().ok(),
                        b"from" | b"on" => pointer = Some(cursor),
                        _ => {}
                    }
                }
            }
        }
        self.pointer_space(pointer?)
    }

    fn pointer_space(&self, mut cursor: Cursor<'_>) -> Option<u32> {
        if cursor.eat("`ptr addrspace(") {
            return cursor.number().ok();
        }
        let sigil = if cursor.eat("%ir.") {
            b'%'
        } else if cursor.eat("@") {
            b'@'
        } else {
            let place = cursor.name().of(cursor.text);
            return matches!(place, b"got" | b"constant-pool" | b"jump-table").then_some(CONSTANT);
        };
        let start = cursor.pos;
        if cursor.dotted_name().is_empty() && cursor.peek() == b'"' {
            cursor.skip_quoted().ok()?;
        }
        let name = [&[sigil], cursor.since(start).of(cursor.text)].concat();
        let find = || self.pointers_in_ir().unwrap_or_default();
        let spaces = self.pointers.0.get_or_init(find);
        spaces.get(&name).copied()
    }

    fn pointers_in_ir(&self) -> Option<FxHashMap<Vec<u8>, u32>> {
        let function = self.body.ir?;
        let body = function.unverified_body().ok()?;
        let mut spaces = FxHashMap::default();
        let mut add = |name: &[u8], shape| {
            if let Shape::Pointer(Some(space)) = shape {
                spaces.insert(name.to_vec(), space);
            }
        };
        for (index, parameter) in function.parameters().enumerate() {
            add(&body.value_name(Value::new(index))?, parameter.ty.shape());
        }
        for inst in body.blocks().flat_map(|block| body.instructions(block)) {
            for operand in inst.operands() {
                add(operand.text(), operand.ty().shape());
            }
        }
        Some(spaces)
    }

    pub(super) fn cast_rule(&self, cast: &InstData) -> Rule {
        if !self.subtarget.has_divergent_casts() {
            return Rule::Operands;
        }
        let body = self.body;
        // The type is `p5`, or a vector such as `<2 x p5>`.
        let space = |operand: &Operand| {
            let ty = body.register(operand)?.ty.of(body.text);
            let digits = ty.split(|&byte| byte == b'p').nth(1)?;
            decimal(digits.strip_suffix(b">").unwrap_or(digits))
        };
        let from = body.uses(cast).find_map(space);
        match (from, body.defs(cast).find_map(space)) {
            (Some(from), Some(to)) => self.subtarget.address_space_cast_rule(from, to),
            _ => Rule::NeverUniform,
        }
    }
}
