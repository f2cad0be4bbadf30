// In a wave of 64 lanes, the mask of a whole warp leaves out the upper half.
#include <hip/hip_runtime.h>
__global__ void k(int *p) { p[threadIdx.x] = __shfl_xor_sync(0xffffffffull, p[threadIdx.x], 1); } // bug
