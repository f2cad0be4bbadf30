//! The intrinsics and built-ins that involve other threads.
//!
//! `cargo xtask convergent` fails if an intrinsic that LLVM marks convergent is missing here.

use wavelens_core::Scope::{Dispatch, Subgroup, Workgroup};

use super::Operation::{
    self, BlockBarrier, ClusterBarrier, Collective, CtaBarrier, Derivative, Exit, Free, Kill,
    NamedBarrier, Shuffle, SplitBarrier, TeamBarrier, Uniform, Vote, Warpgroup, WholeWarp,
};
use crate::intrinsics::Table;

const fn cta(is_aligned: bool, has_count: bool) -> Operation {
    CtaBarrier {
        is_aligned,
        has_count,
    }
}

const fn cluster(is_aligned: bool) -> Operation {
    ClusterBarrier { is_aligned }
}

/// `llvm.nvvm.*`, by the PTX ISA's description of each instruction. Any other name with `.aligned`
/// needs the whole warp.
pub(super) const NVVM: Table<Operation> = &[
    (
        BlockBarrier,
        "barrier0 barrier0.and barrier0.or barrier0.popc",
    ),
    (
        cta(true, false),
        "bar.sync barrier.n barrier.cta.sync.aligned.all barrier.cta.red.and.aligned.all
         barrier.cta.red.or.aligned.all barrier.cta.red.popc.aligned.all",
    ),
    (
        cta(false, false),
        "barrier.sync barrier.cta.sync.all barrier.cta.red.and.all barrier.cta.red.or.all
         barrier.cta.red.popc.all",
    ),
    (
        cta(true, true),
        "barrier barrier.cta.arrive.aligned.count barrier.cta.sync.aligned.count
         barrier.cta.red.and.aligned.count barrier.cta.red.or.aligned.count
         barrier.cta.red.popc.aligned.count",
    ),
    (
        cta(false, true),
        "barrier.sync.cnt barrier.cta.arrive.count barrier.cta.sync.count barrier.cta.red.and.count
         barrier.cta.red.or.count barrier.cta.red.popc.count",
    ),
    (
        cluster(true),
        "barrier.cluster.arrive.aligned barrier.cluster.arrive.relaxed.aligned
         barrier.cluster.wait.aligned",
    ),
    (
        cluster(false),
        "barrier.cluster.arrive barrier.cluster.arrive.relaxed barrier.cluster.wait",
    ),
    // CUDA's guide lets exited lanes off for `__syncwarp`, as PTX does for the others.
    (
        Vote { mask: 0 },
        "bar.warp.sync elect.sync match.all.sync.* match.any.sync.* vote.all.sync vote.any.sync
         vote.ballot.sync vote.uni.sync",
    ),
    (Vote { mask: 1 }, "redux.sync.*"),
    (Shuffle { mask: 0 }, "shfl.sync.*"),
    (
        WholeWarp(&[]),
        "ldmatrix.* mma.* movmatrix.* stmatrix.* tcgen05.relinq.* tcgen05.wait.* wmma.*",
    ),
    // The address in tensor memory, and the number of columns.
    (WholeWarp(&[0]), "tcgen05.ld.* tcgen05.st.*"),
    (WholeWarp(&[1]), "tcgen05.alloc.* tcgen05.dealloc.*"),
    (Warpgroup, "setmaxnreg.* wgmma.*"),
    (Exit, "exit"),
    (
        Free("It acts on whichever lanes are active."),
        "activemask shfl.bfly.* shfl.down.* shfl.idx.* shfl.up.* vote.all vote.any vote.ballot vote.uni",
    ),
    (
        Free("One thread issues it, and nobody waits at it for another."),
        "cp.async.* nanosleep pm.event.mask tcgen05.commit.* tcgen05.cp.* tcgen05.mma.* tcgen05.shift.*",
    ),
    (
        Free("It counts arrivals in memory, by any threads at any instruction."),
        "mbarrier.*",
    ),
];

/// `llvm.amdgcn.*`, by AMD's ISA manuals and the comments in LLVM's `IntrinsicsAMDGPU.td`. Samples
/// take derivatives unless their names give a level or gradients.
pub(super) const AMDGCN: Table<Operation> = &[
    (BlockBarrier, "s.barrier"),
    (
        SplitBarrier,
        "s.barrier.signal s.barrier.signal.isfirst s.barrier.wait",
    ),
    (NamedBarrier, "s.barrier.signal.var"),
    (cluster(true), "s.cluster.barrier"),
    // Each lane holds a part of the data, so all must be active.
    (
        WholeWarp(&[]),
        "cooperative.atomic.* ds.load.tr4.* ds.load.tr6.* ds.load.tr8.* ds.load.tr16.* ds.read.tr4.*
         ds.read.tr6.* ds.read.tr8.* ds.read.tr16.* global.load.tr.* global.load.tr4.*
         global.load.tr6.* mfma.* smfmac.* swmmac.* wmma.*",
    ),
    // These operands are read from scalar registers.
    (Uniform(&[0]), "inverse.ballot s.bitreplicate s.quadmask s.wqm"),
    (Uniform(&[1]), "readlane"),
    (Uniform(&[0, 1]), "writelane"),
    (Uniform(&[2, 3]), "permlane16 permlanex16"),
    (Derivative, "image.getlod.*"),
    (Exit, "endpgm"),
    (Kill, "kill"),
    (
        Free("It acts on whichever lanes are active."),
        "ballot cvt.scale.* ds.append ds.bpermute ds.bpermute.fi.b32 ds.consume ds.permute ds.swizzle
         fcmp icmp mov.dpp mov.dpp8 permlane.* permlane16.swap permlane16.var permlane32.swap
         permlane64 permlanex16.var readfirstlane update.dpp wave.reduce.* wave.shuffle wqm.vote",
    ),
    (
        Free("It sets which lanes are active by itself."),
        "call.whole.wave cs.chain init.exec init.exec.from.input init.whole.wave set.inactive
         set.inactive.chain.arg strict.wqm strict.wwm unreachable wwm",
    ),
    (
        Free("It only restricts the compiler's scheduling."),
        "iglp.opt sched.barrier sched.group.barrier wave.barrier",
    ),
    (
        Free("It accesses memory for the lanes that run it, and waits for no others."),
        "cluster.load.* flat.load.monitor.* global.load.monitor.* tensor.load.* tensor.store.*",
    ),
    (
        Free("It sets up or asks about a barrier once for its wave, and waits for no other."),
        "s.barrier.init s.barrier.join s.barrier.leave s.get.barrier.state s.get.named.barrier.state
         s.wakeup.barrier",
    ),
    (
        Free("It counts arrivals in memory, by any threads at any instruction."),
        "ds.atomic.async.barrier.* ds.atomic.barrier.* ds.gws.*",
    ),
];

