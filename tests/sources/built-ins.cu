// An ordinary program that uses much of what the SDKs declare.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <hip/hip_runtime.h>

namespace cg = cooperative_groups;

__constant__ int table[4];

__device__ __noinline__ float curve(float x) {
  float s, c;
  sincosf(x, &s, &c);
  return std::sqrt(x) + std::min(x, 1.f) + pow(x, 2) + std::abs(x) + sqrt(2) + __expf(s) + std::tan(c);
}

__global__ void __launch_bounds__(256) maths(float x, int n, half h, float *out) {
  if (curve(x) > rsqrtf(x) + fmaxf(x, floorf(x)) + __fdividef(x, 3) + isnan(x)) // dispatch
    __syncthreads();
  if (min(n, 4u) + max(n, table[1]) + abs(n) + __popc(n) + __float2int_rn(x) + lroundf(x)) // dispatch
    __syncthreads();
  if (__half2float(__hadd(h, __float2half(x)) * h) > make_float2(x, threadIdx.x).x) // dispatch
    __syncthreads();
  if (sqrtf(threadIdx.x) > x) // none
    *out = 0;
}

__global__ void ids(int *out) {
  dim3 size = blockDim;
  uint3 block = blockIdx, thread = threadIdx;
  if (gridDim.y > warpSize) *out = 0; // dispatch
  if (size.x > block.z) *out = 0;     // workgroup
  if (thread.y) *out = 0;             // none
}

__global__ void warps(int *p, double *d) {
  int mine = p[threadIdx.x];
  if (__ballot_sync(0xffffffff, mine)) *p = 0;                 // subgroup
  if (__any_sync(~0u, mine)) *p = 0;                           // subgroup
  if (__shfl_down_sync(0xffffffff, mine, 1)) *p = 0;           // none
  if (__shfl_xor_sync(0xffffffff, d[mine], 1, 16) > 0) *p = 0; // none
  if (__syncthreads_or(mine)) *p = 0;                          // workgroup
  __syncwarp();
}

__global__ void memory(int *p, float *f, half *h) {
  assert(p != nullptr);
  printf("%d\n", threadIdx.x);
  atomicAdd(f, 1);
  __threadfence();
  if (__ldg(p)) __syncthreads();          // dispatch
  if (atomicAdd(p, 1)) *p = 0;            // none
  if (atomicCAS(p, 0, 1)) *p = 0;         // none
  if (atomicInc((unsigned *)p, 3)) *p = 0; // none
  atomicMax(p, 2), atomicExch(f, 1.f), atomicAdd(h, h[1]);
  memcpy(f, p, 4);
}

__global__ void groups(float *p) {
  cg::thread_block block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  for (unsigned i = 0; i < block.size(); i += block.group_index().x + 1) // workgroup
    block.sync();
  if (block.thread_rank()) *p = cg::coalesced_threads().shfl(*p, 0); // none
  *p = cg::reduce(warp, p[warp.thread_rank()], cg::plus<float>());
  cg::thread_group any = block;
  any.sync();
  cg::this_grid().sync();
}

int main() {
  static_assert(std::max(2, 3) == 3 && std::min<long>(2, 3) == 2);
  using namespace std;
  vector<float> host(min(3, 4));
  float *p;
  cudaMalloc(&p, 4 * max(1, 3));
  cudaError_t error = cudaMemcpy(p, host.data(), 4, cudaMemcpyHostToDevice);
  if (error != cudaSuccess) std::printf("%s %f\n", cudaGetErrorString(error), sqrtf(2));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  maths<<<dim3(1, 2), 32, 0, stream>>>(1, 2, __float2half(3), p);
  hipLaunchKernelGGL(groups, 1, 64, 0, 0, p);
  return cudaDeviceSynchronize();
}

__global__ void unused_atomics(unsigned *count, const int *flag) {
  atomicInc(count, 100u);
  atomicDec(count, 100u);
  if (*flag) // dispatch
    __syncthreads();
}

__global__ void short_tile(int *out) {
  if (cg::tiled_partition(cg::coalesced_threads(), 4).size() == 4) // none
    *out = 1;
  if (cg::tiled_partition(cg::this_thread_block(), 4).size() == 4) // dispatch
    *out = 2;
}
