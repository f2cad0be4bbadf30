// Each lane adds only what it has read from a lane that takes part.
__global__ void k(const float *in, float *total, unsigned n) {
  unsigned lane = threadIdx.x % 32;
  unsigned m = __ballot_sync(~0u, threadIdx.x < n);
  if (threadIdx.x < n) {
    float v = in[threadIdx.x];
    for (unsigned d = 16; d; d /= 2) {
      float other = __shfl_down_sync(m, v, d);
      if (threadIdx.x + d < n) v += other;
    }
    if (lane == 0) atomicAdd(total, v);
  }
}
