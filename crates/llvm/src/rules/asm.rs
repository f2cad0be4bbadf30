//! The rules of full precision for inline asm, whose template the target reads.

use std::borrow::Cow;

use wavelens_core::{Exchange, Facts, Scope};
use wavelens_targets::asm::{Argument, AsmType, Content, Summary};
use wavelens_targets::{Arch, CallSite, Effect, Reach, Subtarget};

use super::Classifier;
use super::calls::result_type;
use crate::body::{Instruction, Operand, OperandKind};
use crate::name::unquote;
use crate::read::Cursor;
use crate::types::Shape;

impl<'b> Operand<'b> {
    /// The template, if this is inline asm.
    pub fn asm_template(self) -> Option<Cow<'b, [u8]>> {
        matches!(self.kind(), OperandKind::InlineAsm(_)).then_some(())?;
        let text: &'b [u8] = self.text();
        let mut cursor = Cursor::new(text, 0);
        while cursor.peek() != b'"' {
            cursor.token().ok()?;
        }
        Some(unquote(cursor.string().ok()?.of(text)))
    }
}

/// What `call` does, if it is one of inline asm.
pub(crate) fn summarize(
    subtarget: Subtarget,
    call: Instruction<'_>,
    describe: impl Fn(Operand<'_>) -> Argument,
) -> Option<Summary> {
    let callee = call.operand(0).filter(|_| call.opcode().is_call())?;
    let OperandKind::InlineAsm(constraints) = callee.kind() else {
        return None;
    };
    let code = callee.asm_template()?;
    let argument = |at| call.arguments().nth(at).map(&describe).unwrap_or_default();
    let [code, constraints] = [&code, &constraints].map(|it| String::from_utf8_lossy(it));
    Some(subtarget.summarize_asm(&code, &constraints, &argument))
}

/// The constant that `part` is, in the template of `call` or as one of its arguments.
pub(crate) fn asm_integer(call: Instruction<'_>, part: Content, facts: &dyn Facts) -> Option<u128> {
    match part {
        Content::Argument(at) => crate::meaning::integer(call.arguments().nth(at)?, facts),
        Content::Integer(value) => Some((value as u32).into()),
        Content::Computed(_) => None,
    }
}

impl Classifier<'_> {
    #[inline]
    pub(super) fn asm(&self, call: Instruction<'_>) -> Option<Summary> {
        summarize(self.subtarget, call, |operand| Argument {
            integer: self.integer(operand),
            address_space: self.memory_of(operand),
        })
    }

    /// The reach of the results of `call`, and what makes them uniform though an operand is not.
    pub(super) fn asm_rules(
        &self,
        call: Instruction<'_>,
        asm: &Summary,
        site: CallSite,
    ) -> (Reach, Option<Exchange>) {
        if self.has_lane_mask(call) {
            return (Reach::NONE, None);
        }
        let values = || (call.arguments().enumerate()).filter(|it| it.1.value().is_some());
        let counts = |position| asm.results.has_argument(position);
        let follows = asm.results.scope.map_or(Reach::NONE, Reach::follows);
        // A lock can narrow a load later, and only what follows its operands can be narrowed.
        if asm.loads || !call.has_result() {
            return (follows, None);
        }
        if let Some(exchange) = self.lone_exchange(call, asm, site) {
            return (Reach::NONE, Some(exchange));
        }
        match asm.results.scope {
            Some(scope) if !values().any(|it| counts(it.0)) => (follows.and_always(scope), None),
            scope => {
                let ignored = values().position(|it| !counts(it.0));
                let mut exchange = Exchange::default();
                (exchange.data, exchange.one_source_within) =
                    (ignored, scope.min(Some(Scope::Subgroup)));
                (follows, ignored.map(|_| exchange))
            }
        }
    }

    /// On AMDGPU an `i1` is a mask with a bit for each lane, which a template sees as one number.
    fn has_lane_mask(&self, call: Instruction<'_>) -> bool {
        let arguments = call.arguments().map(|it| self.asm_type(it.ty()));
        let is_mask = |ty| matches!(ty, AsmType::Number(1) | AsmType::Vector { bits: 1, .. });
        self.subtarget.arch() == Arch::Amdgcn
            && call.has_result()
            && arguments.chain(self.asm_results(call)).any(is_mask)
    }

    /// The rule of the matching intrinsic, for a shuffle that is all of its template and writes its
    /// only result.
    fn lone_exchange(
        &self,
        call: Instruction<'_>,
        asm: &Summary,
        site: CallSite,
    ) -> Option<Exchange> {
        let has_fields = matches!(self.shape(result_type(call)), Shape::Struct { .. });
        let is_alone =
            asm.is_one_instruction && !has_fields && asm.results.scope <= Some(Scope::Subgroup);
        let only = asm.calls.first().filter(|_| is_alone)?;
        let Effect::Exchange(lanes) = self.rules.target.effect(&only.name)? else {
            return None;
        };
        let integer = |position| asm_integer(call, *only.arguments.get(position)?, self.facts);
        let mut exchange = self.subtarget.exchange(lanes, site, integer);
        let data @ Content::Argument(position) = *only.arguments.get(exchange.data?)? else {
            return None;
        };
        let is_given = |it: &Content| !matches!(it, Content::Computed(_));
        let is_data_once = only.arguments.iter().filter(|&&it| it == data).count() == 1;
        exchange.data = super::reach::position_among_values(call, position)?;
        (is_data_once && only.arguments.iter().all(is_given)).then_some(exchange)
    }
}
