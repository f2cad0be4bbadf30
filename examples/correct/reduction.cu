// Sums `in`: a tree in shared memory, whose last steps the first warp takes with shuffles.
// A block has a power of two of threads, and at least 64.
constexpr unsigned FULL_MASK = 0xffffffff;

__device__ float warp_sum(float value, unsigned mask)
{
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(mask, value, offset);
    return value;
}

__global__ void reduce(const float *in, float *sums, unsigned n)
{
    extern __shared__ float tile[];
    unsigned tid = threadIdx.x;
    float sum = 0.0f;
    for (unsigned i = blockIdx.x * blockDim.x + tid; i < n; i += blockDim.x * gridDim.x)
        sum += in[i];
    tile[tid] = sum;
    __syncthreads();

    for (unsigned half = blockDim.x / 2; half >= warpSize; half /= 2) {
        if (tid < half)
            tile[tid] += tile[tid + half];
        __syncthreads();
    }
    if (tid < warpSize) {
        sum = warp_sum(tile[tid], FULL_MASK);
        if (tid == 0)
            sums[blockIdx.x] = sum;
    }
}

// One warp for each row.
__global__ void row_sums(const float *in, float *sums, int width, int height)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, lane = threadIdx.x % warpSize;
    if (row >= height)
        return;
    float sum = 0.0f;
    for (int x = lane; x < width; x += warpSize)
        sum += in[row * width + x];
    sum = warp_sum(sum, FULL_MASK);
    if (lane == 0)
        sums[row] = sum;
}
