// The blocks of a cluster must all come to its barrier.
// flags: --cpu sm_90
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void __cluster_dims__(2, 1, 1) k(int *out) {
  __shared__ int cell;
  cg::cluster_group cluster = cg::this_cluster();
  cg::sync(cluster);
  int *other = cluster.map_shared_rank(&cell, (cluster.block_rank() + 1) % cluster.num_blocks());
  out[cluster.thread_rank()] = *other + cluster.query_shared_rank(other) + cluster.thread_index().x;
  cluster.barrier_wait(cluster.barrier_arrive());
  if (cluster.dim_blocks().x > 1) cluster.sync();
  if (cluster.block_index().x == 0) cluster.sync(); // error
  __syncthreads();
}
