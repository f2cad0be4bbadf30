// c = a * b for square matrices of any size, one tile at a time.
#define TILE 16

float element(global const float *matrix, int row, int column, int n)
{
    if (row >= n || column >= n)
        return 0.0f;
    return matrix[row * n + column];
}

kernel void matmul(global const float *a, global const float *b, global float *c, int n)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = element(a, row, start + x, n);
        b_tile[y][x] = element(b, start + y, column, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row >= n || column >= n)
        return;
    c[row * n + column] = sum;
}
