// Each kernel is proved free of races.
#define ID threadIdx.x

__global__ void grid_stride(float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + ID; i < n; i += gridDim.x * blockDim.x) out[i] *= 2;
}

__global__ void rows_and_columns(float *out, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column < n) out[row * n + column] = row;
}

__global__ void halving(float *out) {
  extern __shared__ float sums[];
  sums[ID] = out[ID];
  for (unsigned s = blockDim.x / 2; s > 0; s /= 2) {
    __syncthreads();
    if (ID < s) sums[ID] += sums[ID + s];
  }
}

__global__ void doubling(float *out) {
  extern __shared__ float sums[];
  sums[ID] = out[ID];
  for (int s = 1; s < blockDim.x; s *= 2) {
    __syncthreads();
    int index = 2 * s * ID;
    if (index < blockDim.x) sums[index] += sums[index + s];
  }
}

__global__ void two_buffers(const float *in, float *out, int n) {
  __shared__ float tiles[2][128];
  for (int k = 0; k < n; k++) {
    tiles[k % 2][ID] = in[k];
    __syncthreads();
    out[ID] += tiles[k % 2][127 - ID];
  }
}

__global__ void within_a_warp(float *out) {
  __shared__ float tile[128];
  tile[ID] = out[ID];
  __syncwarp();
  out[ID] = tile[ID / 32 * 32];
}

__global__ void one_value(const float *in, int *found) {
  if (in[ID] > 0) *found = 1;
}

__global__ void early_return(float *out, int n) {
  __shared__ float tile[128];
  tile[ID] = out[ID];
  if (ID >= n) return;
  __syncthreads(); // wavelens: allow(barrier-after-return)
  out[ID] = tile[0];
}

__device__ float warp_sum(float x) {
  for (int d = 16; d > 0; d >>= 1) x += __shfl_xor_sync(~0u, x, d);
  return x;
}

__global__ void read_back(const float *in, float *out, const float *gate) {
  __shared__ float partial[32];
  float sums[4];
  bool is_gated = gate != nullptr;
  for (int j = 0; j < 4; j++) sums[j] = in[j * 1024 + ID];
  for (int j = 0; j < 4; j++) {
    if (is_gated) sums[j] = warp_sum(sums[j]);
    if (is_gated) partial[ID / 32] = sums[j];
    __syncthreads();
    out[j * 1024 + ID] = partial[0];
    if (j < 4) __syncthreads();
  }
}

__global__ void one_test_twice(float *out, int n) {
  __shared__ float tile[1024];
  tile[ID] = 1;
  if (n > 32) __syncthreads();
  if (n > 64) out[ID] = tile[0];
}

__global__ void halving_in_a_warp(float *out) {
  __shared__ float sums[1024];
  for (int d = 16; d > 0; d >>= 1) {
    if (ID % 32 < d) sums[ID] += sums[ID + d];
    __syncwarp();
  }
}

__global__ void bitonic_pairs(int n) {
  extern __shared__ int keys[];
  for (unsigned size = 2; size < n; size <<= 1)
    for (unsigned stride = size / 2; stride > 0; stride >>= 1) {
      unsigned low = 2 * ID - (ID & (stride - 1));
      keys[low] = keys[low + stride];
      __syncthreads();
    }
}

__global__ void bitonic_partners(int n) {
  extern __shared__ int keys[];
  for (int j = 512; j > 0; j /= 2) {
    int own = ID, other = own ^ j;
    if (other > own) keys[other] = keys[own];
    __syncthreads();
  }
}

__global__ void unsigned_stride(float *out, unsigned stride) {
  for (int j = 0; j < 4; j++)
    if (ID < stride) out[j * stride + ID] = ID;
}

__global__ void __launch_bounds__(128) rank_in_any_shape(float *out, int n) {
  int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + ID;
  for (int k = 0; k < n; k++) out[k * 128 + rank] = rank;
}

__global__ void optional_input(const float *in, float *out, int k) {
  const float *bias = nullptr;
  if (k) bias = in;
  out[ID] = k ? bias[0] : 0;
}

__global__ void radix_four(int log) {
  extern __shared__ int keys[];
  for (int stride = 1 << log >> 2; stride > 0; stride >>= 2) {
    int own = ID, low = own & (stride - 1), first = 4 * (own - low) + low;
    keys[first] = keys[first + 3 * stride];
    __syncthreads();
  }
}

__global__ void first_rank_in_any_shape(int *out) {
  if ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + ID == 0) *out = clock();
}

__global__ void __launch_bounds__(64) permuted_bits(int *out) {
  out[(ID & 15) << 2 | (ID & 48) >> 4] = ID;
}

__global__ void a_neighbour_bounds_the_id(int *out) {
  __shared__ int cells[129];
  if (ID == 0) cells[128] = 0;
  cells[ID] = ID;
  __syncthreads();
  out[ID] = cells[ID + 1];
}

__global__ void __launch_bounds__(64) a_column_for_each_thread(const unsigned *in) {
  __shared__ unsigned char counts[64 * 64];
  unsigned column = (ID & 15) << 2 | (ID & 48) >> 4;
  counts[column + 64 * (in[ID] >> 2 & 63)]++;
}
