// The assumption says that all threads make as many trips.
// flags: --group-shape 64
__global__ void k(float *p, int n) {
  __builtin_assume(n % 64 == 0);
  for (int i = threadIdx.x; i < n; i += 64) { p[i] += 1; __syncthreads(); }
}
