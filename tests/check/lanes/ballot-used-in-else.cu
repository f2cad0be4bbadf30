// The lanes of the else arm need the complement of the ballot.
__global__ void k(int *p) {
  int v = p[threadIdx.x];
  unsigned m = __ballot_sync(~0u, v > 0);
  if (v > 0) p[threadIdx.x] = 0;
  else p[threadIdx.x] = __any_sync(m, v < -5); // bug
}
