// A volatile load is divergent, but the author knows better.
// flags: --assume-uniform done
__global__ void k(float *p) {
  __shared__ volatile int done;
  if (threadIdx.x == 0) done = p[0] > 0;
  __syncthreads();
  if (done) __syncthreads();
}
