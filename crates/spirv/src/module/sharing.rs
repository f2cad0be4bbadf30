//! Tells the core what functions do with a thread's own variables, and cuts the copies that it plans
//! into members.

use rspirv::spirv::StorageClass;
use wavelens_core::Func;
use wavelens_core::describe::{Argument, CallGraph, Handover, Routine, Variable, plan_sharing};

use super::usage::Uses;
use super::{Def, Flags, Function, Kind, Module, Stages, Type};
use crate::NONE;

/// The most values that a call hands over, its own arguments included. The analysis tells no more
/// apart.
const MAX_OPERANDS: usize = 64;
/// All calls and returns together hand over this many values, and one for each word of the module.
const FREE_PARTS: usize = 1 << 16;

/// A variable that a function has a copy of.
pub(crate) struct Shared {
    /// The definition of a parameter or of a global variable.
    pub def: u32,
    pub is_written: bool,
    /// Whether all threads surely get one address.
    pub is_fixed: bool,
    pub parts: Vec<Part>,
}

/// Bits of a variable that get one verdict as they cross a call.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub offset: u32,
    pub size: u32,
    /// The offset of the `OpMemberName`, if it is a member.
    pub name: Option<u32>,
}

impl Module {
    /// What a pointer into a thread's own memory points to, if that has a layout.
    pub(crate) fn own_target(&self, def: u32) -> Option<&Type> {
        use StorageClass::{Function, Output, Private};
        let ty = self.ty(self.defs[def as usize].ty);
        let is_own = matches!(ty.class(), Some(Function | Private | Output));
        Some(self.target(ty)).filter(|target| is_own && target.bits.is_some())
    }

    pub(super) fn share_variables(&mut self, calls: &CallGraph, uses: Uses) {
        let shares_outputs = (self.functions.iter())
            .any(|it| it.entry_point.is_some() && it.stages.include(Stages::SHARED_OUTPUTS));
        let all = 0..self.defs.len() as u32;
        let mut variables: Vec<_> = all.map(|it| self.variable(it, shares_outputs)).collect();
        let routines = self.functions.iter().zip(uses);
        let routines = routines.map(|(function, globals)| self.routine(function, globals));
        let mut budget = FREE_PARTS + self.words.len();
        let plan = plan_sharing(&mut variables, routines.collect(), calls, &mut budget);
        for (number, handover) in plan.iter().enumerate() {
            self.functions[number].shared = self.divide(number, handover, &mut budget);
        }
        for (def, variable) in self.defs.iter_mut().zip(variables) {
            if variable.is_written {
                def.decorations.flags.add(Flags::WRITTEN);
            }
            if variable.is_lost {
                def.decorations.flags.add(Flags::ESCAPES);
            }
        }
    }

    fn variable(&self, index: u32, shares_outputs: bool) -> Variable {
        let def = &self.defs[index as usize];
        if def.root != index {
            return Variable::default();
        }
        let has = |flags| def.decorations.flags.has(flags);
        let is_output = self.ty(def.ty).class() == Some(StorageClass::Output);
        Variable {
            is_global: def.kind == Kind::Global,
            is_read: has(Flags::READ),
            is_written: has(Flags::WRITTEN),
            is_lost: has(Flags::ESCAPES | Flags::VOLATILE)
                || self.own_target(index).is_none()
                || (shares_outputs && is_output),
            has_moving_address: self.pointer_bits.is_some(),
        }
    }

    fn routine(&self, function: &Function, globals: Vec<(u32, bool)>) -> Routine {
        let calls = function.calls.iter().map(|&(at, callee)| {
            let parameters = self.functions[callee as usize].parameters();
            let pairs = parameters.zip(self.raw(at).words_from(4));
            let arguments = pairs.map(|(it, &id)| self.argument(&self.defs[it as usize], id));
            (Func::new(callee as usize), arguments.collect())
        });
        Routine {
            parameters: function.parameters(),
            globals,
            calls: calls.collect(),
            num_returns: function.num_returns as usize,
            is_entry_point: function.entry_point.is_some(),
            is_open: self.is_open(function) || function.is_unsure || function.num_blocks == 0,
        }
    }

    fn argument(&self, parameter: &Def, id: u32) -> Argument {
        let pointer = (self.def(id)).filter(|it| it.root != NONE && self.ty(it.ty).is_pointer());
        // The callee's own copy of a `ByVal` argument is not written back.
        let is_copied = parameter.decorations.flags.has(Flags::BY_VALUE);
        Argument {
            variable: pointer.map(|it| it.root),
            is_whole: pointer.is_some_and(|it| self.defs[it.root as usize].id == id),
            is_exact: pointer.is_some_and(|it| it.ty == parameter.ty) && !is_copied,
        }
    }

    /// Cuts structures into their members while there is room.
    fn divide(&self, number: usize, handover: &Handover, budget: &mut usize) -> Vec<Shared> {
        let Handover { copies, sites } = handover;
        let taken = self.functions[number].num_parameters as usize + copies.len();
        let mut room = MAX_OPERANDS.saturating_sub(taken).min(*budget / sites);
        let mut shared = Vec::with_capacity(copies.len());
        for copy in copies {
            let Some(ty) = self.own_target(copy.variable) else {
                continue;
            };
            let whole = Part {
                offset: 0,
                size: ty.bits.unwrap_or(0),
                name: None,
            };
            let mut parts = vec![(whole, ty)];
            let mut next = 0;
            while let Some(&(part, ty)) = parts.get(next) {
                let members = self.members(ty);
                if members.is_empty() || members.len() - 1 > room {
                    next += 1;
                    continue;
                }
                room -= members.len() - 1;
                *budget -= (members.len() - 1) * sites;
                let inner = members.iter().map(|member| {
                    let ty = self.ty(member.ty);
                    let part = Part {
                        offset: part.offset + member.offset,
                        size: ty.bits.unwrap_or(0),
                        name: member.name,
                    };
                    (part, ty)
                });
                parts.splice(next..=next, inner);
            }
            shared.push(Shared {
                def: copy.variable,
                is_written: copy.is_written,
                is_fixed: copy.is_fixed,
                parts: parts.into_iter().map(|it| it.0).collect(),
            });
        }
        shared
    }
}
