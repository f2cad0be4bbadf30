// The conditions are the same for a whole block: its id, a count that it loads, a flag in shared
// memory, and a vote.
__global__ void relax(int *rows, const int *lengths, int height)
{
    extern __shared__ int row[];
    __shared__ bool changed;
    int tid = threadIdx.x, i = blockIdx.x * blockDim.x + tid;
    if (blockIdx.x < height && lengths[blockIdx.x] > 1) {
        row[tid] = rows[i];
        do {
            __syncthreads();
            if (tid == 0)
                changed = false;
            int left = tid > 0 ? row[tid - 1] : row[0];
            __syncthreads();
            if (left + 1 < row[tid]) {
                row[tid] = left + 1;
                changed = true;
            }
            __syncthreads();
        } while (changed);
        rows[i] = row[tid];
    }
}

__global__ void halve_all(int *values, int limit)
{
    int value = values[threadIdx.x];
    while (__syncthreads_or(value > limit))
        value /= 2;
    values[threadIdx.x] = value;
}

// The block that finishes last does the rest.
__global__ void finish(float *sums, unsigned *done)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) {
        float next = sums[threadIdx.x + 1];
        __syncthreads();
        sums[threadIdx.x] += next;
    }
}
