// Sums `in` with a tree in local memory. Each workgroup writes one partial sum.
kernel void reduce(global const float *in, global float *sums, local float *tile, uint n)
{
    uint lid = get_local_id(0);
    float sum = 0.0f;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    tile[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        if (lid < half_size)
            tile[lid] += tile[lid + half_size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        sums[get_group_id(0)] = tile[0];
}
