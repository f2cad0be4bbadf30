// The path with the barrier is taken only for a multiple of the group's size.
__global__ void k(float *p, int n) {
  if (n % 128 != 0) return;
  for (int i = threadIdx.x; i < n; i += 128) { p[i] += 1; __syncthreads(); }
}
void run(float *p, int n) { k<<<1, 128>>>(p, n); }
