// The mask is right, but the last lanes add what they read from beyond it.
__global__ void k(const float *in, float *total, unsigned n) {
  unsigned m = __ballot_sync(~0u, threadIdx.x < n);
  if (threadIdx.x < n) {
    float v = in[threadIdx.x];
    for (unsigned d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d); // bug
    if (threadIdx.x % 32 == 0) atomicAdd(total, v);
  }
}
