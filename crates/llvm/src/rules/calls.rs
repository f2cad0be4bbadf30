//! Calls of functions, intrinsics and inline asm.

use std::borrow::Cow;

use wavelens_core::{InstKind, Rule};
use wavelens_targets::{Arch, AsmType, Behavior, Intrinsic, Target};

use super::Classifier;
use super::attributes::metadata_string;
use crate::body::{Instruction, OperandKind};
use crate::types::{Shape, Type};

pub(super) enum Callee<'b> {
    Intrinsic(Intrinsic),
    /// With its constraints.
    Asm(Cow<'b, [u8]>),
    /// A function or a pointer to one.
    Other,
}

pub(super) fn intrinsic(target: &Target, name: &[u8]) -> Option<Intrinsic> {
    name.starts_with(b"llvm.")
        .then(|| target.intrinsic(&String::from_utf8_lossy(name)))?
}

impl Classifier<'_> {
    #[inline]
    pub(super) fn callee<'b>(&self, call: Instruction<'b>) -> Callee<'b> {
        let intrinsic = match call.operand(0).map(|callee| callee.kind()) {
            Some(OperandKind::Function(function)) => self.rules.intrinsics[function.index()],
            Some(OperandKind::UndeclaredIntrinsic(name)) => intrinsic(&self.rules.target, &name),
            Some(OperandKind::InlineAsm(constraints)) => return Callee::Asm(constraints),
            _ => None,
        };
        intrinsic.map_or(Callee::Other, Callee::Intrinsic)
    }

    #[inline]
    pub(super) fn call(&self, call: Instruction<'_>) -> (InstKind, Rule) {
        let rule = match self.callee(call) {
            Callee::Intrinsic(intrinsic) => {
                let kind = match intrinsic.is_pure() {
                    true => InstKind::Pure,
                    false => InstKind::Opaque,
                };
                return (kind, self.intrinsic_rule(call, intrinsic));
            }
            Callee::Asm(constraints) => {
                let constraints = String::from_utf8_lossy(&constraints);
                let results = self.asm_results(call);
                match self.subtarget.asm_rule(&constraints, &results) {
                    Rule::NeverUniform => self.unseen_code_rule(call),
                    rule => rule,
                }
            }
            Callee::Other => self.unseen_code_rule(call),
        };
        (InstKind::Opaque, rule)
    }

    /// The rule for the label that a `callbr` goes to.
    pub(super) fn callbr_rule(&self, callbr: Instruction<'_>, result: Rule) -> Rule {
        let rule = match self.callee(callbr) {
            Callee::Asm(_) => self.subtarget.asm_branch_rule(),
            _ => result,
        };
        match rule {
            Rule::NeverUniform => self.unseen_code_rule(callbr),
            _ => Rule::Operands,
        }
    }

    /// A source, unless the call or its callee promises to add no divergence of its own.
    #[inline]
    pub(super) fn unseen_code_rule(&self, call: Instruction<'_>) -> Rule {
        let promises = |attributes| self.rules.attributes.has_no_divergence_source(attributes);
        let callee_promises = || match call.operand(0).map(|callee| callee.kind()) {
            Some(OperandKind::Function(function)) => promises(function.attributes()),
            _ => false,
        };
        if promises(call.attributes()) || callee_promises() {
            Rule::Operands
        } else {
            Rule::NeverUniform
        }
    }

    #[inline]
    fn intrinsic_rule(&self, call: Instruction<'_>, intrinsic: Intrinsic) -> Rule {
        // Without a result, nothing differs that LLVM could have overlooked.
        if !call.has_result() && intrinsic.addition().is_some() {
            return Rule::Operands;
        }
        match intrinsic.behavior() {
            Behavior::Call => self.unseen_code_rule(call),
            Behavior::Load => self.pointer_arguments_rule(call),
            Behavior::AddressSpaceCast => {
                self.cast_rule(call.arguments().next().map(|it| it.ty()), result_type(call))
            }
            Behavior::ReadRegister => self.read_register_rule(call).unwrap_or(Rule::NeverUniform),
            _ => self.subtarget.intrinsic_rule(intrinsic),
        }
    }

    fn pointer_arguments_rule(&self, call: Instruction<'_>) -> Rule {
        let types = call.arguments().map(|argument| argument.ty());
        // A scalable vector is not taken apart, and may hold pointers.
        let may_be_pointer = |ty: &Type<'_>| match self.element_shape(*ty) {
            Shape::Other => ty.text().starts_with(b"<"),
            shape => matches!(shape, Shape::Pointer(_)),
        };
        let mut rules = types.filter(may_be_pointer).map(|it| self.load_rule(it));
        let source = rules.find(|&rule| rule == Rule::NeverUniform);
        source.unwrap_or(Rule::Operands)
    }

    fn read_register_rule(&self, call: Instruction<'_>) -> Option<Rule> {
        let module = self.body.function().module();
        let node = module.metadata_tuple(call.arguments().next()?.text())?;
        let name = metadata_string(node.first()?)?;
        let is_one_bit = self.shape(result_type(call)) == Shape::Integer(1);
        let name = str::from_utf8(&name).ok()?;
        Some(self.subtarget.read_register_rule(name, is_one_bit))
    }

    /// The types of the outputs that inline asm returns.
    pub(super) fn asm_results(&self, call: Instruction<'_>) -> Vec<AsmType> {
        if self.subtarget.arch() != Arch::Amdgcn {
            return Vec::new();
        }
        match self.shape(result_type(call)) {
            Shape::Void => Vec::new(),
            Shape::Struct { fields, .. } => fields.iter().map(|&it| self.asm_type(it)).collect(),
            _ => vec![self.asm_type(result_type(call))],
        }
    }

    pub(super) fn asm_type(&self, ty: Type<'_>) -> AsmType {
        match (self.shape(ty), self.element_shape(ty)) {
            (Shape::Integer(bits) | Shape::Float(bits), _) => AsmType::Number(bits),
            (Shape::Pointer(Some(space)), _) => AsmType::Pointer(space),
            (Shape::Vector(length, _), Shape::Integer(bits) | Shape::Float(bits)) => {
                u32::try_from(length)
                    .map_or(AsmType::Other, |length| AsmType::Vector { length, bits })
            }
            _ => AsmType::Other,
        }
    }
}

pub(super) fn result_type(call: Instruction<'_>) -> Type<'_> {
    match call.stated_type().shape() {
        Shape::Function(result) => result,
        _ => call.stated_type(),
    }
}
