// Lane 16 comes too.
__global__ void k(int *p) {
  if (threadIdx.x % 32 <= 16) __syncwarp(0xffff); // bug
  p[threadIdx.x] = 1;
}
