// Each kernel can race under some input, or is beyond the proofs. None has a finding, and none is proved.
// flags: --group-shape 128
#define ID threadIdx.x

__global__ void scatter(const int *places, int *out) { out[places[ID]] = ID; }

__global__ void two_halves(int *out, int n) { out[ID] = 0; out[ID + n] = ID; }

__global__ void strided(int *out, int stride) { out[ID * stride] = ID; }

__global__ void table_of_pointers(int **rows, int *out, int k) {
  rows[k][ID] = 1;
  out[ID] = rows[1][ID + 1];
}

__global__ void stored_pointer(int **slot, int *row, int *out) {
  if (ID == 0) *slot = row;
  __syncthreads();
  (*slot)[ID] = 1;
  out[ID] = row[ID + 1];
}

__global__ void shifted_to_the_sign(int *out, unsigned n) {
  if ((int)(1u << n) < 0) *out = ID;
}

__global__ void greatest_plus_one(int *out, int k) {
  unsigned most = k > 1 << 20 ? 0x7fffffffu : 1;
  if ((int)(most + 1) < 0) *out = ID;
}

__global__ void unsigned_maximum(int *out, int n) {
  if ((int)max(blockIdx.x, (unsigned)n) < 0) *out = ID;
}

__global__ void low_half(const unsigned long long *keys, int *out) {
  unsigned long long key = keys[0] >> 1;
  if (key > 0xffffffffull && (unsigned)key == 3) *out = ID;
}

__global__ void compare_and_swap(const int *in, int *most) {
  int old = *most, seen;
  do {
    seen = old;
    old = atomicCAS(most, seen, max(seen, in[ID]));
  } while (old != seen);
}

__global__ void lock(int *held, int *sum) {
  while (atomicCAS(held, 0, 1) != 0) {}
  __threadfence();
  *sum += ID;
  __threadfence();
  atomicExch(held, 0);
}

__global__ void memory_operand(int *out) { asm("st.global.u32 %0, %1;" : "=m"(*out) : "r"(ID)); }

__global__ void columns_that_overlap(const unsigned *in, int *out) { out[ID + 127 * (in[ID] & 63)] = ID; }
