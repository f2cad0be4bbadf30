// Mirrors within rows, and then exchanges between them, leave one sum in all lanes.
#include <hip/hip_runtime.h>
__global__ void k(int *p) {
  int v = p[threadIdx.x];
  v += __builtin_amdgcn_mov_dpp(v, 0xb1, 15, 15, true);
  v += __builtin_amdgcn_mov_dpp(v, 0x4e, 15, 15, true);
  v += __builtin_amdgcn_mov_dpp(v, 0x141, 15, 15, true);
  v += __builtin_amdgcn_mov_dpp(v, 0x140, 15, 15, true);
  v += __shfl_xor(v, 16);
  v += __shfl_xor(v, 32);
  if (v > 0) __syncwarp();
  __syncthreads();
}
