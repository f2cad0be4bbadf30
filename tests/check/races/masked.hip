// The upper lanes are masked off while their wave passes the barrier, and may write after it.
// flags: --group-shape 64 --cpu gfx900 --allow barrier-after-return
__global__ void late_write(int *out, int reads) {
  __shared__ int tile[64];
  int id = threadIdx.x;
  if (id >= 32) {
    tile[id - 32] = id;
    return;
  }
  __syncthreads();
  if (reads) out[id] = tile[id];
}
