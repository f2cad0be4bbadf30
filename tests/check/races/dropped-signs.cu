// With an `n` of -3, each of these numbers is large and its multiple overflows, so all threads write one cell.

#define KERNEL(name, type, number)                         \
  __global__ void name(int *out, int n) {                  \
    __shared__ int cell;                                   \
    unsigned u = n;                                        \
    unsigned long long wide = u;                           \
    if ((type)((number) + blockIdx.x) < 0)                 \
      cell = threadIdx.x;                                  \
    __syncthreads();                                       \
    out[threadIdx.x] = cell;                               \
  }

KERNEL(halved, int, u / 2 * 4)
KERNEL(shifted, int, (u >> 12) * 4096)
KERNEL(remainder_of_half, int, u / 2 % 1000000007u * 16)
KERNEL(own_remainder, int, u % 0x7fffffffu * 4096)
KERNEL(least, int, min(u, 1000000000u) * 4)
KERNEL(widened, int, (unsigned)(wide / 2) * 4)
KERNEL(squared, long long, wide * wide)
