// The threads without work leave the tree early, so the others wait for them.
__global__ void reduce(const float *in, float *sums)
{
    extern __shared__ float tile[];
    unsigned tid = threadIdx.x;
    tile[tid] = in[blockIdx.x * blockDim.x + tid];
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (tid >= half)
            break;
        tile[tid] += tile[tid + half];
        __syncthreads(); // finding: divergent-barrier
    }
    if (tid == 0)
        sums[blockIdx.x] = tile[0];
}
