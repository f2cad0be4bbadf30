// An assumption holds for the rest of its own block.
// flags: --group-shape 64
__global__ void k(float *p, int n) {
  __builtin_assume(n % 64 == 0);
  if (blockIdx.x * 64 + threadIdx.x < n) { p[0] += 1; __syncthreads(); }
}
__global__ void too_weak(float *p, int n) {
  __builtin_assume(n % 32 == 0);
  if (blockIdx.x * 64 + threadIdx.x < n) { p[0] += 1; __syncthreads(); } // error
  p[1] = 1;
}
