// Correct only if a row is whole warps, and nothing says whether it is.
__global__ void k(float *p, int rows) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  float v = p[row * 32 + threadIdx.x];
  if (row < rows) v += __shfl_xor_sync(~0u, v, 1); // shape
  __syncthreads();
  p[row * 32 + threadIdx.x] = v;
}
