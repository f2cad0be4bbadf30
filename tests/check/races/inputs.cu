// Races that only some inputs, or only a closer simulation, show.
// flags: --group-shape 128
#define ID threadIdx.x

struct Pair { int first, second; };

__global__ void one_structure(const Pair *in, Pair *out) {
  out[0] = in[ID]; // bug
}

__global__ void the_same_structure(const Pair *in, Pair *out) { out[0] = in[7]; }

__global__ void bounded_offset(int *out, int k) {
  __builtin_assume(k >= 0);
  __builtin_assume(k < 100);
  if (ID == 5) out[5 + k] = 1;
  if (ID == 90) out[90] = 2; // bug
}

__global__ void too_few_places(int *count, int *out) {
  int place = atomicAdd(count, 1);
  out[place] = 0;
  out[place + 1] = 1; // bug
}

__global__ void enough_places(int *count, int *out) {
  int place = atomicAdd(count, 2);
  out[place] = 0;
  out[place + 1] = 1;
}

__global__ void first_workgroup(int *out) {
  out[blockIdx.x * blockDim.x + ID] = 1;
  if (ID == 0) out[1] = 2; // bug
}

__global__ void quotient_of_arguments(float *out, int tokens, int batches) {
  extern __shared__ float row[];
  for (int t = 0; t < tokens / batches; t++) {
    row[ID] = t; // bug
    __syncthreads();
    out[ID] += row[0];
  }
}

__global__ void asynchronous_copy(const float *in, float *out) {
  __shared__ float tile[128];
  unsigned address = (unsigned)(size_t)(__attribute__((address_space(3))) float *)&tile[ID];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(in + ID));
  asm volatile("cp.async.wait_all;");
  out[ID] = tile[127 - ID]; // bug
}
