// Two ways to skip the threads beyond the end. Both skip the barrier too.
kernel void with_return(global float *data, local float *tile, uint n)
{
    uint i = get_global_id(0), lid = get_local_id(0);
    if (i >= n)
        return;
    tile[lid] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-after-return
    data[i] = tile[lid] - tile[0];
}

kernel void with_if(global float *data, local float *tile, uint n)
{
    uint i = get_global_id(0), lid = get_local_id(0);
    if (i < n) {
        tile[lid] = data[i];
        barrier(CLK_LOCAL_MEM_FENCE); // finding: divergent-barrier
        data[i] = tile[lid] - tile[0];
    }
}
