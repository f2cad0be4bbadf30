// Only the low half is kept, but in the kernel that counts both.
#include <hip/hip_runtime.h>
__global__ void k(int *p) { p[threadIdx.x] = __popc(__ballot(p[threadIdx.x] > 0)); } // bug
__global__ void k2(int *p) { unsigned long long b = __ballot(p[threadIdx.x] > 0); p[0] = __popc(b) + __popc(b >> 32); }
__global__ void k3(int *p) { unsigned m = __activemask(); p[threadIdx.x] = m; } // bug
