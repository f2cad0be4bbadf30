// With one row the template never reads `threadIdx.y`, so the convention gives that axis size 1.
template <int Rows> __device__ unsigned rank() {
  const bool is_flat = Rows == 1;
  bool flat = is_flat;
  return flat ? threadIdx.x : threadIdx.y * blockDim.x + threadIdx.x;
}
__global__ void k(float *p) {
  if (rank<1>() / 32 == 0) p[threadIdx.x] = __shfl_xor_sync(~0u, p[threadIdx.x], 1);
  __syncthreads();
}
