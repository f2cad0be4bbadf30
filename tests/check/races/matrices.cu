// Each warp stores a matrix of 16 by 16.
// flags: --group-shape 128
#define ID threadIdx.x

__device__ void store(float *to, unsigned stride) {
  float fragment[8] = {};
  __hmma_m16n16k16_st_c_f32(to, fragment, stride, 0); // bug
}

__global__ void a_side_by_side(float *out) {
  __shared__ float tile[16][64];
  store(&tile[0][ID / 32 * 16], 64);
  __syncthreads();
  out[ID] = tile[ID % 16][63 - ID / 2];
}

__global__ void b_overlapping(float *out) {
  __shared__ float tile[16][64];
  store(&tile[0][ID / 32 * 15], 64);
}

__global__ void c_no_barrier(float *out) {
  __shared__ float tile[16][64];
  store(&tile[0][ID / 32 * 16], 64);
  out[ID] = tile[15][63 - ID / 2]; // bug
}
