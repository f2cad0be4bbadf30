// Cooperative groups: the grid, the cluster, the block, tiles of a warp, and the lanes that happen to be active.
#pragma once
#pragma clang system_header

namespace cooperative_groups {

#define __WL_COUNTS(rank, count)                                                                   \
  __WL_DEVICE uint thread_rank() const { return rank; }                                            \
  __WL_DEVICE uint num_threads() const { return count; }                                           \
  __WL_DEVICE uint size() const { return count; }
#define __WL_RANK(id, sizes) ((id.z * sizes.y + id.y) * sizes.x + id.x)
#define __WL_VOLUME(sizes) (sizes.x * sizes.y * sizes.z)

struct thread_block {
  __WL_COUNTS(__WL_RANK(threadIdx, blockDim), __WL_VOLUME(blockDim))
  static __WL_DEVICE void sync() { __syncthreads(); }
  static __WL_DEVICE dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  static __WL_DEVICE dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  static __WL_DEVICE dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
  static __WL_DEVICE dim3 group_dim() { return dim_threads(); }
};
__WL_DEVICE thread_block this_thread_block() { return {}; }

// The analysis knows this name as a barrier of the whole launch.
extern "C" __device__ void __wl_sync_grid();

struct grid_group {
  __WL_COUNTS(block_rank() * __WL_VOLUME(blockDim) + __WL_RANK(threadIdx, blockDim),
              num_blocks() * __WL_VOLUME(blockDim))
  static __WL_DEVICE uint block_rank() { return __WL_RANK(blockIdx, gridDim); }
  static __WL_DEVICE uint num_blocks() { return __WL_VOLUME(gridDim); }
  static __WL_DEVICE bool is_valid() { return true; }
  static __WL_DEVICE void sync() { __wl_sync_grid(); }
};
__WL_DEVICE grid_group this_grid() { return {}; }

#if __CUDA_ARCH__ >= 900 && defined(__NVPTX__) && __clang_major__ >= 17
#define __WL_REGISTERS(name)                                                                       \
  dim3(__nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(),                       \
       __nvvm_read_ptx_sreg_##name##_z())
struct cluster_group {
  struct arrival_token {};
  __WL_COUNTS(block_rank() * __WL_VOLUME(blockDim) + __WL_RANK(threadIdx, blockDim),
              num_blocks() * __WL_VOLUME(blockDim))
  static __WL_DEVICE arrival_token barrier_arrive() {
    __nvvm_barrier_cluster_arrive();
    return {};
  }
  static __WL_DEVICE void barrier_wait(arrival_token = {}) { __nvvm_barrier_cluster_wait(); }
  static __WL_DEVICE void sync() { __nvvm_barrier_cluster_arrive(), __nvvm_barrier_cluster_wait(); }
  static __WL_DEVICE uint block_rank() { return __nvvm_read_ptx_sreg_cluster_ctarank(); }
  static __WL_DEVICE uint num_blocks() { return __nvvm_read_ptx_sreg_cluster_nctarank(); }
  static __WL_DEVICE dim3 block_index() { return __WL_REGISTERS(cluster_ctaid); }
  static __WL_DEVICE dim3 dim_blocks() { return __WL_REGISTERS(cluster_nctaid); }
  static __WL_DEVICE dim3 thread_index() {
    dim3 block = block_index();
    return {block.x * blockDim.x + threadIdx.x, block.y * blockDim.y + threadIdx.y,
            block.z * blockDim.z + threadIdx.z};
  }
  static __WL_DEVICE dim3 dim_threads() {
    dim3 blocks = dim_blocks();
    return {blocks.x * blockDim.x, blocks.y * blockDim.y, blocks.z * blockDim.z};
  }
  static __WL_DEVICE uint query_shared_rank(const void *address) {
    return __nvvm_getctarank((void *)address);
  }
  template <class T> static __WL_DEVICE T *map_shared_rank(T *address, int rank) {
    return (T *)__nvvm_mapa((void *)address, rank);
  }
};
__WL_DEVICE cluster_group this_cluster() { return {}; }
#endif

#define __WL_VOTES(mask)                                                                           \
  __WL_DEVICE void sync() const { __syncwarp(mask); }                                              \
  __WL_DEVICE int any(int holds) const { return __any_sync(mask, holds); }                         \
  __WL_DEVICE int all(int holds) const { return __all_sync(mask, holds); }                         \
  __WL_DEVICE __wl_mask ballot(int holds) const { return __ballot_sync(mask, holds); }
#define __WL_COLLECTIVES(mask, width)                                                              \
  __WL_VOTES(mask)                                                                                 \
  __WL_MEMBER(shfl, mask, width) __WL_MEMBER(shfl_up, mask, width)                                 \
  __WL_MEMBER(shfl_down, mask, width) __WL_MEMBER(shfl_xor, mask, width)
#define __WL_MEMBER(name, mask, width)                                                             \
  template <class T> __WL_DEVICE T name(T value, int lane) const {                                 \
    return width == warpSize ? __##name##_sync(mask, value, lane)                                  \
                             : __##name##_sync(mask, value, lane, width);                          \
  }

template <uint Size, class Parent = void> struct thread_block_tile {
  static constexpr __wl_mask __lanes = ~(__wl_mask)0 >> (8 * sizeof(__wl_mask) - Size);
  __WL_COUNTS(__WL_RANK(threadIdx, blockDim) % Size, Size)
  __WL_COLLECTIVES((Size == warpSize ? __lanes : __lanes << (__wl_lane() & -Size)), Size)
  static __WL_DEVICE uint meta_group_rank() { return __WL_RANK(threadIdx, blockDim) / Size; }
  static __WL_DEVICE uint meta_group_size() { return (__WL_VOLUME(blockDim) + Size - 1) / Size; }
  template <class Other> __WL_DEVICE operator thread_block_tile<Size, Other>() const { return {}; }
};
template <uint Size, class Parent>
__WL_DEVICE thread_block_tile<Size> tiled_partition(const Parent &) { return {}; }

struct coalesced_group {
  __wl_mask __mask;
  __WL_COUNTS(__popcll(__mask & ((1ull << __wl_lane()) - 1)), __popcll(__mask))
  __WL_VOTES(__mask)
  // A shuffle names a rank, whose lane a binary search finds. One beyond the group is the caller's.
  __WL_DEVICE int __step(int lane, int step, uint rank) const {
    return lane + step * (__popcll(__mask & ((1ull << (lane + step)) - 1)) <= rank);
  }
  __WL_DEVICE int __find(uint rank) const {
    int lane = __step(__step(__step(0, 32, rank), 16, rank), 8, rank);
    return __step(__step(__step(lane, 4, rank), 2, rank), 1, rank);
  }
  __WL_DEVICE int __lane_of(uint rank) const {
    return __wl_lane() + (rank < size()) * (__find(rank) - __wl_lane());
  }
  template <class T> __WL_DEVICE T shfl(T value, uint rank) const {
    return __shfl_sync(__mask, value, __find(rank % size()));
  }
  template <class T> __WL_DEVICE T shfl_up(T value, int delta) const {
    return __shfl_sync(__mask, value, __lane_of(thread_rank() - delta));
  }
  template <class T> __WL_DEVICE T shfl_down(T value, int delta) const {
    return __shfl_sync(__mask, value, __lane_of(thread_rank() + delta));
  }
};
__WL_DEVICE coalesced_group coalesced_threads() { return {__activemask()}; }

// A group of any kind. It waits through a pointer, which the analysis follows if it is a constant.
// Otherwise, and for the other kinds, `sync` is reported as unchecked if only some threads call it.
__device__ void __wl_wait_for_group(uint size);
__WL_DEVICE void __wl_wait_for_block(uint) { __syncthreads(); }
__WL_DEVICE void __wl_wait_for_tile(uint size) {
  if (size == warpSize) __syncwarp(~(__wl_mask)0);
  else __syncwarp((((__wl_mask)1 << size) - 1) << (__wl_lane() & -size));
}
struct thread_group {
  void (*__wait)(uint);
  uint __rank, __size;
  __WL_DEVICE thread_group(void (*wait)(uint), uint rank, uint size)
      : __wait(wait), __rank(rank), __size(size) {}
  __WL_DEVICE thread_group(const thread_block &block)
      : thread_group(__wl_wait_for_block, block.thread_rank(), block.size()) {}
  template <uint Size, class Parent>
  __WL_DEVICE thread_group(const thread_block_tile<Size, Parent> &tile)
      : thread_group(__wl_wait_for_tile, tile.thread_rank(), Size) {}
  template <class Group>
  __WL_DEVICE thread_group(const Group &group)
      : thread_group(__wl_wait_for_group, group.thread_rank(), group.size()) {}
  __WL_COUNTS(__rank, __size)
  __WL_DEVICE void sync() const { __wait(__size); }
};
__WL_DEVICE thread_group tiled_partition(const thread_group &parent, uint size) {
  // The last tile may be short.
  uint rank = parent.thread_rank();
  return {__wl_wait_for_group, rank % size, min(size, parent.size() - rank / size * size)};
}
// A block's size must be a multiple of the tile's.
__WL_DEVICE thread_group tiled_partition(const thread_block &parent, uint size) {
  return {__wl_wait_for_tile, parent.thread_rank() % size, size};
}

template <class Group> __WL_DEVICE void sync(const Group &group) { group.sync(); }

#define __WL_OPERATION(name, result)                                                               \
  template <class T> struct name { __WL_DEVICE T operator()(T a, T b) const { return result; } };
__WL_OPERATION(plus, a + b) __WL_OPERATION(less, min(a, b)) __WL_OPERATION(greater, max(a, b))
__WL_OPERATION(bit_and, a & b) __WL_OPERATION(bit_or, a | b) __WL_OPERATION(bit_xor, a ^ b)

template <uint Size, class Parent, class T, class Operation>
__WL_DEVICE T reduce(const thread_block_tile<Size, Parent> &tile, T value, Operation operation) {
  for (uint distance = Size / 2; distance > 0; distance /= 2)
    value = operation(value, tile.shfl_down(value, distance));
  return tile.shfl(value, 0);
}

} // namespace cooperative_groups
