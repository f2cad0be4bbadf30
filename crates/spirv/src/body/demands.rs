//! What the instructions need of the threads that run them.

use std::ops::Range;

use rspirv::spirv::{ImageOperands, Op};
use rustc_hash::FxHashSet;
use wavelens_core::{Demand, Inst, Scope};

use super::Body;
use crate::module::{Flags, Shape};
use crate::rules::{Effect, barrier_scope};
use crate::words::Raw;

/// How many copies and conversions may lie between `NonUniform` and the index that it is meant for.
const MAX_COPIES: usize = 8;

/// Whether the whole subgroup reads or writes one block of memory, each thread its own part.
#[rustfmt::skip]
fn is_block_access(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL
        | SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL
        | SubgroupImageMediaBlockReadINTEL | SubgroupImageMediaBlockWriteINTEL
    )
}

/// The positions of the operands that describe an operation of a whole group.
fn uniform_words(raw: Raw<'_>) -> Range<usize> {
    use Op::*;
    match raw.op() {
        // The addresses, the number of elements and the stride.
        Some(GroupAsyncCopy) => 4..8,
        Some(UntypedGroupAsyncCopyKHR) => 4..9,
        Some(GroupWaitEvents) => 2..3,
        // The pipe, and a number of packets or a reservation.
        Some(GroupReserveReadPipePackets | GroupReserveWritePipePackets) => 4..6,
        Some(GroupCommitReadPipe | GroupCommitWritePipe) => 2..4,
        Some(GroupBroadcast) => 5..6,
        Some(SubgroupBlockReadINTEL) => 3..4,
        Some(SubgroupBlockWriteINTEL) => 1..2,
        _ => 0..0,
    }
}

/// Whether it asks for the footprint of a sample that is given neither a level nor gradients.
fn is_implicit_footprint(raw: Raw<'_>) -> bool {
    let explicit = ImageOperands::LOD | ImageOperands::GRAD;
    raw.is(Op::ImageSampleFootprintNV) && raw.word(7) & explicit.bits() == 0
}

impl Body<'_> {
    pub(super) fn find_demands(&self) -> Vec<(Inst, Demand)> {
        let module = self.module;
        let mut demands = Vec::new();
        // The pointers and handles that something with `NonUniform` is made from.
        let mut excused = FxHashSet::default();
        for inst in self.listed().rev() {
            let raw = self.raw(inst);
            let effect = module.effect(raw);
            let scope = || barrier_scope(module.constant(raw.word(module.syntax(raw).start)));
            let barrier = match effect {
                // Vulkan and OpenGL wait only for the active threads of a subgroup.
                Effect::Barrier => scope().filter(|&it| it > Scope::Subgroup || module.is_opencl),
                Effect::Group(group) if group.needs_all() => scope(),
                _ if raw.is(Op::EmitMeshTasksEXT) || raw.is(Op::SetMeshOutputsEXT) => {
                    Some(Scope::Workgroup)
                }
                _ if raw.is(Op::ControlBarrierArriveINTEL)
                    || raw.is(Op::ControlBarrierWaitINTEL) =>
                {
                    scope()
                }
                _ if raw.op().is_some_and(is_block_access) => Some(Scope::Subgroup),
                _ => None,
            };
            if let Some(scope) = barrier {
                let ids = uniform_words(raw).rev().map(|position| raw.word(position));
                let values = ids.filter(|&id| module.constant(id).is_none());
                let values = values.filter_map(|id| self.value_of(id));
                demands.extend(values.map(|it| (inst, Demand::UniformArgument(it, scope))));
                demands.push((inst, Demand::Barrier(scope)));
            }
            let id = raw.word(2);
            let is_excused = || self.is_non_uniform(id) || excused.contains(&id);
            match effect {
                _ if self.function.stages.has_derivatives
                    && (effect == Effect::Derivative || is_implicit_footprint(raw)) =>
                {
                    demands.push((inst, Demand::Derivative));
                }
                Effect::Call if self.calls_import(raw) => demands.push((inst, Demand::Unknown)),
                Effect::Chain { steps } if !is_excused() => {
                    let indices = self.descriptor_indices(raw, steps).iter().rev();
                    let indices = indices.filter(|&&it| !self.is_marked_index(it));
                    let indices = indices.filter_map(|&it| self.value_of(it));
                    demands.extend(indices.map(|it| (inst, Demand::UniformIndex(it))));
                }
                Effect::Chain { .. } | Effect::Handle | Effect::Load | Effect::Cast
                    if is_excused() =>
                {
                    let shape = module.type_of(raw.word(1)).shape;
                    if effect != Effect::Cast
                        || matches!(shape, Shape::Pointer { .. } | Shape::Handle { .. })
                    {
                        excused.insert(raw.word(3));
                        excused.extend(raw.is(Op::SampledImage).then(|| raw.word(4)));
                    }
                }
                _ => {}
            }
        }
        demands.reverse();
        demands
    }

    fn calls_import(&self, call: Raw<'_>) -> bool {
        let callee = self.module.callee(call);
        callee.is_ok_and(|it| self.module.functions[it as usize].num_blocks == 0)
    }

    fn is_non_uniform(&self, id: u32) -> bool {
        (self.module.def(id)).is_some_and(|def| def.decorations.flags.has(Flags::NON_UNIFORM))
    }

    /// Whether `index` is a constant, or has `NonUniform`.
    fn is_marked_index(&self, index: u32) -> bool {
        let original = |&id: &u32| {
            let raw = self.module.definition(id)?;
            let converts = raw.is(Op::UConvert) || raw.is(Op::SConvert);
            (converts || self.module.effect(raw) == Effect::Cast).then(|| raw.word(3))
        };
        let mut copies = std::iter::successors(Some(index), original).take(1 + MAX_COPIES);
        self.module.constant(index).is_some() || copies.any(|id| self.is_non_uniform(id))
    }

    /// The indices of an access chain that pick from an array of descriptors.
    fn descriptor_indices<'a>(&self, chain: Raw<'a>, steps: bool) -> &'a [u32] {
        use rspirv::spirv::StorageClass::{StorageBuffer, Uniform, UniformConstant};
        let module = self.module;
        let pointer = module.type_of(chain.word(3));
        let target = module.target(pointer);
        let holds_descriptors = target.is_descriptor
            && matches!(
                pointer.class(),
                Some(UniformConstant | Uniform | StorageBuffer)
            );
        let indices = chain.words_from(4 + usize::from(steps));
        let elements = std::iter::successors(module.element(target), |it| module.element(it));
        let count = if holds_descriptors { indices.len() } else { 0 };
        &indices[..elements.take(count).count()]
    }
}
