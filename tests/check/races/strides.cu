// Both are proved. Only the first needs its stride to be no negative number in disguise.
// flags: --group-shape 128
#define ID threadIdx.x

__global__ void rows(float *out, unsigned stride) {
  for (int j = 0; j < 4; j++)
    if (ID < stride) out[j * stride + ID] = ID;
}

__global__ void one_row(float *out, unsigned stride) { out[blockIdx.x * stride + ID] = ID; }
