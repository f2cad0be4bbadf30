// An inclusive prefix sum within each block. The helper's loop is bounded by the block's size.
__device__ int scan_block(int *tile, int value)
{
    unsigned tid = threadIdx.x;
    tile[tid] = value;
    for (unsigned offset = 1; offset < blockDim.x; offset *= 2) {
        __syncthreads();
        int left = tid >= offset ? tile[tid - offset] : 0;
        __syncthreads();
        tile[tid] += left;
    }
    return tile[tid];
}

__global__ void scan(int *data, unsigned n)
{
    extern __shared__ int tile[];
    // The whole block strides, so all its threads run the same iterations.
    for (unsigned start = blockIdx.x * blockDim.x; start < n; start += gridDim.x * blockDim.x) {
        unsigned i = start + threadIdx.x;
        int sum = scan_block(tile, i < n ? data[i] : 0);
        if (i < n)
            data[i] = sum;
        __syncthreads();
    }
}
