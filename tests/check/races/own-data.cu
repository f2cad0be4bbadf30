// No kernel races, since it has written the data that its indices and branches rest on.
// flags: --group-shape 128
#define ID threadIdx.x

__global__ void index_through_global_memory(int *first) {
  __shared__ int cells[128];
  if (ID == 0) *first = 0;
  __syncthreads();
  if (ID == 0) cells[*first] = 1;
  else cells[ID] = 2;
}

__global__ void flag_through_global_memory(int *flag, int *out) {
  __shared__ int cells[128];
  if (ID == 0) *flag = 0;
  __syncthreads();
  cells[ID] = ID;
  if (*flag) out[ID] = cells[0];
}

__global__ void count_in_global_memory(int *count) {
  __shared__ int cells[128];
  if (ID == 0) *count = 0;
  __syncthreads();
  if (ID == 0) cells[atomicAdd(count, 1)] = 1;
  else cells[ID] = 2;
}

__global__ void index_from_an_atomic() {
  __shared__ int cells[128], most;
  if (ID == 0) most = 0;
  __syncthreads();
  atomicMax(&most, 0);
  __syncthreads();
  if (ID == 0) cells[most] = 1;
  else cells[ID] = 2;
}

__global__ void the_last_reads_the_first(int *out) {
  __shared__ int cells[128], count;
  if (ID == 0) count = 0;
  __syncthreads();
  cells[ID] = ID;
  __threadfence_block();
  int turn = atomicAdd(&count, 1);
  __threadfence_block();
  out[ID] = cells[ID * (1 - turn / 127)];
}
