// Every other tile comes, and comes whole.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
template <int N> __global__ void k(int *out) {
  auto tile = cg::tiled_partition<N>(cg::this_thread_block());
  int v = out[threadIdx.x];
  if (threadIdx.x / N % 2 == 0) {
    for (int d = N / 2; d; d /= 2) v += tile.shfl_down(v, d);
    tile.sync();
  }
  __syncthreads();
  out[threadIdx.x] = v;
}
void run(int *p) {
  k<1><<<1, 128>>>(p); k<2><<<1, 128>>>(p); k<4><<<1, 128>>>(p);
  k<8><<<1, 128>>>(p); k<16><<<1, 128>>>(p); k<32><<<1, 128>>>(p);
}
