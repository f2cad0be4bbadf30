// A phi outside a loop is no counter, so it may have wrapped around.
// flags: --group-shape 64

__global__ void below_zero(int n) {
  unsigned t = threadIdx.x, other = t;
  if (n > 32) other = t - 3;
  if (t < other)
    __syncthreads(); // bug
}

__global__ void any_offset(int n, unsigned offset) {
  unsigned t = threadIdx.x, other = t;
  if (n > 32) other = t + offset;
  if (t < other)
    __syncthreads(); // bug
}

__global__ void further_on(int n) {
  unsigned t = blockIdx.x * blockDim.x + threadIdx.x, other = t;
  if (n > 32) other = t + 64;
  if (t < other)
    __syncthreads();
}

// A counter on one side says nothing of the other.
__global__ void bound_below_zero(unsigned n) {
  unsigned t = threadIdx.x;
  for (unsigned i = 0; i < n; i++)
    if (t + i < t - 3)
      __syncthreads(); // bug
}

__global__ void any_bound(int n) {
  unsigned t = threadIdx.x;
  for (unsigned i = 0; i < 4; i++)
    if (t + i < t + n)
      __syncthreads(); // bug
}

__global__ void start_below_zero() {
  unsigned t = threadIdx.x;
  for (unsigned i = t - 3; i < t + 8; i++)
    __syncthreads(); // bug
}

__global__ void bound_further_on(unsigned n) {
  unsigned t = threadIdx.x;
  for (unsigned i = 0; i < n; i++)
    if (t + i < t + 3)
      __syncthreads();
}
