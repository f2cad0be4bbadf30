// Correct only if a row is whole warps, and nothing says whether it is.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  if (threadIdx.y == 0) v += __shfl_xor_sync(~0u, v, 1); // shape
  __syncthreads();
  p[threadIdx.x] = v;
}
