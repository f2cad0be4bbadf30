//! The built-in functions of OpenCL C, and those of the CUDA and ROCm device libraries.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavelens_core::Scope::{Dispatch, Subgroup, Workgroup};
use wavelens_core::text::split_name;

use super::Effect::{
    self, Atomic, Barrier, DispatchBarrier, Exchange, Follows, GroupCopy, Id, ImageLoad, Load,
    NoWait, Picked, Pure, Shared, Waits,
};
use super::Lanes;
use super::signatures::has_overload;

/// Rows of names. `name*` stands for every name that starts so.
type Table<T = Effect> = &'static [(T, &'static str)];

/// Known by these names in OpenCL, and after `__ockl_` in ROCm.
const WORK_ITEMS: Table = &[
    (Id(None), "get_global_id get_local_id"),
    (
        Pure(Dispatch),
        "get_enqueued_local_size get_enqueued_num_sub_groups get_global_offset get_global_size
         get_max_sub_group_size get_num_groups get_work_dim",
    ),
    // The last work-group along an axis can be smaller, and so can the last subgroup of a group.
    (
        Pure(Workgroup),
        "get_group_id get_local_size get_num_sub_groups",
    ),
    (Pure(Subgroup), "get_sub_group_id get_sub_group_size"),
];

/// Known by these names in OpenCL, and after `__nv_` in CUDA's libdevice.
const MATHS: Table = &[
    (
        Pure(Dispatch),
        "abs acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt ceil clz
         copysign cos cosh cospi erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod
         hadd hypot ilogb isfinite isinf isnan ldexp lgamma log log10 log1p log2 logb max min
         mul24 nextafter pow remainder rhadd rint round rsqrt signbit sin sinh sinpi sqrt tan tanh
         tanpi tgamma trunc",
    ),
    // These only write through their pointers.
    (Follows(Dispatch), "frexp modf remquo sincos"),
];

const OPENCL: Table = &[
    (
        Pure(Dispatch),
        "abs_diff add_sat all any bit_reverse bitfield_extract_signed bitfield_extract_unsigned
         bitfield_insert bitselect clamp cross ctz degrees distance dot fast_distance fast_length
         fast_normalize isequal isgreater isgreaterequal isless islessequal islessgreater isnormal
         isnotequal isordered isunordered length mad mad24 mad_hi mad_sat maxmag minmag mix mul_hi
         nan normalize popcount pown powr radians rootn rotate select shuffle shuffle2 sign
         smoothstep step sub_sat upsample",
    ),
    (
        Pure(Dispatch),
        "half_cos half_divide half_exp half_exp10 half_exp2 half_log half_log10 half_log2
         half_powr half_recip half_rsqrt half_sin half_sqrt half_tan native_cos native_divide
         native_exp native_exp10 native_exp2 native_log native_log10 native_log2 native_powr
         native_recip native_rsqrt native_sin native_sqrt native_tan",
    ),
    (
        Follows(Dispatch),
        "fract get_image_array_size get_image_channel_data_type get_image_channel_order
         get_image_depth get_image_dim get_image_height get_image_width lgamma_r read_imagef
         read_imageh read_imagei read_imageui",
    ),
    (
        Load,
        "vload2 vload3 vload4 vload8 vload16 vload_half vload_half2 vload_half3 vload_half4
         vload_half8 vload_half16 vloada_half2 vloada_half3 vloada_half4 vloada_half8
         vloada_half16",
    ),
    (
        Shared(Subgroup),
        "sub_group_ballot sub_group_non_uniform_all_equal sub_group_non_uniform_reduce_*
         sub_group_reduce_add",
    ),
    (
        Picked(Subgroup),
        "sub_group_all sub_group_any sub_group_broadcast_first sub_group_non_uniform_all
         sub_group_non_uniform_any sub_group_reduce_max sub_group_reduce_min",
    ),
    (
        Exchange(Lanes::Shuffle),
        "sub_group_broadcast sub_group_non_uniform_broadcast sub_group_shuffle",
    ),
    (
        Exchange(Lanes::RelativeShuffle),
        "sub_group_shuffle_down sub_group_shuffle_up sub_group_shuffle_xor",
    ),
    (
        NoWait,
        "mem_fence prefetch read_mem_fence vstore2 vstore3 vstore4 vstore8 vstore16 vstore_half*
         vstorea_half* write_imagef write_imageh write_imagei write_imageui write_mem_fence",
    ),
    // Whether a reservation is valid goes by its bits. The count masks a ballot by the subgroup's size.
    (Pure(Dispatch), "is_valid_reserve_id"),
    (Pure(Subgroup), "sub_group_ballot_bit_count"),
    (Barrier, "barrier work_group_barrier"),
    (
        GroupCopy,
        "async_work_group_copy async_work_group_copy_2D2D async_work_group_copy_3D3D
         async_work_group_strided_copy",
    ),
    (Shared(Workgroup), "work_group_reduce_add"),
    (
        Picked(Workgroup),
        "work_group_all work_group_any work_group_broadcast work_group_reduce_max
         work_group_reduce_min",
    ),
];

