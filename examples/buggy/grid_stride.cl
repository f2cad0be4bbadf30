// Unless `n` is a multiple of the group's size, some threads run one iteration fewer.
kernel void smooth(global const float *in, global float *out, local float *tile, uint n)
{
    uint lid = get_local_id(0);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {
        tile[lid] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE); // finding: divergent-barrier
        out[i] = 0.5f * (tile[lid] + tile[lid ^ 1]);
    }
}
