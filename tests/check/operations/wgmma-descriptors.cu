// The lanes of a warp must agree on the descriptors, and not on the matrices in their registers.
// flags: --cpu sm_90
#define SHAPE "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 "
__global__ void k(unsigned *out, unsigned long a, unsigned long b) {
  unsigned x = 0, y = 0, t = threadIdx.x;
  asm volatile(SHAPE "{%0, %1}, %2, %3, 1, 1, 1, 0, 0;" : "+r"(x), "+r"(y) : "l"(a + t / 128), "l"(b));
  asm volatile(SHAPE "{%0, %1}, %2, %3, 1, 1, 1, 0, 0;" : "+r"(x), "+r"(y) : "l"(a + t), "l"(b)); // bug
  asm volatile(SHAPE "{%0, %1}, %2, %3, 1, 1, 1, 0, 0;" : "+r"(x), "+r"(y) : "l"(a), "l"(b + t)); // bug
  asm volatile(SHAPE "{%0, %1}, {%2, %2, %2, %2}, %3, 1, 1, 1, 0;" : "+r"(x), "+r"(y) : "r"(t), "l"(b));
  asm volatile(SHAPE "{%0, %1}, {%2, %2, %2, %2}, %3, 1, 1, 1, 0;" : "+r"(x), "+r"(y) : "r"(t), "l"(b + t)); // bug
  out[t] = x + y;
}