/// After `atomic_` or `atom_`, and before `_explicit`.
const ATOMICS: Table = &[
    (
        Atomic,
        "add and cmpxchg dec exchange fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub
         fetch_xor flag_test_and_set inc load max min or sub xchg xor",
    ),
    // What they read comes back through a pointer too.
    (Waits, "compare_exchange_strong compare_exchange_weak"),
    (NoWait, "flag_clear init store work_item_fence"),
];

/// After `__nv_`, and before an `f` or a rounding mode.
const LIBDEVICE: Table = &[
    (
        Pure(Dispatch),
        "brev brevll byte_perm clzll cyl_bessel_i0 cyl_bessel_i1 dadd ddiv dmul double2*
         double_as_longlong drcp dsqrt dsub erfcinv erfcx erfinv fadd fast_cos fast_exp fast_exp10
         fast_fdivide fast_log fast_log10 fast_log2 fast_pow fast_sin fast_tan fdiv ffs ffsll
         finite float2* float_as_int float_as_uint fmul frcp frsqrt fsqrt fsub half2float
         hiloint2double int2* int_as_float isfinited isinfd isnand j0 j1 jn ll2* llabs llmax llmin
         llrint llround longlong_as_double mul64hi mulhi nearbyint norm3d norm4d normcdf
         normcdfinv popc popcll powi rcbrt rhypot rnorm3d rnorm4d sad saturate scalbn signbitd
         uhadd uint2* uint_as_float ull2* ullmax ullmin umax umin umul24 umul64hi umulhi urhadd
         usad y0 y1 yn",
    ),
    (Follows(Dispatch), "fast_sincos sincospi"),
];

/// After `__ockl_`.
const OCKL: Table = &[
    (
        Pure(Dispatch),
        "add_sat_* bfe_* bfm_* bfrev_* clz_* ctz_* fdot2 mul24_* mul_hi_* popcount_* sdot2 sdot4
         sdot8 sub_sat_* udot2 udot4 udot8",
    ),
    (Shared(Subgroup), "wfall_* wfany_* wfred_* wfsame_*"),
    (Shared(Workgroup), "wgred_*"),
    (DispatchBarrier, "grid_sync multi_grid_sync"),
];

/// By their symbols.
const OTHERS: Table = &[
    (Pure(Dispatch), "__translate_sampler_initializer"),
    (Follows(Dispatch), "__nvvm_reflect"),
    (NoWait, "printf vprintf __printf_alloc"),
    // A reservation in an OpenCL pipe is made once for the group.
    (Follows(Workgroup), "__work_group_reserve_*"),
    (Follows(Subgroup), "__sub_group_reserve_*"),
    // OpenMP runs a team as a workgroup.
    (Follows(Dispatch), "omp_get_num_teams"),
    (Follows(Workgroup), "omp_get_num_threads omp_get_team_num"),
    (
        Barrier,
        "__kmpc_aligned_barrier __kmpc_barrier __kmpc_barrier_simple_spmd",
    ),
    (
        Follows(Workgroup),
        "__kmpc_get_hardware_num_threads_in_block __kmpc_get_warp_size",
    ),
    (
        NoWait,
        "__kmpc_alloc_shared __kmpc_distribute_static_* __kmpc_for_static_* __kmpc_free_shared
         __kmpc_get_hardware_thread_id_in_block __kmpc_global_thread_num omp_get_thread_num",
    ),
    // Our built-in headers declare these.
    (DispatchBarrier, "__wl_sync_grid"),
    (NoWait, "__wl_shuffle_mask __wl_vote_mask"),
];

