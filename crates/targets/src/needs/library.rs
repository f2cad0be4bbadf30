//! The functions of the vendors' libraries, which a module declares and does not define.
//!
//! Clang marks every device function `convergent`, so only its name can tell that one holds no
//! barrier.

use std::sync::LazyLock;

use wavelens_core::text::unmangled;

use super::Operation;
use crate::effects::{Names, look_up_builtin};

/// Whether a function is known. `name*` stands for every name that starts so, and the first prefix
/// that matches counts.
const SYMBOLS: &[(bool, &str)] = &[
    // These parts of ROCm's ockl wait for threads that their arguments name.
    (false, "__ockl_barrier* __ockl_grid_bar_* __ockl_gws_*"),
    // LLVM's intrinsics, CUDA's libdevice and ROCm's device libraries.
    (
        true,
        "llvm.* __atomic_work_item_fence __llvm_fence_* __nv_* __nvvm_* __ockl_* __ocml_*",
    ),
    // CUDA's device runtime, by cuda_device_runtime_api.h.
    (
        true,
        "__cudaCDP2* cudaCGGet* cudaDeviceGet* cudaDeviceSynchronize cudaEvent* cudaFree
         cudaFuncGetAttributes cudaGetDevice* cudaGetError* cudaGetLastError cudaGetParameterBuffer*
         cudaGraph* cudaLaunchDevice* cudaMalloc cudaMemcpy* cudaMemset* cudaOccupancy*
         cudaPeekAtLastError cudaRuntimeGetVersion cudaStream*",
    ),
    // What the C and C++ libraries offer on a device, with `new` and `delete`.
    (
        true,
        "__assert_fail __assertfail __cxa_deleted_virtual __cxa_pure_virtual _ZdaPv* _ZdlPv* _Zna*
         _Znw* abort free malloc memcmp memcpy memmove memset",
    ),
    // What OpenMP's device runtime does without a barrier.
    (
        true,
        "__kmpc_alloc_shared __kmpc_distribute_static_* __kmpc_for_static_* __kmpc_free_shared
         __kmpc_critical __kmpc_end_critical __kmpc_end_masked __kmpc_end_master __kmpc_end_single
         __kmpc_flush __kmpc_get_* __kmpc_global_thread_num __kmpc_is_spmd_exec_mode __kmpc_masked
         __kmpc_master __kmpc_single __kmpc_warp_active_thread_mask omp_get_* omp_in_parallel",
    ),
    // What clang makes of OpenCL's address space casts, pipes and device-side launches.
    (
        true,
        "__commit_read_pipe __commit_write_pipe __enqueue_kernel_* __get_kernel_* __get_pipe_*
         __read_pipe_* __reserve_read_pipe __reserve_write_pipe __to_global __to_local __to_private
         __write_pipe_*",
    ),
];

/// The built-ins of OpenCL C and its extensions that have no effect of their own in our tables, by
/// their names in the source.
const OPENCL: &[(bool, &str)] = &[(
    true,
    "amd_bfe amd_bfm amd_bitalign amd_bytealign amd_lerp amd_max3 amd_median3 amd_min3 amd_mqsad
     amd_msad amd_pack amd_qsad amd_sad* amd_unpack* arm_dot* atom_* atomic_* capture_event_profiling_info
     create_user_event dot_4x8packed_* dot_acc_sat* enqueue_marker get_default_queue get_fence
     get_global_linear_id get_image_num_* get_local_linear_id get_sub_group_* is_valid_event
     is_valid_reserve_id ndrange_* release_event retain_event set_user_event_status
     sub_group_ballot_* sub_group_clustered_* sub_group_elect sub_group_inverse_ballot
     sub_group_non_uniform_* vload_half* vloada_half*",
)];

/// Whether the function called `symbol`, which the module does not define, is an intrinsic or a part
/// of a vendor's library. If such a one is no [`Operation`], it waits for no thread.
pub fn is_known(symbol: &str) -> bool {
    static BY_SYMBOL: LazyLock<Names<bool>> = LazyLock::new(|| Names::new(&[SYMBOLS]));
    static BY_NAME: LazyLock<Names<bool>> = LazyLock::new(|| Names::new(&[OPENCL]));
    let by_name = || BY_NAME.find(unmangled(symbol)?);
    let listed = BY_SYMBOL.find(symbol).or_else(by_name);
    Operation::of(symbol).is_some() || listed.unwrap_or_else(|| look_up_builtin(symbol).is_some())
}

#[test]
fn a_users_function_is_not_known() {
    let known = [
        "__nv_expf",
        "__ocml_sin_f32",
        "vprintf",
        "_Z3sinf",
        "_Znwm",
        "_Z22get_sub_group_local_idv",
    ];
    known.iter().for_each(|it| assert!(is_known(it), "{it}"));
    let unknown = [
        "_Z9block_sumf",
        "_Z3sinPf",
        "mallocate",
        "__ockl_gws_barrier",
    ];
    unknown.iter().for_each(|it| assert!(!is_known(it), "{it}"));
}
