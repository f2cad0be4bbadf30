// The kernels whose names start with `right` are proved, and no other is.
#define ID threadIdx.x
#define ROWS(name, type) __global__ void name(int *out, type width) { out[(int)threadIdx.y * width + (int)ID] = ID; }

ROWS(right_by_its_grid, int)
ROWS(right_through_a_pointer, int)
ROWS(grid_of_narrower_tiles, int)
ROWS(grid_of_another_size, int)

void launch(int *out, int width, int height) {
  dim3 block(16, 4), grid(width / block.x, height / block.y);
  right_by_its_grid<<<grid, block>>>(out, width);
  auto kernel = right_through_a_pointer;
  kernel<<<grid, block>>>(out, width);
  grid_of_narrower_tiles<<<width / 15, block>>>(out, width);
  grid_of_another_size<<<grid, block>>>(out, height);
}

__global__ void right_in_two_planes(float *out, int n) {
  float *second = out + n * gridDim.x;
  for (int i = ID; i < n; i += blockDim.x) out[i + n * blockIdx.x] = second[i + n * blockIdx.x];
}

__global__ void planes_that_may_be_one(float *out, int n) {
  float *second = out + n * blockIdx.y + 1;
  for (int i = ID; i < n - 1; i += blockDim.x) out[i] = second[i]; // bug
}
