// In both launches a row is whole warps.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  if (threadIdx.y == 0) v += __shfl_xor_sync(~0u, v, 1);
  __syncthreads();
  p[threadIdx.x] = v;
}
void run(float *p) { k<<<1, dim3(32, 8)>>>(p); k<<<1, dim3(64, 4)>>>(p); }
