//! Addresses as sums, and the global variables that constant ones lie in.

use wavelens_core::{Address, Regions, Source};

use super::arithmetic::width;
use super::memory::address_space;
use super::regions::of_constant;
use super::{Reader, source};
use crate::body::{Instruction, Operand};
use crate::initialiser::{Constant, ConstantKind, variable_at};
use crate::module::Module;
use crate::opcode::Opcode;
use crate::types::{Shape, Type};

/// How many casts and offsets may lie around a variable in a constant.
const MAX_DEPTH: usize = 8;

/// The id of all the shared arrays whose size the launch gives. They lie at one address.
pub(crate) const DYNAMIC_SHARED: u32 = u32::MAX;

fn signed(constant: &Constant<'_>, module: &Module<'_>) -> Option<i64> {
    match (constant.kind(module), constant.ty().shape()) {
        (ConstantKind::Zero, _) => Some(0),
        (ConstantKind::Integer(bits), Shape::Integer(width @ 1..=64)) => {
            Some(((bits as u64) << (64 - width)) as i64 >> (64 - width))
        }
        _ => None,
    }
}

/// A pointer to global or constant memory has the bits of its flat one.
pub(super) fn is_flat(ty: Type<'_>) -> bool {
    matches!(address_space(ty), Some(0 | 1 | 4))
}

impl<'a> Reader<'a> {
    /// See [`Meanings::address`](wavelens_core::Meanings::address).
    pub(super) fn address(self, inst: Instruction<'a>) -> Option<Address> {
        use Opcode::*;
        let is_scalar = |ty| address_space(ty).is_some() || width(ty).is_some();
        let operand = inst.operand(0).filter(|it| is_scalar(it.ty()))?;
        let is_cast = matches!(
            inst.opcode(),
            AddrSpaceCast | BitCast | IntToPtr | PtrToAddr | PtrToInt
        );
        (inst.opcode() == GetElementPtr || is_cast && is_scalar(inst.stated_type()))
            .then_some(())?;
        let mut address = Address::from(self.pointer(operand));
        if !is_cast {
            address.offset = self.walk_indices(inst, |it| address.indices.push(it))?;
        }
        Some(address)
    }

    /// Like [`source`], but it knows where a constant pointer leads, in any address space.
    pub(super) fn pointer(self, operand: Operand<'a>) -> Source {
        let regions = || of_constant(operand, self.body.function().module, self.setting.subtarget);
        match source(operand) {
            Source::Constant => regions().map_or(Source::Constant, |regions| {
                self.variable(operand.into(), regions)
                    .unwrap_or(Source::Pointer(regions))
            }),
            source => source,
        }
    }

    /// A variable's id is where its definition starts in the module's text.
    fn variable(self, mut constant: Constant<'a>, regions: Regions) -> Option<Source> {
        let (module, mut offset) = (self.body.function().module, 0_i64);
        let is_flat = is_flat(constant.ty());
        for _ in 0..MAX_DEPTH {
            if let Some(name) = constant.text().strip_prefix(b"@") {
                let (start, is_defined) = variable_at(module, name)?;
                let id = match regions == Regions::SHARED && !is_defined {
                    true => DYNAMIC_SHARED,
                    false => start.try_into().ok()?,
                };
                let offset = offset.try_into().ok()?;
                return Some(Source::Variable {
                    id,
                    offset,
                    regions,
                    is_flat,
                });
            }
            match constant.kind(module) {
                ConstantKind::Cast(_, inner) => constant = inner,
                ConstantKind::Address(ty, parts) => {
                    let indices = parts
                        .iter()
                        .skip(1)
                        .map(|it| signed(it, module).ok_or(None));
                    offset = offset.checked_add(self.walk(ty, indices, |_| {})?)?;
                    constant = *parts.first()?;
                }
                _ => break,
            }
        }
        None
    }
}