/// `llvm.r600.*`
pub(super) const R600: Table<Operation> = &[(BlockBarrier, "group.barrier")];

/// OpenCL C, by the names in the source. `name*` stands for every name that starts so.
pub(super) const OPENCL: Table<Operation> = &[
    (
        Collective(Workgroup, &[]),
        "work_group_all work_group_any work_group_reduce_* work_group_scan_*",
    ),
    (
        Collective(Workgroup, &[0]),
        "async_work_group_copy_fence barrier wait_group_events",
    ),
    (Collective(Workgroup, &[0, 1]), "work_group_barrier"),
    (
        Collective(Workgroup, &[0, 1, 2, 3]),
        "async_work_group_copy",
    ),
    (
        Collective(Workgroup, &[0, 1, 2, 3, 4]),
        "async_work_group_strided_copy",
    ),
    (
        Collective(Workgroup, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
        "async_work_group_copy_2D2D",
    ),
    (
        Collective(Workgroup, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]),
        "async_work_group_copy_3D3D",
    ),
    (Collective(Workgroup, &[1, 2, 3]), "work_group_broadcast"),
    (
        Collective(Subgroup, &[]),
        "sub_group_all sub_group_any sub_group_reduce_* sub_group_scan_*",
    ),
    (
        Collective(Subgroup, &[0]),
        "intel_sub_group_block_read* intel_sub_group_block_write* sub_group_barrier",
    ),
    (Collective(Subgroup, &[1]), "sub_group_broadcast"),
    (Uniform(&[0]), "sub_group_inverse_ballot"),
    (
        Uniform(&[1]),
        "sub_group_clustered_rotate sub_group_non_uniform_broadcast sub_group_rotate",
    ),
];

/// By their symbols.
pub(super) const SYMBOLS: Table<Operation> = &[
    // What clang makes of OpenCL's pipes: the pipe, and a number of packets or a reservation.
    (
        Collective(Workgroup, &[0, 1]),
        "__work_group_commit_* __work_group_reserve_*",
    ),
    (
        Collective(Subgroup, &[0, 1]),
        "__sub_group_commit_* __sub_group_reserve_*",
    ),
    // OpenMP wants every thread of a team at a barrier or a reduction, or none.
    (
        Collective(Workgroup, &[]),
        "__kmpc_aligned_barrier __kmpc_barrier __kmpc_barrier_simple_spmd __kmpc_cancel_barrier
         __kmpc_nvptx_parallel_reduce_nowait_v2 ompx_sync_block ompx_sync_block_acq_rel",
    ),
    // Its device runtime makes these of a barrier that is not aligned, and of `__syncwarp`.
    (
        TeamBarrier,
        "__kmpc_barrier_simple_generic ompx_sync_block_divergent",
    ),
    (Vote { mask: 0 }, "__kmpc_syncwarp"),
    (BlockBarrier, "__ockl_wgred_*"),
    // Cooperative groups, in CUDA's device runtime, ROCm's ockl and our built-in headers.
    (
        Collective(Dispatch, &[]),
        "cudaCGSynchronize cudaCGSynchronizeGrid __ockl_grid_sync __ockl_multi_grid_sync
         __wl_sync_grid",
    ),
    // AMDGPU's instructions take no mask, so our built-in headers pass HIP's to these.
    (Vote { mask: 0 }, "__wl_vote_mask"),
    (Shuffle { mask: 0 }, "__wl_shuffle_mask"),
];

/// HIP's functions with a mask, by the names in the source. ROCm's headers define them by
/// instructions that take none. Without its mask, `__syncwarp` names every lane.
pub(super) const HIP: Table<Operation> = &[
    (
        Vote { mask: 0 },
        "__all_sync __any_sync __ballot_sync __match_all_sync __match_any_sync __reduce_add_sync
         __reduce_and_sync __reduce_max_sync __reduce_min_sync __reduce_or_sync __reduce_xor_sync
         __syncwarp",
    ),
    (
        Shuffle { mask: 0 },
        "__shfl_down_sync __shfl_sync __shfl_up_sync __shfl_xor_sync",
    ),
];
