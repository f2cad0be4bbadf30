// The first launch has a warp for each row, and the second has not.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  if (threadIdx.y == 0) v += __shfl_xor_sync(~0u, v, 1); // error
  __syncthreads();
  p[threadIdx.x] = v;
}
void run(float *p) { k<<<1, dim3(32, 8)>>>(p); k<<<1, dim3(8, 32)>>>(p); }
