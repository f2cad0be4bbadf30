// A group of 48 leaves the second warp with 16 lanes.
__global__ void k(float *p) {
  float v = p[threadIdx.x];
  p[threadIdx.x] = v + __shfl_xor_sync(~0u, v, 16); // bug
}
void run(float *p) { k<<<1, 48>>>(p); }
