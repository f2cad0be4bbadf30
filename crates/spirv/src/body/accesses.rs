//! The reads and writes of buffers and workgroup memory, what orders them, and what the other instructions cost.

use rspirv::spirv::{MemorySemantics, Op, StorageClass};
use wavelens_core::{
    Address, Atomicity, Cost, Inst, MemoryOperation, Regions, Scope, Source, Synchronization, Value,
};

use super::{Body, Name};
use crate::module::{Flags, Kind, Shape};
use crate::rules::{Effect, execution_scope};

/// The id of all the blocks in workgroup memory, which lie at one address. No variable has it.
const SHARED_BLOCKS: u32 = 0;

impl Body<'_> {
    /// See [`Meanings::address`](wavelens_core::Meanings::address).
    pub(super) fn find_address(&self, inst: Inst) -> Option<Address> {
        let (module, raw) = (self.module, self.raw(inst));
        self.node(inst).is_listed.then_some(())?;
        let base = || {
            self.value_of(raw.word(3))
                .map(|it| Address::from(Source::Value(it)))
        };
        match module.effect(raw) {
            Effect::Chain { steps } => {
                let mut address = base()?;
                address.offset =
                    self.walk_chain(raw, (steps, true), |it| address.indices.push(it))?;
                Some(address)
            }
            _ if raw.is(Op::ConvertUToPtr) || raw.is(Op::ConvertPtrToU) => base(),
            Effect::Cast if module.type_of(raw.word(3)).is_pointer() => base(),
            _ => None,
        }
    }

    /// Where the pointer `id` leads, if that can be memory which threads share and write.
    fn shared_regions(&self, id: u32) -> Option<Regions> {
        use StorageClass::*;
        let module = self.module;
        let variable = module.target(module.type_of(module.root_id(id)));
        let mut blocks = std::iter::successors(Some(variable), |it| module.element(it));
        Some(match module.type_of(id).class()? {
            StorageBuffer | PhysicalStorageBuffer | CrossWorkgroup => Regions::GLOBAL,
            Uniform if !blocks.any(|it| it.flags.has(Flags::BLOCK)) => Regions::GLOBAL,
            Workgroup | TaskPayloadWorkgroupEXT => Regions::SHARED,
            Generic => Regions::GLOBAL.union(Regions::SHARED),
            _ => return None,
        })
    }

    pub(super) fn find_memory_operations(&self, inst: Inst) -> Vec<MemoryOperation> {
        let (module, raw) = (self.module, self.raw(inst));
        let effect = module.effect(raw);
        // The position of each pointer among the words, and whether it is written through.
        let (pointers, is_exact) = match effect {
            _ if !self.node(inst).is_listed
                || raw.is(Op::ArrayLength)
                || raw.is(Op::GroupBroadcast) =>
            {
                return Vec::new();
            }
            Effect::Load | Effect::AtomicLoad => (vec![(3, false)], true),
            Effect::Atomic => (vec![(3, true)], true),
            _ if effect == Effect::Store || raw.is(Op::AtomicStore) => (vec![(1, true)], true),
            Effect::Copy => (vec![(2, false), (1, true)], raw.is(Op::CopyMemory)),
            Effect::LoadThrough(position) => (vec![(position.into(), false)], false),
            Effect::Group(_) | Effect::PerThread | Effect::TwoResults | Effect::Unknown => (
                module
                    .id_positions(raw)
                    .into_iter()
                    .map(|it| (it, true))
                    .collect(),
                false,
            ),
            _ => return Vec::new(),
        };
        let is_atomic =
            matches!(effect, Effect::Atomic | Effect::AtomicLoad) || raw.is(Op::AtomicStore);
        let operation = |(position, is_write): (usize, bool)| {
            let id = raw.word(position);
            let regions = self.shared_regions(id)?;
            let bytes = match module.type_of(id).shape {
                Shape::Pointer { target, class }
                    if is_exact && module.type_of(target).matrix_scope().is_none() =>
                {
                    module.extent(target, class == Some(StorageClass::Workgroup))
                }
                _ => None,
            };
            let base = self.value_of(id).map_or(Source::Constant, Source::Value);
            let mut operation = MemoryOperation::new(base.into(), bytes);
            (operation.regions, operation.is_write) = (Some(regions), is_write);
            let stored = self
                .value_of(raw.word(2))
                .filter(|_| effect == Effect::Store);
            operation.stored = stored.map(|it| self.source(it));
            if is_atomic {
                operation.atomicity = Atomicity::Atomic;
            } else if module.decorations_behind(id).flags.has(Flags::VOLATILE) {
                operation.atomicity = Atomicity::Volatile;
            }
            Some(operation)
        };
        pointers.into_iter().filter_map(operation).collect()
    }

    /// From "Memory Semantics" and "Barrier Instructions".
    pub(super) fn find_synchronization(&self, inst: Inst) -> Option<Synchronization> {
        let (module, raw) = (self.module, self.raw(inst));
        self.node(inst).is_listed.then_some(())?;
        let regions = |position| {
            let semantics =
                MemorySemantics::from_bits_retain(module.constant(raw.word(position))? as u32);
            let all = [
                (MemorySemantics::WORKGROUP_MEMORY, Regions::SHARED),
                (
                    MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY,
                    Regions::GLOBAL,
                ),
            ];
            let covered = all.into_iter().filter(|it| semantics.intersects(it.0));
            Some(covered.fold(Regions::NONE, |all, it| all.union(it.1)))
        };
        let barrier = |scope, regions| {
            Some(Synchronization::Barrier {
                scope,
                regions,
                mask: None,
            })
        };
        match module.effect(raw) {
            Effect::Barrier => match module.constant(raw.word(1)).and_then(execution_scope) {
                Some(scope) => barrier(scope.clamp(Scope::Subgroup, Scope::Workgroup), regions(3)),
                None => Some(Synchronization::Unknown),
            },
            // WGSL's `workgroupUniformLoad` ends in one that has the pointer for its id.
            Effect::Group(_)
                if raw.is(Op::GroupBroadcast) && module.type_of(raw.word(5)).is_pointer() =>
            {
                barrier(Scope::Workgroup, Some(Regions::SHARED))
            }
            Effect::Group(_) => {
                let scope = module.constant(raw.word(3)).and_then(execution_scope);
                barrier(
                    scope.map_or(Scope::Subgroup, |it| {
                        it.clamp(Scope::Subgroup, Scope::Workgroup)
                    }),
                    None,
                )
            }
            Effect::Call | Effect::Unknown => Some(Synchronization::Unknown),
            _ if raw.is(Op::MemoryBarrier) => {
                Some(regions(2).map_or(Synchronization::Unknown, Synchronization::Fence))
            }
            _ => None,
        }
    }

    pub(super) fn find_cost(&self, inst: Inst) -> Cost {
        let raw = self.raw(inst);
        match self.module.effect(raw) {
            _ if !self.node(inst).is_listed => Cost::Free,
            Effect::Call | Effect::Sample | Effect::ImageRead => Cost::High,
            Effect::Derivative if self.module.type_of(raw.word(3)).holds_handles() => Cost::High,
            _ if raw.is(Op::FDiv)
                || raw.is(Op::FMod)
                || raw.is(Op::FRem)
                || raw.is(Op::ImageWrite) =>
            {
                Cost::High
            }
            _ if self
                .module
                .set(raw)
                .is_some_and(|it| it.is_costly(raw.word(4))) =>
            {
                Cost::High
            }
            Effect::Cast
            | Effect::Chain { .. }
            | Effect::Composite
            | Effect::Debug
            | Effect::Handle
            | Effect::Lifetime
            | Effect::Load
            | Effect::Remark
            | Effect::Store
            | Effect::Undefined
            | Effect::Variable => Cost::Free,
            _ => Cost::Simple,
        }
    }

    /// See [`Meanings::input`](wavelens_core::Meanings::input).
    pub(super) fn describe_input(&self, input: Value) -> Option<Source> {
        let (module, Name::Id(id)) = (self.module, self.values[input.index()].name) else {
            return None;
        };
        let raw = module.definition(id)?;
        if raw.is(Op::SpecConstant) {
            return Some(Source::Bits(
                u64::from(raw.word(3)) | u64::from(raw.word(4)) << 32,
            ));
        }
        // A built-in is not the host's to choose.
        (module.def(id)?.kind == Kind::Global
            && module.type_of(id).class() != Some(StorageClass::Input))
        .then_some(())?;
        let regions = self.shared_regions(id).unwrap_or(Regions::CONSTANT);
        let is_block =
            regions == Regions::SHARED && module.target(module.type_of(id)).flags.has(Flags::BLOCK);
        let id = if is_block {
            SHARED_BLOCKS
        } else {
            module.first_alias(id)
        };
        Some(Source::Variable {
            id,
            offset: 0,
            regions,
            is_flat: false,
        })
    }
}
