//! Edits that put a new instruction between a value and its users, and edits to attributes.

use wavelens_core::{Block, Inst, Value};

use super::draft::{Draft, DraftInst, Form, Source};
use super::names::Label;
use crate::opcode::Opcode;
use crate::types::Type;

impl<'b> Draft<'b> {
    /// Gives the users of `inst` another value, and leaves it in place.
    pub fn replace_uses(&mut self, inst: Inst, replacement: Source<'b>) {
        // In unreachable code a value can stand for itself.
        let replacement = Some(self.resolve(replacement)).filter(|&it| it != Source::Result(inst));
        self.insts[inst.index()].replacement.set(replacement);
    }

    /// Adds the negation of an `i1` right before `anchor`, which is no phi and no terminator. It
    /// shows only in the finished text.
    pub fn add_not_before(&mut self, anchor: Inst, operand: Source<'b>) -> Source<'b> {
        let form = Form::Around(b"xor i1 ".into(), ", true");
        let mut data = DraftInst::new(form, Opcode::Xor, self.block_of(anchor), Some(anchor));
        data.label = Some(Label::Number);
        data.operands.push((0, operand));
        Source::Result(self.add_beside(anchor, Side::Before, data))
    }

    /// Passes `value` to `callee`, such as `@llvm.ssa.copy.i32`, whose parameter and result have the
    /// type `ty`. All other uses get the result. `value` is a parameter, or the result of an
    /// instruction that is no phi and no terminator. The call shows only in the finished text.
    pub fn pass_through(&mut self, value: Value, ty: Type<'b>, callee: &str) {
        let form = Form::Wrapper(self.start_of_call(ty, callee));
        let anchor = self.body.defining_inst(value);
        let block = anchor.map_or(Block::new(0), |it| self.block_of(it));
        let mut data = DraftInst::new(form, Opcode::Call, block, anchor);
        data.label = Some(Label::Number);
        data.operands.push((0, self.source(value)));
        match anchor {
            Some(anchor) => {
                let call = self.add_beside(anchor, Side::After, data);
                self.replace_uses(anchor, Source::Result(call));
            }
            None => {
                let call = Inst::new(self.insts.len());
                self.insts.push(data);
                self.parameter_wrappers.insert(value.index(), call);
            }
        }
    }

    /// The same for one use: the argument of `call` at `position`. `call` is no terminator.
    pub fn pass_argument_through(&mut self, call: Inst, position: usize, callee: &str) {
        let argument = self
            .original(call)
            .and_then(|it| it.arguments().nth(position));
        let Some((argument, source)) = argument.zip(self.operand(call, 1 + position)) else {
            return;
        };
        let form = Form::Around(self.start_of_call(argument.ty(), callee), ")");
        let mut data = DraftInst::new(form, Opcode::Call, self.block_of(call), Some(call));
        data.label = Some(Label::Number);
        data.operands.push((0, source));
        let result = self.add_beside(call, Side::Before, data);
        self.set_operand(call, 1 + position, Source::Result(result));
    }

    /// The text up to the argument of `callee`, which takes and returns `ty` and is declared so.
    fn start_of_call(&mut self, ty: Type<'b>, callee: &str) -> Vec<u8> {
        let ty = ty.text();
        let declaration = format!("declare {ty} {callee}({ty})");
        self.callees.push((callee.to_owned(), declaration));
        format!("call {ty} {callee}({ty} ").into_bytes()
    }

    /// Gives the function a keyword attribute.
    pub fn add_function_attribute(&mut self, keyword: &'static str) {
        let end = self.body.function.data.attributes.end;
        self.header_words.push((end as usize, keyword));
    }

    /// Gives the parameter at `position` a keyword attribute.
    pub fn add_parameter_attribute(&mut self, position: usize, keyword: &'static str) {
        let end = self.body.function.parameter_data()[position].ty.end;
        self.header_words.push((end as usize, keyword));
    }

    /// Gives the argument of `call` at `position` a keyword attribute.
    pub fn add_argument_attribute(&mut self, call: Inst, position: usize, keyword: &'static str) {
        let data = &mut self.insts[call.index()];
        data.argument_attributes.push((position, keyword));
    }

    pub(super) fn add_beside(&mut self, anchor: Inst, side: Side, data: DraftInst<'b>) -> Inst {
        let inst = Inst::new(self.insts.len());
        self.neighbours.push((anchor, side, inst));
        self.insts.push(data);
        inst
    }

    /// Puts each instruction that was added beside another into its block.
    pub(super) fn place_neighbours(&mut self) {
        let wrappers = self.parameter_wrappers.values().copied();
        self.blocks[0].others.splice(..0, wrappers);
        let mut neighbours = std::mem::take(&mut self.neighbours);
        if neighbours.is_empty() {
            return;
        }
        neighbours.sort_unstable();
        let beside = |anchor, side| {
            let first = neighbours.partition_point(|it| (it.0, it.1) < (anchor, side));
            let own = neighbours[first..].iter();
            (own.take_while(move |it| (it.0, it.1) == (anchor, side))).map(|it| it.2)
        };
        for block in &mut self.blocks {
            let with_neighbours = block.others.iter().flat_map(|&inst| {
                (beside(inst, Side::Before).chain([inst])).chain(beside(inst, Side::After))
            });
            block.others = with_neighbours.collect();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Before,
    After,
}
