// The mask itself says which reads may be used.
__global__ void k(const int *in, int *out) {
  unsigned lane = threadIdx.x % 32;
  int v = in[threadIdx.x];
  unsigned m = __ballot_sync(~0u, v > 0);
  if (v > 0) {
    int other = __shfl_xor_sync(m, v, 1);
    out[threadIdx.x] = m >> (lane ^ 1) & 1 ? other : 0;
  }
}
