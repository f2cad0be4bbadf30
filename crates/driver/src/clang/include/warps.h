// Barriers, votes and shuffles.
#pragma once
#pragma clang system_header

// A shuffle moves 32 bits, so a wider value takes two. `word` is the half to move.
#define __WL_SHUFFLE(name, parameters, move)                                                       \
  __WL_DEVICE int name parameters(int) { int word = value; return move; }                          \
  __WL_SHUFFLE_AS(name, parameters, move, uint) __WL_SHUFFLE_AS(name, parameters, move, float)     \
  __WL_SHUFFLE_WIDE(name, parameters, move, __wl_ll)                                               \
  __WL_SHUFFLE_WIDE(name, parameters, move, __wl_ull)                                              \
  __WL_SHUFFLE_WIDE(name, parameters, move, double)                                                \
  __WL_SHUFFLE_WIDE(name, parameters, move, __wl_long)                                             \
  __WL_SHUFFLE_WIDE(name, parameters, move, __wl_ulong)
#define __WL_SHUFFLE_AS(name, parameters, move, T)                                                 \
  __WL_DEVICE T name parameters(T) {                                                               \
    int word = __builtin_bit_cast(int, value);                                                     \
    return __builtin_bit_cast(T, (int)(move));                                                     \
  }
#define __WL_SHUFFLE_WIDE(name, parameters, move, T)                                               \
  __WL_DEVICE T name parameters(T) {                                                               \
    union { T whole; int half[2]; } bits = {value};                                                \
    { int word = bits.half[0]; bits.half[0] = move; }                                              \
    { int word = bits.half[1]; bits.half[1] = move; }                                              \
    return bits.whole;                                                                             \
  }
typedef long __wl_long;
typedef unsigned long __wl_ulong;
#define __WL_PLAIN(T) (T value, int lane, int width = warpSize)
#define __WL_MASKED(T) (__wl_mask mask, T value, int lane, int width = warpSize)

#ifdef __NVPTX__

typedef unsigned __wl_mask;

// `__syncthreads` is built into clang.
__WL_DEVICE int __syncthreads_and(int holds) { return __nvvm_bar0_and(holds); }
__WL_DEVICE int __syncthreads_or(int holds) { return __nvvm_bar0_or(holds); }
__WL_DEVICE int __syncthreads_count(int holds) { return __nvvm_bar0_popc(holds); }
__WL_DEVICE void __syncwarp(uint mask = 0xffffffff) { __nvvm_bar_warp_sync(mask); }
__WL_DEVICE uint __wl_lane() { return __nvvm_read_ptx_sreg_laneid(); }
__WL_DEVICE uint __activemask() {
#if __clang_major__ >= 19
  return __nvvm_activemask();
#else
  uint mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
#endif
}

__WL_DEVICE int __all_sync(uint mask, int holds) { return __nvvm_vote_all_sync(mask, holds); }
__WL_DEVICE int __any_sync(uint mask, int holds) { return __nvvm_vote_any_sync(mask, holds); }
__WL_DEVICE int __uni_sync(uint mask, int holds) { return __nvvm_vote_uni_sync(mask, holds); }
__WL_DEVICE uint __ballot_sync(uint mask, int holds) { return __nvvm_vote_ballot_sync(mask, holds); }
__WL_DEVICE int __all(int holds) { return __nvvm_vote_all(holds); }
__WL_DEVICE int __any(int holds) { return __nvvm_vote_any(holds); }
__WL_DEVICE uint __ballot(int holds) { return __nvvm_vote_ballot(holds); }

// The last operand holds the width, and the last lane that may be read.
#define __WL_SHFL(name, mode, last)                                                                \
  __WL_SHUFFLE(name##_sync, __WL_MASKED,                                                           \
               __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (32 - width) << 8 | last))          \
  __WL_SHUFFLE(name, __WL_PLAIN, __nvvm_shfl_##mode##_i32(word, lane, (32 - width) << 8 | last))
__WL_SHFL(__shfl, idx, 31) __WL_SHFL(__shfl_up, up, 0)
__WL_SHFL(__shfl_down, down, 31) __WL_SHFL(__shfl_xor, bfly, 31)

#if __CUDA_ARCH__ >= 700
#define __WL_MATCH(T, Bits, suffix)                                                                \
  __WL_DEVICE uint __match_any_sync(uint mask, T value) {                                          \
    return __nvvm_match_any_sync_##suffix(mask, __builtin_bit_cast(Bits, value));                  \
  }                                                                                                \
  __WL_DEVICE uint __match_all_sync(uint mask, T value, int *all) {                                \
    return __nvvm_match_all_sync_##suffix##p(mask, __builtin_bit_cast(Bits, value), all);          \
  }
__WL_MATCH(int, uint, i32) __WL_MATCH(uint, uint, i32) __WL_MATCH(float, uint, i32)
__WL_MATCH(__wl_ll, __wl_ull, i64) __WL_MATCH(__wl_ull, __wl_ull, i64)
__WL_MATCH(double, __wl_ull, i64)
#endif

#if __CUDA_ARCH__ >= 800
#define __WL_REDUCE(name, T, operation)                                                            \
  __WL_DEVICE T __reduce_##name##_sync(uint mask, T value) {                                       \
    return __nvvm_redux_sync_##operation(value, mask);                                             \
  }
