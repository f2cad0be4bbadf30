// Only the first thread of each tile comes.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void k2(int *out) {
  auto tile = cg::tiled_partition<2>(cg::this_thread_block());
  if (tile.thread_rank() == 0) tile.sync(); // bug
  __syncthreads();
}
__global__ void k4(int *out) {
  auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  if (tile.thread_rank() == 0) tile.sync(); // bug
  __syncthreads();
}
__global__ void k8(int *out) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  if (tile.thread_rank() == 0) tile.sync(); // bug
  __syncthreads();
}
__global__ void k32(int *out) {
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  if (tile.thread_rank() == 0) tile.sync(); // bug
  __syncthreads();
}
