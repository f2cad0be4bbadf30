// After the butterfly all lanes have one maximum, so whole warps branch.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  for (int d = 16; d; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
  if (v > 0) __syncwarp();
  __syncthreads();
}
