//! How calls and fences order the accesses of different threads.

use bstr::ByteSlice;
use wavelens_core::{Facts, Regions, Source, Synchronization};
use wavelens_targets::asm::{Argument, Content};
use wavelens_targets::{Arch, is_known};

use super::{Reader, integer, source};
use crate::body::{Instruction, OperandKind};
use crate::language::Language;
use crate::opcode::Opcode;
use crate::rules::asm::summarize;

impl Reader<'_> {
    /// See [`Meanings::synchronization`](wavelens_core::Meanings::synchronization).
    pub(super) fn synchronization(
        self,
        inst: Instruction<'_>,
        facts: &dyn Facts,
    ) -> Vec<Synchronization> {
        let subtarget = self.setting.subtarget;
        if !inst.opcode().is_call() {
            return Vec::from_iter(
                (inst.opcode() == Opcode::Fence).then_some(Synchronization::Fence(Regions::NONE)),
            );
        }
        let argument = |position| {
            let operand = inst.arguments().nth(position)?;
            let constant = integer(operand, facts).and_then(|it| it.try_into().ok());
            Some(constant.map_or(source(operand), Source::Bits))
        };
        if let Some(asm) = summarize(subtarget, inst, |_| Argument::default()) {
            let calls = asm.calls.iter().filter_map(|call| {
                let argument = |position: usize| match *call.arguments.get(position)? {
                    Content::Argument(position) => argument(position),
                    Content::Integer(bits) => Some(Source::Bits((bits as u32).into())),
                    Content::Computed(_) => Some(Source::Constant),
                };
                let own = subtarget.synchronization(&call.name, &argument)?;
                Some(if call.condition.is_some() {
                    Synchronization::Unknown
                } else {
                    own
                })
            });
            let mut all: Vec<_> = calls.collect();
            let code = inst
                .operand(0)
                .and_then(|it| it.asm_template())
                .unwrap_or_default();
            let constraints = match inst.operand(0).map(|it| it.kind()) {
                Some(OperandKind::InlineAsm(constraints)) => {
                    constraints.to_str_lossy().into_owned()
                }
                _ => String::new(),
            };
            all.extend(subtarget.asm_synchronization(
                &code.to_str_lossy(),
                &constraints,
                &argument,
            ));
            // The accesses of a template may lie on either side of its barriers.
            let is_barrier = |it: &Synchronization| matches!(it, Synchronization::Barrier { .. });
            if all.iter().any(is_barrier) && !self.memory_operations(inst).is_empty() {
                return vec![Synchronization::Unknown];
            }
            return all;
        }
        let is_users = |name: &str| {
            name.starts_with("_Z") && self.body.function().module.language() == Language::Other
        };
        let name = inst.declared_callee();
        match name.as_ref().and_then(|it| it.to_str().ok()) {
            Some(name) if !is_users(name) && is_known(name) => {
                Vec::from_iter(subtarget.synchronization(name, &argument))
            }
            _ => vec![Synchronization::Unknown],
        }
    }

    /// Whether the threads that start in it run in workgroups.
    pub(super) fn has_workgroups(self) -> bool {
        let (function, subtarget) = (self.body.function(), self.setting.subtarget);
        subtarget.arch() != Arch::R600
            && subtarget.is_kernel(self.setting.rules.convention(function))
    }
}
