// The shuffle of a coalesced group names a rank, and rank 0 is always there.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void k(int *p, int *c) { if (p[threadIdx.x] > 0) { auto g = cg::coalesced_threads(); int s = 0;
  if (g.thread_rank() == 0) s = atomicAdd(c, g.size()); p[g.shfl(s, 0) + g.thread_rank()] = 1; } }
