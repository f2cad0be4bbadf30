// A multiple of 32 can end in the middle of a group of 64.
// flags: --group-shape 64
__global__ void k(float *p, int n) {
  __builtin_assume(n % 32 == 0);
  for (int i = threadIdx.x; i < n; i += 64) { p[i] += 1; __syncthreads(); } // error
}
