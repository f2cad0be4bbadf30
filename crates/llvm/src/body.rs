//! A function's blocks, instructions and operands.

use std::borrow::Cow;
use std::ops::Range;

use bstr::{BStr, ByteSlice};
use wavelens_core::text::Span;
use wavelens_core::{Block, Graph, Inst, Value};

use crate::attribute::Attributes;
use crate::module::Function;
use crate::name::{decimal, unquote};
use crate::opcode::Opcode;
use crate::read::Cursor;
use crate::types::Type;

/// The body of a function. [`Rules::apply`](crate::Rules::apply) makes it ready for the analysis.
///
/// Blocks and instructions are numbered in the order of the text. The values are the parameters,
/// then one for each instruction (nameless if it has no result), then the constants that phis use.
pub struct Body<'m> {
    pub(crate) function: Function<'m>,
    /// The number that each parameter has if it has no name.
    pub(crate) parameter_numbers: Vec<u32>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) insts: Vec<InstData>,
    pub(crate) operands: Vec<OperandData>,
    pub(crate) labels: Vec<Label>,
    pub(crate) phi_constants: Vec<OperandData>,
}

pub(crate) struct BlockData {
    /// Without the colon. Empty if the block has no label; then `number` names it.
    pub name: Span,
    pub number: u32,
    pub insts: Range<u32>,
}

pub(crate) struct InstData {
    /// Starts where the instruction does. Empty if there is no `%name =`; then `number` names it.
    pub name: Span,
    pub number: u32,
    pub end: u32,
    pub opcode: Opcode,
    pub has_result: bool,
    /// The opcode with the flags around it.
    pub keywords: Span,
    pub ty: Span,
    pub first_operand: u32,
    pub first_label: u32,
    pub num_arguments: u32,
    pub attributes: Span,
}

impl InstData {
    #[inline]
    pub fn new(name: Span, first_operand: usize, first_label: usize) -> Self {
        Self {
            name,
            number: 0,
            end: 0,
            opcode: Opcode::Unreachable,
            has_result: false,
            keywords: Span::default(),
            ty: Span::default(),
            first_operand: first_operand as u32,
            first_label: first_label as u32,
            num_arguments: 0,
            attributes: Span::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OperandData {
    pub ty: Span,
    pub text: Span,
    pub referent: Referent,
}

impl OperandData {
    #[inline]
    pub fn value(&self) -> Option<Value> {
        match self.referent {
            Referent::Local(value) | Referent::PhiConstant(value) => {
                Some(Value::new(value as usize))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Referent {
    Local(u32),
    PhiConstant(u32),
    Function(u32),
    UndeclaredIntrinsic,
    UndeclaredFunction,
    Variable,
    Constant,
    FieldIndex,
    InlineAsm,
    Metadata,
}

pub(crate) struct Label {
    pub text: Span,
    pub block: Block,
}

/// Whether `keyword` is one of the words at `span`.
#[inline]
pub(crate) fn has_keyword(text: &[u8], span: Span, keyword: &str) -> bool {
    let keyword = keyword.as_bytes();
    let mut windows = span.of(text).windows(keyword.len());
    windows.any(|it| it[0] == keyword[0] && it == keyword)
        && words(text, span).any(|word| word == keyword)
}

fn words(text: &[u8], span: Span) -> impl Iterator<Item = &BStr> {
    let mut cursor = Cursor::new(&text[..span.end as usize], span.start as usize);
    std::iter::from_fn(move || {
        if cursor.at_end() {
            None
        } else {
            Some(cursor.token().ok()?.of(text).as_bstr())
        }
    })
}

impl<'m> Body<'m> {
    pub(crate) fn with_capacity(function: Function<'m>, insts: usize) -> Self {
        Self {
            function,
            parameter_numbers: Vec::new(),
            blocks: Vec::new(),
            insts: Vec::with_capacity(insts),
            operands: Vec::with_capacity(insts * 2),
            labels: Vec::new(),
            phi_constants: Vec::new(),
        }
    }

    /// The function whose body this is.
    pub fn function(&self) -> Function<'m> {
        self.function
    }

    /// The blocks, entry first.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// The label of `block` as written, without `%` or colon, or its number if it has none.
    pub fn block_name(&self, block: Block) -> Cow<'m, BStr> {
        let data = &self.blocks[block.index()];
        match data.name.is_empty() {
            true => Cow::Owned(data.number.to_string().into()),
            false => Cow::Borrowed(data.name.of(self.function.module.text).as_bstr()),
        }
    }

    /// How many instructions there are.
    pub fn num_insts(&self) -> usize {
        self.insts.len()
    }

    /// How many values there are.
    pub fn num_values(&self) -> usize {
        self.parameter_numbers.len() + self.insts.len() + self.phi_constants.len()
    }

    /// The instruction with this id.
    #[inline]
    pub fn instruction(&self, id: Inst) -> Instruction<'_> {
        Instruction {
            body: self,
            data: &self.insts[id.index()],
            id,
        }
    }

    /// The instructions of `block`.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl ExactSizeIterator<Item = Instruction<'_>> {
        let indices = self.blocks[block.index()].insts.clone();
        indices.map(|index| self.instruction(Inst::new(index as usize)))
    }

    pub(crate) fn first_instruction(&self, block: Block) -> Instruction<'_> {
        self.instruction(Inst::new(self.blocks[block.index()].insts.start as usize))
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn terminator(&self, block: Block) -> Instruction<'_> {
        self.instruction(Inst::new(self.blocks[block.index()].insts.end as usize - 1))
    }

    /// The instruction that defines `value`, unless that is a parameter or a constant.
    #[inline]
    pub fn defining_inst(&self, value: Value) -> Option<Inst> {
        let index = value.index().wrapping_sub(self.parameter_numbers.len());
        (index < self.insts.len()).then(|| Inst::new(index))
    }

    pub(crate) fn block_holding(&self, inst: Inst) -> Block {
        let is_before = |it: &BlockData| it.insts.end as usize <= inst.index();
        Block::new(self.blocks.partition_point(is_before))
    }

    /// The constant that `value` stands for, if it is one that a phi uses.
    pub fn phi_constant(&self, value: Value) -> Option<Operand<'_>> {
        let first = self.parameter_numbers.len() + self.insts.len();
        let index = value.index().checked_sub(first)?;
        Some(Operand {
            body: self,
            data: self.phi_constants.get(index)?,
        })
    }

    /// The name of a parameter or a result, with its `%`. Other values have none.
    pub fn value_name(&self, value: Value) -> Option<Cow<'m, BStr>> {
        let (name, number) = match self.defining_inst(value) {
            Some(inst) => {
                let data = &self.insts[inst.index()];
                data.has_result.then_some((data.name, data.number))?
            }
            None => (
                self.function.parameter_data().get(value.index())?.name,
                self.parameter_numbers[value.index()],
            ),
        };
        Some(match name.is_empty() {
            true => Cow::Owned(format!("%{number}").into()),
            false => Cow::Borrowed(name.of(self.function.module.text).as_bstr()),
        })
    }

