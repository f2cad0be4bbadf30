// As in CUDA, a vote lets off the lanes that have ended, and a shuffle cannot read them.
#include <hip/hip_runtime.h>
__global__ void after_a_return(int *out, int n) {
  if (threadIdx.x >= n) return;
  out[0] = __any_sync(~0ull, out[threadIdx.x]);
  out[1] = __shfl_sync(~0ull, out[threadIdx.x], 63); // bug
}
__global__ void in_a_branch(int *out) {
  if (threadIdx.x & 1) {
    out[0] = __ballot(out[threadIdx.x]) + __shfl_xor(out[threadIdx.x], 2);
    out[1] = __ballot_sync(__activemask(), out[threadIdx.x]);
    out[2] = __all_sync(~0ull, out[threadIdx.x]); // error
  }
  __syncthreads();
}
__global__ void without_a_mask(int *out) {
  __syncwarp();
  if (threadIdx.x & 1) __syncwarp(); // error
  __syncthreads();
}
