// A hash wraps around, though a thread's index is taken not to.
__global__ void k(float *p) {
  if ((int)(threadIdx.x * 2654435761u) < 0) __syncthreads(); // error
  if ((signed char)threadIdx.x < 0) __syncthreads(); // error
  p[threadIdx.x] = 1;
}