    #[inline]
    pub(crate) fn operand_range(&self, inst: usize) -> Range<usize> {
        let next = self.insts.get(inst + 1);
        let end = next.map_or(self.operands.len(), |next| next.first_operand as usize);
        self.insts[inst].first_operand as usize..end
    }
}

impl Graph for Body<'_> {
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.terminator(block).labels()
    }
}

/// One instruction.
#[derive(Clone, Copy)]
pub struct Instruction<'b> {
    body: &'b Body<'b>,
    data: &'b InstData,
    id: Inst,
}

impl<'b> Instruction<'b> {
    /// Its number in the body.
    #[inline]
    pub fn id(self) -> Inst {
        self.id
    }

    /// What it does.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.data.opcode
    }

    /// The value that stands for it, also if it has no result.
    #[inline]
    pub fn value(self) -> Value {
        Value::new(self.body.parameter_numbers.len() + self.id.index())
    }

    /// Whether it has a result.
    #[inline]
    pub fn has_result(self) -> bool {
        self.data.has_result
    }

    /// Where it stands in the module's text, from its name to its last attachment.
    #[inline]
    pub fn bytes(self) -> Range<usize> {
        self.data.name.start as usize..self.data.end as usize
    }

    /// The instruction as written.
    pub fn text(self) -> &'b BStr {
        BStr::new(&self.body.function.module.text[self.bytes()])
    }

    /// The words up to its first type: `tail`, the opcode, flags such as `nsw` and `atomic`, and
    /// last the predicate of a comparison or the operation of an `atomicrmw`.
    pub fn keywords(self) -> impl Iterator<Item = &'b BStr> {
        words(self.body.function.module.text, self.data.keywords)
    }

    /// Whether `keyword` is among its [`keywords`](Self::keywords).
    pub fn has_keyword(self, keyword: &str) -> bool {
        has_keyword(self.body.function.module.text, self.data.keywords, keyword)
    }

    /// The type that it states: what a cast, a load, a phi or a `va_arg` gives, what an `alloca`
    /// reserves, what a `getelementptr` indexes, or a call's result or whole function type. For
    /// arithmetic, comparisons, stores and vector and field operations, that of the first operand.
    pub fn stated_type(self) -> Type<'b> {
        Type::new(&self.body.function.module.text[self.data.ty.range()])
    }

    /// Its operands as written, without labels. A call's are the callee, the arguments and then
    /// the bundles' operands. The indices of `extractvalue` and `insertvalue` count as operands.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Operand<'b>> {
        self.operand_data().iter().map(move |data| Operand {
            body: self.body,
            data,
        })
    }

    /// The operand at `position`.
    #[inline]
    pub fn operand(self, position: usize) -> Option<Operand<'b>> {
        Some(Operand {
            body: self.body,
            data: self.operand_data().get(position)?,
        })
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Operand<'b>> {
        let after_callee = self.operands().skip(1);
        after_callee.take(self.data.num_arguments as usize)
    }

    /// The name of the function that a call names, unless the module defines it.
    #[inline]
    pub fn declared_callee(self) -> Option<Cow<'b, [u8]>> {
        match self.operand(0).filter(|_| self.opcode().is_call())?.kind() {
            OperandKind::Function(callee) if !callee.is_definition() => Some(callee.name()),
            OperandKind::UndeclaredIntrinsic(name) | OperandKind::UndeclaredFunction(name) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// The operand of a call's `"convergencectrl"` bundle.
    #[inline]
    pub fn convergence_token(self) -> Option<Value> {
        let mut bundled = self.operands().skip(1 + self.data.num_arguments as usize);
        let token = bundled.find(|it| it.ty().text() == "token")?;
        (self.opcode().is_call() && self.text().contains_str("\"convergencectrl\""))
            .then(|| token.value())?
    }

    /// The function attributes of a call site.
    pub fn attributes(self) -> Attributes<'b> {
        Attributes {
            module: self.body.function.module,
            span: self.data.attributes,
        }
    }

    /// A terminator's successors, or a phi's incoming blocks, as written.
    #[inline]
    pub fn labels(self) -> impl ExactSizeIterator<Item = Block> + use<'b> {
        self.label_data().iter().map(|label| label.block)
    }

    #[inline]
    pub(crate) fn operand_data(self) -> &'b [OperandData] {
        &self.body.operands[self.body.operand_range(self.id.index())]
    }

    #[inline]
    pub(crate) fn label_data(self) -> &'b [Label] {
        let next = self.body.insts.get(self.id.index() + 1);
        let end = next.map_or(self.body.labels.len(), |next| next.first_label as usize);
        &self.body.labels[self.data.first_label as usize..end]
    }
}

