// Correct kernels in the usual styles, and then some that are not.

__global__ void reduce(const float *in, float *out, const int *count) {
  extern __shared__ float partial[];
  float *mine = partial + threadIdx.x;
  *mine = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < *count; i += gridDim.x * blockDim.x) // none
    *mine += in[i];
  for (unsigned stride = blockDim.x / 2; stride > 0; stride >>= 1) {
    __syncthreads();
    if (threadIdx.x < stride) *mine += mine[stride]; // none
  }
  if (threadIdx.x == 0) atomicAdd(out, *mine); // none
}

template <class T> __device__ void exchange(T &a, T &b) {
  T old = a;
  a = b;
  b = old;
}

__global__ void scan(int *data, int n) {
  __shared__ int first[256], second[256];
  int *from = first, *to = second, in = 0, out = 1;
  from[threadIdx.x] = data[threadIdx.x];
  for (int offset = 1; offset < n; offset *= 2) { // dispatch
    __syncthreads();
    to[threadIdx.x] = from[threadIdx.x] + (threadIdx.x >= offset ? from[threadIdx.x - offset] : 0);
    exchange(from, to);
    exchange(in, out);
    if (in) __syncthreads(); // dispatch
  }
  __syncthreads();
  if (from[n - 1] > 0) __syncthreads(); // workgroup
}

struct Matrix {
  int rows, columns;
  float *entries;
  __device__ float &at(int row, int column) const { return entries[row * columns + column]; }
  __device__ int tiles(int size) const { return (columns + size - 1) / size; }
};

__device__ Matrix tile_of(Matrix whole, int row, int column, int size) {
  return {size, whole.columns, &whole.at(row * size, column * size)};
}

template <int Size> __global__ void multiply(const Matrix a, const Matrix b, Matrix c) {
  __shared__ float left[Size][Size], right[Size][Size];
  const dim3 me(threadIdx.x, threadIdx.y, a.tiles(Size));
  float sum = 0;
  for (int tile = 0; tile < me.z; ++tile) { // dispatch
    Matrix part = tile_of(a, blockIdx.y, tile, Size);
    if (part.at(0, 0) == 0) continue; // workgroup
    left[me.y][me.x] = part.at(me.y, me.x);
    right[me.y][me.x] = tile_of(b, tile, blockIdx.x, Size).at(me.y, me.x);
    __syncthreads();
    for (int k = 0; k < Size; ++k) sum += left[me.y][k] * right[k][me.x];
    __syncthreads();
  }
  tile_of(c, blockIdx.y, blockIdx.x, Size).at(me.y, me.x) = sum;
}
template __global__ void multiply<16>(Matrix, Matrix, Matrix);

__global__ void histogram(const int2 *ranges, const unsigned char *data, int *bins, const int *rounds) {
  __shared__ int local[256];
  int2 range = ranges[blockIdx.x];
  for (int round = 0; round < *rounds; ++round) { // dispatch
    for (int start = range.x; start < range.y; start += blockDim.x) { // workgroup
      __syncthreads();
      if (start + threadIdx.x < range.y) atomicAdd(&local[data[start + threadIdx.x]], 1); // none
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
    if (blockIdx.x == round) break;
  }
}

template <class Body> __device__ void repeat(int from, const int &to, Body body) {
  for (int i = from; i <= to; i *= 2) body(i); // dispatch
}

__global__ void bitonic(int *keys, int n) {
  __shared__ int shared[256];
  int me = threadIdx.x, steps = 0;
  shared[me] = keys[me];
  repeat(2, n, [&](int size) {
    for (int gap = size / 2; gap > 0; gap /= 2, ++steps) { // dispatch
      __syncthreads();
      int other = me ^ gap;
      if (other > me && (shared[me] > shared[other]) == !(me & size)) // none
        exchange(shared[me], shared[other]);
    }
  });
  if (steps > 3) __syncthreads(); // dispatch
}

struct Counter {
  int done = 0, mine = threadIdx.x;
  __device__ bool step(int limit) { return mine++, ++done < limit; }
};

__device__ void split(int n, int *half, int *rest) { *half = n / 2, *rest = n % 2 + threadIdx.x; }

__global__ void relax(float *values, int limit) {
  __shared__ bool has_changed;
  do {
    __syncthreads();
    has_changed = false;
    __syncthreads();
    if (values[threadIdx.x]-- > 0) has_changed = true; // none
    __syncthreads();
  } while (has_changed); // workgroup
  for (Counter counter; counter.step(limit);) __syncthreads(); // dispatch
  int half, rest;
  split(limit, &half, &rest);
  if (half) __syncthreads(); // dispatch
  if (rest) *values = 0;     // none
}

__device__ void wait() {
  __syncthreads(); // parted
}

__global__ void wrong(int *p, int n) {
  // An optimiser would make one barrier of these two.
  if (threadIdx.x & 1)
    __syncthreads(); // parted
  else
    __syncthreads(); // parted
  int own = threadIdx.x, *either = n ? p : &own;
  if (*either) wait(); // none
  int count = n;
  [&] { count += own; }();
  if (count) __syncthreads(); // parted
}
