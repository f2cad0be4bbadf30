// A thread that goes round for ever in a callee is waited for. One that traps there is not.
// flags: --group-shape 64

__device__ void spin(bool forever, int *out) {
  while (forever)
    out[threadIdx.x + 64] = 1;
}

__device__ void wrapper(int *out) { spin(true, out); }

__device__ void fail() { __builtin_trap(); }

__global__ void spins(int *out) {
  if (threadIdx.x < 8) {
    __syncthreads(); // bug
  } else {
    wrapper(out);
  }
  out[threadIdx.x + 1] = 0;
}

__global__ void traps(int *out) {
  if (threadIdx.x < 8) {
    __syncthreads();
  } else {
    fail();
  }
  out[threadIdx.x + 1] = 0;
}
