// The launch bounds the kernel's `n`, and not the callee's.
__device__ void put(int *tile, int n) {
  tile[n < 32 ? 0 : threadIdx.x] = threadIdx.x; // bug
}

__global__ void kernel(int *out, int n, int m) {
  __shared__ int tile[64];
  put(tile, m);
  __syncthreads();
  out[threadIdx.x] = tile[n];
}

void run(int *out, int n, int m) { kernel<<<n / 32, 32>>>(out, n, m); }
