// Each team of 8 has a mask of its own, and whole teams come.
__global__ void k(int *p) {
  unsigned lane = threadIdx.x % 32, m = 0xffu << (lane & 24);
  if (lane / 8 != 1) p[threadIdx.x] = __shfl_xor_sync(m, p[threadIdx.x], 4);
  __syncthreads();
}
