// The mask is taken again in each round.
__global__ void k(int *p, int n) {
  unsigned m = __ballot_sync(~0u, threadIdx.x < n);
  for (int i = threadIdx.x; i < n; i += 32) {
    p[i] = __any_sync(m, p[i] > 0);
    m = __ballot_sync(m, i + 32 < n);
  }
}
