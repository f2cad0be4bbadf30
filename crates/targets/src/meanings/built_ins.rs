//! The integers that say where a thread lies in its launch.

use std::sync::LazyLock;

use wavelens_core::BuiltIn::{
    self, AlongAnyAxis, GlobalId, GroupId, GroupSize, Lane, LanesBelow, LocalId, LocalIndex,
    NumGroups, SubgroupId, SubgroupSize,
};

use crate::effects::Names;
use crate::{Arch, Subtarget};

#[derive(Clone, Copy)]
enum Entry {
    /// It has an axis: the last part of an intrinsic's name, or a function's argument.
    Along(fn(usize) -> BuiltIn),
    /// The size of a whole group along an axis.
    WholeSize,
    /// It says nothing about subgroups.
    OfGroup(BuiltIn),
    /// It depends on how many lanes a subgroup has.
    OfSubgroup(BuiltIn),
}

use Entry::{Along, OfGroup, OfSubgroup, WholeSize};

type Table = &'static [(Entry, &'static str)];

/// After `llvm.nvvm.`. From the PTX ISA, "Special Registers". `%warpid` is not the warp's place in
/// its group: it may change while the warp runs.
const NVVM: Table = &[
    (Along(LocalId), "read.ptx.sreg.tid"),
    (Along(GroupSize), "read.ptx.sreg.ntid"),
    (Along(GroupId), "read.ptx.sreg.ctaid"),
    (Along(NumGroups), "read.ptx.sreg.nctaid"),
    (OfSubgroup(Lane), "read.ptx.sreg.laneid"),
    // The second is how inline asm spells it.
    (
        OfSubgroup(LanesBelow),
        "read.ptx.sreg.lanemask.lt read.ptx.sreg.lanemask_lt",
    ),
    (OfSubgroup(SubgroupSize), "read.ptx.sreg.warpsize"),
];

/// After `llvm.amdgcn.` or `llvm.r600.`. From LLVM's `IntrinsicsAMDGPU.td`.
const AMDGPU: Table = &[
    (Along(LocalId), "workitem.id read.tidig"),
    (Along(GroupId), "workgroup.id read.tgid"),
    (OfSubgroup(SubgroupSize), "wavefrontsize"),
    (OfSubgroup(SubgroupId), "wave.id"),
];

/// From OpenCL C, "Work-Item Functions", and their namesakes in ROCm's OCKL. Neither of OpenCL's
/// sizes of a subgroup is that of a whole one: both can be less in a small group.
const LIBRARIES: Table = &[
    (Along(LocalId), "_Z12get_local_idj __ockl_get_local_id"),
    (Along(GlobalId), "_Z13get_global_idj __ockl_get_global_id"),
    (Along(GroupId), "_Z12get_group_idj __ockl_get_group_id"),
    (
        Along(GroupSize),
        "_Z14get_local_sizej __ockl_get_local_size",
    ),
    (
        Along(NumGroups),
        "_Z14get_num_groupsj __ockl_get_num_groups",
    ),
    (
        WholeSize,
        "_Z23get_enqueued_local_sizej __ockl_get_enqueued_local_size",
    ),
    (
        OfGroup(LocalIndex),
        "_Z19get_local_linear_idv __ockl_get_local_linear_id",
    ),
    (
        OfSubgroup(Lane),
        "_Z22get_sub_group_local_idv __ockl_lane_u32",
    ),
    (OfSubgroup(SubgroupId), "_Z16get_sub_group_idv"),
];

/// Three fields in a row, one for each axis: where the first starts, and the bytes of each.
type Fields = &'static [(fn(usize) -> BuiltIn, i64, u32)];

/// Both are from LLVM's `AMDGPULowerKernelAttributes.cpp`. They count whole groups only.
const DISPATCH_PACKET: Fields = &[(GroupSize, 4, 2)];
const IMPLICIT_ARGUMENTS: Fields = &[(NumGroups, 0, 4), (GroupSize, 12, 2)];

impl Subtarget {
    /// What a call of `symbol` gives. `axis` is its first argument, if that is a constant, and
    /// `are_groups_whole` says whether no group can be partial.
    pub fn built_in(
        self,
        symbol: &str,
        axis: Option<u64>,
        are_groups_whole: impl FnOnce() -> bool,
    ) -> Option<BuiltIn> {
        static NAMES: LazyLock<[Names<Entry>; 3]> =
            LazyLock::new(|| [NVVM, AMDGPU, LIBRARIES].map(|it| Names::new(&[it])));
        let [nvvm, amdgpu, libraries] = &*NAMES;
        let (entry, axis) = match self.own_intrinsic(symbol) {
            Some(name) => {
                let (stem, axis) = match name.as_bytes() {
                    [.., b'.', letter @ b'x'..=b'z'] => {
                        (&name[..name.len() - 2], Some(u64::from(letter - b'x')))
                    }
                    _ => (name, None),
                };
                let is_ptx = self.arch() == Arch::Nvptx;
                let entry = if is_ptx { nvvm } else { amdgpu }.find(stem)?;
                (matches!(entry, Along(_)) == axis.is_some()).then_some((entry, axis))?
            }
            None => (libraries.find(symbol)?, axis),
        };
        let along = |make: fn(usize) -> BuiltIn| match (axis, make(0)) {
            (Some(axis), _) => (axis < 3).then(|| make(axis as usize)),
            (None, LocalId(_) | GlobalId(_) | GroupSize(_)) => Some(AlongAnyAxis),
            (None, _) => None,
        };
        match entry {
            Along(make) => along(make),
            WholeSize => along(GroupSize).filter(|_| are_groups_whole()),
            OfGroup(built_in) => Some(built_in),
            OfSubgroup(built_in) => self.exact_wave_size().map(|_| built_in),
        }
    }

    /// What so many `bytes` hold at `offset` from the address that the intrinsic `base` gives, in a
    /// launch by HSA without partial groups. `code_object_version` gives a number such as 500.
    pub fn built_in_at(
        self,
        base: &str,
        offset: i64,
        bytes: u32,
        code_object_version: impl FnOnce() -> Option<u64>,
    ) -> Option<BuiltIn> {
        let fields = match self.own_intrinsic(base)? {
            "dispatch.ptr" => DISPATCH_PACKET,
            "implicitarg.ptr" if code_object_version()? >= 500 => IMPLICIT_ARGUMENTS,
            _ => return None,
        };
        fields.iter().find_map(|&(make, start, size)| {
            let axis = (0..3).position(|it| start + it * i64::from(size) == offset)?;
            (size == bytes).then(|| make(axis))
        })
    }
}