__WL_REDUCE(add, int, add) __WL_REDUCE(min, int, min) __WL_REDUCE(max, int, max)
__WL_REDUCE(add, uint, add) __WL_REDUCE(min, uint, umin) __WL_REDUCE(max, uint, umax)
__WL_REDUCE(and, uint, and) __WL_REDUCE(or, uint, or) __WL_REDUCE(xor, uint, xor)
#endif

#else

typedef __wl_ull __wl_mask;

extern "C" {
__device__ int __ockl_wgred_and_i32(int), __ockl_wgred_or_i32(int), __ockl_wgred_add_i32(int);
// No instruction takes a mask, so these tell the analysis which lanes must come.
__device__ void __wl_vote_mask(__wl_mask), __wl_shuffle_mask(__wl_mask);
}
__WL_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
__WL_DEVICE int __syncthreads_and(int holds) { return __ockl_wgred_and_i32(!!holds); }
__WL_DEVICE int __syncthreads_or(int holds) { return __ockl_wgred_or_i32(!!holds); }
__WL_DEVICE int __syncthreads_count(int holds) { return __ockl_wgred_add_i32(!!holds); }
__WL_DEVICE void __syncwarp() { __wl_vote_mask(~0ull); }
__WL_DEVICE void __syncwarp(__wl_mask mask) { __wl_vote_mask(mask); }
__WL_DEVICE uint __wl_lane() {
  return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
}

// 33 is LLVM's number for "not equal".
__WL_DEVICE __wl_mask __ballot(int holds) { return __builtin_amdgcn_uicmp(holds, 0, 33); }
__WL_DEVICE __wl_mask __activemask() { return __ballot(1); }
__WL_DEVICE int __any(int holds) { return __ballot(holds) != 0; }
__WL_DEVICE int __all(int holds) { return __ballot(!holds) == 0; }
__WL_DEVICE __wl_mask __ballot_sync(__wl_mask mask, int holds) {
  return __wl_vote_mask(mask), __ballot(holds) & mask;
}
__WL_DEVICE int __any_sync(__wl_mask mask, int holds) { return __ballot_sync(mask, holds) != 0; }
__WL_DEVICE int __all_sync(__wl_mask mask, int holds) { return __ballot_sync(mask, !holds) == 0; }

// Reads lane `source` of the lane's own group of `width`, or the lane itself if there is none.
__WL_DEVICE int __wl_read(int word, int source, int width) {
  int self = __wl_lane(), is_outside = -((uint)source >= (uint)width);
  int lane = (self & is_outside) | (((self & -width) + source) & ~is_outside);
  return __builtin_amdgcn_ds_bpermute(lane << 2, word);
}
#define __WL_AMONG(move) (__wl_shuffle_mask(mask), move)
#define __WL_OWN (int)(__wl_lane() & (width - 1))
#define __WL_SHFL(name, source)                                                                    \
  __WL_SHUFFLE(name##_sync, __WL_MASKED, __WL_AMONG(__wl_read(word, source, width)))               \
  __WL_SHUFFLE(name, __WL_PLAIN, __wl_read(word, source, width))
__WL_SHFL(__shfl_up, __WL_OWN - lane) __WL_SHFL(__shfl_down, __WL_OWN + lane)
__WL_SHFL(__shfl_xor, __WL_OWN ^ lane)

// Without a width the lane's own number plays no part, so a broadcast is seen to be one.
#define __WL_WHOLE(T) (T value, int lane)
#define __WL_WHOLE_MASKED(T) (__wl_mask mask, T value, int lane)
#define __WL_PART(T) (T value, int lane, int width)
#define __WL_PART_MASKED(T) (__wl_mask mask, T value, int lane, int width)
__WL_SHUFFLE(__shfl, __WL_WHOLE, __builtin_amdgcn_ds_bpermute(lane << 2, word))
__WL_SHUFFLE(__shfl_sync, __WL_WHOLE_MASKED,
             __WL_AMONG(__builtin_amdgcn_ds_bpermute(lane << 2, word)))
__WL_SHUFFLE(__shfl, __WL_PART, __wl_read(word, lane & (width - 1), width))
__WL_SHUFFLE(__shfl_sync, __WL_PART_MASKED, __WL_AMONG(__wl_read(word, lane & (width - 1), width)))

#endif
