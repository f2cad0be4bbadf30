// Each kernel differs a little from one that is proved, and can race.
// flags: --group-shape 128
#define ID threadIdx.x

__device__ float warp_sum(float x) {
  for (int d = 16; d > 0; d >>= 1) x += __shfl_xor_sync(~0u, x, d);
  return x;
}

__global__ void another_cell_read_back(const float *in, int k) {
  __shared__ float partial[32];
  float sums[4];
  for (int j = 0; j < 4; j++) sums[j] = in[j * 1024 + ID];
  sums[k & 3] = warp_sum(sums[k & 3]);
  partial[ID / 32] = sums[k >> 2 & 3];
}

__global__ void reduced_under_another_test(const float *in, int k, int m, int n) {
  __shared__ float partial[32];
  float sums[4];
  for (int j = 0; j < 4; j++) sums[j] = in[j * 1024 + ID];
  if (m) sums[k] = warp_sum(sums[k]);
  if (n) partial[ID / 32] = sums[k];
}

__global__ void overwritten_before_it_is_read_back(const float *in, int k, int m) {
  __shared__ float partial[32];
  float sums[4];
  sums[k] = warp_sum(in[ID]);
  sums[m] = in[ID];
  partial[ID / 32] = sums[k];
}

__global__ void a_weaker_test(float *out, int n) {
  __shared__ float tile[128];
  tile[ID] = 1;
  if (n > 64) __syncthreads();
  if (n > 32) out[ID] = tile[0]; // bug
}

__global__ void a_test_that_changes(float *out) {
  __shared__ float tile[128];
  for (int k = 0; k < 4; k++) {
    if (k == 1) out[ID] = tile[0]; // bug
    if (k == 1) __syncthreads();
    if (k == 0) tile[ID] = 1;
  }
}

__global__ void halving_from_too_far(float *out) {
  __shared__ float sums[256];
  for (int d = 32; d > 0; d >>= 1) {
    if (ID % 32 < d) sums[ID] += sums[ID + d]; // bug
    __syncwarp();
  }
}

__global__ void stride_of_two_bits() {
  __shared__ int keys[512];
  for (unsigned stride = 24; stride > 0; stride >>= 1) {
    unsigned low = 2 * ID - (ID & (stride - 1));
    keys[low] = ID; // bug
    __syncthreads();
  }
}

__global__ void signed_stride(float *out, int stride) {
  for (int j = 0; j < 4; j++)
    if (ID < (unsigned)stride) out[j * stride + (int)ID] = ID;
}

__global__ void unsigned_sentinel(float *out, float *first, unsigned stride) {
  if (stride == ~0u) *first = ID;
  else if (ID < stride) out[blockIdx.x * stride + ID] = ID;
}

__global__ void optional_input_is_the_output(float *out, int k) {
  const float *bias = nullptr;
  if (k) bias = out;
  out[ID] = k ? bias[0] + 1 : 0; // bug
}

__global__ void sentinel_times_zero(float *out, unsigned stride) {
  if (stride == ~0u) out[blockIdx.x * stride] = ID;
}

__global__ void unsigned_hash(unsigned factor) {
  __shared__ int table[32];
  if (factor >= 0x9e3779b9u) table[ID * factor % 32] = ID;
}

__global__ void bit_shifted_out() {
  __shared__ int last;
  for (unsigned k = 0, bit = 1; k < 33; k++, bit <<= 1) {
    if (bit == 0) last = ID; // bug
    __syncthreads();
  }
}

__global__ void negative_power(int log) {
  __shared__ int keys[128];
  int stride = 1 << log >> 30;
  if (stride < 0) keys[ID & (stride - 1)] = ID;
}
