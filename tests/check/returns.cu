// The lexical scopes tell an early return from what compiles to the same jumps.

__global__ void with_work(float *out, int width, int height)
{
    if (threadIdx.x >= width ||
        threadIdx.y >= height) {
        out[0] = 0.0f;
        return;
    }
    __syncthreads(); // finding: barrier-after-return
    out[threadIdx.x] = 1.0f;
}

__global__ void returns_in_loop(float *out, int n)
{
    for (int i = 0; i < n; i++) {
        if (out[threadIdx.x] > i)
            return;
        __syncthreads(); // finding: barrier-after-return
    }
}

__global__ void breaks_in_loop(float *out, int n)
{
    for (int i = 0; i < n; i++) {
        if (out[threadIdx.x] > i)
            break;
        __syncthreads(); // finding: divergent-barrier
    }
    out[threadIdx.x] = 0.0f;
}

__global__ void returns_with_the_barrier(float *out, int n)
{
    if (threadIdx.x < n) {
        __syncthreads(); // finding: divergent-barrier
        return;
    }
    out[threadIdx.x] = 0.0f;
}

__global__ void returns_before_a_stride(float *out, int n)
{
    if (threadIdx.y > 0)
        return;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        __syncthreads(); // finding: divergent-barrier
}

__global__ void breaks_from_switch()
{
    switch (threadIdx.x) {
    case 0:
        __syncthreads(); // finding: divergent-barrier
        break;
    default:
        break;
    }
}

#define CHECK_BOUNDS(i, n) if ((i) >= (n)) return

__global__ void returns_in_macro(float *out, int n)
{
    CHECK_BOUNDS(threadIdx.x, n);
    __syncthreads(); // finding: barrier-after-return
}

__global__ void asserts(float *out, int n)
{
    assert(threadIdx.x < n);
    __syncthreads();
}

__device__ void waits()
{
    __syncthreads(); // finding: divergent-barrier
}

__global__ void inlined_twice(int n)
{
    if (threadIdx.x < n)
        waits(); // finding: divergent-barrier
    if (threadIdx.x < n) {
        waits(); // finding: divergent-barrier
        __syncthreads(); /* wavelens: allow(divergent-barrier) */
        __syncwarp(); // wavelens: allow(all)
    }
}

// Text that is not compiled has no say.
__global__ void return_left_out(float *out, int n)
{
    if (threadIdx.x >= n) {
#if 0
        return;
#endif
    } else {
        __syncthreads(); // finding: divergent-barrier
    }
}

__global__ void jumps_to_shared_work(float *out, int n)
{
    if (threadIdx.x >= n)
        goto end;
    __syncthreads(); // finding: divergent-barrier
end:
    out[threadIdx.x] = 0.0f;
}
