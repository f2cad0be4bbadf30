// What a warp agrees on is uniform in a group that has no other.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  if (v > 0) __syncthreads();
}
void run(float *p) { k<<<1, 32>>>(p); }
__global__ void two_warps(float *p) {
  float v = p[threadIdx.x];
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  if (v > 0) __syncthreads(); // error
  p[threadIdx.x] = v;
}
void run_two(float *p) { two_warps<<<1, 64>>>(p); }
