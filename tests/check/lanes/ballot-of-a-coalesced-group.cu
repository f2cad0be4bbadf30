// CUDA's header passes a full mask only if the group has every lane.
// needs: cuda
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void k(int *p) {
  if (p[threadIdx.x] > 0) p[threadIdx.x] = cg::coalesced_threads().ballot(p[threadIdx.x] > 1);
  __syncthreads();
}
