// c = a * b for square matrices of any size, one tile at a time.
struct Matrix {
    float *data;
    int n;

    __device__ float at(int row, int column) const
    {
        return row < n && column < n ? data[row * n + column] : 0.0f;
    }
};

template <int TILE> __global__ void matmul(Matrix a, Matrix b, Matrix c)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0.0f;
    for (int start = 0; start < a.n; start += TILE) {
        a_tile[y][x] = a.at(row, start + x);
        b_tile[y][x] = b.at(start + y, column);
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < c.n && column < c.n)
        c.data[row * c.n + column] = sum;
}

template __global__ void matmul<16>(Matrix, Matrix, Matrix);