/// One operand of an instruction.
#[derive(Clone, Copy)]
pub struct Operand<'b> {
    body: &'b Body<'b>,
    data: &'b OperandData,
}

/// What an operand refers to.
#[derive(Clone)]
#[non_exhaustive]
pub enum OperandKind<'b> {
    /// A parameter, or an instruction's result.
    Local(Value),
    /// A function that the module defines or declares.
    Function(Function<'b>),
    /// An intrinsic that the module does not declare, by its name without `@`.
    UndeclaredIntrinsic(Cow<'b, [u8]>),
    /// Any other callee that an excerpt does not declare, likewise.
    UndeclaredFunction(Cow<'b, [u8]>),
    /// A global variable or an alias.
    Variable,
    /// `undef` or `poison`.
    Undefined,
    /// Any other constant.
    Constant,
    /// An index of `extractvalue` or `insertvalue`.
    FieldIndex(u64),
    /// Inline assembly, with its constraints.
    InlineAsm(Cow<'b, [u8]>),
    /// Metadata.
    Metadata,
}

impl<'b> Operand<'b> {
    /// What it refers to.
    #[inline]
    pub fn kind(self) -> OperandKind<'b> {
        let module = self.body.function.module;
        let text: &'b [u8] = self.text();
        let data = match self.data.referent {
            Referent::PhiConstant(value) => self
                .body
                .phi_constant(Value::new(value as usize))
                .map_or(self.data, |first| first.data),
            _ => self.data,
        };
        match data.referent {
            Referent::Local(value) => OperandKind::Local(Value::new(value as usize)),
            Referent::Function(index) => OperandKind::Function(module.function_at(index as usize)),
            Referent::UndeclaredIntrinsic => OperandKind::UndeclaredIntrinsic(unquote(&text[1..])),
            Referent::UndeclaredFunction => OperandKind::UndeclaredFunction(unquote(&text[1..])),
            Referent::Variable => OperandKind::Variable,
            Referent::FieldIndex => OperandKind::FieldIndex(decimal(text).unwrap_or(u64::MAX)),
            Referent::InlineAsm => OperandKind::InlineAsm(unquote(&module.text[data.ty.range()])),
            Referent::Metadata => OperandKind::Metadata,
            _ if matches!(text, b"undef" | b"poison") => OperandKind::Undefined,
            Referent::Constant | Referent::PhiConstant(_) => OperandKind::Constant,
        }
    }

    /// Its value: every local has one, and so has every operand of a phi.
    #[inline]
    pub fn value(self) -> Option<Value> {
        self.data.value()
    }

    /// Its type. Empty for a callee, a field index and the token of an exception pad.
    pub fn ty(self) -> Type<'b> {
        let span = match self.data.referent {
            Referent::InlineAsm => Span::default(),
            _ => self.data.ty,
        };
        Type::new(&self.body.function.module.text[span.range()])
    }

    /// The operand as written, without its type.
    #[inline]
    pub fn text(self) -> &'b BStr {
        self.data.text.of(self.body.function.module.text).as_bstr()
    }

    /// The bits of an integer constant of at most 128 bits, extended with zeros.
    pub fn integer(self) -> Option<u128> {
        crate::constant::integer_bits(self.ty(), self.text())
    }

    /// The bits of a `float` or `double` constant. Those of a NaN may be unknown.
    pub fn float_bits(self) -> Option<u64> {
        crate::constant::float_bits(self.ty(), self.text())
    }
}
