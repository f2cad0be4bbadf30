// The lanes whose data lies between the two bounds are named, and do not come.
__global__ void k(int *p) { int v = p[threadIdx.x]; unsigned m = __ballot_sync(~0u, v > 100);
  if (v > 200) p[threadIdx.x] = __any_sync(m, v & 1); // bug
  __syncthreads(); }
