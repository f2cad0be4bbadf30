// Two tests of one number are not independent, so no lanes show a fault.
__global__ void k(float *p) { float v = p[threadIdx.x]; unsigned m = __ballot_sync(~0u, v > 0);
  if (0 < v) p[threadIdx.x] = __any_sync(m, v > 2); __syncthreads(); }
