// A barrier that counts the size of the block waits for all of it.
__device__ void wait_for(int count) { asm volatile("bar.sync 1, %0;" ::"r"(count)); }
__global__ void two_warps() {
  asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x));
  if (threadIdx.x < 64) asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x)); // error
  if (threadIdx.x < 64) asm volatile("bar.sync 2, %0;" ::"r"(blockDim.x / 2));
  __syncthreads();
}
__global__ void through_a_variable() {
  int count = blockDim.x * blockDim.y;
  if (threadIdx.y == 0) wait_for(count); // error
  __syncthreads();
}
__global__ void one_row() {
  if (threadIdx.y == 0) asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x)); // shape
  __syncthreads();
}
__global__ void producer_and_consumer() {
  if (threadIdx.x < 32) asm volatile("bar.arrive 1, %0;" ::"r"(blockDim.x));
  else asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x));
}
