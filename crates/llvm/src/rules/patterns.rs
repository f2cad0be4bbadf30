//! Instructions that are uniform because of the call that their operand comes from.

use wavelens_core::{Cycles, Rule};
use wavelens_targets::{Behavior, Dimension};

use super::Classifier;
use super::calls::Callee;
use crate::body::{Instruction, Operand, OperandKind};
use crate::opcode::Opcode;

/// How far back to look for a mask's zero bits. LLVM looks no further, so it finds all that we do.
const MASK_DEPTH: u32 = 6;

impl Classifier<'_> {
    /// `workitem.id.x >> n` is uniform if it drops every bit that can differ within a wave.
    #[inline]
    pub(super) fn shift_rule(&self, shift: Instruction<'_>) -> Rule {
        let Some(bits) = self.subtarget.varying_bits_of_workitem_id_x() else {
            return Rule::Operands;
        };
        let is_of_id = shift.operand(0).is_some_and(|id| self.is_workitem_id_x(id));
        match is_of_id && shift.operand(1).and_then(Operand::integer) >= Some(bits.into()) {
            true => Rule::AlwaysUniform,
            false => Rule::Operands,
        }
    }

    /// `workitem.id.x & mask` is as uniform as the mask, if that clears every bit that can differ.
    #[inline]
    pub(super) fn mask_rule(&self, and: Instruction<'_>) -> Rule {
        let Some(bits) = self.subtarget.varying_bits_of_workitem_id_x() else {
            return Rule::Operands;
        };
        let mask = match (and.operand(0), and.operand(1)) {
            (Some(id), Some(mask)) if self.is_workitem_id_x(id) => mask,
            (Some(mask), Some(id)) if self.is_workitem_id_x(id) => mask,
            _ => return Rule::Operands,
        };
        match (self.trailing_zeros(mask, MASK_DEPTH) >= bits, mask.value()) {
            (true, None) => Rule::AlwaysUniform,
            (true, Some(_)) => Rule::Custom,
            (false, _) => Rule::Operands,
        }
    }

    /// A field that a call leaves in a scalar register is uniform, though other fields are not.
    pub(super) fn field_rule(&self, extract: Instruction<'_>) -> Rule {
        let aggregate = extract.operand(0);
        let call = aggregate.and_then(|aggregate| self.definition(aggregate));
        let Some(call) =
            call.filter(|call| call.opcode() == Opcode::Call && extract.operands().len() == 2)
        else {
            return Rule::Operands;
        };
        let Some(OperandKind::FieldIndex(field)) = extract.operand(1).map(Operand::kind) else {
            return Rule::Operands;
        };
        let is_scalar = match self.callee(call) {
            Callee::Intrinsic(intrinsic) => {
                intrinsic.behavior() == Behavior::FlagAndMask && field == 1
            }
            Callee::Asm(constraints) => usize::try_from(field).is_ok_and(|field| {
                let constraints = String::from_utf8_lossy(&constraints);
                let results = self.asm_results(call);
                // Where the whole is uniform, following it is exact, also out of a cycle.
                self.subtarget.asm_rule(&constraints, &results) != Rule::AlwaysUniform
                    && self.subtarget.asm_field_rule(&constraints, field, &results)
                        == Rule::AlwaysUniform
            }),
            Callee::Other => false,
        };
        // Threads that leave a cycle at different times hold the results of different calls.
        // With a token from inside a cycle, so do the threads that make the call after it.
        let has_token = || self.rules.effects.is_some() && call.convergence_token().is_some();
        if is_scalar && !has_token() && !self.can_repeat_without(call, extract) {
            Rule::AlwaysUniform
        } else {
            Rule::Operands
        }
    }

    /// Whether, under some hierarchy, a cycle may hold `call` but not `extract`.
    fn can_repeat_without(&self, call: Instruction<'_>, extract: Instruction<'_>) -> bool {
        let [home, user] = [call, extract].map(|it| self.body.block_holding(it.id()));
        if home == user {
            return false;
        }
        let (cycles, is_reducible) = self.cycles.get_or_init(|| {
            let cycles = Cycles::new(self.body);
            let is_reducible = cycles.iter().all(|cycle| cycles.is_reducible(cycle));
            (cycles, is_reducible)
        });
        let cycle = cycles.innermost(home);
        cycle.is_some_and(|cycle| !is_reducible || !cycles.contains(cycle, user))
    }

    fn definition(&self, operand: Operand<'_>) -> Option<Instruction<'_>> {
        let inst = self.body.defining_inst(operand.value()?)?;
        Some(self.body.instruction(inst))
    }

    fn is_workitem_id_x(&self, operand: Operand<'_>) -> bool {
        let definition = self.definition(operand);
        let call = definition.filter(|inst| inst.opcode() == Opcode::Call);
        call.is_some_and(|call| match self.callee(call) {
            Callee::Intrinsic(intrinsic) => {
                intrinsic.behavior() == Behavior::WorkitemId(Dimension::X)
            }
            _ => false,
        })
    }

    /// How many low bits of an integer are surely zero. Its width or more means that all are.
    fn trailing_zeros(&self, operand: Operand<'_>, depth: u32) -> u32 {
        let Some(inst) = self.definition(operand).filter(|_| depth > 0) else {
            return operand.integer().map_or(0, u128::trailing_zeros);
        };
        let of = |position| {
            inst.operand(position)
                .map_or(0, |it| self.trailing_zeros(it, depth - 1))
        };
        match inst.opcode() {
            Opcode::Shl => {
                let amount = inst.operand(1).and_then(Operand::integer).unwrap_or(0);
                of(0).saturating_add(amount.try_into().unwrap_or(0))
            }
            Opcode::Mul => of(0).saturating_add(of(1)),
            Opcode::And => of(0).max(of(1)),
            Opcode::Or | Opcode::Xor | Opcode::Add | Opcode::Sub => of(0).min(of(1)),
            Opcode::Select => of(1).min(of(2)),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => of(0),
            _ => 0,
        }
    }
}