pub(crate) struct Names<T = Effect> {
    whole: FxHashMap<&'static str, T>,
    prefixes: Vec<(&'static str, T)>,
}

impl<T: Copy> Names<T> {
    pub fn new(tables: &[Table<T>]) -> Self {
        let (mut whole, mut prefixes) = (FxHashMap::default(), Vec::new());
        for &(entry, row) in tables.iter().copied().flatten() {
            for name in row.split_ascii_whitespace() {
                match name.strip_suffix('*') {
                    Some(prefix) => prefixes.push((prefix, entry)),
                    None => drop(whole.insert(name, entry)),
                }
            }
        }
        Self { whole, prefixes }
    }

    pub fn find(&self, name: &str) -> Option<T> {
        let mut prefixes = self.prefixes.iter();
        let by_prefix = || Some(prefixes.find(|(prefix, _)| name.starts_with(prefix))?.1);
        self.whole.get(name).copied().or_else(by_prefix)
    }
}

pub(crate) fn look_up(name: &str) -> Option<Effect> {
    static IN_OPENCL: LazyLock<Names> = LazyLock::new(|| Names::new(&[WORK_ITEMS, MATHS, OPENCL]));
    static ATOMIC: LazyLock<Names> = LazyLock::new(|| Names::new(&[ATOMICS]));
    static IN_CUDA: LazyLock<Names> = LazyLock::new(|| Names::new(&[MATHS, LIBDEVICE]));
    static IN_OCKL: LazyLock<Names> = LazyLock::new(|| Names::new(&[WORK_ITEMS, OCKL]));
    static OTHER: LazyLock<Names> = LazyLock::new(|| Names::new(&[OTHERS]));

    if let Some(mangled) = name.strip_prefix("_Z") {
        let (name, parameters) = split_name(mangled)?;
        let operation = ["atomic_", "atom_"]
            .iter()
            .find_map(|it| name.strip_prefix(it));
        let effect = match operation {
            Some(it) => ATOMIC.find(it.strip_suffix("_explicit").unwrap_or(it))?,
            None if is_conversion(name) => Pure(Dispatch),
            // Only an image that is `read_write` can change while the kernel runs.
            None if name.starts_with("read_image") && parameters.contains("_rw") => {
                IN_OPENCL.find(name).map(|_| ImageLoad)?
            }
            None => IN_OPENCL.find(name)?,
        };
        has_overload(name, parameters).then_some(effect)
    } else if let Some(name) = name.strip_prefix("__nv_") {
        let mut roundings = ["_rn", "_rz", "_rd", "_ru"].into_iter();
        let name = roundings
            .find_map(|it| name.strip_suffix(it))
            .unwrap_or(name);
        IN_CUDA
            .find(name)
            .or_else(|| IN_CUDA.find(name.strip_suffix('f')?))
    } else if let Some(name) = name.strip_prefix("__ockl_") {
        IN_OCKL.find(name)
    } else if let Some(name) = name.strip_prefix("__ocml_") {
        // That library holds nothing but maths, and its pointers are for second results.
        let writers = ["fract_", "frexp_", "lgamma_r_", "modf_", "remquo", "sincos"];
        Some(match writers.iter().any(|it| name.starts_with(it)) {
            true => Follows(Dispatch),
            false => Pure(Dispatch),
        })
    } else {
        OTHER.find(name)
    }
}

/// Whether `name` is like `convert_int4_sat_rte`.
fn is_conversion(name: &str) -> bool {
    const TYPES: &str = "char uchar short ushort int uint long ulong half float double";
    let mut parts = name.split('_');
    let is_type = |part: &str| {
        let element = part.trim_end_matches(|it: char| it.is_ascii_digit());
        TYPES.split(' ').any(|ty| ty == element)
    };
    parts.next() == Some("convert")
        && parts.next().is_some_and(is_type)
        && parts.all(|part| matches!(part, "sat" | "rte" | "rtz" | "rtp" | "rtn"))
}
