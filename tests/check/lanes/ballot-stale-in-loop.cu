// The mask is that of the first round, and some of its lanes leave before the last.
__global__ void k(int *p, int n) {
  unsigned m = __ballot_sync(~0u, threadIdx.x < n);
  for (int i = threadIdx.x; i < n; i += 32)
    p[i] = __any_sync(m, p[i] > 0); // bug
  __syncthreads();
}
