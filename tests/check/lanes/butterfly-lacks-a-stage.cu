// The butterfly lacks a stage, so the halves of a warp disagree.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  for (int d = 8; d; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
  if (v > 0) __syncwarp(); // error
  __syncthreads();
}
