// Lane 0 need not be in the mask.
__global__ void k(const int *in, int *out, int *cursor) {
  unsigned lane = threadIdx.x % 32;
  int v = in[threadIdx.x];
  unsigned m = __ballot_sync(~0u, v > 0);
  if (v > 0) {
    int leader = __ffs(m) - 1, start = 0;
    if (lane == leader) start = atomicAdd(cursor, __popc(m));
    start = __shfl_sync(m, start, 0); // bug
    out[start + __popc(m & ((1u << lane) - 1))] = v;
  }
}
