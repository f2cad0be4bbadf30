#include <hip/hip_runtime.h>

// The condition is uniform within each wave, but the barrier waits for the whole block.
__global__ void fold(float *data)
{
    __shared__ float tile[256];
    unsigned tid = threadIdx.x;
    tile[tid] = data[blockIdx.x * 256 + tid];
    __syncthreads();
    if (tid < 64) {
        tile[tid] += tile[tid + 64] + tile[tid + 128] + tile[tid + 192];
        __syncthreads(); // finding: divergent-barrier
        data[blockIdx.x * 256 + tid] = tile[63 - tid];
    }
}
